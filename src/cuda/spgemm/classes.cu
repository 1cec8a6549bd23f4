#include "cuda/spgemm/classes.cuh"

#include "cuda/spgemm/input_rows.cuh"

namespace gossamer::cuda {
namespace {

/// A block appends its rows of a class together: one atomic for each warp would be the slowest part.
template <class I>
__global__ void __launch_bounds__(kClassifyThreads)
    list_rows(const __grid_constant__ Term<I> term, Pattern<I> result, RowList<I> rows,
              const __grid_constant__ RowClasses<I> classes) {
  __shared__ unsigned counts[kClasses];
  __shared__ unsigned long long starts[kClasses];
  await_previous_kernel();
  const std::int64_t count = rows.rows != nullptr ? static_cast<std::int64_t>(*rows.size) : result.rows;
  for (std::int64_t k = thread_in_grid(); k - threadIdx.x < count; k += threads_in_grid()) {
    if (threadIdx.x < kClasses) counts[threadIdx.x] = 0;
    I row = 0;
    int c = -1;
    if (k < count) {
      row = rows.rows != nullptr ? rows.rows[k] : static_cast<I>(k);
      const I entries = row_range(result, row).size();
      const int first = input_rows_of(term, row).size() > classes.limits.input_rows ? kShortClasses : 0;
#pragma unroll
      for (int each = kClasses - 1; each >= 0; --each) {
        if (each >= first && entries > 0 && entries <= classes.limits.entries[each]) c = each;
      }
    }
    __syncthreads();
    const unsigned same_class = __match_any_sync(kAllLanes, c);
    unsigned place = 0;
    if (c >= 0 && rank_among(same_class) == 0) place = atomicAdd(counts + c, __popc(same_class));
    place = from_lane(place, __ffs(static_cast<int>(same_class)) - 1) + rank_among(same_class);
    __syncthreads();
    if (threadIdx.x < kClasses && counts[threadIdx.x] > 0)
      starts[threadIdx.x] = atomicAdd(classes.lists[threadIdx.x].size, counts[threadIdx.x]);
    __syncthreads();
    if (c >= 0) classes.lists[c].rows[starts[c] + place] = row;
  }
}

TrieShape trie_shape(const Executor& executor, std::int64_t cols) {
  // A plain bitmap must leave most of the shared memory to the sums.
  const bool is_plain =
      cols <= kMaxBitsOfLoneLevel && 3 * ranked_bitmap_bytes(cols) <= max_shared_bytes(executor);
  int levels = 1;
  for (; !is_plain && cols > kMaxBitsOfFirstLevel; ++levels) cols = ceil_div(cols, kWordBits);
  return {levels, static_cast<int>(ranked_bitmap_bytes(cols))};
}

}  // namespace

template <class I>
ClassLimits ClassLimits::of(const Executor& executor, const OutputRows<I>& job, std::size_t value_bytes) {
  ClassLimits limits{};
  limits.trie = trie_shape(executor, job.cols);
  const int bitmap_bytes = limits.trie.first_level_bytes;
  const std::int64_t min_for_bitmap = std::max<std::int64_t>(
      limits.trie.levels == 1 ? job.cols / kColumnsPerProduct : 0, kMinEntriesForBitmap);
  for (int c = 0; c < kShortClasses && (c == 0 || limits.entries[c - 1] < min_for_bitmap); ++c) {
    // The large tables are fuller, since their size limits the resident warps.
    const int slots = table_slots(c);
    limits.entries[c] = std::min(slots <= kWarpSlots ? slots / 2 : slots / 4 * 3, kMaxHashedColumns);
  }
  limits.entries[kClasses - 1] = INT64_MAX;
  limits.input_rows = std::max<std::int64_t>(kMaxHashedInputRows,
                                             kOutlierFactor * (job.terms[0].input_row_count() / job.rows));
  const auto& blocks = limits.trie.levels > 1 ? kBlocksOfDeepTries : kBlocksOfBitmaps;
  static_assert(std::size(kBlocksOfBitmaps) == kLongClasses && std::size(kBlocksOfDeepTries) == kLongClasses);
  // The size of a LaidRun.
  const auto thread_bytes = static_cast<int>(ceil_div(2 * sizeof(I) + value_bytes, 16) * 16);
  const auto entry_bytes = static_cast<int>(value_bytes + (limits.trie.levels - 1) * sizeof(RankedWord));
  // The static arrays of the kernel, and what CUDA keeps for each block.
  const int fixed_bytes = kMaxGroupThreads * static_cast<int>(sizeof(int)) + (5 << 9);
  for (int k = 0; k < kLongClasses; ++k) {
    const int block_bytes =
        std::min(executor.properties().shared_bytes_per_block / blocks[k].per_sm - fixed_bytes,
                 max_shared_bytes(executor));
    const std::int64_t sums = (block_bytes - bitmap_bytes - blocks[k].threads * thread_bytes) / entry_bytes;
    limits.blocks[k] = blocks[k];
    limits.sums[k] = static_cast<int>(std::clamp<std::int64_t>(sums, 0, job.cols));
    if (k < kLongClasses - 1) limits.entries[kShortClasses + k] = limits.sums[k];
  }
  return limits;
}

template <class I>
std::array<std::int64_t, kClasses> ClassLimits::capacities(const OutputRows<I>& job,
                                                           const Pattern<I>& result) const {
  std::array<std::int64_t, kClasses> bounds{};
  std::int64_t taken = 0;
  std::int64_t taken_by_long = 0;
  for (int c = 0; c < kClasses; ++c) {
    const std::int64_t limit = std::min(entries[c], job.cols);
    if (limit > taken) bounds[c] = result.nnz / (taken + 1);
    if (c >= kShortClasses && limit > taken_by_long) {
      if (taken_by_long < taken) bounds[c] += job.terms[0].input_row_count() / input_rows;
      taken_by_long = limit;
    }
    bounds[c] = std::min(bounds[c], job.rows);
    taken = std::max(taken, limit);
  }
  return bounds;
}

template <class I>
void classify_rows(const Executor& executor, const OutputRows<I>& job, const Pattern<I>& result,
                   const RowList<I>& rows, const RowClasses<I>& classes) {
  const std::int64_t blocks =
      std::min<std::int64_t>(ceil_div(job.rows, kClassifyThreads), 4 * executor.properties().sm_count);
  launch(executor, list_rows<I>, {.blocks = blocks, .threads = kClassifyThreads, .dependent_launch = true},
         job.terms[0], result, rows, classes);
}

#define INSTANTIATE(I)                                                                                     \
  template ClassLimits ClassLimits::of(const Executor&, const OutputRows<I>&, std::size_t);                \
  template std::array<std::int64_t, kClasses> ClassLimits::capacities(const OutputRows<I>&,                \
                                                                      const Pattern<I>&) const;            \
  template void classify_rows(const Executor&, const OutputRows<I>&, const Pattern<I>&, const RowList<I>&, \
                              const RowClasses<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
