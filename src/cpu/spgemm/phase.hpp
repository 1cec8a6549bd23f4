// What a phase of the sparse product decides from a sample of its work, and the memory that its threads use.
#pragma once

#include <optional>

#include "base/kernel_choice.hpp"
#include "cpu/spgemm/rows.hpp"

namespace gossamer::cpu {

using detail::ProductTerms;

/// Calls `visit(word, bits)` for each run of entries whose columns share a word of a bitmap.
template <class I, class Visit>
void for_each_word(const Pattern<I>& b, Range entries, const Visit& visit) {
  for (std::int64_t k = entries.begin; k < entries.end;) {
    const auto column_at = [&](std::int64_t entry) {
      return static_cast<std::uint64_t>(b.column_indices[entry] - b.base);
    };
    const std::uint64_t word = column_at(k) / 64;
    std::uint64_t bits = 0;
    for (; k < entries.end && column_at(k) / 64 == word; ++k) bits |= std::uint64_t{1} << (column_at(k) % 64);
    visit(word, bits);
  }
}

template <class I>
std::int64_t count_words(const Pattern<I>& b, Range entries) {
  std::int64_t count = entries.size() > 0 ? 1 : 0;
  for (std::int64_t k = entries.begin + 1; k < entries.end; ++k) {
    count += ((b.column_indices[k] - b.base) ^ (b.column_indices[k - 1] - b.base)) >= 64 ? 1 : 0;
  }
  return count;
}

/// What a sample of A's entries says of the work. It steers only choices that leave the result alone.
struct Estimate {
  std::int64_t products = 0;
  bool packing_pays = false;
  /// Whether most rows of B are as long as the one before.
  bool has_even_rows = false;
  /// Whether many rows of A have the columns of the one before.
  bool has_equal_rows = false;
  bool has_scattered_columns = false;
};

template <class I>
Estimate estimate(const ProductTerms<Pattern<I>>& terms) {
  if (!terms.has_product()) return {};
  const Pattern<I>& a = terms.a;
  const std::int64_t samples = std::min<std::int64_t>(ceil_div(a.nnz, kEntriesPerSample), kMaxSamples);
  double products = 0;
  double words = 0;
  std::int64_t even_rows = 0;
  std::int64_t equal_rows = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    const Range part = part_of(a.nnz, samples, sample);
    const std::int64_t named = a.column_indices[part.begin + sample % part.size()] - a.base;
    const Range row = entries_of(terms.b, named);
    even_rows += named > 0 && entries_of(terms.b, named - 1).size() == row.size() ? 1 : 0;
    const Range rows = part_of(a.rows, samples, sample);
    if (rows.size() > 1 && repeats_row_above(a, rows.begin + 1 + sample % (rows.size() - 1))) ++equal_rows;
    if (row.size() == 0) continue;
    const std::int64_t look = std::min(row.size(), kMaxSampledRowEntries);
    const double weight = static_cast<double>(row.size()) * static_cast<double>(part.size());
    products += weight;
    words += weight * static_cast<double>(count_words(terms.b, {row.begin, row.begin + look})) /
             static_cast<double>(look);
  }
  return {static_cast<std::int64_t>(std::min(products, 1e17)),
          products - kPackedWordCost * words > kPackingCostPerEntry * static_cast<double>(terms.b.nnz),
          2 * even_rows > samples, 4 * equal_rows > samples && !terms.has_addend(),
          words > kScatteredWordsPerTerm * products};
}

template <class I>
class PackedPattern {
 public:
  PackedPattern(const Executor& executor, const Pattern<I>& b) : offsets_(executor, b.rows + 1) {
    const int threads = threads_for(executor, b.nnz);
    const std::int64_t tasks = tasks_for(threads, b.nnz);
    const auto rows_of = [&](std::int64_t task) { return balanced_rows(b.row_offsets, b.rows, tasks, task); };
    I* const offsets = offsets_.data();
    const auto count = [&](Range rows, int) {
      for (std::int64_t row = rows.begin; row < rows.end; ++row)
        offsets[row + 1] = static_cast<I>(count_words(b, entries_of(b, row)));
    };
    const std::int64_t total = count_rows<I>(threads, tasks, rows_of, count, {offsets});
    std::int32_t* const words = words_.emplace(executor, total).data();
    std::uint64_t* const masks = bits_.emplace(executor, total).data();
    parallel_tasks(threads, tasks, [&](std::int64_t task, int) {
      const Range rows = rows_of(task);
      const Pattern<I> local = b;
      std::int64_t next = offsets[rows.begin];
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        for_each_word(local, entries_of(local, row), [&](std::uint64_t word, std::uint64_t bits) {
          words[next] = static_cast<std::int32_t>(word);
          masks[next++] = bits;
        });
      }
    });
  }

  PackedRows<I> rows() const { return {offsets_.data(), words_->data(), bits_->data()}; }

 private:
  Scratch<I> offsets_;
  std::optional<Scratch<std::int32_t>> words_;
  std::optional<Scratch<std::uint64_t>> bits_;
};

