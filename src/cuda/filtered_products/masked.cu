// The masked product, in two ways that give the same bits.
#include "cuda/filtered_products/terms.cuh"
#include "cuda/primitives/for_each.cuh"
#include "kernels/filtered_products.hpp"

namespace gossamer::cuda {
namespace filtered {
namespace {

constexpr int kThreads = kWarpsPerBlock * kWarpSize;

/// Into how many tasks a row should be split. Each of them goes over all the row's entries in A.
__device__ inline std::int64_t tasks_wanted(std::int64_t terms, std::int64_t entries,
                                            std::int64_t task_terms) {
  if (terms <= task_terms) return 1;
  const std::int64_t worth_searching = max(terms / (entries * kMinTermsPerSearch), std::int64_t{1});
  return min(min(ceil_div(terms, task_terms), worth_searching), kMaxTasksPerRow);
}

/// Calls run(true, k) for the tasks of split rows, which take longest, and then run(false, k) for the others.
/// Warps take runs of them from two counters that start at 0.
template <class Run>
__device__ __forceinline__ void for_each_task(std::int64_t split, std::int64_t others, Counter* next,
                                              const Run& run) {
  const std::int64_t run_of_others =
      max(others / (threads_in_grid() / kWarpSize * kFetchesPerWarp), std::int64_t{1});
  bool is_split = split > 0;
  std::int64_t task = 0;
  std::int64_t end = 0;
  while (true) {
    if (task < end) {
      run(is_split, task++);
      continue;
    }
    const std::int64_t length = is_split ? 1 : run_of_others;
    Counter fetched = 0;
    if (lane_id() == 0) fetched = atomicAdd(next + (is_split ? 0 : 1), static_cast<Counter>(length));
    task = static_cast<std::int64_t>(from_lane(fetched, 0));
    end = min(task + length, is_split ? split : others);
    if (task < end) continue;
    if (!is_split) return;
    is_split = false;
  }
}

/// A run of the entries of one row of the mask.
template <class I>
struct MaskTask {
  I row;
  I begin;
  I end;
};

struct MaskCounters {
  Counter urgent;
  Counter ordinary;
  Counter next_task[2];
};

/// The tasks of the rows that are split. Urgent ones fill the array from its start, and the others from its
/// end.
template <class I>
struct MaskTasks {
  MaskCounters* counters;
  MaskTask<I>* tasks;
  std::int64_t capacity;
  bool* is_listed;  ///< for each row
};

/// A row has no more tasks than its entries in A and in the mask over this, which bounds the list.
constexpr std::int64_t kEntriesPerTask = 4;
constexpr int kLanesPerRow = 8;

template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    list_tasks_kernel(Pattern<I> a, const I* b_offsets, const I* mask_offsets, std::int64_t task_terms,
                      MaskTasks<I> list) {
  const std::int64_t row = min(thread_in_grid() / kLanesPerRow, a.rows - 1);
  const int member = lane_id() % kLanesPerRow;
  const I first = mask_offsets[row];
  const std::int64_t cells = mask_offsets[row + 1] - first;
  const std::int64_t entries = cells == 0 ? 0 : a.row_offsets[row + 1] - a.row_offsets[row];
  // A long row is sampled, since its exact count is not worth the wait.
  const std::int64_t stride = ceil_div(entries + 1, kMinUrgentEntries);
  std::int64_t terms = 0;
#pragma unroll 4
  for (std::int64_t k = member * stride; k < entries; k += kLanesPerRow * stride) {
    const I inner = a.column_indices[a.row_offsets[row] + k];
    terms += (b_offsets[inner + 1] - b_offsets[inner]) * stride;
  }
  terms = sum_over_lanes(terms, kLanesPerRow);
  if (member != 0 || thread_in_grid() / kLanesPerRow != row) return;

  const std::int64_t shared_parts = ceil_div(cells, kSharedMaskEntries);
  std::int64_t parts = tasks_wanted(terms, entries, task_terms);
  if (parts < shared_parts && shared_parts * entries <= terms) parts = min(shared_parts, kMaxTasksPerRow);
  parts = min(min(parts, cells), (entries + cells) / kEntriesPerTask);
  const bool is_urgent = entries > kMinUrgentEntries;
  list.is_listed[row] = parts > 1 || is_urgent;
  if (parts <= 1 && !is_urgent) return;
  const auto place = static_cast<std::int64_t>(
      atomicAdd(is_urgent ? &list.counters->urgent : &list.counters->ordinary, static_cast<Counter>(parts)));
  for (std::int64_t part = 0; part < parts; ++part) {
    list.tasks[is_urgent ? place + part : list.capacity - 1 - place - part] = {
        static_cast<I>(row), static_cast<I>(first + cells * part / parts),
        static_cast<I>(first + cells * (part + 1) / parts)};
  }
}

/// Finds places among some of the mask's columns, and drops the terms of others.
template <class I, class Position>
struct MaskTable {
  using Place = Position;
  static constexpr bool kMarksSums = true;

