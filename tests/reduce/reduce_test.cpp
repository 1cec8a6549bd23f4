#include "gossamer/reduce.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <map>

#include "gossamer/convert.hpp"
#include "gossamer/error.hpp"
#include "gossamer/restructure.hpp"
#include "support/fixtures.hpp"
#include "support/generators.hpp"

namespace gossamer::test {
namespace {

using testing::ElementsAre;
using testing::IsNan;

/// The stored cells of a row, a column or the whole matrix, by their position in it.
struct Segment {
  std::map<std::int64_t, Number> cells;
  std::int64_t length = 0;

  Number sum() const {
    Number total;
    for (const auto& cell : cells) total += cell.second;
    return total;
  }

  double squared_distances(Number centre) const {
    double total = static_cast<double>(length - std::ssize(cells)) * std::norm(centre);
    for (const auto& cell : cells) total += std::norm(cell.second - centre);
    return total;
  }

  std::pair<std::int64_t, Number> first_extreme(double sign) const {
    auto candidates = cells;
    std::int64_t absent = 0;
    while (cells.contains(absent)) ++absent;
    if (absent < length) candidates[absent] = 0;
    const auto key = [&](Number x) { return std::pair(sign * x.real(), sign * x.imag()); };
    std::pair<std::int64_t, Number> best = *candidates.begin();
    for (const auto& cell : candidates) {
      if (key(cell.second) > key(best.second)) best = cell;
    }
    return best;
  }
};

/// Of A, or of its conjugate transpose.
std::vector<Segment> segments_of(const HostCsr& a, bool is_adjoint, Per per) {
  const auto [rows, cols] = is_adjoint ? std::pair(a.cols, a.rows) : std::pair(a.rows, a.cols);
  const std::int64_t count = per == Per::matrix ? 1 : per == Per::row ? rows : cols;
  std::vector<Segment> segments(count, {{}, rows * cols / count});
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const std::int64_t i = is_adjoint ? a.columns[k] : row;
      const std::int64_t j = is_adjoint ? row : a.columns[k];
      Number& cell = per == Per::matrix ? segments[0].cells[i * cols + j]
                     : per == Per::row  ? segments[i].cells[j]
                                        : segments[j].cells[i];
      cell += is_adjoint ? std::conj(a.values[k]) : a.values[k];
    }
  }
  return segments;
}

struct Results {
  Numbers sums, means, least, greatest, first_least, first_greatest, nonzeros, variances, lengths;
};

template <class T>
Numbers on_host(const Array<T>& array) {
  Numbers numbers;
  for (const T& x : array.to_vector()) numbers.emplace_back(std::real(x), std::imag(x));
  return numbers;
}

template <class T, class I>
Results results_of(const Context& c, HostCsr host, bool is_adjoint, Per per, int base) {
  for (std::int64_t& offset : host.offsets) offset += base;
  for (std::int64_t& column : host.columns) column += base;
  const auto matrix = upload<T, I>(c, host);
  SparseOperand<T, I> a{matrix.view(), is_adjoint, is_adjoint};
  a.stored.base = base;
  return {on_host(sum(c, a, per)),           on_host(mean(c, a, per)),     on_host(minimum(c, a, per)),
          on_host(maximum(c, a, per)),       on_host(argmin(c, a, per)),   on_host(argmax(c, a, per)),
          on_host(count_nonzero(c, a, per)), on_host(variance(c, a, per)), on_host(vector_norm(c, a, per))};
}

void expect_right(const Results& found, const std::vector<Segment>& segments) {
  ASSERT_EQ(found.sums.size(), segments.size());
  const auto near = [](Number x, Number y) { return std::abs(x - y) <= 1e-6 * std::abs(y); };
  for (std::size_t k = 0; k < segments.size(); ++k) {
    const Segment& segment = segments[k];
    const auto length = static_cast<double>(segment.length);
    const auto [first_least, least] = segment.first_extreme(-1);
    const auto [first_greatest, greatest] = segment.first_extreme(1);
    double nonzeros = 0;
    for (const auto& cell : segment.cells) nonzeros += cell.second != Number() ? 1 : 0;
    ASSERT_EQ(found.sums[k], segment.sum()) << k;
    ASSERT_TRUE(near(found.means[k], segment.sum() / length)) << k;
    ASSERT_EQ(found.least[k], least) << k;
    ASSERT_EQ(found.greatest[k], greatest) << k;
    ASSERT_EQ(found.first_least[k].real(), first_least) << k;
    ASSERT_EQ(found.first_greatest[k].real(), first_greatest) << k;
    ASSERT_EQ(found.nonzeros[k], nonzeros) << k;
    ASSERT_TRUE(near(found.variances[k], segment.squared_distances(segment.sum() / length) / length)) << k;
    ASSERT_TRUE(near(found.lengths[k], std::sqrt(segment.squared_distances(0)))) << k;
  }
}

