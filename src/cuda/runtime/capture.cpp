#include "cuda/runtime/capture.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "base/graph_share.hpp"
#include "cuda/runtime/executor.hpp"
#include "cuda/runtime/status.hpp"

namespace gossamer::cuda {
namespace {

using Owner = std::shared_ptr<const void>;
using CaptureId = unsigned long long;

/// Memory that is freed when its last owner lets go.
struct Block {
  Block(const MemorySource& source, void* address, std::size_t size)
      : allocator(source.allocator), device(source.device), data(address), bytes(size) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  std::shared_ptr<Allocator> allocator;
  int device;
  void* data;
  std::size_t bytes;
  /// Of the capture that it was allocated in.
  CaptureId capture = 0;
};

/// No owner is dropped under the lock, since dropping one may call any allocator.
struct Registry {
  std::mutex mutex;
  /// Allocated during a capture, and not yet freed by whoever asked for it.
  std::map<void*, std::shared_ptr<Block>> in_use;
  /// Free for the later calls of one capture on one stream, by size.
  std::map<std::pair<CaptureId, CudaStream>, std::multimap<std::size_t, std::weak_ptr<Block>>> reusable;
  /// CUDA reports a graph's end on a thread that must not call CUDA, so what the graph owned waits here.
  std::vector<Owner> retired;
  /// These spare all other calls the lock.
  std::atomic<bool> any_in_use = false;
  std::atomic<bool> any_retired = false;
};

Registry& registry() {
  static auto* const instance = new Registry;  // A graph or an array may end after any static of ours.
  return *instance;
}

void retire(Owner owner) {
  const std::scoped_lock lock(registry().mutex);
  registry().retired.push_back(std::move(owner));
  registry().any_retired = true;
}

// A block's own stream may be gone by now.
Block::~Block() {
  const DeviceScope scope(device, std::nothrow);
  const MemorySource source{allocator, device, nullptr};
  if (capture_state(nullptr) != Capture::none) {
    retire(std::make_shared<Block>(source, data, bytes));
    return;
  }
  const CaptureExemption exemption;
  allocator->deallocate(data, bytes, nullptr);
}

/// Set while a graph lets go of an object whose users have waited for its stream.
thread_local bool stream_may_be_gone = false;

Owner without_stream(Owner object) {
  const void* const address = object.get();
  return {address, [object = std::move(object)](const void*) mutable {
            const bool before = std::exchange(stream_may_be_gone, true);
            object.reset();
            stream_may_be_gone = before;
          }};
}

struct CaptureInfo {
  CaptureId id = 0;
  cudaGraph_t graph = nullptr;
};

CaptureInfo capture_info(CudaStream stream) {
  CaptureInfo info;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamGetCaptureInfo(stream, &status, &info.id, &info.graph), "examining the stream");
  return info;
}

std::shared_ptr<Block> take_reusable(const MemorySource& source, CaptureId capture, std::size_t bytes) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().reusable.find({capture, source.stream});
  if (found == registry().reusable.end()) return nullptr;
  const auto fitting = found->second.lower_bound(bytes);
  if (fitting == found->second.end() || fitting->first / 2 > bytes) return nullptr;
  return found->second.extract(fitting).mapped().lock();
}

void* allocate_for_graph(const MemorySource& source, std::size_t bytes) {
  const CaptureId capture = capture_info(source.stream).id;
  std::shared_ptr<Block> block = take_reusable(source, capture, bytes);
  if (!block) {
    void* data = source.allocator->allocate(bytes, source.stream);
    if (data == nullptr) return nullptr;
    block = std::make_shared<Block>(source, data, bytes);
    block->capture = capture;
    keep_with_graph(source.stream, block);
  }
  const std::scoped_lock lock(registry().mutex);
  registry().any_in_use = true;
  return registry().in_use.emplace(block->data, block).first->first;
}

std::shared_ptr<Block> take_in_use(void* data) {
  if (!registry().any_in_use) return nullptr;
  const std::scoped_lock lock(registry().mutex);
  auto node = registry().in_use.extract(data);
  registry().any_in_use = !registry().in_use.empty();
  return node ? std::move(node.mapped()) : nullptr;
}

void deallocate_in_capture(const MemorySource& source, const std::shared_ptr<Block>& block) {
  const CaptureId capture = capture_info(source.stream).id;
  if (block->capture != capture) return keep_with_graph(source.stream, block);
  const std::scoped_lock lock(registry().mutex);
  registry().reusable[{capture, source.stream}].emplace(block->bytes, block);
}

}  // namespace

Capture capture_state(CudaStream stream) noexcept {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (const cudaError_t error = cudaStreamIsCapturing(stream, &status); error != cudaSuccess) {
    cudaGetLastError();
    return error == cudaErrorStreamCaptureImplicit ? Capture::blocked : Capture::none;
  }
  if (status == cudaStreamCaptureStatusNone) return Capture::none;
  return status == cudaStreamCaptureStatusActive ? Capture::active : Capture::blocked;
}

void* allocate_with_graphs(const MemorySource& source, std::size_t bytes) {
  const CaptureExemption exemption;
  if (capture_state(source.stream) != Capture::active) {
    release_retired();
  } else if (!source.allocator->reserves_for_graphs()) {
    return allocate_for_graph(source, bytes);
  }
  return source.allocator->allocate(bytes, source.stream);
}

void deallocate_with_graphs(const MemorySource& source, void* data, std::size_t bytes) noexcept {
  std::shared_ptr<Block> block = take_in_use(data);
  if (stream_may_be_gone) {
    if (!block) block = std::make_shared<Block>(source, data, bytes);
    return;
  }
  Capture state = source.allocator->reserves_for_graphs() ? Capture::none : capture_state(source.stream);
  if (state == Capture::none && source.stream == cudaStreamPerThread) state = capture_state(nullptr);
  if (!block && state == Capture::none) {
    const CaptureExemption exemption;
    source.allocator->deallocate(data, bytes, source.stream);
    return;
  }
  try {
    if (!block) block = std::make_shared<Block>(source, data, bytes);
    if (state == Capture::active) return deallocate_in_capture(source, block);
    // An array that outlived its capture may have been used since, and is freed on another stream.
    if (state == Capture::none) {
      const CaptureExemption exemption;
      check(cudaStreamSynchronize(source.stream), "waiting for the GPU");
    }
    retire(std::move(block));
  } catch (const std::exception&) {
    // The capture has failed, and nothing of it will run.
  }
}

void keep_with_graph(CudaStream stream, Owner owner) {
  if (const auto* share = std::get_deleter<detail::GraphShare>(owner)) owner = without_stream(share->lend());
  cudaGraph_t graph = capture_info(stream).graph;
  const auto on_end = [](void* kept) {
    const std::unique_ptr<Owner> held(static_cast<Owner*>(kept));
    retire(std::move(*held));
  };
  auto held = std::make_unique<Owner>(std::move(owner));
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, held.get(), on_end, 1, cudaUserObjectNoDestructorSync),
        "giving memory to a graph");
  static_cast<void>(held.release());  // NOLINT(bugprone-unused-return-value): on_end deletes it
  const cudaError_t status = cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
  if (status != cudaSuccess) cudaUserObjectRelease(object);
  check(status, "giving memory to a graph");
}

void release_retired() {
  if (!registry().any_retired) return;
  std::vector<Owner> retired;
  const std::scoped_lock lock(registry().mutex);
  retired.swap(registry().retired);
  registry().any_retired = false;
  std::erase_if(registry().reusable, [](const auto& lists) {
    return lists.second.empty() || lists.second.begin()->second.expired();
  });
}

}  // namespace gossamer::cuda
