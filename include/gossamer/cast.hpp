// Values from one type to another, where both types are known only at run time.
#pragma once

#include <cstdint>

#include "gossamer/untyped.hpp"

namespace gossamer {

/// A boolean, an integer, a float or double, or a complex form of one of those two.
struct NumberType {
  Arithmetic arithmetic = Arithmetic::none;
  int size = 0;           ///< in bytes
  bool is_signed = true;  ///< matters only for integers
};

/// Converts `count` values into another array, as NumPy's astype does. Any nonzero becomes true, a complex
/// number becomes its real part, a fraction is cut off, and integers wrap round. NaN, and a float outside
/// the range of int64, count as -2^63, unless the float fits a result of uint64.
void cast_values(const Context& context, std::int64_t count, const void* from, NumberType from_type, void* to,
                 NumberType to_type);

}  // namespace gossamer
