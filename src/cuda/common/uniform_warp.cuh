// A warp's number, in a form that the compiler knows the lanes to agree on. Otherwise it tests for divergence
// before every vote and shuffle in a loop that depends on that number.
#pragma once

#include "cuda/common/warp.cuh"

namespace gossamer::cuda {

__device__ inline int uniform_warp_id() {
  return from_lane(warp_id(), 0);
}

__device__ inline std::int64_t warp_in_grid() {
  return std::int64_t{blockIdx.x} * warps_in_block() + uniform_warp_id();
}

__device__ inline int warps_in_grid() {
  return static_cast<int>(gridDim.x) * warps_in_block();
}

}  // namespace gossamer::cuda
