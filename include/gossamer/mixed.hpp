// Products in mixed precision, and batches of them over one pattern. Types are run-time values.
//
// The type of the dense operands decides the others. Sums are kept in the sum type, and rounded once.
//
//   dense operands   sum type           stored values            result
//   float16          float32            float16 or float32       float16 or float32
//   bfloat16         float32            bfloat16 or float32      bfloat16 or float32
//   float32          float32            float32                  float32
//   float64          float64            float64                  float64
//   int8             that of the result int8                     int32 or float32
//
// int8 is for spmm() alone, and int32 sums wrap round. Any other combination is
// InvalidArgument. An output must not overlap an input. No product waits for the device.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "gossamer/half.hpp"
#include "gossamer/operands.hpp"

namespace gossamer {

namespace detail {
class Analysis;
}  // namespace detail

enum class DataType { int8, int32, int64, float16, bfloat16, float32, float64, complex64, complex128 };

/// Such as "bfloat16".
const char* name_of(DataType type);

template <class T>
consteval DataType data_type() {
  if constexpr (std::is_same_v<T, std::int8_t>) {
    return DataType::int8;
  } else if constexpr (IndexType<T>) {
    return sizeof(T) == 4 ? DataType::int32 : DataType::int64;
  } else if constexpr (std::is_same_v<T, Float16>) {
    return DataType::float16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return DataType::bfloat16;
  } else if constexpr (std::is_floating_point_v<T> && ValueType<T>) {
    return sizeof(T) == 4 ? DataType::float32 : DataType::float64;
  } else {
    static_assert(ValueType<T>, "this type has no DataType");
    return sizeof(T) == 8 ? DataType::complex64 : DataType::complex128;
  }
}

/// Dense matrices of one shape. Element (i, j) of member b lies b * batch_stride + i * row_stride +
/// j * column_stride elements from `data`. An input with a batch of 1 serves every member of the output.
/// The values of a sparse matrix are one column, with a row for each entry.
template <class Void>
struct DenseBatch {
  Void* data = nullptr;
  DataType type = DataType::float32;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t row_stride = 1;
  std::int64_t column_stride = 1;
  std::int64_t batch = 1;
  std::int64_t batch_stride = 0;
  Memory memory = Memory::unknown;

  DenseBatch() = default;

  /// `count` matrices like `first`, each `stride` elements after the one before.
  template <class T>
  requires(std::is_convertible_v<T*, Void*> && !requires(T value) { value.imag(); })
      DenseBatch(const DenseView<T>& first, std::int64_t count = 1, std::int64_t stride = 0)
      : data(first.data),
        type(data_type<std::remove_const_t<T>>()),
        rows(first.rows),
        cols(first.cols),
        row_stride(first.row_stride),
        column_stride(first.column_stride),
        batch(count),
        batch_stride(stride),
        memory(first.memory) {}

  /// One column: an Array or a std::vector.
  template <class Container, class T = std::remove_pointer_t<decltype(std::declval<Container&>().data())>>
  requires std::is_convertible_v<T*, Void*> DenseBatch(Container& vector)
      : DenseBatch(DenseView<T>(vector)) {}

  /// An output may serve as an input.
  template <std::same_as<void> Mutable>
  DenseBatch(const DenseBatch<Mutable>& other)
      : data(other.data),
        type(other.type),
        rows(other.rows),
        cols(other.cols),
        row_stride(other.row_stride),
        column_stride(other.column_stride),
        batch(other.batch),
        batch_stride(other.batch_stride),
        memory(other.memory) {}
};

using BatchInput = DenseBatch<const void>;
using BatchOutput = DenseBatch<void>;

/// A CSR matrix without values. It may have up to 2^32 - 2 rows, columns and entries. All four arrays are of
/// `index_type`, which is int32 or int64, and their contents are trusted.
struct CsrPattern {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  DataType index_type = DataType::int32;
  const void* row_offsets = nullptr;
  const void* column_indices = nullptr;
  int base = 0;  ///< 0 or 1, in the offsets and the column indices
  Memory memory = Memory::unknown;
  /// If given, entry k has its value at positions[k], in inputs and outputs alike. It names each of 0 to
  /// nnz - 1 once. With the permutation of pattern_from_coo(), values stay in the order of the coordinates.
  const void* positions = nullptr;
  /// If given, rows are visited in this order, which names each of 0 to rows - 1 once. An order that keeps
  /// similar rows together saves memory traffic. No result depends on it.
  const void* row_order = nullptr;
  /// Set by planned_pattern(). It holds for any pattern with the same row lengths on the same device.
  const detail::Analysis* plan = nullptr;
  /// Set by tiled_pattern(). It holds for any pattern with the same offsets, columns and base on that device.
  const detail::Analysis* tiles = nullptr;
};

template <class T, class I>
CsrPattern pattern_view(const CsrView<T, I>& a) {
  return {a.rows, a.cols, a.nnz, data_type<I>(), a.row_offsets, a.column_indices, a.base, a.memory};
}

template <class T, class I>
CsrPattern pattern_view(const CsrMatrix<T, I>& a) {
  return pattern_view(a.view());
}

/// A pattern with the arrays that were made for it. Copies share them.
struct OwnedPattern {
  CsrPattern view;
  std::shared_ptr<const void> arrays;
};

/// The pattern of A's transpose. Its positions are such that it takes the very same values as A.
OwnedPattern transposed_pattern(const Context& context, const CsrPattern& a);

/// The same pattern with a plan, which makes repeated products faster and changes no result. Unless A has a
/// row_order, it also gets one that keeps similar rows together, if the stored order is much worse. It still
/// points to A's arrays. It costs a few products, and waits for the device.
OwnedPattern planned_pattern(const Context& context, const CsrPattern& a);

/// The same pattern, with tiles for a GPU's tensor cores if it is large, its rows are sorted, and
/// neighbouring rows share most of their columns. Sums and means of wide half-precision operands then add in
/// another order, so their last bits may differ. It still points to A's arrays. It costs a product or two,
/// and waits for the device.
OwnedPattern tiled_pattern(const Context& context, const CsrPattern& a);

/// A factor given by value, or by the address of a number of the sum type in the context's memory.
struct AnyScalar {
  std::complex<double> value;
  const void* address = nullptr;

  AnyScalar(double number) : value(number) {}

  static AnyScalar at(const void* place) {
    AnyScalar scalar(0);
    scalar.address = place;
    return scalar;
  }
};

/// As Scaling.
struct AnyScaling {
  AnyScalar alpha = 1;
  AnyScalar beta = 0;
};

/// Y = alpha A X + beta Y, which is SpMV if X has one column. `values` are those of A; `{}` stands for ones.
void spmm(const Context& context, const CsrPattern& a, const BatchInput& values, const BatchInput& x,
          const BatchOutput& y, const AnyScaling& scaling = {});

/// SDDMM: values = alpha A B + beta values, at the entries of `pattern` alone. A and B have one type. It is
/// fastest when the rows of A and the columns of B are contiguous.
void sddmm(const Context& context, const BatchInput& a, const BatchInput& b, const CsrPattern& pattern,
           const BatchOutput& values, const AnyScaling& scaling = {});

}  // namespace gossamer
