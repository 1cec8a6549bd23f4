#include "linear_operator.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include "gil.hpp"
#include "sparse.hpp"

namespace gossamer::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

/// The plans take the values as they are now.
AnyOperator of_matrix(const Queue& queue, const AnySparse& a, bool with_adjoint) {
  const Context& context = queue.context;
  return with_types(a, [&]<class T, class I>(T, I) {
    const SparseOperand<T, I> matrix = a.entries<T, I>(context);
    const PlanOptions options{.constant_values = true, .width = 1, .products = 200};
    const Plan<T, I> planned(context, matrix, options);
    if (!with_adjoint) return adopt_operator<T>(queue, planned, a);
    return adopt_operator<T>(queue, {planned, plan(context, adjoint(matrix), options)}, a);
  });
}

template <class T>
typename LinearOperator<T>::Function calling(const nb::callable& function, std::int64_t rows,
                                             std::int64_t cols) {
  return [kept = keep_alive(function), rows, cols](const Context& context, const T* x, T* y) {
    const WithGil gil;
    (*kept)(lent_vector(context, x, cols), lent_vector(context, y, rows));
  };
}

AnyOperator of_functions(const Queue& queue, std::string_view dtype, Sizes shape, const nb::callable& apply,
                         const std::optional<nb::callable>& apply_adjoint) {
  return with_value_type(dtype_named(dtype), [&]<class T>(T) {
    typename LinearOperator<T>::Definition definition{shape.first, shape.second,
                                                      calling<T>(apply, shape.first, shape.second)};
    if (apply_adjoint) definition.apply_adjoint = calling<T>(*apply_adjoint, shape.second, shape.first);
    return adopt_operator(queue, LinearOperator<T>(std::move(definition)));
  });
}

AnyOperator adjoint_of(const AnyOperator& a, const Queue& queue) {
  return with_value_type(a.dtype, [&]<class T>(T) {
    return adopt_operator(queue, a.typed<T>(queue.context).adjoint(), a.owner);
  });
}

void apply_operator(const AnyOperator& a, const Queue& queue, const AnyArray& x, const AnyArray& y) {
  const Context& context = queue.context;
  if (!x.is_contiguous() || !y.is_contiguous()) throw InvalidArgument("an operator needs contiguous vectors");
  with_value_type(a.dtype, [&]<class T>(T) {
    a.typed<T>(context).apply(context, {x.view<const T>(context).data, x.size()},
                              {y.view<T>(context).data, y.size()});
  });
}

}  // namespace

void bind_operators(nb::module_& module) {
  nb::class_<AnyOperator>(module, "Operator")
      .def_static("of_matrix", &of_matrix, Unlocked())
      .def_static("of_functions", &of_functions, "queue"_a, "dtype"_a, "shape"_a, "apply"_a,
                  "apply_adjoint"_a.none())
      .def("adjoint", &adjoint_of)
      .def("apply", &apply_operator, Unlocked());
}

}  // namespace gossamer::python
