#include "portable/krylov/lsqr.hpp"

#include <fmt/core.h>

#include "base/type_lists.hpp"
#include "gossamer/error.hpp"
#include "ops/krylov/loop.hpp"

namespace gossamer::detail {
namespace {

using namespace portable;

template <class T>
void check_options(const Context& context, const LinearOperator<T>& a, const LsqrOptions<T>& options) {
  if (!a.definition().apply || !a.has_adjoint())
    throw InvalidArgument("lsqr needs A's product and its adjoint's");
  check_tolerance(options.damp, "damp");
  check_tolerance(options.atol, "atol");
  check_tolerance(options.btol, "btol");
  if (!(options.max_condition >= 0))
    throw InvalidArgument(
        fmt::format("the limit on the condition number cannot be {}", options.max_condition));
  check_count(options.max_iterations.value_or(0), 0, "max_iterations");
  const ArrayView<T> variances = options.variances;
  if (variances.size == 0) return;
  if (variances.size != a.cols())
    throw InvalidArgument(
        fmt::format("A has {} columns, but there are {} variances", a.cols(), variances.size));
  check_memory(context, variances.memory, "variances");
  check_dense_output(context, vector_view(variances.data, variances.size), "variances");
}

/// The estimates have said why to stop. Success must hold of the fresh norms in `result` too.
void judge(const LsqrState& state, LsqrResult& result) {
  result.reason = static_cast<LsqrStop>(state.reason);
  if (!std::isfinite(result.damped_residual) || state.progress.running ||
      state.progress.stop != Stop::converged) {
    const bool ran_out = state.progress.running && std::isfinite(result.damped_residual);
    result.reason = LsqrStop::unfinished;
    result.stop = ran_out ? Stop::iteration_limit : Stop::not_finite;
  } else if (result.reason == LsqrStop::at_start) {
    result.stop = Stop::converged;
  } else if (result.damped_residual <=
             state.btol * result.b_norm + state.atol * result.a_norm * result.x_norm) {
    result.reason = LsqrStop::solved;
  } else if (result.normal_residual / result.a_norm <= state.atol * result.damped_residual) {
    result.reason = LsqrStop::least_squares;
  } else {
    if (result.reason == LsqrStop::solved) result.reason = LsqrStop::solved_to_precision;
    if (result.reason == LsqrStop::least_squares) result.reason = LsqrStop::least_squares_to_precision;
    result.stop = Stop::stagnation;
  }
}

}  // namespace

template <class T>
LsqrResult lsqr(const Context& context, const LinearOperator<T>& a, ArrayView<const T> b, ArrayView<T> x,
                const LsqrOptions<T>& options) {
  using V = OnDevice<T>;
  const DefaultArithmetic arithmetic;
  check_options(context, a, options);
  check_system(context, {a.rows(), a.cols()}, b, x);
  const std::int64_t rows = a.rows();
  const std::int64_t cols = a.cols();
  const LinearOperator<T> adjoint = a.adjoint();
  Workspace workspace(context);
  Vectors<T> left(context, rows, 2);
  Vectors<T> right(context, cols, 4);
  V* const u = left[0];
  V* const v = right[0];
  V* const guess = right[2];
  V* const solution = on_device(x.data);
  V* const variances = options.variances.size == 0 ? nullptr : on_device(options.variances.data);
  const auto measure = [&] {
    apply(context, a, solution, u);
    return workspace.difference(rows, on_device(b.data), u, u);
  };

  LsqrResult result;
  result.b_norm = workspace.difference(rows, on_device(b.data), nullptr, u);
  const bool has_guess = options.use_guess && (result.b_norm != 0 || options.damp > 0);
  right.clear(0, 3);
  scale_dense<T>(context, vector_view(options.variances.data, options.variances.size), T(0));
  if (has_guess) rescale<V>(context, cols, 1, solution, guess);
  if (!has_guess) scale_dense<T>(context, vector_view(x.data, cols), T(0));
  result.damped_residual = result.residual = has_guess ? measure() : result.b_norm;
  if (options.monitor.history) result.history.push_back(result.residual);
  LsqrState state{.progress = {.residual = result.residual,
                               .target = -1,
                               .ceiling = HUGE_VAL,
                               .history = workspace.history()},
                  .damp = options.damp,
                  .atol = options.atol,
                  .btol = options.btol,
                  .min_inverse_condition = reciprocal_or_zero(options.max_condition),
                  .b_norm = result.b_norm};
  if (result.residual == 0 || !std::isfinite(result.residual)) {
    state.progress.halt(Stop::converged);
    judge(state, result);
    context.synchronize();
    return result;
  }

  auto* const scalars = workspace.state<LsqrState>();
  const auto advance = [&](const Context& where) {
    apply(where, adjoint, u, right[3]);
    workspace.run(where, cols, LsqrRight<V>{{}, scalars, v, right[3]});
    workspace.run(where, cols, LsqrUpdate<V>{{}, scalars, solution, v, right[1], guess, variances});
  };
  const auto iteration = [&](const Context& where) {
    apply(where, a, v, left[1]);
    workspace.run(where, rows, LsqrLeft<V>{{}, scalars, u, left[1]});
    advance(where);
  };
  state.progress.unit = unit_near<T>(result.residual);
  state.rest = result.residual / state.progress.unit;
  state.u_scale = 1 / state.rest;
  rescale<V>(context, rows, 1 / state.progress.unit, u, u);
  workspace.set_state(state);
  advance(context);
  const bool is_ours = a.definition().capturable;
  Loop(workspace, {std::max(rows, cols), iteration, is_ours, is_ours}, options.monitor, result.history)
      .run(workspace.read_state<Progress>(), options.max_iterations.value_or(2 * cols));

  state = workspace.read_state<LsqrState>();
  result.iterations = state.progress.iterations;
  result.a_norm = state.a_norm;
  result.condition = state.a_norm * state.inverse_norm;
  result.residual = measure();
  result.x_norm = workspace.difference<V>(cols, solution, guess, guess);
  result.damped_residual = std::hypot(result.residual, options.damp * result.x_norm);
  apply(context, adjoint, u, v);
  rescale<V>(context, cols, options.damp * options.damp, guess, guess);
  result.normal_residual = workspace.difference<V>(cols, v, guess, v);
  judge(state, result);
  return result;
}

#define INSTANTIATE(T)                                                                                 \
  template LsqrResult lsqr(const Context&, const LinearOperator<T>&, ArrayView<const T>, ArrayView<T>, \
                           const LsqrOptions<T>&);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace gossamer::detail
