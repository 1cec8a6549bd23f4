// What a CUDA 10 program does around its calls. Memory and streams come from the HIP runtime, which is CUDA's
// on a GPU.
#pragma once

#include <cusparse.h>
#include <gossamer/cusparse_legacy.h>

#include "hipsparse/client.hpp"

namespace gossamer::test::legacy {

constexpr auto kAsIs = CUSPARSE_OPERATION_NON_TRANSPOSE;

inline void ok(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorName(status));
}

template <class Object>
using Owned = std::unique_ptr<Object, cusparseStatus_t (*)(Object*)>;

template <class Object>
Owned<Object> owned(cusparseStatus_t (*create)(Object**), cusparseStatus_t (*destroy)(Object*)) {
  Object* object = nullptr;
  ok(create(&object));
  return {object, destroy};
}

inline Owned<cusparseContext> new_handle(bool device_scalars = false) {
  auto handle = owned(cusparseCreate, cusparseDestroy);
  if (device_scalars) ok(cusparseSetPointerMode(handle.get(), CUSPARSE_POINTER_MODE_DEVICE));
  return handle;
}

inline Owned<cusparseMatDescr> new_descriptor(int base,
                                              cusparseMatrixType_t type = CUSPARSE_MATRIX_TYPE_GENERAL) {
  auto descriptor = owned(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  ok(cusparseSetMatIndexBase(descriptor.get(), static_cast<cusparseIndexBase_t>(base)));
  ok(cusparseSetMatType(descriptor.get(), type));
  return descriptor;
}

/// An array's or scalar's address, under CUDA's name for its type.
template <class Holder>
auto* in(Holder&& holder) {
  if constexpr (std::is_same_v<decltype(holder.data()), hipDoubleComplex*>) {
    return reinterpret_cast<cuDoubleComplex*>(holder.data());
  } else if constexpr (std::is_same_v<decltype(holder.data()), hipComplex*>) {
    return reinterpret_cast<cuComplex*>(holder.data());
  } else {
    return holder.data();
  }
}

template <class T>
struct Matrix {
  Matrix(const HostCsr& a, int index_base)
      : rows(static_cast<int>(a.rows)),
        cols(static_cast<int>(a.cols)),
        nnz(static_cast<int>(a.nnz())),
        base(index_base),
        descriptor(new_descriptor(base)),
        offsets(device_indices(a.offsets, base)),
        columns(device_indices(a.columns, base)),
        values(a.values) {}

  /// Arrays for a result like `a`, filled with what is not that result.
  static Matrix blank(const HostCsr& a, int index_base) {
    Matrix result(a, index_base);
    result.offsets.assign(Numbers(a.offsets.size(), -7));
    result.columns.assign(Numbers(a.nnz(), -7));
    result.values.assign(Numbers(a.nnz(), -77));
    return result;
  }

  HostCsr host() const {
    return {rows, cols, host_indices(offsets, base), host_indices(columns, base), values.numbers()};
  }

  int rows;
  int cols;
  int nnz;
  int base;
  Owned<cusparseMatDescr> descriptor;
  DeviceArray<int> offsets;
  DeviceArray<int> columns;
  DeviceArray<T> values;
};

// The runs of arguments that stand for a matrix.
#define ARRAYS(a) in((a).values), in((a).offsets), in((a).columns)
#define DESCRIBED(a) (a).descriptor.get(), ARRAYS(a)
#define COUNTED(a) (a).descriptor.get(), (a).nnz, ARRAYS(a)
#define PATTERN(a) (a).descriptor.get(), (a).nnz, in((a).offsets), in((a).columns)

}  // namespace gossamer::test::legacy
