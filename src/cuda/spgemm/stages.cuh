// The kernels behind pipeline.hpp.
#pragma once

#include "cuda/spgemm/classes.cuh"
#include "cuda/spgemm/input_analysis.cuh"
#include "cuda/spgemm/input_rows.cuh"
#include "cuda/spgemm/row_lists.cuh"

namespace gossamer::cuda {

// A thread per row, for few, short and sorted input rows. These see every row, and list those that they leave
// to the later stages.

template <class I>
void merge_counts(const Executor& executor, const OutputRows<I>& job, I* counts, const RowList<I>& left);
/// `columns` may be null.
template <class V, class I>
void merge_entries(const Executor& executor, const OutputRows<I>& job, const InputValues<V>& inputs,
                   const Pattern<I>& result, I* columns, V* values, const RowList<I>& left);

// A block per row, with a bitmap of a window of columns at a time. There may be any number of columns.

template <class I>
void bitmap_counts(const Executor& executor, const OutputRows<I>& job, const RowList<I>& rows, I* counts);
template <class I>
void bitmap_columns(const Executor& executor, const OutputRows<I>& job, const RowList<I>& rows,
                    const Pattern<I>& result, I* columns);

// The symbolic phase.

/// Warps count with hash tables, and leave the rows that do not fit. Without `rows`, they take every row.
template <class I>
void count_in_tables(const Executor& executor, const OutputRows<I>& job, const InputAnalysis<I>& analysis,
                     const RowList<I>& rows, I* counts, const RowList<I>& left);
/// The same with a block for each row.
template <class I>
void count_in_large_tables(const Executor& executor, const OutputRows<I>& job,
                           const InputAnalysis<I>& analysis, const RowList<I>& rows, I* counts,
                           const RowList<I>& left);
/// Blocks count with a bitmap of all the columns, of which there are at most kBitmapColumns.
template <class I>
void count_in_bitmaps(const Executor& executor, const OutputRows<I>& job, const InputAnalysis<I>& analysis,
                      const RowList<I>& rows, I* counts);

// The numeric phase. Each row takes one walk over its products, which gives its values and any columns.

template <class V, class I>
struct NumericJob {
  OutputRows<I> rows;
  InputValues<V> inputs;
  InputAnalysis<I> analysis;
  /// Positive if an input row may have duplicates.
  unsigned long long* order_faults;
  Pattern<I> result;
  /// Null if the result has them already.
  I* columns;
  V* values;
};

/// The other rows of the long classes: a block sums each by the ranks of its columns.
template <class V, class I>
void sum_long_rows(const Executor& executor, const NumericJob<V, I>& job, const RowClasses<I>& classes);
/// The rows of the last class, where the trie has more than one level. The result has their columns already.
template <class V, class I>
void sum_wide_rows(const Executor& executor, const NumericJob<V, I>& job, const RowList<I>& rows);
/// The rows of the short classes: a warp sums them in hash tables, and then sorts their columns.
template <class V, class I>
void sum_in_tables(const Executor& executor, const NumericJob<V, I>& job, const RowClasses<I>& classes,
                   bool most_have_merged);

}  // namespace gossamer::cuda
