// Sorting edges by target is transposing a pattern of one row, which takes one launch for a sampled graph.
#include "portable/edges.hpp"

#include <fmt/core.h>

#include "gossamer/error.hpp"
#include "ops/convert/materialize.hpp"
#include "ops/for_each-inl.hpp"
#include "ops/graph/operands.hpp"

namespace gossamer {
namespace detail {
namespace {

[[noreturn]] void refuse_edge(const Context& context, const portable::Edges& edges, std::int64_t edge) {
  const auto read = [&](int side) -> std::int64_t {
    const std::int64_t offset = portable::offset_of(edges.nodes, 0, side, edge);
    if (edges.nodes.type == DataType::int64)
      return context.executor().read(static_cast<const std::int64_t*>(edges.nodes.data) + offset);
    return context.executor().read(static_cast<const std::int32_t*>(edges.nodes.data) + offset);
  };
  const std::int64_t source = read(0);
  const bool is_source = source < 0 || source >= edges.cols;
  throw InvalidArgument(fmt::format("edge {0} has the {1} {2}, but shape ({3}, {4}) has {5} {1}s", edge,
                                    is_source ? "source" : "target", is_source ? source : read(1), edges.rows,
                                    edges.cols, is_source ? edges.cols : edges.rows));
}

template <class I>
OwnedPattern sort_by_target(const Context& context, const portable::Edges& edges) {
  const std::int64_t count = edges.nodes.cols;
  if (count > 0 && edges.rows == 0) refuse_edge(context, edges, 0);
  const Scratch<I> list(context.executor(), count + 3);
  I* const targets = list.data();
  I* const ends = targets + count;
  I* const first_outside = ends + 2;
  run_functor(context, count, portable::ListTargets<I>{edges, ends, targets, first_outside});
  const auto sorted =
      std::make_shared<TransposedPattern<I>>(context, Pattern<I>{1, edges.rows, count, ends, targets});
  I* const columns = sorted->column_indices.data();
  const I* const positions = sorted->sources.data();
  run_functor(context, count, portable::GatherSources<I>{edges, positions, columns, first_outside});
  if (const I edge = count > 0 ? context.executor().read(first_outside) : 0; edge < count)
    refuse_edge(context, edges, edge);
  return {{edges.rows, edges.cols, count, data_type<I>(), sorted->row_offsets.data(), columns, 0,
           context.memory(), positions},
          sorted};
}

}  // namespace
}  // namespace detail

OwnedPattern pattern_from_edges(const Context& context, std::int64_t rows, std::int64_t cols,
                                const BatchInput& edges) {
  using namespace detail;
  check_shape({rows, cols}, "the pattern");
  check_fits<std::int64_t>(rows, 1, "rows");
  if (edges.type != DataType::int32 && edges.type != DataType::int64)
    throw InvalidArgument(fmt::format("edges is {}, but must be int32 or int64", name_of(edges.type)));
  if (edges.batch != 1 || edges.rows != 2) {
    throw InvalidArgument(fmt::format("edges must be one matrix of 2 rows, not a batch of {} with {}",
                                      edges.batch, edges.rows));
  }
  check_elements(context, edges, "edges");
  if (std::max({rows, cols, edges.cols}) <= std::numeric_limits<std::int32_t>::max())
    return sort_by_target<std::int32_t>(context, {edges, rows, cols});
  return sort_by_target<std::int64_t>(context, {edges, rows, cols});
}

}  // namespace gossamer
