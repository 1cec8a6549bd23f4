// The HIP runtime on host memory. Work runs before its call returns, unless its stream is being captured.
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <limits>
#include <mutex>
#include <new>
#include <unordered_set>

#include "gossamer/context.hpp"
#include "hip/recording.hpp"
#include "hip/runtime.hpp"

struct ihipStream_t {
  /// A capture ends on the stream that began it.
  bool began_capture = false;
};

struct ihipEvent_t {
  bool timed = true;
  std::optional<std::chrono::steady_clock::time_point> time;
  /// The capture that the event was last recorded in. A stream that waits for the event joins it.
  std::weak_ptr<gossamer::hip::Recording> capture;
};

struct ihipGraph {
  gossamer::hip::Recording nodes;
};

struct hipGraphExec {
  gossamer::hip::Recording nodes;
};

namespace gossamer::hip {
namespace {

constexpr std::align_val_t kAlignment{256};

std::size_t bytes_in_pages(int which) {
  return static_cast<std::size_t>(sysconf(which)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

template <class Work>
hipError_t submit(Queue queue, const Work& work) {
  if (const auto recording = queue ? recording_of(*queue) : nullptr) {
    record(*recording, work);
  } else {
    work();
  }
  return hipSuccess;
}

template <class Object>
hipError_t discard(Object* object) {
  delete object;
  return hipSuccess;
}

template <class T>
hipError_t give(T* output, T value) {
  *output = value;
  return hipSuccess;
}

class HostRuntime final : public Runtime {
 public:
  hipError_t count_devices(int* count) override { return give(count, 1); }
  hipError_t current_device(int* device) override { return give(device, 0); }
  hipError_t select_device(int device) override { return device == 0 ? hipSuccess : hipErrorInvalidDevice; }
  hipError_t synchronize_device() override { return hipSuccess; }

  hipError_t describe_device(hipDeviceProp_t* properties, int device) override {
    if (device != 0) return hipErrorInvalidDevice;
    const Context context = Context::cpu();
    // Programs divide by the launch limits and test the compute capability, so those are a typical GPU's.
    *properties = {.totalGlobalMem = bytes_in_pages(_SC_PHYS_PAGES),
                   .warpSize = 32,
                   .maxThreadsPerBlock = 1024,
                   .maxThreadsDim = {1024, 1024, 64},
                   .maxGridSize = {std::numeric_limits<int>::max(), 65535, 65535},
                   .major = 8,
                   .multiProcessorCount = context.threads(),
                   .managedMemory = 1};
    context.description().copy(properties->name, sizeof(properties->name) - 1);
    return hipSuccess;
  }

  hipError_t reset_device() override {
    const std::lock_guard lock(guard_);
    for (void* data : allocations_) ::operator delete(data, kAlignment);
    allocations_.clear();
    return hipSuccess;
  }

  hipError_t allocate(void** data, std::size_t bytes, Space /*space*/, unsigned /*flags*/) override {
    // The system would promise more than it has, and kill the program that used it.
    if (bytes > bytes_in_pages(_SC_PHYS_PAGES)) return hipErrorOutOfMemory;
    *data = ::operator new(bytes, kAlignment);
    const std::lock_guard lock(guard_);
    allocations_.insert(*data);
    return hipSuccess;
  }

  hipError_t release(void* data, Space /*space*/) override {
    if (data == nullptr) return hipSuccess;
    const std::lock_guard lock(guard_);
    if (allocations_.erase(data) == 0) return hipErrorInvalidValue;
    ::operator delete(data, kAlignment);
    return hipSuccess;
  }

  hipError_t measure_memory(std::size_t* free, std::size_t* total) override {
    *free = bytes_in_pages(_SC_AVPHYS_PAGES);
    return give(total, bytes_in_pages(_SC_PHYS_PAGES));
  }

  hipError_t copy(void* to, const void* from, std::size_t bytes, Queue queue) override {
    return submit(queue, [=] { std::memmove(to, from, bytes); });
  }
  hipError_t fill(void* to, int byte, std::size_t bytes, Queue queue) override {
    return submit(queue, [=] { std::memset(to, byte, bytes); });
  }

  hipError_t create_stream(hipStream_t* stream, unsigned /*flags*/) override {
    return give(stream, new ihipStream_t);
  }
  hipError_t destroy_stream(hipStream_t stream) override {
    if (const auto recording = recording_of(stream)) detach_all(recording);
    return discard(stream);
  }
  hipError_t synchronize_stream(hipStream_t stream) override { return query_stream(stream); }
  hipError_t query_stream(hipStream_t stream) override {
    return recording_of(stream) ? hipErrorStreamCaptureUnsupported : hipSuccess;
  }

  hipError_t wait(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) override {
    const auto capture = event->capture.lock();
    if (!capture) return hipSuccess;
    if (stream == nullptr) return hipErrorStreamCaptureImplicit;
    if (const auto own = recording_of(stream))
      return own == capture ? hipSuccess : hipErrorStreamCaptureMerge;
    attach(stream, capture);
    return hipSuccess;
  }

  hipError_t create_event(hipEvent_t* event, unsigned flags) override {
    return give(event, new ihipEvent_t{.timed = (flags & hipEventDisableTiming) == 0});
  }
  hipError_t destroy_event(hipEvent_t event) override { return discard(event); }
  hipError_t synchronize_event(hipEvent_t event) override { return query_event(event); }
  hipError_t query_event(hipEvent_t event) override {
    return event->capture.expired() ? hipSuccess : hipErrorCapturedEvent;
  }

  hipError_t mark(hipEvent_t event, hipStream_t stream) override {
    event->capture = recording_of(stream);
    event->time.reset();
    if (event->timed && event->capture.expired()) event->time = std::chrono::steady_clock::now();
    return hipSuccess;
  }

  hipError_t measure_time(float* milliseconds, hipEvent_t start, hipEvent_t stop) override {
    if (!start->time || !stop->time) return hipErrorInvalidHandle;
    return give(milliseconds, std::chrono::duration<float, std::milli>(*stop->time - *start->time).count());
  }

  hipError_t begin_capture(hipStream_t stream, hipStreamCaptureMode /*mode*/) override {
    if (stream == nullptr) return hipErrorStreamCaptureUnsupported;
    if (recording_of(stream)) return hipErrorIllegalState;
    attach(stream, std::make_shared<Recording>());
    stream->began_capture = true;
    return hipSuccess;
  }

  hipError_t end_capture(hipStream_t stream, hipGraph_t* graph) override {
    const auto recording = recording_of(stream);
    if (!recording) return hipErrorIllegalState;
    if (!stream->began_capture) return hipErrorStreamCaptureUnmatched;
    stream->began_capture = false;
    detach_all(recording);
    return give(graph, new ihipGraph{std::move(*recording)});
  }

  hipError_t capture_status(hipStream_t stream, hipStreamCaptureStatus* status) override {
    return give(status, recording_of(stream) ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone);
  }
  hipError_t instantiate(hipGraphExec_t* executable, hipGraph_t graph) override {
    return give(executable, new hipGraphExec{graph->nodes});
  }
  hipError_t launch(hipGraphExec_t executable, hipStream_t stream) override {
    for (const Functor& node : executable->nodes) submit(stream, node);
    return hipSuccess;
  }
  hipError_t destroy_graph(hipGraph_t graph) override { return discard(graph); }
  hipError_t destroy_executable(hipGraphExec_t executable) override { return discard(executable); }

 private:
  std::mutex guard_;
  std::unordered_set<void*> allocations_;
};

}  // namespace

Runtime& host_runtime() {
  static auto& instance = *new HostRuntime;
  return instance;
}

}  // namespace gossamer::hip
