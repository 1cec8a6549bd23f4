#include "reductions.hpp"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "gil.hpp"
#include "gossamer/reduce.hpp"
#include "sparse.hpp"

namespace gossamer::python {
namespace {

/// NumPy's: the axis that is reduced away.
using Axis = std::optional<int>;

Per per_of(Axis axis) {
  return !axis ? Per::matrix : *axis == 0 ? Per::column : Per::row;
}

Norm norm_named(std::string_view name) {
  if (name == "l1") return Norm::l1;
  if (name == "l2") return Norm::l2;
  if (name == "max") return Norm::max;
  throw InvalidArgument(fmt::format("norm must be 'l1', 'l2' or 'max', not '{}'", name));
}

/// But for sums and means, the matrix is canonical.
AnyArray reduce(const Queue& queue, const AnySparse& matrix, std::string_view name, Axis axis,
                bool stored_only, double ddof) {
  const Context& context = queue.context;
  const Per per = per_of(axis);
  const ReduceOptions options{true, stored_only, name.starts_with("nan"), ddof};
  return with_types(matrix, [&]<class T, class I>(T, I) {
    const auto a = matrix.entries<T, I>(context);
    if (name == "sum") return adopt_vector(queue, sum(context, a, per));
    if (name == "mean") return adopt_vector(queue, mean(context, a, per));
    if (name == "argmin") return adopt_vector(queue, argmin(context, a, per, options));
    if (name == "argmax") return adopt_vector(queue, argmax(context, a, per, options));
    if (name.ends_with("min")) return adopt_vector(queue, minimum(context, a, per, options));
    if (name.ends_with("max")) return adopt_vector(queue, maximum(context, a, per, options));
    if (name == "var") return adopt_vector(queue, variance(context, a, per, options));
    if (name == "std") return adopt_vector(queue, standard_deviation(context, a, per, options));
    if (name == "l2") return adopt_vector(queue, vector_norm(context, a, per, Norm::l2, options));
    if (name != "count_nonzero") throw InvalidArgument(fmt::format("there is no reduction '{}'", name));
    return adopt_vector(queue, count_nonzero(context, a, per, options));
  });
}

/// Of a canonical matrix.
AnyArray diagonal_of(const Queue& queue, const AnySparse& a, std::int64_t offset) {
  const Context& context = queue.context;
  return with_types(a, [&]<class T, class I>(T, I) {
    return adopt_vector(queue, diagonal(context, a.entries<T, I>(context), offset, {.canonical = true}));
  });
}

AnyArray normalized(const Queue& queue, const AnySparse& a, Axis axis, std::string_view norm,
                    const AnySparse& twin) {
  const Context& context = queue.context;
  return with_types(a, [&]<class T, class I>(T, I) {
    return adopt_vector(queue, normalized_values(context, a.entries<T, I>(context), per_of(axis),
                                                 norm_named(norm), twin.entries<T, I>(context)));
  });
}

}  // namespace

void bind_reductions(nanobind::module_& module) {
  using namespace nanobind::literals;
  module.def("reduce", &reduce, "queue"_a, "a"_a, "name"_a, "axis"_a.none(), "stored_only"_a = false,
             "ddof"_a = 0.0, Unlocked());
  module.def("diagonal", &diagonal_of, Unlocked());
  module.def("normalized_values", &normalized, "queue"_a, "a"_a, "axis"_a.none(), "norm"_a, "twin"_a,
             Unlocked());
}

}  // namespace gossamer::python
