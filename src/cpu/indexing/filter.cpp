// Counts the copies in each row, and then makes them. Neither loop branches on whether an entry is kept.
#include <cstring>

#include "cpu/common/element_size.hpp"
#include "cpu/common/row_partition.hpp"
#include "kernels/indexing.hpp"

namespace gossamer::cpu {
namespace {

template <class I, class Filter>
void count_copies(const Pattern<I> a, const Filter filter, Range rows, I* lengths, std::int64_t& total) {
  using Count = std::conditional_t<Filter::kRepeats, std::int64_t, I>;
  std::int64_t sum = 0;
  for (auto row = static_cast<I>(rows.begin); row < rows.end; ++row) {
    const I end = a.row_offsets[row + 1] - a.base;
    Count count = 0;
    for (I entry = a.row_offsets[row] - a.base; entry < end; ++entry)
      count += filter(row, entry, a.column_indices[entry] - a.base).count;
    lengths[row] = static_cast<I>(count);
    sum += count;
  }
  total = sum;
}

/// Turns the rows' lengths into their ends on the way. An entry that is dropped is written too, and then
/// overwritten. A row stops at its last copy, so nothing is written beyond it.
template <std::size_t kSize, class I, class Filter>
void make_copies(const detail::FilterJob<I>& job, const Filter filter, Range rows, std::int64_t place,
                 const detail::KeptEntries<I>& kept) {
  const Pattern<I> a = job.a;
  const std::byte* const from = job.values.data;
  I* const ends = job.row_offsets + 1;
  I* const columns = kept.columns;
  std::byte* const to = kept.values.data;
  for (auto row = static_cast<I>(rows.begin); row < rows.end; ++row) {
    const std::int64_t end = place + ends[row];
    ends[row] = static_cast<I>(end);
    for (std::int64_t entry = a.row_offsets[row] - a.base; place < end; ++entry) {
      const auto copies = filter(row, static_cast<I>(entry), a.column_indices[entry] - a.base);
      I copy = 0;
      do {
        columns[place + copy] = filter.column_at(copies.first + copy);
        std::memcpy(to + (place + copy) * kSize, from + entry * kSize, kSize);
      } while (Filter::kRepeats && ++copy < copies.count);
      place += copies.count;
    }
  }
}

}  // namespace

template <class I, class Filter>
void filter_entries(const Executor& executor, const detail::FilterJob<I>& job, const Filter& filter) {
  const Pattern<I>& a = job.a;
  const int threads = threads_for(executor, a.rows + a.nnz);
  const std::int64_t tasks = tasks_for(threads, a.rows + a.nnz);
  const auto rows_of = [&](std::int64_t task) { return balanced_rows(a.row_offsets, a.rows, tasks, task); };
  std::vector<std::int64_t> starts(tasks + 1);
  parallel_tasks(threads, tasks, [&](std::int64_t task, int) {
    count_copies(a, filter, rows_of(task), job.row_offsets + 1, starts[task + 1]);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const detail::KeptEntries<I> kept = job.allocate(starts.back());
  job.row_offsets[0] = 0;
  parallel_tasks(threads, tasks, [&](std::int64_t task, int) {
    with_element_size(job.values.size, [&](auto size) {
      make_copies<size()>(job, filter, rows_of(task), starts[task], kept);
    });
  });
}

// Counts the descents in a task's columns, as one vector loop, and takes off those where a row starts.
#define INSTANTIATE_FILTER(I, Filter) \
  template void filter_entries(const Executor&, const detail::FilterJob<I>&, const portable::Filter<I>&);
#define INSTANTIATE(I) GOSSAMER_FOR_EACH_FILTER(INSTANTIATE_FILTER, I)
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
