// The two ways to find the level of each row. They give the same keys.
#pragma once

#include "cuda/solve/sync_free.cuh"

namespace gossamer::cuda {

__host__ __device__ inline int subwarp_size_log2(double lanes_wanted) {
  int log2 = 0;
  while (log2 < kWarpSizeLog2 && (1 << log2) < lanes_wanted) ++log2;
  return log2;
}

/// A row's key is its level times `sizes`, plus the logarithm of its sub-warp's size, which is below `sizes`.
template <class I>
struct LevelKeys {
  portable::Dependencies<I> matrix;
  RowCost cost;
  int sizes;
  I* keys;

  /// Of a row that waits for this many.
  __device__ int size_class(std::int64_t row, I awaited) const {
    // A row without dependencies still has its diagonal to work on.
    I work = max(awaited, I{1});
    if (cost.updates_row) work = max(work, (matrix.begin(row + 1) - matrix.begin(row)) / 2);
    return min(subwarp_size_log2(static_cast<double>(work) * cost.lanes), sizes - 1);
  }
};

// Each writes the keys, waits, and returns the count of levels.

template <class I>
std::int64_t find_levels_topologically(const Executor& executor, const LevelKeys<I>& job);
/// A row gets 2^lanes_log2 lanes.
template <class I>
std::int64_t find_levels_sync_free(const Executor& executor, const LevelKeys<I>& job, int lanes_log2);

}  // namespace gossamer::cuda
