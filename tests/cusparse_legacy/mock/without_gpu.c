/* Preloaded in place of the few CUDA calls that need a GPU: cuSPARSE's handles, a reset, and memory for the
 * example. Matrix descriptors need none, so they stay cuSPARSE's own. */
#include <cusparse.h>
#include <stdlib.h>
#include <string.h>

struct cusparseContext {
  cudaStream_t stream;
  cusparsePointerMode_t mode;
};

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  *handle = calloc(1, sizeof(struct cusparseContext));
  return *handle != NULL ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_ALLOC_FAILED;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  free(handle);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t streamId) {
  handle->stream = streamId;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseGetStream(cusparseHandle_t handle, cudaStream_t* streamId) {
  *streamId = handle->stream;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t mode) {
  handle->mode = mode;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseGetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t* mode) {
  *mode = handle->mode;
  return CUSPARSE_STATUS_SUCCESS;
}

cudaError_t cudaDeviceReset(void) {
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  *devPtr = malloc(size);
  return *devPtr != NULL ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* devPtr) {
  free(devPtr);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, enum cudaMemcpyKind kind) {
  (void)kind;
  memcpy(dst, src, count);
  return cudaSuccess;
}
