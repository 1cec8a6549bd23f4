// Graph capture on the CPU, where work otherwise runs at once. The hipSPARSE layer records its calls here
// too.
#pragma once

#include <hip/driver_types.h>

#include <functional>
#include <memory>
#include <vector>

namespace gossamer::hip {

using Functor = std::function<void()>;
using Recording = std::vector<Functor>;

/// What `stream` is being captured into, or null. Streams are only compared, so any value is safe.
std::shared_ptr<Recording> recording_of(hipStream_t stream);
void record(Recording& recording, Functor node);

void attach(hipStream_t stream, const std::shared_ptr<Recording>& recording);
/// Ends the capture on every stream that has joined it.
void detach_all(const std::shared_ptr<Recording>& recording);

}  // namespace gossamer::hip
