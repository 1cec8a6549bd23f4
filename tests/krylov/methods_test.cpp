#include <gmock/gmock.h>

#include "gossamer/kernel_log.hpp"
#include "gossamer/preconditioners.hpp"
#include "systems.hpp"

namespace gossamer::test {
namespace {

using detail::KrylovMethod;
using testing::AnyOf;

constexpr std::array kMethods{KrylovMethod::cg, KrylovMethod::minres, KrylovMethod::bicgstab,
                              KrylovMethod::gmres};

template <class T, class I>
Convergence run(KrylovMethod method, Problem<T, I>& p, const KrylovOptions<T>& options = {},
                const Context& where = context()) {
  if (method == KrylovMethod::cg) return cg(where, p.a, p.b, p.x, options);
  if (method == KrylovMethod::minres) return minres(where, p.a, p.b, p.x, options);
  if (method == KrylovMethod::bicgstab) return bicgstab(where, p.a, p.b, p.x, options);
  return gmres(where, p.a, p.b, p.x, options);
}

template <class T, class I = std::int32_t>
Problem<T, I> random_problem(std::int64_t rows, Kind kind, Random& random) {
  HostCsr a = random_system(rows, kind, kFieldOf<T>, random);
  return {std::move(a), random_values(rows, kFieldOf<T>, Values::fractions, random)};
}

Problem<double> grid_problem(std::int64_t side, double shift) {
  Random random(7);
  return {grid_laplacian(side, shift), random_values(side * side, {}, Values::fractions, random)};
}

/// The same operator, which solvers can no longer see to be diagonal.
template <class T>
LinearOperator<T> opaque(const LinearOperator<T>& m) {
  auto definition = m.definition();
  definition.diagonal = nullptr;
  return LinearOperator<T>(definition);
}

template <class T, class I>
void expect_solved(const Convergence& result, const Problem<T, I>& p) {
  EXPECT_EQ(name_of(result.stop), "converged");
  EXPECT_LE(p.relative_residual(), 1.05 * kDefaultRtol<T>);
  EXPECT_NEAR(result.relative_residual(), p.relative_residual(), 0.05 * kDefaultRtol<T>);
}

template <class T>
class EachType : public testing::Test {};
using ValueTypes = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(EachType, ValueTypes);

TYPED_TEST(EachType, EveryMethodSolvesItsKindOfSystem) {
  Random random(1);
  for (const std::int64_t rows : {1, 2, 37, 1100}) {
    for (const KrylovMethod method : kMethods) {
      SCOPED_TRACE(testing::Message() << rows << " rows, method " << static_cast<int>(method));
      const Kind kind = method == KrylovMethod::cg       ? Kind::definite
                        : method == KrylovMethod::minres ? Kind::indefinite
                                                         : Kind::general;
      auto p = random_problem<TypeParam>(rows, kind, random);
      expect_solved(run(method, p, {.restart = 11}), p);
    }
  }
}

TYPED_TEST(EachType, PreconditionersSaveIterations) {
  Random random(2);
  auto p = random_problem<TypeParam, std::int64_t>(300, Kind::definite, random);
  const LinearOperator<TypeParam> m = jacobi(context(), p.a);
  for (const KrylovMethod method : kMethods) {
    const std::int64_t plain = run(method, p).iterations;
    for (const auto& preconditioner : {m, opaque(m)}) {
      const Convergence result = run(method, p, {.preconditioner = preconditioner});
      expect_solved(result, p);
      EXPECT_LT(result.iterations, plain) << static_cast<int>(method);
    }
  }
}

TYPED_TEST(EachType, LsqrFindsTheLeastSquaresSolution) {
  using T = TypeParam;
  Random random(3);
  HostCsr tall = with_row_lengths(uniform_lengths(400, 0, 6, random), 50, Order::scrambled, random);
  tall = with_values(tall, kFieldOf<T>, Values::fractions, random);
  Problem<T> p(tall, random_values(400, kFieldOf<T>, Values::fractions, random));
  for (const double damp : {0.0, 1.5}) {
    const LsqrResult result = lsqr(context(), p.a, p.b, p.x, {.damp = damp, .atol = 1e-5, .btol = 1e-5});
    EXPECT_EQ(result.reason, LsqrStop::least_squares);
    Numbers gradient = adjoint_times(p.host, p.residual());
    const Numbers x = p.solution();
    for (std::size_t k = 0; k < x.size(); ++k) gradient[k] -= damp * damp * x[k];
    EXPECT_LE(norm_of(gradient), 1.05e-5 * result.a_norm * result.damped_residual);
    EXPECT_NEAR(result.residual, norm_of(p.residual()), 1e-4);
    EXPECT_NEAR(result.x_norm, norm_of(x), 1e-4);
  }
}

class EachKernel : public testing::TestWithParam<std::string_view> {};
INSTANTIATE_TEST_SUITE_P(Krylov, EachKernel, testing::Values("resident", "graph", "single_passes"),
                         [](const auto& each) { return std::string(each.param); });

TEST_P(EachKernel, SolvesAndKeepsItsBitsHoweverItIsWatched) {
  const Context forced = context().with_kernel(GetParam());
  Problem<double> p = grid_problem(47, 0.3);
  const LinearOperator<double> m = jacobi(context(), p.a);
  for (const KrylovMethod method : kMethods) {
    for (const auto& preconditioner :
         {std::optional<LinearOperator<double>>(), std::optional(m), std::optional(opaque(m))}) {
      const KernelLog log;
      const Convergence quiet =
          run(method, p, {.preconditioner = preconditioner, .monitor = {.history = true}}, forced);
      expect_solved(quiet, p);
      const bool is_offered =
          context().backend() == Backend::cuda && method == KrylovMethod::cg && !preconditioner;
      if (is_offered) {
        EXPECT_THAT(log.text(), testing::HasSubstr("krylov: " + std::string(GetParam())));
      }
      const Numbers x = p.solution();
      std::vector<double> seen{quiet.b_norm};
      const Monitor watch{.on_iteration = [&](std::int64_t, double residual) { seen.push_back(residual); }};
      EXPECT_EQ(run(method, p, {.preconditioner = preconditioner, .monitor = watch}, forced).iterations,
                quiet.iterations);
      EXPECT_EQ(seen, quiet.history);
      EXPECT_EQ(p.solution(), x);
    }
  }
}

TEST_P(EachKernel, CgTakesLongRowsAndEveryFormOfOperand) {
  using T = std::complex<float>;
  Random random(4);
  HostCsr band{0, 700};
  for (std::int64_t row = 0; row < band.cols; ++row) {
    for (std::int64_t column = 0; column < band.cols; ++column) {
      if (row != 0 && column != 0 && std::abs(row - column) > 9) continue;
      band.columns.push_back(column);
      band.values.push_back(row == column ? Number(4) : Number(0.0625, row < column ? 0.0625 : -0.0625));
    }
    band.end_row();
  }
  Problem<T, std::int64_t> p(band, random_values(band.rows, kFieldOf<T>, Values::fractions, random));
  const Context forced = context().with_kernel(GetParam());
  expect_solved(cg(forced, adjoint(p.a), p.b, p.x), p);
  expect_solved(cg(forced, plan(forced, adjoint(p.a)), p.b, p.x), p);

  for (std::int64_t& offset : band.offsets) ++offset;
  for (std::int64_t& column : band.columns) ++column;
  const auto shifted = upload<T, std::int64_t>(context(), band);
  auto from_one = shifted.view();
  from_one.base = 1;
  expect_solved(cg(forced, from_one, p.b, p.x), p);
}

TEST(Krylov, BitsDoNotDependOnTheThreads) {
  if (context().backend() != Backend::cpu) GTEST_SKIP() << "only the CPU has a choice of threads";
  Problem<double> p = grid_problem(170, 2);
  for (const KrylovMethod method : kMethods) {
    expect_solved(run(method, p, {}, Context::cpu(1)), p);
    const Numbers x = p.solution();
    run(method, p, {}, Context::cpu(3));
    EXPECT_EQ(p.solution(), x);
  }
}

TEST(Krylov, LargeSystemsFillTheDevice) {
  Problem<double> p = grid_problem(context().backend() == Backend::cpu ? 100 : 800, 4);
  for (const std::string_view kernel : {"resident", "graph"})
    expect_solved(run(KrylovMethod::cg, p, {}, context().with_kernel(kernel)), p);
  expect_solved(run(KrylovMethod::gmres, p), p);
}

TEST(Krylov, AZeroRightHandSideGivesZeroAndAnExactGuessStays) {
  for (const KrylovMethod method : kMethods) {
    Problem<double> zero(grid_laplacian(3, 1), Numbers(9));
    EXPECT_TRUE(run(method, zero, {.use_guess = true}).converged());
    EXPECT_EQ(zero.solution(), Numbers(9));
    Problem<double> empty(HostCsr{}, {});
    EXPECT_TRUE(run(method, empty).converged());
    Problem<double> p = grid_problem(5, 1);
    EXPECT_EQ(run(method, p, {.max_iterations = 2}).stop, Stop::iteration_limit);
    expect_solved(run(method, p, {.use_guess = true}), p);
    EXPECT_EQ(run(method, p, {.use_guess = true}).iterations, 0);
  }
}

TEST(Krylov, TheSizeOfTheRightHandSideChangesNoIteration) {
  for (const KrylovMethod method : kMethods) {
    Problem<double> p = grid_problem(6, 1);
    const std::int64_t iterations = run(method, p).iterations;
    for (const double factor : {0x1p-900, 0x1p900}) {
      Numbers b = converted<Number>(p.b.to_vector());
      for (Number& value : b) value *= factor;
      Problem<double> scaled(p.host, b);
      const Convergence result = run(method, scaled);
      expect_solved(result, scaled);
      EXPECT_EQ(result.iterations, iterations);
    }
  }
}

TEST(Krylov, FailuresEndPromptlyWithTheirCause) {
  for (const KrylovMethod method : kMethods) {
    SCOPED_TRACE(static_cast<int>(method));
    Problem<double> not_a_number(from_rows({{1, 0}, {0, NAN}}), {1, 1});
    const Convergence spoiled = run(method, not_a_number);
    EXPECT_EQ(spoiled.stop, Stop::not_finite);
    EXPECT_EQ(spoiled.iterations, 0);
    Problem<double> infinite(from_rows({{1, 0}, {0, 1}}), {1, HUGE_VAL});
    EXPECT_EQ(run(method, infinite).stop, Stop::not_finite);
    Problem<double> nothing(from_rows({{0, 0}, {0, 0}}), {1, 1});
    EXPECT_THAT(run(method, nothing).stop, AnyOf(Stop::breakdown, Stop::no_solution));

    Problem<double> singular = grid_problem(12, 0);
    const Convergence hopeless = run(method, singular, {.max_iterations = 1'000'000});
    EXPECT_FALSE(hopeless.converged());
    EXPECT_LT(hopeless.iterations, 1500);
    Problem<double> p = grid_problem(6, 1);
    const Convergence rounded = run(method, p, {.rtol = 1e-30, .max_iterations = 1'000'000, .restart = 40});
    EXPECT_EQ(rounded.stop, Stop::stagnation);
    EXPECT_LT(rounded.iterations, 1000);
    EXPECT_LT(p.relative_residual(), 1e-14);
  }
  Problem<double> rotation(from_rows({{0, 1}, {-1, 0}}), {1, 2});
  EXPECT_EQ(run(KrylovMethod::bicgstab, rotation).stop, Stop::breakdown);
  Problem<double> saddle(from_rows({{3, 0}, {0, -1}}), {1, 1});
  EXPECT_EQ(run(KrylovMethod::cg, saddle, {.require_definite = true}).stop, Stop::indefinite);
  EXPECT_TRUE(run(KrylovMethod::cg, saddle).converged());
}

TEST(Krylov, AShiftIsTakenFromTheDiagonal) {
  Problem<double> p = grid_problem(5, 0);
  const Convergence result = run(KrylovMethod::minres, p, {.shift = 1.25});
  p.host = grid_laplacian(5, -1.25);
  expect_solved(result, p);
}

TEST(Krylov, ACallbackEndsTheSolveByThrowing) {
  Problem<double> p = grid_problem(20, 0.01);
  const Monitor impatient{.on_progress = [](std::int64_t, double) { throw std::domain_error("enough"); }};
  EXPECT_THROW(run(KrylovMethod::cg, p, {.monitor = impatient}), std::domain_error);
  expect_solved(run(KrylovMethod::cg, p), p);
}

TEST(Krylov, BadArgumentsAreRefused) {
  Problem<double> p = grid_problem(3, 1);
  Problem<double> other = grid_problem(2, 1);
  Problem<double> wide(from_rows({{1, 2}}), {1});
  EXPECT_THROW((void)cg(context(), p.a, other.b, p.x), InvalidArgument);
  EXPECT_THROW((void)cg(context(), p.a, p.x, p.x), InvalidArgument);
  EXPECT_THROW(run(KrylovMethod::gmres, wide), InvalidArgument);
  EXPECT_THROW(run(KrylovMethod::cg, p, {.rtol = NAN}), InvalidArgument);
  EXPECT_THROW(run(KrylovMethod::gmres, p, {.restart = 0}), InvalidArgument);
  EXPECT_THROW(run(KrylovMethod::cg, p, {.preconditioner = jacobi(context(), other.a)}), InvalidArgument);
  EXPECT_THROW((void)lsqr(context(), plan(context(), p.a), p.b, p.x), InvalidArgument);
}

}  // namespace
}  // namespace gossamer::test
