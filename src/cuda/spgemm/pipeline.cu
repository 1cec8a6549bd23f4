#include "cuda/spgemm/pipeline.hpp"

#include "cuda/primitives/scan.hpp"
#include "cuda/spgemm/stages.cuh"

namespace gossamer::cuda {
namespace {

/// Whether enough rows have few input rows for a thread each to try merging them first.
template <class I>
bool should_merge(const OutputRows<I>& job) {
  return job.terms[0].input_row_count() / job.rows + job.term_count - 1 < kMaxMergedRows;
}

template <class I>
std::int64_t max_rows_with_entries(const OutputRows<I>& job) {
  return std::min(job.rows,
                  job.terms[0].input_row_count() + (job.term_count > 1 ? job.terms[1].matrix.nnz : 0));
}

/// Leaves the rows of some classes to later ones, where the mean row shows that they are few.
template <class I>
ClassLimits without_rare_classes(ClassLimits limits, const OutputRows<I>& job, std::int64_t result_nnz) {
  const std::int64_t mean_row = result_nnz / job.rows;
  // The first class would only part some rows from their neighbours, which share their input rows.
  if (mean_row >= limits.entries[0]) limits.entries[0] = 0;
  // Where the rows are short, the launches that come before theirs are much of the time. A small bitmap suits
  // any longer row, so the first long class and the last are enough.
  if (mean_row < limits.entries[1] && job.cols <= kMaxBitsOfFirstLevel && limits.entries[kShortClasses] > 0 &&
      !should_merge(job)) {
    for (int c = 0; c < kClasses - 1; ++c) {
      if (c != kShortClasses && table_slots(c) > kWarpSlots) limits.entries[c] = 0;
    }
  }
  return limits;
}

template <class V, class I>
void sum_long_classes(const Executor& executor, const NumericJob<V, I>& job, const RowClasses<I>& classes) {
  const RowList<I>& longest = classes.lists[kClasses - 1];
  if (classes.limits.trie.levels > 1 && longest.capacity > 0) {
    if (job.columns != nullptr) bitmap_columns(executor, job.rows, longest, job.result, job.columns);
    sum_wide_rows(executor, job, longest);
  }
  sum_long_rows(executor, job, classes);
}

}  // namespace

template <class I>
std::int64_t symbolic_by_thread_groups(const Executor& executor, const OutputRows<I>& job,
                                       const OffsetsOutput<I>& out) {
  const std::int64_t listed = max_rows_with_entries(job);
  const bool merges = should_merge(job);
  const bool tries_twice = job.cols > kMaxColumnsOfOneAttempt;
  const RowListBuffer<I, 3> lists(executor, {merges ? listed : 0, listed, tries_twice ? listed : 0});
  const InputAnalyzer<I> analyzer(executor, job, true);
  if (merges) merge_counts(executor, job, out.row_offsets, lists[0]);
  analyzer.run(executor, job.terms[0].matrix, lists.spare_counter());
  count_in_tables(executor, job, analyzer.analysis(), merges ? lists[0] : RowList<I>{}, out.row_offsets,
                  lists[1]);
  if (tries_twice)
    count_in_large_tables(executor, job, analyzer.analysis(), lists[1], out.row_offsets, lists[2]);
  const RowList<I>& rest = lists[tries_twice ? 2 : 1];
  if (job.cols <= kBitmapColumns) {
    count_in_bitmaps(executor, job, analyzer.analysis(), rest, out.row_offsets);
  } else {
    bitmap_counts(executor, job, rest, out.row_offsets);
  }
  return counts_to_offsets(executor, out.row_offsets, job.rows, out.base);
}

template <class T, class I>
void numeric_by_thread_groups(const Executor& executor, const OutputRows<I>& job, const TermValues<T>* values,
                              const NumericOutput<T, I>& out) {
  const bool merges = should_merge(job);
  const ClassLimits limits =
      without_rare_classes(ClassLimits::of(executor, job, sizeof(T)), job, out.pattern.nnz);
  const ClassBuffer<I> buffer(executor, job, out.pattern, limits, merges ? max_rows_with_entries(job) : 0);
  const RowClasses<I>& classes = buffer.classes();
  // Only the long rows read masks, and they repay them only if they are most of the work.
  const bool wants_masks = out.columns != nullptr && classes.limits.trie.levels == 1 &&
                           out.pattern.nnz / job.rows >= kMinMeanRowForMasks;
  const InputAnalyzer<I> analyzer(executor, job, wants_masks);
  const NumericJob<OnDevice<T>, I> numeric{job,
                                           input_values(values, job.term_count),
                                           analyzer.analysis(),
                                           buffer.order_faults(),
                                           out.pattern,
                                           out.columns,
                                           on_device(out.values)};
  if (merges)
    merge_entries(executor, job, numeric.inputs, out.pattern, out.columns, numeric.values, buffer.unmerged());
  classify_rows(executor, job, out.pattern, merges ? buffer.unmerged() : RowList<I>{}, classes);
  buffer.examine_inputs(executor, job, analyzer);
  sum_long_classes(executor, numeric, classes);
  sum_in_tables(executor, numeric, classes, merges);
}

#define INSTANTIATE(I)                                                                   \
  template std::int64_t symbolic_by_thread_groups(const Executor&, const OutputRows<I>&, \
                                                  const OffsetsOutput<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                             \
  template void numeric_by_thread_groups(const Executor&, const OutputRows<I>&, const TermValues<T>*, \
                                         const NumericOutput<T, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
