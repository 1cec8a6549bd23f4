/* The generic API's operations, on float, double and their complex forms. */
#pragma once

#include "hipsparse-generic-types.h"

GOSSAMER_HIP_BEGIN_C

/* y = alpha x + beta y */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseAxpby(hipsparseHandle_t handle, const void* alpha,
                                                  hipsparseConstSpVecDescr_t vecX, const void* beta,
                                                  hipsparseDnVecDescr_t vecY);

/* As gthr, sctr and roti. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseGather(hipsparseHandle_t handle, hipsparseConstDnVecDescr_t vecY,
                                                   hipsparseSpVecDescr_t vecX);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseScatter(hipsparseHandle_t handle, hipsparseConstSpVecDescr_t vecX,
                                                    hipsparseDnVecDescr_t vecY);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseRot(hipsparseHandle_t handle, const void* c, const void* s,
                                                hipsparseSpVecDescr_t vecX, hipsparseDnVecDescr_t vecY);

/* As doti, or with CONJUGATE_TRANSPOSE as dotci. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpVV_bufferSize(
    hipsparseHandle_t handle, hipsparseOperation_t opX, hipsparseConstSpVecDescr_t vecX,
    hipsparseConstDnVecDescr_t vecY, void* result, hipDataType computeType, size_t* pBufferSizeInBytes);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpVV(hipsparseHandle_t handle, hipsparseOperation_t opX,
                                                 hipsparseConstSpVecDescr_t vecX,
                                                 hipsparseConstDnVecDescr_t vecY, void* result,
                                                 hipDataType computeType, void* externalBuffer);

/* y = alpha op(A) x + beta y. Preprocessing is optional. It leaves a plan in A's descriptor, after which
 * A's indices must not change until its pointers are set again. Its values may. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpMV_bufferSize(
    hipsparseHandle_t handle, hipsparseOperation_t opA, const void* alpha, hipsparseConstSpMatDescr_t matA,
    hipsparseConstDnVecDescr_t vecX, const void* beta, hipsparseDnVecDescr_t vecY, hipDataType computeType,
    hipsparseSpMVAlg_t alg, size_t* pBufferSizeInBytes);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpMV_preprocess(
    hipsparseHandle_t handle, hipsparseOperation_t opA, const void* alpha, hipsparseConstSpMatDescr_t matA,
    hipsparseConstDnVecDescr_t vecX, const void* beta, hipsparseDnVecDescr_t vecY, hipDataType computeType,
    hipsparseSpMVAlg_t alg, void* externalBuffer);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpMV(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                                 const void* alpha, hipsparseConstSpMatDescr_t matA,
                                                 hipsparseConstDnVecDescr_t vecX, const void* beta,
                                                 hipsparseDnVecDescr_t vecY, hipDataType computeType,
                                                 hipsparseSpMVAlg_t alg, void* externalBuffer);

/* C = alpha op(A) op(B) + beta C, for each matrix of a batch. It shares SpMV's plans. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpMM_bufferSize(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB, const void* alpha,
    hipsparseConstSpMatDescr_t matA, hipsparseConstDnMatDescr_t matB, const void* beta,
    hipsparseDnMatDescr_t matC, hipDataType computeType, hipsparseSpMMAlg_t alg, size_t* pBufferSizeInBytes);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpMM_preprocess(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB, const void* alpha,
    hipsparseConstSpMatDescr_t matA, hipsparseConstDnMatDescr_t matB, const void* beta,
    hipsparseDnMatDescr_t matC, hipDataType computeType, hipsparseSpMMAlg_t alg, void* externalBuffer);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpMM(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                                 hipsparseOperation_t opB, const void* alpha,
                                                 hipsparseConstSpMatDescr_t matA,
                                                 hipsparseConstDnMatDescr_t matB, const void* beta,
                                                 hipsparseDnMatDescr_t matC, hipDataType computeType,
                                                 hipsparseSpMMAlg_t alg, void* externalBuffer);

/* C = alpha op(A) op(B) + beta C, at the entries of the sparse C only. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSDDMM_bufferSize(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB, const void* alpha,
    hipsparseConstDnMatDescr_t A, hipsparseConstDnMatDescr_t B, const void* beta, hipsparseSpMatDescr_t C,
    hipDataType computeType, hipsparseSDDMMAlg_t alg, size_t* pBufferSizeInBytes);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSDDMM_preprocess(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB, const void* alpha,
    hipsparseConstDnMatDescr_t A, hipsparseConstDnMatDescr_t B, const void* beta, hipsparseSpMatDescr_t C,
    hipDataType computeType, hipsparseSDDMMAlg_t alg, void* externalBuffer);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSDDMM(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                                  hipsparseOperation_t opB, const void* alpha,
                                                  hipsparseConstDnMatDescr_t A, hipsparseConstDnMatDescr_t B,
                                                  const void* beta, hipsparseSpMatDescr_t C,
                                                  hipDataType computeType, hipsparseSDDMMAlg_t alg,
                                                  void* externalBuffer);

/* C = alpha op(A) op(B) + beta C, where C is CSR and has the product's pattern. A phase with a NULL buffer
 * only reports its size. After compute, ask C for its size and set its pointers. The first buffer and the
 * operands must last until copy. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMM_createDescr(hipsparseSpGEMMDescr_t* descr);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMM_destroyDescr(hipsparseSpGEMMDescr_t descr);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMM_workEstimation(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB, const void* alpha,
    hipsparseConstSpMatDescr_t matA, hipsparseConstSpMatDescr_t matB, const void* beta,
    hipsparseSpMatDescr_t matC, hipDataType computeType, hipsparseSpGEMMAlg_t alg,
    hipsparseSpGEMMDescr_t spgemmDescr, size_t* bufferSize1, void* externalBuffer1);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMM_compute(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB, const void* alpha,
    hipsparseConstSpMatDescr_t matA, hipsparseConstSpMatDescr_t matB, const void* beta,
    hipsparseSpMatDescr_t matC, hipDataType computeType, hipsparseSpGEMMAlg_t alg,
    hipsparseSpGEMMDescr_t spgemmDescr, size_t* bufferSize2, void* externalBuffer2);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMM_copy(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                                        hipsparseOperation_t opB, const void* alpha,
                                                        hipsparseConstSpMatDescr_t matA,
                                                        hipsparseConstSpMatDescr_t matB, const void* beta,
                                                        hipsparseSpMatDescr_t matC, hipDataType computeType,
                                                        hipsparseSpGEMMAlg_t alg,
                                                        hipsparseSpGEMMDescr_t spgemmDescr);

/* The same for many sets of values: nnz gives C's size, copy its pattern, and compute its values. The
 * fourth buffer must last until copy. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMMreuse_workEstimation(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB,
    hipsparseConstSpMatDescr_t matA, hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC,
    hipsparseSpGEMMAlg_t alg, hipsparseSpGEMMDescr_t spgemmDescr, size_t* bufferSize1, void* externalBuffer1);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMMreuse_nnz(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB,
    hipsparseConstSpMatDescr_t matA, hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC,
    hipsparseSpGEMMAlg_t alg, hipsparseSpGEMMDescr_t spgemmDescr, size_t* bufferSize2, void* externalBuffer2,
    size_t* bufferSize3, void* externalBuffer3, size_t* bufferSize4, void* externalBuffer4);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMMreuse_copy(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB,
    hipsparseConstSpMatDescr_t matA, hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC,
    hipsparseSpGEMMAlg_t alg, hipsparseSpGEMMDescr_t spgemmDescr, size_t* bufferSize5, void* externalBuffer5);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEMMreuse_compute(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB, const void* alpha,
    hipsparseConstSpMatDescr_t matA, hipsparseConstSpMatDescr_t matB, const void* beta,
    hipsparseSpMatDescr_t matC, hipDataType computeType, hipsparseSpGEMMAlg_t alg,
    hipsparseSpGEMMDescr_t spgemmDescr);

/* C = alpha op(A) + beta op(B), where C is CSR. nnz gives C's size and writes its row offsets. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEAM_createDescr(hipsparseSpGEAMDescr_t* descr);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEAM_destroyDescr(hipsparseSpGEAMDescr_t descr);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEAM_bufferSize(
    hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB, const void* alpha,
    hipsparseConstSpMatDescr_t matA, const void* beta, hipsparseConstSpMatDescr_t matB,
    hipsparseSpMatDescr_t matC, hipDataType computeType, hipsparseSpGEAMAlg_t alg,
    hipsparseSpGEAMDescr_t spgeamDescr, size_t* bufferSize);
HIPSPARSE_EXPORT hipsparseStatus_t
hipsparseSpGEAM_nnz(hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB,
                    const void* alpha, hipsparseConstSpMatDescr_t matA, const void* beta,
                    hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC, hipDataType computeType,
                    hipsparseSpGEAMAlg_t alg, hipsparseSpGEAMDescr_t spgeamDescr, void* externalBuffer);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSpGEAM(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                                   hipsparseOperation_t opB, const void* alpha,
                                                   hipsparseConstSpMatDescr_t matA, const void* beta,
                                                   hipsparseConstSpMatDescr_t matB,
                                                   hipsparseSpMatDescr_t matC, hipDataType computeType,
                                                   hipsparseSpGEAMAlg_t alg,
                                                   hipsparseSpGEAMDescr_t spgeamDescr, void* externalBuffer);

/* Duplicates add up. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSparseToDense_bufferSize(hipsparseHandle_t handle,
                                                                     hipsparseConstSpMatDescr_t matA,
                                                                     hipsparseDnMatDescr_t matB,
                                                                     hipsparseSparseToDenseAlg_t alg,
                                                                     size_t* pBufferSizeInBytes);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseSparseToDense(hipsparseHandle_t handle,
                                                          hipsparseConstSpMatDescr_t matA,
                                                          hipsparseDnMatDescr_t matB,
                                                          hipsparseSparseToDenseAlg_t alg,
                                                          void* externalBuffer);

/* The analysis gives B's size, and its offsets if it has any. Set B's pointers, then convert with the same
 * buffer. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseDenseToSparse_bufferSize(hipsparseHandle_t handle,
                                                                     hipsparseConstDnMatDescr_t matA,
                                                                     hipsparseSpMatDescr_t matB,
                                                                     hipsparseDenseToSparseAlg_t alg,
                                                                     size_t* pBufferSizeInBytes);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseDenseToSparse_analysis(hipsparseHandle_t handle,
                                                                   hipsparseConstDnMatDescr_t matA,
                                                                   hipsparseSpMatDescr_t matB,
                                                                   hipsparseDenseToSparseAlg_t alg,
                                                                   void* externalBuffer);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseDenseToSparse_convert(hipsparseHandle_t handle,
                                                                  hipsparseConstDnMatDescr_t matA,
                                                                  hipsparseSpMatDescr_t matB,
                                                                  hipsparseDenseToSparseAlg_t alg,
                                                                  void* externalBuffer);

GOSSAMER_HIP_END_C
