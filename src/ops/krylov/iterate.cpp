// The loop around every method for a square system. A method's own estimate of the residual drifts from the
// truth, so whenever it stops, the residual is computed afresh. That alone decides on success, and the method
// starts again from it for as long as that helps.
#include <fmt/core.h>

#include "base/type_lists.hpp"
#include "gossamer/error.hpp"
#include "gossamer/validate.hpp"
#include "ops/krylov/method.hpp"

namespace gossamer {
namespace detail {
namespace {

using portable::Progress;

constexpr std::int64_t kMinIterations = 1000;
constexpr int kMaxFruitlessStarts = 3;

/// CG and MINRES may need about as many iterations as there are rows before the residual falls at all, and
/// have other ways to notice a singular matrix. BiCGSTAB has none.
std::int64_t default_patience(KrylovMethod method, std::int64_t rows, std::int64_t cycle) {
  if (method == KrylovMethod::gmres) return std::max(kMinIterations, 10 * cycle);
  const auto across = static_cast<std::int64_t>(100 * std::sqrt(static_cast<double>(rows)));
  return std::max(2 * kMinIterations,
                  method == KrylovMethod::bicgstab ? std::min(2 * rows, across) : 2 * rows);
}

struct Limits {
  double tolerance;
  double epsilon;
  std::int64_t max_iterations;
  std::int64_t patience;
};

/// The residual, in the system's r.
struct TrueResidual {
  /// Computes it, and returns its norm.
  std::function<double()> measure;
  /// Divides it by a power of two near this norm, which it returns.
  std::function<double(double)> normalize;
};

/// `result` has the residual at the start, which is finite and misses the tolerance.
void run_with_restarts(Workspace& workspace, Method& method, const TrueResidual& truth, const Limits& limits,
                       const Monitor& monitor, Convergence& result) {
  Loop loop(workspace, method.body(), monitor, result.history);
  Progress progress{.patience = limits.patience,
                    .mark = result.residual,
                    .ceiling = result.residual / limits.epsilon,
                    .history = workspace.history()};
  double target = limits.tolerance;
  double lowest = result.residual;
  for (int fruitless = 0; result.iterations < limits.max_iterations;) {
    progress.running = true;
    progress.residual = result.residual;
    progress.target = std::max(target, limits.epsilon * result.residual);
    progress.unit = truth.normalize(result.residual);
    method.start(progress);
    progress = loop.run(
        progress, result.iterations + std::min(method.cycle(), limits.max_iterations - result.iterations));
    const std::int64_t taken = progress.iterations - std::exchange(result.iterations, progress.iterations);
    method.finish(taken);
    result.residual = truth.measure();
    if (monitor.on_restart) monitor.on_restart(result.iterations, result.residual);

    const bool is_met = result.residual <= limits.tolerance;
    if (is_met || !std::isfinite(result.residual)) {
      result.stop = is_met ? Stop::converged : Stop::not_finite;
      return;
    }
    if (progress.running) continue;
    const bool claims_success = progress.stop == Stop::converged;
    result.stop = claims_success ? Stop::stagnation : progress.stop;
    if (!claims_success && (progress.stop != Stop::breakdown || taken == 0)) return;
    // An estimate that was this wrong has followed x far along a null vector.
    if (claims_success && result.residual > 4 * lowest) return;
    if (result.residual > 0.9 * lowest && ++fruitless == kMaxFruitlessStarts) return;
    lowest = std::min(lowest, result.residual);
    // Some space for the drift.
    if (claims_success) target = limits.tolerance / 2;
    progress.mark = result.residual;
    progress.marked_iteration = result.iterations;
  }
  result.stop = Stop::iteration_limit;
}

template <class T>
void check_options(const LinearOperator<T>& a, const KrylovOptions<T>& options) {
  if (a.rows() != a.cols()) {
    throw InvalidArgument(fmt::format("A is {} x {}, but this method needs a square matrix; lsqr takes any",
                                      a.rows(), a.cols()));
  }
  const auto& m = options.preconditioner;
  if (m && (m->rows() != a.rows() || m->cols() != a.cols())) {
    throw InvalidArgument(fmt::format("A is {} x {}, but the preconditioner is {} x {}", a.rows(), a.cols(),
                                      m->rows(), m->cols()));
  }
  if (!a.definition().apply || (m && !m->definition().apply))
    throw InvalidArgument("an operator has no function to apply");
  check_tolerance(options.rtol, "rtol");
  check_tolerance(options.atol, "atol");
  check_tolerance(std::fabs(options.shift), "the size of the shift");
  check_count(options.max_iterations.value_or(0), 0, "max_iterations");
  check_count(options.patience.value_or(1), 1, "patience");
  check_count(options.restart, 1, "restart");
}

/// It refers to A.
template <class T>
LinearOperator<T> shifted(const LinearOperator<T>& a, double shift) {
  const auto product = [&a, shift](const Context& context, const T* x, T* y) {
    a.definition().apply(context, x, y);
    combine<OnDevice<T>>(context, a.rows(), 1, on_device(y), -shift, on_device(x), on_device(y));
  };
  return LinearOperator<T>({a.rows(), a.cols(), product, {}, a.definition().capturable});
}

}  // namespace

template <class T>
Convergence iterate(const Context& context, KrylovMethod method, const LinearOperator<T>& a,
                    ArrayView<const T> b, ArrayView<T> x, const KrylovOptions<T>& options) {
  using V = OnDevice<T>;
  const DefaultArithmetic arithmetic;
  check_options(a, options);
  check_system(context, {a.rows(), a.cols()}, b, x);
  const std::int64_t rows = a.rows();
  const LinearOperator<T> product = options.shift == 0 ? a : shifted(a, options.shift);
  Workspace workspace(context);
  Vectors<T> residual(context, rows, 1);
  const System<T> system{workspace, product, options, rows, on_device(x.data), residual[0]};
  const auto measure = [&] {
    apply(context, product, system.x, system.r);
    return workspace.difference(rows, on_device(b.data), system.r, system.r);
  };
  const auto normalize = [&](double norm) {
    const double unit = unit_near<T>(norm);
    rescale<V>(context, rows, 1 / unit, system.r, system.r);
    return unit;
  };

  Convergence result;
  result.b_norm = workspace.difference(rows, on_device(b.data), nullptr, system.r);
  const bool has_guess = options.use_guess && result.b_norm != 0;
  if (!has_guess) scale_dense<T>(context, vector_view(x.data, rows), T(0));
  result.residual = has_guess ? measure() : result.b_norm;
  if (options.monitor.history) result.history.push_back(result.residual);
  const double tolerance = std::max(options.atol, options.rtol * result.b_norm);
  if (!std::isfinite(result.residual) || !std::isfinite(result.b_norm)) {
    result.stop = Stop::not_finite;
  } else if (result.residual > tolerance && options.max_iterations == 0) {
    result.stop = Stop::iteration_limit;
  } else if (result.residual > tolerance) {
    const std::unique_ptr<Method> solver = make_method(method, system);
    const Limits limits{tolerance, portable::kEpsilon<V>,
                        options.max_iterations.value_or(std::max(10 * rows, kMinIterations)),
                        options.patience.value_or(default_patience(method, rows, solver->cycle()))};
    run_with_restarts(workspace, *solver, {measure, normalize}, limits, options.monitor, result);
  }
  context.synchronize();
  return result;
}

template <class T, class I>
LinearOperator<T> planned_operator(const Context& context, const SparseOperand<T, I>& a, bool with_adjoint) {
  validate(context, a.stored, "A");
  const Plan<T, I> planned(context, a, kSolverPlan);
  if (!with_adjoint) return planned;
  return {planned, plan(context, adjoint(a), kSolverPlan)};
}

#define INSTANTIATE(T)                                                                                      \
  template Convergence iterate(const Context&, KrylovMethod, const LinearOperator<T>&, ArrayView<const T>,  \
                               ArrayView<T>, const KrylovOptions<T>&);                                      \
  template LinearOperator<T> planned_operator(const Context&, const SparseOperand<T, std::int32_t>&, bool); \
  template LinearOperator<T> planned_operator(const Context&, const SparseOperand<T, std::int64_t>&, bool);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace detail

std::string_view name_of(Stop stop) {
  constexpr std::array<std::string_view, 8> kNames{"converged",  "iteration_limit", "stagnation",
                                                   "divergence", "breakdown",       "indefinite",
                                                   "not_finite", "no_solution"};
  return kNames.at(static_cast<std::size_t>(stop));
}

}  // namespace gossamer
