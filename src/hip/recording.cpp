#include "hip/recording.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace gossamer::hip {
namespace {

std::mutex guard;
// Spares ordinary calls the lock.
std::atomic<bool> any_capture = false;

std::map<hipStream_t, std::shared_ptr<Recording>>& captures() {
  static auto& instance = *new std::map<hipStream_t, std::shared_ptr<Recording>>;
  return instance;
}

}  // namespace

std::shared_ptr<Recording> recording_of(hipStream_t stream) {
  if (!any_capture) return nullptr;
  const std::lock_guard lock(guard);
  const auto found = captures().find(stream);
  return found == captures().end() ? nullptr : found->second;
}

void record(Recording& recording, Functor node) {
  const std::lock_guard lock(guard);
  recording.push_back(std::move(node));
}

void attach(hipStream_t stream, const std::shared_ptr<Recording>& recording) {
  const std::lock_guard lock(guard);
  captures()[stream] = recording;
  any_capture = true;
}

void detach_all(const std::shared_ptr<Recording>& recording) {
  const std::lock_guard lock(guard);
  std::erase_if(captures(), [&](const auto& capture) { return capture.second == recording; });
  any_capture = !captures().empty();
}

}  // namespace gossamer::hip
