// The order of a row's sum, which the merge-path kernel sets and the staged kernel repeats.
//
// A quad is four entries from a multiple of four on, and a segment is the part of a row that lies in one
// tile. The lanes of a segment take its quads in turn. Each adds its entries one by one, and then they add
// their sums in pairs.
#pragma once

#include "cuda/common/warp.cuh"
#include "cuda/spmv/tuning.hpp"

namespace gossamer::cuda {

inline constexpr int kQuad = 4;

/// As many lanes to each segment of a tile as keep the block busy for one round.
__device__ inline int lanes_log2_for_rows(int rows) {
  return min(max(__clz(rows - 1) - __clz(spmv_tuning::kThreads - 1), 0), kWarpSizeLog2);
}

/// Whether a segment is summed by a whole warp instead.
__device__ inline bool is_long_segment(int length, int lanes) {
  return length > spmv_tuning::kMaxEntriesPerLane * lanes;
}

/// The entry that a lane adds at `step`, if it starts with `first_entry`.
__device__ inline int entry_at_step(int first_entry, int lanes_log2, int step) {
  const int place = (first_entry & (kQuad - 1)) + step;
  return (first_entry & -kQuad) + ((place & -kQuad) << lanes_log2) + (place & (kQuad - 1));
}

}  // namespace gossamer::cuda
