// A plan keeps doubles in fewer bytes only where no product can tell.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "gossamer/gossamer.hpp"
#include "support/differences.hpp"
#include "support/generators.hpp"

namespace gossamer::test {
namespace {

using Limits = std::numeric_limits<double>;
using testing::HasSubstr;
using testing::Not;

/// Stretches of rows are in turn shifts of each other, supernodes, narrow, wide, and wide but descending.
HostCsr rows_of_every_form(std::int64_t entries, Random& random) {
  HostCsr a{.cols = 250'000};
  while (a.nnz() < entries) {
    const std::int64_t row = a.rows;
    const std::int64_t form = row / 1024 % 5;
    Random own(form == 0 ? row / 64 : form == 1 ? row / 3 : random.bits());
    const std::int64_t length = own.one_in(300) ? own.between(100, 700) : own.between(0, 30);
    const std::int64_t widest_gap = (form < 3 ? 50'000 : a.cols - 1'000) / std::max<std::int64_t>(length, 1);
    std::int64_t column = form == 0 ? row % 64 : 0;
    for (std::int64_t k = 0; k < length; ++k) {
      column += own.between(1, widest_gap);
      a.columns.push_back(form == 4 ? a.cols - column : column);
    }
    a.end_row();
  }
  return a;
}

/// In [1, 2), with every bit in use.
double significand(Random& random) {
  return 1 + std::ldexp(static_cast<double>(random.bits() >> 12), -52);
}

/// Returns what the plan says of itself. Some elements of x are infinite, which an empty lane must not read.
std::string expect_plan_to_keep_bits(const HostCsr& host, Random& random) {
  const Context context = Context::cpu(3);
  const auto a = upload<double>(context, host);
  std::vector<double> cells(host.cols);
  for (double& cell : cells) cell = random.one_in(500) ? Limits::infinity() : significand(random) - 1.5;
  const DenseMatrix<double> x(host.cols, 1, Array(context, cells));
  const auto product = [&](const auto& operand) {
    DenseMatrix<double> y(context, host.rows, 1);
    multiply(context, operand, x, y);
    std::vector<double> sums = y.values().to_vector();
    std::ranges::replace_if(
        sums, [](double sum) { return std::isnan(sum); }, Limits::quiet_NaN());
    return converted<Number>(sums);
  };
  const auto planned = plan(context, a, {.constant_values = true, .width = 1});
  EXPECT_EQ(bit_differences(product(planned), product(a)), "");
  return planned.explain();
}

TEST(NarrowValues, AreSevenBytesWhereNeighboursHaveOneSignAndScale) {
  Random random(1);
  HostCsr host = rows_of_every_form(4'300'000, random);
  for (std::int64_t k = 0; k < host.nnz(); ++k) {
    const std::int64_t stretch = k / 70'001;
    // One stretch in eight spans a little more than seven bytes can.
    const std::int64_t exponent =
        stretch * 331 % 2'000 - 1'000 + random.between(0, stretch % 8 == 3 ? 16 : 14);
    const double usual =
        std::ldexp(stretch % 3 == 0 ? -significand(random) : significand(random), static_cast<int>(exponent));
    host.values.emplace_back(!random.one_in(3'000)
                                 ? usual
                                 : random.pick({0.0, -0.0, -usual, Limits::denorm_min(), Limits::max(),
                                                -Limits::infinity(), Limits::signaling_NaN()}));
  }
  EXPECT_THAT(expect_plan_to_keep_bits(host, random), HasSubstr("seven bytes"));
}

TEST(NarrowValues, AreFloatsOnlyIfEveryOneIsExact) {
  Random random(2);
  HostCsr host = rows_of_every_form(200'000, random);
  for (std::int64_t k = 0; k < host.nnz(); ++k)
    host.values.emplace_back(static_cast<double>(random.between(-40, 40)) / 8);
  EXPECT_THAT(expect_plan_to_keep_bits(host, random), HasSubstr("exact as floats"));
  for (const double odd : {0.1, 1e300, 1e-300, 16'777'217.0}) {
    host.values[host.values.size() - 2] = odd;
    EXPECT_THAT(expect_plan_to_keep_bits(host, random), Not(HasSubstr("exact as floats"))) << odd;
  }
}

}  // namespace
}  // namespace gossamer::test
