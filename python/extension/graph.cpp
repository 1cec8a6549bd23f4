// These calls take DLPack capsules themselves, since a batch has three dimensions and an Array at most two.
#include "graph.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "gil.hpp"
#include "gossamer/graph.hpp"
#include "sparse.hpp"

namespace gossamer::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

using Tensor = nb::ndarray<nb::ro>;

/// The arrays that `view` points to live as long as any copy.
struct GraphPattern {
  CsrPattern view;
  std::vector<std::shared_ptr<const void>> owners;
};

GraphPattern pattern_of(const Queue& queue, const AnySparse& a, const std::optional<AnyArray>& positions) {
  if (a.block || a.transposed) throw InvalidArgument("a pattern is made from plain CSR");
  return with_index_type(a.indices.dtype, [&]<class I>(I) {
    GraphPattern pattern{{a.shape.first, a.shape.second, a.indices.size(), data_type<I>(),
                          a.offsets.elements<I>(queue.context), a.indices.elements<I>(queue.context)},
                         {a.offsets.owner, a.indices.owner}};
    if (!positions) return pattern;
    if (positions->size() != a.indices.size())
      throw InvalidArgument("there must be a position for each entry");
    pattern.view.positions = positions->elements<I>(queue.context);
    pattern.owners.push_back(positions->owner);
    return pattern;
  });
}

GraphPattern transposed(const GraphPattern& a, const Queue& queue) {
  const auto owner = share(queue, transposed_pattern(queue.context, a.view));
  return {owner->view, {owner}};
}

template <OwnedPattern analyze(const Context&, const CsrPattern&)>
GraphPattern analyzed(GraphPattern a, const Queue& queue) {
  const auto owner = share(queue, analyze(queue.context, a.view));
  a.view = owner->view;
  a.owners.push_back(owner);
  return a;
}

/// The same arrays as `a`, with the plan of another pattern that has the same entries.
GraphPattern with_plan_of(GraphPattern a, const GraphPattern& other) {
  if (a.view.rows != other.view.rows || a.view.nnz != other.view.nnz ||
      a.view.index_type != other.view.index_type)
    throw InvalidArgument("the two patterns have different rows");
  a.view.row_order = other.view.row_order;
  a.view.plan = other.view.plan;
  a.owners.insert(a.owners.end(), other.owners.begin(), other.owners.end());
  return a;
}

DataType type_of(const Tensor& x) {
  using Code = nb::dlpack::dtype_code;
  const nb::dlpack::dtype type = x.dtype();
  if (type == nb::dtype<float>()) return DataType::float32;
  if (type == nb::dtype<double>()) return DataType::float64;
  if (type == nb::dtype<std::int32_t>()) return DataType::int32;
  if (type == nb::dtype<std::int64_t>()) return DataType::int64;
  if (type.bits == 16 && type.code == static_cast<int>(Code::Float)) return DataType::float16;
  if (type.bits == 16 && type.code == static_cast<int>(Code::Bfloat)) return DataType::bfloat16;
  throw WrongType("this operation takes float16, bfloat16, float32 or float64");
}

/// `axes` has a letter for each dimension: the batch, the rows and the columns. A leading batch is optional.
BatchOutput batch_of(const Queue& queue, const Tensor& x, std::string_view axes) {
  if (x.ndim() + 1 == axes.size() && axes[0] == 'b') axes.remove_prefix(1);
  if (x.ndim() != axes.size()) throw InvalidArgument("an operand has the wrong number of dimensions");
  const bool on_host =
      x.device_type() == nb::device::cpu::value || x.device_type() == nb::device::cuda_host::value;
  const bool on_gpu = x.device_type() == nb::device::cuda::value;
  if (queue.context.device() < 0 ? !on_host : !on_gpu || x.device_id() != queue.context.device())
    throw InvalidArgument("an operand is on another device than the matrix");
  BatchOutput view;
  view.data = const_cast<void*>(x.data());
  view.type = type_of(x);
  view.cols = 1;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const char name = axes[axis];
    (name == 'b'   ? view.batch
     : name == 'r' ? view.rows
                   : view.cols) = static_cast<std::int64_t>(x.shape(axis));
    (name == 'b' ? view.batch_stride : name == 'r' ? view.row_stride : view.column_stride) = x.stride(axis);
  }
  return view;
}

BatchOutput dense(const Queue& queue, const std::optional<Tensor>& x) {
  return x ? batch_of(queue, *x, "brc") : BatchOutput{};
}

BatchOutput dense(const Queue& queue, const Tensor& x) {
  return batch_of(queue, x, "brc");
}

BatchOutput entries(const Queue& queue, const Tensor& x) {
  return batch_of(queue, x, "br");
}

BatchOutput heads(const Queue& queue, const Tensor& x) {
  return batch_of(queue, x, "rbc");
}

