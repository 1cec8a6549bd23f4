// HYB matrices: their conversions, which go through CSR, and their product.
#include "cusparse_legacy/hybrid.hpp"

namespace gossamer::legacy {
namespace {

/// A conversion's result, with the split that was asked for.
struct Target {
  Target(cusparseHybMat_t hybrid, int user_width, cusparseHybPartition_t partition)
      : matrix(required(hybrid)) {
    require(partition == CUSPARSE_HYB_PARTITION_AUTO || partition == CUSPARSE_HYB_PARTITION_MAX ||
            (partition == CUSPARSE_HYB_PARTITION_USER && user_width >= 0));
  }

  /// cuSPARSE took any width, but hipSPARSE refuses one that is mostly padding. No program can see the split,
  /// so it is always the automatic one.
  template <class T>
  void from_csr(const Calls& calls, int m, int n, cusparseMatDescr_t descriptor, const T* values,
                const int* offsets, const int* columns) const {
    calls(Typed<T>::csr2hyb, m, n, descriptor, values, offsets, columns, matrix.parts.get(), 0,
          HIPSPARSE_HYB_PARTITION_AUTO);
    matrix = {matrix.parts, m, n, n == 0 ? 0 : calls.entry_count(offsets, m, descriptor)};
  }

  template <class T>
  void from_csc(const Calls& calls, int m, int n, cusparseMatDescr_t descriptor, const T* values,
                const int* rows, const int* offsets) const {
    require(m >= 0);
    const int nnz = calls.entry_count(offsets, n, descriptor);
    Compressed<T> csr(calls, m, nnz);
    calls(Typed<T>::csr2csc, n, m, nnz, values, offsets, rows, csr.values.data(), csr.indices.data(),
          csr.offsets.data(), CUSPARSE_ACTION_NUMERIC, cusparseGetMatIndexBase(descriptor));
    from_csr(calls, m, n, descriptor, csr.values.data(), csr.offsets.data(), csr.indices.data());
  }

  /// In host pointer mode.
  template <class T>
  void from_dense(const Calls& calls, int m, int n, cusparseMatDescr_t descriptor, const T* cells,
                  int lda) const {
    require(m >= 0);
    Array<int> counts = calls.scratch<int>(m);
    int nnz = 0;
    calls(Typed<T>::nnz, CUSPARSE_DIRECTION_ROW, m, n, descriptor, cells, lda, counts.data(), &nnz);
    Compressed<T> csr(calls, m, nnz);
    calls(Typed<T>::dense2csr, m, n, descriptor, cells, lda, counts.data(), csr.values.data(),
          csr.offsets.data(), csr.indices.data());
    from_csr(calls, m, n, descriptor, csr.values.data(), csr.offsets.data(), csr.indices.data());
  }

  cusparseHybMat& matrix;
};

template <class T>
void to_csc(const Calls& calls, cusparseMatDescr_t descriptor, cusparseHybMat_t a, T* values, int* rows,
            int* offsets) {
  const Compressed<T> csr = to_csr<T>(calls, descriptor, a);
  calls(Typed<T>::csr2csc, a->rows, a->cols, a->nnz, csr.values.data(), csr.offsets.data(),
        csr.indices.data(), values, rows, offsets, CUSPARSE_ACTION_NUMERIC,
        cusparseGetMatIndexBase(descriptor));
}

template <class T>
void to_dense(const Calls& calls, cusparseMatDescr_t descriptor, cusparseHybMat_t a, T* cells, int lda) {
  const Compressed<T> csr = to_csr<T>(calls, descriptor, a);
  calls(Typed<T>::csr2dense, a->rows, a->cols, descriptor, csr.values.data(), csr.offsets.data(),
        csr.indices.data(), cells, lda);
}

hipsparseHybMat_t parts_of(cusparseHybMat_t a) {
  return a != nullptr ? a->parts.get() : nullptr;
}

}  // namespace
}  // namespace gossamer::legacy

using namespace gossamer::legacy;

cusparseStatus_t cusparseCreateHybMat(cusparseHybMat_t* hybA) try {
  required(hybA) = nullptr;
  *hybA = new cusparseHybMat{owned<void>(hipsparseDestroyHybMat, hipsparseCreateHybMat)};
  return CUSPARSE_STATUS_SUCCESS;
} catch (...) {
  return current_status();
}

cusparseStatus_t cusparseDestroyHybMat(cusparseHybMat_t hybA) {
  delete hybA;
  return CUSPARSE_STATUS_SUCCESS;
}

#define TARGET Target(hybA, userEllWidth, partitionType)

// clang-format off
#define INSTANTIATE(X, T) \
  GOSSAMER_CUSPARSE_HYBMV(X, T) { \
    return forward(hipsparse##X##hybmv, handle, transA, alpha, descrA, parts_of(hybA), x, beta, y); \
  } \
  GOSSAMER_CUSPARSE_HYB2CSR(X, T) { \
    return forward(hipsparse##X##hyb2csr, handle, descrA, parts_of(hybA), csrValA, csrRowPtrA, csrColIndA); \
  } \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_HYB2CSC(X, T), to_csc(calls, descrA, hybA, cscValA, cscRowIndA, cscColPtrA)) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_HYB2DENSE(X, T), to_dense(calls, descrA, hybA, A, lda)) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_CSR2HYB(X, T), \
                    TARGET.from_csr(calls, m, n, descrA, csrValA, csrRowPtrA, csrColIndA)) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_CSC2HYB(X, T), \
                    TARGET.from_csc(calls, m, n, descrA, cscValA, cscRowIndA, cscColPtrA)) \
  GOSSAMER_CUSPARSE_DENSE2HYB(X, T) { \
    gossamer::hipsparse::unused(nnzPerRow); \
    const auto convert = [&](const Calls& calls) { TARGET.from_dense(calls, m, n, descrA, A, lda); }; \
    return composite(handle, convert, /*host_pointers=*/true); \
  }
// clang-format on
GOSSAMER_LEGACY_FOR_EACH_TYPE(INSTANTIATE)
