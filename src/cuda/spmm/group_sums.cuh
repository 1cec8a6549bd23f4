// One round of a thread group: each lane holds an entry of A, and all of them add those entries' rows of B.
#pragma once

#include "cuda/common/entries.cuh"
#include "cuda/spmm/fragment.cuh"
#include "cuda/spmm/row_schedule.cuh"

namespace gossamer::cuda {

template <class I>
__device__ int lanes_of(const RowPart<I>& part) {
  return part.takes_warp() ? kWarpSize : kGroupLanes;
}

/// The entry that a lane holds for its thread group, in each row of a supernode.
template <class V, class I, int kRows>
struct HeldEntry {
  /// Where the groups share a part, each takes kGroupLanes entries in every 32.
  __device__ void load(const Entries<V, I>& a, const RowPart<I>& part, int skipped) {
    const int place = skipped + (lane_id() & (lanes_of(part) - 1));
    if (place >= part.length()) return;
    const I entry = part.first_entry + place;
    // The next round reads the rest of these sectors, so they must stay in L1.
    column = load_constant(a.columns + entry);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (row == 0 || row < part.rows()) values[row] = load_constant(a.values + entry + row * part.length());
    }
  }

  I column;
  V values[kRows];
};

template <class Lane, class V, class I, int kRows>
struct GroupSums {
  /// Adds the first `length` entries that the group's lanes hold. The whole warp takes part.
  __device__ void add(const Lane& fragment, const HeldEntry<V, I, kRows>& held, int length, int zero) {
#pragma unroll
    for (int first = 0; first < kGroupLanes; first += kGroupLoads) {
      if (first > 0 && !__any_sync(kAllLanes, length > first)) break;
#pragma unroll
      for (int k = 0; k < kGroupLoads; ++k)
        fragment.load_if(first + k < length, from_lane(held.column, first + k, kGroupLanes), loaded[k]);
      const int seeming_length = length ^ (mixed_bits() & zero);
#pragma unroll
      for (int k = 0; k < kGroupLoads; ++k) {
#pragma unroll
        for (int row = 0; row < kRows; ++row) {
          const V coefficient = from_lane(held.values[row], first + k, kGroupLanes);
          if (first + k < seeming_length) sums[row].add(coefficient, loaded[k]);
        }
      }
    }
  }

  /// It makes every addition seem to need every load. Otherwise the assembler saves registers by waiting for
  /// one load after another.
  __device__ int mixed_bits() const {
    int mixed = 0;
    for (const auto& values : loaded) {
      for (const auto& packet : values.packets) {
        int word;
        memcpy(&word, &packet, sizeof(word));
        mixed |= word;
      }
    }
    return mixed;
  }

  typename Lane::Values sums[kRows];
  /// Kept from round to round, so that a skipped load needs no value in its place.
  typename Lane::Values loaded[kGroupLoads];
};

}  // namespace gossamer::cuda
