// What a plan keeps for SpMV. Every sum is the one that the merge-path kernel makes without a plan.
#pragma once

#include <optional>

#include "cuda/spmv/cached_x.cuh"
#include "cuda/spmv/columns.cuh"
#include "cuda/spmv/known_tiles.cuh"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

template <class T, class I>
struct SpmvAnalysis final : detail::Analysis {
  /// It waits, so that any stream may use the result.
  SpmvAnalysis(const Executor& executor, const PlanInput<T, I>& input);

  bool holds_values() const override { return has_seen_values; }

  KnownTiles<I> tiles;
  bool has_seen_values;
  bool has_equal_values = false;
  /// At most one of these is kept.
  std::optional<PopularColumns<I>> popular_columns;
  std::optional<CachedXMatrix<T>> cached_x;
  std::optional<ShortColumns> short_columns;
};

}  // namespace gossamer::cuda
