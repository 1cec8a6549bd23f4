// Krylov methods. A is a sparse matrix, a Plan or a LinearOperator, and b and x are in the context's memory.
// A failure to converge is reported in the result. Each call waits, so a CUDA graph cannot capture it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "gossamer/convergence.hpp"
#include "gossamer/linear_operator.hpp"

namespace gossamer {

/// The default relative tolerance: 1e-8, or 1e-5 in single precision.
template <ValueType T>
inline constexpr double kDefaultRtol =
    std::is_same_v<T, float> || std::is_same_v<T, std::complex<float>> ? 1e-5 : 1e-8;

/// Takes the iterations so far and the norm of the residual. To end the solve, it throws.
using IterationCallback = std::function<void(std::int64_t iterations, double residual)>;

/// Ways to watch a solve. None of them changes a bit of its result.
struct Monitor {
  /// Fills Convergence::history.
  bool history = false;
  /// Called after every iteration, which on a GPU costs a wait each time. Except in gmres(), x is up to date.
  IterationCallback on_iteration = nullptr;
  /// Called many times a second, at no cost.
  IterationCallback on_progress = nullptr;
  /// Called with each true residual after the first, as at the end of a cycle of gmres(). x is up to date.
  IterationCallback on_restart = nullptr;
};

template <ValueType T>
struct KrylovOptions {
  /// Success is ||b - A x|| <= max(rtol ||b||, atol).
  double rtol = kDefaultRtol<T>;
  double atol = 0;
  /// By default 10 times the number of rows, and at least 1000.
  std::optional<std::int64_t> max_iterations = std::nullopt;
  /// An approximate inverse of A. For cg() and minres() it must be Hermitian and positive definite.
  std::optional<LinearOperator<T>> preconditioner = std::nullopt;
  /// Starts from the contents of x. Otherwise x is not read, and the start is zero.
  bool use_guess = false;
  /// Stagnation is this many iterations without a 1% fall of the lowest residual. The default is generous.
  std::optional<std::int64_t> patience = std::nullopt;
  /// For gmres(): the iterations in a cycle, each of which keeps a vector.
  std::int64_t restart = 20;
  /// Solves (A - shift I) x = b.
  double shift = 0;
  /// For cg(): stops at the first sign that A or the preconditioner is indefinite, where it would try on.
  bool require_definite = false;
  Monitor monitor{};
};

template <ValueType T>
struct LsqrOptions {
  /// Minimises ||b - A x||^2 + damp^2 ||x - guess||^2.
  double damp = 0;
  /// The relative errors in A and in b. Success is ||r|| <= btol ||b|| + atol ||A|| ||x||, or for a system
  /// without a solution, ||adjoint(A) r|| <= atol ||A|| ||r||.
  double atol = 1e-6;
  double btol = 1e-6;
  /// Stops once the estimate of the condition number exceeds this, unless it is 0.
  double max_condition = 1e8;
  /// By default twice the number of columns.
  std::optional<std::int64_t> max_iterations = std::nullopt;
  bool use_guess = false;
  /// If not empty, receives an estimate of the diagonal of the inverse of adjoint(A) A + damp^2 I.
  ArrayView<T> variances{};
  Monitor monitor{};
};

/// The numbers are those of SciPy's `istop`.
enum class LsqrStop {
  at_start = 0,                    ///< the start is the answer
  solved = 1,                      ///< the residual meets its tolerance
  least_squares = 2,               ///< x minimises the residual, within the tolerance
  condition_limit = 3,             ///< the condition number exceeds max_condition
  solved_to_precision = 4,         ///< the residual is as small as rounding allows, and misses its tolerance
  least_squares_to_precision = 5,  ///< the same for the least-squares test
  condition_beyond_precision = 6,  ///< the condition number is too large for this value type
  unfinished = 7                   ///< the iterations ran out, or a value is not finite
};

struct LsqrResult : Convergence {
  LsqrStop reason = LsqrStop::at_start;
  /// With the damping term, and computed afresh: the norms of the residual and of adjoint(A) times it.
  double damped_residual = 0;
  double normal_residual = 0;
  /// The norm of x - guess.
  double x_norm = 0;
  /// Estimates of the Frobenius norm and the condition number of the damped matrix.
  double a_norm = 0;
  double condition = 0;
};

namespace detail {

enum class KrylovMethod { cg, minres, bicgstab, gmres };

template <class T>
Convergence iterate(const Context& context, KrylovMethod method, const LinearOperator<T>& a,
                    ArrayView<const T> b, ArrayView<T> x, const KrylovOptions<T>& options);
template <class T>
LsqrResult lsqr(const Context& context, const LinearOperator<T>& a, ArrayView<const T> b, ArrayView<T> x,
                const LsqrOptions<T>& options);

/// Validates the indices, and plans for values that stay as they are.
template <class T, class I>
LinearOperator<T> planned_operator(const Context& context, const SparseOperand<T, I>& a, bool with_adjoint);

template <class A>
LinearOperator<ValueOf<A>> operator_of(const Context& context, const A& a, bool with_adjoint = false) {
  if constexpr (SparseLike<A>) {
    return planned_operator(context, sparse_operand(a), with_adjoint);
  } else {
    return a;
  }
}

}  // namespace detail

/// Conjugate gradients, for a Hermitian positive definite A.
template <class A, class T = detail::ValueOf<A>>
[[nodiscard]] Convergence cg(const Context& context, const A& a, ArrayView<const std::type_identity_t<T>> b,
                             ArrayView<std::type_identity_t<T>> x, const KrylovOptions<T>& options = {}) {
  return detail::iterate(context, detail::KrylovMethod::cg, detail::operator_of(context, a), b, x, options);
}

/// MINRES, for a Hermitian A that may be indefinite.
template <class A, class T = detail::ValueOf<A>>
[[nodiscard]] Convergence minres(const Context& context, const A& a,
                                 ArrayView<const std::type_identity_t<T>> b,
                                 ArrayView<std::type_identity_t<T>> x, const KrylovOptions<T>& options = {}) {
  return detail::iterate(context, detail::KrylovMethod::minres, detail::operator_of(context, a), b, x,
                         options);
}

/// BiCGSTAB, for any square A. An iteration takes two products.
template <class A, class T = detail::ValueOf<A>>
[[nodiscard]] Convergence bicgstab(const Context& context, const A& a,
                                   ArrayView<const std::type_identity_t<T>> b,
                                   ArrayView<std::type_identity_t<T>> x,
                                   const KrylovOptions<T>& options = {}) {
  return detail::iterate(context, detail::KrylovMethod::bicgstab, detail::operator_of(context, a), b, x,
                         options);
}

/// Restarted GMRES, for any square A, preconditioned on the right.
template <class A, class T = detail::ValueOf<A>>
[[nodiscard]] Convergence gmres(const Context& context, const A& a,
                                ArrayView<const std::type_identity_t<T>> b,
                                ArrayView<std::type_identity_t<T>> x, const KrylovOptions<T>& options = {}) {
  return detail::iterate(context, detail::KrylovMethod::gmres, detail::operator_of(context, a), b, x,
                         options);
}

/// LSQR, for least squares with an A of any shape. A LinearOperator must have its adjoint.
template <class A, class T = detail::ValueOf<A>>
[[nodiscard]] LsqrResult lsqr(const Context& context, const A& a, ArrayView<const std::type_identity_t<T>> b,
                              ArrayView<std::type_identity_t<T>> x, const LsqrOptions<T>& options = {}) {
  return detail::lsqr(context, detail::operator_of(context, a, true), b, x, options);
}

}  // namespace gossamer
