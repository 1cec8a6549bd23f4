// The top-k product. A thread sums each row in a dense array, and keeps only the entries that beat the k-th
// so far. Neighbouring rows that share columns go together, in row_blocks.cpp, with the same bits.
#include <bit>

#include "cpu/filtered_products/row_blocks.hpp"
#include "cpu/filtered_products/terms.hpp"
#include "kernels/filtered_products.hpp"

namespace gossamer::cpu {
namespace {

/// A row with a term for every few columns is scanned, which saves listing its columns.
constexpr std::int64_t kMaxColumnsPerTerm = 4;
constexpr std::int64_t kColumnsPerScan = 16;
/// After a block of rows that share too little, ever more rows go one by one, up to so many blocks.
constexpr std::int64_t kMaxSkippedBlocks = 64;

/// How many terms a row has, and a run of columns that holds them all.
struct RowExtent {
  std::int64_t terms = 0;
  Range columns;

  bool is_dense() const { return terms * kMaxColumnsPerTerm > columns.size(); }
};

/// It stops counting once the terms outnumber all the columns.
template <class T, class I>
RowExtent measure_row(const CsrView<T, I>& a, const CsrView<T, I>& b, std::int64_t row) {
  RowExtent extent{0, {b.cols, 0}};
  const Range entries = entries_of(a, row);
  for (std::int64_t k = entries.begin; k < entries.end; ++k) {
    const Range input = entries_of(b, a.column_indices[k]);
    if (input.size() == 0) continue;
    extent.terms += input.size();
    extent.columns.begin = std::min<std::int64_t>(extent.columns.begin, b.column_indices[input.begin]);
    extent.columns.end = std::max<std::int64_t>(extent.columns.end, b.column_indices[input.end - 1] + 1);
    if (extent.terms > b.cols) return {extent.terms, {0, b.cols}};
  }
  return extent;
}

// Both leave `sums` as they found it, without terms.

template <class T, class I>
void offer_dense_row(const CsrView<T, I>& a, const CsrView<T, I>& b, std::int64_t row, Range columns, T* sums,
                     Leaders<T, I>& leaders) {
  add_row(a, b, row, sums);
  for (std::int64_t first = columns.begin; first < columns.end; first += kColumnsPerScan) {
    T* const run = sums + first;
    const T floor = leaders.floor();
    const auto competes = [=](T sum) {
      const portable::BitsOf<T> unlike_empty =
          portable::bits_of(sum) ^ portable::bits_of(portable::no_terms<T>());
      return sum < floor ? 0 : unlike_empty;
    };
    portable::BitsOf<T> any = 0;
#pragma omp simd reduction(| : any)
    for (std::int64_t k = 0; k < kColumnsPerScan; ++k) any |= competes(run[k]);
    if (any != 0) {
      unsigned found = 0;
      for (int k = 0; k < kColumnsPerScan; ++k) found |= (competes(run[k]) != 0 ? 1U : 0U) << k;
      for (; found != 0; found &= found - 1)
        leaders.offer(run[std::countr_zero(found)], static_cast<I>(first + std::countr_zero(found)));
    }
    std::fill_n(run, kColumnsPerScan, portable::no_terms<T>());
  }
}

template <class T, class I>
void offer_sparse_row(const CsrView<T, I>& a, const CsrView<T, I>& b, std::int64_t row, T* sums, I* listed,
                      Leaders<T, I>& leaders) {
  const I* const columns = b.column_indices;
  const T* const values = b.values;
  I* end = listed;
  for_each_input_row(a, b, row, [&](Range entries, T factor) {
#pragma GCC unroll 2
    for (std::int64_t k = entries.begin; k < entries.end; ++k) {
      const I column = columns[k];
      const T sum = sums[column];
      *end = column;
      end += portable::has_terms(sum) ? 0 : 1;
      sums[column] = sum + portable::term_of(factor, values[k]);
    }
  });
  T floor = leaders.floor();
  for (; listed != end; ++listed) {
    const T sum = std::exchange(sums[*listed], portable::no_terms<T>());
    if (sum < floor) continue;
    leaders.offer(sum, *listed);
    floor = leaders.floor();
  }
}

}  // namespace

template <class T, class I>
bool top_k_product(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b, std::int64_t k,
                   I* row_offsets, const detail::AllocateEntries<T, I>& allocate) {
  const std::int64_t width = b.cols + kColumnsPerScan;
  const std::int64_t max_listed = b.cols / kMaxColumnsPerTerm;
  const RowTasks<I> tasks(
      executor, pattern_of(a), pattern_of(b),
      width * std::int64_t{sizeof(T) + sizeof(std::uint16_t)} + max_listed * std::int64_t{sizeof(I)});
  ThreadArrays<T> dense_rows(executor, tasks.threads, width);
  ThreadArrays<I> lists(executor, tasks.threads, max_listed + 1);
  RowBlocks<T, I> blocks(executor, tasks.threads, a, b, k);
  std::vector<LeadingRows<T, I>> kept(tasks.count);
  const auto rows_of = [&](std::int64_t task) { return tasks.rows(task); };
  parallel_tasks(tasks.threads, tasks.count, [&](std::int64_t task, int thread) {
    T* const sums = dense_rows.of(thread);
    if (portable::has_terms(sums[0])) std::fill_n(sums, width, portable::no_terms<T>());
    Leaders<T, I> leaders(k);
    const Range rows = rows_of(task);
    LeadingRows<T, I> own{row_offsets + rows.begin + 1, {}, {}};
    std::int64_t skipped = 1;
    for (std::int64_t row = rows.begin; row < rows.end;) {
      const Range block{row, std::min(row + blocks.height(), rows.end)};
      if (blocks.try_append(thread, block, own)) {
        row = block.end;
        skipped = 1;
        continue;
      }
      for (const std::int64_t end = std::min(row + skipped * blocks.height(), rows.end); row < end; ++row) {
        const RowExtent extent = measure_row(a, b, row);
        if (extent.is_dense()) {
          offer_dense_row(a, b, row, extent.columns, sums, leaders);
        } else {
          offer_sparse_row(a, b, row, sums, lists.of(thread), leaders);
        }
        leaders.move_to(own);
      }
      skipped = std::min(2 * skipped, kMaxSkippedBlocks);
    }
    kept[task] = std::move(own);
  });

  const auto counted_already = [](Range, int) {};
  const EntriesOutput<T, I> c =
      allocate(count_rows<I>(tasks.threads, tasks.count, rows_of, counted_already, {row_offsets}));
  parallel_tasks(tasks.threads, tasks.count, [&](std::int64_t task, int) {
    const LeadingRows<T, I> own = std::move(kept[task]);
    const I first = row_offsets[rows_of(task).begin];
    std::copy(own.columns.begin(), own.columns.end(), c.column_indices + first);
    std::copy(own.values.begin(), own.values.end(), c.values + first);
  });
  return true;
}

#define INSTANTIATE(T, I)                                                                                    \
  template bool top_k_product(const Executor&, const CsrView<T, I>&, const CsrView<T, I>&, std::int64_t, I*, \
                              const detail::AllocateEntries<T, I>&);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
