// An iteration of LSQR (Paige and Saunders, 1982). u is kept at about unit length, with the factor that would
// normalise it, which saves a pass.
#pragma once

#include "portable/krylov/pass.hpp"

namespace gossamer::portable {

struct LsqrState {
  Progress progress;
  double damp = 0;
  double atol = 0;
  double btol = 0;
  double min_inverse_condition = 0;
  double b_norm = 0;
  /// An LsqrStop, once the test has stopped.
  int reason = 0;
  bool started = false;
  // The bidiagonal matrix.
  double alpha = 0;
  double beta = 0;
  double u_scale = 0;
  double a_norm = 0;
  // Its QR factorisation: the newest row of R, and the diagonal element that is still to be rotated.
  double rho = 0;
  double theta = 0;
  double pending = 0;
  // The rotated right-hand side: the length of this step, the rest, and what the damping has taken.
  double phi = 0;
  double rest = 0;
  double damped = 0;
  /// ||adjoint(A) r|| / alpha
  double slope = 0;
  /// The Frobenius norm of the matrix of directions, which estimates that of the pseudoinverse.
  double inverse_norm = 0;

  GOSSAMER_PORTABLE void rotate() {
    const double with_damp = std::hypot(pending, damp);
    if (damp > 0) {
      damped = std::hypot(damped, damp / with_damp * rest);
      rest *= pending / with_damp;
      pending = with_damp;
    }
    rho = std::hypot(pending, beta);
    const double cosine = pending / rho;
    const double sine = beta / rho;
    theta = sine * alpha;
    pending = -cosine * alpha;
    phi = cosine * rest;
    rest *= sine;
    slope = std::fabs(sine * phi);
  }

  /// `x_norm` is in units of the progress.
  GOSSAMER_PORTABLE void test(double x_norm, double epsilon) {
    const double norm = std::hypot(rest, damped);
    progress.end_iteration(norm);
    if (!progress.running) return;
    const double b = b_norm / progress.unit;
    const double gradient = alpha / a_norm * slope;
    const double inverse_condition = 1 / (a_norm * inverse_norm);
    const double noise = epsilon / 2;
    const bool met[] = {norm <= btol * b + atol * a_norm * x_norm,
                        gradient <= atol * norm,
                        inverse_condition <= min_inverse_condition,
                        norm <= noise * (b + a_norm * x_norm),
                        gradient <= noise * norm,
                        inverse_condition <= noise};
    GOSSAMER_UNROLL
    for (int k = 6; k > 0; --k) {
      if (met[k - 1]) reason = k;
    }
    if (reason != 0) progress.halt(Stop::converged);
  }
};

/// The next u, from product = A v.
template <class V>
struct LsqrLeft : Pass<V, 1> {
  LsqrState* state;
  V* u;
  const V* product;
  double over_alpha = 0;
  double u_scale = 0;

  GOSSAMER_PORTABLE bool begin() {
    over_alpha = reciprocal_or_zero(state->alpha);
    u_scale = state->u_scale;
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{product[i], u[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 2>& in, Sums sums) const {
    const V next = times_real(over_alpha, in.at[0]) - times_real(u_scale, in.at[1]);
    u[i] = next;
    add_square(sums[0], next);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    const double length = root_of(sums[0]);
    state->u_scale = reciprocal_or_zero(length);
    state->beta = state->alpha * length;
    state->a_norm = std::hypot(std::hypot(state->a_norm, state->damp), std::hypot(state->alpha, state->beta));
  }
};

/// The next v, not yet normalised, from product = adjoint(A) u, and the rotations.
template <class V>
struct LsqrRight : Pass<V, 1> {
  LsqrState* state;
  V* v;
  const V* product;
  double u_scale = 0;
  double beta = 0;

  GOSSAMER_PORTABLE bool begin() {
    u_scale = state->u_scale;
    beta = state->beta;
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{product[i], v[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 2>& in, Sums sums) const {
    const V next = times_real(u_scale, in.at[0]) - times_real(beta, in.at[1]);
    v[i] = next;
    add_square(sums[0], next);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    state->alpha = root_of(sums[0]);
    if (!is_finite(state->alpha)) return state->progress.halt(Stop::not_finite);
    if (state->started) return state->rotate();
    state->pending = state->alpha;
    if (state->alpha == 0) state->progress.halt(Stop::converged);
  }
};

/// The update of x, the next direction w, and the test. At the start it only makes v and w.
template <class V>
struct LsqrUpdate : Pass<V, 2> {
  static constexpr bool kBackward = true;

  LsqrState* state;
  V* x;
  V* v;
  V* w;
  const V* guess;
  /// May be null.
  V* variances;
  double over_alpha = 0;
  double over_rho = 0;
  double over_unit = 0;
  double length = 0;
  double theta = 0;

  GOSSAMER_PORTABLE bool begin() {
    over_alpha = reciprocal_or_zero(state->alpha);
    over_rho = reciprocal_or_zero(state->rho);
    over_unit = 1 / state->progress.unit;
    length = state->phi * state->progress.unit;
    theta = state->theta;
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 4> load(std::int64_t i) const { return {{x[i], v[i], w[i], guess[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 4>& in, Sums sums) const {
    const V direction = times_real(over_rho, in.at[2]);
    const V next_x = in.at[0] + times_real(length, direction);
    const V next_v = times_real(over_alpha, in.at[1]);
    x[i] = next_x;
    v[i] = next_v;
    w[i] = next_v - times_real(theta, direction);
    if (variances != nullptr) variances[i] = add_product(variances[i], conjugate(direction), direction);
    add_square(sums[0], direction);
    add_square(sums[1], times_real(over_unit, next_x - in.at[3]));
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    state->inverse_norm = std::hypot(state->inverse_norm, root_of(sums[0]));
    if (state->started) state->test(root_of(sums[1]), kEpsilon<V>);
    state->started = true;
  }
};

}  // namespace gossamer::portable
