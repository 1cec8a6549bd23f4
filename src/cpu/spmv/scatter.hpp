#pragma once

#include "cpu/common/row_product.hpp"

namespace gossamer::cpu {

/// y = alpha A x + beta y for a transposed A. Each band of stored rows sums into a vector of its own, and
/// these are added in order. The bands follow from the pattern alone, so the threads do not change the bits.
template <class T, class I>
void spmv_scatter(const Executor& executor, const SparseOperand<T, I>& a, const T* x, T* y,
                  const Epilogue<T>& epilogue);

}  // namespace gossamer::cpu
