// What a Solver learns of its matrix, at the cost of about four products.
#pragma once

#include <string>

#include "gossamer/linear_operator.hpp"

namespace gossamer::detail {

struct MatrixTraits {
  enum class Signs { positive, negative, mixed, some_zero };

  std::int64_t rows = 0;
  std::int64_t nnz = 0;
  bool is_complex = false;
  bool is_finite = true;
  bool is_hermitian = false;
  /// Of the diagonal's real parts.
  Signs diagonal = Signs::mixed;
  /// Then a constant vector is a null vector.
  bool rows_sum_to_zero = false;
  /// The mean of a row's sum over its diagonal. Near 0, a constant vector is nearly a null vector, as in
  /// diffusion. That slows Jacobi down, and is what multigrid builds on. Rows that only fix a boundary value
  /// are left out.
  double relative_row_sum = 0;
  double mean_row_norm = 0;

  bool has_one_sign() const { return diagonal == Signs::positive || diagonal == Signs::negative; }
  std::string text() const;
};

template <class T>
struct Inspection {
  MatrixTraits traits;
  /// For each row a positive weight, which is one over the magnitude of its diagonal if it has one.
  Array<T> weights;
  /// One over each row's 1-norm, or 1 where T cannot hold that.
  Array<T> row_scales;
};

/// `product` is that of `a`, which is square.
template <class T, class I>
Inspection<T> inspect(const Context& context, const CsrView<T, I>& a, const LinearOperator<T>& product);

}  // namespace gossamer::detail
