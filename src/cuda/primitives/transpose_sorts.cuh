// The sorts that a transposition chooses from.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/primitives/transpose.hpp"

namespace gossamer::cuda {

/// The arrays of a transposition. Sources or values are not written where they are null.
template <class V, class I>
struct Transposition {
  Pattern<I> a;
  const V* a_values;
  TransposeOutput<I> out;
  V* values;
};

/// A whole radix sort in one cooperative launch, which counts in 32 bits.
template <class V, class I>
void transpose_in_one_launch(const Executor& executor, const Transposition<V, I>& job);

/// Whether a column has two digits, and a row fits in a word with the low one.
bool fits_msd_sort(std::int64_t rows, std::int64_t cols, std::int64_t nnz);

/// It writes sources or values, not both.
template <class V, class I>
void transpose_by_msd_sort(const Executor& executor, const Transposition<V, I>& job);

/// The whole warp finds the row of one entry.
template <class I>
__device__ int row_of_entry(const Pattern<I>& a, int entry) {
  int row = 0;
#pragma unroll 1
  for (int shift = (31 - __clz(static_cast<int>(a.rows))) / kWarpSizeLog2 * kWarpSizeLog2; shift >= 0;
       shift -= kWarpSizeLog2) {
    const int probe = row + (lane_id() << shift);
    const bool reached = probe < a.rows && load_constant(a.row_offsets + probe) - a.base <= entry;
    row += max(__popc(__ballot_sync(kAllLanes, reached)) - 1, 0) << shift;
  }
  return row;
}

}  // namespace gossamer::cuda
