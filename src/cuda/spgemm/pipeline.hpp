// Each output row of a sparse product combines some input rows of B, and each block row of a conversion some
// rows of A. A product takes two walks over its input rows. The symbolic phase counts each output row's
// entries, and the numeric phase gives both their columns and their values. Each row takes the cheapest
// method that can hold it: a thread that merges, a warp with a hash table, or a block with a bitmap.
#pragma once

#include <cstdint>

#include "cuda/common/divisor.hpp"
#include "cuda/runtime/executor.hpp"

namespace gossamer::cuda {

/// Says which rows of `matrix` are the input rows of each output row.
template <class I>
struct Term {
  /// Over all the output rows.
  std::int64_t input_row_count() const {
    return selector.row_offsets != nullptr ? selector.nnz : matrix.rows;
  }

  Pattern<I> matrix;
  /// Its row i lists the input rows of output row i. If it has no offsets, those are the i-th `group` of
  /// rows.
  Pattern<I> selector;
  std::int64_t group = 1;
};

template <class I>
struct OutputRows {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// A second term has no selector and a group of 1.
  Term<I> terms[2];
  int term_count = 0;
  /// An input column, divided by this, is the output column. Only the bitmap stage accepts a divisor other
  /// than 1.
  Divisor column_divisor;
};

/// A term adds (scale * selector value) * matrix value, or without a selector scale * matrix value.
template <class T>
struct TermValues {
  const T* matrix = nullptr;
  const T* selector = nullptr;
  Scalar<T> scale = T(1);
};

/// The arrays of a result whose offsets are known. What is null is not written.
template <class T, class I>
struct NumericOutput {
  Pattern<I> pattern;
  I* columns = nullptr;
  T* values = nullptr;
};

template <class I>
std::int64_t symbolic_by_thread_groups(const Executor& executor, const OutputRows<I>& job,
                                       const OffsetsOutput<I>& out);

/// Writes the values, and first the columns unless out.columns is null. `values` has one element per term.
template <class T, class I>
void numeric_by_thread_groups(const Executor& executor, const OutputRows<I>& job, const TermValues<T>* values,
                              const NumericOutput<T, I>& out);

}  // namespace gossamer::cuda
