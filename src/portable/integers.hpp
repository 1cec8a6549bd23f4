#pragma once

#include "base/scalar.hpp"
#include "gossamer/integers.hpp"

namespace gossamer::portable {

/// A stride is 0 along an axis that is repeated.
struct IntegerCells {
  const std::int64_t* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
  std::int64_t number;
  bool is_unsigned;

  GOSSAMER_PORTABLE std::int64_t at(std::int64_t row, std::int64_t column) const {
    return data != nullptr ? data[row * row_stride + column * column_stride] : number;
  }
};

/// An item is a cell, counted row by row.
struct ApplyToIntegers {
  IntegerOperator operation;
  IntegerCells x;
  IntegerCells y;
  std::int64_t cols;
  std::int64_t* results;
  std::int64_t row_stride;
  std::int64_t column_stride;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    const std::int64_t row = cols == 1 ? k : k < cols ? 0 : k / cols;
    const std::int64_t column = k - row * cols;
    results[row * row_stride + column * column_stride] =
        static_cast<std::int64_t>(apply(x.at(row, column), y.at(row, column)));
  }

 private:
  using Bits = std::uint64_t;

  /// Negative, 0 or positive.
  GOSSAMER_PORTABLE int compare(std::int64_t a, std::int64_t b) const {
    const int a_is_huge = x.is_unsigned && a < 0 ? 1 : 0;
    const int b_is_huge = y.is_unsigned && b < 0 ? 1 : 0;
    return a_is_huge != b_is_huge ? a_is_huge - b_is_huge : static_cast<int>(a > b) - static_cast<int>(a < b);
  }

  /// The processor may trap on a divisor of 0 or -1.
  GOSSAMER_PORTABLE Bits quotient(std::int64_t a, std::int64_t b) const {
    if (b == 0) return 0;
    if (x.is_unsigned || y.is_unsigned) return static_cast<Bits>(a) / static_cast<Bits>(b);
    if (b == -1) return Bits{0} - static_cast<Bits>(a);
    return static_cast<Bits>(a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0));
  }

  static GOSSAMER_PORTABLE Bits power(Bits square, Bits exponent) {
    Bits result = 1;
    for (; exponent != 0; exponent /= 2, square *= square) result *= exponent % 2 != 0 ? square : 1;
    return result;
  }

  GOSSAMER_PORTABLE Bits apply(std::int64_t a, std::int64_t b) const {
    const auto left = static_cast<Bits>(a);
    const auto right = static_cast<Bits>(b);
    switch (operation) {
      case IntegerOperator::add:
        return left + right;
      case IntegerOperator::subtract:
        return left - right;
      case IntegerOperator::multiply:
        return left * right;
      case IntegerOperator::floor_divide:
        return quotient(a, b);
      case IntegerOperator::remainder:
        return b == 0 ? 0 : left - quotient(a, b) * right;
      case IntegerOperator::power:
        return power(left, right);
      case IntegerOperator::minimum:
        return compare(a, b) < 0 ? left : right;
      case IntegerOperator::maximum:
        return compare(a, b) > 0 ? left : right;
      case IntegerOperator::less:
        return static_cast<Bits>(compare(a, b) < 0);
      case IntegerOperator::less_equal:
        return static_cast<Bits>(compare(a, b) <= 0);
      case IntegerOperator::equal:
        return static_cast<Bits>(compare(a, b) == 0);
      case IntegerOperator::not_equal:
        return static_cast<Bits>(compare(a, b) != 0);
      case IntegerOperator::bitwise_and:
        return left & right;
      case IntegerOperator::shift_left:
        return left << right % 64;
      case IntegerOperator::shift_right:
        return x.is_unsigned ? left >> right % 64 : static_cast<Bits>(a >> right % 64);
    }
    return 0;
  }
};

struct FillProgression {
  std::uint64_t first;
  std::uint64_t increment;
  std::int64_t* results;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    results[k] = static_cast<std::int64_t>(first + static_cast<std::uint64_t>(k) * increment);
  }
};

}  // namespace gossamer::portable
