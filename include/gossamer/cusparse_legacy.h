/* The calls that CUDA 11 and 12 removed from cuSPARSE, with their last signatures, on Gossamer's kernels.
 * Include this after <cusparse.h>, or force it in with -include, and link gossamer_cusparse_legacy. */
#pragma once

/* cuSPARSE has deprecated cusparseSolvePolicy_t, and only the program's own uses of it should warn. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#include <cusparse.h>

#if !defined(CUSPARSE_VER_MAJOR) || CUSPARSE_VER_MAJOR < 12
#error "<gossamer/cusparse_legacy.h> needs the <cusparse.h> of CUDA 12 or later"
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct cusparseHybMat* cusparseHybMat_t;
typedef struct csrgemm2Info* csrgemm2Info_t;
typedef struct csrsv2Info* csrsv2Info_t;
typedef struct csrsm2Info* csrsm2Info_t;

typedef enum {
  CUSPARSE_HYB_PARTITION_AUTO = 0,
  CUSPARSE_HYB_PARTITION_USER = 1,
  CUSPARSE_HYB_PARTITION_MAX = 2
} cusparseHybPartition_t;

cusparseStatus_t cusparseCopyMatDescr(cusparseMatDescr_t dest, cusparseMatDescr_t src);
cusparseStatus_t cusparseCreateHybMat(cusparseHybMat_t* hybA);
cusparseStatus_t cusparseDestroyHybMat(cusparseHybMat_t hybA);
cusparseStatus_t cusparseCreateCsrgemm2Info(csrgemm2Info_t* info);
cusparseStatus_t cusparseDestroyCsrgemm2Info(csrgemm2Info_t info);
cusparseStatus_t cusparseCreateCsrsv2Info(csrsv2Info_t* info);
cusparseStatus_t cusparseDestroyCsrsv2Info(csrsv2Info_t info);
cusparseStatus_t cusparseCreateCsrsm2Info(csrsm2Info_t* info);
cusparseStatus_t cusparseDestroyCsrsm2Info(csrsm2Info_t info);

/* Frees the scratch memory that these calls keep for reuse. Other threads may be in calls, and keep their
 * share. */
void gossamerCusparseLegacyRelease(void);

/* A program expects these two calls to end that memory too, but cuSPARSE and CUDA know nothing of it. */
static __inline__ cusparseStatus_t gossamerCusparseDestroy(cusparseHandle_t handle) {
  gossamerCusparseLegacyRelease();
  return cusparseDestroy(handle);
}
static __inline__ cudaError_t gossamerCudaDeviceReset(void) {
  gossamerCusparseLegacyRelease();
  return cudaDeviceReset();
}
#define cusparseDestroy gossamerCusparseDestroy
#define cudaDeviceReset gossamerCudaDeviceReset

/* A family's signature is written once, as a macro of its letter X and its value type T. */
#define GOSSAMER_CUSPARSE_REAL(SIGNATURE) \
  SIGNATURE(S, float);                    \
  SIGNATURE(D, double)
#define GOSSAMER_CUSPARSE_COMPLEX(SIGNATURE) \
  SIGNATURE(C, cuComplex);                   \
  SIGNATURE(Z, cuDoubleComplex)
#define GOSSAMER_CUSPARSE_ALL(SIGNATURE) \
  GOSSAMER_CUSPARSE_REAL(SIGNATURE);     \
  GOSSAMER_CUSPARSE_COMPLEX(SIGNATURE)

/* ---- Level 1: a sparse vector x and a dense vector y. */

/* cusparseSaxpyi, cusparseDaxpyi, cusparseCaxpyi, cusparseZaxpyi */
#define GOSSAMER_CUSPARSE_AXPYI(X, T)                                                                  \
  cusparseStatus_t cusparse##X##axpyi(cusparseHandle_t handle, int nnz, const T* alpha, const T* xVal, \
                                      const int* xInd, T* y, cusparseIndexBase_t idxBase)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_AXPYI);

/* cusparseSdoti, cusparseDdoti, cusparseCdoti, cusparseZdoti */
#define GOSSAMER_CUSPARSE_DOTI(X, T)                                                                   \
  cusparseStatus_t cusparse##X##doti(cusparseHandle_t handle, int nnz, const T* xVal, const int* xInd, \
                                     const T* y, T* resultDevHostPtr, cusparseIndexBase_t idxBase)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_DOTI);

