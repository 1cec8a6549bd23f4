// The sparse LU, through the solves that start with it. One iteration of GMRES converges only if it is exact.
#include <gmock/gmock.h>

#include "gossamer/solver.hpp"
#include "systems.hpp"

namespace gossamer::test {
namespace {

/// With its rows in reverse, so that no pivot is on the diagonal. `repeated` rows are copies of the first.
HostCsr reversed(const HostCsr& a, std::int64_t repeated = 0) {
  HostCsr result{0, a.cols};
  for (std::int64_t place = 0; place < a.rows; ++place) {
    const std::int64_t row = a.rows - 1 - (place % 7 == 0 && place / 7 <= repeated ? 0 : place);
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      result.columns.push_back(a.columns[k]);
      result.values.push_back(a.values[k]);
    }
    result.end_row();
  }
  return result;
}

/// For which there is a solution.
template <class T, class I = std::int32_t>
Problem<T, I> problem_of(const HostCsr& a) {
  Random random(3);
  return {a, residual_of(a, Numbers(a.rows), random_values(a.rows, kFieldOf<T>, Values::fractions, random))};
}

template <class T, class I>
void expect_direct(Problem<T, I> p) {
  const SolveReport report = solve(context(), p.a, p.b, p.x, {.method = "gmres with lu"});
  EXPECT_EQ(report.iterations, 1) << report.text();
  EXPECT_LE(p.relative_residual(), kDefaultRtol<T>);
}

TEST(Lu, SolvesSmallSystemsOfEveryTypeInOneIteration) {
  Random random(1);
  for (const std::int64_t rows : {1, 2, 31, 33, 70, 400}) {
    SCOPED_TRACE(rows);
    const HostCsr real = reversed(random_system(rows, Kind::general, {}, random));
    const HostCsr complex = reversed(random_system(rows, Kind::indefinite, {false, true}, random));
    expect_direct(problem_of<double>(real));
    expect_direct(problem_of<float, std::int64_t>(real));
    expect_direct(problem_of<std::complex<double>, std::int64_t>(complex));
    expect_direct(problem_of<std::complex<float>>(complex));
  }
}

TEST(Lu, PivotsOnASmallIndefiniteGridWithSupernodes) {
  for (const double shift : {-0.3, -4.0}) expect_direct(problem_of<double>(grid_laplacian(31, shift - 1e-3)));
}

TEST(Lu, SolvesASingularSystemOnlyIfItHasASolution) {
  const HostCsr a = reversed(grid_laplacian(20, 0.5), 40);
  expect_direct(problem_of<double>(a));
  Random random(2);
  Problem<double> p(a, random_values(a.rows, {}, Values::fractions, random));
  try {
    ADD_FAILURE() << solve(context(), p.a, p.b, p.x, {.method = "gmres with lu"}).text();
  } catch (const ConvergenceError& error) {
    EXPECT_EQ(error.report().stop, Stop::no_solution);
    EXPECT_EQ(error.report().attempts.size(), 1U);
  }
}

TEST(Lu, DropsEntriesWhereTheFillIsHeavyAndRepeatsItsBits) {
  Random random(4);
  Problem<double> p = problem_of<double>(reversed(random_system(3000, Kind::indefinite, {}, random)));
  const SolveReport report = solve(context(), p.a, p.b, p.x);
  EXPECT_EQ(report.method, "gmres with ilut");
  EXPECT_THAT(report.iterations, testing::AllOf(testing::Gt(1), testing::Lt(20)));
  EXPECT_LE(p.relative_residual(), 1.01e-8);
  const Numbers first = p.solution();
  solve(context(), p.a, p.b, p.x);
  EXPECT_EQ(p.solution(), first);
}

}  // namespace
}  // namespace gossamer::test
