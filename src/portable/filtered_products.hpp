// What the masked and the top-k product compute alike on both back ends.
#pragma once

#include <cstring>

#include "base/pattern.hpp"

namespace gossamer::portable {

// A sum begins as -0, and a term is never -0. So a sum shows whether it has any term, and if it has, it
// equals the one that begins as +0.

template <class V>
GOSSAMER_PORTABLE V no_terms() {
  if constexpr (is_complex<V>) {
    return {-RealOf<V>(0), -RealOf<V>(0)};
  } else {
    return -V(0);
  }
}

template <class V>
GOSSAMER_PORTABLE V term_of(V a, V b) {
  return scaled(a, b) + V{};
}

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;

template <class Real>
inline constexpr BitsOf<Real> kHighestBits = sizeof(Real) == 4 ? INT32_MAX : INT64_MAX;

template <class Real>
GOSSAMER_PORTABLE BitsOf<Real> bits_of(Real value) {
  BitsOf<Real> bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  return bits;
}

template <class V>
GOSSAMER_PORTABLE bool has_terms(V sum) {
  if constexpr (is_complex<V>) {
    return has_terms(sum.real());
  } else {
    return bits_of(sum) != ~kHighestBits<V>;
  }
}

/// An entry's place in the order of a top-k product. The entries of a row never tie.
template <class T, class I>
struct Rank {
  BitsOf<T> key;
  I column;

  GOSSAMER_PORTABLE static Rank of(T value, I column) {
    const BitsOf<T> bits = bits_of(value);
    // NOLINTNEXTLINE(misc-redundant-expression): it finds NaN
    return {value != value ? kHighestBits<T> : bits < 0 ? bits ^ kHighestBits<T> : bits, column};
  }
  GOSSAMER_PORTABLE static Rank before_all() { return {kHighestBits<T>, -1}; }
  GOSSAMER_PORTABLE static Rank after_all() { return {~kHighestBits<T>, 0}; }

  GOSSAMER_PORTABLE bool precedes(const Rank& other) const {
    return (key > other.key) | ((key == other.key) & (column < other.column));
  }
};

/// The work of a masked product, in terms, for kSamples evenly spaced entries of A and then as many of the
/// mask. The first is what going through the rows' terms takes, and the second what a dot product does.
template <class I>
struct SampleCosts {
  static constexpr std::int64_t kSamples = 1024;

  detail::Pattern<I> a;
  detail::Pattern<I> mask;
  std::int64_t b_nnz;
  /// Null offsets stand for rows or columns of B that all have the average length.
  const I* b_row_offsets;
  const I* b_column_offsets;
  float* costs;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    constexpr float kCostOfStart = 4;
    constexpr float kCostOfSearch = 8;
    const bool of_a = k < kSamples;
    const detail::Pattern<I>& sampled = of_a ? a : mask;
    const std::int64_t sample = k % kSamples;
    const std::int64_t stride = sampled.nnz / kSamples;
    const std::int64_t entry = sample * stride + sample * (sampled.nnz % kSamples) / kSamples +
                               (stride > 0 ? sample * 37 % stride : 0);
    std::int64_t row = 0;
    for (std::int64_t end = sampled.rows; end - row > 1;) {
      const std::int64_t middle = row + (end - row) / 2;
      (sampled.row_offsets[middle] <= entry ? row : end) = middle;
    }
    const auto length = [](const I* offsets, std::int64_t at) {
      return static_cast<float>(offsets[at + 1] - offsets[at]);
    };
    const float other_row = length((of_a ? mask : a).row_offsets, row);
    const I* const of_b = of_a ? b_row_offsets : b_column_offsets;
    const float terms = of_b != nullptr ? length(of_b, sampled.column_indices[entry])
                                        : static_cast<float>(b_nnz) / static_cast<float>(sampled.cols);
    if (of_a) {
      costs[k] = other_row > 0 ? kCostOfStart + terms : 0;
    } else {
      costs[k] = kCostOfStart + (terms < kCostOfSearch * other_row ? terms : kCostOfSearch * other_row);
    }
  }
};

/// Adds up each kLength costs.
struct SumCosts {
  static constexpr std::int64_t kLength = 64;

  const float* costs;
  float* sums;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    float sum = 0;
    for (std::int64_t at = 0; at < kLength; ++at) sum += costs[k * kLength + at];
    sums[k] = sum;
  }
};

template <class V, class I>
struct FlagSums {
  const V* sums;
  I* flags;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const { flags[k] = has_terms(sums[k]) ? 1 : 0; }
};

/// Moves each flagged sum of a masked product to its place in the result.
template <class V, class I>
struct KeepSums {
  const I* places;
  const I* mask_columns;
  const V* sums;
  I* columns;
  V* values;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    if (places[k + 1] == places[k]) return;
    columns[places[k]] = mask_columns[k];
    values[places[k]] = sums[k];
  }
};

}  // namespace gossamer::portable
