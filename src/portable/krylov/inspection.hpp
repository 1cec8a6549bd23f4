// What a solve learns of a matrix before it chooses a method. Each pass leaves its sums at `totals`.
#pragma once

#include "portable/krylov/pass.hpp"

namespace gossamer::portable {

template <class V, int Sums>
struct Tally : Pass<V, Sums> {
  Wide<V>* totals;

  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    GOSSAMER_UNROLL
    for (int k = 0; k < Sums; ++k) totals[k] = sums[k];
  }
};

/// Counts the rows with more than `limit` entries.
template <class I>
struct CountLongRows : Tally<double, 1> {
  const I* row_offsets;
  std::int64_t limit;

  GOSSAMER_PORTABLE I load(std::int64_t row) const { return row_offsets[row + 1] - row_offsets[row]; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*row*/, I length, Sums sums) const {
    sums[0] += length > limit ? 1 : 0;
  }
};

/// The sums of InspectRows.
enum RowTally {
  kPositiveDiagonals,
  kNegativeDiagonals,
  kZeroDiagonals,
  kRowsNotFinite,
  /// Rows that do not sum to zero, within rounding.
  kRowsWithSum,
  /// The rows that do more than fix their unknown, and each one's sum over its diagonal.
  kCoupledRows,
  kRelativeRowSums,
  kRowNorms,
  kRowTallies
};

/// Also writes a positive weight for each row: one over the magnitude of its diagonal, or where that is
/// negligible, over its 1-norm. A row's scale is always one over its 1-norm.
template <class V, class I>
struct InspectRows : Tally<V, kRowTallies> {
  static constexpr bool kUnrolled = false;

  const I* row_offsets;
  const I* columns;
  const V* values;
  int base;
  V* weights;
  V* row_scales;

  struct Span {
    I begin;
    I end;
  };

  GOSSAMER_PORTABLE Span load(std::int64_t row) const {
    return {row_offsets[row] - base, row_offsets[row + 1] - base};
  }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t row, const Span& entries, Sums sums) const {
    using W = Wide<V>;
    W diagonal{};
    W sum{};
    double norm = 0;
    for (I k = entries.begin; k < entries.end; ++k) {
      const auto value = converted<W>(values[k]);
      if (columns[k] - base == row) diagonal = diagonal + value;
      sum = sum + value;
      norm += rough_modulus(value);
    }
    const double size = rough_modulus(diagonal);
    const bool has_diagonal = size > kEpsilon<V> * norm;
    sums[kRowNorms] = sums[kRowNorms] + W{norm};
    weights[row] = converted<V>(has_diagonal ? 1 / size : norm > 0 ? 1 / norm : 1.0);
    const auto scale = converted<V>(1 / norm);
    row_scales[row] = is_bad_pivot(scale) ? V{1} : scale;
    const auto count = [](W& tally, bool holds) { tally = tally + W{holds ? 1.0 : 0.0}; };
    count(sums[kPositiveDiagonals], has_diagonal && real_part(diagonal) > 0);
    count(sums[kNegativeDiagonals], has_diagonal && real_part(diagonal) < 0);
    count(sums[kZeroDiagonals], !has_diagonal);
    count(sums[kRowsNotFinite], !is_finite(norm));
    count(sums[kRowsWithSum], rough_modulus(sum) > 2 * kEpsilon<V> * norm);
    constexpr double kLeastCoupling = 1e-4;
    const bool is_coupled = norm - size > kLeastCoupling * norm;
    count(sums[kCoupledRows], is_coupled);
    if (has_diagonal && is_coupled) sums[kRelativeRowSums] = sums[kRelativeRowSums] + quotient(sum, diagonal);
  }
};

/// Two vectors that look random, but depend on the position alone, times the root of any weights.
template <class V>
struct MakeProbes : Pass<V> {
  const V* weights;
  V* x;
  V* y;

  GOSSAMER_PORTABLE V load(std::int64_t i) const { return weights == nullptr ? V{1} : weights[i]; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, V weight, Sums /*sums*/) const {
    // The finaliser of SplitMix64.
    std::uint64_t bits = (static_cast<std::uint64_t>(i) + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    bits ^= bits >> 31U;
    const double scale = std::sqrt(static_cast<double>(real_part(weight))) * 0x1p-31;
    x[i] = converted<V>(scale * (static_cast<double>(bits >> 32U) - 0x1p31));
    y[i] = converted<V>(scale * (static_cast<double>(bits & 0xffffffffU) - 0x1p31));
  }
};

/// (y, A x) - (A y, x), which is zero if A is Hermitian, and the squares of its terms.
template <class V>
struct CompareProbes : Tally<V, 2> {
  const V* x;
  const V* y;
  const V* a_x;
  const V* a_y;

  GOSSAMER_PORTABLE Loaded<V, 4> load(std::int64_t i) const { return {{y[i], a_x[i], a_y[i], x[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, 4>& in, Sums sums) const {
    Wide<V> left{};
    Wide<V> right{};
    add_dot(left, in.at[0], in.at[1]);
    add_dot(right, in.at[2], in.at[3]);
    sums[0] = sums[0] + (left - right);
    add_square(sums[1], left);
    add_square(sums[1], right);
  }
};

/// The squares of b - A x and of b, with each row times its scale.
template <class V>
struct ScaledSquares : Tally<V, 2> {
  const V* scales;
  const V* b;
  const V* a_x;

  GOSSAMER_PORTABLE Loaded<V, 3> load(std::int64_t i) const { return {{scales[i], b[i], a_x[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, 3>& in, Sums sums) const {
    add_square(sums[0], in.at[0] * (in.at[1] - in.at[2]));
    add_square(sums[1], in.at[0] * in.at[1]);
  }
};

/// (x, y), where a null x is all ones.
template <class V>
struct InnerProduct : Tally<V, 1> {
  const V* x;
  const V* y;

  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{x == nullptr ? V{1} : x[i], y[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, 2>& in, Sums sums) const {
    add_dot(sums[0], in.at[0], in.at[1]);
  }
};

}  // namespace gossamer::portable
