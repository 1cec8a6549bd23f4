// An iteration of GMRES (Saad and Schultz, 1986), after w = A M v. Classical Gram-Schmidt, done twice, keeps
// the basis orthogonal to working precision, and takes several of its vectors in each pass.
#pragma once

#include "portable/krylov/pass.hpp"

namespace gossamer::portable {

inline constexpr int kBasisGroup = kMaxPassSums;

struct GmresState {
  Progress progress;
  /// The last element of the rotated right-hand side, which stays real.
  double rest = 0;
  /// What makes the newest vector of the basis a unit vector.
  double scale = 0;
};

/// The small least-squares problem of a cycle. Each array has an element for each iteration, but `triangle`
/// has a column for each, as long as it needs to be.
template <class V>
struct Hessenberg {
  using W = Wide<V>;

  W* triangle;
  W* cosines;
  W* sines;
  W* right_side;
  /// The coefficients that the next GmresSubtract takes.
  W* coefficients;

  GOSSAMER_PORTABLE W* column(std::int64_t iteration) const {
    return triangle + iteration * (iteration + 1) / 2;
  }

  /// Brings a column, with `below` under its diagonal, into the triangle.
  GOSSAMER_PORTABLE void rotate(GmresState& state, std::int64_t iteration, double below) const {
    W* h = column(iteration);
    W upper = h[0];
    double size = below;
    for (std::int64_t k = 0; k < iteration; ++k) {
      const W lower = h[k + 1];
      h[k] = conjugate(cosines[k]) * upper + sines[k] * lower;
      upper = cosines[k] * lower - sines[k] * upper;
      size = std::fmax(size, rough_modulus(h[k]));
    }
    const double diagonal = std::hypot(modulus(upper), below);
    const double noise = kEpsilon<V> * std::fmax(size, diagonal);
    if (!state.progress.can_divide_by(diagonal <= noise && is_finite(diagonal) ? 0.0 : diagonal)) return;
    h[iteration] = W{diagonal};
    cosines[iteration] = times_real(1 / diagonal, upper);
    sines[iteration] = W{below / diagonal};
    right_side[iteration] = times_real(state.rest, conjugate(cosines[iteration]));
    state.rest *= -below / diagonal;
    state.scale = reciprocal_or_zero(below);
    state.progress.end_iteration(std::fabs(state.rest));
    // The space is exhausted, so only the true residual can say more.
    if (state.progress.running && below <= noise) state.progress.halt(Stop::converged);
  }
};

/// Up to kBasisGroup vectors of the basis. A short group repeats its last, so that no load needs a branch.
template <class V>
struct BasisGroup {
  const V* vectors[kBasisGroup];
  std::int64_t first;
  int count;

  GOSSAMER_PORTABLE Loaded<V, kBasisGroup + 1> load(std::int64_t i, V last) const {
    static_assert(kBasisGroup == 8);
    return {{vectors[0][i], vectors[1][i], vectors[2][i], vectors[3][i], vectors[4][i], vectors[5][i],
             vectors[6][i], vectors[7][i], last}};
  }
};

/// The products of w with a group. They become the coefficients, and add up in `column` over both rounds.
template <class V>
struct GmresProject : Pass<V, kBasisGroup> {
  const GmresState* state;
  BasisGroup<V> group;
  const V* w;
  Wide<V>* coefficients;
  Wide<V>* column;
  bool is_second_round;

  GOSSAMER_PORTABLE bool begin() { return state->progress.running; }
  GOSSAMER_PORTABLE auto load(std::int64_t i) const { return group.load(i, w[i]); }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, kBasisGroup + 1>& in, Sums sums) const {
    GOSSAMER_UNROLL
    for (int k = 0; k < kBasisGroup; ++k) add_dot(sums[k], in.at[k], in.at[kBasisGroup]);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    GOSSAMER_UNROLL
    for (int k = 0; k < kBasisGroup; ++k) {
      if (k >= group.count) continue;
      coefficients[group.first + k] = sums[k];
      column[group.first + k] = is_second_round ? column[group.first + k] + sums[k] : sums[k];
    }
  }
};

/// w -= a group times its coefficients. A null state means that it runs whatever the test says.
template <class V>
struct GmresSubtract : Pass<V, 1> {
  static constexpr bool kBackward = true;

  GmresState* state;
  BasisGroup<V> group;
  V* w;
  Hessenberg<V> small;
  /// The iteration of the cycle that this pass completes, or -1.
  std::int64_t completed_iteration;
  V factors[kBasisGroup]{};

  GOSSAMER_PORTABLE bool begin() {
    if (state != nullptr && !state->progress.running) return false;
    GOSSAMER_UNROLL
    for (int k = 0; k < kBasisGroup; ++k)
      factors[k] = k < group.count ? V{} - converted<V>(small.coefficients[group.first + k]) : V{};
    return true;
  }
  GOSSAMER_PORTABLE auto load(std::int64_t i) const { return group.load(i, w[i]); }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, kBasisGroup + 1>& in, Sums sums) const {
    V next = in.at[kBasisGroup];
    GOSSAMER_UNROLL
    for (int k = 0; k < kBasisGroup; ++k) next = add_product(next, factors[k], in.at[k]);
    w[i] = next;
    add_square(sums[0], next);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    if (completed_iteration >= 0) small.rotate(*state, completed_iteration, root_of(sums[0]));
  }
};

template <class V>
struct GmresNormalize : Pass<V> {
  const GmresState* state;
  V* w;
  double scale = 0;

  GOSSAMER_PORTABLE bool begin() {
    scale = state->scale;
    return state->progress.running;
  }
  GOSSAMER_PORTABLE V load(std::int64_t i) const { return w[i]; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, V value, Sums /*sums*/) const {
    w[i] = times_real(scale, value);
  }
};

/// The coefficients of the cycle's correction, by back substitution. It has one element, and no vector.
template <class V>
struct GmresCoefficients : Pass<V, 1> {
  Hessenberg<V> small;
  std::int64_t iterations;

  GOSSAMER_PORTABLE V load(std::int64_t /*i*/) const { return {}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, V /*value*/, Sums /*sums*/) const {}
  GOSSAMER_PORTABLE void finish(const Wide<V>* /*sums*/) const {
    for (std::int64_t iteration = iterations - 1; iteration >= 0; --iteration) {
      const Wide<V>* h = small.column(iteration);
      const Wide<V> y = times_real(1 / real_part(h[iteration]), small.right_side[iteration]);
      small.coefficients[iteration] = y;
      for (std::int64_t k = 0; k < iteration; ++k) small.right_side[k] = small.right_side[k] - h[k] * y;
    }
  }
};

}  // namespace gossamer::portable
