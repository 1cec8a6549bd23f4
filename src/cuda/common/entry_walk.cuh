// Hands each lane an entry, in the tasks of row_tasks.cuh. The lanes of a sub-warp have entries of one row.
#pragma once

#include "cuda/common/row_tasks.cuh"

namespace gossamer::cuda {

inline constexpr int kWalkLanesLog2 = 3;

/// Counted from 0, but for the column.
struct WalkedEntry {
  unsigned row;
  unsigned column;
  unsigned position;
};

/// In a round, each lane of a sub-warp takes one entry. Entries are read a round before they are used, so
/// this is the entry that a lane reads during the round that starts at `first`.
__device__ inline unsigned entry_ahead(const RowTask& task, const RowTask& next, int first, int longest) {
  const int after = first + (1 << task.subwarp_log2);
  return after < longest ? task.entry(after + task.rank()) : next.entry(next.rank());
}

template <class Visit>
__global__ void __launch_bounds__(Visit::kMaxThreads, 1)
    walk_entries_kernel(const __grid_constant__ SplitRows a, const __grid_constant__ RowBlocks blocks,
                        const __grid_constant__ Visit visit) {
  await_previous_kernel();
  const RowTasks tasks(a, blocks, kWalkLanesLog2);
  const auto read = [&](unsigned entry) { return WalkedEntry{0, a.columns[entry], a.positions.map(entry)}; };
  RowTask task = tasks.first();
  RowTask next = tasks.second();
  WalkedEntry ahead = read(task.entry(task.rank()));
#pragma unroll 1
  for (; tasks.has(task); task = next, next = tasks.draw()) {
    const int longest = greatest_in_warp(task.part.count);
    int first = 0;
#pragma unroll 1
    do {
      const WalkedEntry entry{task.part.exists() ? task.part.row : 0, ahead.column, ahead.position};
      ahead = read(entry_ahead(task, next, first, longest));
      if (longest > 0) visit(tasks.pass(), entry, first + task.rank() < task.part.count);
      first += 1 << task.subwarp_log2;
    } while (first < longest);
  }
}

/// Calls visit(member, entry, valid) with whole warps. A lane that is not `valid` has some row and some
/// entry. A visit gathers `gathered_bytes` at the entry's column.
template <class Visit>
void walk_entries(const Executor& executor, const CsrPattern& pattern, std::int64_t batch,
                  std::int64_t gathered_bytes, const Visit& visit) {
  const SplitRows a(pattern);
  const RowBlocks blocks(pattern, a, {1, gathered_bytes, Visit::kMaxThreads});
  launch(executor, walk_entries_kernel<Visit>,
         {.blocks = blocks.chunks * batch,
          .threads = blocks.threads,
          .shared_bytes = blocks.list_bytes(),
          .dependent_launch = true},
         a, blocks, visit);
}

}  // namespace gossamer::cuda
