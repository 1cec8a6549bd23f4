#include "gossamer/integers.hpp"

#include <gmock/gmock.h>

#include "gossamer/array.hpp"
#include "gossamer/error.hpp"
#include "support/fixtures.hpp"

namespace gossamer::test {
namespace {

using testing::ElementsAre;
using enum IntegerOperator;

std::vector<std::int64_t> combined(IntegerOperator operation, std::int64_t y, bool is_unsigned = false) {
  Array x(context(), std::vector<std::int64_t>{7, -7, INT64_MIN});
  const DenseView<std::int64_t> cells = x;
  apply_to_integers(context(), operation, {.cells = cells, .is_unsigned = is_unsigned}, {.number = y}, cells);
  return x.to_vector();
}

TEST(Integers, FollowNumPy) {
  EXPECT_THAT(combined(subtract, 1), ElementsAre(6, -8, INT64_MAX));
  EXPECT_THAT(combined(floor_divide, 2), ElementsAre(3, -4, INT64_MIN / 2));
  EXPECT_THAT(combined(floor_divide, -1), ElementsAre(-7, 7, INT64_MIN));
  EXPECT_THAT(combined(floor_divide, 0), ElementsAre(0, 0, 0));
  EXPECT_THAT(combined(IntegerOperator::remainder, -3), ElementsAre(-2, -1, -2));
  EXPECT_THAT(combined(power, 3), ElementsAre(343, -343, 0));
  EXPECT_THAT(combined(shift_right, 62), ElementsAre(0, -1, -2));
  EXPECT_THAT(combined(less, 8), ElementsAre(1, 1, 1));
}

TEST(Integers, MayBeUnsigned) {
  EXPECT_THAT(combined(shift_right, 62, true), ElementsAre(0, 3, 2));
  EXPECT_THAT(combined(less, 8, true), ElementsAre(1, 0, 0));
  EXPECT_THAT(combined(equal, -7, true), ElementsAre(0, 0, 0));
  EXPECT_THAT(combined(IntegerOperator::remainder, 10, true), ElementsAre(7, 9, 8));
}

TEST(Integers, AnAxisOfOneIsRepeated) {
  Array<std::int64_t> numbers(context(), 3);
  fill_progression(context(), 5, -2, {numbers.data(), 3});
  Array<std::int64_t> result(context(), 6);
  const IntegerOperand row{row_major_view(numbers.data(), 1, 3)};
  const IntegerOperand column{vector_view(numbers.data(), 2)};
  apply_to_integers(context(), IntegerOperator::multiply, column, row,
                    column_major_view(result.data(), 2, 3));
  EXPECT_THAT(result.to_vector(), ElementsAre(25, 15, 15, 9, 5, 3));
  EXPECT_THROW(apply_to_integers(context(), less, column, row, row_major_view(result.data(), 3, 2)),
               InvalidArgument);
}

}  // namespace
}  // namespace gossamer::test