/* cusparseCdotci, cusparseZdotci */
#define GOSSAMER_CUSPARSE_DOTCI(X, T)                                                                   \
  cusparseStatus_t cusparse##X##dotci(cusparseHandle_t handle, int nnz, const T* xVal, const int* xInd, \
                                      const T* y, T* resultDevHostPtr, cusparseIndexBase_t idxBase)
GOSSAMER_CUSPARSE_COMPLEX(GOSSAMER_CUSPARSE_DOTCI);

/* cusparseSgthr, cusparseDgthr, cusparseCgthr, cusparseZgthr */
#define GOSSAMER_CUSPARSE_GTHR(X, T)                                                                         \
  cusparseStatus_t cusparse##X##gthr(cusparseHandle_t handle, int nnz, const T* y, T* xVal, const int* xInd, \
                                     cusparseIndexBase_t idxBase)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_GTHR);

/* cusparseSgthrz, cusparseDgthrz, cusparseCgthrz, cusparseZgthrz */
#define GOSSAMER_CUSPARSE_GTHRZ(X, T)                                                                   \
  cusparseStatus_t cusparse##X##gthrz(cusparseHandle_t handle, int nnz, T* y, T* xVal, const int* xInd, \
                                      cusparseIndexBase_t idxBase)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_GTHRZ);

/* cusparseSroti, cusparseDroti */
#define GOSSAMER_CUSPARSE_ROTI(X, T)                                                                   \
  cusparseStatus_t cusparse##X##roti(cusparseHandle_t handle, int nnz, T* xVal, const int* xInd, T* y, \
                                     const T* c, const T* s, cusparseIndexBase_t idxBase)
GOSSAMER_CUSPARSE_REAL(GOSSAMER_CUSPARSE_ROTI);

/* cusparseSsctr, cusparseDsctr, cusparseCsctr, cusparseZsctr */
#define GOSSAMER_CUSPARSE_SCTR(X, T)                                                                         \
  cusparseStatus_t cusparse##X##sctr(cusparseHandle_t handle, int nnz, const T* xVal, const int* xInd, T* y, \
                                     cusparseIndexBase_t idxBase)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_SCTR);

/* ---- Products with a dense result. */

/* cusparseScsrmv, cusparseDcsrmv, cusparseCcsrmv, cusparseZcsrmv */
#define GOSSAMER_CUSPARSE_CSRMV(X, T)                                                                       \
  cusparseStatus_t cusparse##X##csrmv(cusparseHandle_t handle, cusparseOperation_t transA, int m, int n,    \
                                      int nnz, const T* alpha, cusparseMatDescr_t descrA, const T* csrValA, \
                                      const int* csrRowPtrA, const int* csrColIndA, const T* x,             \
                                      const T* beta, T* y)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRMV);

/* cusparseShybmv, cusparseDhybmv, cusparseChybmv, cusparseZhybmv */
#define GOSSAMER_CUSPARSE_HYBMV(X, T)                                                                      \
  cusparseStatus_t cusparse##X##hybmv(cusparseHandle_t handle, cusparseOperation_t transA, const T* alpha, \
                                      cusparseMatDescr_t descrA, cusparseHybMat_t hybA, const T* x,        \
                                      const T* beta, T* y)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_HYBMV);

/* For the toolkits that lack it. Where both libraries have it, the one that is linked first runs. */
/* cusparseSbsrxmv, cusparseDbsrxmv, cusparseCbsrxmv, cusparseZbsrxmv */
#define GOSSAMER_CUSPARSE_BSRXMV(X, T)                                                                       \
  cusparseStatus_t cusparse##X##bsrxmv(cusparseHandle_t handle, cusparseDirection_t dirA,                    \
                                       cusparseOperation_t transA, int sizeOfMask, int mb, int nb, int nnzb, \
                                       const T* alpha, cusparseMatDescr_t descrA, const T* bsrValA,          \
                                       const int* bsrMaskPtrA, const int* bsrRowPtrA, const int* bsrEndPtrA, \
                                       const int* bsrColIndA, int blockDim, const T* x, const T* beta, T* y)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_BSRXMV);

