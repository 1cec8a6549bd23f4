// Analyses a matrix for products with vectors, and chooses their kernel.
#include "base/kernel_choice.hpp"
#include "cuda/common/entries.cuh"
#include "cuda/primitives/transpose.hpp"
#include "cuda/spmv/analysis.cuh"
#include "cuda/spmv/kernels.hpp"
#include "kernels/primitives.hpp"
#include "kernels/spmv.hpp"

namespace gossamer::cuda {

static std::string_view reason_for(ValueSource source) {
  if (source == ValueSource::equal) return "the plan has found all values equal";
  if (source == ValueSource::codes) return "the plan has found so few values that a byte names each";
  return "the plan has found an order in which rows share elements of x";
}

/// The transposed product by atomic additions, whose order differs from run to run.
template <class T, class I>
void scatter_columns(const Executor& executor, const SparseOperand<T, I>& a, const T* x, T* y,
                     const Scaling<T>& scaling) {
  scale_dense(executor, vector_view(y, a.rows()), scaling.beta);
  const auto entries = entries_of(a);
  const auto deferred = on_device(scaling);
  const auto* input = on_device(x);
  auto* output = on_device(y);
  for_each_entry(executor, detail::pattern_of(a.stored), [=] __device__(I row, I entry) {
    const auto epilogue = deferred.get();
    if (epilogue.changes_nothing()) return;
    add_atomically(output + entries.column(entry),
                   scaled(epilogue.alpha, entries.value(entry) * load_constant(input + row)));
  });
}

template <class T, class I>
std::string_view choose_spmv(const Executor& executor, const SparseOperand<T, I>& operand,
                             const Analysis* analysis) {
  using namespace spmv_tuning;
  if (operand.transposed) {
    // Otherwise the sums would take more memory than a transposed copy.
    const bool is_crowded = operand.stored.nnz >= operand.rows();
    return detail::choose_kernel(
        executor, "spmv",
        {{"scatter", !executor.reproducible(), true, "the context allows atomic additions in any order"},
         {"fixed_point", true, is_crowded, "sums of integers are the same in any order"},
         {"transpose", true, true, "sums keep a fixed order only along stored rows"}});
  }
  const CsrView<T, I>& a = operand.stored;
  const std::int64_t mean_length = a.nnz / a.rows;
  const bool is_small = a.nnz + a.rows <= kSmallEntries;
  const auto* plan = dynamic_cast<const SpmvAnalysis<T, I>*>(analysis);
  const bool has_cached_x = plan != nullptr && plan->cached_x;
  const bool has_short_columns = plan != nullptr && plan->short_columns;
  const std::string_view why_cached_x = has_cached_x ? reason_for(plan->cached_x->table.source) : "";
  return detail::choose_kernel(
      executor, "spmv",
      {{"cached_x", has_cached_x, true, why_cached_x},
       {"row_split", true,
        is_small && std::min(a.cols, a.nnz) <= kSmallCols &&
            mean_length <= kEntriesWorthALaunch / kBlockWarps,
        analysis != nullptr && plan == nullptr
            ? "the product is too small to repay a second launch; the plan has listed the long rows"
            : "the product is too small to repay a second launch"},
       {"row_split", true,
        !is_small && mean_length >= kShortestFullRow && mean_length * kWarpSize >= a.cols &&
            a.rows >= kWarpSize * executor.properties().sm_count,
        "rows fill so much of the width that none is many times longer than the mean"},
       {"merge_path", true, plan != nullptr && plan->has_equal_values,
        "rows may differ widely in length; the plan has found all values equal"},
       {"merge_path", true, has_short_columns,
        "rows may differ widely in length; the plan has 16-bit column indices"},
       {"merge_path", true, plan != nullptr && plan->popular_columns,
        "rows may differ widely in length; the plan has found popular columns"},
       {"merge_path", true, plan != nullptr,
        "rows may differ widely in length; the plan has found the tiles"},
       {"merge_path", true, true, "rows may differ widely in length"}});
}

template <class T, class I>
std::shared_ptr<const Analysis> analyze_spmv(const Executor& executor, const PlanInput<T, I>& input) {
  if (input.options.width > 1 || input.is_brief() || executor.capturing()) return nullptr;
  if (executor.settings().kernel != "cached_x" &&
      choose_spmv<T, I>(executor, {input.a}, nullptr) == "row_split")
    return find_long_rows(executor, input.context, detail::pattern_of(input.a));
  return std::make_shared<SpmvAnalysis<T, I>>(executor, input);
}

template <class T, class I>
void spmv(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis, const T* x, T* y,
          const Scaling<T>& scaling) {
  const std::string_view kernel = choose_spmv(executor, a, analysis);
  if (kernel == "scatter") return scatter_columns(executor, a, x, y, scaling);
  if (kernel == "transpose")
    return spmv(executor, Transposed<T, I>(executor, a).operand(), nullptr, x, y, scaling);
  if (kernel == "fixed_point") return spmv_fixed_point(executor, a, x, y, scaling);
  // A context that forces a kernel may come with a plan that was made for the other.
  if (kernel == "row_split")
    return spmv_row_split(executor, a, dynamic_cast<const LongRows<I>*>(analysis), x, y, scaling);
  const auto* plan = dynamic_cast<const SpmvAnalysis<T, I>*>(analysis);
  if constexpr (!is_complex<T>) {
    if (kernel == "cached_x") {
      return spmv_cached_x(executor, *plan->cached_x, a.stored.values, vector_view(x, a.cols()),
                           vector_view(y, a.rows()), scaling);
    }
  }
  spmv_merge_path(executor, a, plan, x, y, scaling);
}

#define INSTANTIATE(T, I)                                                                              \
  template std::shared_ptr<const Analysis> analyze_spmv(const Executor&, const PlanInput<T, I>&);      \
  template std::string_view choose_spmv(const Executor&, const SparseOperand<T, I>&, const Analysis*); \
  template void spmv(const Executor&, const SparseOperand<T, I>&, const Analysis*, const T*, T*,       \
                     const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
