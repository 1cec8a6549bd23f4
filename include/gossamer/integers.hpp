// Exact cell-wise arithmetic on dense arrays of 64-bit integers.
#pragma once

#include <cstdint>

#include "gossamer/context.hpp"
#include "gossamer/views.hpp"

namespace gossamer {

/// Results wrap round, as NumPy's do.
enum class IntegerOperator {
  add,
  subtract,
  multiply,
  floor_divide,  ///< 0 for a divisor of 0
  remainder,     ///< with the divisor's sign, and 0 for a divisor of 0
  power,         ///< the exponent is read as unsigned
  minimum,
  maximum,
  less,  ///< the comparisons give 0 or 1, and are exact between signed and unsigned operands
  less_equal,
  equal,
  not_equal,
  bitwise_and,
  shift_left,   ///< by the lowest six bits of the right operand
  shift_right,  ///< the same, and a signed left operand keeps its sign
};

/// One number, or an array. An axis of size 1 is repeated.
struct IntegerOperand {
  DenseView<const std::int64_t> cells;  ///< with null data for a number
  std::int64_t number = 0;
  bool is_unsigned = false;  ///< whether the bits are those of uint64. A division is unsigned if either is.
};

/// Writes `x operation y` to each cell of `result`, which may be one of the operands.
void apply_to_integers(const Context& context, IntegerOperator operation, const IntegerOperand& x,
                       const IntegerOperand& y, const DenseView<std::int64_t>& result);

/// Writes first, first + increment, first + 2 increment and so on.
void fill_progression(const Context& context, std::int64_t first, std::int64_t increment,
                      ArrayView<std::int64_t> result);

}  // namespace gossamer
