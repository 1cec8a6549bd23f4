// An iteration of MINRES (Paige and Saunders, 1975), after y = A v. `last` and `current` are the two newest
// Lanczos vectors, before preconditioning and scaling. The residual is updated as a vector, since with a
// preconditioner the rotations give its norm in another metric than the test's.
#pragma once

#include "portable/krylov/pass.hpp"

namespace gossamer::portable {

struct MinresState {
  Progress progress;
  bool started = false;
  // The tridiagonal matrix.
  double alpha = 0;
  double beta = 0;
  double last_beta = 0;
  double largest_column = 0;
  // Its QR factorisation: the last rotation, the newest column of R, and what is known of the next.
  double cosine = -1;
  double sine = 0;
  double epsilon = 0;
  double delta = 0;
  double gamma = 0;
  double next_epsilon = 0;
  double next_delta = 0;
  // The rotated right-hand side: the length of this step, and the rest.
  double phi = 0;
  double rest = 0;

  /// `noise` is the relative size of rounding errors in the matrix.
  GOSSAMER_PORTABLE void rotate(double noise) {
    const double diagonal = sine * next_delta - cosine * alpha;
    epsilon = next_epsilon;
    delta = cosine * next_delta + sine * alpha;
    next_epsilon = sine * beta;
    next_delta = -cosine * beta;
    largest_column = std::fmax(largest_column, std::hypot(alpha, beta));
    // This is ||A r|| / ||r||. Where it vanishes, no iteration can shorten the residual.
    if (std::hypot(diagonal, next_delta) <= noise * largest_column) return progress.halt(Stop::no_solution);
    gamma = std::hypot(diagonal, beta);
    cosine = diagonal / gamma;
    sine = beta / gamma;
    phi = cosine * rest;
    rest *= sine;
  }
};

/// y -= (beta / last_beta) last, and alpha = (v, y).
template <class V>
struct MinresAlpha : Pass<V, 1> {
  static constexpr bool kBackward = true;

  MinresState* state;
  V* y;
  const V* last;
  const V* v;
  double ratio = 0;

  GOSSAMER_PORTABLE bool begin() {
    ratio = state->beta * reciprocal_or_zero(state->last_beta);
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 3> load(std::int64_t i) const { return {{y[i], last[i], v[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 3>& in, Sums sums) const {
    const V next = in.at[0] - times_real(ratio, in.at[1]);
    y[i] = next;
    add_dot(sums[0], in.at[2], next);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const { state->alpha = real_part(sums[0]); }
};

/// The next Lanczos vector, y - (alpha / beta) current.
template <class V>
struct MinresLanczos : Pass<V> {
  const MinresState* state;
  const V* y;
  V* last;
  V* current;
  double ratio = 0;

  GOSSAMER_PORTABLE bool begin() {
    ratio = state->alpha * reciprocal_or_zero(state->beta);
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{y[i], current[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 2>& in, Sums /*sums*/) const {
    last[i] = in.at[1];
    current[i] = in.at[0] - times_real(ratio, in.at[1]);
  }
};

/// beta^2 = (current, z), where z = M current, and the next rotation.
template <class V>
struct MinresBeta : Pass<V, 1> {
  static constexpr bool kBackward = true;

  MinresState* state;
  const V* current;
  const V* z;

  GOSSAMER_PORTABLE bool begin() { return state->progress.running; }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{current[i], z[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, 2>& in, Sums sums) const {
    add_dot(sums[0], in.at[0], in.at[1]);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    const double square = real_part(sums[0]);
    if (!is_finite(square)) return state->progress.halt(Stop::not_finite);
    if (square < 0) return state->progress.halt(Stop::indefinite);
    state->last_beta = state->beta;
    state->beta = std::sqrt(square);
    if (state->started) return state->rotate(4 * kEpsilon<V>);
    state->rest = state->beta;
    state->progress.can_divide_by(square);
  }
};

/// The next direction w, the updates of x and r, the next v, and the test. At the start it only makes v.
template <class V>
struct MinresUpdate : Pass<V, 3> {
  MinresState* state;
  V* x;
  V* r;
  V* v;
  V* w;
  V* last_w;
  const V* current;
  const V* z;
  double epsilon = 0;
  double delta = 0;
  double over_gamma = 0;
  double over_beta = 0;
  double along_w = 0;
  double kept = 0;
  double along_current = 0;

  GOSSAMER_PORTABLE bool begin() {
    epsilon = state->epsilon;
    delta = state->delta;
    over_gamma = reciprocal_or_zero(state->gamma);
    over_beta = reciprocal_or_zero(state->beta);
    along_w = state->phi * state->progress.unit;
    kept = state->started ? state->sine * state->sine : 1;
    along_current = state->phi * over_gamma;
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 7> load(std::int64_t i) const {
    return {{v[i], last_w[i], w[i], x[i], r[i], current[i], z[i]}};
  }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 7>& in, Sums sums) const {
    const V direction =
        times_real(over_gamma, in.at[0] - times_real(epsilon, in.at[1]) - times_real(delta, in.at[2]));
    const V residual = times_real(kept, in.at[4]) - times_real(along_current, in.at[5]);
    last_w[i] = in.at[2];
    w[i] = direction;
    x[i] = in.at[3] + times_real(along_w, direction);
    r[i] = residual;
    v[i] = times_real(over_beta, in.at[6]);
    add_square(sums[0], residual);
    add_square(sums[1], direction);
    add_square(sums[2], in.at[0]);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    // A maps w to a unit vector, so this bounds the condition number from below.
    if (state->largest_column * root_of(sums[1]) > 0.1 / kEpsilon<V> * root_of(sums[2]))
      state->progress.suspect_singular();
    if (state->started) state->progress.end_iteration(root_of(sums[0]));
    state->started = true;
  }
};

}  // namespace gossamer::portable
