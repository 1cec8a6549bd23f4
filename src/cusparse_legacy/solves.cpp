// csrsv, csrsm, hybsv, csrilu0 and csric0, which share one kind of info object.
#include <algorithm>

#include "cusparse_legacy/hybrid.hpp"

struct cusparseSolveAnalysisInfo {
  /// bsrsm2 with blocks of 1 is the solve that takes the right-hand sides and the solutions apart.
  std::shared_ptr<bsrsm2Info> solves;
  /// Only an analysis is told the count of entries. By fill mode and transposition, and then the latest.
  int counts[2][2] = {};
  int latest_count = -1;
  /// Made by the first factorisation after an analysis. By transposition.
  std::shared_ptr<csrilu02Info> lu[2];
  std::shared_ptr<csric02Info> cholesky[2];
};

namespace gossamer::legacy {
namespace {

constexpr auto kPolicy = HIPSPARSE_SOLVE_POLICY_USE_LEVEL;

/// op(A), without its values. Of a matrix of any type, the solves read the triangle that the fill mode names.
struct System {
  cusparseOperation_t operation;
  int rows;
  cusparseMatDescr_t descriptor;
  const int* offsets;
  const int* columns;
  cusparseSolveAnalysisInfo_t info;

  bool transposed() const { return operation != CUSPARSE_OPERATION_NON_TRANSPOSE; }
  bool upper() const {
    require(descriptor != nullptr);
    return cusparseGetMatFillMode(descriptor) == CUSPARSE_FILL_MODE_UPPER;
  }
  int& count() const { return required(info).counts[upper()][transposed()]; }
  DescriptorCopy general() const { return DescriptorCopy(descriptor).as_general(); }

  /// An analysis reads no values, so that of one type serves all.
  void analyse(const Calls& calls, int nnz, const void* values) const {
    calls(hipsparseSbsrsm2_analysis, CUSPARSE_DIRECTION_ROW, operation, CUSPARSE_OPERATION_NON_TRANSPOSE,
          rows, 1, nnz, general(), static_cast<const float*>(values), offsets, columns, 1,
          required(info).solves.get(), kPolicy, unused_buffer());
    count() = info->latest_count = nnz;
    std::ranges::fill(info->lu, nullptr);
    std::ranges::fill(info->cholesky, nullptr);
  }

  template <class T>
  void solve(const Calls& calls, const T* alpha, const T* values, int sides, const T* f, int ldf, T* x,
             int ldx) const {
    const int nnz = count();
    calls(Typed<T>::bsrsm2_solve, CUSPARSE_DIRECTION_ROW, operation, CUSPARSE_OPERATION_NON_TRANSPOSE, rows,
          sides, nnz, alpha, general(), values, offsets, columns, 1, info->solves.get(), f, ldf, x, ldx,
          kPolicy, unused_buffer());
  }

  template <class T>
  void solve(const Calls& calls, const T* alpha, const T* values, const T* f, T* x) const {
    solve(calls, alpha, values, 1, f, rows, x, rows);
  }

  /// The factors of op(A) take the places of op(A)'s entries.
  template <class T>
  void factor_lu(const Calls& calls, T* values) const {
    factor(calls, values, transposed(), required(info).lu[transposed()], hipsparseCreateCsrilu02Info,
           hipsparseDestroyCsrilu02Info, hipsparseScsrilu02_analysis, Typed<T>::csrilu02);
  }

  /// csric02 knows only the lower triangle, which the upper one becomes in the transpose.
  template <class T>
  void factor_cholesky(const Calls& calls, T* values) const {
    factor(calls, values, upper(), required(info).cholesky[upper()], hipsparseCreateCsric02Info,
           hipsparseDestroyCsric02Info, hipsparseScsric02_analysis, Typed<T>::csric02);
  }

  template <class T, class Info>
  void factor(const Calls& calls, T* values, bool of_transpose, std::shared_ptr<Info>& kept, auto create,
              auto destroy, auto analyse_factors, auto compute) const {
    const int nnz = info->latest_count;
    require(nnz >= 0 && rows >= 0 && descriptor != nullptr);
    require(operation >= CUSPARSE_OPERATION_NON_TRANSPOSE &&
            operation <= CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
    const auto in_place = [&](T* entries, const int* row_offsets, const int* column_indices) {
      if (kept == nullptr) {
        const std::shared_ptr<Info> made = owned<Info>(destroy, create);
        calls(analyse_factors, rows, nnz, general(), reinterpret_cast<float*>(entries), row_offsets,
              column_indices, made.get(), kPolicy, unused_buffer());
        kept = made;
      }
      calls(compute, rows, nnz, general(), entries, row_offsets, column_indices, kept.get(), kPolicy,
            unused_buffer());
    };
    if (!of_transpose) return in_place(values, offsets, columns);

    // Transposing the entries' numbers, as if they were values, tells where each entry came from.
    Array<int> numbers = calls.scratch<int>(nnz);
    Array<int> sources = calls.scratch<int>(nnz);
    Compressed<T> transpose(calls, rows, nnz);
    require(calls.entry_count(offsets, rows, descriptor) == nnz);
    calls(hipsparseCreateIdentityPermutation, nnz, numbers.data());
    calls(hipsparseScsr2csc, rows, rows, nnz, reinterpret_cast<const float*>(numbers.data()), offsets,
          columns, reinterpret_cast<float*>(sources.data()), transpose.indices.data(),
          transpose.offsets.data(), CUSPARSE_ACTION_NUMERIC, cusparseGetMatIndexBase(descriptor));
    calls(Typed<T>::gthr, nnz, values, transpose.values.data(), sources.data(), CUSPARSE_INDEX_BASE_ZERO);
    in_place(transpose.values.data(), transpose.offsets.data(), transpose.indices.data());
    calls(Typed<T>::sctr, nnz, transpose.values.data(), sources.data(), values, CUSPARSE_INDEX_BASE_ZERO);
  }
};

/// Calls `work(system, values)` for the CSR form of a HYB matrix.
template <class T, class Work>
void with_hybrid(const Calls& calls, cusparseOperation_t operation, cusparseMatDescr_t descriptor,
                 cusparseHybMat_t a, cusparseSolveAnalysisInfo_t info, const Work& work) {
  const Compressed<T> csr = to_csr<T>(calls, descriptor, a);
  require(a->rows == a->cols);
  work(System{operation, a->rows, descriptor, csr.offsets.data(), csr.indices.data(), info},
       csr.values.data());
}

/// Calls `work` with a zero of the one type that all of an Ex call's arguments must have.
template <class Work>
void with_type(cudaDataType type, std::initializer_list<cudaDataType> others, const Work& work) {
  require(std::ranges::count(others, type) == std::ssize(others), CUSPARSE_STATUS_NOT_SUPPORTED);
  if (type == CUDA_R_32F) return work(float{});
  if (type == CUDA_R_64F) return work(double{});
  if (type == CUDA_C_32F) return work(cuComplex{});
  require(type == CUDA_C_64F, CUSPARSE_STATUS_NOT_SUPPORTED);
  work(cuDoubleComplex{});
}

}  // namespace
}  // namespace gossamer::legacy

using namespace gossamer::legacy;

// The calls give these arguments the same names.
#define SYSTEM (System{transA, m, descrA, csrRowPtrA, csrColIndA, info})

cusparseStatus_t cusparseCreateSolveAnalysisInfo(cusparseSolveAnalysisInfo_t* info) try {
  required(info) = nullptr;
  *info =
      new cusparseSolveAnalysisInfo{owned<bsrsm2Info>(hipsparseDestroyBsrsm2Info, hipsparseCreateBsrsm2Info)};
  return CUSPARSE_STATUS_SUCCESS;
} catch (...) {
  return current_status();
}

cusparseStatus_t cusparseDestroySolveAnalysisInfo(cusparseSolveAnalysisInfo_t info) {
  delete info;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCsrsv_analysisEx(cusparseHandle_t handle, cusparseOperation_t transA, int m, int nnz,
                                          cusparseMatDescr_t descrA, const void* csrValA,
                                          cudaDataType csrValAtype, const int* csrRowPtrA,
                                          const int* csrColIndA, cusparseSolveAnalysisInfo_t info,
                                          cudaDataType executiontype) {
  return composite(handle, [&](const Calls& calls) {
    with_type(executiontype, {csrValAtype}, [&](auto) { SYSTEM.analyse(calls, nnz, csrValA); });
  });
}

cusparseStatus_t cusparseCsrsv_solveEx(cusparseHandle_t handle, cusparseOperation_t transA, int m,
                                       const void* alpha, cudaDataType alphatype, cusparseMatDescr_t descrA,
                                       const void* csrValA, cudaDataType csrValAtype, const int* csrRowPtrA,
                                       const int* csrColIndA, cusparseSolveAnalysisInfo_t info, const void* f,
                                       cudaDataType ftype, void* x, cudaDataType xtype,
                                       cudaDataType executiontype) {
  return composite(handle, [&](const Calls& calls) {
    with_type(executiontype, {alphatype, csrValAtype, ftype, xtype}, [&]<class T>(T) {
      SYSTEM.solve(calls, static_cast<const T*>(alpha), static_cast<const T*>(csrValA),
                   static_cast<const T*>(f), static_cast<T*>(x));
    });
  });
}

cusparseStatus_t cusparseCsrilu0Ex(cusparseHandle_t handle, cusparseOperation_t transA, int m,
                                   cusparseMatDescr_t descrA, void* csrValA, cudaDataType csrValAtype,
                                   const int* csrRowPtrA, const int* csrColIndA,
                                   cusparseSolveAnalysisInfo_t info, cudaDataType executiontype) {
  return composite(handle, [&](const Calls& calls) {
    with_type(executiontype, {csrValAtype},
              [&]<class T>(T) { SYSTEM.factor_lu(calls, static_cast<T*>(csrValA)); });
  });
}

#define WITH_HYBRID(T, ...)                         \
  with_hybrid<T>(calls, transA, descrA, hybA, info, \
                 [&](const System& system, const T* values) { __VA_ARGS__; })

// clang-format off
#define INSTANTIATE(X, T) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_CSRSV_ANALYSIS(X, T), SYSTEM.analyse(calls, nnz, csrValA)) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_CSRSM_ANALYSIS(X, T), SYSTEM.analyse(calls, nnz, csrValA)) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_CSRSV_SOLVE(X, T), SYSTEM.solve(calls, alpha, csrValA, f, x)) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_CSRSM_SOLVE(X, T), SYSTEM.solve(calls, alpha, csrValA, n, F, ldf, solution, ldx)) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_HYBSV_ANALYSIS(X, T), WITH_HYBRID(T, system.analyse(calls, hybA->nnz, values))) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_HYBSV_SOLVE(X, T), WITH_HYBRID(T, system.solve(calls, alpha, values, f, x))) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_CSRILU0(X, T), SYSTEM.factor_lu(calls, csrValA)) \
  GOSSAMER_COMPOSITE(GOSSAMER_CUSPARSE_CSRIC0(X, T), SYSTEM.factor_cholesky(calls, csrValA))
// clang-format on
GOSSAMER_LEGACY_FOR_EACH_TYPE(INSTANTIATE)
