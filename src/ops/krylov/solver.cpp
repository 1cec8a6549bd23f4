// A Solver's set-up, and its way through the recipes of strategy.cpp.
#include "gossamer/solver.hpp"

#include <fmt/core.h>

#include <mutex>

#include "base/type_lists.hpp"
#include "gossamer/convert.hpp"
#include "ops/krylov/failures.hpp"
#include "ops/krylov/set_ups.hpp"
#include "ops/krylov/workspace.hpp"
#include "ops/solve/square.hpp"
#include "portable/krylov/inspection.hpp"

namespace gossamer {
namespace detail {

/// With its rows scaled to one size, a system may miss the tolerance by this factor. Mild scalings then cost
/// nothing.
constexpr double kScaledSlack = 100;

template <class T>
class SolverState {
  using V = OnDevice<T>;

 public:
  SolverState(const Context& context, SetUps<T> set_ups)
      : home_(context),
        set_ups_(std::move(set_ups)),
        recipes_(recipes_for(traits(), krylov_tuning(context).max_small_entries)) {
    if (traits().is_finite && rows() > 0) set_ups_.get(context, recipes_.front().preconditioning);
    context.synchronize();
  }

  std::int64_t rows() const { return traits().rows; }

  SolveReport solve(const Context& context, ArrayView<const T> b, ArrayView<T> x,
                    const SolveOptions& options) {
    check_same_device(context, home_, "the solver");
    check_count(options.max_iterations.value_or(0), 0, "max_iterations");
    const std::vector<Recipe> recipes = starting_with(options.method, recipes_, traits());
    SolveReport report{measure(context, b, x, options), traits().text()};
    if (!traits().is_finite) fail(report, Stop::not_finite, "A holds NaN or an infinity");
    if (report.stop == Stop::not_finite)
      fail(report, report.stop,
           fmt::format("{} holds NaN or an infinity", std::isfinite(report.b_norm) ? "the guess" : "b"));
    if (report.b_norm == 0) return report;
    const std::scoped_lock lock(mutex_);
    try {
      if (!report.converged()) try_recipes(context, recipes, b, x, options, report);
      if (neglects_small_rows(context, b.data, x.data, tolerance_of(options, report) / report.b_norm))
        correct_small_rows(context, recipes, b, x, options, report);
    } catch (...) {
      // Work that is still queued uses the preconditioners' vectors, which the next call may take.
      context.synchronize();
      throw;
    }
    return report;
  }

 private:
  const MatrixTraits& traits() const { return set_ups_.traits(); }
  const LinearOperator<T>& product() const { return set_ups_.product(); }

  static double tolerance_of(const SolveOptions& options, const SolveReport& report) {
    return std::max(options.atol, options.rtol.value_or(kDefaultRtol<T>) * report.b_norm);
  }

  /// A solve of no iterations, which checks the arguments and finds the residual at the start.
  Convergence measure(const Context& context, ArrayView<const T> b, ArrayView<T> x,
                      const SolveOptions& options) const {
    return iterate<T>(context, KrylovMethod::cg, product(), b, x,
                      {options.rtol.value_or(kDefaultRtol<T>), options.atol, 0, {}, options.use_guess});
  }

  /// Huge rows, as of a penalty method, can make up all of the residual's norm, whatever the others hold.
  bool neglects_small_rows(const Context& context, const T* b, const T* x, double rtol) const {
    Workspace workspace(context);
    Vectors<T> storage(context, rows(), 1);
    apply(context, product(), on_device(x), storage[0]);
    const auto sums = workspace.tally(
        rows(), portable::ScaledSquares<V>{{}, on_device(set_ups_.row_scales()), on_device(b), storage[0]});
    return portable::root_of(sums[0]) > kScaledSlack * rtol * portable::root_of(sums[1]);
  }

