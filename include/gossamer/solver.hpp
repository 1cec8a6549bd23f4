// Solves A x = b with no method named. It looks at the matrix, starts with the method that is likely to be
// fastest, and falls back to sturdier ones. Each call waits, so a CUDA graph cannot capture it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gossamer/error.hpp"
#include "gossamer/krylov.hpp"

namespace gossamer {

/// One attempt with one method.
struct Attempt {
  /// Such as "cg with amg".
  std::string method;
  /// With no iterations, if the preconditioner could not be made.
  Convergence convergence;
  /// How it ended, in words.
  std::string outcome;
};

/// What a solve did. Its iterations are those of all the attempts, each of which has its own history.
struct SolveReport : Convergence {
  /// What was found of the matrix, in words.
  std::string matrix;
  std::vector<Attempt> attempts;
  /// Empty, or why there is no solution.
  std::string failure;
  /// The method that met the tolerance, if one was needed and has.
  std::string method;

  /// A line for the matrix, and one for each attempt.
  std::string text() const;
};

/// No method has met the tolerance.
class ConvergenceError : public Error {
 public:
  explicit ConvergenceError(SolveReport report)
      : Error(report.failure), report_(std::make_shared<const SolveReport>(std::move(report))) {}

  const SolveReport& report() const { return *report_; }

 private:
  std::shared_ptr<const SolveReport> report_;
};

struct SolveOptions {
  /// Success is ||b - A x|| <= max(rtol ||b||, atol). By default rtol is kDefaultRtol.
  std::optional<double> rtol = std::nullopt;
  double atol = 0;
  /// A limit on the iterations of all the attempts together.
  std::optional<std::int64_t> max_iterations = std::nullopt;
  /// Starts from the contents of x. Otherwise x is not read, and the start is zero.
  bool use_guess = false;
  /// Keeps the residuals of each attempt's iterations.
  bool history = false;
  /// Called many times a second with the method, its iterations so far, and ||b - A x|| / ||b||.
  std::function<void(const std::string& method, std::int64_t iterations, double residual)> on_progress =
      nullptr;
  /// The method to try first, as a report names it. That of an earlier solve saves repeating its failures.
  std::string method;
};

namespace detail {

template <class T>
class SolverState;

/// Whether A passes for Hermitian, as far as its products with two fixed vectors can tell. It waits.
template <class T>
bool is_hermitian(const Context& context, const LinearOperator<T>& a);

}  // namespace detail

/// Keeps the set-up for many right-hand sides. It refers to A's arrays, which must outlive it and not change.
/// A fallback is set up by the first solve that needs it, so the streams of all calls must outlive it too. No
/// solve's result depends on earlier ones. Copies are cheap, and threads that share one wait for each other.
template <ValueType T>
class Solver {
 public:
  using value_type = T;

  /// A is square. Its indices are validated.
  template <SparseLike A>
  Solver(const Context& context, const A& a) : state_(prepare(context, detail::sparse_operand(a))) {}

  std::int64_t rows() const;

  /// Returns only if the true residual meets the tolerance. Otherwise it leaves the best approximation in x,
  /// and throws ConvergenceError. Where a few huge rows make up the residual's norm, it solves for the others
  /// too.
  SolveReport solve(const Context& context, ArrayView<const T> b, ArrayView<T> x,
                    const SolveOptions& options = {}) const;

 private:
  template <class I>
  static std::shared_ptr<detail::SolverState<T>> prepare(const Context& context,
                                                         const SparseOperand<T, I>& a);

  std::shared_ptr<detail::SolverState<T>> state_;
};

template <SparseLike A>
Solver(const Context&, const A&) -> Solver<detail::ValueOf<A>>;

/// Solver::solve(), for one right-hand side.
template <SparseLike A>
SolveReport solve(const Context& context, const A& a, ArrayView<const detail::ValueOf<A>> b,
                  ArrayView<detail::ValueOf<A>> x, const SolveOptions& options = {}) {
  return Solver(context, a).solve(context, b, x, options);
}

}  // namespace gossamer
