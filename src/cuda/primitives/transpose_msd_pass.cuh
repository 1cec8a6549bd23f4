// The tiles of a pass of the two-digit sort, and the kernels that count their digits.
#pragma once

#include "cuda/primitives/transpose_sorts.cuh"
#include "cuda/primitives/tuning.hpp"

namespace gossamer::cuda::msd {

inline constexpr int kMaxBins = 1 << kWidestDigit;
/// A thread scans two bins.
inline constexpr int kThreads = kMaxBins / 2;
inline constexpr int kCountThreads = 256;
inline constexpr int kWarps = kThreads / kWarpSize;

/// Between the passes, an entry's row and the low digit of its column share a word.
using Key = std::uint32_t;

struct Tile {
  int bucket;
  int begin;
  int length;
  /// A tile.
  int first_of_bucket;
  int tiles_in_bucket;
};

template <class I>
struct Pass {
  __host__ __device__ bool is_first() const { return bucket_offsets == nullptr; }
  __host__ __device__ int bins() const { return 1 << digit_bits; }
  __device__ int start_of(int bucket) const {
    return is_first() ? bucket * static_cast<int>(a.nnz) : bucket_offsets[bucket];
  }
  /// Even an empty bucket has a tile, which writes its offsets.
  __device__ int first_tile_of(int bucket) const { return bucket + start_of(bucket) / tile_length; }
  /// Before the base is taken off. A column's low word is all of it.
  __device__ Key raw_key_of(int entry) const {
    return load_constant(raw_keys + (std::int64_t{entry} << (sizeof(I) > sizeof(Key) && is_first() ? 1 : 0)));
  }
  __device__ Key key_of(Key raw) const { return raw - (is_first() ? a.base : 0); }
  __device__ int digit_of(Key key) const { return (key >> (is_first() ? low_bits : 0)) & (bins() - 1); }

  Pattern<I> a;
  /// What the pass reads: the columns, or the keys that the first pass writes.
  const Key* raw_keys;
  int low_bits;
  int digit_bits;
  int tile_length;
  /// The first pass takes all the entries as one bucket.
  int buckets = 1;
  const int* bucket_offsets = nullptr;
  /// Otherwise there are no totals, and the counts stay as they are.
  bool is_scanned = true;
  Key* keys = nullptr;
  Tile* tiles = nullptr;
  /// Of each tile of the first pass, and then the row of the last entry.
  int* first_rows = nullptr;
  /// For each tile and bin: the count, and after the scan that of the bucket's earlier tiles.
  int* counts = nullptr;
  /// For each bucket and bin.
  int* totals = nullptr;
};

/// The tiles of a bucket are equally long.
template <class I>
__device__ Tile tile_in(const Pass<I>& pass, int bucket, int index) {
  const int start = pass.start_of(bucket);
  const int size = pass.start_of(bucket + 1) - start;
  const int first_tile = pass.first_tile_of(bucket);
  const int tiles = pass.first_tile_of(bucket + 1) - first_tile;
  const int share = ceil_div(size, tiles);
  const int before = min((index - first_tile) * share, size);
  return {bucket, start + before, min(share, size - before), first_tile, tiles};
}

/// The whole block takes part.
template <class I>
__device__ int bucket_of_tile(const Pass<I>& pass, int index) {
  if (pass.is_first()) return 0;
  constexpr int kPerThread = kMaxBins / kCountThreads;
  int starts[kPerThread];
#pragma unroll
  for (int k = 0; k < kPerThread; ++k)
    starts[k] = pass.bucket_offsets[min(k * kCountThreads + static_cast<int>(threadIdx.x), pass.buckets)];
  int begun = 0;
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) {
    const int bucket = k * kCountThreads + static_cast<int>(threadIdx.x);
    // As first_tile_of(bucket) <= index, without its division.
    begun += __syncthreads_count(bucket < pass.buckets &&
                                 starts[k] < std::int64_t{index - bucket + 1} * pass.tile_length);
  }
  return begun - 1;
}

/// The first blocks only find the tiles' first rows.
template <class I>
__global__ void __launch_bounds__(kCountThreads)
    count_digits(const __grid_constant__ Pass<I> pass, int searching_blocks) {
  __shared__ int counts[kMaxBins];
  await_previous_kernel();
  const int index = static_cast<int>(blockIdx.x) - searching_blocks;
  if (index < 0) {
    const int tile = min(static_cast<int>(thread_in_grid() / kWarpSize), pass.first_tile_of(1));
    pass.first_rows[tile] =
        row_of_entry(pass.a, min(tile_in(pass, 0, tile).begin, static_cast<int>(pass.a.nnz) - 1));
    return;
  }
  for (int bin = threadIdx.x; bin < pass.bins(); bin += kCountThreads) counts[bin] = 0;
  const Tile tile = tile_in(pass, bucket_of_tile(pass, index), index);
  if (threadIdx.x == 0) pass.tiles[index] = tile;
  __syncthreads();
#pragma unroll 1
  for (int first = threadIdx.x; first < tile.length; first += kMaxSortRounds * kCountThreads) {
    Key keys[kMaxSortRounds];
#pragma unroll
    for (int k = 0; k < kMaxSortRounds; ++k)
      keys[k] = pass.raw_key_of(tile.begin + min(first + k * kCountThreads, tile.length - 1));
#pragma unroll
    for (int k = 0; k < kMaxSortRounds; ++k) {
      if (first + k * kCountThreads < tile.length) atomicAdd(counts + pass.digit_of(pass.key_of(keys[k])), 1);
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < pass.bins(); bin += kCountThreads)
    pass.counts[index * pass.bins() + bin] = counts[bin];
}

/// A block takes 2^width_log2 bins of a bucket, and the threads of a bin share the bucket's tiles.
template <class I>
__global__ void __launch_bounds__(kThreads)
    scan_counts(const __grid_constant__ Pass<I> pass, int width_log2) {
  __shared__ int sums[kThreads];
  await_previous_kernel();
  const int width = 1 << width_log2;
  const int bucket = blockIdx.x >> (pass.digit_bits - width_log2);
  const int bin = (blockIdx.x * width + (threadIdx.x & (width - 1))) & (pass.bins() - 1);
  const int first = pass.first_tile_of(bucket);
  const int last = pass.first_tile_of(bucket + 1);
  const int share = ceil_div(last - first, kThreads >> width_log2);
  const int begin = first + (threadIdx.x >> width_log2) * share;
  const int end = min(begin + share, last);
  int* const counts = pass.counts + bin;
  int sum = 0;
#pragma unroll 8
  for (int tile = begin; tile < end; ++tile) sum += counts[tile * pass.bins()];
  sums[threadIdx.x] = sum;
  __syncthreads();
  int before = 0;
#pragma unroll 8
  for (int thread = threadIdx.x - width; thread >= 0; thread -= width) before += sums[thread];
  if (threadIdx.x + width >= kThreads) pass.totals[bucket * pass.bins() + bin] = before + sum;
  constexpr int kInFlight = 8;
#pragma unroll 1
  for (int tile = begin; tile < end; tile += kInFlight) {
    int loaded[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) loaded[k] = tile + k < end ? counts[(tile + k) * pass.bins()] : 0;
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      if (tile + k < end) counts[(tile + k) * pass.bins()] = before;
      before += loaded[k];
    }
  }
}

}  // namespace gossamer::cuda::msd
