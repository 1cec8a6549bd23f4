// Rows sorted by level, and within a level by the lanes that they need. A task is a warp's worth of them.
#include <limits>

#include "base/kernel_choice.hpp"
#include "cuda/primitives/scan.hpp"
#include "cuda/solve/levels.cuh"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

/// Sub-warps of 1, 2, 4 and so on up to 32 lanes.
constexpr int kSubwarpSizes = kWarpSizeLog2 + 1;

template <class I>
struct NumberRows {
  I* rows;

  __device__ void operator()(std::int64_t row) const { rows[row] = static_cast<I>(row); }
};

template <class I>
struct ReportLongRow {
  const I* offsets;
  int limit;
  Word* report;

  __device__ void operator()(std::int64_t row) const {
    if (offsets[row + 1] - offsets[row] > limit) portable::report_pivot(report, 0);
  }
};

template <class I>
bool has_row_longer_than(const Executor& executor, const detail::Pattern<I>& a, int limit) {
  const detail::Scratch<Word> report(executor, 1);
  clear_pivot(executor, report.data());
  for_each(executor, a.rows, ReportLongRow<I>{a.row_offsets, limit, report.data()});
  return executor.read(report.data()) != portable::kNoPivot;
}

template <class I>
std::int64_t find_levels(const Executor& executor, const LevelKeys<I>& job) {
  const detail::Pattern<I>& a = job.matrix.a;
  const double mean = static_cast<double>(a.nnz) / static_cast<double>(a.rows);
  const int lanes_log2 = std::min(subwarp_size_log2(mean / kLevelEntriesPerLane), kMaxLevelLanesLog2);
  const int resident = kLevelBlocksPerSm * kWaitingThreads * executor.properties().sm_count;
  const bool should_use_sync_free = a.rows << lanes_log2 <= std::int64_t{kMaxLevelWaves} * resident &&
                                    !has_row_longer_than(executor, a, kMaxLevelEntriesPerLane << lanes_log2);
  const std::string_view kernel =
      detail::choose_kernel(executor, "levels",
                            {{"sync_free", true, should_use_sync_free,
                              "much of the matrix is resident at once, and no row is long"},
                             {"topological", true, true, "the matrix is very large, or has a long row"}});
  return kernel == "sync_free" ? find_levels_sync_free(executor, job, lanes_log2)
                               : find_levels_topologically(executor, job);
}

using portable::kSolveBlockRows;

/// Marks the runs of positions that are to be blocks: those of long rows that mostly wait for each other.
template <class I>
struct ChooseBlocks {
  const I* keys;
  int sizes;
  I* flags;

  __device__ void operator()(std::int64_t run) const {
    const I* const own = keys + run * kSolveBlockRows;
    const bool is_deep = own[kSolveBlockRows - 1] / sizes - own[0] / sizes + 1 >= kMinLevelsInBlock;
    int long_rows = 0;
    for (int k = 0; is_deep && k < kSolveBlockRows; ++k) long_rows += 1 << (own[k] % sizes) >= kLongRowLanes;
    flags[run] = long_rows >= kMinLongRowsInBlock;
  }
};

template <class I>
struct Blocks {
  /// For each whole run and the end: how many of the runs before it are blocks.
  const I* before;
  std::int64_t runs;

  __device__ bool hold(std::int64_t position) const {
    const std::int64_t run = position / kSolveBlockRows;
    return run < runs && before[run + 1] != before[run];
  }
  __device__ static bool is_last(std::int64_t position) { return (position + 1) % kSolveBlockRows == 0; }
};

/// A task starts where the key changes, and wherever a warp is full.
template <class I>
struct CountTaskStarts {
  const I* keys;
  int sizes;
  const I* rows;
  /// Null where rows are not split into parts.
  const I* row_offsets;
  Blocks<I> blocks;
  I* counts;

  __device__ void operator()(std::int64_t position) const {
    const int rows_per_warp = kWarpSize >> (keys[position] % sizes);
    if (blocks.hold(position)) {
      counts[position] = blocks.is_last(position) ? 2 : 1;
    } else if (rows_per_warp == 1 && row_offsets != nullptr) {
      const I row = rows[position];
      counts[position] = (row_offsets[row + 1] - row_offsets[row] - 1) / kPartLength + 1;
    } else {
      counts[position] = (position & (rows_per_warp - 1)) == 0 || keys[position] != keys[position - 1];
    }
  }
};

template <class I>
struct WriteTasks {
  const I* keys;
  int sizes;
  std::int64_t rows;
  /// By position: how many tasks start before it.
  const I* starts_before;
  Blocks<I> blocks;
  Task<I>* tasks;

  __device__ void operator()(std::int64_t position) const {
    const I first = starts_before[position];
    if (blocks.hold(position)) {
      const auto end = static_cast<I>(position + 1);
      tasks[first] = {end - 1, end, kWarpSize + kOutsideBlock * kNextPart};
      if (blocks.is_last(position))
        tasks[first + 1] = {end - kSolveBlockRows, end, 1 + kWithinBlock * kNextPart};
      return;
    }
    const I started = starts_before[position + 1];
    for (I task = first; task < started; ++task) {
      tasks[task].begin = static_cast<I>(position);
      tasks[task].detail = (1 << (keys[position] % sizes)) + (task - first) * kNextPart;
    }
    if (position + 1 < rows && starts_before[position + 2] == started) return;
    for (I task = min(first, started - 1); task < started; ++task)
      tasks[task].end = static_cast<I>(position + 1);
  }
};

}  // namespace

template <class I>
Schedule<I> schedule_rows(const Executor& executor, const Context& context,
                          const portable::Dependencies<I>& matrix, RowCost cost) {
  const std::int64_t count = matrix.a.rows;
  const int sizes = count <= std::numeric_limits<I>::max() / kSubwarpSizes ? kSubwarpSizes : 1;
  const detail::Scratch<I> keys_by_row(executor, count);
  const std::int64_t levels = find_levels<I>(executor, {matrix, cost, sizes, keys_by_row.data()});

  Array<I> rows(context, count);
  const detail::Scratch<I> keys(executor, count);
  const detail::Scratch<I> numbers(executor, count + 1);
  for_each(executor, count, NumberRows<I>{numbers.data()});
  sort_pairs<I>(executor, keys_by_row.data(), numbers.data(), count, levels * sizes - 1, keys.data(),
                rows.data());

  const std::int64_t runs = cost.allows_blocks && levels >= kMinLevelsInBlock ? count / kSolveBlockRows : 0;
  const detail::Scratch<I> flags(executor, runs + 1);
  if (runs > 0) for_each(executor, runs, ChooseBlocks<I>{keys.data(), sizes, flags.data()});
  const bool has_blocks = runs > 0 && counts_to_offsets(executor, flags.data(), runs, 0) > 0;
  const Blocks<I> blocks{flags.data(), has_blocks ? runs : 0};

  for_each(executor, count,
           CountTaskStarts<I>{keys.data(), sizes, rows.data(),
                              cost.updates_row ? matrix.a.row_offsets : nullptr, blocks, numbers.data()});
  Array<Task<I>> tasks(context, counts_to_offsets(executor, numbers.data(), count, 0));
  for_each(executor, count, WriteTasks<I>{keys.data(), sizes, count, numbers.data(), blocks, tasks.data()});
  return {std::move(rows), std::move(tasks), levels, has_blocks};
}

#define INSTANTIATE(I)                                                                                  \
  template Schedule<I> schedule_rows(const Executor&, const Context&, const portable::Dependencies<I>&, \
                                     RowCost);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
