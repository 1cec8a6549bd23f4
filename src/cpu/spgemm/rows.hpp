// The sparse product's work on a run of rows, which one thread does.
#pragma once

#include "base/scalar.hpp"
#include "cpu/common/column_bitmap.hpp"
#include "cpu/common/row_partition.hpp"
#include "cpu/spgemm/tuning.hpp"

namespace gossamer::cpu {

/// B's pattern with neighbouring columns packed: entry k stands for the set `bits[k]` of word `words[k]`.
template <class I>
struct PackedRows {
  const I* row_offsets = nullptr;  ///< null where B is not packed
  const std::int32_t* words = nullptr;
  const std::uint64_t* bits = nullptr;
  int base = 0;
};

template <class I>
[[gnu::always_inline]] inline void fetch_entries(const Pattern<I>& b, std::int64_t first) {
  fetch(b.column_indices + first);
  fetch(b.column_indices + first, 60);
}

template <class T, class I>
[[gnu::always_inline]] inline void fetch_entries(const CsrView<T, I>& b, std::int64_t first) {
  fetch_entries(pattern_of(b), first);
  for (const int bytes : {0, 64, 124}) fetch(b.values + first, bytes);
}

template <class I>
[[gnu::always_inline]] inline void fetch_entries(const PackedRows<I>& b, std::int64_t first) {
  fetch(b.words + first);
  for (const int bytes : {0, 64}) fetch(b.bits + first, bytes);
}

/// Asks for the start of the row of B that a later entry of A needs, and for the offset of a still later one.
template <class Left, class Right>
[[gnu::always_inline]] inline void fetch_row_ahead(const Left& a, std::int64_t entry, const Right& b) {
  if (entry + 2 * kEntriesAhead >= a.nnz) return;
  fetch(b.row_offsets + a.column_indices[entry + 2 * kEntriesAhead]);
  fetch_entries(b, b.row_offsets[a.column_indices[entry + kEntriesAhead] - a.base]);
}

/// True of all but one unknown at each node of a finite-element mesh.
template <class I>
[[gnu::always_inline]] inline bool repeats_row_above(const Pattern<I>& a, std::int64_t row) {
  const Range entries = entries_of(a, row);
  return entries.size() >= kMinRepeatedRow && have_equal_columns(a, entries, entries_of(a, row - 1));
}

struct ColumnMarkers {
  std::uint16_t* data = nullptr;  ///< one for each column; null unless rows go to the kernel that uses them
  bool are_scattered = false;     ///< whether a row's terms will mostly miss the nearest cache
};

template <class I>
struct PatternJob {
  detail::ProductTerms<Pattern<I>> terms;
  PackedRows<I> packed;
  ColumnBitmap bitmap;
  ColumnMarkers markers;
  I* lengths = nullptr;  ///< if set, it takes each row's length, and the rest is unused
  const I* row_offsets = nullptr;
  I* column_indices = nullptr;
  int base = 0;
  const I* limit = nullptr;  ///< later columns, up to here, may be overwritten
};

template <class I>
void find_product_columns(const PatternJob<I>& job, Range rows);

template <class T, class I>
struct ValuesJob {
  detail::ProductTerms<CsrView<T, I>> terms;
  Epilogue<T> epilogue;
  Pattern<I> c;
  I* new_columns;  ///< where fill_short_rows writes the columns of `c`, unless they are there already
  T* values;
  ColumnBitmap bitmap;
  /// Zeros, where a row whose columns lie this close together is summed.
  T* window;
  std::int64_t window_size;
  ColumnMarkers markers;
  /// One for each column of the window. With them, rows that repeat the one above are summed together.
  std::uint16_t* places = nullptr;
  /// If set, fill_marked_rows needs no offsets. It writes each row's length here, and its entries from the
  /// start of the arrays on, while they fit in c.nnz.
  I* lengths = nullptr;
};

template <class T, class I>
void find_product_values(const ValuesJob<T, I>& job, Range rows);

// These do all the work for the leading rows that have few terms, and say where they stopped.
// B may have at most 2^32 columns.

template <class I>
std::int64_t count_short_rows(const PatternJob<I>& job, Range rows);

template <class T, class I>
std::int64_t fill_short_rows(const ValuesJob<T, I>& job, Range rows);

// These need the markers. They stop at the first row with too many columns.

template <class I>
std::int64_t count_marked_rows(const PatternJob<I>& job, Range rows);

template <class T, class I>
std::int64_t fill_marked_rows(const ValuesJob<T, I>& job, Range rows);

}  // namespace gossamer::cpu
