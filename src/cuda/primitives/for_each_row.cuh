// A sub-warp takes each row. Afterwards a whole warp, or the block, takes each that was too long for that.
#pragma once

#include <bit>
#include <cstring>

#include "cuda/common/launch.cuh"
#include "cuda/common/load_order.cuh"
#include "kernels/for_each_row.hpp"

namespace gossamer::cuda {

namespace row_tuning {
inline constexpr int kInFlight = 4;
/// Left to itself, the compiler saves registers by making a load wait for the one before it.
template <class Functor>
inline constexpr int kResidentBlocks = portable::LightFunctor<Functor> ? 6 : 4;
/// What a lane gets of a mean row, at most, where the rows are enough to fill a GPU.
inline constexpr int kEntriesPerLane = 6;
/// With fewer threads than this, latency decides, and rows are spread over more lanes.
inline constexpr std::int64_t kAmpleThreads = 1 << 17;
/// A row that would give its lanes more entries than this goes to a larger group.
inline constexpr int kMaxEntriesPerLane = 32;
}  // namespace row_tuning

/// `lanes` neighbouring threads: a power of two up to a warp, or the block if kMayBeBlock.
template <bool kMayBeBlock>
struct RowGroup {
  static constexpr int kInFlight = row_tuning::kInFlight;

  int lanes;

  __device__ int lane() const { return static_cast<int>(threadIdx.x) & (lanes - 1); }
  __device__ int size() const { return lanes; }
  __device__ void send_loads() const { send_loads_first(); }
  __device__ bool is_block() const { return kMayBeBlock && lanes > kWarpSize; }
  __device__ unsigned mask() const {
    return kMayBeBlock ? kAllLanes : kAllLanes >> (kWarpSize - lanes) << (lane_id() - lane());
  }
  __device__ void sync() const { is_block() ? __syncthreads() : __syncwarp(mask()); }

  template <class V, class Join>
  __device__ V combine(V value, const Join& join) const {
    static_assert(sizeof(V) % sizeof(unsigned) == 0);
#pragma unroll 1
    for (int distance = 1; distance < (kMayBeBlock ? kWarpSize : lanes); distance *= 2) {
      unsigned words[sizeof(V) / sizeof(unsigned)];
      memcpy(words, &value, sizeof(V));
#pragma unroll
      for (unsigned& word : words) word = __shfl_xor_sync(mask(), word, distance);
      V other;
      memcpy(&other, words, sizeof(V));
      value = join(value, other);
    }
    if constexpr (kMayBeBlock) {
      if (!is_block()) return value;
      __shared__ V of_warp[kBlockWarps];
      __syncthreads();
      if (lane_id() == 0) of_warp[warp_id()] = value;
      __syncthreads();
      value = of_warp[0];
#pragma unroll 1
      for (int warp = 1; warp < kBlockWarps; ++warp) value = join(value, of_warp[warp]);
    }
    return value;
  }
};

template <class Functor>
__global__ void __launch_bounds__(kBlockThreads, row_tuning::kResidentBlocks<Functor>)
    for_each_row_kernel(portable::Rows rows, int lanes_log2, const __grid_constant__ Functor functor) {
  using row_tuning::kMaxEntriesPerLane;
  await_previous_kernel();
  const auto row_of = [&](int thread) {
    return (std::int64_t{blockIdx.x} * kBlockThreads + thread) >> lanes_log2;
  };
  const RowGroup<false> own{1 << lanes_log2};
  const std::int64_t row = row_of(threadIdx.x);
  const bool exists = row < rows.count;
  const int begin = exists ? rows.begin(row) : 0;
  const int end = exists ? rows.end(row) : 0;
  const bool is_long = own.lanes > kWarpSize || end - begin > kMaxEntriesPerLane * own.lanes;
  const bool is_huge = own.lanes > kWarpSize || end - begin > kMaxEntriesPerLane * kWarpSize;
  if (exists && !is_long) functor(portable::Row<RowGroup<false>>{own, static_cast<int>(row), begin, end});
  if (__syncthreads_or(is_long) == 0) return;

  // The first lanes of the rows that are left: for their warp, and for the block.
  __shared__ unsigned left[2][kBlockWarps];
  const unsigned for_warp = __ballot_sync(kAllLanes, is_long && !is_huge && own.lane() == 0);
  const unsigned for_block = __ballot_sync(kAllLanes, is_huge && own.lane() == 0);
  if (lane_id() == 0) {
    left[0][warp_id()] = for_warp;
    left[1][warp_id()] = for_block;
  }
  __syncthreads();
#pragma unroll 1
  for (int round = -1; round < kBlockWarps; ++round) {
    const bool by_block = round >= 0;
    const int warp = by_block ? round : warp_id();
    for (unsigned owners = left[by_block][warp]; owners != 0;) {
      const std::int64_t long_row = row_of(warp * kWarpSize + take_lowest(owners));
      functor(portable::Row<RowGroup<true>>{{by_block ? kBlockThreads : kWarpSize},
                                            static_cast<int>(long_row),
                                            rows.begin(long_row),
                                            rows.end(long_row)});
    }
  }
}

inline std::int64_t lanes_for(const portable::Rows& rows) {
  using namespace row_tuning;
  const bool are_few = rows.count * kBlockThreads <= kAmpleThreads;
  if (rows.length > (are_few ? kEntriesPerLane : kMaxEntriesPerLane) * kWarpSize) return kBlockThreads;
  std::int64_t lanes = 1;
  while (lanes < kWarpSize &&
         lanes * (rows.count * lanes < kAmpleThreads ? 2 : kEntriesPerLane) < rows.length)
    lanes *= 2;
  return lanes;
}

template <class Functor>
void for_each_row(const Executor& executor, const portable::Rows& rows, const Functor& functor) {
  const std::int64_t lanes = lanes_for(rows);
  launch(executor, for_each_row_kernel<Functor>,
         {.blocks = ceil_div(rows.count * lanes, kBlockThreads), .dependent_launch = true}, rows,
         std::countr_zero(static_cast<std::uint64_t>(lanes)), functor);
}

}  // namespace gossamer::cuda
