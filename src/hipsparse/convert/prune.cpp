// Pruning by threshold and by percentage, and compression, which is pruning under older names.
#include <cmath>

#include "hipsparse/rows.hpp"
#include "ops/convert/compaction.hpp"

/// Nothing passes from one phase to the next, since each finds the threshold for itself.
struct pruneInfo {};

namespace gossamer::hipsparse {
namespace {

template <class T>
using Candidates = detail::Candidates<T, int>;
template <class T>
using Selection = detail::Selection<T, int>;

template <class T>
Candidates<T> cells(int rows, int cols, const T* values, int leading_dimension) {
  return DenseOperand{rows, cols, leading_dimension, values}.checked().template view<const T>();
}

template <class T>
Candidates<T> entries(const SparseMatrix& a) {
  a.with_checked_arrays();
  return CsrView<T>{a.rows, a.cols, a.nnz, a.outer.as<int>(), a.inner.as<int>(), a.values.as<T>(), a.base};
}

template <class Real>
struct Percentage {
  Real value;
  const pruneInfo* info;
  const void* buffer;
};

/// One phase of a pruning call. Its threshold is an address or a Percentage.
template <class T>
class Pruning {
 public:
  using Real = RealOf<T>;

  Pruning(hipsparseHandle_t handle, const Candidates<T>& from, Real threshold)
      : handle_(Handle::of(handle)), from_(from), threshold_(threshold) {
    require(threshold >= 0, "the tolerance", "must not be negative");
  }
  Pruning(hipsparseHandle_t handle, const Candidates<T>& from, const Real* threshold)
      : handle_(Handle::of(handle)), from_(from), threshold_(handle_.scalar(threshold, "threshold")) {}
  Pruning(hipsparseHandle_t handle, const Candidates<T>& from, Percentage<Real> percentage)
      : handle_(Handle::of(handle)), from_(from), percentage_(percentage.value) {
    require(percentage.value >= 0 && percentage.value <= 100, "percentage", "is not between 0 and 100");
    required(percentage.info, "info");
    required(percentage.buffer, "buffer");
  }

  void count(hipsparseMatDescr_t descriptor, int* offsets, int* total) const {
    const int base = Descriptor::of(descriptor, "descrC").base;
    require_array(offsets, rows(), "the array of C's row pointers");
    required(total, "nnzTotalDevHostPtr");
    const Selection<T> kept = select(base);
    kept.write_offsets(offsets);
    handle_.store(kept.count(), total);
  }

  void fill(hipsparseMatDescr_t descriptor, T* values, const int* offsets, int* columns) const {
    const int base = Descriptor::of(descriptor, "descrC").base;
    require_array(offsets, rows(), "the array of C's row pointers");
    handle_.forbid_capture();
    select_as_counted(base, handle_.read_entry_count(offsets, rows(), base), values, columns)
        .write_entries(columns, values);
  }

  void count_by_row(int* counts, int* total) const {
    require_array(counts, rows(), "nnzPerRow");
    required(total, "nnzC");
    const Selection<T> kept = select(0);
    Array<int> offsets(handle_.context(), rows() + 1);
    kept.write_offsets(offsets.data());
    detail::write_row_lengths(handle_.context(), offsets.data(), rows(), counts);
    handle_.store(kept.count(), total);
  }

  void compress(const int* counts, T* values, int* offsets, int* columns) const {
    require_array(counts, rows(), "nnzPerRow");
    require_array(offsets, rows(), "csrRowPtrC");
    handle_.forbid_capture();
    const Selection<T> kept = select_as_counted(
        from_.pattern.base, sum_of_counts(handle_.context(), counts, rows()), values, columns);
    kept.write_offsets(offsets);
    kept.write_entries(columns, values);
  }

 private:
  std::int64_t rows() const { return from_.pattern.rows; }

  Selection<T> select(int base) const {
    handle_.forbid_capture();
    if (from_.pattern.column_indices != nullptr) handle_.check_indices(from_.pattern, "A");
    // As upstream, a sparse matrix loses its zeros even under a negative threshold.
    const bool is_sparse = from_.pattern.row_offsets != nullptr;
    portable::Sieve<Real> sieve{threshold_, is_sparse ? 0 : -std::numeric_limits<Real>::infinity()};
    std::optional<Array<Real>> magnitude;
    const std::int64_t count = from_.cells.rows * from_.cells.cols;
    if constexpr (!is_complex<T>) {
      if (percentage_ && count > 0) {
        const auto rank =
            static_cast<std::int64_t>(std::ceil(static_cast<Real>(count) * (*percentage_ / 100)));
        magnitude = detail::select_magnitude(handle_.context(), from_.cells,
                                             std::clamp<std::int64_t>(rank, 1, count) - 1);
        sieve.threshold = Scalar<Real>::at(magnitude->data());
      }
    }
    return {handle_.context(), from_, sieve, base};
  }

