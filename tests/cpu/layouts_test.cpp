// Each layout that a plan or a sample may choose gives the bits of the plain kernel.
#include <gmock/gmock.h>

#include <limits>

#include "gossamer/gossamer.hpp"
#include "support/differences.hpp"
#include "support/generators.hpp"
#include "support/reference.hpp"

namespace gossamer::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Layouts : public testing::Test {
 protected:
  HostCsr with_fractions(const HostCsr& pattern) {
    return with_values(pattern, {}, Values::fractions, random_);
  }

  /// Compares a plan's product with the plain call's, with and without scaling. Returns the plan's reason.
  template <class T, class I = std::int32_t>
  std::string expect_plain_bits(HostCsr host, std::int64_t width, int base = 0) {
    for (std::int64_t& offset : host.offsets) offset += base;
    for (std::int64_t& column : host.columns) column += base;
    const Array<I> offsets(context_, converted<I>(host.offsets));
    const Array<I> columns(context_, converted<I>(host.columns));
    const Array<T> values(context_, converted<T>(host.values));
    const CsrView<T, I> a{host.rows,     host.cols, columns.size(), offsets.data(), columns.data(),
                          values.data(), base};
    const auto planned = plan(context_, a, {.constant_values = true, .width = width});
    const DenseMatrix<T> b(host.cols, width, Array(context_, fractions<T>(host.cols * width)));
    const std::vector<T> before = fractions<T>(host.rows * width);
    for (const Scaling<T>& scaling : {Scaling<T>{1, 0}, Scaling<T>{0.3F, -0.7F}}) {
      const auto product = [&](const Context& where, const auto& operand) {
        DenseMatrix<T> c(host.rows, width, Array(context_, before));
        multiply(where, operand, b, c, scaling);
        return converted<Number>(c.values().to_vector());
      };
      EXPECT_EQ(bit_differences(product(context_, planned), product(Context::cpu(1), a), width), "");
    }
    return planned.explain(width);
  }

  /// With whole numbers, whose sums are exact in any order.
  void expect_transposed_product(const HostCsr& pattern) {
    const HostCsr a = with_values(pattern, {}, Values::whole, random_);
    const Numbers x = random_values(a.rows, {}, Values::whole, random_);
    std::vector<double> expected(a.cols);
    for (std::int64_t row = 0; row < a.rows; ++row) {
      for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
        expected[a.columns[k]] += a.values[k].real() * x[row].real();
    }
    Array<double> y(context_, a.cols);
    multiply(context_, transposed(upload<double>(context_, a).view()), Array(context_, converted<double>(x)),
             y);
    EXPECT_TRUE(y.to_vector() == expected);
  }

  /// Compares 0.3 A B - 0.7 D with the general kernel's, and returns the kernels that it chose itself.
  template <class T>
  std::string expect_general_bits(const HostCsr& left, const HostCsr& right, std::int64_t longest_addend) {
    const auto a = upload<T>(context_, with_fractions(left));
    const auto b = upload<T>(context_, with_fractions(right));
    const Indices lengths = uniform_lengths(left.rows, 0, longest_addend, random_);
    const auto d =
        upload<T>(context_, with_fractions(with_row_lengths(lengths, right.cols, Order::scrambled, random_)));
    const HostCsr expected =
        download(multiply_add(context_.with_kernel("general"), a, b, d, T(0.3), T(-0.7)));
    const KernelLog log;
    EXPECT_EQ(differences(download(multiply_add(context_, a, b, d, T(0.3), T(-0.7))), expected), "");
    return log.text();
  }

  /// Each entry becomes a dense block.
  static HostCsr with_unknowns(const HostCsr& nodes, std::int64_t unknowns) {
    HostCsr a{.cols = nodes.cols * unknowns};
    for (std::int64_t row = 0; row < nodes.rows * unknowns; ++row) {
      for (std::int64_t k = nodes.offsets[row / unknowns]; k < nodes.offsets[row / unknowns + 1]; ++k) {
        for (std::int64_t j = 0; j < unknowns; ++j) a.columns.push_back(nodes.columns[k] * unknowns + j);
      }
      a.end_row();
    }
    return a;
  }

