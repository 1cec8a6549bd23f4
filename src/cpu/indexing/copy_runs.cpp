// Tasks take equally many entries, so one long run is shared out like many short ones.
#include <cstring>

#include "cpu/common/prefetch.hpp"
#include "cpu/common/row_partition.hpp"
#include "kernels/indexing.hpp"

namespace gossamer::cpu {
namespace {

/// Chosen rows lie anywhere, so each begins with a cache miss.
constexpr std::int64_t kRunsAhead = 8;

template <class I>
void copy_entries(const portable::CopyRuns<I> job, Range entries) {
  const I* const offsets = job.runs.row_offsets;
  const std::int64_t runs = job.runs.rows;
  const std::int64_t size = job.values.size;
  std::int64_t run = std::upper_bound(offsets, offsets + runs, entries.begin) - offsets - 1;
  for (std::int64_t entry = entries.begin; entry < entries.end; ++run) {
    if (job.source_numbers == nullptr && run + kRunsAhead < runs) {
      const std::int64_t start = job.starts[run + kRunsAhead];
      for (const std::int64_t line : {std::int64_t{0}, kLineBytes}) {
        fetch(job.only_source.columns + start, line);
        fetch(job.only_source.values + start * size, line);
      }
    }
    const std::int64_t count = std::min<std::int64_t>(offsets[run + 1], entries.end) - entry;
    if (count == 0) continue;
    const portable::RunSource<I> source = job.source_of(run);
    const std::int64_t from = job.starts[run] + (entry - offsets[run]);
    std::memcpy(job.values.at(entry), source.values + from * size, count * size);
    if (source.shift == 0) {
      std::memcpy(job.columns + entry, source.columns + from, count * sizeof(I));
    } else {
      std::transform(source.columns + from, source.columns + from + count, job.columns + entry,
                     [shift = source.shift](I column) { return column + shift; });
    }
    entry += count;
  }
}

}  // namespace

template <class I>
void copy_runs(const Executor& executor, const portable::CopyRuns<I>& functor) {
  parallel_ranges(executor, functor.runs.nnz, 1, [&](Range entries) { copy_entries(functor, entries); });
}

#define INSTANTIATE(I) template void copy_runs(const Executor&, const portable::CopyRuns<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
