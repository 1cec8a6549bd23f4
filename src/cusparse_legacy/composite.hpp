// A removed call that takes several hipSPARSE calls. The first that fails ends it, with its status.
#pragma once

#include "base/executor.hpp"
#include "cusparse_legacy/forward.hpp"
#include "gossamer/array.hpp"

namespace gossamer::legacy {

struct Refusal {
  cusparseStatus_t status;
};

inline void require(bool holds, cusparseStatus_t otherwise = CUSPARSE_STATUS_INVALID_VALUE) {
  if (!holds) throw Refusal{otherwise};
}
inline void succeed(cusparseStatus_t status) {
  require(status == CUSPARSE_STATUS_SUCCESS, status);
}
inline void succeed(hipsparseStatus_t status) {
  succeed(to_cusparse(status));
}

template <class T>
T& required(T* object) {
  require(object != nullptr);
  return *object;
}

/// A hipSPARSE object, which `create(&object, arguments...)` makes.
template <class Object, class Destroy, class Create, class... Arguments>
std::shared_ptr<Object> owned(Destroy* destroy, Create* create, Arguments... arguments) {
  Object* object = nullptr;
  succeed(create(&object, arguments...));
  return {object, destroy};
}

class Calls {
 public:
  explicit Calls(hipsparseHandle_t handle) : handle_(handle) {}

  template <class Call, class... Arguments>
  void operator()(Call* call, Arguments... arguments) const {
    succeed(call_on(handle_, call, arguments...));
  }

  /// Memory in stream order. It refuses graph capture, since the graph would outlive it.
  template <class T>
  Array<T> scratch(std::int64_t count) const {
    return {uncaptured_context(), count};
  }

  /// The count of entries behind `rows` + 1 offsets on the device. It waits.
  int entry_count(const int* offsets, int rows, cusparseMatDescr_t descriptor) const;

 private:
  const Context& uncaptured_context() const;

  hipsparseHandle_t handle_;
};

/// The status for the exception being handled.
cusparseStatus_t current_status() noexcept;

/// Runs `body(calls)` as if on the program's handle. `host_pointers` overrides its pointer mode.
template <class Body>
cusparseStatus_t composite(cusparseHandle_t handle, const Body& body, bool host_pointers = false) noexcept {
  const PooledHandle pooled(handle, host_pointers);
  try {
    succeed(pooled.status());
    body(Calls(pooled.handle()));
    return CUSPARSE_STATUS_SUCCESS;
  } catch (...) {
    return current_status();
  }
}

/// The hipSPARSE calls of a value type.
template <class T>
struct Typed;

#define GOSSAMER_TYPED(X, T)                                         \
  template <>                                                        \
  struct Typed<T> {                                                  \
    static constexpr auto bsrsm2_solve = hipsparse##X##bsrsm2_solve; \
    static constexpr auto csr2csc = hipsparse##X##csr2csc;           \
    static constexpr auto csr2dense = hipsparse##X##csr2dense;       \
    static constexpr auto csr2hyb = hipsparse##X##csr2hyb;           \
    static constexpr auto csric02 = hipsparse##X##csric02;           \
    static constexpr auto csrilu02 = hipsparse##X##csrilu02;         \
    static constexpr auto dense2csr = hipsparse##X##dense2csr;       \
    static constexpr auto gthr = hipsparse##X##gthr;                 \
    static constexpr auto hyb2csr = hipsparse##X##hyb2csr;           \
    static constexpr auto nnz = hipsparse##X##nnz;                   \
    static constexpr auto sctr = hipsparse##X##sctr;                 \
  };
GOSSAMER_LEGACY_FOR_EACH_TYPE(GOSSAMER_TYPED)
#undef GOSSAMER_TYPED

/// A CSR or CSC matrix in scratch memory, not yet filled.
template <class T>
struct Compressed {
  Compressed(const Calls& calls, int major_size, int nnz)
      : values(calls.scratch<T>(nnz)),
        offsets(calls.scratch<int>(std::int64_t{major_size} + 1)),
        indices(calls.scratch<int>(nnz)) {}

  Array<T> values;
  Array<int> offsets;
  Array<int> indices;
};

}  // namespace gossamer::legacy

#define GOSSAMER_COMPOSITE(SIGNATURE, ...)                              \
  SIGNATURE {                                                           \
    return composite(handle, [&](const Calls& calls) { __VA_ARGS__; }); \
  }
