#include "cuda/pool.hpp"

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "cuda/executor.hpp"
#include "cuda/status.hpp"

namespace gossamer::cuda {
namespace {

/// Lets this thread make calls that a graph capture elsewhere in the process would forbid.
class CaptureExemption {
 public:
  CaptureExemption() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  CaptureExemption(const CaptureExemption&) = delete;
  CaptureExemption& operator=(const CaptureExemption&) = delete;
  ~CaptureExemption() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Driver 580 crashes at a later synchronisation if a pool is destroyed while frees are queued, and their
/// streams may be gone by then. So a pool is never destroyed, but emptied and kept for the next owner.
struct SparePools {
  std::mutex mutex;
  std::multimap<int, cudaMemPool_t> by_device;
};

SparePools& spare_pools() {
  static auto* const spare = new SparePools;  // A static Context may end after any static of ours.
  return *spare;
}

cudaMemPool_t take_spare_pool(int device) {
  const std::scoped_lock lock(spare_pools().mutex);
  const auto taken = spare_pools().by_device.extract(device);
  return taken.empty() ? nullptr : taken.mapped();
}

}  // namespace

Pool::Pool(int device) : device_(device) {
  const DeviceScope scope(device);
  const CaptureExemption exemption;
  handle_ = take_spare_pool(device);
  if (handle_ == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    check(cudaMemPoolCreate(&handle_, &properties), "creating a GPU memory pool");
  }
  keep_at_most(std::numeric_limits<std::size_t>::max());
}

Pool::~Pool() {
  const CaptureExemption exemption;
  keep_at_most(0);
  cudaMemPoolTrimTo(handle_, 0);
  const std::scoped_lock lock(spare_pools().mutex);
  spare_pools().by_device.emplace(device_, handle_);
}

std::size_t Pool::idle_bytes() const {
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  cudaMemPoolGetAttribute(handle_, cudaMemPoolAttrReservedMemCurrent, &reserved);
  cudaMemPoolGetAttribute(handle_, cudaMemPoolAttrUsedMemCurrent, &used);
  return reserved > used ? reserved - used : 0;
}

void Pool::keep_at_most(std::size_t bytes) const {
  std::uint64_t threshold = bytes;
  cudaMemPoolSetAttribute(handle_, cudaMemPoolAttrReleaseThreshold, &threshold);
}

}  // namespace gossamer::cuda
