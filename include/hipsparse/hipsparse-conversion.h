/* From an m x n CSR matrix A to a matrix C of dense blocks: count the blocks, allocate, then convert. */
#pragma once

#include "hipsparse-types.h"

GOSSAMER_HIP_BEGIN_C

/* hipsparseScsr2gebsr_bufferSize, hipsparseDcsr2gebsr_bufferSize, hipsparseCcsr2gebsr_bufferSize,
 * hipsparseZcsr2gebsr_bufferSize: Always 0, and the later phases ignore their buffer. */
#define GOSSAMER_HIPSPARSE_CSR2GEBSR_BUFFERSIZE(X, T)                                                   \
  hipsparseStatus_t hipsparse##X##csr2gebsr_bufferSize(                                                 \
      hipsparseHandle_t handle, hipsparseDirection_t dir, int m, int n, hipsparseMatDescr_t descrA,     \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, int rowBlockDim, int colBlockDim, \
      size_t* pBufferSizeInBytes)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSR2GEBSR_BUFFERSIZE);

/* C's row pointers and its count of blocks. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseXcsr2gebsrNnz(hipsparseHandle_t handle, hipsparseDirection_t dir,
                                                          int m, int n, hipsparseMatDescr_t descrA,
                                                          const int* csrRowPtrA, const int* csrColIndA,
                                                          hipsparseMatDescr_t descrC, int* bsrRowPtrC,
                                                          int rowBlockDim, int colBlockDim,
                                                          int* nnzTotalDevHostPtr, void* pBuffer);

/* hipsparseScsr2gebsr, hipsparseDcsr2gebsr, hipsparseCcsr2gebsr, hipsparseZcsr2gebsr:
 * C's block columns, ascending, and whole blocks, zeros included. Duplicates add up. */
#define GOSSAMER_HIPSPARSE_CSR2GEBSR(X, T)                                                          \
  hipsparseStatus_t hipsparse##X##csr2gebsr(                                                        \
      hipsparseHandle_t handle, hipsparseDirection_t dir, int m, int n, hipsparseMatDescr_t descrA, \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, hipsparseMatDescr_t descrC,   \
      T* bsrValC, int* bsrRowPtrC, int* bsrColIndC, int rowBlockDim, int colBlockDim, void* pBuffer)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSR2GEBSR);

/* The count, for square blocks. */
HIPSPARSE_EXPORT hipsparseStatus_t hipsparseXcsr2bsrNnz(hipsparseHandle_t handle, hipsparseDirection_t dir,
                                                        int m, int n, hipsparseMatDescr_t descrA,
                                                        const int* csrRowPtrA, const int* csrColIndA,
                                                        int blockDim, hipsparseMatDescr_t descrC,
                                                        int* bsrRowPtrC, int* nnzTotalDevHostPtr);

/* hipsparseScsr2bsr, hipsparseDcsr2bsr, hipsparseCcsr2bsr, hipsparseZcsr2bsr:
 * The conversion, for square blocks. */
#define GOSSAMER_HIPSPARSE_CSR2BSR(X, T)                                                            \
  hipsparseStatus_t hipsparse##X##csr2bsr(                                                          \
      hipsparseHandle_t handle, hipsparseDirection_t dir, int m, int n, hipsparseMatDescr_t descrA, \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, int blockDim,                 \
      hipsparseMatDescr_t descrC, T* bsrValC, int* bsrRowPtrC, int* bsrColIndC)
GOSSAMER_HIPSPARSE_DECLARE(GOSSAMER_HIPSPARSE_CSR2BSR);

GOSSAMER_HIP_END_C
