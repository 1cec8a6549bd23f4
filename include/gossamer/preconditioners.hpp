// Preconditioners for the iterative solvers, beside those of multigrid.hpp. Each keeps copies of what it
// needs of A. Making one validates the indices and waits for the stream. Applying one never waits.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "gossamer/linear_operator.hpp"
#include "gossamer/solve.hpp"

namespace gossamer {

/// The order in which an incomplete factorisation eliminates the rows.
enum class Ordering {
  /// As they are numbered. This usually takes fewest iterations, but each row may wait for the one before.
  natural,
  /// In a few groups, or colours, whose rows do not depend on each other. This suits a GPU.
  multicolor
};

/// Incomplete factors of A with its rows and columns reordered, and their inverse as a preconditioner for A.
template <ValueType T, IndexType I = std::int32_t>
struct IncompleteFactors {
  /// What ilu0() or ic0() gives for the reordered matrix.
  CsrMatrix<T, I> factors;
  /// Row and column k of that matrix are row and column order[k] of A. It is empty for the natural ordering.
  Array<I> order;
  /// As CholeskyFactor::shift(), or 0 for ILU(0).
  double shift;
  LinearOperator<T> inverse;

  operator LinearOperator<T>() const { return inverse; }
};

namespace detail {
template <class T, class I>
LinearOperator<T> jacobi(const Context& context, const SparseOperand<T, I>& a, int block_size);
template <class T, class I>
IncompleteFactors<T, I> ordered_ilu0(const Context& context, const SparseOperand<T, I>& a, Ordering ordering,
                                     const std::optional<PivotBoost<T>>& boost);
template <class T, class I>
IncompleteFactors<T, I> ordered_ic0(const Context& context, const SparseOperand<T, I>& a, Ordering ordering,
                                    std::optional<double> shift);
}  // namespace detail

/// The inverse of A's diagonal, or of the square blocks along it, of which the last may be smaller. A block
/// has at most 256 rows. Throws PivotError for a block that is singular or not finite.
template <SparseLike A>
auto jacobi(const Context& context, const A& a, int block_size = 1) {
  return detail::jacobi(context, detail::sparse_operand(a), block_size);
}

/// ILU(0) as a preconditioner. Errors are those of ilu0() in solve.hpp, and name the rows of A itself.
template <SparseLike A>
auto ilu0(const Context& context, const A& a, Ordering ordering,
          const std::optional<PivotBoost<detail::ValueOf<A>>>& boost = {}) {
  return detail::ordered_ilu0(context, detail::sparse_operand(a), ordering, boost);
}

/// IC(0) as a preconditioner, from the lower triangle of A. Errors are as for ilu0() above.
template <SparseLike A>
auto ic0(const Context& context, const A& a, Ordering ordering, std::optional<double> shift = {}) {
  return detail::ordered_ic0(context, detail::sparse_operand(a), ordering, shift);
}

/// The inverse of the matrix whose rows and columns, taken in `order`, are `lower` times `upper`. An empty
/// order is the natural one. Throws PivotError as a TriangularPlan does.
template <class T, class I>
LinearOperator<T> invert_factors(const Context& context, const TriangularOperand<T, I>& lower,
                                 const TriangularOperand<T, I>& upper,
                                 ArrayView<const std::type_identity_t<I>> order = {});

}  // namespace gossamer
