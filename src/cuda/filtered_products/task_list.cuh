// How a block of the top-k product gets its tasks, and keeps each one's list. Its shared memory has the
// table, then the first warp's list, and then the batch.
#pragma once

#include "cuda/filtered_products/top_k_tasks.cuh"

namespace gossamer::cuda::filtered {

/// A multiple of 4, which keeps what follows aligned.
__host__ __device__ inline int shared_list_size(std::int64_t k) {
  return k <= kMaxSharedLeaders ? static_cast<int>(longest_list(k) + kWarpSize + 3) / 4 * 4 : 0;
}

/// One task's list, from its start until it is stored.
template <class T, class I>
struct TaskList {
  /// `part` is null for a whole row.
  __device__ TaskList(const Lists<T, I>& all, const TableSizes& sizes, I own_row, Part<I>* own_part)
      : lists(all), row(own_row), part(own_part) {
    first = lists.only_counts() ? 0 : lists.offsets[row];
    if (!lists.only_counts() && part != nullptr)
      first += (lists.offsets[row + 1] - first) / part->parts * part->part;
    const int size = shared_list_size(lists.k);
    I* const columns = reinterpret_cast<I*>(shared_memory<T>() + sizes.window);
    T* const values = reinterpret_cast<T*>(columns + size);
    batch = values + size;
    leaders = {size > 0 ? columns : lists.columns + first, size > 0 ? values : lists.values + first, lists.k};
  }

  /// Called by the first warp. The task has that many entries, which matters if the kernel only counts.
  __device__ __forceinline__ void store(std::int64_t entries) {
    if (lists.only_counts()) {
      const std::int64_t space =
          (part != nullptr ? part->parts : 1) * min(entries, longest_stored_list(lists.k));
      if (lane_id() == 0)
        atomicMax(reinterpret_cast<Counter*>(lists.offsets + row), static_cast<Counter>(space));
      return;
    }
    leaders.trim();
#pragma unroll 1
    for (int at = lane_id(); lists.k <= kMaxSharedLeaders && at < leaders.count; at += kWarpSize) {
      lists.columns[first + at] = leaders.columns[at];
      lists.values[first + at] = leaders.values[at];
    }
    if (lane_id() == 0) (part != nullptr ? part->count : lists.lengths[row]) = static_cast<I>(leaders.count);
    __syncwarp();
  }

  const Lists<T, I>& lists;
  I row;
  Part<I>* part;
  std::int64_t first;
  void* batch;
  Leaders<T, I> leaders;
};

/// Calls work(row, part or null) with the whole block, for the parts of a class first. A block takes the next
/// few tasks when it is free. It asks early, to hide the wait.
template <class I, class Work>
__device__ __forceinline__ void deal_tasks(const Tasks<I>& tasks, RowClass row_class, int round, Work work) {
  __shared__ Counter ticket;
  const RowList<I>& rows = tasks.rows[row_class];
  const Counter parts = row_class < kSplitClasses ? *tasks.parts[row_class].size : 0;
  const Counter count = parts + *rows.size;
  // Only the rows of hash tables are short enough for the tickets to take time.
  const bool is_short = row_class == kSmallHash || row_class == kLargeHash;
  const Counter length =
      is_short ? min(count / (gridDim.x * kFetchesPerWarp) + 1, Counter{kMaxRowsPerFetch}) : 1;
  for (Counter first = blockIdx.x * length; WholeWarp::any(first < count);
       first = (gridDim.x + ticket) * length) {
    const Counter next = threadIdx.x == 0 ? atomicAdd(rows.tickets + round, 1) : 0;
#pragma unroll 1
    for (Counter task = first; WholeWarp::any(task < min(first + length, count)); ++task) {
      Part<I>* const part = task < parts ? tasks.parts[row_class].parts + task : nullptr;
      work(part != nullptr ? part->row : rows.rows[task - parts], part);
    }
    __syncthreads();
    if (threadIdx.x == 0) ticket = next;
    __syncthreads();
  }
  end_after_previous_kernel();
}

}  // namespace gossamer::cuda::filtered
