// What SpMV and SpMM share: rows of A times a row-major B, divided among threads whatever their lengths.
#pragma once

#include "base/scalar.hpp"
#include "cpu/common/row_partition.hpp"
#include "cpu/runtime/simd.hpp"

namespace gossamer::cpu {

/// A longer row is summed in segments, which threads can share, and these are added in order.
inline constexpr std::int64_t kLongestWholeRow = 8192;

/// C = alpha A B + beta C, where row i of A is the entries from begins[i] up to ends[i].
template <class T, class I>
struct RowProduct {
  RowProduct(const SparseOperand<T, I>& a, const DenseView<const T>& input, const DenseView<T>& output,
             const Epilogue<T>& scaling)
      : begins(a.stored.row_offsets),
        ends(begins + 1),
        columns(a.stored.column_indices - a.stored.base),
        values(a.stored.values - a.stored.base),
        entries_end(a.stored.nnz + a.stored.base),
        conjugated(a.conjugated),
        b(input.data - a.stored.base * input.row_stride),
        b_stride(input.row_stride),
        c(output),
        epilogue(scaling) {}

  // The index base is folded into the pointers, so offsets and indices are used as they are stored.
  const I* begins;
  const I* ends;
  const I* columns;
  const T* values;
  std::int64_t entries_end;
  bool conjugated;
  const T* b;
  std::int64_t b_stride;
  DenseView<T> c;
  Epilogue<T> epilogue;

  // The rest is for SpMM with a row-major B.
  /// Whether the rows of B are prefetched. A row then has a single sum, which tiles can repeat.
  bool fetches_b = false;
  /// Whether C is written past the caches. Its rows are then whole cache lines, and are not read.
  bool bypasses_cache = false;
  /// If not null, row i of A gives row outputs[i] of a row-major C, and its values start at first_values[i].
  const I* outputs = nullptr;
  const I* first_values = nullptr;
};

/// Computes these rows of C up to the first that is longer than kLongestWholeRow, and says where it stopped.
using RowKernel = std::int64_t (*)(AnyValueAndIndex<RowProduct> product, Range rows);

/// SpMV's kernel.
RowKernel dot_kernel();
/// SpMM's kernel, which sums a fragment of C's row in vector registers. C may have either layout.
RowKernel spmm_microkernel();

template <class T, class I>
void multiply_rows(const Executor& executor, const RowProduct<T, I>& product, RowKernel kernel);

/// Only the rows in `rows`, each in segments.
template <class T, class I>
void multiply_long_rows(const Executor& executor, const RowProduct<T, I>& product, RowKernel kernel,
                        const std::vector<std::int64_t>& rows);

template <class I>
bool has_long_row(const I* offsets, Range rows) {
  if (offsets[rows.end] - offsets[rows.begin] <= kLongestWholeRow) return false;
  const std::int64_t middle = rows.begin + rows.size() / 2;
  return rows.size() == 1 || has_long_row(offsets, {rows.begin, middle}) ||
         has_long_row(offsets, {middle, rows.end});
}

}  // namespace gossamer::cpu
