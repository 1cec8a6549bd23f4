// The kernels behind spmv. Only the last takes a transposed A.
#pragma once

#include "cuda/runtime/executor.hpp"
#include "gossamer/array.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

template <class T, class I>
struct SpmvAnalysis;

/// For any matrix. `plan` may be null.
template <class T, class I>
void spmv_merge_path(const Executor& executor, const SparseOperand<T, I>& a, const SpmvAnalysis<T, I>* plan,
                     const T* x, T* y, const Scaling<T>& scaling);

/// What a plan keeps for spmv_row_split: the rows that take a whole warp.
template <class I>
struct LongRows final : detail::Analysis {
  LongRows(Array<I> list, int used) : rows(std::move(list)), count(used) {}

  bool holds_values() const override { return false; }

  Array<I> rows;
  int count;
};

/// Null where there are none. It waits.
template <class I>
std::shared_ptr<const LongRows<I>> find_long_rows(const Executor& executor, const Context& context,
                                                  const Pattern<I>& a);

/// No scratch and no search, but no row is shared between blocks. `plan` may be null.
template <class T, class I>
void spmv_row_split(const Executor& executor, const SparseOperand<T, I>& a, const LongRows<I>* plan,
                    const T* x, T* y, const Scaling<T>& scaling);

/// A transposed A, read in its stored order. The scratch is about five times the size of y.
template <class T, class I>
void spmv_fixed_point(const Executor& executor, const SparseOperand<T, I>& a, const T* x, T* y,
                      const Scaling<T>& scaling);

}  // namespace gossamer::cuda
