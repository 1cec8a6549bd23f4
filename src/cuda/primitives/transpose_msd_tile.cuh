// A block's stable sort of one tile by one digit, in shared memory.
#pragma once

#include "cuda/primitives/transpose_msd_pass.cuh"

namespace gossamer::cuda::msd {

/// From C++, the compiler makes seven instructions of these three.
__device__ inline unsigned lanes_with_same_bit(int number, int bit) {
  unsigned lanes;
  asm volatile(
      "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.b32 set, %0, 0;"
      "  vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
      : "=r"(lanes)
      : "r"(number), "r"(bit));
  return lanes;
}

/// A warp has a run of the tile's entries, and takes 32 of them in each round.
template <class V>
class TileSorter {
 public:
  static constexpr int kBytesPerEntry = sizeof(V) + sizeof(Key) + sizeof(std::uint16_t);

  /// The warps' counters lie where the values will.
  static std::size_t shared_bytes(std::size_t capacity, std::size_t bins) {
    return capacity * (kBytesPerEntry - sizeof(V)) +
           std::max(capacity * sizeof(V), kWarps * bins * sizeof(std::uint16_t));
  }

  __device__ TileSorter(const Tile& tile, int capacity, int bins)
      : tile_(tile),
        bins_(bins),
        rounds_(ceil_div(tile.length, kThreads)),
        first_(warp_id() * rounds_ * kWarpSize + lane_id()),
        own_rounds_(min(rounds_, (tile.length - first_ + kWarpSize - 1) >> kWarpSizeLog2)),
        keys_(shared_memory<Key>()),
        digits_(reinterpret_cast<std::uint16_t*>(keys_ + capacity)),
        counters_(digits_ + capacity) {}

  __device__ int place_of(int round) const { return first_ + round * kWarpSize; }
  __device__ bool exists(int round) const { return round < own_rounds_; }
  __device__ int rounds() const { return rounds_; }
  __device__ Key* keys() const { return keys_; }
  __device__ std::uint16_t* digits() const { return digits_; }
  __device__ V* values() const { return reinterpret_cast<V*>(counters_); }
  __device__ std::uint16_t* own_counters() const { return counters_ + warp_id() * bins_; }

  __device__ void clear_counters() const {
    for (int pair = lane_id(); pair < bins_ / 2; pair += kWarpSize)
      reinterpret_cast<unsigned*>(own_counters())[pair] = 0;
    __syncwarp();
  }

  /// Writes one more than its row where a row starts, and where a warp's run does. The rest of keys() is 0.
  template <class I>
  __device__ void flag_rows(const Pattern<I>& a, int first_row, int last_row) const {
    for (int round = 0; round < rounds_; ++round) keys_[place_of(round)] = 0;
    __syncthreads();
    const int run = max(rounds_, 1) * kWarpSize;
#pragma unroll 2
    for (int row = first_row + threadIdx.x; row <= last_row; row += kThreads) {
      const int begin = static_cast<int>(load_constant(a.row_offsets + row)) - a.base - tile_.begin;
      const int end = static_cast<int>(load_constant(a.row_offsets + row + 1)) - a.base - tile_.begin;
      if (begin < end && begin >= 0 && begin < tile_.length) keys_[begin] = row + 1;
#pragma unroll 1
      for (int place = begin < 0 ? 0 : (begin / run + 1) * run; place < min(end, tile_.length); place += run)
        keys_[place] = row + 1;
    }
    __syncthreads();
  }

  /// `last` is the row of the warp's last entry in the round before, and becomes that of this one.
  __device__ Key row_in(int round, Key& last) const {
    const Key flag = keys_[place_of(round)];
    const unsigned starts = __ballot_sync(kAllLanes, flag != 0) << (kWarpSize - 1 - lane_id());
    const Key nearest = from_lane(flag, lane_id() - __clz(starts)) - 1;
    const Key row = starts != 0 ? nearest : last;
    last = from_lane(row, kWarpSize - 1);
    return row;
  }

  /// How many of the warp's earlier entries have this digit.
  __device__ int rank_in_warp(int round, int digit) const {
    unsigned alike = __ballot_sync(kAllLanes, exists(round));
#pragma unroll
    for (int bit = 0; bit < kWidestDigit; ++bit) alike &= lanes_with_same_bit(digit, 1 << bit);
    const int earlier = own_counters()[digit];
    __syncwarp();
    if (exists(round) && rank_among(alike) == 0)
      own_counters()[digit] = static_cast<std::uint16_t>(earlier + __popc(alike));
    __syncwarp();
    return earlier + rank_among(alike);
  }

  /// The counts of this thread's two bins, in the halves of a word.
  __device__ unsigned count_pair() const {
    unsigned sum = 0;
#pragma unroll
    for (int warp = 0; warp < kWarps; ++warp) sum += pair_of(warp);
    return sum;
  }

  /// Each counter becomes the place of the first entry that it counted.
  __device__ void start_pair(unsigned starts) const {
#pragma unroll
    for (int warp = 0; warp < kWarps; ++warp) {
      const unsigned count = pair_of(warp);
      pair_of(warp) = starts;
      starts += count;
    }
  }

 private:
  __device__ unsigned& pair_of(int warp) const {
    return reinterpret_cast<unsigned*>(counters_ + warp * bins_)[threadIdx.x];
  }

  const Tile& tile_;
  int bins_;
  int rounds_;
  int first_;
  int own_rounds_;
  Key* keys_;
  std::uint16_t* digits_;
  std::uint16_t* counters_;
};

}  // namespace gossamer::cuda::msd
