// How an iterative solve ended.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gossamer {

enum class Stop {
  converged,        ///< the true residual, computed afresh, meets the tolerance
  iteration_limit,  ///< the iterations ran out
  stagnation,       ///< the residual no longer falls
  divergence,       ///< the residual has grown beyond repair
  breakdown,        ///< the method would divide by zero
  indefinite,       ///< the matrix or the preconditioner is not definite, and the method needs it to be
  not_finite,       ///< NaN or an infinity is in the data, or has come of overflow
  no_solution       ///< the matrix is singular, and b is not in its range
};

/// The name of the enumerator.
std::string_view name_of(Stop stop);

struct Convergence {
  Stop stop = Stop::converged;
  std::int64_t iterations = 0;
  /// The 2-norms of b - A x, computed afresh from the x that is returned, and of b.
  double residual = 0;
  double b_norm = 0;
  /// If it was asked for: the residual's norm at the start, then its estimate after each iteration.
  std::vector<double> history;

  bool converged() const { return stop == Stop::converged; }
  double relative_residual() const { return b_norm == 0 ? 0 : residual / b_norm; }
};

}  // namespace gossamer
