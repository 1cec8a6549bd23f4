// A sparse product without a symbolic phase. Threads leave their rows wherever they find space in a store
// whose size is estimated, and the rows are then copied into order.
#include <atomic>
#include <limits>

#include "cpu/spgemm/phase.hpp"
#include "kernels/spgemm.hpp"

namespace gossamer::cpu {
namespace {

/// The mean length of a sample of the result's rows, or more than kMaxOnePassRow. It overwrites `lengths`.
template <class I>
std::int64_t estimate_row_length(Phase<I>& phase, std::int64_t rows, I* lengths) {
  PatternJob<I> job = phase.pattern_job();
  job.lengths = lengths;
  job.markers = phase.markers(0);
  const std::int64_t samples = std::min(ceil_div(rows, kRowsPerCountedRow), kMaxCountedRows);
  std::int64_t total = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    const Range part = part_of(rows, samples, sample);
    const std::int64_t row = part.begin + sample % part.size();
    if (entries_of(job.terms.a, row).size() > kEntriesPerRun || count_marked_rows(job, {row, row + 1}) == row)
      return kMaxOnePassRow + 1;
    total += lengths[row];
  }
  return ceil_div(total, samples);
}

template <class T, class I>
class OnePass {
 public:
  OnePass(const Executor& executor, Phase<I>& phase, const ProductTerms<CsrView<T, I>>& terms,
          const Scaling<T>& scaling, std::int64_t capacity)
      : phase_(phase),
        terms_(terms),
        epilogue_(scaling),
        reservation_(std::min(capacity / phase.threads() / 16, kEntriesPerReservation)),
        columns_(executor, capacity),
        values_(executor, capacity),
        windows_(executor, phase.threads(), phase.template window_size<T>()),
        threads_(phase.threads()) {}

  /// Stores these rows, and writes their lengths.
  void find_rows(Range rows, int thread, I* lengths) {
    in_short_runs(pattern_of(terms_), rows, [&](Range run) {
      detail::poll_interrupt();
      by_length(
          run,
          [&](Range rest) { return has_overflowed() ? rest.end : add_short_rows(rest, thread, lengths); },
          [&](Range row) { add_any_row(row.begin, thread, lengths); });
    });
  }

  bool has_overflowed() const { return reserved_.load(std::memory_order_relaxed) > columns_.size(); }

  void copy_rows(const I* offsets, I* columns, T* values) const {
    parallel_tasks(phase_.threads(), phase_.threads(), [&](std::int64_t thread, int) {
      for (const Chunk& chunk : threads_[thread].chunks) {
        std::copy_n(columns_.data() + chunk.entries.begin, chunk.entries.size(),
                    columns + offsets[chunk.row]);
        std::copy_n(values_.data() + chunk.entries.begin, chunk.entries.size(), values + offsets[chunk.row]);
      }
    });
  }

 private:
  /// Consecutive rows in the store.
  struct Chunk {
    std::int64_t row;
    Range entries;
  };

  struct alignas(64) Thread {
    void add_chunk(std::int64_t row, std::int64_t size) {
      chunks.push_back({row, {space.begin, space.begin + size}});
      space.begin += size;
    }

    Range space;
    std::vector<Chunk> chunks;
  };

  /// A job that writes to the thread's free space.
  ValuesJob<T, I> job_for(int thread) {
    const Range space = threads_[thread].space;
    I* const columns = columns_.data() + space.begin;
    return {terms_,
            epilogue_,
            {terms_.a.rows, terms_.b.cols, space.size(), nullptr, columns},
            columns,
            values_.data() + space.begin,
            {},
            nullptr,
            phase_.template window_size<T>(),
            phase_.markers(thread)};
  }

  /// Returns the first row that is too long to sort in registers, or for the space that is left.
  std::int64_t add_short_rows(Range rows, int thread, I* lengths) {
    ValuesJob<T, I> job = job_for(thread);
    job.lengths = lengths;
    const std::int64_t stop = fill_marked_rows(job, rows);
    threads_[thread].add_chunk(rows.begin,
                               std::accumulate(lengths + rows.begin, lengths + stop, std::int64_t{0}));
    return stop;
  }

