/* Sparse results. csrgemm2 is C = alpha A B + beta D, where A is m x k and B is k x n. */
#pragma once

#include "hipsparse-types.h"

GOSSAMER_HIP_BEGIN_C

HIPSPARSE_EXPORT hipsparseStatus_t hipsparseCreateCsrgemm2Info(csrgemm2Info_t* info);
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseDestroyCsrgemm2Info(csrgemm2Info_t info);

/* hipsparseScsrgemm2_bufferSizeExt, hipsparseDcsrgemm2_bufferSizeExt, hipsparseCcsrgemm2_bufferSizeExt,
 * hipsparseZcsrgemm2_bufferSizeExt: The first phase, which records the terms in `info`. A NULL alpha drops A
 * B, and a NULL beta drops D. */
#define GOSSAMER_HIPSPARSE_CSRGEMM2_BUFFERSIZEEXT(X, T)                                                    \
  hipsparseStatus_t hipsparse##X##csrgemm2_bufferSizeExt(                                                  \
      hipsparseHandle_t handle, int m, int n, int k, const T* alpha, hipsparseMatDescr_t descrA, int nnzA, \
      const int* csrRowPtrA, const int* csrColIndA, hipsparseMatDescr_t descrB, int nnzB,                  \
      const int* csrRowPtrB, const int* csrColIndB, const T* beta, hipsparseMatDescr_t descrD, int nnzD,   \
      const int* csrRowPtrD, const int* csrColIndD, csrgemm2Info_t info, size_t* pBufferSizeInBytes)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSRGEMM2_BUFFERSIZEEXT);

/* The second phase: C's row pointers and its count of entries. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseXcsrgemm2Nnz(
    hipsparseHandle_t handle, int m, int n, int k, hipsparseMatDescr_t descrA, int nnzA,
    const int* csrRowPtrA, const int* csrColIndA, hipsparseMatDescr_t descrB, int nnzB, const int* csrRowPtrB,
    const int* csrColIndB, hipsparseMatDescr_t descrD, int nnzD, const int* csrRowPtrD, const int* csrColIndD,
    hipsparseMatDescr_t descrC, int* csrRowPtrC, int* nnzTotalDevHostPtr, csrgemm2Info_t info, void* pBuffer);

/* hipsparseScsrgemm2, hipsparseDcsrgemm2, hipsparseCcsrgemm2, hipsparseZcsrgemm2:
 * The last phase: C's columns and values. Rows come out sorted, but D alone keeps its order. */
#define GOSSAMER_HIPSPARSE_CSRGEMM2(X, T)                                                                   \
  hipsparseStatus_t hipsparse##X##csrgemm2(                                                                 \
      hipsparseHandle_t handle, int m, int n, int k, const T* alpha, hipsparseMatDescr_t descrA, int nnzA,  \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, hipsparseMatDescr_t descrB, int nnzB, \
      const T* csrValB, const int* csrRowPtrB, const int* csrColIndB, const T* beta,                        \
      hipsparseMatDescr_t descrD, int nnzD, const T* csrValD, const int* csrRowPtrD, const int* csrColIndD, \
      hipsparseMatDescr_t descrC, T* csrValC, const int* csrRowPtrC, int* csrColIndC, csrgemm2Info_t info,  \
      void* pBuffer)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSRGEMM2);

/* C = op(A) op(B), m x n: first C's row pointers and its count of entries. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseXcsrgemmNnz(
    hipsparseHandle_t handle, hipsparseOperation_t transA, hipsparseOperation_t transB, int m, int n, int k,
    hipsparseMatDescr_t descrA, int nnzA, const int* csrRowPtrA, const int* csrColIndA,
    hipsparseMatDescr_t descrB, int nnzB, const int* csrRowPtrB, const int* csrColIndB,
    hipsparseMatDescr_t descrC, int* csrRowPtrC, int* nnzTotalDevHostPtr);

/* hipsparseScsrgemm, hipsparseDcsrgemm, hipsparseCcsrgemm, hipsparseZcsrgemm: Then its sorted columns and
 * its values. */
