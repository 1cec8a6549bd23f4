// The kernels behind spmm. None takes a transposed A, nor rows of B that lie 4 GiB apart.
#pragma once

#include "cuda/runtime/executor.hpp"
#include "cuda/spmm/evenness.cuh"
#include "cuda/spmm/quick_order.cuh"
#include "cuda/spmm/tuning.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

/// Of data that every SM reads, about this much stays in L2.
inline std::int64_t cached_bytes(const Executor& executor) {
  return std::int64_t{kCachedBytesPerSm} * executor.properties().sm_count;
}

/// Whether a dense matrix is well beyond that.
template <class T>
bool outgrows_cache(const Executor& executor, std::int64_t rows, std::int64_t width) {
  return rows > cached_bytes(executor) * 3 / 2 / (width * std::int64_t{sizeof(T)});
}

/// Whether one cache line of each row of B stays in L2.
inline bool panel_stays_cached(const Executor& executor, std::int64_t rows_of_b) {
  return rows_of_b <= cached_bytes(executor) / kLineBytes;
}

/// Whether a matrix is so small that one block can take any of its rows.
template <class T, class I>
bool has_bounded_rows(const CsrView<T, I>& a) {
  return std::min(a.cols, a.nnz) <= kLongestUnsharedRow && a.nnz <= kLongestUnsharedMeanRow * a.rows &&
         a.nnz <= kMaxUnsharedEntries;
}

/// B as a kernel is to read it.
template <class T>
struct DenseRows {
  DenseView<const T> view;
  /// Rows are whole aligned vectors, perhaps with padding after the last column.
  bool vectors = false;
};

/// The caller's column-major B, to be read where it lies if the device finds *chosen to be other than 0.
template <class T>
struct InPlaceColumns {
  DenseView<const T> view;
  const int* chosen = nullptr;
};

/// For any matrix.
template <class T, class I>
void multiply_tiles(const Executor& executor, const SparseOperand<T, I>& a, const DenseRows<T>& b,
                    const InPlaceColumns<T>& alternative, const DenseView<T>& c, const Scaling<T>& scaling);

/// For any matrix. B is row-major, with vector rows if they are short enough for half groups. `analysis` is
/// null or an SpmmAnalysis.
template <class T, class I>
void multiply_row_groups(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                         const FoundOrder<I>& order, const DenseRows<T>& b, const DenseView<T>& c,
                         const Scaling<T>& scaling);

/// How many rows of B that kernel can keep in shared memory. It may be none.
template <class T, class I>
int popular_row_capacity(const Executor& executor);

/// It does nothing unless `evenness` holds. B has vector rows.
template <class T, class I>
void multiply_even_rows(const Executor& executor, const SparseOperand<T, I>& a, const Evenness& evenness,
                        const DenseRows<T>& b, const DenseView<T>& c, const Scaling<T>& scaling);

/// For any matrix. B has vector rows. It does nothing if `evenness` has verdicts and holds.
template <class T, class I>
void multiply_entry_split(const Executor& executor, const SparseOperand<T, I>& a, const Evenness& evenness,
                          const DenseRows<T>& b, const DenseView<T>& c, const Scaling<T>& scaling);

/// Whether a product is so small that finding tiles and adding carry-outs would take much of its time.
template <class T, class I>
bool should_use_rows(const CsrView<T, I>& a, std::int64_t width);

/// For those products: one launch and no scratch, but no row is shared between blocks.
template <class T, class I>
void multiply_rows(const Executor& executor, const SparseOperand<T, I>& a, const DenseRows<T>& b,
                   const DenseView<T>& c, const Scaling<T>& scaling);

/// Whether rows are so full that neighbours share most rows of B, and so many that they fill the GPU.
template <class T, class I>
bool should_use_lockstep(const Executor& executor, const CsrView<T, I>& a, std::int64_t width);

/// For those matrices. B has vector rows.
template <class T, class I>
void multiply_in_lockstep(const Executor& executor, const SparseOperand<T, I>& a, const DenseView<const T>& b,
                          const DenseView<T>& c, const Scaling<T>& scaling);

}  // namespace gossamer::cuda
