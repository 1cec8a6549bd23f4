// The distinct columns of a block's entries: the nonzero words of a bitmap, hashed in shared memory. Their
// order differs from run to run, which changes where an element of x is cached and nothing else.
#pragma once

#include "cuda/spmv/cached_x.cuh"
#include "cuda/spmv/tuning.hpp"

namespace gossamer::cuda {

/// Over all partitions.
struct ColumnTotals {
  int listed;
  int cached;
  int max_cached;
};

class ColumnSet {
 public:
  /// A word's number, its bits, and a place in the list of the buckets in use.
  static constexpr int kBucketBytes = 2 * sizeof(int) + sizeof(std::uint16_t);

  /// The whole block takes part.
  __device__ explicit ColumnSet(int buckets_log2)
      : buckets_log2_(buckets_log2),
        words_(shared_memory<int>()),
        bits_(shared_memory<unsigned>() + buckets()),
        used_(reinterpret_cast<std::uint16_t*>(bits_ + buckets())) {
    for (int first = 4 * threadIdx.x; first < buckets(); first += 4 * blockDim.x) {
      *reinterpret_cast<int4*>(words_ + first) = {-1, -1, -1, -1};
      *reinterpret_cast<uint4*>(bits_ + first) = {};
    }
    if (threadIdx.x == 0) counts() = {};
    __syncthreads();
  }

  /// Returns the key that place_of() takes.
  __device__ int insert(int column) const {
    const int word = column / kWordBits;
    for (int bucket = word * 0x9e3779b1U >> (kWordBits - buckets_log2_), stride = 1;;
         bucket = (bucket + stride++) & (buckets() - 1)) {
      int held = *static_cast<volatile int*>(words_ + bucket);
      if (held < 0) held = atomicCAS(words_ + bucket, -1, word);
      if (held >= 0 && held != word) continue;
      if (held < 0) used_[atomicAdd(&counts().buckets, 1)] = static_cast<std::uint16_t>(bucket);
      atomicOr(bits_ + bucket, 1U << column % kWordBits);
      return bucket * kWordBits + column % kWordBits;
    }
  }

  /// Gives the columns their places, and appends them to `listed`. Runs are listed only if that caches at
  /// most `capacity` columns. The whole block takes part.
  __device__ ColumnList list(std::int32_t* listed, int capacity, ColumnTotals* totals) const {
    using namespace spmv_tuning;
    __shared__ ColumnList made;
    __syncthreads();
    int own = 0;
    for (int k = threadIdx.x; k < counts().buckets; k += blockDim.x)
      own += __popc(bits_[used_[k]]) + (__popc(run_starts(bits_[used_[k]])) << 16);
    const int through = inclusive_sum(own);
    const int before =
        from_lane(lane_id() == kWarpSize - 1 ? atomicAdd(&counts().columns, through) : 0, kWarpSize - 1) +
        through - own;
    __syncthreads();
    if (threadIdx.x == 0) {
      const int single = counts().columns & 0xffff;
      const int in_runs = counts().columns >> 16 << kRunLog2;
      const bool uses_runs = in_runs <= min(single + single / kColumnsPerWasted, capacity);
      made.cached = uses_runs ? in_runs : single;
      made.run_log2 = uses_runs ? kRunLog2 : 0;
      made.first = atomicAdd(&totals->listed, made.cached >> made.run_log2);
      atomicAdd(&totals->cached, made.cached);
      atomicMax(&totals->max_cached, made.cached);
    }
    __syncthreads();
    int next = made.run_log2 > 0 ? before >> 16 : before & 0xffff;
    for (int k = threadIdx.x; k < counts().buckets; k += blockDim.x) {
      const int bucket = used_[k];
      const int first_column = words_[bucket] * kWordBits;
      unsigned firsts = made.run_log2 > 0 ? run_starts(bits_[bucket]) : bits_[bucket];
      if (made.run_log2 > 0) bits_[bucket] = firsts * 0xff;
      words_[bucket] = next << made.run_log2;
      while (firsts != 0) listed[made.first + next++] = first_column + take_lowest(firsts);
    }
    __syncthreads();
    return made;
  }

  __device__ int place_of(int key) const {
    return words_[key / kWordBits] + rank_in_word(bits_[key / kWordBits], key);
  }

 private:
  static constexpr int kRunLog2 = 3;

  /// The first bit of each byte that has any.
  __device__ static unsigned run_starts(unsigned bits) {
    bits |= bits >> 4;
    bits |= bits >> 2;
    bits |= bits >> 1;
    return bits & 0x01010101U;
  }

  struct Counts {
    int buckets;
    /// Single ones in the low half, and runs in the high one.
    int columns;
  };

  __device__ static Counts& counts() {
    __shared__ Counts shared;
    return shared;
  }

  __device__ int buckets() const { return 1 << buckets_log2_; }

  int buckets_log2_;
  /// After list(), the place of each word's first column.
  int* words_;
  unsigned* bits_;
  std::uint16_t* used_;
};

}  // namespace gossamer::cuda
