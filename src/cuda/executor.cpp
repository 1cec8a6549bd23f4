#include "cuda/executor.hpp"

#include "cuda/pool.hpp"
#include "cuda/status.hpp"

namespace gossamer::cuda {
namespace {

Card describe(int device) {
  const auto attribute = [device](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "reading the GPU's properties");
    return value;
  };
  return {attribute(cudaDevAttrMultiProcessorCount),
          10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor),
          attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), attribute(cudaDevAttrL2CacheSize)};
}

}  // namespace

Executor::Executor(int device, CudaStream stream, bool reproducible)
    : detail::Executor(Backend::cuda, reproducible),
      device_(device),
      stream_(stream),
      card_(describe(device)),
      pool_(std::make_shared<Pool>(device)) {}

Executor::Executor(const Executor& other, CudaStream stream, bool reproducible)
    : detail::Executor(other, reproducible),
      device_(other.device_),
      stream_(stream),
      card_(other.card_),
      pool_(other.pool_) {}

std::string Executor::description() const {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device_), "reading the GPU's name");
  return properties.name;
}

bool Executor::capturing() const {
  const DeviceScope scope(device_);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream_, &status), "examining the stream");
  return status != cudaStreamCaptureStatusNone;
}

std::shared_ptr<const detail::Executor> Executor::derive(CudaStream stream, bool reproducible) const {
  return std::make_shared<Executor>(*this, stream, reproducible);
}

std::size_t Executor::available_memory() const {
  const DeviceScope scope(device_);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measuring free GPU memory");
  return free + pool_->idle_bytes();
}

void Executor::release_cached_memory() const {
  synchronize();
  check(cudaMemPoolTrimTo(pool_->handle(), 0), "releasing GPU memory");
}

void Executor::copy(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  const DeviceScope scope(device_);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying memory");
}

void Executor::set_bytes(void* to, int byte, std::size_t bytes) const {
  if (bytes > 0) check(cudaMemsetAsync(to, byte, bytes, stream_), "filling GPU memory");
}

void Executor::synchronize() const {
  const DeviceScope scope(device_);
  check(cudaStreamSynchronize(stream_), "waiting for the GPU");
}

void* Executor::acquire(std::size_t bytes) const {
  // A pool that is asked for too much first takes all there is, which is slow and starves other users.
  constexpr std::size_t kWorthAsking = std::size_t{16} << 30;
  if (bytes > kWorthAsking && !capturing() && bytes > available_memory()) return nullptr;

  const DeviceScope scope(device_);
  void* data = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, pool_->handle(), stream_);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    cudaMemPoolTrimTo(pool_->handle(), 0);
    return nullptr;
  }
  check(status, "allocating GPU memory");
  return data;
}

void Executor::release(void* data, std::size_t /*bytes*/) const noexcept {
  // No DeviceScope, which throws: an array may outlive the CUDA runtime as the process ends.
  int previous = device_;
  cudaGetDevice(&previous);
  if (previous != device_) cudaSetDevice(device_);
  if (cudaFreeAsync(data, stream_) != cudaSuccess) cudaGetLastError();
  if (previous != device_) cudaSetDevice(previous);
}

}  // namespace gossamer::cuda
