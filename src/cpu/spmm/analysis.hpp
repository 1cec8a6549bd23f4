// What a plan keeps for SpMM.
#pragma once

#include <optional>

#include "cpu/common/row_product.hpp"
#include "cpu/spmm/tiled.hpp"
#include "gossamer/array.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cpu {

/// The rows in an order in which neighbours share rows of B. Each is summed as it is without a plan.
template <class I>
struct ClusteredRows {
  ClusteredRows(const Executor& executor, const Context& context, const Pattern<I>& a, const I* order);

  /// A pattern of the rows in this order, so that the rows of B can be fetched well ahead.
  Array<I> offsets;
  Array<I> columns;
  /// For each place, the matrix's row and its offset. The values stay where they are.
  Array<I> rows;
  Array<I> first_values;
  /// These have no place, since threads have to share them.
  std::vector<std::int64_t> long_rows;
};

template <class T, class I>
struct SpmmAnalysis final : detail::Analysis {
  bool holds_values() const override { return sell != nullptr || tiles; }

  /// SpMV's copy of the matrix, if it has one.
  std::shared_ptr<const Analysis> sell;
  std::optional<ClusteredRows<I>> clusters;
  std::optional<TiledMatrix<T>> tiles;
};

/// B and C are row-major.
template <class T, class I>
void multiply_clustered(const Executor& executor, const ClusteredRows<I>& clusters,
                        const RowProduct<T, I>& product);

}  // namespace gossamer::cpu