/// The threads of one phase, and what they need to find the result's columns.
template <class I>
class Phase {
 public:
  Phase(const Executor& executor, const ProductTerms<Pattern<I>>& terms, std::int64_t known_entries)
      : terms_(terms),
        estimate_(estimate(terms)),
        work_(kWorkPerTerm * (estimate_.products + terms.a.nnz + terms.d.nnz) + terms.a.rows),
        threads_(threads_for(executor, work_)),
        allowance_(scratch_per_thread(terms.a.nnz + terms.b.nnz + terms.d.nnz + known_entries, threads_)),
        bitmaps_(executor, threads_, terms.b.cols, allowance_) {}

  int threads() const { return threads_; }
  std::int64_t tasks() const { return tasks_for(threads_, work_); }
  /// The elements of a thread's dense accumulator.
  template <class T>
  std::int64_t window_size() const {
    return std::min(terms_.b.cols, std::min(kWindowBytes, allowance_) / std::int64_t{sizeof(T)});
  }
  bool has_equal_rows() const { return estimate_.has_equal_rows; }
  /// Its first use on a thread clears it, which short rows alone never need.
  ColumnBitmap bitmap(int thread) { return bitmaps_.of(thread); }

  bool expects_short_rows() const {
    return !estimate_.packing_pays && estimate_.products / terms_.a.rows <= kMaxTermsOnAverage &&
           terms_.b.cols <= UINT32_MAX;
  }

  /// `known_entries` is 0 in the symbolic phase.
  bool should_use_markers(std::int64_t known_entries) const {
    const std::int64_t products = estimate_.products;
    return !estimate_.has_even_rows && products <= kMaxMarkedInputRow * terms_.a.nnz &&
           products / terms_.a.rows >= kMinMarkedTerms &&
           static_cast<double>(products) >= kMinMarkedTermsPerEntry * static_cast<double>(known_entries);
  }

  /// Makes space for markers if their kernel is chosen, and says whether it is.
  bool prepare_markers(const Executor& executor, std::int64_t known_entries) {
    const std::string_view kernel = detail::choose_kernel(
        executor, "spgemm",
        {{"marked_rows", terms_.b.cols <= std::min(kMaxMarkedColumns, allowance_ / 2),
          should_use_markers(known_entries), "the rows of B are short and uneven"},
         {"general", true, true, "each output row can take the method that suits its length"}});
    if (kernel == "marked_rows") markers_.emplace(executor, threads_, terms_.b.cols);
    return markers_.has_value();
  }

  /// The same, or else packs B if that pays.
  void prepare_for_columns(const Executor& executor, std::int64_t known_entries) {
    if (!prepare_markers(executor, known_entries) && estimate_.packing_pays && bitmaps_.exist())
      packed_.emplace(executor, terms_.b);
  }

  ColumnMarkers markers(int thread) {
    if (!markers_) return {};
    return {markers_->of(thread), estimate_.has_scattered_columns && terms_.b.cols > kMaxCachedMarkers};
  }

  PatternJob<I> pattern_job() const { return {terms_, packed_ ? packed_->rows() : PackedRows<I>{}}; }

 private:
  ProductTerms<Pattern<I>> terms_;
  Estimate estimate_;
  std::int64_t work_;
  int threads_;
  std::int64_t allowance_;
  ColumnBitmaps bitmaps_;
  std::optional<PackedPattern<I>> packed_;
  std::optional<ThreadArrays<std::uint16_t>> markers_;
};

/// Calls `visit` on runs of the rows, each of which is one row or has few of A's entries. Work is shared out
/// by an estimate, so a task may take far too long for an interrupt to wait for its end.
template <class I, class Visit>
void in_short_runs(const ProductTerms<Pattern<I>>& terms, Range rows, const Visit& visit) {
  if (!terms.has_product()) return visit(rows);
  const I* const offsets = terms.a.row_offsets;
  for (Range run{rows.begin, rows.begin}; run.begin < rows.end; run.begin = run.end) {
    run.end =
        std::upper_bound(offsets + run.begin + 1, offsets + rows.end, offsets[run.begin] + kEntriesPerRun) -
        offsets;
    visit(run);
  }
}

/// Gives `any_rows` each row that `short_rows` stops at.
template <class ShortRows, class AnyRows>
void by_length(Range rows, const ShortRows& short_rows, const AnyRows& any_rows) {
  for (; (rows.begin = short_rows(rows)) < rows.end; ++rows.begin) any_rows({rows.begin, rows.begin + 1});
}

}  // namespace gossamer::cpu
