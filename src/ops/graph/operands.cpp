#include "ops/graph/operands.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "gossamer/error.hpp"
#include "ops/for_each-inl.hpp"

namespace gossamer {
namespace detail {
namespace {

constexpr int kRunBytes = 16;

template <class Void>
DenseView<float> extents_of(const DenseBatch<Void>& x) {
  DenseView<float> view(static_cast<float*>(const_cast<void*>(x.data)), x.batch == 0 ? 0 : x.rows, x.cols,
                        x.row_stride, x.column_stride);
  view.memory = x.memory;
  return view;
}

template <class Void>
void check_extents(const DenseBatch<Void>& x, Shape shape, std::string_view name) {
  if (x.batch < 0) throw InvalidArgument(fmt::format("{} has a negative batch: {}", name, x.batch));
  if (x.rows != shape.rows || x.cols != shape.cols) {
    throw InvalidArgument(
        fmt::format("{} is {} x {}, but must be {} x {}", name, x.rows, x.cols, shape.rows, shape.cols));
  }
  if (x.cols > std::numeric_limits<std::int32_t>::max() / kRunBytes)
    throw InvalidArgument(fmt::format("{} has {} columns; the limit is 2^27 - 1", name, x.cols));
}

template <class Word>
void pack(const Context& context, const BatchInput& from, std::int64_t runs_per_row, void* to) {
  using Functor = portable::PackRows<Word>;
  const bool down_columns =
      functor_tuning(context).coalesces && std::abs(from.row_stride) < std::abs(from.column_stride);
  run_functor(context, from.batch * from.rows * runs_per_row,
              Functor{from, runs_per_row, down_columns, static_cast<typename Functor::Run*>(to)},
              Functor::kRun);
}

}  // namespace

void check_pattern(const Context& context, const CsrPattern& a, std::string_view name) {
  const auto check_as = [&]<class I>(I) {
    const float no_value = 0;
    check_sparse(context,
                 CsrView<float, I>{a.rows, a.cols, a.nnz, static_cast<const I*>(a.row_offsets),
                                   static_cast<const I*>(a.column_indices), &no_value, a.base, a.memory},
                 name);
  };
  if (a.index_type == DataType::int32) return check_as(std::int32_t{});
  if (a.index_type != DataType::int64) {
    throw InvalidArgument(
        fmt::format("{} has indices of {}; they must be int32 or int64", name, name_of(a.index_type)));
  }
  check_as(std::int64_t{});
  if (a.nnz > 0 && std::max({a.rows, a.cols, a.nnz}) > kMaxCount) {
    throw InvalidArgument(fmt::format("{} is {} x {} with {} entries; the limit of each is {}", name, a.rows,
                                      a.cols, a.nnz, kMaxCount));
  }
}

void check_transposed(const Context& context, const CsrPattern& a, const CsrPattern& transposed) {
  check_pattern(context, a);
  check_pattern(context, transposed, "the transposed pattern");
  if (transposed.rows != a.cols || transposed.cols != a.rows || transposed.nnz != a.nnz) {
    throw InvalidArgument(
        fmt::format("the transposed pattern is {} x {} with {} entries, but the pattern is {} x {} with {}",
                    transposed.rows, transposed.cols, transposed.nnz, a.rows, a.cols, a.nnz));
  }
}

void check_elements(const Context& context, const BatchInput& x, std::string_view name) {
  check_dense<float>(context, extents_of(x), name);
}

BatchInput checked_input(const Context& context, BatchInput x, Shape shape, std::int64_t batch,
                         std::string_view name) {
  check_extents(x, shape, name);
  check_elements(context, x, name);
  if (x.batch != 1 && x.batch != batch)
    throw InvalidArgument(
        fmt::format("{} is a batch of {}, but the output is one of {}", name, x.batch, batch));
  if (x.batch == 1 || x.batch_stride == 0) {
    x.batch = 1;
    x.batch_stride = 0;
  }
  return x;
}

void check_output(const Context& context, const BatchOutput& y, Shape shape, std::int64_t batch,
                  std::string_view name) {
  check_extents(y, shape, name);
  check_dense_output(context, extents_of(y), name);
  if (y.batch != batch)
    throw InvalidArgument(fmt::format("{} is a batch of {}, but must be one of {}", name, y.batch, batch));
  if (y.batch > 1 && y.batch_stride == 0 && !is_empty(y))
    throw InvalidArgument(
        fmt::format("{} is an output with a batch stride of 0, so its members overlap", name));
}

DataType sum_type(DataType type) {
  return portable::size_of(type) == 2 ? DataType::float32 : type;
}

void check_real(DataType type, std::string_view name) {
  if (sum_type(type) == DataType::float32 || type == DataType::float64) return;
  throw InvalidArgument(
      fmt::format("{} is {}, but must be float16, bfloat16, float32 or float64", name, name_of(type)));
}

void check_goes_with(DataType type, DataType dense, std::string_view name) {
  if (type == dense || type == sum_type(dense)) return;
  throw InvalidArgument(fmt::format("{0} is {1}, but with operands of {2} it must be {2}{3}", name,
                                    name_of(type), name_of(dense),
                                    dense == sum_type(dense) ? "" : " or float32"));
}

void check_same_type(DataType type, std::string_view name, DataType other, std::string_view other_name) {
  if (type == other) return;
  throw InvalidArgument(fmt::format("{} is {} and {} is {}, but they must have one type", name, name_of(type),
                                    other_name, name_of(other)));
}

void fill(const Context& context, const BatchOutput& y, const AnyScalar& beta, int constant) {
  const auto run = [&]<class Sum>(Sum sum) {
    run_functor(context, y.batch * y.rows * y.cols,
                portable::FillRows<Sum>{y, portable::scaling_as<Sum>({.beta = beta}), sum});
  };
  if (y.type == DataType::int32) return run(static_cast<portable::Wrapping>(constant));
  if (y.type == DataType::float64) return run(static_cast<double>(constant));
  run(static_cast<float>(constant));
}

PackedBatch::PackedBatch(const Context& context, const BatchInput& from, int width) : view_(from) {
  if (is_empty(from)) return;
  const std::int64_t size = portable::size_of(from.type);
  const std::int64_t unit = functor_tuning(context).dense_unit_bytes == 0 ? 1 : width;
  const auto alignment =
      static_cast<std::uintptr_t>(unit == 1 ? 1 : std::min<std::int64_t>(unit * size, kRunBytes));
  if (from.rows == 1) view_.row_stride = 0;
  const bool consecutive = from.column_stride == 1 || from.cols == 1;
  const bool whole = from.cols % unit == 0 && view_.row_stride % unit == 0 && from.batch_stride % unit == 0;
  const bool near = view_.row_stride >= 0 && view_.row_stride <= kMaxCount / size;
  view_.column_stride = 1;
  if (consecutive && whole && near && reinterpret_cast<std::uintptr_t>(from.data) % alignment == 0) return;

  view_.cols = ceil_div(from.cols, unit) * unit;
  const std::int64_t runs = ceil_div(view_.cols * size, kRunBytes);
  const std::int64_t bytes = element_count(element_count(from.batch, from.rows), runs * kRunBytes);
  view_.row_stride = runs * kRunBytes / size;
  view_.batch_stride = from.batch == 1 ? 0 : from.rows * view_.row_stride;
  void* const packed = copy_.emplace(context.executor(), bytes).data();
  view_.data = packed;
  const auto copy = size == 1   ? pack<std::uint8_t>
                    : size == 2 ? pack<std::uint16_t>
                    : size == 4 ? pack<float>
                                : pack<double>;
  copy(context, from, runs, packed);
}

}  // namespace detail

const char* name_of(DataType type) {
  constexpr std::array kNames{"int8",    "int32",   "int64",     "float16",   "bfloat16",
                              "float32", "float64", "complex64", "complex128"};
  const auto index = static_cast<std::size_t>(type);
  return index < kNames.size() ? kNames[index] : "no DataType";
}

}  // namespace gossamer