  /// The caller has allocated `expected` entries, so no other count will do.
  Selection<T> select_as_counted(int base, std::int64_t expected, const T* values, const int* columns) const {
    require_array(values, expected, "the array of C's values");
    require_array(columns, expected, "the array of C's columns");
    Selection<T> kept = select(base);
    require(kept.count() == expected, "the count from the earlier phase", "is not that of the entries kept");
    return kept;
  }

  const Handle& handle_;
  Candidates<T> from_;
  Scalar<Real> threshold_ = Real(0);
  std::optional<Real> percentage_;
};

/// nnz_compress is told neither the columns nor the count.
template <class T>
Candidates<T> stored_values(const Handle& handle, int rows, hipsparseMatDescr_t descriptor, const T* values,
                            const int* offsets) {
  const int base = Descriptor::of(descriptor).base;
  require_sizes("m", rows);
  require_array(offsets, rows, "csrRowPtrA");
  handle.forbid_capture();
  const std::int64_t nnz = handle.read_entry_count(offsets, rows, base);
  require_array(values, nnz, "csrValA");
  return CsrView<T>{rows, 0, nnz, offsets, nullptr, values, base};
}

/// The size depends on none of the other arguments.
template <class... Unused>
hipsparseStatus_t size_buffer(const char* function, hipsparseHandle_t handle, std::size_t* bytes, Unused...) {
  return guarded(function, [&] {
    Handle::of(handle);
    report_token_buffer(bytes);
  });
}

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

hipsparseStatus_t hipsparseCreatePruneInfo(pruneInfo_t* info) {
  return guarded(__func__, [&] { create<pruneInfo>(info); });
}

hipsparseStatus_t hipsparseDestroyPruneInfo(pruneInfo_t info) {
  return guarded(__func__, [&] { delete info; });
}

// The calls give these arguments the same names.
#define DENSE cells(m, n, A, lda)
#define SPARSE(T) \
  entries<Native<T>::type>(csr(m, n, nnzA, csrRowPtrA, csrColIndA, csrValA, Descriptor::of(descrA).base))
#define PERCENTAGE(T)        \
  Percentage<T> {            \
    percentage, info, buffer \
  }

#define INSTANTIATE(X, T)                                                                        \
  GOSSAMER_HIPSPARSE_NNZ_COMPRESS(X, T) {                                                        \
    return guarded(__func__, [&] {                                                               \
      Pruning(handle, stored_values(Handle::of(handle), m, descrA, native(csrValA), csrRowPtrA), \
              std::real(*native(&tol)))                                                          \
          .count_by_row(nnzPerRow, nnzC);                                                        \
    });                                                                                          \
  }                                                                                              \
  GOSSAMER_HIPSPARSE_CSR2CSR_COMPRESS(X, T) {                                                    \
    return guarded(__func__, [&] {                                                               \
      Pruning(handle, SPARSE(T), std::real(*native(&tol)))                                       \
          .compress(nnzPerRow, native(csrValC), csrRowPtrC, csrColIndC);                         \
    });                                                                                          \
  }
GOSSAMER_HIPSPARSE_FOR_EACH_TYPE(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(X, T)                                                                                   \
  GOSSAMER_HIPSPARSE_PRUNEDENSE2CSR_BUFFERSIZE(X, T) {                                                      \
    return size_buffer(__func__, handle, pBufferSizeInBytes, m, n, A, lda, threshold, descr, csrVal,        \
                       csrRowPtr, csrColInd);                                                               \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNEDENSE2CSR_BUFFERSIZEEXT(X, T) {                                                   \
    return size_buffer(__func__, handle, pBufferSizeInBytes, m, n, A, lda, threshold, descr, csrVal,        \
                       csrRowPtr, csrColInd);                                                               \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNEDENSE2CSRBYPERCENTAGE_BUFFERSIZE(X, T) {                                          \
    return size_buffer(__func__, handle, pBufferSizeInBytes, m, n, A, lda, percentage, descr, csrVal,       \
                       csrRowPtr, csrColInd, info);                                                         \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNEDENSE2CSRBYPERCENTAGE_BUFFERSIZEEXT(X, T) {                                       \
    return size_buffer(__func__, handle, pBufferSizeInBytes, m, n, A, lda, percentage, descr, csrVal,       \
                       csrRowPtr, csrColInd, info);                                                         \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNECSR2CSR_BUFFERSIZE(X, T) {                                                        \
    return size_buffer(__func__, handle, pBufferSizeInBytes, m, n, nnzA, descrA, csrValA, csrRowPtrA,       \
                       csrColIndA, threshold, descrC, csrValC, csrRowPtrC, csrColIndC);                     \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNECSR2CSR_BUFFERSIZEEXT(X, T) {                                                     \
    return size_buffer(__func__, handle, pBufferSizeInBytes, m, n, nnzA, descrA, csrValA, csrRowPtrA,       \
                       csrColIndA, threshold, descrC, csrValC, csrRowPtrC, csrColIndC);                     \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNECSR2CSRBYPERCENTAGE_BUFFERSIZE(X, T) {                                            \
    return size_buffer(__func__, handle, pBufferSizeInBytes, m, n, nnzA, descrA, csrValA, csrRowPtrA,       \
                       csrColIndA, percentage, descrC, csrValC, csrRowPtrC, csrColIndC, info);              \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNECSR2CSRBYPERCENTAGE_BUFFERSIZEEXT(X, T) {                                         \
    return size_buffer(__func__, handle, pBufferSizeInBytes, m, n, nnzA, descrA, csrValA, csrRowPtrA,       \
                       csrColIndA, percentage, descrC, csrValC, csrRowPtrC, csrColIndC, info);              \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNEDENSE2CSRNNZ(X, T) {                                                              \
    unused(buffer);                                                                                         \
    return guarded(__func__,                                                                                \
                   [&] { Pruning(handle, DENSE, threshold).count(descr, csrRowPtr, nnzTotalDevHostPtr); }); \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNEDENSE2CSR(X, T) {                                                                 \
    unused(buffer);                                                                                         \
    return guarded(__func__,                                                                                \
                   [&] { Pruning(handle, DENSE, threshold).fill(descr, csrVal, csrRowPtr, csrColInd); });   \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNEDENSE2CSRNNZBYPERCENTAGE(X, T) {                                                  \
    return guarded(__func__, [&] {                                                                          \
      Pruning<T>(handle, DENSE, PERCENTAGE(T)).count(descr, csrRowPtr, nnzTotalDevHostPtr);                 \
    });                                                                                                     \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNEDENSE2CSRBYPERCENTAGE(X, T) {                                                     \
    return guarded(__func__, [&] {                                                                          \
      Pruning<T>(handle, DENSE, PERCENTAGE(T)).fill(descr, csrVal, csrRowPtr, csrColInd);                   \
    });                                                                                                     \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNECSR2CSRNNZ(X, T) {                                                                \
    unused(buffer);                                                                                         \
    return guarded(__func__, [&] {                                                                          \
      Pruning(handle, SPARSE(T), threshold).count(descrC, csrRowPtrC, nnzTotalDevHostPtr);                  \
    });                                                                                                     \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNECSR2CSR(X, T) {                                                                   \
    unused(buffer);                                                                                         \
    return guarded(__func__, [&] {                                                                          \
      Pruning(handle, SPARSE(T), threshold).fill(descrC, csrValC, csrRowPtrC, csrColIndC);                  \
    });                                                                                                     \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNECSR2CSRNNZBYPERCENTAGE(X, T) {                                                    \
    return guarded(__func__, [&] {                                                                          \
      Pruning<T>(handle, SPARSE(T), PERCENTAGE(T)).count(descrC, csrRowPtrC, nnzTotalDevHostPtr);           \
    });                                                                                                     \
  }                                                                                                         \
  GOSSAMER_HIPSPARSE_PRUNECSR2CSRBYPERCENTAGE(X, T) {                                                       \
    return guarded(__func__, [&] {                                                                          \
      Pruning<T>(handle, SPARSE(T), PERCENTAGE(T)).fill(descrC, csrValC, csrRowPtrC, csrColIndC);           \
    });                                                                                                     \
  }
GOSSAMER_HIPSPARSE_FOR_EACH_REAL_TYPE(INSTANTIATE)
