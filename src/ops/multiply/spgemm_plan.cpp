// ProductPlan: a sparse product whose values are computed again and again.
#include <fmt/core.h>

#include "base/checks.hpp"
#include "base/graph_share.hpp"
#include "gossamer/error.hpp"
#include "gossamer/multiply.hpp"
#include "gossamer/plan.hpp"
#include "ops/multiply/sparse_factors.hpp"
#include "ops/multiply/spgemm.hpp"

namespace gossamer {

template <class T, class I>
struct detail::ProductPlanState {
  SparseFactors<T, I> factors;
  Array<I> row_offsets;
  Array<I> column_indices;
  std::shared_ptr<const ProductAnalysis> analysis;
};

template <ValueType T, IndexType I>
ProductPlan<T, I>::ProductPlan(const Context& context, const SparseOperand<T, I>& a,
                               const SparseOperand<T, I>& b) {
  detail::check_sparse(context, a.stored, "A");
  detail::check_sparse(context, b.stored, "B");
  detail::check_inner_sizes({a.rows(), a.cols()}, {b.rows(), b.cols()});
  detail::SparseFactors<T, I> factors(context, a, b);
  const auto plain_a = factors.a().snapshot(context);
  const auto plain_b = factors.b().snapshot(context);
  const detail::ProductTerms<CsrView<T, I>> terms{plain_a.view, plain_b.view, {}};

  Array<I> offsets(context, a.rows() + 1);
  const std::int64_t nnz = detail::product_offsets<I>(context, detail::pattern_of(terms), {offsets.data()});
  Array<I> columns(context, nnz);
  Array<T> unused_values(context, nnz);
  detail::product_entries<T, I>(context, terms, {},
                                {nnz, offsets.data(), columns.data(), unused_values.data()});
  auto analysis = detail::analyze_product<T, I>(context, terms,
                                                {a.rows(), b.cols(), nnz, offsets.data(), columns.data()});
  state_ = detail::GraphShare::make(
      context, detail::ProductPlanState<T, I>{std::move(factors), std::move(offsets), std::move(columns),
                                              std::move(analysis)});
}

template <ValueType T, IndexType I>
std::int64_t ProductPlan<T, I>::rows() const {
  return state_->factors.a().operand().rows();
}

template <ValueType T, IndexType I>
std::int64_t ProductPlan<T, I>::cols() const {
  return state_->factors.b().operand().cols();
}

template <ValueType T, IndexType I>
std::int64_t ProductPlan<T, I>::nnz() const {
  return state_->column_indices.size();
}

template <class T, class I>
void multiply(const Context& context, const ProductPlan<T, I>& product, CsrMatrix<T, I>& c) {
  const auto& state = *product.state();
  detail::check_same_device(context, state.row_offsets.context(), "the plan");
  detail::check_same_device(context, c.context(), "C");
  if (c.rows() != product.rows() || c.cols() != product.cols() || c.nnz() != product.nnz()) {
    throw InvalidArgument(
        fmt::format("C is {} x {} with {} entries, but the planned product is {} x {} with {}", c.rows(),
                    c.cols(), c.nnz(), product.rows(), product.cols(), product.nnz()));
  }
  if (c.nnz() == 0) return;
  context.executor().keep_with_graph(product.state());
  const auto csr_a = state.factors.a().snapshot(context);
  const auto csr_b = state.factors.b().snapshot(context);
  if (c.values().data() == csr_a.view.values || c.values().data() == csr_b.view.values) {
    throw InvalidArgument("C is an operand of the planned product; they must not overlap");
  }
  const detail::ProductTerms<CsrView<T, I>> terms{csr_a.view, csr_b.view, {}};
  const detail::Pattern<I> pattern{c.rows(), c.cols(), c.nnz(), state.row_offsets.data(),
                                   state.column_indices.data()};
  detail::product_values<T, I>(context, terms, {}, pattern, c.mutable_values(), state.analysis.get());
}

template <class T, class I>
CsrMatrix<T, I> multiply(const Context& context, const ProductPlan<T, I>& product) {
  const auto& state = *product.state();
  CsrMatrix<T, I> c(product.rows(), product.cols(), state.row_offsets.to(context),
                    state.column_indices.to(context), Array<T>(context, product.nnz()));
  multiply(context, product, c);
  return c;
}

#define INSTANTIATE(T, I)                                                             \
  template class ProductPlan<T, I>;                                                   \
  template void multiply(const Context&, const ProductPlan<T, I>&, CsrMatrix<T, I>&); \
  template CsrMatrix<T, I> multiply(const Context&, const ProductPlan<T, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer
