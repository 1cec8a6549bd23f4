// One round of the sparse LU, in the terms of portable/lu/rounds.hpp. W is double or complex double.
#pragma once

#include <optional>

#include "gossamer/matrices.hpp"

namespace gossamer::detail::lu {

template <class W>
using Matrix = CsrMatrix<W, int>;

/// What is left to eliminate. It is canonical, and has a column more than rows for each dependent row so far.
template <class W>
struct Remainder {
  Matrix<W> a;
  /// The column of each row's diagonal entry, or -1.
  Array<int> diagonals;
};

/// What a solve needs of a round.
template <class W>
struct Round {
  /// The inverse of D, from A's rows to its columns.
  Matrix<W> inverse;
  /// -E, and the row of A that each of its rows was.
  Matrix<W> coupling;
  Array<int> old_rows;
  Matrix<W> prolongation;

  std::int64_t nnz() const { return inverse.nnz() + coupling.nnz() + prolongation.nnz(); }
};

/// A round whose Schur complement has yet to be formed.
template <class W>
struct Split {
  Round<W> round;
  /// [E C]
  Matrix<W> remaining;
  Array<int> diagonals;
};

/// Of a remainder that has rows. At least one of them is a pivot's, or dependent. It waits.
template <class W>
Split<W> split_at_pivots(const Context& context, const Remainder<W>& remainder);

/// Empty if it would have more than `limit` entries. It waits.
template <class W>
std::optional<Matrix<W>> schur_complement(const Context& context, const Split<W>& split, std::int64_t limit);

}  // namespace gossamer::detail::lu