  /// Goes on with the rows scaled to one size. If it returns, x still meets the tolerance.
  void correct_small_rows(const Context& context, const std::vector<Recipe>& recipes, ArrayView<const T> b,
                          ArrayView<T> x, SolveOptions options, SolveReport& report) {
    if (!scaled_) scaled_ = std::make_unique<SolverState>(context, set_ups_.with_scaled_rows(context));
    Array<T> scaled_b(context, rows());
    Array<T> first_x(context, rows());
    run_pass(context, rows(),
             portable::DiagonalProduct<V>{
                 {}, on_device(set_ups_.row_scales()), on_device(b.data), on_device(scaled_b.data())});
    copy(context, x.data, first_x.data());
    options.use_guess = true;
    const double rtol = tolerance_of(options, report) / report.b_norm;
    SolveOptions relative = options;
    relative.rtol = rtol;
    relative.atol = 0;
    relative.method.clear();
    if (options.max_iterations) relative.max_iterations = *options.max_iterations - report.iterations;
    SolveReport scaled;
    try {
      scaled = scaled_->solve(context, scaled_b, x, relative);
    } catch (const ConvergenceError& error) {
      scaled = error.report();
    }
    report.iterations += scaled.iterations;
    for (Attempt& attempt : scaled.attempts)
      report.attempts.emplace_back(std::move(attempt)).method += ", on scaled rows";

    SolveReport last = report;
    const Convergence now = measure(context, b, x, options);
    last.residual = now.residual;
    // A row that is zero but for rounding may be why the scaled system has no solution.
    if (scaled.stop != Stop::no_solution && scaled.relative_residual() > kScaledSlack * rtol) {
      last.method.clear();
      fail(
          last, scaled.stop,
          fmt::format("a few large rows make up the norm of b, and the others remain unsolved. With the rows "
                      "scaled to one size, the best relative residual is {:.2g}.",
                      scaled.relative_residual()));
    }
    try {
      if (!now.converged()) try_recipes(context, recipes, b, x, options, last);
      last.method = report.method;
      report = std::move(last);
    } catch (const ConvergenceError&) {
      copy(context, first_x.data(), x.data);
      context.synchronize();
    }
  }

