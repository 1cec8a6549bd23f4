// How a Solver judges the attempts that fail, and words its errors.
#pragma once

#include "gossamer/solver.hpp"

namespace gossamer::detail {

/// If rounding x changes its residual by this share of b, then x is mostly a null vector of A.
inline constexpr double kHopelessNoise = 0.1;

/// What the x of a failed attempt tells.
struct Remains {
  /// What rounding x does to its residual.
  double noise;
  /// The length of b's part along x, if A is Hermitian, and else 0.
  double b_along_x;
};

/// For Attempt::outcome.
std::string outcome_of(const Convergence& run);

/// Throws the report in a ConvergenceError, whose message is the cause and a line for each attempt.
[[noreturn]] void fail(SolveReport& report, Stop stop, const std::string& cause);

class Failures {
 public:
  Failures(SolveReport& report, double tolerance, std::int64_t rows)
      : report_(report), tolerance_(tolerance), rows_(rows) {}

  /// Ends the solve if no other method could succeed.
  void note(const Convergence& run, const Remains& x);
  /// The same after a complete LU, which leaves the relative residual `error` where there is a solution.
  void note_direct(const Convergence& run, const Remains& x, bool is_singular, double error);
  /// As fail(), and says how near the solve came.
  [[noreturn]] void end(Stop stop, std::string_view cause);

 private:
  [[noreturn]] void end_at_noise(const Remains& x);

  SolveReport& report_;
  double tolerance_;
  std::int64_t rows_;
  int at_noise_ = 0;
};

}  // namespace gossamer::detail
