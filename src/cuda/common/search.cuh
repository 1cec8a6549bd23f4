#pragma once

#include <bit>

#include "cuda/common/warp.cuh"

namespace gossamer::cuda {

/// The last number up to `most` that `is_reached` holds for, or else 0. It must hold for every number below
/// that one. Each sub-warp of kLanes lanes makes a search of its own, and narrows its range kLanes-fold with
/// each probe. The whole warp takes part.
template <int kLanes, class Unsigned, class IsReached>
__device__ Unsigned last_reached(Unsigned most, IsReached is_reached) {
  constexpr int kDigit = std::countr_zero(unsigned{kLanes});
  const unsigned group = kAllLanes >> (kWarpSize - kLanes) << (lane_id() & -kLanes);
  Unsigned last = 0;
#pragma unroll 1
  for (int shift = (63 - __clzll(most)) / kDigit * kDigit; shift >= 0; shift -= kDigit) {
    const Unsigned digit = lane_id() % kLanes;
    const bool reached = digit <= (most - last) >> shift && is_reached(last + (digit << shift));
    last += static_cast<Unsigned>(max(__popc(__ballot_sync(kAllLanes, reached) & group) - 1, 0)) << shift;
  }
  return last;
}

}  // namespace gossamer::cuda