  /// Both phases of a product whose only row is this one.
  void add_any_row(std::int64_t row, int thread, I* lengths) {
    ProductTerms<CsrView<T, I>> terms = terms_;
    terms.a.row_offsets += row;
    if (terms.has_addend()) terms.d.row_offsets += row;
    PatternJob<I> pattern{pattern_of(terms), {}, phase_.bitmap(thread)};
    pattern.lengths = lengths + row;
    find_product_columns(pattern, {0, 1});

    Thread& own = threads_[thread];
    if (lengths[row] > own.space.size()) {
      const std::int64_t size = lengths[row] + reservation_;
      const std::int64_t first = reserved_.fetch_add(size);
      if (first + size > columns_.size()) return;
      own.space = {first, first + size};
    }
    const std::array<I, 2> offsets{0, lengths[row]};
    ValuesJob<T, I> sums = job_for(thread);
    sums.terms = terms;
    sums.c.row_offsets = pattern.row_offsets = offsets.data();
    sums.bitmap = pattern.bitmap;
    sums.window = windows_.of(thread);
    pattern.lengths = nullptr;
    pattern.column_indices = sums.new_columns;
    pattern.limit = sums.new_columns + own.space.size();
    find_product_columns(pattern, {0, 1});
    find_product_values(sums, {0, 1});
    own.add_chunk(row, lengths[row]);
  }

  Phase<I>& phase_;
  ProductTerms<CsrView<T, I>> terms_;
  Epilogue<T> epilogue_;
  std::int64_t reservation_;
  Scratch<I> columns_;
  Scratch<T> values_;
  ThreadArrays<T> windows_;
  std::vector<Thread> threads_;
  alignas(64) std::atomic<std::int64_t> reserved_ = 0;
};

}  // namespace

template <class T, class I>
std::optional<CsrMatrix<T, I>> spgemm_in_one_pass(const Executor& executor, const Context& context,
                                                  const ProductTerms<CsrView<T, I>>& terms,
                                                  const Scaling<T>& scaling) {
  const CsrView<T, I>& a = terms.a;
  if (!terms.has_product() || a.nnz < kEntriesPerRun) return std::nullopt;
  Phase<I> phase(executor, pattern_of(terms), 0);
  if (!phase.should_use_markers(0) || !phase.prepare_markers(executor, 0)) return std::nullopt;
  Array<I> offsets(context, a.rows + 1);
  I* const lengths = offsets.data() + 1;
  const std::int64_t length = estimate_row_length(phase, a.rows, lengths);
  if (length > kMaxOnePassRow || length * a.rows > a.nnz + terms.b.nnz + terms.d.nnz) return std::nullopt;

  const std::int64_t capacity =
      std::min<std::int64_t>(length * a.rows * 3 / 2, std::numeric_limits<I>::max());
  OnePass<T, I> pass(executor, phase, terms, scaling, capacity);
  const auto rows_of = [&](std::int64_t task) {
    return balanced_rows(a.row_offsets, a.rows, phase.tasks(), task);
  };
  const auto find = [&](Range rows, int thread) {
    pass.find_rows(rows, thread, lengths);
    if (pass.has_overflowed()) std::fill(lengths + rows.begin, lengths + rows.end, 0);
  };
  const std::int64_t nnz = count_rows<I>(phase.threads(), phase.tasks(), rows_of, find, {offsets.data()});
  if (pass.has_overflowed()) return std::nullopt;
  Array<I> columns(context, nnz);
  Array<T> values(context, nnz);
  pass.copy_rows(offsets.data(), columns.data(), values.data());
  return CsrMatrix<T, I>(a.rows, terms.b.cols, std::move(offsets), std::move(columns), std::move(values));
}

#define INSTANTIATE(T, I)                                     \
  template std::optional<CsrMatrix<T, I>> spgemm_in_one_pass( \
      const Executor&, const Context&, const ProductTerms<CsrView<T, I>>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
