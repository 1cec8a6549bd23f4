#pragma once

#include <cusparse.h>
#include <hipsparse/hipsparse.h>

#include <list>
#include <memory>

namespace gossamer::legacy {

/// A hipSPARSE handle on the current device, lent for one call and set up like the program's cuSPARSE handle.
/// Nothing is kept for that handle: its destruction may go unseen, and a new one may get its address.
class PooledHandle {
 public:
  /// `host_pointers` overrides the program's pointer mode.
  PooledHandle(cusparseHandle_t model, bool host_pointers) noexcept;
  PooledHandle(const PooledHandle&) = delete;
  PooledHandle& operator=(const PooledHandle&) = delete;
  ~PooledHandle();

  cusparseStatus_t status() const { return status_; }
  /// Only after success.
  hipsparseHandle_t handle() const { return held_.front().handle.get(); }

  /// Destroys the handles that no call holds.
  static void release_idle() noexcept;

 private:
  struct OnDevice {
    int device;
    std::unique_ptr<void, decltype(&hipsparseDestroy)> handle{nullptr, hipsparseDestroy};
  };
  struct Shelf;

  static Shelf& shelf();
  cusparseStatus_t take(int device);
  cusparseStatus_t imitate(cusparseHandle_t model, bool host_pointers);

  /// At most one node, which moves to and from the shelf without an allocation.
  std::list<OnDevice> held_;
  cusparseStatus_t status_;
};

}  // namespace gossamer::legacy