#define GOSSAMER_HIPSPARSE_CSRGEMM(X, T)                                                                    \
  hipsparseStatus_t hipsparse##X##csrgemm(                                                                  \
      hipsparseHandle_t handle, hipsparseOperation_t transA, hipsparseOperation_t transB, int m, int n,     \
      int k, hipsparseMatDescr_t descrA, int nnzA, const T* csrValA, const int* csrRowPtrA,                 \
      const int* csrColIndA, hipsparseMatDescr_t descrB, int nnzB, const T* csrValB, const int* csrRowPtrB, \
      const int* csrColIndB, hipsparseMatDescr_t descrC, T* csrValC, const int* csrRowPtrC, int* csrColIndC)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSRGEMM);

/* C = alpha A + beta B, in the same two phases. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseXcsrgeamNnz(
    hipsparseHandle_t handle, int m, int n, hipsparseMatDescr_t descrA, int nnzA, const int* csrRowPtrA,
    const int* csrColIndA, hipsparseMatDescr_t descrB, int nnzB, const int* csrRowPtrB, const int* csrColIndB,
    hipsparseMatDescr_t descrC, int* csrRowPtrC, int* nnzTotalDevHostPtr);

/* hipsparseScsrgeam, hipsparseDcsrgeam, hipsparseCcsrgeam, hipsparseZcsrgeam */
#define GOSSAMER_HIPSPARSE_CSRGEAM(X, T)                                                                    \
  hipsparseStatus_t hipsparse##X##csrgeam(                                                                  \
      hipsparseHandle_t handle, int m, int n, const T* alpha, hipsparseMatDescr_t descrA, int nnzA,         \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, const T* beta,                        \
      hipsparseMatDescr_t descrB, int nnzB, const T* csrValB, const int* csrRowPtrB, const int* csrColIndB, \
      hipsparseMatDescr_t descrC, T* csrValC, int* csrRowPtrC, int* csrColIndC)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSRGEAM);

/* hipsparseScsrgeam2_bufferSizeExt, hipsparseDcsrgeam2_bufferSizeExt, hipsparseCcsrgeam2_bufferSizeExt,
 * hipsparseZcsrgeam2_bufferSizeExt: The same again, with a buffer that goes unused. */
#define GOSSAMER_HIPSPARSE_CSRGEAM2_BUFFERSIZEEXT(X, T)                                                     \
  hipsparseStatus_t hipsparse##X##csrgeam2_bufferSizeExt(                                                   \
      hipsparseHandle_t handle, int m, int n, const T* alpha, hipsparseMatDescr_t descrA, int nnzA,         \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, const T* beta,                        \
      hipsparseMatDescr_t descrB, int nnzB, const T* csrValB, const int* csrRowPtrB, const int* csrColIndB, \
      hipsparseMatDescr_t descrC, const T* csrValC, const int* csrRowPtrC, const int* csrColIndC,           \
      size_t* pBufferSizeInBytes)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSRGEAM2_BUFFERSIZEEXT);

HIPSPARSE_EXPORT hipsparseStatus_t hipsparseXcsrgeam2Nnz(
    hipsparseHandle_t handle, int m, int n, hipsparseMatDescr_t descrA, int nnzA, const int* csrRowPtrA,
    const int* csrColIndA, hipsparseMatDescr_t descrB, int nnzB, const int* csrRowPtrB, const int* csrColIndB,
    hipsparseMatDescr_t descrC, int* csrRowPtrC, int* nnzTotalDevHostPtr, void* workspace);

/* hipsparseScsrgeam2, hipsparseDcsrgeam2, hipsparseCcsrgeam2, hipsparseZcsrgeam2 */
#define GOSSAMER_HIPSPARSE_CSRGEAM2(X, T)                                                                   \
  hipsparseStatus_t hipsparse##X##csrgeam2(                                                                 \
      hipsparseHandle_t handle, int m, int n, const T* alpha, hipsparseMatDescr_t descrA, int nnzA,         \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, const T* beta,                        \
      hipsparseMatDescr_t descrB, int nnzB, const T* csrValB, const int* csrRowPtrB, const int* csrColIndB, \
      hipsparseMatDescr_t descrC, T* csrValC, int* csrRowPtrC, int* csrColIndC, void* pBuffer)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSRGEAM2);

GOSSAMER_HIP_END_C
