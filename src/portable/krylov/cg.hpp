// An iteration of conjugate gradients (Hestenes and Stiefel, 1952), after q = A p. The preconditioned
// residual z takes the place of q. x is updated together with p, which saves reading p once more.
#pragma once

#include "portable/krylov/pass.hpp"

namespace gossamer::portable {

template <class V>
struct CgState {
  Progress progress;
  bool require_definite = false;
  /// From finding alpha until the next iteration: x gets its update even if the test has stopped meanwhile.
  bool in_iteration = false;
  Wide<V> rho{1};
  Wide<V> alpha{};
  Wide<V> beta{};
  /// (p, p) in the preconditioner's metric, by its recurrence, and the largest (p, q) / (p, p) so far.
  double p_square = 0;
  double largest_quotient = 0;

  GOSSAMER_PORTABLE void take_rho(Wide<V> next) {
    if (!progress.running || !progress.can_divide_by(next)) return;
    beta = quotient(next, rho);
    rho = next;
    p_square = rough_modulus(rho) + squared_modulus(beta) * p_square;
  }
};

/// alpha = rho / (p, q)
template <class V>
struct CgCurvature : Pass<V, 1> {
  static constexpr bool kBackward = true;

  CgState<V>* state;
  const V* p;
  const V* q;

  GOSSAMER_PORTABLE bool begin() { return state->progress.running; }
  GOSSAMER_PORTABLE void skip() const { state->in_iteration = false; }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{p[i], q[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, 2>& in, Sums sums) const {
    add_dot(sums[0], in.at[0], in.at[1]);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    if (state->progress.can_divide_by(sums[0])) {
      const Wide<V> alpha = quotient(state->rho, sums[0]);
      // With definite operators of either sign, every alpha has the sign of the first.
      const bool changes_sign =
          state->in_iteration && (real_part(alpha) < 0) != (real_part(state->alpha) < 0);
      if (state->require_definite && changes_sign) state->progress.halt(Stop::indefinite);
      state->alpha = alpha;
      const double rayleigh = rough_modulus(sums[0]) / state->p_square;
      state->largest_quotient = std::fmax(state->largest_quotient, rayleigh);
      if (rayleigh <= kEpsilon<V> * state->largest_quotient) state->progress.suspect_singular();
    }
    state->in_iteration = state->progress.running;
  }
};

/// r -= alpha q, and the test. With a diagonal preconditioner, also z and rho.
template <class V, bool Diagonal>
struct CgResidual : Pass<V, Diagonal ? 2 : 1> {
  CgState<V>* state;
  V* r;
  V* q;
  const V* diagonal;
  /// Whether CgProjection follows, to find rho.
  bool projects_later;
  V minus_alpha{};

  GOSSAMER_PORTABLE bool begin() {
    minus_alpha = V{} - converted<V>(state->alpha);
    return state->in_iteration;
  }
  GOSSAMER_PORTABLE Loaded<V, 3> load(std::int64_t i) const {
    return {{r[i], q[i], Diagonal ? diagonal[i] : V{}}};
  }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 3>& in, Sums sums) const {
    const V next = add_product(in.at[0], minus_alpha, in.at[1]);
    r[i] = next;
    add_square(sums[0], next);
    if constexpr (Diagonal) {
      const V z = in.at[2] * next;
      q[i] = z;
      add_dot(sums[1], next, z);
    }
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    state->progress.end_iteration(root_of(sums[0]));
    if (!projects_later) state->take_rho(sums[Diagonal ? 1 : 0]);
  }
};

/// rho = (r, z)
template <class V>
struct CgProjection : Pass<V, 1> {
  CgState<V>* state;
  const V* r;
  const V* z;

  GOSSAMER_PORTABLE bool begin() { return state->progress.running; }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{r[i], z[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, 2>& in, Sums sums) const {
    add_dot(sums[0], in.at[0], in.at[1]);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const { state->take_rho(sums[0]); }
};

/// x += alpha p, then p = z + beta p.
template <class V>
struct CgDirection : Pass<V> {
  static constexpr bool kBackward = true;

  const CgState<V>* state;
  V* x;
  V* p;
  const V* z;
  V alpha{};
  V beta{};

  GOSSAMER_PORTABLE bool begin() {
    alpha = converted<V>(times_real(state->progress.unit, state->alpha));
    beta = converted<V>(state->beta);
    return state->in_iteration;
  }
  GOSSAMER_PORTABLE Loaded<V, 3> load(std::int64_t i) const { return {{x[i], p[i], z[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 3>& in, Sums /*sums*/) const {
    x[i] = add_product(in.at[0], alpha, in.at[1]);
    p[i] = add_product(in.at[2], beta, in.at[1]);
  }
};

/// What the resident kernel works on. The diagonal is that of the preconditioner, or null.
template <class V>
struct CgVectors {
  CgState<V>* state;
  V* x;
  V* r;
  V* p;
  V* q;
  const V* diagonal;
};

}  // namespace gossamer::portable
