#include "cuda/runtime/pool.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "cuda/runtime/capture.hpp"
#include "cuda/runtime/executor.hpp"
#include "cuda/runtime/status.hpp"

namespace gossamer::cuda {
namespace {

/// Whether an allocation succeeded. Any failure but a lack of memory is thrown.
bool is_allocated(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return false;
  }
  check(status, "allocating GPU memory");
  return true;
}

void free_in_order(void* data, CudaStream stream) noexcept {
  if (cudaFreeAsync(data, stream) != cudaSuccess) cudaGetLastError();
}

/// The last small blocks that were freed on the default stream. Asking the driver for one again would delay a
/// small product's first launch by a tenth of its time. Any other stream may be gone when its block must go.
class RecentBlocks {
 public:
  static bool takes(std::size_t bytes, CudaStream stream) { return stream == nullptr && bytes <= kMaxBytes; }

  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(blocks_, bytes, &Block::bytes);
    if (found == blocks_.end()) return nullptr;
    void* const data = found->data;
    blocks_.erase(found);
    return data;
  }

  void keep(void* data, std::size_t bytes) noexcept {
    const std::scoped_lock lock(mutex_);
    free_beyond(kMaxBlocks - 1);
    blocks_.push_back({data, bytes});
  }

  /// Says whether it freed any.
  bool clear() noexcept {
    const std::scoped_lock lock(mutex_);
    if (blocks_.empty() || capture_state(nullptr) != Capture::none) return false;
    free_beyond(0);
    return true;
  }

 private:
  struct Block {
    void* data;
    std::size_t bytes;
  };

  static constexpr std::size_t kMaxBytes = std::size_t{4} << 20;
  static constexpr std::size_t kMaxBlocks = 16;

  void free_beyond(std::size_t count) noexcept {
    for (; blocks_.size() > count; blocks_.erase(blocks_.begin()))
      free_in_order(blocks_.front().data, nullptr);
  }

  std::mutex mutex_;
  std::vector<Block> blocks_;
};

struct PoolHandle {
  cudaMemPool_t pool = nullptr;
  RecentBlocks recent;
};

/// Driver 580 crashes at a later synchronisation if a pool is destroyed while frees are queued, and their
/// streams may be gone by then. So a pool is never destroyed, but emptied and kept for the next owner.
struct SparePools {
  std::mutex mutex;
  std::multimap<int, std::unique_ptr<PoolHandle>> by_device;
};

SparePools& spare_pools() {
  static auto* const spare = new SparePools;  // A static Context may end after any static of ours.
  return *spare;
}

std::unique_ptr<PoolHandle> take_spare_pool(int device) {
  const std::scoped_lock lock(spare_pools().mutex);
  auto taken = spare_pools().by_device.extract(device);
  return taken.empty() ? std::make_unique<PoolHandle>() : std::move(taken.mapped());
}

/// CUDA's stream-ordered pool.
class DriverPool final : public Pool {
 public:
  explicit DriverPool(int device) : device_(device), handle_(take_spare_pool(device)) {
    const DeviceScope scope(device);
    const CaptureExemption exemption;
    if (handle_->pool == nullptr) {
      cudaMemPoolProps properties{};
      properties.allocType = cudaMemAllocationTypePinned;
      properties.location = {cudaMemLocationTypeDevice, device};
      check(cudaMemPoolCreate(&handle_->pool, &properties), "creating a GPU memory pool");
    }
    keep_at_most(std::numeric_limits<std::size_t>::max());
  }

  /// Does not wait. Memory in use by queued work goes back at the first synchronisation after it.
  ~DriverPool() override {
    const DeviceScope scope(device_, std::nothrow);
    const CaptureExemption exemption;
    handle_->recent.clear();
    keep_at_most(0);
    cudaMemPoolTrimTo(handle_->pool, 0);
    const std::scoped_lock lock(spare_pools().mutex);
    spare_pools().by_device.emplace(device_, std::move(handle_));
  }