  void try_recipes(const Context& context, const std::vector<Recipe>& recipes, ArrayView<const T> b,
                   ArrayView<T> x, const SolveOptions& options, SolveReport& report) {
    const double tolerance = tolerance_of(options, report);
    Failures failures(report, tolerance, rows());
    if (traits().is_hermitian && traits().rows_sum_to_zero &&
        overlap(context, nullptr, b.data) > tolerance * std::sqrt(static_cast<double>(rows()))) {
      fail(report, Stop::no_solution,
           "the system has no solution: the columns of A sum to zero, but b does not; "
           "subtract its mean from b");
    }
    // The x that has the report's residual, unless that is zero.
    std::optional<Array<T>> best;
    const auto keep_x = [&] { copy(context, x.data, best.emplace(context, rows()).data()); };
    if (options.use_guess) keep_x();
    bool is_indefinite = false;
    bool is_lu_futile = false;
    for (const Recipe& recipe : recipes) {
      if (is_indefinite && recipe.method == KrylovMethod::cg) continue;
      if (is_lu_futile && recipe.preconditioning == Preconditioning::lu) continue;
      if (report.iterations == options.max_iterations)
        failures.end(Stop::iteration_limit, "the iterations have run out");
      Attempt& attempt = report.attempts.emplace_back(
          Attempt{recipe.name(traits()), {Stop::breakdown, 0, report.residual, report.b_norm}});
      if (options.on_progress) options.on_progress(attempt.method, 0, report.relative_residual());
      const SetUp<T>& set_up = set_ups_.get(context, recipe.preconditioning);
      if (recipe.preconditioning == Preconditioning::ilut)
        is_lu_futile = !set_up.lu || !set_up.lu->has_dropped;
      if (!set_up.made) {
        attempt.outcome = "could not be set up: " + set_up.failure;
        continue;
      }
      KrylovOptions<T> settings{
          .rtol = 0,
          .atol = tolerance,
          .max_iterations = options.max_iterations.value_or(INT64_MAX) - report.iterations,
          .use_guess = best.has_value(),
          .patience = recipe.patience,
          .restart = recipe.restart,
          .require_definite = true,
          .monitor = {options.history}};
      Convergence& run = attempt.convergence;
      if (options.on_progress) {
        settings.monitor.on_progress = [&](std::int64_t iterations, double residual) {
          options.on_progress(attempt.method, run.iterations + iterations, residual / report.b_norm);
        };
      }
      follow(context, recipe, *set_up.made, b, x, std::move(settings), run);
      const double noise = rounding_noise(context, x.data);
      // Rounding alone can cancel the residual of so large an x.
      if (run.converged() && noise > std::max(tolerance, kHopelessNoise * report.b_norm))
        run.stop = Stop::divergence;
      attempt.outcome = outcome_of(run);
      report.iterations += run.iterations;
      if (run.converged()) {
        report.stop = run.stop;
        report.method = attempt.method;
        report.residual = run.residual;
        return;
      }
      is_indefinite = is_indefinite ||
                      (run.stop == Stop::indefinite && recipe.preconditioning == Preconditioning::scaling);
      const Remains remains{
          noise, traits().is_hermitian ? overlap(context, x.data, b.data) / norm_of(context, x.data) : 0};
      if (run.residual < report.residual && noise < kHopelessNoise * report.b_norm) {
        report.residual = run.residual;
        keep_x();
      } else if (best) {
        copy(context, best->data(), x.data);
      } else {
        scale_dense<T>(context, vector_view(x.data, rows()), T(0));
      }
      if (!set_up.lu) {
        failures.note(run, remains);
      } else if (!set_up.lu->has_dropped && report.iterations != options.max_iterations) {
        failures.note_direct(run, remains, set_up.lu->is_singular, error_of_inverse(context, *set_up.made));
      }
    }
    failures.end(report.attempts.back().convergence.stop,
                 "no method has converged; A may be singular or very ill-conditioned");
  }

  /// Runs stages for as long as the recipe allows. `run` has the residual at the start, and gets the result.
  void follow(const Context& context, const Recipe& recipe, const LinearOperator<T>& made,
              ArrayView<const T> b, ArrayView<T> x, KrylovOptions<T> options, Convergence& run) const {
    const std::int64_t limit = options.max_iterations.value_or(INT64_MAX);
    for (int stages_left = recipe.more_stages;; --stages_left) {
      options.max_iterations = std::min(recipe.max_iterations, limit - run.iterations);
      const Convergence stage = run_stage(context, recipe, made, b, x, options, run.b_norm);
      const double gain = stage.residual / run.residual;
      run.residual = stage.residual;
      run.stop = stage.stop;
      run.iterations += stage.iterations;
      // A later stage starts where the last one ended.
      if (!run.history.empty()) run.history.pop_back();
      run.history.insert(run.history.end(), stage.history.begin(), stage.history.end());
      const bool is_on_course = stage.residual * std::pow(gain, stages_left) <= options.atol;
      if (stage.stop != Stop::iteration_limit || run.iterations == limit || !is_on_course) return;
      options.use_guess = true;
    }
  }

  /// `made` is the preconditioner, or for LSQR the matrix with its adjoint.
  Convergence run_stage(const Context& context, const Recipe& recipe, const LinearOperator<T>& made,
                        ArrayView<const T> b, ArrayView<T> x, KrylovOptions<T> options, double b_norm) const {
    if (recipe.method) {
      options.preconditioner = made;
      return iterate(context, *recipe.method, product(), b, x, options);
    }
    // A little below the tolerance, so that the rounding of this quotient cannot pass a larger residual.
    const double btol = 0.99 * options.atol / b_norm;
    LsqrResult run = detail::lsqr<T>(
        context, made, b, x, {0, 0, btol, 0, options.max_iterations, options.use_guess, {}, options.monitor});
    const bool is_least = run.converged() || run.reason == LsqrStop::least_squares_to_precision;
    if (is_least) run.stop = Stop::no_solution;
    if (run.residual <= options.atol) run.stop = Stop::converged;
    return Convergence{run};
  }