  Random random_{5};
  Context context_ = Context::cpu(3);

 private:
  template <class T>
  std::vector<T> fractions(std::int64_t count) {
    return converted<T>(random_values(count, {}, Values::fractions, random_));
  }
};

TEST_F(Layouts, FewValuesAreCoded) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Indices lengths = joined({uniform_lengths(900, 0, 40, random_), {300, 8192, 9000}});
  // The last has enough slots for two dictionaries.
  for (HostCsr a :
       {with_row_lengths(lengths, 90'000, Order::scrambled, random_), stencil(30, 30, 30, true)}) {
    for (const Numbers& choices :
         {Numbers{0.3}, Numbers{1, -0.0, 2.5}, Numbers{0.0, -0.0, 1.1}, Numbers{-1, kInfinity, 6.1}}) {
      a.values.assign(a.columns.size(), choices[0]);
      for (std::size_t k = 0; k < a.values.size(); k += 97) a.values[k] = choices[k % choices.size()];
      EXPECT_THAT(expect_plain_bits<double>(a, 1), HasSubstr("codes"));
      EXPECT_THAT(expect_plain_bits<float>(a, 1, 1), HasSubstr("codes"));
    }
    EXPECT_THAT(expect_plain_bits<double>(with_fractions(a), 1), Not(HasSubstr("codes")));
  }
}

TEST_F(Layouts, RunsOfColumnsShareAnIndex) {
  const HostCsr nodes =
      with_row_lengths(uniform_lengths(200, 0, 12, random_), 200, Order::scrambled, random_);
  for (std::int64_t unknowns = 2; unknowns <= 7; ++unknowns) {
    HostCsr a = with_fractions(with_unknowns(nodes, unknowns));
    expect_plain_bits<double>(a, 1);
    for (std::size_t k = 0; k < a.columns.size(); k += 301) a.columns[k] = 0;
    expect_plain_bits<float, std::int64_t>(a, 1, 1);
  }
}

TEST_F(Layouts, StagesGatherTheirElementsOfX) {
  const Indices lengths =
      joined({uniform_lengths(6000, 0, 60, random_), {9000}, uniform_lengths(4000, 0, 60, random_)});
  HostCsr a =
      with_fractions(with_column_spacing(with_row_lengths(lengths, 20'000, Order::scrambled, random_), 9));
  EXPECT_THAT((expect_plain_bits<float, std::int64_t>(a, 1, 1)), HasSubstr("gather"));
  // Such rows of doubles are copied only if their values have short codes.
  EXPECT_THAT(expect_plain_bits<double>(a, 1), HasSubstr("row_split"));
  for (Number& value : a.values) value = random_.pick({0.3, -1.7});
  EXPECT_THAT(expect_plain_bits<double>(a, 1), HasSubstr("gather"));
}

TEST_F(Layouts, ClusteredRowsReturnToTheirPlaces) {
  constexpr std::int64_t kRows = 140'000;
  constexpr std::int64_t kCommunities = 2000;
  HostCsr pattern{.cols = kRows};
  for (std::int64_t row = 0; row < kRows; ++row) {
    for (std::int64_t k = row == 7 ? 9000 : random_.between(0, 32); k > 0; --k)
      pattern.columns.push_back(random_.between(0, kRows / kCommunities - 1) * kCommunities +
                                row % kCommunities);
    pattern.end_row();
  }
  const HostCsr a = with_fractions(pattern);
  for (const std::int64_t width : {1, 8})
    EXPECT_THAT(expect_plain_bits<double>(a, width, 1), HasSubstr("an order"));
}

TEST_F(Layouts, TilesNeedSortedRows) {
  const Indices lengths = joined({uniform_lengths(1500, 0, 200, random_), {9000, 8192}, Indices(100, 0)});
  HostCsr a = with_fractions(with_row_lengths(lengths, 15'000, Order::sorted, random_));
  EXPECT_THAT(expect_plain_bits<double>(a, 37), HasSubstr("tiled"));
  EXPECT_THAT((expect_plain_bits<float, std::int64_t>(a, 72, 1)), HasSubstr("tiled"));
  std::swap(a.columns[a.offsets[1500]], a.columns[a.offsets[1501] - 1]);
  EXPECT_THAT(expect_plain_bits<double>(a, 37), Not(HasSubstr("tiled")));
}

TEST_F(Layouts, ALargeResultIsWrittenPastTheCaches) {
  constexpr std::int64_t kWidth = 144;
  const Indices lengths = joined({uniform_lengths(22'000, 0, 2, random_), {9000}});
  const HostCsr a =
      with_values(with_row_lengths(lengths, 50, Order::scrambled, random_), {}, Values::whole, random_);
  const HostDense b{a.cols, kWidth, random_values(a.cols * kWidth, {}, Values::whole, random_)};
  DenseMatrix<double> c(context_, a.rows, kWidth);
  multiply(context_, upload<double>(context_, a),
           DenseMatrix<double>(a.cols, kWidth, Array(context_, converted<double>(b.values))), c, {2, 0});
  const HostDense zeros{a.rows, kWidth, Numbers(a.rows * kWidth)};
  EXPECT_TRUE(c.values().to_vector() == converted<double>(reference::multiply(a, b, zeros, 2, 0).values));
}

TEST_F(Layouts, BandsOfATransposedProductSurviveAWrongGuess) {
  HostCsr a = stencil(20, 20, 150, false);
  expect_transposed_product(a);
  a.columns[a.offsets[1000]] = a.cols - 1;
  expect_transposed_product(a);
  // No sampled row has an entry.
  const Indices lengths = joined({Indices(40'000, 0), Indices(100, 700), Indices(100'000, 0)});
  expect_transposed_product(with_row_lengths(lengths, 3000, Order::scrambled, random_));
}

TEST_F(Layouts, OnePassTakesRowsOfAnyLengthAndSurvivesAWrongEstimate) {
  const auto scrambled = [&](const Indices& lengths, std::int64_t cols) {
    return with_row_lengths(lengths, cols, Order::scrambled, random_);
  };
  const HostCsr b = scrambled(uniform_lengths(30'000, 0, 5, random_), 6000);
  Indices lengths = uniform_lengths(640, 0, 40, random_);
  // The sample takes row k of the k-th 32, so it misses these.
  lengths[31] = 200;
  lengths[63] = 3000;
  for (const std::int64_t longest_addend : {0, 4}) {
    EXPECT_THAT(expect_general_bits<double>(scrambled(lengths, b.rows), b, longest_addend),
                HasSubstr("marked_rows"));
  }
  expect_general_bits<std::complex<float>>(scrambled(lengths, b.rows), b, 4);
  for (std::size_t row = 31; row < lengths.size(); row += 32) lengths[row] = 3000;
  EXPECT_THAT(expect_general_bits<double>(scrambled(lengths, b.rows), b, 0), HasSubstr("marked_rows"));
}

TEST_F(Layouts, EqualRowsOfAProductAreSummedTogether) {
  const HostCsr nodes = with_row_lengths(uniform_lengths(60, 0, 25, random_), 60, Order::scrambled, random_);
  for (const std::int64_t unknowns : {2, 3, 6}) {
    const HostCsr a = with_fractions(with_unknowns(nodes, unknowns));
    const auto stored = upload<double>(context_, a);
    const HostCsr expected = reference::multiply({}, a, a);
    EXPECT_EQ(differences(download(multiply(context_.with_kernel("general"), stored, stored)), expected), "");
    EXPECT_EQ(differences(download(multiply(context_, plan(context_, stored, stored))), expected), "");
  }
}

}  // namespace
}  // namespace gossamer::test
