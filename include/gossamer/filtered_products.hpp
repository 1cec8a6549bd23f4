// Sparse products of which only some entries are wanted. The whole product is never stored, so memory is in
// proportion to the operands and the result. Results have sorted rows without duplicates. Where the operands
// are like that too, a value adds its terms in the same order as multiply() does. Each waits for the stream.
#pragma once

#include <cstdint>

#include "gossamer/operands.hpp"

namespace gossamer {

struct FilterOptions {
  /// Promises that every operand's rows are sorted and free of duplicates, which saves a check and a wait.
  bool canonical = false;
};

namespace detail {

/// A pattern, as a matrix whose values are null.
template <class I>
using Mask = SparseOperand<float, I>;

template <class T, class I>
Mask<I> mask_of(const SparseOperand<T, I>& matrix) {
  const CsrView<T, I>& m = matrix.stored;
  return {{m.rows, m.cols, m.nnz, m.row_offsets, m.column_indices, nullptr, m.base, m.memory},
          matrix.transposed};
}

template <class T, class I>
CsrMatrix<T, I> multiply_masked(const Context& context, const SparseOperand<T, I>& a,
                                const SparseOperand<T, I>& b, const Mask<I>& mask, FilterOptions options);
template <class T, class I>
CsrMatrix<T, I> multiply_top_k(const Context& context, const SparseOperand<T, I>& a,
                               const SparseOperand<T, I>& b, std::int64_t k, FilterOptions options);
template <class T, class I>
CsrMatrix<T, I> top_k(const Context& context, const SparseOperand<T, I>& a, std::int64_t k,
                      FilterOptions options);

}  // namespace detail

/// The entries of A B at which `mask` has an entry too. The mask's values are not read, and may have any
/// type.
template <SparseLike A, SparseLike B, SparseLike M>
auto multiply_masked(const Context& context, const A& a, const B& b, const M& mask,
                     FilterOptions options = {}) {
  return detail::multiply_masked(context, detail::sparse_operand(a), detail::sparse_operand(b),
                                 detail::mask_of(detail::sparse_operand(mask)), options);
}

/// The k largest entries in each row of the real product A B. Absent cells do not compete, NaN is the largest
/// value, and of equal values the one in the first column wins.
template <SparseLike A, SparseLike B>
requires std::floating_point<detail::ValueOf<A>>
auto multiply_top_k(const Context& context, const A& a, const B& b, std::int64_t k,
                    FilterOptions options = {}) {
  return detail::multiply_top_k(context, detail::sparse_operand(a), detail::sparse_operand(b), k, options);
}

/// The k largest entries in each row of a real matrix, by the same rules.
template <SparseLike A>
requires std::floating_point<detail::ValueOf<A>>
auto top_k(const Context& context, const A& a, std::int64_t k, FilterOptions options = {}) {
  return detail::top_k(context, detail::sparse_operand(a), k, options);
}

}  // namespace gossamer
