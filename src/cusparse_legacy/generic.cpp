// The removed calls whose types are run-time values, as hipSPARSE's generic calls.
#include "cusparse_legacy/composite.hpp"

namespace gossamer::legacy {
namespace {

using Described = std::shared_ptr<void>;

Described dense_vector(std::int64_t size, const void* values, cudaDataType type) {
  return owned<void>(hipsparseDestroyDnVec, hipsparseCreateDnVec, size, const_cast<void*>(values),
                     translated(type));
}

Described dense_matrix(cusparseDnMatDescr_t descriptor) {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t leading_dimension = 0;
  void* values = nullptr;
  cudaDataType type{};
  cusparseOrder_t order{};
  require(descriptor != nullptr);
  succeed(cusparseDnMatGet(descriptor, &rows, &cols, &leading_dimension, &values, &type, &order));
  return owned<void>(hipsparseDestroyDnMat, hipsparseCreateDnMat, rows, cols, leading_dimension, values,
                     translated(type), translated(order));
}

Described csr_matrix(cusparseSpMatDescr_t descriptor) {
  cusparseFormat_t format{};
  require(descriptor != nullptr);
  succeed(cusparseSpMatGetFormat(descriptor, &format));
  require(format == CUSPARSE_FORMAT_CSR, CUSPARSE_STATUS_NOT_SUPPORTED);
  std::int64_t sizes[3] = {};
  void* arrays[3] = {};
  cusparseIndexType_t index_types[2] = {};
  cusparseIndexBase_t base{};
  cudaDataType type{};
  succeed(cusparseCsrGet(descriptor, sizes, sizes + 1, sizes + 2, arrays, arrays + 1, arrays + 2, index_types,
                         index_types + 1, &base, &type));
  return owned<void>(hipsparseDestroySpMat, hipsparseCreateCsr, sizes[0], sizes[1], sizes[2], arrays[0],
                     arrays[1], arrays[2], translated(index_types[0]), translated(index_types[1]),
                     translated(base), translated(type));
}

/// `last` is the buffer, or the pointer to its size.
template <class Call, class Last>
cusparseStatus_t constrained_product(Call* call, cusparseHandle_t handle, cusparseOperation_t op_a,
                                     cusparseOperation_t op_b, const void* alpha, cusparseDnMatDescr_t a,
                                     cusparseDnMatDescr_t b, const void* beta, cusparseSpMatDescr_t c,
                                     cudaDataType type, Last last) {
  return composite(handle, [&](const Calls& calls) {
    calls(call, op_a, op_b, alpha, dense_matrix(a).get(), dense_matrix(b).get(), beta, csr_matrix(c).get(),
          type, HIPSPARSE_SDDMM_ALG_DEFAULT, last);
  });
}

void check_csrmv(cusparseAlgMode_t algorithm, cusparseMatDescr_t descriptor, bool scalars_have_compute_type) {
  require((algorithm == CUSPARSE_ALG0 || algorithm == CUSPARSE_ALG1) && descriptor != nullptr);
  require(cusparseGetMatType(descriptor) == CUSPARSE_MATRIX_TYPE_GENERAL,
          CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
  require(scalars_have_compute_type, CUSPARSE_STATUS_NOT_SUPPORTED);
}

}  // namespace
}  // namespace gossamer::legacy

using namespace gossamer::legacy;

cusparseStatus_t cusparseCsrmvEx_bufferSize(
    cusparseHandle_t handle, cusparseAlgMode_t alg, cusparseOperation_t /*transA*/, int m, int n, int nnz,
    const void* /*alpha*/, cudaDataType alphatype, cusparseMatDescr_t descrA, const void* /*csrValA*/,
    cudaDataType /*csrValAtype*/, const int* /*csrRowPtrA*/, const int* /*csrColIndA*/, const void* /*x*/,
    cudaDataType /*xtype*/, const void* /*beta*/, cudaDataType betatype, void* /*y*/, cudaDataType /*ytype*/,
    cudaDataType executiontype, size_t* bufferSizeInBytes) {
  return composite(handle, [&](const Calls&) {
    check_csrmv(alg, descrA, alphatype == executiontype && betatype == executiontype);
    require(m >= 0 && n >= 0 && nnz >= 0);
    required(bufferSizeInBytes) = gossamer::hipsparse::kTokenBufferBytes;
  });
}

cusparseStatus_t cusparseCsrmvEx(cusparseHandle_t handle, cusparseAlgMode_t alg, cusparseOperation_t transA,
                                 int m, int n, int nnz, const void* alpha, cudaDataType alphatype,
                                 cusparseMatDescr_t descrA, const void* csrValA, cudaDataType csrValAtype,
                                 const int* csrRowPtrA, const int* csrColIndA, const void* x,
                                 cudaDataType xtype, const void* beta, cudaDataType betatype, void* y,
                                 cudaDataType ytype, cudaDataType executiontype, void* buffer) {
  return composite(handle, [&](const Calls& calls) {
    check_csrmv(alg, descrA, alphatype == executiontype && betatype == executiontype);
    const auto a = owned<const void>(hipsparseDestroySpMat, hipsparseCreateConstCsr, m, n, nnz, csrRowPtrA,
                                     csrColIndA, csrValA, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I,
                                     translated(cusparseGetMatIndexBase(descrA)), translated(csrValAtype));
    const bool as_stored = transA == CUSPARSE_OPERATION_NON_TRANSPOSE;
    calls(hipsparseSpMV, transA, alpha, a.get(), dense_vector(as_stored ? n : m, x, xtype).get(), beta,
          dense_vector(as_stored ? m : n, y, ytype).get(), executiontype, HIPSPARSE_SPMV_ALG_DEFAULT, buffer);
  });
}

cusparseStatus_t cusparseCsr2cscEx(cusparseHandle_t handle, int m, int n, int nnz, const void* csrVal,
                                   cudaDataType csrValtype, const int* csrRowPtr, const int* csrColInd,
                                   void* cscVal, cudaDataType cscValtype, int* cscRowInd, int* cscColPtr,
                                   cusparseAction_t copyValues, cusparseIndexBase_t idxBase,
                                   cudaDataType /*executiontype*/) {
  return composite(handle, [&](const Calls& calls) {
    require(csrValtype == cscValtype, CUSPARSE_STATUS_NOT_SUPPORTED);
    calls(hipsparseCsr2cscEx2, m, n, nnz, csrVal, csrRowPtr, csrColInd, cscVal, cscColPtr, cscRowInd,
          csrValtype, copyValues, idxBase, HIPSPARSE_CSR2CSC_ALG1, unused_buffer());
  });
}

cusparseStatus_t cusparseConstrainedGeMM_bufferSize(cusparseHandle_t handle, cusparseOperation_t opA,
                                                    cusparseOperation_t opB, const void* alpha,
                                                    cusparseDnMatDescr_t matA, cusparseDnMatDescr_t matB,
                                                    const void* beta, cusparseSpMatDescr_t matC,
                                                    cudaDataType computeType, size_t* bufferSize) {
  return constrained_product(hipsparseSDDMM_bufferSize, handle, opA, opB, alpha, matA, matB, beta, matC,
                             computeType, bufferSize);
}

cusparseStatus_t cusparseConstrainedGeMM(cusparseHandle_t handle, cusparseOperation_t opA,
                                         cusparseOperation_t opB, const void* alpha,
                                         cusparseDnMatDescr_t matA, cusparseDnMatDescr_t matB,
                                         const void* beta, cusparseSpMatDescr_t matC,
                                         cudaDataType computeType, void* externalBuffer) {
  return constrained_product(hipsparseSDDMM, handle, opA, opB, alpha, matA, matB, beta, matC, computeType,
                             externalBuffer);
}