  void* allocate(std::size_t bytes, CudaStream stream) override {
    if (void* data = RecentBlocks::takes(bytes, stream) ? handle_->recent.take(bytes) : nullptr) return data;
    if (capture_state(stream) != Capture::active) return allocate_in_order(bytes, stream);
    // On the captured stream this would be an allocation node, and its graph could have only one instance.
    cudaStream_t beside = nullptr;
    check(cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking), "creating a stream");
    const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owner(beside, cudaStreamDestroy);
    void* data = allocate_in_order(bytes, beside);
    check(cudaStreamSynchronize(beside), "allocating GPU memory");
    return data;
  }

  void deallocate(void* data, std::size_t bytes, CudaStream stream) noexcept override {
    if (RecentBlocks::takes(bytes, stream)) return handle_->recent.keep(data, bytes);
    free_in_order(data, for_any_thread(stream));
  }

  std::size_t idle_bytes() const override {
    std::uint64_t reserved = 0;
    std::uint64_t used = 0;
    cudaMemPoolGetAttribute(handle_->pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    cudaMemPoolGetAttribute(handle_->pool, cudaMemPoolAttrUsedMemCurrent, &used);
    return reserved > used ? reserved - used : 0;
  }

  void trim() override {
    if (handle_->recent.clear()) check(cudaStreamSynchronize(nullptr), "waiting for the GPU");
    check(cudaMemPoolTrimTo(handle_->pool, 0), "releasing GPU memory");
  }

 private:
  void* allocate_in_order(std::size_t bytes, CudaStream stream) {
    void* data = nullptr;
    if (is_allocated(cudaMallocFromPoolAsync(&data, bytes, handle_->pool, stream))) return data;
    trim();
    return nullptr;
  }

  void keep_at_most(std::size_t bytes) const {
    std::uint64_t threshold = bytes;
    cudaMemPoolSetAttribute(handle_->pool, cudaMemPoolAttrReleaseThreshold, &threshold);
  }

  int device_;
  std::unique_ptr<PoolHandle> handle_;
};

/// For a device without memory pools, as a fractional virtual GPU is. A freed block serves its stream again.
class BlockCache final : public Pool {
 public:
  ~BlockCache() override { free_beyond(0); }

  void* allocate(std::size_t bytes, CudaStream stream) override {
    const std::size_t size = block_size(bytes);
    if (capture_state(stream) != Capture::active) {
      const std::scoped_lock lock(mutex_);
      if (const auto kept = idle_.extract({stream, size})) {
        idle_bytes_ -= size;
        return kept.mapped();
      }
    }
    void* data = nullptr;
    if (is_allocated(cudaMalloc(&data, size))) return data;
    trim();
    return is_allocated(cudaMalloc(&data, size)) ? data : nullptr;
  }

  void deallocate(void* data, std::size_t bytes, CudaStream stream) noexcept override {
    // Threads that share the handle of the per-thread stream must not share its blocks.
    if (stream == cudaStreamPerThread) return free_block(data);
    const std::size_t size = block_size(bytes);
    if (idle_bytes() + size > kMaxIdleBytes) free_beyond(kMaxIdleBytes / 2);
    const std::scoped_lock lock(mutex_);
    idle_.emplace(Key{stream, size}, data);
    idle_bytes_ += size;
  }

  std::size_t idle_bytes() const override {
    const std::scoped_lock lock(mutex_);
    return idle_bytes_;
  }

  void trim() override { free_beyond(0); }

 private:
  using Key = std::pair<CudaStream, std::size_t>;

  static constexpr std::size_t kMaxIdleBytes = std::size_t{1} << 30;

  /// Rounds up by at most an eighth, so that requests of nearly one size share their blocks.
  static std::size_t block_size(std::size_t bytes) {
    const std::size_t unit = std::max<std::size_t>(std::bit_floor(bytes) / 8, 512);
    return (bytes + unit - 1) / unit * unit;
  }

  /// This waits for the whole device, so no stream can still be using the block.
  static void free_block(void* data) noexcept {
    const CaptureExemption exemption;
    if (cudaFree(data) != cudaSuccess) cudaGetLastError();
  }

  void free_beyond(std::size_t bytes) noexcept {
    const std::scoped_lock lock(mutex_);
    while (idle_bytes_ > bytes) {
      const auto block = idle_.extract(idle_.begin());
      idle_bytes_ -= block.key().second;
      free_block(block.mapped());
    }
  }

  mutable std::mutex mutex_;
  std::multimap<Key, void*> idle_;
  std::size_t idle_bytes_ = 0;
};

}  // namespace

std::shared_ptr<Pool> make_pool(int device, const DeviceProperties& properties) {
  if (properties.has_memory_pools) return std::make_shared<DriverPool>(device);
  return std::make_shared<BlockCache>();
}

}  // namespace gossamer::cuda
