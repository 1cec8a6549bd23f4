// CSR without duplicates to a dense matrix, for values of any type.
#include <cstring>

#include "cpu/common/element_size.hpp"
#include "cpu/common/prefetch.hpp"
#include "cpu/common/row_partition.hpp"
#include "kernels/indexing.hpp"

namespace gossamer::cpu {
namespace {

/// Rows are cleared so many bytes at a time, and filled while they are in L1.
constexpr std::int64_t kBytesPerClear = 16 << 10;
/// So many entries in consecutive columns are copied as one.
constexpr int kRun = 16;

template <class I>
bool are_consecutive(const I* columns) {
  using Unsigned = std::make_unsigned_t<I>;
  const auto first = static_cast<Unsigned>(columns[0]);
  if (static_cast<Unsigned>(columns[kRun - 1]) != first + kRun - 1) return false;
  Unsigned differences = 0;
#pragma omp simd reduction(| : differences)
  for (int k = 0; k < kRun; ++k) differences |= (static_cast<Unsigned>(columns[k]) - k) ^ first;
  return differences == 0;
}

template <std::int64_t kSize, class I>
void scatter_rows(const portable::ScatterUntyped<I> job, Range rows) {
  const I* const columns = job.a.column_indices;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    std::byte* const cells = job.dense.data + row * job.row_stride * kSize;
    const auto copy = [&](std::int64_t k, std::int64_t stride, std::int64_t count) {
      std::memcpy(cells + (columns[k] - job.a.base) * stride * kSize, job.values.data + k * kSize,
                  count * kSize);
    };
    const Range entries = entries_of(job.a, row);
    std::int64_t k = entries.begin;
    for (; job.column_stride == 1 && k + kRun <= entries.end; k += kRun) {
      if (are_consecutive(columns + k)) {
        copy(k, 1, kRun);
        continue;
      }
#pragma GCC unroll 16
      for (int j = 0; j < kRun; ++j) copy(k + j, 1, 1);
    }
    for (; k < entries.end; ++k) copy(k, job.column_stride, 1);
  }
}

void clear_bytes(const Executor& executor, std::byte* to, std::int64_t bytes) {
  parallel_ranges(executor, ceil_div(bytes, kLineBytes), 2, [&](Range lines) {
    const std::int64_t start = lines.begin * kLineBytes;
    std::memset(to + start, 0, std::min(lines.end * kLineBytes, bytes) - start);
  });
}

}  // namespace

template <class I>
void scatter_untyped(const Executor& executor, const portable::ScatterUntyped<I>& functor) {
  const Pattern<I>& a = functor.a;
  const std::int64_t row_bytes = a.cols * functor.dense.size;
  // Where few lines get an entry, one long clearing is quicker, and it is shared out evenly.
  const bool clears_first = functor.column_stride != 1 || a.nnz <= a.rows * row_bytes / kLineBytes / 4;
  if (clears_first) clear_bytes(executor, functor.dense.data, a.rows * row_bytes);
  if (a.nnz == 0) return;
  const std::int64_t height = ceil_div(kBytesPerClear, row_bytes);
  const int threads = threads_for(executor, a.rows + a.nnz);
  const std::int64_t tasks = tasks_for(threads, a.rows + a.nnz);
  parallel_tasks(threads, tasks, [&](std::int64_t task, int) {
    const Range share = balanced_rows(a.row_offsets, a.rows, tasks, task);
    for (std::int64_t top = share.begin; top < share.end; top += height) {
      const Range rows{top, std::min(top + height, share.end)};
      if (!clears_first) std::memset(functor.dense.data + top * row_bytes, 0, rows.size() * row_bytes);
      with_element_size(functor.dense.size, [&](auto size) { scatter_rows<size()>(functor, rows); });
    }
  });
}

#define INSTANTIATE(I) template void scatter_untyped(const Executor&, const portable::ScatterUntyped<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
