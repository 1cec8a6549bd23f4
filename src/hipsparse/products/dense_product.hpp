// The last phases of every product with a dense result.
#pragma once

#include "gossamer/multiply.hpp"
#include "hipsparse/handle.hpp"

namespace gossamer::hipsparse {

/// What C = alpha A B + beta C takes beside A, unchecked.
template <class T>
struct DenseArguments {
  const T* alpha;
  DenseView<const T> b;
  const T* beta;
  DenseView<T> c;
};

template <class T>
Scaling<T> scaling_of(const Handle& handle, const DenseArguments<T>& dense) {
  return {handle.scalar(dense.alpha, "alpha"), handle.scalar(dense.beta, "beta")};
}

/// Host scalars alpha == 0 and beta == 1, with which the dense operands go unchecked.
template <class T>
bool changes_nothing(const Scaling<T>& scaling) {
  return scaling.alpha.address() == nullptr && scaling.alpha.value() == T(0) && scaling.beta.value() == T(1);
}

template <class Operand, class T>
void check_operands(const Handle& handle, const Operand& a, const DenseView<const T>& b,
                    const DenseView<T>& c) {
  required(c.data, "the dense output");
  if (b.rows > 0) require(required(b.data, "the dense input") != c.data, "the dense input", "is the output");
  handle.check_indices(a, "A");
}

template <class Operand, class T>
void submit_product(const Handle& handle, const Operand& a, const DenseView<const T>& b,
                    const DenseView<T>& c, const Scaling<T>& scaling) {
  check_operands(handle, a, b, c);
  handle.submit([=](const Context& context) { multiply(context, a, b, c, scaling); });
}

/// C = beta C, which is all that a product with an empty matrix does. Neither alpha nor B is examined.
template <class T>
void submit_empty_product(const Handle& handle, const DenseArguments<T>& dense) {
  if (dense.c.rows == 0 || dense.c.cols == 0) return;
  // Transposed, since a matrix without stored rows needs no row pointers.
  const auto no_columns = transposed(CsrView<T>{.rows = 0, .cols = dense.c.rows});
  submit_product(handle, no_columns, column_major_view<const T>(nullptr, 0, dense.c.cols), dense.c,
                 {.beta = handle.scalar(dense.beta, "beta")});
}

}  // namespace gossamer::hipsparse
