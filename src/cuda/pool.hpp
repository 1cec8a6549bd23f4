#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace gossamer::cuda {

/// A stream-ordered pool that keeps freed memory, so that repeated calls never reach the driver's allocator.
/// Under graph capture CUDA turns the same calls into allocation nodes that the graph owns.
class Pool {
 public:
  explicit Pool(int device);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  /// Does not wait. Memory in use by queued work goes back at the first synchronisation after it.
  ~Pool();

  cudaMemPool_t handle() const { return handle_; }
  std::size_t idle_bytes() const;

 private:
  void keep_at_most(std::size_t bytes) const;

  int device_;
  cudaMemPool_t handle_ = nullptr;
};

}  // namespace gossamer::cuda