/* cusparseScsrmm, cusparseDcsrmm, cusparseCcsrmm, cusparseZcsrmm */
#define GOSSAMER_CUSPARSE_CSRMM(X, T)                                                                    \
  cusparseStatus_t cusparse##X##csrmm(cusparseHandle_t handle, cusparseOperation_t transA, int m, int n, \
                                      int k, int nnz, const T* alpha, cusparseMatDescr_t descrA,         \
                                      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA,    \
                                      const T* B, int ldb, const T* beta, T* C, int ldc)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRMM);

/* cusparseScsrmm2, cusparseDcsrmm2, cusparseCcsrmm2, cusparseZcsrmm2 */
#define GOSSAMER_CUSPARSE_CSRMM2(X, T)                                                                      \
  cusparseStatus_t cusparse##X##csrmm2(                                                                     \
      cusparseHandle_t handle, cusparseOperation_t transA, cusparseOperation_t transB, int m, int n, int k, \
      int nnz, const T* alpha, cusparseMatDescr_t descrA, const T* csrValA, const int* csrRowPtrA,          \
      const int* csrColIndA, const T* B, int ldb, const T* beta, T* C, int ldc)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRMM2);

/* cusparseSgemmi, cusparseDgemmi, cusparseCgemmi, cusparseZgemmi */
#define GOSSAMER_CUSPARSE_GEMMI(X, T)                                                                        \
  cusparseStatus_t cusparse##X##gemmi(cusparseHandle_t handle, int m, int n, int k, int nnz, const T* alpha, \
                                      const T* A, int lda, const T* cscValB, const int* cscColPtrB,          \
                                      const int* cscRowIndB, const T* beta, T* C, int ldc)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_GEMMI);

/* ---- Sums and products with a sparse result. nnzTotalDevHostPtr may be NULL. */

cusparseStatus_t cusparseXcsrgeamNnz(cusparseHandle_t handle, int m, int n, cusparseMatDescr_t descrA,
                                     int nnzA, const int* csrRowPtrA, const int* csrColIndA,
                                     cusparseMatDescr_t descrB, int nnzB, const int* csrRowPtrB,
                                     const int* csrColIndB, cusparseMatDescr_t descrC, int* csrRowPtrC,
                                     int* nnzTotalDevHostPtr);

/* cusparseScsrgeam, cusparseDcsrgeam, cusparseCcsrgeam, cusparseZcsrgeam */
#define GOSSAMER_CUSPARSE_CSRGEAM(X, T)                                                                    \
  cusparseStatus_t cusparse##X##csrgeam(                                                                   \
      cusparseHandle_t handle, int m, int n, const T* alpha, cusparseMatDescr_t descrA, int nnzA,          \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, const T* beta,                       \
      cusparseMatDescr_t descrB, int nnzB, const T* csrValB, const int* csrRowPtrB, const int* csrColIndB, \
      cusparseMatDescr_t descrC, T* csrValC, int* csrRowPtrC, int* csrColIndC)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRGEAM);

cusparseStatus_t cusparseXcsrgemmNnz(cusparseHandle_t handle, cusparseOperation_t transA,
                                     cusparseOperation_t transB, int m, int n, int k,
                                     cusparseMatDescr_t descrA, int nnzA, const int* csrRowPtrA,
                                     const int* csrColIndA, cusparseMatDescr_t descrB, int nnzB,
                                     const int* csrRowPtrB, const int* csrColIndB, cusparseMatDescr_t descrC,
                                     int* csrRowPtrC, int* nnzTotalDevHostPtr);

/* cusparseScsrgemm, cusparseDcsrgemm, cusparseCcsrgemm, cusparseZcsrgemm */
#define GOSSAMER_CUSPARSE_CSRGEMM(X, T)                                                                     \
  cusparseStatus_t cusparse##X##csrgemm(                                                                    \
      cusparseHandle_t handle, cusparseOperation_t transA, cusparseOperation_t transB, int m, int n, int k, \
      cusparseMatDescr_t descrA, int nnzA, const T* csrValA, const int* csrRowPtrA, const int* csrColIndA,  \
      cusparseMatDescr_t descrB, int nnzB, const T* csrValB, const int* csrRowPtrB, const int* csrColIndB,  \
      cusparseMatDescr_t descrC, T* csrValC, const int* csrRowPtrC, int* csrColIndC)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRGEMM);

/* cusparseScsrgemm2_bufferSizeExt, cusparseDcsrgemm2_bufferSizeExt, cusparseCcsrgemm2_bufferSizeExt,
 * cusparseZcsrgemm2_bufferSizeExt */
#define GOSSAMER_CUSPARSE_CSRGEMM2_BUFFERSIZEEXT(X, T)                                                   \
  cusparseStatus_t cusparse##X##csrgemm2_bufferSizeExt(                                                  \
      cusparseHandle_t handle, int m, int n, int k, const T* alpha, cusparseMatDescr_t descrA, int nnzA, \
      const int* csrRowPtrA, const int* csrColIndA, cusparseMatDescr_t descrB, int nnzB,                 \
      const int* csrRowPtrB, const int* csrColIndB, const T* beta, cusparseMatDescr_t descrD, int nnzD,  \
      const int* csrRowPtrD, const int* csrColIndD, csrgemm2Info_t info, size_t* pBufferSizeInBytes)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRGEMM2_BUFFERSIZEEXT);

cusparseStatus_t cusparseXcsrgemm2Nnz(cusparseHandle_t handle, int m, int n, int k, cusparseMatDescr_t descrA,
                                      int nnzA, const int* csrRowPtrA, const int* csrColIndA,
                                      cusparseMatDescr_t descrB, int nnzB, const int* csrRowPtrB,
                                      const int* csrColIndB, cusparseMatDescr_t descrD, int nnzD,
                                      const int* csrRowPtrD, const int* csrColIndD, cusparseMatDescr_t descrC,
                                      int* csrRowPtrC, int* nnzTotalDevHostPtr, csrgemm2Info_t info,
                                      void* pBuffer);

/* cusparseScsrgemm2, cusparseDcsrgemm2, cusparseCcsrgemm2, cusparseZcsrgemm2 */
#define GOSSAMER_CUSPARSE_CSRGEMM2(X, T)                                                                   \
  cusparseStatus_t cusparse##X##csrgemm2(                                                                  \
      cusparseHandle_t handle, int m, int n, int k, const T* alpha, cusparseMatDescr_t descrA, int nnzA,   \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, cusparseMatDescr_t descrB, int nnzB, \
      const T* csrValB, const int* csrRowPtrB, const int* csrColIndB, const T* beta,                       \
      cusparseMatDescr_t descrD, int nnzD, const T* csrValD, const int* csrRowPtrD, const int* csrColIndD, \
      cusparseMatDescr_t descrC, T* csrValC, const int* csrRowPtrC, int* csrColIndC, csrgemm2Info_t info,  \
      void* pBuffer)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRGEMM2);

/* ---- Triangular solves. */

cusparseStatus_t cusparseXcsrsv2_zeroPivot(cusparseHandle_t handle, csrsv2Info_t info, int* position);
cusparseStatus_t cusparseXcsrsm2_zeroPivot(cusparseHandle_t handle, csrsm2Info_t info, int* position);

/* cusparseScsrsv2_bufferSize, cusparseDcsrsv2_bufferSize, cusparseCcsrsv2_bufferSize,
 * cusparseZcsrsv2_bufferSize */
#define GOSSAMER_CUSPARSE_CSRSV2_BUFFERSIZE(X, T)                                                     \
  cusparseStatus_t cusparse##X##csrsv2_bufferSize(                                                    \
      cusparseHandle_t handle, cusparseOperation_t transA, int m, int nnz, cusparseMatDescr_t descrA, \
      T* csrValA, const int* csrRowPtrA, const int* csrColIndA, csrsv2Info_t info, int* pBufferSizeInBytes)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRSV2_BUFFERSIZE);

/* cusparseScsrsv2_bufferSizeExt, cusparseDcsrsv2_bufferSizeExt, cusparseCcsrsv2_bufferSizeExt,
 * cusparseZcsrsv2_bufferSizeExt */
#define GOSSAMER_CUSPARSE_CSRSV2_BUFFERSIZEEXT(X, T)                                                  \
  cusparseStatus_t cusparse##X##csrsv2_bufferSizeExt(                                                 \
      cusparseHandle_t handle, cusparseOperation_t transA, int m, int nnz, cusparseMatDescr_t descrA, \
      T* csrValA, const int* csrRowPtrA, const int* csrColIndA, csrsv2Info_t info, size_t* pBufferSize)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRSV2_BUFFERSIZEEXT);

/* cusparseScsrsv2_analysis, cusparseDcsrsv2_analysis, cusparseCcsrsv2_analysis, cusparseZcsrsv2_analysis */
#define GOSSAMER_CUSPARSE_CSRSV2_ANALYSIS(X, T)                                                       \
  cusparseStatus_t cusparse##X##csrsv2_analysis(                                                      \
      cusparseHandle_t handle, cusparseOperation_t transA, int m, int nnz, cusparseMatDescr_t descrA, \
      const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, csrsv2Info_t info,              \
      cusparseSolvePolicy_t policy, void* pBuffer)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRSV2_ANALYSIS);

/* cusparseScsrsv2_solve, cusparseDcsrsv2_solve, cusparseCcsrsv2_solve, cusparseZcsrsv2_solve */
#define GOSSAMER_CUSPARSE_CSRSV2_SOLVE(X, T)                                                     \
  cusparseStatus_t cusparse##X##csrsv2_solve(                                                    \
      cusparseHandle_t handle, cusparseOperation_t transA, int m, int nnz, const T* alpha,       \
      cusparseMatDescr_t descrA, const T* csrValA, const int* csrRowPtrA, const int* csrColIndA, \
      csrsv2Info_t info, const T* f, T* x, cusparseSolvePolicy_t policy, void* pBuffer)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRSV2_SOLVE);

/* cusparseScsrsm2_bufferSizeExt, cusparseDcsrsm2_bufferSizeExt, cusparseCcsrsm2_bufferSizeExt,
 * cusparseZcsrsm2_bufferSizeExt */
#define GOSSAMER_CUSPARSE_CSRSM2_BUFFERSIZEEXT(X, T)                                                         \
  cusparseStatus_t cusparse##X##csrsm2_bufferSizeExt(                                                        \
      cusparseHandle_t handle, int algo, cusparseOperation_t transA, cusparseOperation_t transB, int m,      \
      int nrhs, int nnz, const T* alpha, cusparseMatDescr_t descrA, const T* csrValA, const int* csrRowPtrA, \
      const int* csrColIndA, const T* B, int ldb, csrsm2Info_t info, cusparseSolvePolicy_t policy,           \
      size_t* pBufferSize)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRSM2_BUFFERSIZEEXT);

/* cusparseScsrsm2_analysis, cusparseDcsrsm2_analysis, cusparseCcsrsm2_analysis, cusparseZcsrsm2_analysis */
#define GOSSAMER_CUSPARSE_CSRSM2_ANALYSIS(X, T)                                                              \
  cusparseStatus_t cusparse##X##csrsm2_analysis(                                                             \
      cusparseHandle_t handle, int algo, cusparseOperation_t transA, cusparseOperation_t transB, int m,      \
      int nrhs, int nnz, const T* alpha, cusparseMatDescr_t descrA, const T* csrValA, const int* csrRowPtrA, \
      const int* csrColIndA, const T* B, int ldb, csrsm2Info_t info, cusparseSolvePolicy_t policy,           \
      void* pBuffer)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRSM2_ANALYSIS);

/* cusparseScsrsm2_solve, cusparseDcsrsm2_solve, cusparseCcsrsm2_solve, cusparseZcsrsm2_solve */
#define GOSSAMER_CUSPARSE_CSRSM2_SOLVE(X, T)                                                                 \
  cusparseStatus_t cusparse##X##csrsm2_solve(                                                                \
      cusparseHandle_t handle, int algo, cusparseOperation_t transA, cusparseOperation_t transB, int m,      \
      int nrhs, int nnz, const T* alpha, cusparseMatDescr_t descrA, const T* csrValA, const int* csrRowPtrA, \
      const int* csrColIndA, T* B, int ldb, csrsm2Info_t info, cusparseSolvePolicy_t policy, void* pBuffer)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSRSM2_SOLVE);

