// Objects that CUDA graphs may keep after their users have let go.
//
// A graph ends at a time of CUDA's choosing, when the stream that an object's arrays belong to may be gone.
// So the last user of a captured object waits for that stream, and the graph then frees the arrays without
// it.
#pragma once

#include <atomic>
#include <memory>

#include "base/executor.hpp"
#include "gossamer/error.hpp"

namespace gossamer::detail {

/// The deleter of a user's pointer.
class GraphShare {
 public:
  /// `object` has its arrays from `context`, or shares them with an `earlier` version of itself.
  template <class T>
  static std::shared_ptr<const T> make(const Context& context, T object,
                                       const std::shared_ptr<const T>& earlier = nullptr) {
    auto shared = std::make_shared<const T>(std::move(object));
    const T* const address = shared.get();
    return {address, GraphShare(context, std::move(shared), std::get_deleter<GraphShare>(earlier))};
  }

  /// A reference for a graph to keep, which is not a user's.
  std::shared_ptr<const void> lend() const {
    own_->captured = true;
    first_->captured = true;
    return object_;
  }

  void operator()(const void* /*object*/) {
    own_.reset();
    first_.reset();
    object_.reset();
  }

 private:
  struct FinalWait {
    explicit FinalWait(Context where) : context(std::move(where)) {}
    FinalWait(const FinalWait&) = delete;
    FinalWait& operator=(const FinalWait&) = delete;
    ~FinalWait() {
      try {
        if (captured) context.executor().try_synchronize();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call gets a kernel's fault too
      }
    }

    Context context;
    std::atomic<bool> captured = false;
  };

  GraphShare(const Context& context, std::shared_ptr<const void> object, const GraphShare* earlier)
      : object_(std::move(object)),
        own_(std::make_shared<FinalWait>(context)),
        first_(earlier != nullptr ? earlier->first_ : own_) {}

  std::shared_ptr<const void> object_;
  std::shared_ptr<FinalWait> own_;
  /// Common to all versions.
  std::shared_ptr<FinalWait> first_;
};

}  // namespace gossamer::detail
