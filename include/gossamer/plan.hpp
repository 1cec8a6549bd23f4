// Plans analyse patterns once, for many products. A plan refers to its matrices' arrays: they must outlive
// it, and their indices must not change. Copies of a plan are cheap, and threads may share one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "gossamer/operands.hpp"

namespace gossamer {

namespace detail {
template <class T, class I>
struct PlanState;
template <class T, class I>
struct ProductPlanState;
}  // namespace detail

struct PlanOptions {
  /// A promise that the values will not change either, so the plan may keep them in the order it likes best.
  /// Plan::update_values() is the one way to change them.
  bool constant_values = false;
  /// Hints, by which a Plan leaves out analysis that would not pay: the columns of the dense operands, and
  /// the number of products. 0 means unknown. Products of any width and number still work.
  std::int64_t width = 0;
  std::int64_t products = 0;
};

/// For products of one sparse matrix with dense operands.
template <ValueType T, IndexType I = std::int32_t>
class Plan {
 public:
  using value_type = T;
  using index_type = I;

  Plan(const Context& context, const SparseOperand<T, I>& a, PlanOptions options = {});

  std::int64_t rows() const;
  std::int64_t cols() const;

  /// Takes up the present values of the matrix, or those of another array in the same order, and keeps the
  /// work that depends on the pattern alone. Copies of this plan do not change.
  void update_values(const Context& context, const T* values = nullptr);

  /// Names the kernel that a product with this many dense columns takes, and says why.
  std::string explain(std::int64_t width = 1, Layout layout = Layout::row_major) const;

  /// For the library's own layers; not part of the stable API.
  const std::shared_ptr<const detail::PlanState<T, I>>& state() const { return state_; }

 private:
  std::shared_ptr<const detail::PlanState<T, I>> state_;
};

/// For a product of two sparse matrices whose values change: it keeps the result's pattern.
template <ValueType T, IndexType I = std::int32_t>
class ProductPlan {
 public:
  using value_type = T;
  using index_type = I;

  ProductPlan(const Context& context, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b);

  std::int64_t rows() const;
  std::int64_t cols() const;
  std::int64_t nnz() const;

  /// For the library's own layers; not part of the stable API.
  const std::shared_ptr<const detail::ProductPlanState<T, I>>& state() const { return state_; }

 private:
  std::shared_ptr<const detail::ProductPlanState<T, I>> state_;
};

template <SparseLike A>
Plan<detail::ValueOf<A>, detail::IndexOf<A>> plan(const Context& context, const A& a,
                                                  PlanOptions options = {}) {
  return {context, detail::sparse_operand(a), options};
}

template <SparseLike A, SparseLike B>
ProductPlan<detail::ValueOf<A>, detail::IndexOf<A>> plan(const Context& context, const A& a, const B& b) {
  return {context, detail::sparse_operand(a), detail::sparse_operand(b)};
}

}  // namespace gossamer
