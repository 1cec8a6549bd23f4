// Free of CUDA's headers, so that the core compiles without them.
#pragma once

#include "core/executor.hpp"

namespace gossamer::cuda {

/// The properties that kernels size their launches by.
struct Card {
  int multiprocessors = 0;
  int compute_capability = 0;  ///< 90 for sm_90
  int shared_bytes_per_multiprocessor = 0;
  int shared_bytes_per_block = 0;  ///< the most that a kernel can opt in to
  int l2_bytes = 0;
};

/// Makes a device current for its lifetime.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int device_;
  int previous_;
};

class Pool;

class Executor final : public detail::Executor {
 public:
  Executor(int device, CudaStream stream, bool reproducible);
  Executor(const Executor& other, CudaStream stream, bool reproducible);

  int device() const override { return device_; }
  CudaStream stream() const override { return stream_; }
  const Card& card() const { return card_; }
  std::string description() const override;
  bool capturing() const override;
  std::shared_ptr<const detail::Executor> derive(CudaStream stream, bool reproducible) const override;
  std::size_t available_memory() const override;
  void release_cached_memory() const override;
  void copy(void* to, const void* from, std::size_t bytes) const override;
  void set_bytes(void* to, int byte, std::size_t bytes) const;
  void synchronize() const override;

 private:
  void* acquire(std::size_t bytes) const override;
  void release(void* data, std::size_t bytes) const noexcept override;

  int device_;
  CudaStream stream_;
  Card card_;
  std::shared_ptr<Pool> pool_;
};

}  // namespace gossamer::cuda
