// Chooses the kernels for A B + D. The input rows of an output row are the rows of B that A's row names, and
// D's own row.
#include "base/kernel_choice.hpp"
#include "cuda/spgemm/kept_slots/kept_slots.hpp"
#include "cuda/spgemm/pipeline.hpp"
#include "cuda/spgemm/split_rows.hpp"
#include "cuda/spgemm/term_lists.hpp"
#include "kernels/spgemm.hpp"

namespace gossamer::cuda {
namespace {

template <class I>
OutputRows<I> output_rows_of(const ProductTerms<Pattern<I>>& terms) {
  OutputRows<I> job{.rows = terms.a.rows, .cols = terms.b.cols};
  if (terms.has_product()) job.terms[job.term_count++] = {terms.b, terms.a};
  if (terms.has_addend()) job.terms[job.term_count++] = {terms.d};
  return job;
}

/// What a plan may keep, given the entries of its operands and result.
template <class I>
std::int64_t memory_allowance(std::int64_t entries, std::size_t value_bytes) {
  constexpr std::int64_t kSpareBytes = 48 << 20;
  return entries * static_cast<std::int64_t>(sizeof(I) + value_bytes) * 3 / 2 + kSpareBytes;
}

template <class I>
std::string_view choose_spgemm(const Executor& executor, const OutputRows<I>& job,
                               const ProductAnalysis* analysis = nullptr) {
  const bool has_lists = dynamic_cast<const TermLists*>(analysis) != nullptr;
  return detail::choose_kernel(
      executor, "spgemm",
      {{"split_rows", can_split_rows(job), should_use_split_rows(job),
        "A has very long rows and the product has few columns"},
       {"term_lists", has_lists, true, "the plan has listed the terms of each entry"},
       {"kept_slots", analysis != nullptr && !has_lists, true, "the plan knows where each product goes"},
       {"thread_groups", true, true, "it suits rows of any length"}});
}

template <class T, class I>
void numeric_phase(const Executor& executor, const ProductTerms<CsrView<T, I>>& terms,
                   const Scaling<T>& scaling, const NumericOutput<T, I>& out,
                   const ProductAnalysis* analysis) {
  const TermValues<T> values[] = {{terms.b.values, terms.a.values, scaling.alpha},
                                  {terms.d.values, nullptr, scaling.beta}};
  const OutputRows<I> job = output_rows_of(detail::pattern_of(terms));
  const std::string_view kernel = choose_spgemm(executor, job, analysis);
  if (kernel == "split_rows") return numeric_by_split_rows(executor, job, values, out);
  if (kernel == "term_lists" && analysis != nullptr)
    return values_by_term_lists(executor, values[0], static_cast<const TermLists&>(*analysis), out.values);
  if (kernel == "kept_slots" && analysis != nullptr)
    return values_by_kept_slots(executor, values[0], out, *analysis);
  numeric_by_thread_groups(executor, job, terms.has_product() ? values : values + 1, out);
}

}  // namespace

template <class I>
std::int64_t spgemm_symbolic(const Executor& executor, const ProductTerms<Pattern<I>>& terms,
                             const OffsetsOutput<I>& c) {
  const OutputRows<I> job = output_rows_of(terms);
  return choose_spgemm(executor, job) == "split_rows" ? symbolic_by_split_rows(executor, job, c)
                                                      : symbolic_by_thread_groups(executor, job, c);
}

template <class T, class I>
void spgemm_numeric(const Executor& executor, const ProductTerms<CsrView<T, I>>& terms,
                    const Scaling<T>& scaling, const EntriesOutput<T, I>& c) {
  const Pattern<I> pattern{terms.a.rows, terms.b.cols, c.nnz, c.row_offsets, c.column_indices, c.base};
  numeric_phase(executor, terms, scaling, {pattern, c.column_indices, c.values}, nullptr);
}

template <class I>
std::shared_ptr<const ProductAnalysis> spgemm_analyze(const Executor& executor, const Context& context,
                                                      const ProductTerms<Pattern<I>>& terms,
                                                      const Pattern<I>& c, std::size_t value_bytes) {
  const OutputRows<I> job = output_rows_of(terms);
  if (!terms.has_product() || terms.has_addend() || (can_split_rows(job) && should_use_split_rows(job)))
    return nullptr;
  const std::int64_t allowance = memory_allowance<I>(terms.a.nnz + terms.b.nnz + c.nnz, value_bytes);
  if (executor.settings().kernel != "kept_slots") {
    if (auto lists = list_terms(executor, context, job.terms[0], c, allowance)) return lists;
  }
  return keep_slots(executor, context, job, c, allowance);
}

template <class T, class I>
void spgemm_values(const Executor& executor, const ProductTerms<CsrView<T, I>>& terms,
                   const Scaling<T>& scaling, const Pattern<I>& c, T* values,
                   const ProductAnalysis* analysis) {
  numeric_phase(executor, terms, scaling, {c, nullptr, values}, analysis);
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

}  // namespace gossamer::cuda
