// The parts of the input rows that a walk takes, and searches in sorted columns.
#pragma once

#include "cuda/spgemm/input_rows.cuh"

namespace gossamer::cuda {

struct AllColumns {
  template <class I>
  __device__ Range<I> entries_of(const Pattern<I>& matrix, I row) const {
    return row_range(matrix, row);
  }
};

/// The columns from `begin` up to `end`. `whole` says that the output row has no product outside them.
/// Otherwise the input rows are sorted, and count from 0.
template <class I>
struct ColumnRange {
  I begin;
  I end;
  bool whole;

  /// The two searches go together, so that their loads overlap.
  __device__ Range<I> entries_of(const Pattern<I>& matrix, I row) const {
    const Range<I> entries = row_range(matrix, row);
    if (whole) return entries;
    Range<I> kept{entries.begin, entries.begin};
    for (I length = entries.size(); length > 0; length /= 2) {
      const I stride = length - length / 2;
      const I before_first = load_constant(matrix.column_indices + kept.begin + (stride - 1));
      const I before_last = load_constant(matrix.column_indices + kept.end + (stride - 1));
      if (before_first < begin) kept.begin += stride;
      if (before_last < end) kept.end += stride;
    }
    return kept;
  }
};

/// For each column, the last place in a sorted list whose element is at most that plus `base`, or else 0. The
/// searches go together, so that their loads overlap.
template <class I, class Place, int kCount>
__device__ __forceinline__ void find_in_sorted(const I* sorted, Place count, const I (&columns)[kCount],
                                               int base, Place (&places)[kCount]) {
#pragma unroll
  for (Place& place : places) place = 0;
#pragma unroll 1
  for (Place length = count; length > 1; length -= length >> 1) {
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      const Place middle = places[u] + (length >> 1);
      if (sorted[middle] <= columns[u] + base) places[u] = middle;
    }
  }
}

}  // namespace gossamer::cuda
