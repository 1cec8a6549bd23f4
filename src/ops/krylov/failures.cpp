#include "ops/krylov/failures.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace gossamer::detail {
namespace {

constexpr double kLargestTrustedError = 1e-5;
constexpr std::string_view kSingular =
    "the system has no solution: A is singular to working precision, and b is not in its range";

}  // namespace

std::string outcome_of(const Convergence& run) {
  constexpr std::array kPhrases{
      "converged",  "reached its limit",          "stagnated",  "diverged",
      "broke down", "met an indefinite operator", "overflowed", "found that no x does better"};
  std::string outcome =
      fmt::format("{} after {} iteration{}", kPhrases.at(static_cast<std::size_t>(run.stop)), run.iterations,
                  run.iterations == 1 ? "" : "s");
  if (!std::isfinite(run.residual)) return outcome;
  return fmt::format("{}, at a relative residual of {:.2g}", outcome, run.relative_residual());
}

void fail(SolveReport& report, Stop stop, const std::string& cause) {
  report.stop = stop;
  report.failure = cause;
  for (const Attempt& attempt : report.attempts)
    report.failure += fmt::format("\n  {}: {}", attempt.method, attempt.outcome);
  throw ConvergenceError(std::move(report));
}

void Failures::note(const Convergence& run, const Remains& x) {
  if (run.stop == Stop::no_solution) end(Stop::no_solution, kSingular);
  if (run.stop == Stop::iteration_limit || !std::isfinite(x.noise) || !(run.residual <= 4 * x.noise)) return;
  // A Hermitian matrix reaches nothing along a null vector.
  if (x.noise > report_.b_norm && x.b_along_x > 2 * tolerance_) end(Stop::no_solution, kSingular);
  // One method may have strayed along a null vector by its own fault, so it takes two.
  if (++at_noise_ == 2) end_at_noise(x);
}

void Failures::note_direct(const Convergence& run, const Remains& x, bool is_singular, double error) {
  // Where elimination has been unstable, its failure says nothing of the system.
  if (!(error <= kLargestTrustedError)) return;
  if (!std::isfinite(x.noise)) end(Stop::not_finite, "x is too large for its type; scale b down");
  if (run.residual <= 4 * x.noise) end_at_noise(x);
  // It leaves the whole misfit in the dependent rows, where another method would spread it over all.
  const double explained = std::max(tolerance_, error * report_.b_norm);
  if (is_singular && run.residual > static_cast<double>(rows_) * explained) end(Stop::no_solution, kSingular);
}

void Failures::end_at_noise(const Remains& x) {
  if (x.noise > kHopelessNoise * report_.b_norm) end(Stop::no_solution, kSingular);
  end(Stop::stagnation,
      "rounding errors keep the residual above the tolerance, "
      "which is too tight for this precision and the condition of A");
}

void Failures::end(Stop stop, std::string_view cause) {
  fail(report_, stop,
       fmt::format("{}. The best relative residual is {:.2g}, and the tolerance is {:.2g}.", cause,
                   report_.relative_residual(), tolerance_ / report_.b_norm));
}

}  // namespace gossamer::detail
