// What the package needs of dense arrays, so that it works on a GPU without an array library.
#include <fmt/core.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "gil.hpp"
#include "gossamer/integers.hpp"
#include "untyped.hpp"

namespace gossamer::python {
namespace {

/// An array is of int64 or uint64.
using Integers = std::variant<AnyArray, std::int64_t, std::uint64_t>;

IntegerOperator operator_named(std::string_view symbol) {
  // In the order of IntegerOperator.
  constexpr std::array kSymbols{"+", "-",  "*",  "%/%", "%%", "^",  "min", "max",
                                "<", "<=", "==", "!=",  "&",  "<<", ">>"};
  const auto* found = std::find(kSymbols.begin(), kSymbols.end(), symbol);
  if (found == kSymbols.end()) throw InvalidArgument(fmt::format("integers have no operator {}", symbol));
  return static_cast<IntegerOperator>(found - kSymbols.begin());
}

IntegerOperand operand_of(const Context& context, const Integers& x) {
  if (const auto* number = std::get_if<std::int64_t>(&x)) return {.number = *number};
  if (const auto* number = std::get_if<std::uint64_t>(&x))
    return {.number = static_cast<std::int64_t>(*number), .is_unsigned = true};
  const auto& array = std::get<AnyArray>(x);
  const bool is_unsigned = array.dtype == Dtype::uint64;
  return {(is_unsigned ? array.reinterpreted(Dtype::int64) : array).view<const std::int64_t>(context), 0,
          is_unsigned};
}

/// In int64. A vector counts as a column.
AnyArray combine_integers(const Queue& queue, std::string_view symbol, const Integers& x, const Integers& y) {
  std::vector<std::int64_t> shape{1};
  for (const AnyArray* array : {std::get_if<AnyArray>(&x), std::get_if<AnyArray>(&y)}) {
    if (array == nullptr) continue;
    shape.resize(std::max<std::size_t>(shape.size(), array->dimensions), 1);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = shape[axis] == 1 ? array->shape[axis] : shape[axis];
  }
  const Context& context = queue.context;
  AnyArray result = AnyArray::empty(queue, Dtype::int64, shape);
  apply_to_integers(context, operator_named(symbol), operand_of(context, x), operand_of(context, y),
                    result.view<std::int64_t>(context));
  return result;
}

AnyArray progression(const Queue& queue, std::int64_t first, std::int64_t increment, std::int64_t count) {
  AnyArray result = AnyArray::empty(queue, Dtype::int64, {count});
  fill_progression(queue.context, first, increment, {static_cast<std::int64_t*>(result.data), count});
  return result;
}

/// The same bytes of a contiguous array, as another shape and type.
AnyArray viewed_as(AnyArray array, const std::vector<std::int64_t>& shape, std::string_view dtype_name) {
  const Dtype dtype = dtype_named(dtype_name);
  const std::int64_t cols = shape.size() > 1 ? shape[1] : 1;
  if (!array.is_contiguous() || shape.at(0) * cols * size_of(dtype) != array.size() * size_of(array.dtype))
    throw InvalidArgument("only a contiguous array can be viewed, and only as one of as many bytes");
  array.dtype = dtype;
  array.dimensions = shape.size() > 1 ? 2 : 1;
  array.shape = {shape[0], cols};
  array.strides = {cols, 1};
  return array;
}

void copy_into(const Queue& queue, const AnyArray& target, const AnyArray& source) {
  source.require(target.dtype, queue.context);
  if (source.size() != target.size()) throw InvalidArgument("a copy needs arrays of one size");
  detail::copy_between(queue.context, const_cast<void*>(target.bytes(queue.context)), queue.context,
                       source.bytes(queue.context), source.size() * size_of(source.dtype));
}

}  // namespace

void bind_dense_arrays(nanobind::module_& module) {
  module.def("combine_integers", &combine_integers, Unlocked());
  module.def("progression", &progression, Unlocked());
  module.def("viewed_as", &viewed_as);
  module.def("copy_into", &copy_into, Unlocked());
}

}  // namespace gossamer::python