  const I* sorted;
  Place count;

  /// Never: a search takes as long for an idle lane.
  __device__ static int min_busy_lanes() { return kWarpSize + 1; }

  template <int kCount>
  __device__ __forceinline__ bool find(bool (&wanted)[kCount], const I (&columns)[kCount],
                                       const int (&)[kCount], Place (&places)[kCount]) const {
    find_in_sorted(sorted, count, columns, 0, places);
#pragma unroll
    for (int u = 0; u < kCount; ++u) wanted[u] &= sorted[places[u]] == columns[u];
    return true;
  }
};

/// For a run of the mask that does not fit in shared memory.
template <class V, class I>
__device__ __noinline__ void sum_in_place(const Factors<V, I>& factors, void* batch, I row,
                                          ColumnRange<I> columns, MaskTable<I, I> table, V* sums) {
  for (std::int64_t k = lane_id(); k < table.count; k += kWarpSize) sums[k] = portable::no_terms<V>();
  factors.template add_terms<1>(WholeWarp(), batch, nullptr, row_range(factors.a(), row), columns, table,
                                sums);
}

template <class V, class I>
__global__ void __launch_bounds__(kThreads, sizeof(V) + sizeof(I) <= 12 ? 8 : 4)
    masked_rows_kernel(const __grid_constant__ Factors<V, I> factors, Pattern<I> mask, MaskTasks<I> list,
                       V* sums) {
  __shared__ I shared_columns[kWarpsPerBlock][kSharedMaskEntries];
  __shared__ V shared_sums[kWarpsPerBlock][kSharedMaskEntries];
  __shared__ LaidRun<V, I, 1> batches[kWarpsPerBlock][kWarpSize];
  const int warp = uniform_warp_id();
  await_previous_kernel();
  const auto urgent = static_cast<std::int64_t>(list.counters->urgent);
  const auto listed = urgent + static_cast<std::int64_t>(list.counters->ordinary);
  for_each_task(listed, mask.rows, list.counters->next_task, [&](bool is_listed, std::int64_t number) {
    const MaskTask<I> task =
        is_listed
            ? list.tasks[number < urgent ? number : list.capacity - 1 - (number - urgent)]
            : MaskTask<I>{static_cast<I>(number), mask.row_offsets[number], mask.row_offsets[number + 1]};
    const I count = task.end - task.begin;
    if (!is_listed && (list.is_listed[number] || count == 0)) return;
    const I* const own_columns = mask.column_indices + task.begin;
    const bool whole = count == mask.row_offsets[task.row + 1] - mask.row_offsets[task.row];
    const ColumnRange<I> columns{whole ? 0 : own_columns[0], whole ? 0 : own_columns[count - 1] + 1, whole};
    if (count > kSharedMaskEntries)
      return sum_in_place<V, I>(factors, batches[warp], task.row, columns, {own_columns, count},
                                sums + task.begin);
    for (int k = lane_id(); k < count; k += kWarpSize) {
      shared_sums[warp][k] = portable::no_terms<V>();
      shared_columns[warp][k] = own_columns[k];
    }
    const MaskTable<I, int> table{shared_columns[warp], static_cast<int>(count)};
    factors.template add_terms<1>(WholeWarp(), batches[warp], nullptr, row_range(factors.a(), task.row),
                                  columns, table, shared_sums[warp]);
    __syncwarp();
    for (int k = lane_id(); k < count; k += kWarpSize) sums[task.begin + k] = shared_sums[warp][k];
    __syncwarp();
  });
}

template <class V, class I>
struct Rows {
  const I* offsets;
  const I* columns;
  const V* values;
};

template <class T, class I>
Rows<OnDevice<T>, I> rows_of(const CsrView<T, I>& a) {
  return {a.row_offsets, a.column_indices, on_device(a.values)};
}

template <class V>
__device__ V from_member(unsigned group, V value, int lane) {
  if constexpr (RealValue<V>) {
    return __shfl_sync(group, value, lane);
  } else {
    return {from_member(group, value.re, lane), from_member(group, value.im, lane)};
  }
}

/// The lanes of a sub-warp look for the columns of the shorter row in the longer one, and add up the matches
/// in ascending order.
template <class V, class I>
__global__ void __launch_bounds__(kBlockThreads)
    masked_dots_kernel(Rows<V, I> a, Rows<V, I> b, Pattern<I> mask, int lanes, V* sums) {
  const int member = lane_id() % lanes;
  const unsigned group = (kAllLanes >> (kWarpSize - lanes)) << (lane_id() - member);
  const std::int64_t first = thread_in_grid() / lanes * kDotsPerGroup;
  std::int64_t row = 0;
  for (std::int64_t cell = first; cell < min(first + kDotsPerGroup, mask.nnz); ++cell) {
    if (mask.row_offsets[row + 1] <= cell)
      row = lower_bound(mask.row_offsets, row + 1, mask.rows, cell + 1) - 1;
    const I column = mask.column_indices[cell];
    const I a_begin = a.offsets[row];
    const I a_end = a.offsets[row + 1];
    const I b_begin = b.offsets[column];
    const I b_end = b.offsets[column + 1];
    const bool a_is_shorter = a_end - a_begin <= b_end - b_begin;
    const I* const keys = a_is_shorter ? a.columns : b.columns;
    const I* const sorted = a_is_shorter ? b.columns : a.columns;
    const std::int64_t keys_end = a_is_shorter ? a_end : b_end;
    const I sorted_end = a_is_shorter ? b_end : a_end;
    I found = a_is_shorter ? b_begin : a_begin;
    V sum = portable::no_terms<V>();
    for (std::int64_t start = a_is_shorter ? a_begin : b_begin; start < keys_end; start += lanes) {
      const std::int64_t own = start + member;
      bool matches = false;
      V term{};
      if (own < keys_end) {
        const I key = keys[own];
        found = lower_bound(sorted, found, sorted_end, key);
        matches = found < sorted_end && sorted[found] == key;
        if (matches)
          term =
              portable::term_of(a.values[a_is_shorter ? own : found], b.values[a_is_shorter ? found : own]);
      }
      for (unsigned pending = __ballot_sync(group, matches) & group; pending != 0;)
        sum = sum + from_member(group, term, take_lowest(pending));
    }
    if (member == 0) sums[cell] = sum;
  }
}

}  // namespace
}  // namespace filtered

template <class T, class I>
void masked_by_rows(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b,
                    const Pattern<I>& mask, double expected_terms, T* sums) {
  using namespace filtered;
  const Scratch<MaskCounters> counters(executor, 1);
  executor.set_bytes(counters.data(), 0, sizeof(MaskCounters));
  const Scratch<MaskTask<I>> tasks(executor, (a.nnz + mask.nnz) / kEntriesPerTask);
  const Scratch<bool> is_listed(executor, a.rows);
  const MaskTasks<I> list{counters.data(), tasks.data(), tasks.size(), is_listed.data()};
  const auto task_terms = std::max(kMinTaskTerms, static_cast<std::int64_t>(expected_terms / kMaxExtraTasks));
  launch(executor, list_tasks_kernel<I>, {ceil_div(a.rows * kLanesPerRow, kBlockThreads)},
         detail::pattern_of(a), b.row_offsets, mask.row_offsets, task_terms, list);
  launch_resident(executor, masked_rows_kernel<OnDevice<T>, I>,
                  {.blocks = ceil_div(a.rows + tasks.size(), kWarpsPerBlock),
                   .threads = filtered::kThreads,
                   .dependent_launch = true},
                  factors_of(a, b), mask, list, on_device(sums));
}

template <class T, class I>
void masked_by_dots(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b_transposed,
                    const Pattern<I>& mask, T* sums) {
  using namespace filtered;
  const int lanes =
      std::min(a.nnz / a.rows, b_transposed.nnz / b_transposed.rows) >= kMinLengthForWarp ? kWarpSize : 8;
  launch(executor, masked_dots_kernel<OnDevice<T>, I>,
         {ceil_div(ceil_div(mask.nnz, kDotsPerGroup) * lanes, kBlockThreads)}, rows_of(a),
         rows_of(b_transposed), mask, lanes, on_device(sums));
}

double cost_of_dot_term(const Executor& /*executor*/) {
  return filtered::kCostOfDotTerm;
}

#define INSTANTIATE(T, I)                                                                   \
  template void masked_by_rows(const Executor&, const CsrView<T, I>&, const CsrView<T, I>&, \
                               const Pattern<I>&, double, T*);                              \
  template void masked_by_dots(const Executor&, const CsrView<T, I>&, const CsrView<T, I>&, \
                               const Pattern<I>&, T*);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(V, I) \
  GOSSAMER_INSTANTIATE_FUNCTOR(FlagSums<V, I>) GOSSAMER_INSTANTIATE_FUNCTOR(KeepSums<V, I>)
GOSSAMER_FOR_EACH_DEVICE_VALUE_AND_INDEX(INSTANTIATE)
GOSSAMER_INSTANTIATE_FUNCTOR(SampleCosts<std::int32_t>)
GOSSAMER_INSTANTIATE_FUNCTOR(SampleCosts<std::int64_t>)
GOSSAMER_INSTANTIATE_FUNCTOR(SumCosts)

}  // namespace gossamer::cuda
