// The product of two sparse matrices, row by row, in a symbolic and a numeric phase.
#include "cpu/spgemm/phase.hpp"
#include "kernels/spgemm.hpp"

namespace gossamer::cpu {
namespace {

/// Finds the values, and first the columns if `columns` is there to take them.
template <class T, class I>
void fill_rows(const Executor& executor, const ProductTerms<CsrView<T, I>>& terms, const Scaling<T>& scaling,
               const Pattern<I>& c, I* columns, T* values) {
  Phase<I> phase(executor, pattern_of(terms), c.nnz);
  if (columns != nullptr) phase.prepare_for_columns(executor, c.nnz);
  const std::int64_t window_size = phase.template window_size<T>();
  ThreadArrays<T> windows(executor, phase.threads(), window_size);
  std::optional<ThreadArrays<std::uint16_t>> places;
  if (!is_complex<T> && phase.has_equal_rows()) places.emplace(executor, phase.threads(), window_size);

  parallel_tasks(phase.threads(), phase.tasks(), [&](std::int64_t task, int thread) {
    const Range rows = balanced_rows(c.row_offsets, c.rows, phase.tasks(), task);
    PatternJob<I> pattern = phase.pattern_job();
    pattern.row_offsets = c.row_offsets;
    pattern.column_indices = columns;
    pattern.base = c.base;
    if (columns != nullptr) pattern.limit = columns + entries_of(c, rows).end;
    ValuesJob<T, I> sums{terms,       Epilogue<T>(scaling), c, columns, values, {}, nullptr,
                         window_size, phase.markers(thread)};
    const auto any_rows = [&](Range batch) {
      detail::poll_interrupt();
      sums.bitmap = pattern.bitmap = phase.bitmap(thread);
      sums.window = windows.of(thread);
      if (places) sums.places = places->of(thread);
      if (columns != nullptr) find_product_columns(pattern, batch);
      find_product_values(sums, batch);
    };
    if (sums.markers.data != nullptr) {
      return in_short_runs(pattern.terms, rows, [&](Range run) {
        detail::poll_interrupt();
        by_length(
            run, [&](Range rest) { return fill_marked_rows(sums, rest); }, any_rows);
      });
    }
    if (phase.expects_short_rows())
      return by_length(
          rows, [&](Range rest) { return fill_short_rows(sums, rest); }, any_rows);
    // A batch is small enough that its second pass finds the rows of B still in cache.
    for (Range batch{rows.begin, rows.begin}; batch.begin < rows.end; batch.begin = batch.end) {
      while (batch.end < rows.end && entries_of(c, batch).size() < kEntriesPerBatch) ++batch.end;
      any_rows(batch);
    }
  });
}

}  // namespace

template <class I>
std::int64_t spgemm_symbolic(const Executor& executor, const ProductTerms<Pattern<I>>& terms,
                             const OffsetsOutput<I>& c) {
  Phase<I> phase(executor, terms, 0);
  phase.prepare_for_columns(executor, 0);
  const I* const guide = terms.has_product() ? terms.a.row_offsets : terms.d.row_offsets;
  const auto rows_of = [&](std::int64_t task) {
    return balanced_rows(guide, terms.a.rows, phase.tasks(), task);
  };
  const auto count = [&](Range rows, int thread) {
    PatternJob<I> job = phase.pattern_job();
    job.lengths = c.row_offsets + 1;
    job.markers = phase.markers(thread);
    const auto any_rows = [&](Range batch) {
      detail::poll_interrupt();
      job.bitmap = phase.bitmap(thread);
      find_product_columns(job, batch);
    };
    if (job.markers.data != nullptr) {
      return in_short_runs(terms, rows, [&](Range run) {
        detail::poll_interrupt();
        by_length(
            run, [&](Range rest) { return count_marked_rows(job, rest); }, any_rows);
      });
    }
    if (!phase.expects_short_rows()) return in_short_runs(terms, rows, any_rows);
    by_length(
        rows, [&](Range rest) { return count_short_rows(job, rest); }, any_rows);
  };
  return count_rows(phase.threads(), phase.tasks(), rows_of, count, c);
}

template <class T, class I>
void spgemm_numeric(const Executor& executor, const ProductTerms<CsrView<T, I>>& terms,
                    const Scaling<T>& scaling, const EntriesOutput<T, I>& c) {
  const Pattern<I> pattern{terms.a.rows, terms.b.cols, c.nnz, c.row_offsets, c.column_indices, c.base};
  fill_rows(executor, terms, scaling, pattern, c.column_indices, c.values);
}

template <class I>
std::shared_ptr<const ProductAnalysis> spgemm_analyze(const Executor& /*executor*/,
                                                      const Context& /*context*/,
                                                      const ProductTerms<Pattern<I>>& /*terms*/,
                                                      const Pattern<I>& /*c*/, std::size_t /*value_bytes*/) {
  return nullptr;
}

template <class T, class I>
void spgemm_values(const Executor& executor, const ProductTerms<CsrView<T, I>>& terms,
                   const Scaling<T>& scaling, const Pattern<I>& c, T* values,
                   const ProductAnalysis* /*analysis*/) {
  fill_rows<T, I>(executor, terms, scaling, c, nullptr, values);
}

#define INSTANTIATE(I)                                                                    \
  template std::int64_t spgemm_symbolic(const Executor&, const ProductTerms<Pattern<I>>&, \
                                        const OffsetsOutput<I>&);                         \
  template std::shared_ptr<const ProductAnalysis> spgemm_analyze(                         \
      const Executor&, const Context&, const ProductTerms<Pattern<I>>&, const Pattern<I>&, std::size_t);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                              \
  template void spgemm_numeric(const Executor&, const ProductTerms<CsrView<T, I>>&, const Scaling<T>&, \
                               const EntriesOutput<T, I>&);                                            \
  template void spgemm_values(const Executor&, const ProductTerms<CsrView<T, I>>&, const Scaling<T>&,  \
                              const Pattern<I>&, T*, const ProductAnalysis*);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
