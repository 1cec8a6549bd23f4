// An aligned part of a warp that works on one row.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/common/uniform_warp.cuh"

namespace gossamer::cuda {

/// All the sub-warps of a warp have one size, and make each call together.
struct SubWarp {
  /// `count` is a power of two.
  __device__ explicit SubWarp(int count)
      : size(count),
        lane(lane_id() & (count - 1)),
        first(lane_id() - lane),
        lanes(kAllLanes >> (kWarpSize - count) << first) {}

  __device__ int index() const { return first >> (__ffs(size) - 1); }
  __device__ int per_warp() const { return kWarpSize >> (__ffs(size) - 1); }

  /// Over the whole warp, so that a loop goes on while any sub-warp needs it.
  __device__ static bool any(bool wanted) { return __any_sync(kAllLanes, wanted); }
  __device__ static void sync() { __syncwarp(); }

  __device__ unsigned ballot(bool vote) const { return __ballot_sync(kAllLanes, vote) & lanes; }

  int size;
  int lane;
  /// The first of its lanes in the warp, and the set of them all.
  int first;
  unsigned lanes;
};

/// The distance to the next lane of a set, or to the end of the warp.
__device__ inline int distance_to_next(unsigned lanes) {
  const unsigned later = lanes >> lane_id() >> 1;
  return later != 0 ? __ffs(static_cast<int>(later)) : kWarpSize - lane_id();
}

}  // namespace gossamer::cuda
