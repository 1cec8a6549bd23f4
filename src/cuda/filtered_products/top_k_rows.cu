// The kernels that sum the rows of a top-k product. A block is one thread group.
#include <bit>

#include "cuda/filtered_products/tables.cuh"
#include "cuda/filtered_products/task_list.cuh"

namespace gossamer::cuda::filtered {
namespace {

/// No SM holds more blocks.
constexpr int kMaxBlocksPerSm = 32;

/// A warp sums a whole row in a hash table. It leaves a row that does not fit to the small blocks. The launch
/// bounds only limit the registers, since some GPUs would refuse as many blocks of one warp.
template <class T, class I>
__global__ void __launch_bounds__(kBlockThreads, sizeof(T) + sizeof(I) <= 8 ? 4 : 3)
    hash_rows(const __grid_constant__ Factors<T, I> factors, const __grid_constant__ Tasks<I> tasks,
              RowClass row_class, int round, const __grid_constant__ Lists<T, I> lists) {
  run_beside_previous_kernel();
  const WholeWarp warp;
  const TableSizes sizes = tasks.sizes[row_class];
  const bool has_runs = tasks.analysis.has_runs(factors.b().nnz);
  deal_tasks(tasks, row_class, round, [&](I row, Part<I>*) {
    // After a round that only counted, the small blocks have those rows already.
    if (warp.any(lists.lengths[row] < 0)) return;
    const Range<I> entries_of_a = row_range(factors.a(), row);
    TaskList<T, I> list(lists, sizes, row, nullptr);
    const auto table = Table<T, I>::hash(tasks.terms[row], sizes.hash_slots);
    table.clear();
    const bool fits =
        has_runs ? factors.template add_terms<kMaxRun>(warp, list.batch, tasks.analysis.rows, entries_of_a,
                                                       AllColumns{}, table, table.sums())
                 : factors.template add_terms<1>(warp, list.batch, nullptr, entries_of_a, AllColumns{}, table,
                                                 table.sums());
    warp.sync();
    if (!fits) {
      tasks.rows[kSmallBlock].append_if(lane_id() == 0, row);
      if (lane_id() == 0) lists.lengths[row] = -1;
      return;
    }
    const TableScan<T, I, WholeWarp> scan{table, warp, static_cast<int*>(list.batch)};
    if (!lists.only_counts()) scan.offer(scan.find_floor(lists.k), list.leaders);
    list.store(lists.only_counts() ? scan.count_entries() : 0);
    warp.sync();
  });
}

/// The part of each row of B that lies in some windows.
template <class I>
struct WindowColumns {
  ColumnRange<I> range;
  /// The first window's element of Tasks::window_starts for the first row, or null.
  const I* starts;
  std::int64_t stride;
  int windows;