/// The offsets, the columns, and the edge of each entry.
std::tuple<AnyArray, AnyArray, AnyArray> from_edges(const Queue& queue, Sizes shape, const Tensor& edges) {
  const auto owner =
      share(queue, pattern_from_edges(queue.context, shape.first, shape.second, dense(queue, edges)));
  const CsrPattern& a = owner->view;
  const auto part = [&](const void* data, std::int64_t size) {
    return AnyArray{.data = const_cast<void*>(data),
                    .dtype = a.index_type == DataType::int32 ? Dtype::int32 : Dtype::int64,
                    .shape = {size, 1},
                    .device = queue.context.device(),
                    .owner = owner};
  };
  return {part(a.row_offsets, a.rows + 1), part(a.column_indices, a.nnz), part(a.positions, a.nnz)};
}

Aggregation aggregation_named(std::string_view name) {
  constexpr std::array<std::string_view, 4> kNames{"sum", "mean", "max", "min"};
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) throw InvalidArgument("reduce must be 'sum', 'mean', 'max' or 'min'");
  return static_cast<Aggregation>(found - kNames.begin());
}

void find_extremes(const Queue& queue, const GraphPattern& a, std::string_view how, const Tensor& values,
                   const Tensor& x, const Tensor& y, const Tensor& chosen) {
  aggregate(queue.context, a.view, entries(queue, values), dense(queue, x), aggregation_named(how),
            dense(queue, y), dense(queue, chosen));
}

/// With the `transpose` of `a`, it is the backward pass.
void aggregate_linearly(const Queue& queue, const GraphPattern& a, const GraphPattern* transpose,
                        std::string_view how, const std::optional<Tensor>& chosen, const Tensor& values,
                        const Tensor& x, const Tensor& y) {
  const Aggregated call{a.view, aggregation_named(how), dense(queue, chosen)};
  if (transpose == nullptr)
    return aggregate_again(queue.context, call, entries(queue, values), dense(queue, x), dense(queue, y));
  aggregate_backward(queue.context, call, transpose->view, entries(queue, values), dense(queue, x),
                     dense(queue, y));
}

void sample(const Queue& queue, const GraphPattern& a, std::string_view how,
            const std::optional<Tensor>& chosen, const Tensor& u, const Tensor& v, const Tensor& values) {
  aggregate_backward_values(queue.context, {a.view, aggregation_named(how), dense(queue, chosen)},
                            dense(queue, u), dense(queue, v), entries(queue, values));
}

void softmax_forward(const Queue& queue, const GraphPattern& a, const Tensor& values, const Tensor& result) {
  softmax(queue.context, a.view, entries(queue, values), entries(queue, result));
}

void softmax_gradient(const Queue& queue, const GraphPattern& a, const Tensor& result, const Tensor& gradient,
                      const Tensor& of_values) {
  softmax_backward(queue.context, a.view, entries(queue, result), entries(queue, gradient),
                   entries(queue, of_values));
}

void attend(const Queue& queue, const GraphPattern& a, double scale, const Tensor& q, const Tensor& k,
            const Tensor& v, const Tensor& result) {
  attention(queue.context, a.view, {heads(queue, q), heads(queue, k), heads(queue, v), scale},
            heads(queue, result));
}

void attend_backward(const Queue& queue, const GraphPattern& a, const GraphPattern& transpose, double scale,
                     const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& gradient,
                     const Tensor& of_q, const Tensor& of_k, const Tensor& of_v) {
  attention_backward(queue.context, a.view, transpose.view,
                     {heads(queue, q), heads(queue, k), heads(queue, v), scale}, heads(queue, gradient),
                     {heads(queue, of_q), heads(queue, of_k), heads(queue, of_v)});
}

}  // namespace

void bind_graph(nb::module_& module) {
  nb::class_<GraphPattern>(module, "Pattern")
      .def_static("of", &pattern_of, "queue"_a, "a"_a, "positions"_a.none())
      .def("transposed", &transposed, Unlocked())
      .def("planned", &analyzed<planned_pattern>, Unlocked())
      .def("tiled", &analyzed<tiled_pattern>, Unlocked())
      .def("with_plan_of", &with_plan_of);
  module.def("pattern_from_edges", &from_edges, Unlocked());
  module.def("find_extremes", &find_extremes, Unlocked());
  module.def("aggregate", &aggregate_linearly, "queue"_a, "a"_a, "transpose"_a.none(), "how"_a,
             "chosen"_a.none(), "values"_a, "x"_a, "y"_a, Unlocked());
  module.def("sddmm", &sample, "queue"_a, "a"_a, "how"_a, "chosen"_a.none(), "u"_a, "v"_a, "values"_a,
             Unlocked());
  module.def("softmax", &softmax_forward, Unlocked());
  module.def("softmax_backward", &softmax_gradient, Unlocked());
  module.def("attention", &attend, Unlocked());
  module.def("attention_backward", &attend_backward, Unlocked());
}

}  // namespace gossamer::python