template <class T, class I>
void check_every_axis(const HostCsr& pattern, bool is_adjoint, int base, Random& random) {
  const HostCsr a = with_values(pattern, {false, !std::is_arithmetic_v<T>}, Values::whole, random);
  for (const Per per : {Per::matrix, Per::row, Per::column}) {
    SCOPED_TRACE(static_cast<int>(per));
    expect_right(results_of<T, I>(context(), a, is_adjoint, per, base), segments_of(a, is_adjoint, per));
  }
}

HostCsr skewed(Order order, Random& random) {
  const Indices lengths = joined(
      {power_law_lengths(300, 200, random), lengths_around_powers_of_two(1024), Indices{36000, 0, 20000, 3}});
  return with_row_lengths(lengths, 36000, order, random);
}

TEST(Reduce, SmallMatricesOfEveryTypeAndForm) {
  Random random(1);
  for (int round = 0; round < 16; ++round) {
    const std::int64_t cols = random.between(1, 40);
    const HostCsr a = with_row_lengths(uniform_lengths(random.between(1, 40), 0, cols, random), cols,
                                       random.pick({Order::sorted, Order::scrambled}), random);
    check_every_axis<float, std::int32_t>(a, random.one_in(2), round % 2, random);
    check_every_axis<double, std::int64_t>(a, random.one_in(2), round % 2, random);
    check_every_axis<std::complex<float>, std::int64_t>(a, random.one_in(2), round % 2, random);
    check_every_axis<std::complex<double>, std::int32_t>(a, random.one_in(2), round % 2, random);
  }
}

TEST(Reduce, RowsOfEveryLength) {
  Random random(2);
  check_every_axis<float, std::int32_t>(skewed(Order::sorted, random), true, 1, random);
}

TEST(Reduce, BitsDoNotDependOnThreads) {
  Random random(3);
  const HostCsr a = with_values(skewed(Order::sorted, random), {}, Values::fractions, random);
  const bool on_cpu = context().backend() == Backend::cpu;
  for (const Per per : {Per::matrix, Per::row, Per::column}) {
    const Results one =
        results_of<double, std::int64_t>(on_cpu ? Context::cpu(1) : context(), a, false, per, 0);
    const Results many =
        results_of<double, std::int64_t>(on_cpu ? Context::cpu(3) : context(), a, false, per, 0);
    EXPECT_TRUE(one.sums == many.sums && one.variances == many.variances && one.lengths == many.lengths);
  }
}

TEST(Reduce, NanSpreadsUnlessItIsSkipped) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const auto a = upload<double>(context(), {4, 2, {0, 2, 4, 5, 5}, {0, 1, 0, 1, 0}, {-1, nan, nan, nan, -2}});
  EXPECT_THAT(maximum(context(), a, Per::row).to_vector(), ElementsAre(IsNan(), IsNan(), 0, 0));
  EXPECT_THAT(argmax(context(), a, Per::row).to_vector(), ElementsAre(1, 0, 1, 0));
  EXPECT_THAT(argmin(context(), transposed(a)).to_vector(), ElementsAre(1));
  EXPECT_THAT(maximum(context(), a, Per::row, {.stored_only = true, .skip_nan = true}).to_vector(),
              ElementsAre(-1, IsNan(), -2, 0));
  EXPECT_THAT(minimum(context(), a, Per::column, {.skip_nan = true}).to_vector(), ElementsAre(-2, 0));
  EXPECT_THAT(argmax(context(), a, Per::matrix, {.stored_only = true, .skip_nan = true}).to_vector(),
              ElementsAre(0));
  EXPECT_THAT(vector_norm(context(), a, Per::row, Norm::max).to_vector(),
              ElementsAre(IsNan(), IsNan(), 2, 0));
}