  __device__ Range<I> entries_of(const Pattern<I>& b, I row) const {
    if (starts == nullptr) return range.entries_of(b, row);
    return {load_constant(starts + row * stride), load_constant(starts + row * stride + windows)};
  }
};

/// Called by the whole warp. Lane k gets how many terms a row has in the k windows from `first` on, up to
/// `end`.
template <class I>
__device__ std::int64_t terms_in_windows(const Pattern<I>& a, const Tasks<I>& tasks, Range<I> entries_of_a,
                                         std::int64_t first, std::int64_t end) {
  const I* const starts = tasks.window_starts + min(first + lane_id(), end);
  std::uint64_t sum = 0;
#pragma unroll 8
  for (I k = entries_of_a.begin; k < entries_of_a.end; ++k)
    sum += load_constant(starts + load_constant(a.column_indices + k) * (tasks.windows + 1));
  return static_cast<std::int64_t>(sum - from_lane(sum, 0));
}

/// A warp sums a long row from left to right. A window with many terms is a dense table. Where the starts of
/// the windows are known, those with few terms go together in a hash table.
template <class T, class I>
__global__ void __launch_bounds__(kBlockThreads, 3)
    window_rows(const __grid_constant__ Factors<T, I> factors, const __grid_constant__ Tasks<I> tasks,
                int round, const __grid_constant__ Lists<T, I> lists) {
  run_beside_previous_kernel();
  const WholeWarp warp;
  const TableSizes sizes = tasks.sizes[kWindows];
  deal_tasks(tasks, kWindows, round, [&](I row, Part<I>* part) {
    const Range<I> entries_of_a = row_range(factors.a(), row);
    TaskList<T, I> list(lists, sizes, row, part);
    Leaders<T, I>& leaders = list.leaders;
    std::int64_t window = part != nullptr ? tasks.windows * part->part / part->parts : 0;
    const std::int64_t end = part != nullptr ? tasks.windows * (part->part + 1) / part->parts : tasks.windows;
    const bool looks_ahead = tasks.window_starts != nullptr && end - window >= kMinJoinedWindows;
    // The lane that stands for `window`, and the terms before each lane's window.
    int own_lane = kWarpSize - 1;
    std::int64_t terms_before = 0;
    std::int64_t entries = 0;
    for (int windows = 1; warp.any(window < end); window += windows, own_lane += windows) {
      std::int64_t terms = 1;
      bool is_dense = true;
      if (warp.any(looks_ahead)) {
        if (const int known = kWarpSize - 1 - own_lane; known < kMinJoinedWindows && known < end - window) {
          terms_before = terms_in_windows(factors.a(), tasks, entries_of_a, window, end);
          own_lane = 0;
        }
        const std::int64_t ahead = terms_before - from_lane(terms_before, own_lane);
        windows = __popc(__ballot_sync(kAllLanes, lane_id() > own_lane && ahead <= sizes.hash_slots / 4 * 3));
        windows = static_cast<int>(min(std::int64_t{windows}, end - window));
        is_dense = windows < kMinJoinedWindows;
        if (is_dense) windows = 1;
        terms = from_lane(ahead, own_lane + windows);
        if (warp.any(terms == 0)) continue;
      }
      const std::int64_t begin = window * sizes.window;
      const std::int64_t width = min(factors.rows.cols - begin, std::int64_t{windows} * sizes.window);
      const WindowColumns<I> columns{
          {static_cast<I>(begin), static_cast<I>(begin + width), tasks.windows == 1},
          tasks.window_starts != nullptr ? tasks.window_starts + window : nullptr,
          tasks.windows + 1,
          windows};
      const auto table = warp.any(is_dense) ? Table<T, I>::window(columns.range.begin, width)
                                            : Table<T, I>::hash(terms, sizes.hash_slots);
      table.clear();
      factors.template add_terms<1>(warp, list.batch, nullptr, entries_of_a, columns, table, table.sums());
      warp.sync();
      const TableScan<T, I, WholeWarp> scan{table, warp, static_cast<int*>(list.batch)};
      if (lists.only_counts()) {
        entries += scan.count_entries();
        warp.sync();
        continue;
      }
      scan.offer(leaders.has_last() ? leaders.floor_of_later_columns() : scan.find_floor(lists.k), leaders);
      if (!leaders.has_last() || 2 * leaders.count >= 3 * lists.k) leaders.trim();
    }
    list.store(entries);
  });
}

template <class I>
__device__ I greatest_in_block(I value) {
  value = greatest_in_warp(value);
  return greatest_in_warp(share_among_warps(value, value));
}

/// The least column of a row of A B, and one past its greatest.
template <class T, class I>
__device__ ColumnRange<I> find_span(const Factors<T, I>& factors, Range<I> input_rows) {
  const auto cols = static_cast<I>(factors.rows.cols);
  I begin = cols;
  I end = 0;
  for (std::int64_t k = std::int64_t{input_rows.begin} + threadIdx.x; k < input_rows.end; k += blockDim.x) {
    const Range<I> entries = row_range(factors.b(), load_constant(factors.a().column_indices + k));
    if (entries.size() == 0) continue;
    begin = min(begin, load_constant(factors.b().column_indices + entries.begin));
    end = max(end, load_constant(factors.b().column_indices + entries.end - 1) + 1);
  }
  return {cols - greatest_in_block(cols - begin), greatest_in_block(end), true};
}

/// A block sums about `expected` entries, in as many ranges of columns as they need. It returns their number.
template <class T, class I>
__device__ __forceinline__ std::int64_t sum_in_ranges(const Factors<T, I>& factors, const TableSizes& sizes,
                                                      float expected, TaskList<T, I>& list) {
  // A hash table should end up half full. It is not worth its probes for little more than a window.
  const auto width_for = [&](std::int64_t width, float entries) {
    const float wanted =
        static_cast<float>(width) * __fdividef(0.5F * static_cast<float>(sizes.hash_slots), entries);
    return wanted <= 2.0F * static_cast<float>(sizes.window)
               ? sizes.window
               : static_cast<std::int64_t>(fminf(wanted, 1e18F));
  };
  const WholeBlock block;
  const Range<I> entries_of_a = row_range(factors.a(), list.row);
  ColumnRange<I> columns{0, static_cast<I>(factors.rows.cols), true};
  const bool is_crowded =
      expected > 0.7F * static_cast<float>(sizes.hash_slots) && columns.end > sizes.window;
  if (list.part != nullptr || is_crowded) columns = find_span(factors, entries_of_a);
  std::int64_t width = columns.end - columns.begin;
  if (list.part != nullptr) {
    width = ceil_div(width, list.part->parts);
    const std::int64_t begin = min(columns.begin + list.part->part * width, std::int64_t{columns.end});
    columns = {static_cast<I>(begin), static_cast<I>(min(begin + width, std::int64_t{columns.end})), false};
  }
  if (is_crowded) width = width_for(width, expected);

  std::int64_t total = 0;
  for (I begin = columns.begin; begin < columns.end;) {
    width = min(width, std::int64_t{columns.end - begin});
    const ColumnRange<I> range{begin, static_cast<I>(begin + width),
                               columns.whole && width == columns.end - columns.begin};
    const auto table =
        width <= sizes.window ? Table<T, I>::window(begin, width) : Table<T, I>{false, sizes.hash_slots};
    table.clear();
    if (!factors.template add_terms<1>(block, list.batch, nullptr, entries_of_a, range, table,
                                       table.sums())) {
      // A range as narrow as a window is taken for one, which cannot overflow.
      width = max(width / 3, std::int64_t{sizes.window});
      continue;
    }
    const TableScan<T, I, WholeBlock> scan{table, block, static_cast<int*>(list.batch)};
    const int entries = scan.count_entries();
    if (!list.lists.only_counts()) scan.offer(scan.find_floor(list.lists.k), list.leaders);
    total += entries;
    begin = range.end;
    width = width_for(width, static_cast<float>(max(entries, sizes.hash_slots / 8)));
  }
  return total;
}

/// The large blocks start first, and the small ones once all the others have ended.
template <class T, class I>
__global__ void __launch_bounds__(kMaxGroupThreads, 2)
    block_rows(const __grid_constant__ Factors<T, I> factors, const __grid_constant__ Tasks<I> tasks,
               RowClass row_class, int round, const __grid_constant__ Lists<T, I> lists) {
  await_previous_kernel();
  const TableSizes sizes = tasks.sizes[row_class];
  float entries_per_term = 0.75F;  // in this block's last whole rows
  deal_tasks(tasks, row_class, round, [&](I row, Part<I>* part) {
    TaskList<T, I> list(lists, sizes, row, part);
    const float terms = __fdividef(static_cast<float>(tasks.terms[row]), part != nullptr ? part->parts : 1);
    const std::int64_t entries = sum_in_ranges(factors, sizes, entries_per_term * terms, list);
    if (part == nullptr)
      entries_per_term = 0.5F * (entries_per_term + __fdividef(static_cast<float>(entries), terms));
    if (uniform_warp_id() == 0) list.store(entries);
  });
}

int threads_of(RowClass row_class) {
  return row_class == kLargeBlock   ? kMaxGroupThreads
         : row_class == kSmallBlock ? kSmallBlockThreads
                                    : kWarpSize;
}

/// The shared memory after the table.
template <class T, class I>
int list_and_batch_bytes(RowClass row_class, std::int64_t k) {
  const bool takes_runs = row_class == kLargeHash || row_class == kSmallHash;
  return static_cast<int>(shared_list_size(k) * (sizeof(T) + sizeof(I)) +
                          threads_of(row_class) *
                              (takes_runs ? sizeof(LaidRun<T, I, kMaxRun>) : sizeof(LaidRun<T, I, 1>)));
}

}  // namespace

template <class T, class I>
TableSizes table_sizes(const Executor& executor, RowClass row_class, std::int64_t k) {
  constexpr int kSlotBytes = sizeof(T) + sizeof(I);
  const int wanted[kRowClasses] = {kLargeTableBytes, kWindowBytes, 2 * kSmallHashSlots * kSlotBytes,
                                   kSmallHashSlots * kSlotBytes, kSmallTableBytes};
  // Each thread has a bit for each slot of its share, in the space of its batch.
  const int bytes =
      std::min({wanted[row_class], max_shared_bytes(executor) - list_and_batch_bytes<T, I>(row_class, k),
                threads_of(row_class) * static_cast<int>(8 * sizeof(LaidRun<T, I, 1>) * sizeof(T))});
  const int window = bytes / static_cast<int>(sizeof(T)) / kSlotsPerIteration * kSlotsPerIteration;
  return {window, static_cast<int>(std::bit_floor(window * sizeof(T) / kSlotBytes))};
}

template <class T, class I>
void run_tasks(const Executor& executor, const Factors<T, I>& factors, const Tasks<I>& tasks,
               const Lists<T, I>& lists, int round) {
  const auto grid_of = [&](RowClass row_class) {
    const std::int64_t count =
        tasks.rows[row_class].capacity + (row_class < kSplitClasses ? tasks.parts[row_class].capacity : 0);
    const auto bytes = static_cast<int>(tasks.sizes[row_class].window * sizeof(T)) +
                       list_and_batch_bytes<T, I>(row_class, lists.k);
    // CUDA keeps 1 KB for each block.
    const int per_sm =
        std::clamp(executor.properties().shared_bytes_per_block / (bytes + (1 << 10)), 1, kMaxBlocksPerSm);
    return Grid{.blocks = std::min<std::int64_t>(count, per_sm * executor.properties().sm_count),
                .threads = threads_of(row_class),
                .shared_bytes = static_cast<std::size_t>(bytes),
                .dependent_launch = true};
  };
  launch(executor, block_rows<T, I>, grid_of(kLargeBlock), factors, tasks, kLargeBlock, round, lists);
  launch(executor, window_rows<T, I>, grid_of(kWindows), factors, tasks, round, lists);
  for (const RowClass row_class : {kLargeHash, kSmallHash})
    launch(executor, hash_rows<T, I>, grid_of(row_class), factors, tasks, row_class, round, lists);
  launch(executor, block_rows<T, I>, grid_of(kSmallBlock), factors, tasks, kSmallBlock, round, lists);
}

#define INSTANTIATE(T, I)                                                         \
  template TableSizes table_sizes<T, I>(const Executor&, RowClass, std::int64_t); \
  template void run_tasks(const Executor&, const Factors<T, I>&, const Tasks<I>&, const Lists<T, I>&, int);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda::filtered
