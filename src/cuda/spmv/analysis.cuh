// What a plan keeps for SpMV. Every sum is the one that the merge-path kernel makes without a plan.
#pragma once

#include <optional>

#include "cuda/common/merge_path.cuh"
#include "cuda/spmv/columns.cuh"
#include "cuda/spmv/staged.cuh"
#include "cuda/spmv/tuning.hpp"
#include "gossamer/array.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

/// Rows plus entries in a tile.
template <class T, class I>
int spmv_tile_stride(const Executor& executor, const CsrView<T, I>& a) {
  using namespace spmv_tuning;
  const int longest = kThreads * kEntriesPerThread<T, I> - kLongestUnsplit - kWarpSize;
  return stride_to_fill_device(executor, a.rows + a.nnz, kShortestStride, longest);
}

/// As many lanes to each row of a tile as keep the block busy for one round.
__device__ inline int lanes_log2_for_rows(int rows) {
  return min(max(__clz(rows - 1) - __clz(spmv_tuning::kThreads - 1), 0), kWarpSizeLog2);
}

/// Whether a row is summed by a whole warp instead.
__device__ inline bool is_long_row(int length, int lanes) {
  return length > spmv_tuning::kMaxIterations * lanes;
}

/// The tiles of the merge-path kernel, which a plain call has to search for.
template <class I>
struct KnownTiles {
  /// It waits for the stream.
  KnownTiles(const Executor& executor, const Context& context, const Pattern<I>& a, int stride);

  Tiling<I> tiling;
  Array<PathCoordinate<I>> coordinates;
  bool has_split_rows;
};

template <class T, class I>
struct SpmvAnalysis final : detail::Analysis {
  /// It waits, so that any stream may use the result.
  SpmvAnalysis(const Executor& executor, const PlanInput<T, I>& input);

  bool holds_values() const override { return has_seen_values; }

  KnownTiles<I> tiles;
  bool has_seen_values;
  /// At most one of these is kept.
  std::optional<StagedMatrix<T>> staged;
  std::optional<ShortColumns> short_columns;
  std::optional<PopularColumns<I>> popular_columns;
};

/// The segments of rows that the tiles cut, dealt to the lanes of the staged kernel. `order` may be null.
template <class I>
LaneAssignment assign_lanes(const Executor& executor, const Context& context, const Pattern<I>& a,
                            const KnownTiles<I>& tiles, const I* order, int tile_weight);

}  // namespace gossamer::cuda
