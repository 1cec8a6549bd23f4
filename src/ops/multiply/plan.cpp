#include "gossamer/plan.hpp"

#include <fmt/core.h>

#include "base/checks.hpp"
#include "base/graph_share.hpp"
#include "gossamer/error.hpp"
#include "gossamer/kernel_log.hpp"
#include "kernels/spmm.hpp"
#include "kernels/spmv.hpp"
#include "ops/dispatch.hpp"
#include "ops/multiply/cluster_rows.hpp"
#include "ops/multiply/plan_state.hpp"
#include "ops/primitives.hpp"

namespace gossamer {
namespace detail {
namespace {

/// Clustering takes about as long as ten products with a vector, and saves a part of each.
constexpr std::int64_t kMinColumnsToCluster = 50;

template <class T, class I>
const I* row_order_of(const Context& context, PlanState<T, I>& state) {
  const PlanOptions& options = state.options;
  if (options.products > 0 &&
      options.products < ceil_div(kMinColumnsToCluster, std::max<std::int64_t>(options.width, 1)))
    return nullptr;
  if (!state.row_order)
    state.row_order =
        std::make_shared<const Array<I>>(cluster_rows(context, pattern_of(state.pattern().stored)));
  return state.row_order->data();
}

/// Completes a state whose pattern is ready. An analysis of an earlier state is kept if it is still true.
template <class T, class I>
std::shared_ptr<const PlanState<T, I>> take_values(const Context& context, PlanState<T, I> state,
                                                   const std::shared_ptr<const PlanState<T, I>>& earlier) {
  SparseOperand<T, I> rows = state.pattern();
  const PlanOptions& options = state.options;
  if (options.constant_values) {
    std::optional<Array<T>> gathered;
    rows = state.present(context, gathered);
    state.constant = std::move(gathered);
  }
  const PlanInput<T, I> input{context, rows.stored, options,
                              [&] { return column_reuse(context, pattern_of(rows.stored)); },
                              [&] { return row_order_of(context, state); }};
  const auto is_due = [&](const std::shared_ptr<const Analysis>& analysis) {
    return earlier ? analysis && analysis->holds_values() : rows.stored.nnz > 0;
  };
  dispatch(context, [&](const auto& executor) {
    if (is_due(state.spmv_analysis)) state.spmv_analysis = analyze_spmv(executor, input);
    if (is_due(state.spmm_analysis)) state.spmm_analysis = analyze_spmm(executor, input, state.spmv_analysis);
  });
  return GraphShare::make(context, std::move(state), earlier);
}

}  // namespace

template <class T, class I>
SparseOperand<T, I> PlanState<T, I>::pattern() const {
  SparseOperand<T, I> rows = operand;
  if (!transposed) return rows;
  return {{operand.rows(), operand.cols(), operand.stored.nnz, transposed->row_offsets.data(),
           transposed->column_indices.data()},
          false,
          operand.conjugated};
}

template <class T, class I>
SparseOperand<T, I> PlanState<T, I>::present(const Context& where, std::optional<Array<T>>& gathered) const {
  SparseOperand<T, I> rows = pattern();
  if (transposed && !constant) {
    gather(where, operand.stored.values, transposed->sources.data(), rows.stored.nnz,
           gathered.emplace(where, rows.stored.nnz).data());
  }
  if (transposed) rows.stored.values = (constant ? constant : gathered).value().data();
  return rows;
}

}  // namespace detail

template <ValueType T, IndexType I>
Plan<T, I>::Plan(const Context& context, const SparseOperand<T, I>& a, PlanOptions options) {
  detail::check_sparse(context, a.stored, "A");
  if (options.width < 0 || options.products < 0) {
    throw InvalidArgument(
        fmt::format("a plan cannot expect {} products of width {}", options.products, options.width));
  }
  detail::PlanState<T, I> state{context, options, a};
  if (a.transposed)
    state.transposed =
        std::make_shared<const detail::TransposedPattern<I>>(context, detail::pattern_of(a.stored));
  state_ = detail::take_values<T, I>(context, std::move(state), nullptr);
}

template <ValueType T, IndexType I>
std::int64_t Plan<T, I>::rows() const {
  return state_->operand.rows();
}

template <ValueType T, IndexType I>
std::int64_t Plan<T, I>::cols() const {
  return state_->operand.cols();
}

template <ValueType T, IndexType I>
void Plan<T, I>::update_values(const Context& context, const T* values) {
  const detail::PlanState<T, I>& old = *state_;
  detail::check_same_device(context, old.context, "the plan");
  SparseOperand<T, I> operand = old.operand;
  if (values != nullptr) operand.stored.values = values;
  if (!old.options.constant_values && operand.stored.values == old.operand.stored.values) return;
  state_ = detail::take_values<T, I>(context,
                                     {old.context, old.options, operand, old.transposed, std::nullopt,
                                      old.row_order, old.spmv_analysis, old.spmm_analysis},
                                     state_);
}

template <ValueType T, IndexType I>
std::string Plan<T, I>::explain(std::int64_t width, Layout layout) const {
  if (width < 1) throw InvalidArgument(fmt::format("a product cannot have {} columns", width));
  const SparseOperand<T, I> a = state_->pattern();
  if (a.stored.nnz == 0) return "no kernel runs, because the matrix has no entries\n";
  const auto dense = [&](std::int64_t height) {
    return layout == Layout::row_major ? row_major_view<T>(nullptr, height, width)
                                       : column_major_view<T>(nullptr, height, width);
  };
  const KernelLog log;
  detail::dispatch(state_->context, [&](const auto& executor) {
    const detail::Analysis* analysis = state_->analysis(width);
    if (width == 1) return choose_spmv(executor, a, analysis);
    return choose_spmm(executor, a, analysis, DenseView<const T>(dense(cols())), dense(rows()));
  });
  return log.text();
}

#define INSTANTIATE(T, I)                  \
  template struct detail::PlanState<T, I>; \
  template class Plan<T, I>;
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer
