// A transposed product with a vector and no plan keeps each column's own accuracy, whatever the others hold.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "gossamer/multiply.hpp"
#include "support/differences.hpp"
#include "support/fixtures.hpp"
#include "support/generators.hpp"

namespace gossamer::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T>
std::vector<T> transposed_product(const HostCsr& a, const std::vector<T>& x) {
  Array<T> y(context(), a.cols);
  multiply(context(), transposed(upload<T>(context(), a).view()), Array(context(), x), y);
  return y.to_vector();
}

/// Columns differ in scale by up to 2^spread, and elements of x by up to 2^(spread / 4).
template <class T>
void expect_accurate_columns(int spread) {
  Random random(spread);
  HostCsr a =
      with_values(with_row_lengths(uniform_lengths(900, 0, 30, random), 400, Order::scrambled, random),
                  {.single = sizeof(T) == 4}, Values::fractions, random);
  for (std::int64_t k = 0; k < a.nnz(); ++k)
    a.values[k] *= std::ldexp(1, static_cast<int>(a.columns[k] * 37 % (spread + 1)) - spread / 2);
  std::vector<T> x = converted<T>(random_values(a.rows, {}, Values::fractions, random));
  for (T& element : x) element = std::ldexp(element, -static_cast<int>(random.between(0, spread / 4)));

  std::vector<long double> sums(a.cols);
  std::vector<long double> sizes(a.cols);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const long double term = static_cast<long double>(a.values[k].real()) * x[row];
      sums[a.columns[k]] += term;
      sizes[a.columns[k]] += std::abs(term);
    }
  }
  const std::vector<T> y = transposed_product(a, x);
  for (std::int64_t column = 0; column < a.cols; ++column) {
    ASSERT_LE(std::abs(y[column] - sums[column]), 4 * std::numeric_limits<T>::epsilon() * sizes[column])
        << "column " << column << ", spread " << spread;
  }
}

TEST(TransposedVector, IsAccurateInColumnsOfAnyScale) {
  for (const int spread : {0, 20, 60, 140}) expect_accurate_columns<float>(spread);
  for (const int spread : {0, 20, 60, 140, 333, 1200}) expect_accurate_columns<double>(spread);
}

template <class T>
void expect_extremes_to_stay_in_their_columns() {
  constexpr double kLargest = std::numeric_limits<T>::max();
  constexpr double kSmallest = std::numeric_limits<T>::denorm_min();
  const double nan = std::nan("");
  const std::vector<std::array<double, 3>> cases{{1, 2, 3},
                                                 {kInfinity, -5, kInfinity},
                                                 {7, -kInfinity, -kInfinity},
                                                 {kInfinity, -kInfinity, nan},
                                                 {nan, 1, nan},
                                                 {kLargest, kLargest, kInfinity},
                                                 {kLargest, -kLargest, 0},
                                                 {kLargest, 1, kLargest},
                                                 {kSmallest, 2 * kSmallest, 3 * kSmallest},
                                                 {0, 0, 0}};
  HostCsr a{.cols = std::ssize(cases)};
  for (const int row : {0, 1}) {
    for (std::int64_t column = 0; column < a.cols; ++column) {
      a.columns.push_back(column);
      a.values.emplace_back(cases[column][row]);
    }
    a.end_row();
  }
  const std::vector<T> y = transposed_product<T>(a, {1, 1});
  for (std::size_t column = 0; column < cases.size(); ++column)
    EXPECT_TRUE(matches(y[column], cases[column][2])) << "column " << column << " is " << y[column];
}

TEST(TransposedVector, KeepsInfinitiesAndSubnormals) {
  expect_extremes_to_stay_in_their_columns<float>();
  expect_extremes_to_stay_in_their_columns<double>();
}

/// Each column repeats one term, half as large as the column before. So what the terms lose adds up.
template <class T>
void expect_exact_multiples(int columns) {
  constexpr int kRows = 1024;
  const auto term = [](int column) { return std::ldexp(T{1} / 3, -column); };
  HostCsr a{.cols = columns};
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < columns; ++column) {
      a.columns.push_back(column);
      a.values.emplace_back(term(column));
    }
    a.end_row();
  }
  const std::vector<T> y = transposed_product(a, std::vector<T>(kRows, 1));
  for (int column = 0; column < columns; ++column)
    EXPECT_EQ(y[column], kRows * term(column)) << "column " << column;
}

TEST(TransposedVector, LosesNothingOfManySmallTerms) {
  if (context().backend() != Backend::cuda) GTEST_SKIP() << "only a GPU adds in fixed point";
  expect_exact_multiples<float>(100);
  expect_exact_multiples<double>(220);
}

TEST(TransposedVector, GivesALoneTermUnchanged) {
  Random random(1);
  HostCsr a{.cols = 500};
  for (std::int64_t k = 0; k < a.cols; ++k) a.columns.push_back(k);
  a.end_row();
  a = with_values(a, {}, Values::fractions, random);
  EXPECT_EQ(transposed_product<double>(a, {1}), converted<double>(a.values));
}

}  // namespace
}  // namespace gossamer::test
