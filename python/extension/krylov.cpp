// The iterative solvers. Vectors are contiguous, and x has the guess if there is one.
#include "krylov.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "gil.hpp"
#include "gossamer/solver.hpp"
#include "linear_operator.hpp"
#include "sparse.hpp"

namespace gossamer::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

template <class T>
ArrayView<T> vector_in(const Context& context, const AnyArray& array) {
  if (!array.is_contiguous()) throw InvalidArgument("a solver needs contiguous vectors");
  return {array.view<T>(context).data, array.size()};
}

/// It refers to the function, and may be copied without the GIL.
IterationCallback calling(const std::optional<nb::callable>& function) {
  if (!function) return nullptr;
  return [&function = *function](std::int64_t iterations, double residual) {
    const WithGil gil;
    function(iterations, residual);
  };
}

Convergence iterate(const Queue& queue, std::string_view method, const AnyOperator& a, const AnyArray& b,
                    const AnyArray& x, const AnyOperator* m, bool use_guess, double rtol, double atol,
                    std::int64_t max_iterations, std::int64_t restart, double shift,
                    const std::optional<nb::callable>& on_iteration,
                    const std::optional<nb::callable>& on_restart) {
  constexpr std::array<std::string_view, 4> kMethods{"cg", "minres", "bicgstab", "gmres"};
  const auto* const named = std::ranges::find(kMethods, method);
  if (named == kMethods.end()) throw InvalidArgument("there is no such method");
  const Context& context = queue.context;
  const WithoutGil unlocked;
  return with_value_type(a.dtype, [&]<class T>(T) {
    KrylovOptions<T> options{
        .rtol = rtol,
        .atol = atol,
        .max_iterations = max_iterations,
        .use_guess = use_guess,
        .restart = restart,
        .shift = shift,
        .monitor = {.on_iteration = calling(on_iteration), .on_restart = calling(on_restart)}};
    if (m != nullptr) options.preconditioner = m->typed<T>(context);
    return detail::iterate(context, static_cast<detail::KrylovMethod>(named - kMethods.begin()),
                           a.typed<T>(context), vector_in<const T>(context, b), vector_in<T>(context, x),
                           options);
  });
}

LsqrResult least_squares(const Queue& queue, const AnyOperator& a, const AnyArray& b, const AnyArray& x,
                         bool use_guess, double damp, double atol, double btol, double max_condition,
                         std::int64_t max_iterations, const AnyArray* variances,
                         const std::optional<nb::callable>& on_iteration) {
  const Context& context = queue.context;
  const WithoutGil unlocked;
  return with_value_type(a.dtype, [&]<class T>(T) {
    LsqrOptions<T> options{damp,           atol,      btol, max_condition,
                           max_iterations, use_guess, {},   {.on_iteration = calling(on_iteration)}};
    if (variances != nullptr) options.variances = vector_in<T>(context, *variances);
    return detail::lsqr(context, a.typed<T>(context), vector_in<const T>(context, b),
                        vector_in<T>(context, x), options);
  });
}

bool is_hermitian(const Queue& queue, const AnyOperator& a) {
  return with_value_type(
      a.dtype, [&]<class T>(T) { return detail::is_hermitian(queue.context, a.typed<T>(queue.context)); });
}

/// It keeps the matrix's arrays alive, and the streams on which a part of the set-up may have been made.
class AnySolver {
 public:
  AnySolver(const Queue& queue, AnySparse a) : a_(std::move(a)), queues_{queue} {
    with_types(a_, [&]<class T, class I>(T, I) {
      solver_ = std::make_shared<const Solver<T>>(queue.context, a_.entries<T, I>(queue.context));
    });
  }

  /// A failure is in the report.
  SolveReport solve(const Queue& queue, const AnyArray& b, const AnyArray& x, bool use_guess,
                    std::optional<double> rtol, double atol, std::optional<std::int64_t> max_iterations,
                    bool history, const std::string& method) {
    const Context& context = queue.context;
    const auto is_same = [&](const Queue& kept) { return kept.context.stream() == context.stream(); };
    if (std::ranges::none_of(queues_, is_same)) queues_.push_back(queue);
    const WithoutGil unlocked;
    try {
      return with_value_type(a_.values.dtype, [&]<class T>(T) {
        return static_cast<const Solver<T>*>(solver_.get())
            ->solve(context, vector_in<const T>(context, b), vector_in<T>(context, x),
                    {rtol, atol, max_iterations, use_guess, history, nullptr, method});
      });
    } catch (const ConvergenceError& error) {
      return error.report();
    }
  }

 private:
  AnySparse a_;
  std::vector<Queue> queues_;
  std::shared_ptr<const void> solver_;
};

}  // namespace

void bind_krylov(nb::module_& module) {
  nb::class_<Convergence>(module, "Convergence")
      .def_prop_ro("stop", [](const Convergence& run) { return name_of(run.stop); })
      .def_ro("iterations", &Convergence::iterations)
      .def_ro("residual", &Convergence::residual)
      .def_ro("b_norm", &Convergence::b_norm)
      .def_ro("history", &Convergence::history);
  nb::class_<LsqrResult, Convergence>(module, "LsqrResult")
      .def_prop_ro("reason", [](const LsqrResult& run) { return static_cast<int>(run.reason); })
      .def_ro("damped_residual", &LsqrResult::damped_residual)
      .def_ro("normal_residual", &LsqrResult::normal_residual)
      .def_ro("x_norm", &LsqrResult::x_norm)
      .def_ro("a_norm", &LsqrResult::a_norm)
      .def_ro("condition", &LsqrResult::condition);
  nb::class_<Attempt>(module, "Attempt")
      .def_ro("method", &Attempt::method)
      .def_ro("convergence", &Attempt::convergence);
  nb::class_<SolveReport, Convergence>(module, "SolveReport")
      .def_ro("attempts", &SolveReport::attempts)
      .def_ro("method", &SolveReport::method)
      .def_ro("failure", &SolveReport::failure)
      .def("text", &SolveReport::text);
  nb::class_<AnySolver>(module, "Solver")
      .def(nb::init<const Queue&, AnySparse>(), Unlocked())
      .def("solve", &AnySolver::solve, "queue"_a, "b"_a, "x"_a, "use_guess"_a, "rtol"_a.none(), "atol"_a,
           "max_iterations"_a.none(), "history"_a, "method"_a);
  module.def("iterate", &iterate, "queue"_a, "method"_a, "a"_a, "b"_a, "x"_a, "m"_a.none(), "use_guess"_a,
             "rtol"_a, "atol"_a, "max_iterations"_a, "restart"_a = 1, "shift"_a = 0.0,
             "on_iteration"_a = nb::none(), "on_restart"_a = nb::none());
  module.def("lsqr", &least_squares, "queue"_a, "a"_a, "b"_a, "x"_a, "use_guess"_a, "damp"_a, "atol"_a,
             "btol"_a, "max_condition"_a, "max_iterations"_a, "variances"_a.none(), "on_iteration"_a.none());
  module.def("is_hermitian", &is_hermitian, Unlocked());
}

}  // namespace gossamer::python
