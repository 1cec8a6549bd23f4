#include "gossamer/solver.hpp"

#include <gmock/gmock.h>

#include "systems.hpp"

namespace gossamer::test {
namespace {

using testing::HasSubstr;

template <class T = double>
Problem<T> with_random_b(HostCsr a) {
  Random random(1);
  const Numbers b = random_values(a.rows, kFieldOf<T>, Values::fractions, random);
  return {std::move(a), b};
}

template <class T>
SolveReport expect_solved(Problem<T> p) {
  SolveReport report = solve(context(), p.a, p.b, p.x);
  EXPECT_LE(p.relative_residual(), 1.05 * kDefaultRtol<T>) << report.text();
  return report;
}

SolveReport failure_of(Problem<double>& p, const SolveOptions& options = {}) {
  try {
    ADD_FAILURE() << solve(context(), p.a, p.b, p.x, options).text();
  } catch (const ConvergenceError& error) {
    return error.report();
  }
  return {};
}

TEST(Solve, ChoosesByTheKindOfMatrix) {
  Random random(1);
  for (const auto& [kind, method] : {std::pair(Kind::definite, "cg with jacobi"),
                                     std::pair(Kind::indefinite, "minres with diagonal scaling"),
                                     std::pair(Kind::general, "bicgstab with jacobi")}) {
    using Single = std::complex<float>;
    for (const SolveReport& report :
         {expect_solved(with_random_b(random_system(200, kind, {}, random))),
          expect_solved(with_random_b<Single>(random_system(200, kind, kFieldOf<Single>, random)))}) {
      ASSERT_EQ(report.attempts.size(), 1U) << report.text();
      EXPECT_EQ(report.attempts[0].method, method);
    }
  }
}

TEST(Solve, TakesMultigridForALargeMesh) {
  const SolveReport report =
      expect_solved(with_random_b(grid_laplacian(context().backend() == Backend::cpu ? 80 : 600, 1e-4)));
  EXPECT_EQ(report.attempts.front().method, "cg with amg");
  EXPECT_LT(report.iterations, 40);
}

TEST(Solve, TakesMultigridWhereRowsOfTheIdentityFixTheBoundary) {
  HostCsr a = grid_laplacian(context().backend() == Backend::cpu ? 80 : 600, 0);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    const bool is_fixed = a.length(row) < 5 || row < a.rows / 20;
    for (std::int64_t k = a.offsets[row]; is_fixed && k < a.offsets[row + 1]; ++k)
      a.values[k] = a.columns[k] == row ? 1 : 0;
  }
  const SolveReport report = expect_solved(with_random_b(a));
  EXPECT_EQ(report.attempts.front().method, "bicgstab with amg");
  EXPECT_LT(report.iterations, 30);
}

TEST(Solve, FallsBack) {
  const SolveReport waves = expect_solved(with_random_b(grid_laplacian(8, -1.1)));
  EXPECT_EQ(waves.attempts.front().convergence.stop, Stop::indefinite);
  EXPECT_THAT(waves.attempts.at(1).method, HasSubstr("minres"));
  expect_solved(with_random_b(from_rows({{0, 1, 0}, {0, 0, 1}, {1, 0, 0}})));
  expect_solved(with_random_b(from_rows({{2, 0, 1}, {0, 3, 1}, {1, 1, 0}})));
  expect_solved(with_random_b(from_rows({{1e-9, 1}, {-1, 1e-9}})));
}

TEST(Solve, NamesTheCauseOfAFailure) {
  Problem<double> floating = with_random_b(grid_laplacian(5, 0));
  EXPECT_THAT(failure_of(floating).failure, HasSubstr("subtract its mean"));
  for (const HostCsr& singular :
       {from_rows({{1, 2}, {2, 4}}), from_rows({{1, 2}, {3, 6}}), from_rows({{1, 0}, {0, 0}})}) {
    Problem<double> p(singular, {1, 1});
    const SolveReport report = failure_of(p);
    EXPECT_EQ(report.stop, Stop::no_solution) << report.failure;
    EXPECT_NEAR(report.relative_residual(), p.relative_residual(), 1e-9);
  }
  Problem<double> spoiled(from_rows({{1, NAN}, {0, 1}}), {1, 1});
  EXPECT_EQ(failure_of(spoiled).failure, "A holds NaN or an infinity");
  Problem<double> infinite(from_rows({{1}}), {HUGE_VAL});
  EXPECT_EQ(failure_of(infinite).failure, "b holds NaN or an infinity");

  Problem<double> beyond_range(from_rows({{2e-300, 1e-300}, {1e-300, 3e-300}}), {1e300, 1e300});
  EXPECT_THAT(failure_of(beyond_range).failure, HasSubstr("x is too large"));

  Problem<double> p = with_random_b(grid_laplacian(6, 0.1));
  EXPECT_THAT(failure_of(p, {.rtol = 1e-20}).failure, HasSubstr("rounding errors"));
  EXPECT_LT(p.relative_residual(), 1e-13);
  const SolveReport cut_short = failure_of(p, {.max_iterations = 3});
  EXPECT_EQ(cut_short.stop, Stop::iteration_limit);
  EXPECT_EQ(cut_short.iterations, 3);
}

TEST(Solve, SolvesForTheRowsThatAPenaltyHides) {
  HostCsr a = grid_laplacian(12, 0);
  Numbers b(a.rows);
  // The first entry is the corner's diagonal. With that corner held at 3, so is the whole grid.
  a.values[0] += 1e30;
  b[0] = 3e30;
  Problem<double> p(a, b);
  const SolveReport report = solve(context(), p.a, p.b, p.x);
  EXPECT_EQ(report.method, "cg with jacobi");
  EXPECT_THAT(report.attempts.at(1).method, HasSubstr("on scaled rows"));
  EXPECT_LE(p.relative_residual(), 1e-8);
  EXPECT_THAT(p.x.to_vector(), testing::Each(testing::DoubleNear(3, 1e-4)));
  EXPECT_THAT(failure_of(p, {.max_iterations = 3}).failure, HasSubstr("the others remain unsolved"));
}

TEST(Solve, StartsWithTheMethodThatIsNamed) {
  Problem<double> p = with_random_b(grid_laplacian(8, -1.1));
  const std::string method = solve(context(), p.a, p.b, p.x).method;
  EXPECT_EQ(method, "minres with jacobi");
  EXPECT_EQ(solve(context(), p.a, p.b, p.x, {.method = method}).attempts.size(), 1U);
  const SolveReport in_vain = solve(context(), p.a, p.b, p.x, {.method = "cg with ic0"});
  EXPECT_THAT(in_vain.attempts.at(0).outcome, HasSubstr("could not be set up"));
  EXPECT_EQ(in_vain.attempts.at(1).method, "cg with jacobi");
  EXPECT_THAT([&] { solve(context(), p.a, p.b, p.x, {.method = "sor"}); },
              testing::ThrowsMessage<InvalidArgument>(HasSubstr("\"gmres with lu\"")));
}

TEST(Solver, GivesTheSameBitsWhateverCameBefore) {
  Random random(2);
  Problem<double> p = with_random_b(random_system(150, Kind::general, {}, random));
  const Solver solver(context(), transposed(p.a));
  const std::int64_t iterations = solver.solve(context(), p.b, p.x).iterations;
  const Numbers first = p.solution();
  const Numbers product = adjoint_times(p.host, first);
  const std::vector<double> b = p.b.to_vector();
  for (std::size_t k = 0; k < b.size(); ++k) EXPECT_NEAR(product[k].real(), b[k], 1e-7);
  EXPECT_THROW(solver.solve(context(), p.b, p.x, {.rtol = 0}), ConvergenceError);
  EXPECT_EQ(solver.solve(context(), p.b, p.x).iterations, iterations);
  EXPECT_EQ(p.solution(), first);
}

}  // namespace
}  // namespace gossamer::test
