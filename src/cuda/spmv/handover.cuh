// Carry-outs that a later block of the same launch waits for, which saves the launch that would add them.
// Blocks start in order, and each stores its carry-outs before it waits for any.
#pragma once

#include <atomic>
#include <random>

#include "cuda/common/warp.cuh"

namespace gossamer::cuda {

/// A random number for each launch marks what that launch has stored, so the slots need no clearing before
/// it.
inline std::uint64_t new_handover_mark() {
  static std::atomic<std::uint64_t> last = std::uint64_t{std::random_device()()} << 32;
  return (last += 0x9e3779b97f4a7c16ULL) | 1;
}

/// The longest run of carry-outs that add_carry_outs adds one by one.
inline constexpr int kShortCarryOutRun = 8;

/// Eight bytes of a sum, and the mark. One access moves both.
using HandoverSlot = ulonglong2;

__device__ inline void store_slot(HandoverSlot* slot, unsigned long long word, unsigned long long mark) {
  asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(slot), "l"(word), "l"(mark) : "memory");
}

__device__ inline HandoverSlot load_slot(const HandoverSlot* slot) {
  HandoverSlot found;
  asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(found.x), "=l"(found.y)
               : "l"(slot)
               : "memory");
  return found;
}

template <class V>
struct Handover {
  static constexpr int kSlotsPerTile = (sizeof(V) + 7) / 8;

  __device__ void give(std::int64_t tile, V sum) const {
    unsigned long long words[kSlotsPerTile] = {};
    memcpy(words, &sum, sizeof(sum));
#pragma unroll
    for (int k = 0; k < kSlotsPerTile; ++k) store_slot(slots + tile * kSlotsPerTile + k, words[k], mark);
  }

  /// The sum of every 32nd tile's carry-out from `first` on. It removes their marks, since a graph repeats
  /// its launch with the same one.
  template <int kInFlight>
  __device__ V take(std::int64_t first, std::int64_t end) const {
    V sum{};
#pragma unroll 1
    for (; first < end; first += kInFlight * kWarpSize) {
      HandoverSlot* const from = slots + first * kSlotsPerTile;
      unsigned long long words[kInFlight][kSlotsPerTile] = {};
      for (bool is_missing = true; is_missing;) {
        is_missing = false;
#pragma unroll
        for (int k = 0; k < kInFlight * kSlotsPerTile; ++k) {
          const int ahead = k / kSlotsPerTile * kWarpSize;
          const HandoverSlot found =
              load_slot(from + (first + ahead < end ? ahead * kSlotsPerTile : 0) + k % kSlotsPerTile);
          words[k / kSlotsPerTile][k % kSlotsPerTile] = found.x;
          is_missing |= found.y != mark;
        }
      }
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        if (first + k * kWarpSize >= end) break;
        for (int part = 0; part < kSlotsPerTile; ++part)
          store_slot(from + k * kWarpSize * kSlotsPerTile + part, 0, 0);
        V term;
        memcpy(&term, words[k], sizeof(term));
        sum = sum + term;
      }
    }
    return sum;
  }

  /// Each lane gets the sum of its own `count` tiles from `first` on, in the order of add_carry_outs.
  __device__ V take_runs(std::int64_t first, std::int64_t count) const {
    V sum = take<1>(first, count == 1 ? first + 1 : first);
    for (unsigned owners = __ballot_sync(kAllLanes, count > 1); owners != 0;) {
      const int owner = take_lowest(owners);
      const std::int64_t begin = from_lane(first, owner);
      const std::int64_t length = from_lane(count, owner);
      const V part = take<8 / kSlotsPerTile>(begin + lane_id(), begin + length);
      V total{};
      if (length > kShortCarryOutRun) {
        total = sum_over_lanes(part);
      } else {
#pragma unroll 1
        for (int lane = 0; lane < length; ++lane) total = total + from_lane(part, lane);
      }
      if (lane_id() == owner) sum = total;
    }
    return sum;
  }

  HandoverSlot* slots;
  std::uint64_t mark;
};

}  // namespace gossamer::cuda