/* ---- Conversions. The library chooses how a HYB matrix is split. */

/* cusparseScsr2csc, cusparseDcsr2csc, cusparseCcsr2csc, cusparseZcsr2csc */
#define GOSSAMER_CUSPARSE_CSR2CSC(X, T)                                                                  \
  cusparseStatus_t cusparse##X##csr2csc(cusparseHandle_t handle, int m, int n, int nnz, const T* csrVal, \
                                        const int* csrRowPtr, const int* csrColInd, T* cscVal,           \
                                        int* cscRowInd, int* cscColPtr, cusparseAction_t copyValues,     \
                                        cusparseIndexBase_t idxBase)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSR2CSC);

/* cusparseSdense2csr, cusparseDdense2csr, cusparseCdense2csr, cusparseZdense2csr */
#define GOSSAMER_CUSPARSE_DENSE2CSR(X, T)                                                                   \
  cusparseStatus_t cusparse##X##dense2csr(cusparseHandle_t handle, int m, int n, cusparseMatDescr_t descrA, \
                                          const T* A, int lda, const int* nnzPerRow, T* csrValA,            \
                                          int* csrRowPtrA, int* csrColIndA)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_DENSE2CSR);

/* cusparseSdense2csc, cusparseDdense2csc, cusparseCdense2csc, cusparseZdense2csc */
#define GOSSAMER_CUSPARSE_DENSE2CSC(X, T)                                                                   \
  cusparseStatus_t cusparse##X##dense2csc(cusparseHandle_t handle, int m, int n, cusparseMatDescr_t descrA, \
                                          const T* A, int lda, const int* nnzPerCol, T* cscValA,            \
                                          int* cscRowIndA, int* cscColPtrA)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_DENSE2CSC);

/* cusparseScsr2dense, cusparseDcsr2dense, cusparseCcsr2dense, cusparseZcsr2dense */
#define GOSSAMER_CUSPARSE_CSR2DENSE(X, T)                                                                   \
  cusparseStatus_t cusparse##X##csr2dense(cusparseHandle_t handle, int m, int n, cusparseMatDescr_t descrA, \
                                          const T* csrValA, const int* csrRowPtrA, const int* csrColIndA,   \
                                          T* A, int lda)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSR2DENSE);

/* cusparseScsc2dense, cusparseDcsc2dense, cusparseCcsc2dense, cusparseZcsc2dense */
#define GOSSAMER_CUSPARSE_CSC2DENSE(X, T)                                                                   \
  cusparseStatus_t cusparse##X##csc2dense(cusparseHandle_t handle, int m, int n, cusparseMatDescr_t descrA, \
                                          const T* cscValA, const int* cscRowIndA, const int* cscColPtrA,   \
                                          T* A, int lda)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSC2DENSE);

/* cusparseScsr2hyb, cusparseDcsr2hyb, cusparseCcsr2hyb, cusparseZcsr2hyb */
#define GOSSAMER_CUSPARSE_CSR2HYB(X, T)                                                                   \
  cusparseStatus_t cusparse##X##csr2hyb(cusparseHandle_t handle, int m, int n, cusparseMatDescr_t descrA, \
                                        const T* csrValA, const int* csrRowPtrA, const int* csrColIndA,   \
                                        cusparseHybMat_t hybA, int userEllWidth,                          \
                                        cusparseHybPartition_t partitionType)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_CSR2HYB);

/* cusparseShyb2csr, cusparseDhyb2csr, cusparseChyb2csr, cusparseZhyb2csr */
#define GOSSAMER_CUSPARSE_HYB2CSR(X, T)                                                     \
  cusparseStatus_t cusparse##X##hyb2csr(cusparseHandle_t handle, cusparseMatDescr_t descrA, \
                                        cusparseHybMat_t hybA, T* csrValA, int* csrRowPtrA, int* csrColIndA)
GOSSAMER_CUSPARSE_ALL(GOSSAMER_CUSPARSE_HYB2CSR);

#include "cusparse_legacy_variants.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#pragma GCC diagnostic pop
