// A warp's list of the entries of a row that may still be among the first k.
#pragma once

#include <limits>

#include "cuda/filtered_products/terms.cuh"

namespace gossamer::cuda::filtered {

/// It is trimmed to k once it is longer than this, so it needs space for 32 more.
__host__ __device__ inline std::int64_t longest_list(std::int64_t k) {
  return k < kWarpSize ? 2 * kWarpSize : 2 * k;
}

__device__ inline unsigned scrambled(std::int64_t column) {
  return static_cast<unsigned>(column ^ (column >> 32)) * 2654435761U;
}

/// The upper bits of a value's key, by which a warp can compare it in one instruction.
template <class T>
__device__ int coarse_key(T value) {
  return static_cast<int>(portable::Rank<T, int>::of(value, 0).key >> 8 * (sizeof(T) - sizeof(int)));
}

template <class T>
__device__ T value_of_key(portable::BitsOf<T> key) {
  if (key < 0) key ^= portable::kHighestBits<T>;
  T value;
  memcpy(&value, &key, sizeof(value));
  return value;
}

/// No value with this coarse key is smaller. It may be NaN.
template <class T>
__device__ T value_below(int coarse) {
  return value_of_key<T>(coarse * (portable::BitsOf<T>{1} << 8 * (sizeof(T) - sizeof(int))));
}

/// The k-th largest of the lanes' keys.
__device__ inline int kth_of_lanes(int key, int k) {
  int largest = 0;
  for (int ahead = 0; ahead < k;) {
    largest = __reduce_max_sync(kAllLanes, key);
    ahead += __popc(__ballot_sync(kAllLanes, key == largest));
    if (key == largest) key = INT32_MIN;
  }
  return largest;
}

/// All lanes hold the same members, and call each function together.
template <class T, class I>
struct Leaders {
  using Rank = portable::Rank<T, I>;

  I* columns;
  T* values;
  std::int64_t k;
  std::int64_t count = 0;
  Rank last = Rank::after_all();

  __device__ bool has_last() const { return last.key != Rank::after_all().key; }

  /// No smaller value can lead from a column after all those so far. It may be NaN.
  __device__ T floor_of_later_columns() const {
    return value_of_key<T>(min(last.key, portable::kHighestBits<T> - 1) + 1);
  }

  __device__ void offer(bool is_entry, T value, I column) {
    const bool leads = is_entry && Rank::of(value, column).precedes(last);
    if (!__any_sync(kAllLanes, leads)) return;
    append(leads, value, column);
    if (count > longest_list(k)) trim();
  }

  /// The list may grow over the places from which the lanes have just read these.
  __device__ void append(bool is_entry, T value, I column) {
    const unsigned lanes = __ballot_sync(kAllLanes, is_entry);
    __syncwarp();
    if (is_entry) {
      columns[count + rank_among(lanes)] = column;
      values[count + rank_among(lanes)] = value;
    }
    count += __popc(lanes);
    __syncwarp();
  }

  __device__ void trim() {
    if (count <= k) return;
    last = count <= kWarpSize ? find_kth_of_few() : find_kth(columns, values, count, k);
    const std::int64_t before = count;
    count = 0;
#pragma unroll 1
    for (std::int64_t first = 0; first < before; first += kWarpSize) {
      const std::int64_t at = first + lane_id();
      const T value = at < before ? values[at] : T(0);
      const I column = at < before ? columns[at] : 0;
      append(at < before && !last.precedes(Rank::of(value, column)), value, column);
    }
  }

  __device__ Rank find_kth_of_few() const {
    const Rank own = lane_id() < count ? Rank::of(values[lane_id()], columns[lane_id()]) : Rank::after_all();
    const auto of_lane = [&](int lane) {
      return Rank{from_lane(own.key, lane), from_lane(own.column, lane)};
    };
    int place = 1;
    for (int lane = 0; lane < static_cast<int>(count); ++lane) place += of_lane(lane).precedes(own) ? 1 : 0;
    unsigned holders = __ballot_sync(kAllLanes, place == k);
    return of_lane(take_lowest(holders));
  }

  /// Quickselect that moves nothing: it narrows two bounds, and takes a pseudo-random entry between them as
  /// pivot.
  static __device__ Rank find_kth(const I* columns, const T* values, std::int64_t count, std::int64_t k) {
    Rank above = Rank::before_all();
    Rank below = Rank::after_all();
    while (true) {
      unsigned ticket = UINT32_MAX;
      Rank pivot = below;
#pragma unroll 1
      for (std::int64_t at = lane_id(); at < count; at += kWarpSize) {
        const Rank rank = Rank::of(values[at], columns[at]);
        if (!above.precedes(rank) || !rank.precedes(below) || scrambled(rank.column) / 2 >= ticket) continue;
        ticket = scrambled(rank.column) / 2;
        pivot = rank;
      }
      unsigned winners = __ballot_sync(kAllLanes, ticket == __reduce_min_sync(kAllLanes, ticket));
      const int winner = take_lowest(winners);
      pivot = {from_lane(pivot.key, winner), from_lane(pivot.column, winner)};
      std::int64_t place = 0;
#pragma unroll 1
      for (std::int64_t first = 0; first < count; first += kWarpSize) {
        const std::int64_t at = first + lane_id();
        place += __popc(
            __ballot_sync(kAllLanes, at < count && !pivot.precedes(Rank::of(values[at], columns[at]))));
      }
      if (place == k) return pivot;
      above = place < k ? pivot : above;
      below = place < k ? below : pivot;
    }
  }
};

}  // namespace gossamer::cuda::filtered
