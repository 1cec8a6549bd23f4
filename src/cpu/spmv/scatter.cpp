// The transpose of a CSR matrix, as it is stored, times a vector.
#include "cpu/spmv/scatter.hpp"

#include <atomic>
#include <bit>
#include <optional>

#include "base/type_lists.hpp"
#include "cpu/common/columns_reached.hpp"
#include "cpu/common/prefetch.hpp"
#include "cpu/spmv/tuning.hpp"

namespace gossamer::cpu {
namespace {

constexpr int kUnroll = 8;

/// Bands whose columns are guessed, with a margin, from their first, middle and last rows.
template <class I>
std::vector<Band> guess_bands(const Pattern<I>& a, std::int64_t parts) {
  std::vector<Band> bands;
  for (std::int64_t part = 0; part < parts; ++part) {
    const Range rows = balanced_rows(a.row_offsets, a.rows, parts, part);
    const std::int64_t count = std::min(rows.size(), kSampledScatterRows);
    Range columns{a.cols, 0};
    for (const std::int64_t first : {rows.begin, (rows.begin + rows.end - count) / 2, rows.end - count}) {
      const Range reach = find_columns_reached(a, {first, first + count});
      if (reach.size() > 0)
        columns = {std::min(columns.begin, reach.begin), std::max(columns.end, reach.end)};
    }
    const std::int64_t margin = columns.size() / 4;
    bands.push_back({rows, margin < 0 ? Range{}
                                      : Range{std::max<std::int64_t>(columns.begin - margin, 0),
                                              std::min(columns.end + margin, a.cols)}});
  }
  return bands;
}

/// Adds each row, times its element of x, to `sums`, which the stored column indices index.
template <class T, class I>
[[gnu::noinline]] void scatter_rows(const SparseOperand<T, I>& operand, Range rows, const T* x, T* sums,
                                    const StreamPrefetcher prefetcher) {
  const CsrView<T, I> a = operand.stored;
  const bool conjugated = operand.conjugated;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const Range entries = entries_of(a, row);
    const T factor = x[row];
    const auto product = [&](std::int64_t k) { return times(conjugate_if(conjugated, a.values[k]), factor); };
    for (std::int64_t k = entries.begin;; k += kUnroll) {
      prefetcher.advance(a.values + k);
      prefetcher.advance(a.column_indices + k, kStreamLead / 2);
      if (entries.end - k < kUnroll) {
#pragma GCC unroll 8
        for (int j = 0; j < kUnroll - 1; ++j) {
          if (k + j >= entries.end) break;
          sums[a.column_indices[k + j]] += product(k + j);
        }
        break;
      }
      // Before the stores, which might alias the values, the products can share vector instructions.
      T products[kUnroll];
      for (int j = 0; j < kUnroll; ++j) products[j] = product(k + j);
      for (int j = 0; j < kUnroll; ++j) sums[a.column_indices[k + j]] += products[j];
    }
  }
}

/// Sums a band into `sums`, which has an element for each of its columns. The columns of a few rows are found
/// just before those are used, so that memory is read once. Returns the columns that it cleared and summed,
/// or nothing if an entry lies outside the band's, or `failed` is set.
template <class T, class I>
std::optional<Range> sum_band(const SparseOperand<T, I>& a, const Band& band, const T* x, T* sums,
                              int threads, const std::atomic<bool>& failed) {
  const Pattern<I> pattern = pattern_of(a.stored);
  const auto clear = [&](Range columns) {
    std::fill_n(sums + (columns.begin - band.columns.begin), columns.size(), T(0));
  };
  const std::int64_t runs = ceil_div(entries_of(pattern, band.rows).size(), kEntriesPerScatterRun);
  const bool has_all = band.columns.size() == pattern.cols;
  // Sums all over the columns keep the cache's queues busy, and lines that stop at L2 would add to that.
  const StreamPrefetcher prefetcher(has_all ? 0
                                            : pattern.nnz * std::int64_t{sizeof(T) + sizeof(I)} / threads);
  Range reached;
  if (has_all) clear(reached = band.columns);
  for (std::int64_t run = 0; run < runs; ++run) {
    const Range part = part_of(band.rows.size(), runs, run);
    const Range rows{band.rows.begin + part.begin, band.rows.begin + part.end};
    detail::poll_interrupt();
    const Range reach = has_all ? reached : find_columns_reached(pattern, rows);
    if (reach.size() == 0) continue;
    if (failed || reach.begin < band.columns.begin || reach.end > band.columns.end) return std::nullopt;
    if (reached.size() == 0) reached = {reach.begin, reach.begin};
    if (reach.begin < reached.begin) clear({reach.begin, std::exchange(reached.begin, reach.begin)});
    if (reach.end > reached.end) clear({std::exchange(reached.end, reach.end), reach.end});
    scatter_rows(a, rows, x, sums - (band.columns.begin + pattern.base), prefetcher);
  }
  return reached;
}

/// On one thread, wide bands take turns in one vector of sums, which stays in cache. The bits are the same.
template <class T, class I>
bool multiply_bands_in_turn(const Executor& executor, const SparseOperand<T, I>& a,
                            const std::vector<Band>& bands, const T* x, T* y, const Epilogue<T>& epilogue) {
  const std::int64_t cols = a.stored.cols;
  const Scratch<T> storage(executor, 2 * cols);
  T* const totals = storage.data();
  T* const sums = totals + cols;
  std::fill_n(totals, cols, T(0));
  for (const Band& band : bands) {
    const auto reached = sum_band(a, band, x, sums, 1, false);
    if (!reached) return false;
    for (std::int64_t j = reached->begin; j < reached->end; ++j) totals[j] += sums[j - band.columns.begin];
  }
  for (std::int64_t j = 0; j < cols; ++j) epilogue.apply(totals[j], &y[j]);
  return true;
}

/// Returns false, with y as it was, if a band has an entry outside its columns.
template <class T, class I>
bool multiply_bands(const Executor& executor, const SparseOperand<T, I>& a, std::vector<Band> bands,
                    const T* x, T* y, const Epilogue<T>& epilogue) {
  const std::int64_t cols = a.stored.cols;
  join_bands(bands, cols + a.stored.nnz / kEntriesPerPartialSum, kMinScatterBands);
  join_bands(bands, cols + a.stored.nnz / 2);
  const int threads = threads_for(executor, a.stored.nnz);
  if (threads == 1 && total_width(bands) > 2 * cols)
    return multiply_bands_in_turn(executor, a, bands, x, y, epilogue);
  const Scratch<T> storage(executor, total_width(bands));
  std::vector<T*> sums{storage.data()};
  for (const Band& band : bands) sums.push_back(sums.back() + band.columns.size());
  std::vector<Range> reaches(bands.size());
  std::atomic<bool> failed = false;
  parallel_tasks(threads, std::ssize(bands), [&](std::int64_t k, int) {
    if (const auto reached = sum_band(a, bands[k], x, sums[k], threads, failed)) {
      reaches[k] = *reached;
    } else {
      failed = true;
    }
  });
  if (failed) return false;

  parallel_ranges(executor, cols, ceil_div(storage.size() + 1, cols), [&](Range columns) {
    constexpr std::int64_t kTile = 512;
    for (std::int64_t left = columns.begin; left < columns.end; left += kTile) {
      const std::int64_t right = std::min(left + kTile, columns.end);
      T totals[kTile] = {};
      for (std::size_t k = 0; k < bands.size(); ++k) {
        const std::int64_t origin = bands[k].columns.begin;
        for (std::int64_t j = std::max(left, reaches[k].begin); j < std::min(right, reaches[k].end); ++j)
          totals[j - left] += sums[k][j - origin];
      }
      for (std::int64_t j = left; j < right; ++j) epilogue.apply(totals[j - left], &y[j]);
    }
  });
  return true;
}

}  // namespace

template <class T, class I>
void spmv_scatter(const Executor& executor, const SparseOperand<T, I>& a, const T* x, T* y,
                  const Epilogue<T>& epilogue) {
  const Pattern<I> pattern = pattern_of(a.stored);
  const auto parts = static_cast<std::int64_t>(
      std::bit_floor<std::uint64_t>(std::min(pattern.nnz / kEntriesPerScatterBand, kMaxScatterBands)));
  std::vector<Band> bands{{{0, pattern.rows}, {0, pattern.cols}}};
  if (parts > 1) bands = guess_bands(pattern, parts);
  if (!multiply_bands(executor, a, std::move(bands), x, y, epilogue))
    multiply_bands(executor, a, find_bands(executor, pattern, parts), x, y, epilogue);
}

#define INSTANTIATE(T, I) \
  template void spmv_scatter(const Executor&, const SparseOperand<T, I>&, const T*, T*, const Epilogue<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
