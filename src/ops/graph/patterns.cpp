// Patterns that are made from another one.
#include "ops/convert/arrays.hpp"
#include "ops/convert/materialize.hpp"
#include "ops/dispatch.hpp"
#include "ops/graph/operands.hpp"
#include "ops/multiply/cluster_rows.hpp"

namespace gossamer {
namespace {

/// Checks `a`, and calls `function` with it as a Pattern of its index type.
template <class Function>
OwnedPattern with_typed(const Context& context, const CsrPattern& a, const Function& function) {
  detail::check_pattern(context, a);
  const auto call = [&]<class I>(I) {
    return function(detail::Pattern<I>{a.rows, a.cols, a.nnz, static_cast<const I*>(a.row_offsets),
                                       static_cast<const I*>(a.column_indices), a.base});
  };
  return a.index_type == DataType::int32 ? call(std::int32_t{}) : call(std::int64_t{});
}

}  // namespace

OwnedPattern transposed_pattern(const Context& context, const CsrPattern& a) {
  return with_typed(context, a, [&]<class I>(const detail::Pattern<I>& typed) -> OwnedPattern {
    const auto arrays = std::make_shared<detail::TransposedPattern<I>>(context, typed);
    if (a.positions != nullptr) {
      Array<I> positions(context, a.nnz);
      detail::gather_at<I, I>(context, static_cast<const I*>(a.positions), {arrays->sources.data()}, a.nnz,
                              positions.data());
      arrays->sources = std::move(positions);
    }
    return {{a.cols, a.rows, a.nnz, a.index_type, arrays->row_offsets.data(), arrays->column_indices.data(),
             0, context.memory(), arrays->sources.data()},
            arrays};
  });
}

OwnedPattern planned_pattern(const Context& context, const CsrPattern& a) {
  return with_typed(context, a, [&]<class I>(const detail::Pattern<I>& typed) -> OwnedPattern {
    struct Parts {
      Array<I> order;
      std::shared_ptr<const detail::Analysis> plan;
    };
    if (a.nnz == 0) return {a, nullptr};
    const auto parts = std::make_shared<Parts>(
        Parts{a.row_order == nullptr ? detail::cluster_rows(context, typed) : Array<I>(context, 0)});
    CsrPattern planned = a;
    if (parts->order.size() > 0) planned.row_order = parts->order.data();
    parts->plan = detail::dispatch(
        context, [&](const auto& executor) { return analyze_pattern(executor, context, planned); });
    planned.plan = parts->plan.get();
    return {planned, parts};
  });
}

OwnedPattern tiled_pattern(const Context& context, const CsrPattern& a) {
  detail::check_pattern(context, a);
  const auto tiles =
      detail::dispatch(context, [&](const auto& executor) { return find_tiles(executor, context, a); });
  OwnedPattern tiled{a, tiles};
  tiled.view.tiles = tiles.get();
  return tiled;
}

}  // namespace gossamer
