// The rows of a compressed matrix: their entries, their share of the work, and the columns they reach.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "base/pattern.hpp"
#include "cpu/runtime/executor.hpp"

namespace gossamer::cpu {

using detail::Pattern;
using detail::pattern_of;

/// How far ahead of its use a stream is fetched, in bytes.
inline constexpr std::int64_t kStreamLead = 2048;

/// Asks for the cache line `bytes` past `address`, which may lie outside any array.
[[gnu::always_inline]] inline void fetch(const void* address, std::int64_t bytes = 0) {
  __builtin_prefetch(static_cast<const char*>(address) + bytes);
}

template <class Matrix>
Range entries_of(const Matrix& a, std::int64_t row) {
  return {a.row_offsets[row] - a.base, a.row_offsets[row + 1] - a.base};
}

template <class Matrix>
Range entries_of(const Matrix& a, Range rows) {
  return {a.row_offsets[rows.begin] - a.base, a.row_offsets[rows.end] - a.base};
}

/// Whether two runs of entries have the same columns, in the same order.
template <class Matrix>
[[gnu::always_inline]] inline bool have_equal_columns(const Matrix& a, Range first, Range second) {
  const auto* const columns = a.column_indices;
  // Most runs differ at once, which spares a call of memcmp.
  return first.size() == second.size() &&
         (first.size() == 0 ||
          (columns[first.begin] == columns[second.begin] &&
           std::equal(columns + first.begin, columns + first.end, columns + second.begin)));
}

/// One of `parts` runs of rows with nearly equal counts of rows plus entries.
template <class I>
Range balanced_rows(const I* offsets, std::int64_t rows, std::int64_t parts, std::int64_t part) {
  if (parts == 1) return {0, rows};
  const Range items = part_of(rows + (offsets[rows] - offsets[0]), parts, part);
  const auto row_at = [&](std::int64_t item) {
    const auto is_before = [&](const I& offset) {
      return (&offset - offsets) + (offset - offsets[0]) < item;
    };
    return std::partition_point(offsets, offsets + rows, is_before) - offsets;
  };
  return {row_at(items.begin), row_at(items.end)};
}

/// A run of rows, and a run of columns (counted from 0) that holds all of their entries.
struct Band {
  Range rows;
  Range columns;
};

/// Splits the rows into `parts` balanced bands.
template <class I>
std::vector<Band> find_bands(const Executor& executor, const Pattern<I>& a, std::int64_t parts);

std::int64_t total_width(const std::vector<Band>& bands);

/// Joins neighbours in pairs until the total width is within `limit`, or only `min_bands` bands are left.
void join_bands(std::vector<Band>& bands, std::int64_t limit, std::int64_t min_bands = 1);

/// Writes the rows + 1 offsets of a result and returns its total, which need not fit in I. `count(rows,
/// thread)` puts the length of each row i at offsets[i + 1], for the runs that `rows_of(task)` gives in
/// ascending order.
template <class I, class RowsOf, class Count>
std::int64_t count_rows(int threads, std::int64_t tasks, const RowsOf& rows_of, const Count& count,
                        const detail::OffsetsOutput<I>& output) {
  I* const ends = output.row_offsets + 1;
  std::vector<std::int64_t> starts(tasks + 1);
  parallel_tasks(threads, tasks, [&](std::int64_t task, int thread) {
    const Range rows = rows_of(task);
    count(rows, thread);
    starts[task + 1] = std::accumulate(ends + rows.begin, ends + rows.end, std::int64_t{0});
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  output.row_offsets[0] = output.base;
  constexpr std::int64_t kMaxSerialRows = 4096;  // quicker to add up than to start threads for
  parallel_tasks(rows_of(tasks - 1).end <= kMaxSerialRows ? 1 : threads, tasks, [&](std::int64_t task, int) {
    const Range rows = rows_of(task);
    std::int64_t end = starts[task] + output.base;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) ends[row] = static_cast<I>(end += ends[row]);
  });
  return starts.back();
}

}  // namespace gossamer::cpu