  void copy(const Context& context, const T* from, T* to) const {
    rescale<V>(context, rows(), 1, on_device(from), on_device(to));
  }

  /// |(x, y)|, where a null x is all ones.
  double overlap(const Context& context, const T* x, const T* y) const {
    const portable::InnerProduct<V> product{{}, on_device(x), on_device(y)};
    return portable::modulus(Workspace(context).tally(rows(), product)[0]);
  }

  double norm_of(const Context& context, const T* x) const {
    return Workspace(context).difference<V>(rows(), on_device(x), nullptr, Vectors<T>(context, rows(), 1)[0]);
  }

  /// The relative residual that it leaves of a b for which there is a solution.
  double error_of_inverse(const Context& context, const LinearOperator<T>& inverse) const {
    Workspace workspace(context);
    Vectors<T> storage(context, rows(), 3);
    V* const x = storage[0];
    V* const b = storage[1];
    V* const r = storage[2];
    run_pass(context, rows(), portable::MakeProbes<V>{{}, nullptr, x, r});
    apply(context, product(), x, b);
    apply(context, inverse, b, x);
    apply(context, product(), x, r);
    const double residual = workspace.difference<V>(rows(), b, r, r);
    return residual == 0 ? 0 : residual / workspace.difference<V>(rows(), b, nullptr, r);
  }

  double rounding_noise(const Context& context, const T* x) const {
    Vectors<T> storage(context, rows(), 2);
    // With random factors the terms of a row do not cancel, just as their rounding errors do not.
    run_pass(context, rows(), portable::MakeProbes<V>{{}, nullptr, storage[0], storage[1]});
    run_pass(context, rows(), portable::DiagonalProduct<V>{{}, storage[0], on_device(x), storage[0]});
    apply(context, product(), storage[0], storage[1]);
    return 3 * portable::kEpsilon<V> *
           Workspace(context).difference<V>(rows(), storage[1], nullptr, storage[1]);
  }

  Context home_;
  SetUps<T> set_ups_;
  std::vector<Recipe> recipes_;
  std::mutex mutex_;
  std::unique_ptr<SolverState> scaled_;
};

}  // namespace detail

std::string SolveReport::text() const {
  std::string lines = fmt::format("matrix: {}\n", matrix);
  for (const Attempt& attempt : attempts) lines += fmt::format("{}: {}\n", attempt.method, attempt.outcome);
  return attempts.empty() && converged() ? lines + "the start already meets the tolerance\n" : lines;
}

template <ValueType T>
template <class I>
std::shared_ptr<detail::SolverState<T>> Solver<T>::prepare(const Context& context,
                                                           const SparseOperand<T, I>& a) {
  const detail::DefaultArithmetic arithmetic;
  detail::check_square(context, a, "solve");
  std::shared_ptr<const CsrMatrix<T, I>> copy;
  if (a.transposed || (a.conjugated && is_complex<T>))
    copy = std::make_shared<const CsrMatrix<T, I>>(to_csr(context, a));
  return std::make_shared<detail::SolverState<T>>(
      context, detail::SetUps<T>(context, copy ? copy->view() : a.stored, copy));
}

template <ValueType T>
std::int64_t Solver<T>::rows() const {
  return state_->rows();
}

template <ValueType T>
SolveReport Solver<T>::solve(const Context& context, ArrayView<const T> b, ArrayView<T> x,
                             const SolveOptions& options) const {
  const detail::DefaultArithmetic arithmetic;
  return state_->solve(context, b, x, options);
}

#define INSTANTIATE(T) template class Solver<T>;
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                             \
  template std::shared_ptr<detail::SolverState<T>> Solver<T>::prepare(const Context&, \
                                                                      const SparseOperand<T, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer
