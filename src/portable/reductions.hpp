// What a reduction computes, apart from how its entries are shared out. Each reduction has:
//   State identity()
//   State add(State, segment, entry)
//   State merge(State, State), which is associative and commutative but for rounding
//   void finish(segment, State, first entry, number of entries)
// and says by needs_count() whether finish() reads that number.
#pragma once

#include <cstdint>

#include "base/scalar.hpp"

namespace gossamer::portable {

/// Offsets or columns of either width, so that a reduction is compiled once for both.
struct IndexReader {
  const void* data = nullptr;
  bool wide = false;
  int base = 0;

  GOSSAMER_PORTABLE std::int64_t operator[](std::int64_t k) const {
    return (wide ? static_cast<const std::int64_t*>(data)[k] : static_cast<const std::int32_t*>(data)[k]) -
           base;
  }
};

/// Runs of consecutive entries. Without offsets, the first has them all.
struct Segments {
  std::int64_t count;
  std::int64_t entries;
  IndexReader offsets = {};

  GOSSAMER_PORTABLE std::int64_t start(std::int64_t segment) const {
    return offsets.data != nullptr ? offsets[segment] : segment == 0 ? 0 : entries;
  }
};

template <class V>
using Wide = std::conditional_t<is_complex<V>, Complex<double>, double>;

template <class To, class From>
GOSSAMER_PORTABLE To with_precision(From value) {
  if constexpr (is_complex<From>) {
    return {static_cast<RealOf<To>>(value.re), static_cast<RealOf<To>>(value.im)};
  } else {
    return static_cast<To>(value);
  }
}

template <class W>
GOSSAMER_PORTABLE W divided(W value, double divisor) {
  if constexpr (is_complex<W>) {
    return {value.re / divisor, value.im / divisor};
  } else {
    return value / divisor;
  }
}

template <class V>
struct SumOfCells {
  using State = Wide<V>;

  const V* values;
  double divisor = 1;
  bool conjugated = false;
  V* results = nullptr;
  State* unrounded = nullptr;  ///< in place of `results`

  static constexpr bool needs_count() { return false; }
  GOSSAMER_PORTABLE State identity() const { return {}; }
  GOSSAMER_PORTABLE State merge(State a, State b) const { return a + b; }
  GOSSAMER_PORTABLE State add(State sum, std::int64_t, std::int64_t entry) const {
    return sum + with_precision<State>(values[entry]);
  }
  GOSSAMER_PORTABLE void finish(std::int64_t segment, State sum, std::int64_t, std::int64_t) const {
    if (divisor != 1) sum = divided(sum, divisor);
    if (unrounded != nullptr) {
      unrounded[segment] = sum;
    } else {
      results[segment] = with_precision<V>(conjugate_if(conjugated, sum));
    }
  }
};

/// Turns the search for either extreme into one for the greatest key.
template <class V>
struct Ordering {
  RealOf<V> sign;
  bool conjugated;
  bool skip_nan;

  static GOSSAMER_PORTABLE bool is_nan(V x) {
    if constexpr (is_complex<V>) {
      return std::isnan(x.re) || std::isnan(x.im);
    } else {
      return std::isnan(x);
    }
  }
  static GOSSAMER_PORTABLE bool above(V a, V b) {
    if constexpr (is_complex<V>) {
      return !is_nan(a) && !is_nan(b) && (a.re > b.re || (a.re == b.re && a.im > b.im));
    } else {
      return a > b;
    }
  }

  GOSSAMER_PORTABLE V value_of_key(V key) const {
    if constexpr (is_complex<V>) {
      return {sign * key.re, sign * key.im};
    } else {
      return sign * key;
    }
  }
  GOSSAMER_PORTABLE V key_of(V value) const { return value_of_key(conjugate_if(conjugated, value)); }
  /// The key of a cell that holds +0.
  GOSSAMER_PORTABLE V zero() const { return value_of_key(V{}); }
  GOSSAMER_PORTABLE bool beats(V a, V b) const {
    return above(a, b) || (is_nan(a) != is_nan(b) && is_nan(skip_nan ? b : a));
  }
};

template <class V>
struct ExtremeOfCells {
  using State = V;

  const V* values;
  Ordering<V> order;
  V worst;       ///< the key that every other beats
  double cells;  ///< in a segment, or 0 to leave out the absent ones
  V* results;

  static constexpr bool needs_count() { return true; }
  GOSSAMER_PORTABLE State identity() const { return worst; }
  GOSSAMER_PORTABLE State merge(State a, State b) const {
    const V greater = order.above(b, a) ? b : a;
    return order.is_nan(order.skip_nan ? a : b) ? b : greater;
  }
  GOSSAMER_PORTABLE State add(State key, std::int64_t, std::int64_t entry) const {
    return merge(key, order.key_of(values[entry]));
  }
  GOSSAMER_PORTABLE void finish(std::int64_t segment, State key, std::int64_t, std::int64_t count) const {
    if (count == 0 || static_cast<double>(count) < cells) key = merge(key, order.zero());
    results[segment] = order.value_of_key(key);
  }
};

/// The first extreme of each canonical row. For a whole matrix, a second pass goes over those extremes.
template <class V>
struct PositionOfExtreme {
  struct State {
    V key;
    std::int64_t entry;  ///< negative for none
  };

  const V* values;
  Ordering<V> order;
  std::int64_t* positions;
  // The first pass.
  IndexReader columns = {};
  std::int64_t cells = 0;  ///< in a row, or 0 to leave out the absent ones
  V* extremes = nullptr;   ///< for a second pass, which needs -1 as the position of none
  // The second pass. Cell (row, found[row]) is at row * row_stride + found[row] * column_stride.
  const std::int64_t* found = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

  GOSSAMER_PORTABLE std::int64_t rank(std::int64_t entry) const {
    return found == nullptr ? entry : entry * row_stride + found[entry] * column_stride;
  }
  GOSSAMER_PORTABLE State identity() const { return {V{}, -1}; }
  GOSSAMER_PORTABLE State merge(State a, State b) const {
    if (a.entry < 0 || b.entry < 0) return a.entry < 0 ? b : a;
    if (order.beats(a.key, b.key)) return a;
    return order.beats(b.key, a.key) || rank(b.entry) < rank(a.entry) ? b : a;
  }
  GOSSAMER_PORTABLE State add(State best, std::int64_t, std::int64_t entry) const {
    if (found != nullptr && found[entry] < 0) return best;
    return merge(best, {order.key_of(values[entry]), entry});
  }

  /// Entries before it are in the column that is their place in the row.
  GOSSAMER_PORTABLE std::int64_t first_absent(std::int64_t begin, std::int64_t count) const {
    if (count == 0 || columns[begin] != 0) return 0;
    std::int64_t low = 1;
    while (low < count) {
      const std::int64_t middle = low + (count - low) / 2;
      if (columns[begin + middle] == middle) {
        low = middle + 1;
      } else {
        count = middle;
      }
    }
    return low;
  }

  GOSSAMER_PORTABLE void finish(std::int64_t row, State best, std::int64_t begin, std::int64_t count) const {
    if (found != nullptr) {
      positions[row] = best.entry < 0 ? 0 : rank(best.entry);
      return;
    }
    std::int64_t column = best.entry < 0 ? -1 : columns[best.entry];
    if (count < cells && (column < 0 || !order.beats(best.key, V{}))) {
      const std::int64_t absent = first_absent(begin, count);
      if (column < 0 || absent < column || order.beats(V{}, best.key)) column = absent;
      best.key = V{};
    }
    if (extremes != nullptr) extremes[row] = order.value_of_key(best.key);
    positions[row] = column < 0 && extremes == nullptr ? 0 : column;
  }
};

}  // namespace gossamer::portable
