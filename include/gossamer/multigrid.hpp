// Algebraic multigrid by smoothed aggregation: a preconditioner for the matrices of diffusion, elasticity and
// graphs, with which a solver's count of iterations hardly grows with the size of the problem.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "gossamer/linear_operator.hpp"
#include "gossamer/solve.hpp"

namespace gossamer {

namespace detail {
template <class T>
struct MultigridState;
}  // namespace detail

enum class Smoother {
  /// A polynomial that is fitted to an estimate of the largest eigenvalue. On a level that is far from
  /// Hermitian, damped Jacobi sweeps take its place.
  chebyshev,
  /// Jacobi sweeps that divide by the sum of each row's magnitudes. They are weaker, but need no estimate.
  l1_jacobi
};

template <ValueType T>
struct AmgOptions {
  /// Up to 16 columns that A maps to nearly 0, such as the rigid-body motions of an elastic solid. Without
  /// any, there is a constant vector for each unknown of a node.
  DenseView<const T> near_null_space{};
  /// The unknowns of each node, which are numbered consecutively. There are at most 16. With 0,
  /// their number is read from the pattern.
  int block_size = 0;
  Smoother smoother = Smoother::chebyshev;
  /// The degree of the polynomial or the number of sweeps, up to 8, before and after each coarse correction.
  /// 0 lets the library choose.
  int degree = 0;
};

/// The size of the matrix on one level.
struct MultigridLevel {
  std::int64_t rows;
  std::int64_t nnz;
};

/// One V-cycle, which approximates the inverse of A. It is Hermitian and positive definite if A is Hermitian
/// and positive definite or semidefinite. It keeps copies of what it needs of A. Copies of it are cheap, and
/// threads may share one.
template <ValueType T>
class Multigrid {
 public:
  using value_type = T;

  /// Validates the indices, and waits for the stream. Throws PivotError for a row that is not finite, or that
  /// has a zero on the diagonal and other values beside it. Throws IndexOverflow where A or a product made
  /// from it has 2^31 entries or more.
  template <IndexType I>
  Multigrid(const Context& context, const SparseOperand<T, I>& a, const AmgOptions<T>& options = {});

  std::int64_t rows() const;
  /// As it was given or found.
  int block_size() const;
  /// From the finest to the coarsest.
  std::vector<MultigridLevel> levels() const;

  /// Takes up the values of a matrix with A's pattern, and keeps the aggregates and every pattern. Copies of
  /// this object, and operators made from it, do not change. Nor does this one, if the call throws.
  template <SparseLike A>
  void update_values(const Context& context, const A& a) {
    update(context, detail::sparse_operand(a));
  }

  /// The cycle, with work vectors of its own from `context`, so that it neither allocates nor waits. Such an
  /// operator and its copies therefore serve one call at a time.
  LinearOperator<T> as_operator(const Context& context) const;
  /// The same, from the context of the set-up.
  operator LinearOperator<T>() const;

  /// The conjugate transpose of the cycle, made of transposed copies of its matrices. Its values cannot be
  /// updated.
  Multigrid adjoint(const Context& context) const;

 private:
  template <class I>
  void update(const Context& context, const SparseOperand<T, I>& a);

  std::shared_ptr<const detail::MultigridState<T>> state_;
};

template <SparseLike A>
auto amg(const Context& context, const A& a, const AmgOptions<detail::ValueOf<A>>& options = {}) {
  return Multigrid<detail::ValueOf<A>>(context, detail::sparse_operand(a), options);
}

}  // namespace gossamer
