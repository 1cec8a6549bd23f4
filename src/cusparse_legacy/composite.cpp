#include "cusparse_legacy/composite.hpp"

#include "gossamer/error.hpp"
#include "hipsparse/handle.hpp"

namespace gossamer::legacy {

const Context& Calls::uncaptured_context() const {
  const auto& handle = *static_cast<const hipsparse::Handle*>(handle_);
  hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
  require(
      hipStreamIsCapturing(handle.stream(), &capture) == hipSuccess && capture == hipStreamCaptureStatusNone,
      CUSPARSE_STATUS_NOT_SUPPORTED);
  return handle.context();
}

int Calls::entry_count(const int* offsets, int rows, cusparseMatDescr_t descriptor) const {
  require(rows >= 0 && descriptor != nullptr);
  if (rows == 0) return 0;
  require(offsets != nullptr);
  const int count =
      uncaptured_context().executor().read(offsets + rows) - cusparseGetMatIndexBase(descriptor);
  require(count >= 0);
  return count;
}

cusparseStatus_t current_status() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const OutOfMemory&) {
    return CUSPARSE_STATUS_ALLOC_FAILED;
  } catch (const std::bad_alloc&) {
    return CUSPARSE_STATUS_ALLOC_FAILED;
  } catch (const DeviceError&) {
    return CUSPARSE_STATUS_EXECUTION_FAILED;
  } catch (...) {
    return CUSPARSE_STATUS_INTERNAL_ERROR;
  }
}

}  // namespace gossamer::legacy