TEST(Reduce, ALargeMeanCostsTheVarianceNothing) {
  const auto a = upload<float>(context(), {1, 3, {0, 3}, {0, 1, 2}, {1e7, 1e7 + 1, 1e7 + 2}});
  EXPECT_THAT(standard_deviation(context(), a, Per::row, {.ddof = 1}).to_vector(), ElementsAre(1));
}

TEST(Reduce, NoSquareOverflowsOrUnderflows) {
  for (const int exponent : {-1074, -1000, -540, -452, 0, 448, 520, 1021}) {
    SCOPED_TRACE(exponent);
    const double unit = std::ldexp(1.0, exponent);
    // 3 -4, 0 0, -4 3, 0 0
    const auto a = upload<double>(
        context(), {4, 2, {0, 2, 2, 4, 4}, {0, 1, 0, 1}, {3 * unit, -4 * unit, -4 * unit, 3 * unit}});
    EXPECT_THAT(vector_norm(context(), a, Per::column, Norm::l2).to_vector(),
                ElementsAre(5 * unit, 5 * unit));
    EXPECT_THAT(vector_norm(context(), a, Per::row, Norm::max).to_vector(),
                ElementsAre(4 * unit, 0, 4 * unit, 0));
    EXPECT_THAT(normalize(context(), a).values().to_vector(), ElementsAre(0.6, -0.8, -0.8, 0.6));
    EXPECT_THAT(normalize(context(), a, Per::matrix, Norm::l1).values().to_vector(),
                ElementsAre(3.0 / 14, -4.0 / 14, -4.0 / 14, 3.0 / 14));
    const auto b = upload<double>(context(), {1, 2, {0, 1}, {1}, {6 * unit}});
    EXPECT_THAT(standard_deviation(context(), b, Per::row).to_vector(), ElementsAre(3 * unit));
    EXPECT_THAT(variance(context(), b, Per::row).to_vector(), ElementsAre(9 * unit * unit));
    const auto z = upload<std::complex<double>>(context(), {1, 1, {0, 1}, {0}, {Number(3 * unit, 4 * unit)}});
    EXPECT_THAT(normalize(context(), z).values().to_vector(), ElementsAre(Number(0.6, 0.8)));
  }
}

TEST(Reduce, NoCells) {
  const auto a = upload<float>(context(), {0, 2});
  EXPECT_THAT(sum(context(), a, Per::column).to_vector(), ElementsAre(0, 0));
  EXPECT_THAT(mean(context(), a).to_vector(), ElementsAre(IsNan()));
  EXPECT_EQ(maximum(context(), a, Per::row).size(), 0);
  EXPECT_THROW(maximum(context(), a, Per::column), InvalidArgument);
  EXPECT_THROW(argmin(context(), a), InvalidArgument);
}

TEST(Reduce, DiagonalsAndNormalizingAddDuplicatesFirst) {
  // 3 0 4, 0 0 0 with a stored zero, 0 -2 0
  const auto a = upload<double>(context(), {3, 3, {0, 3, 4, 5}, {2, 0, 2, 1, 1}, {5, 3, -1, 0, -2}});
  EXPECT_THAT(diagonal(context(), a, 2).to_vector(), ElementsAre(4));
  EXPECT_THAT(diagonal(context(), transposed(a), 1).to_vector(), ElementsAre(0, -2));
  EXPECT_EQ(diagonal(context(), a, -3).size(), 0);
  EXPECT_THAT(trace(context(), a).to_vector(), ElementsAre(3));
  EXPECT_THAT(normalize(context(), a).values().to_vector(), ElementsAre(0.6, 0.8, 0, -1));
  EXPECT_THAT(normalize(context(), a, Per::column, Norm::l1).values().to_vector(), ElementsAre(1, 1, 0, -1));
  const auto rows = sum_duplicates(context(), a);
  const auto columns = to_csr(context(), transposed(rows));
  EXPECT_THAT(normalized_values(context(), rows, Per::column, Norm::l1, transposed(columns)).to_vector(),
              ElementsAre(1, 1, 0, -1));
  EXPECT_THAT(normalize(context(), a, Per::matrix, Norm::max).values().to_vector(),
              ElementsAre(0.75, 1, 0, -0.5));
}

}  // namespace
}  // namespace gossamer::test
