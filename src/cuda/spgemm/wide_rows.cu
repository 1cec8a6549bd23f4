// The values of the longest rows of a wide matrix, which no bitmap or trie in shared memory holds. Their
// columns are known.
#include "cuda/spgemm/stages.cuh"
#include "cuda/spgemm/stored_order.cuh"

namespace gossamer::cuda {
namespace {

/// Finds a column's place in a sorted row. It uses a bitmap of the row's span if that fits in its memory, and
/// else a binary search, in a copy of the columns if that fits. The whole block builds it.
template <class I>
class RowSearch {
 public:
  using Place = I;
  static constexpr bool kMarksSums = false;

  __device__ RowSearch(const I* columns, I count, int base, char* memory, int capacity_bytes)
      : columns_(columns), count_(count), base_(base), origin_(columns[0] - base) {
    const std::int64_t bitmap_bytes = ranked_bitmap_bytes(std::int64_t{columns[count - 1] - columns[0]} + 1);
    const std::int64_t copy_bytes = count * std::int64_t{sizeof(I)};
    if (bitmap_bytes <= capacity_bytes) {
      bitmap_ = reinterpret_cast<RankedWord*>(memory);
      fill_bitmap();
    } else if (copy_bytes <= capacity_bytes) {
      I* const copy = reinterpret_cast<I*>(memory);
      for (int k = threadIdx.x; k < count; k += blockDim.x) copy[k] = columns[k];
      columns_ = copy;
    }
  }

  template <int kCount>
  __device__ __forceinline__ bool find(bool (&)[kCount], const I (&columns)[kCount], const int (&)[kCount],
                                       I (&places)[kCount]) const {
    if (bitmap_ == nullptr) {
      find_in_sorted(columns_, count_, columns, base_, places);
      return true;
    }
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      const unsigned bit = bit_of(columns[u]);
      const RankedWord word = bitmap_[bit / kWordBits];
      places[u] = word.rank + rank_in_word(word.bits, bit);
    }
    return true;
  }

 private:
  __device__ unsigned bit_of(I column) const {
    return static_cast<unsigned>(column - origin_);
  }

  /// Words without a column are never looked up, so they are not cleared.
  __device__ void fill_bitmap() const {
    for (int k = threadIdx.x; k < count_; k += blockDim.x) {
      const unsigned word = bit_of(columns_[k] - base_) / kWordBits;
      if (k == 0 || word != bit_of(columns_[k - 1] - base_) / kWordBits) bitmap_[word] = {0, k};
    }
    __syncthreads();
    for (int k = threadIdx.x; k < count_; k += blockDim.x) {
      const unsigned bit = bit_of(columns_[k] - base_);
      atomicOr(&bitmap_[bit / kWordBits].bits, 1U << bit % kWordBits);
    }
  }

  const I* columns_;
  I count_;
  int base_;
  I origin_;
  RankedWord* bitmap_ = nullptr;
};

/// After a batch, the shared memory has `capacity_bytes` for the search and the sums. Sums that do not fit
/// are in the result itself.
template <class V, class I>
__global__ void __launch_bounds__(kMaxGroupThreads)
    sum_by_searching(const __grid_constant__ NumericJob<V, I> job, RowList<I> rows, int capacity_bytes) {
  using Run = LaidRun<V, I, 1>;
  char* const memory = reinterpret_cast<char*>(shared_memory<Run>() + blockDim.x);
  rows.await();
  rows.deal_to_blocks(1, [&](I row) {
    const Range<I> place = row_range(job.result, row);
    const bool in_shared = place.size() <= capacity_bytes / static_cast<int>(sizeof(V));
    const int sum_bytes =
        in_shared ? ceil_div<int>(place.size() * sizeof(V), sizeof(uint4)) * sizeof(uint4) : 0;
    const RowSearch<I> search(job.result.column_indices + place.begin, place.size(), job.result.base,
                              memory + sum_bytes, capacity_bytes - sum_bytes);
    V* const output = job.values + place.begin;
    V* const sums = in_shared ? reinterpret_cast<V*>(memory) : output;
    for (std::int64_t k = threadIdx.x; k < place.size(); k += blockDim.x) sums[k] = V{};
    const StoredOrderWalk<V, I, 1, WholeBlock, RowSearch<I>> walk{
        job.rows, job.inputs, nullptr, *job.order_faults == 0, {}, shared_memory<Run>(), search, sums};
    walk.add_products(true, row);
    for (int k = threadIdx.x; in_shared && k < place.size(); k += blockDim.x) store_once(output + k, sums[k]);
  });
}

}  // namespace

template <class V, class I>
void sum_wide_rows(const Executor& executor, const NumericJob<V, I>& job, const RowList<I>& rows) {
  const int shared_bytes = max_shared_bytes(executor) / 16 * 16;
  launch(executor, sum_by_searching<V, I>,
         {.blocks = std::min<std::int64_t>(rows.capacity, executor.properties().sm_count),
          .threads = kMaxGroupThreads,
          .shared_bytes = static_cast<std::size_t>(shared_bytes),
          .dependent_launch = true},
         job, rows, shared_bytes - kMaxGroupThreads * static_cast<int>(sizeof(LaidRun<V, I, 1>)));
}

#define INSTANTIATE(V, I) \
  template void sum_wide_rows(const Executor&, const NumericJob<V, I>&, const RowList<I>&);
GOSSAMER_FOR_EACH_DEVICE_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
