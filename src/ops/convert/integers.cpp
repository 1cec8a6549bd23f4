#include "gossamer/integers.hpp"

#include <fmt/core.h>

#include "base/checks.hpp"
#include "gossamer/error.hpp"
#include "ops/for_each-inl.hpp"
#include "portable/integers.hpp"

namespace gossamer {
namespace {

portable::IntegerCells broadcast(const Context& context, const IntegerOperand& operand, const char* name,
                                 const DenseView<std::int64_t>& result) {
  const DenseView<const std::int64_t>& cells = operand.cells;
  if (cells.data != nullptr) {
    detail::check_memory(context, cells.memory, name);
    if ((cells.rows != 1 && cells.rows != result.rows) || (cells.cols != 1 && cells.cols != result.cols)) {
      throw InvalidArgument(fmt::format("{} is {} x {}, which cannot be repeated to the result's {} x {}",
                                        name, cells.rows, cells.cols, result.rows, result.cols));
    }
  }
  return {cells.data, cells.rows == 1 ? 0 : cells.row_stride, cells.cols == 1 ? 0 : cells.column_stride,
          operand.number, operand.is_unsigned};
}

}  // namespace

void apply_to_integers(const Context& context, IntegerOperator operation, const IntegerOperand& x,
                       const IntegerOperand& y, const DenseView<std::int64_t>& result) {
  detail::check_shape({result.rows, result.cols}, "the result");
  detail::check_memory(context, result.memory, "the result");
  const std::int64_t count = detail::element_count(result.rows, result.cols);
  if (count > 0 && result.data == nullptr) throw InvalidArgument("the result is null");
  detail::run_functor(context, count,
                      portable::ApplyToIntegers{operation, broadcast(context, x, "x", result),
                                                broadcast(context, y, "y", result), result.cols, result.data,
                                                result.row_stride, result.column_stride});
}

void fill_progression(const Context& context, std::int64_t first, std::int64_t increment,
                      ArrayView<std::int64_t> result) {
  detail::check_memory(context, result.memory, "the result");
  if (result.size > 0 && result.data == nullptr) throw InvalidArgument("the result is null");
  detail::run_functor(context, result.size,
                      portable::FillProgression{static_cast<std::uint64_t>(first),
                                                static_cast<std::uint64_t>(increment), result.data});
}

}  // namespace gossamer
