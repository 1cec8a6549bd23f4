// What a plan keeps for SpMV. Every sum is the one that the merge-path kernel makes without a plan.
#pragma once

#include <optional>

#include "cuda/common/merge_path.cuh"
#include "cuda/spmv/columns.cuh"
#include "cuda/spmv/handover.cuh"
#include "cuda/spmv/quads.cuh"
#include "cuda/spmv/shares.hpp"
#include "cuda/spmv/staged.cuh"
#include "gossamer/array.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

/// The tiles of the merge-path kernel, without their coordinates.
template <class T, class I>
Tiling<I> spmv_tiling(const Executor& executor, const CsrView<T, I>& a) {
  using namespace spmv_tuning;
  const int longest = kThreads * kQuadsPerThread<T, I> * kQuad - kLongestUnsplit - kWarpSize;
  const int stride =
      even_share(a.rows + a.nnz, kResidentBlocks * executor.properties().sm_count, kShortestStride, longest);
  return {a.row_offsets,
          static_cast<I>(a.rows),
          a.base,
          stride,
          kLongestUnsplit,
          1,
          ceil_div(a.rows + a.nnz, stride)};
}

/// The runs fill the device a whole number of times.
inline int tiles_per_run(const Executor& executor, std::int64_t tiles) {
  using namespace spmv_tuning;
  return even_share(tiles, kResidentBlocks * executor.properties().sm_count, 1, kMaxRunTiles);
}

/// The tiles of the merge-path kernel, which a plain call has to search for.
template <class I>
struct KnownTiles {
  /// It waits for the stream.
  KnownTiles(const Executor& executor, const Context& context, const Tiling<I>& unknown);

  Tiling<I> tiling;
  Array<PathCoordinate<I>> coordinates;
  bool has_split_rows;
};

template <class T, class I>
struct SpmvAnalysis final : detail::Analysis {
  /// It waits, so that any stream may use the result.
  SpmvAnalysis(const Executor& executor, const PlanInput<T, I>& input);

  bool holds_values() const override { return has_seen_values; }

  /// Slots that save a product its scratch. They serve only the stream that made the plan, where no two
  /// products overlap. For any other, and for a graph, the result is null.
  HandoverSlot* slots_for(const Executor& executor) const;

  KnownTiles<I> tiles;
  bool has_seen_values;
  /// At most one of these is kept.
  std::optional<StagedMatrix<T>> staged;
  std::optional<ShortColumns> short_columns;
  std::optional<PopularColumns<I>> popular_columns;

 private:
  mutable Array<HandoverSlot> slots_;
  unsigned long long stream_id_;
};

/// The segments of rows that the tiles cut, dealt to the lanes of the staged kernel. `order` may be null.
template <class I>
LaneAssignment assign_lanes(const Executor& executor, const Context& context, const Pattern<I>& a,
                            const KnownTiles<I>& tiles, const I* order, int tile_weight);

}  // namespace gossamer::cuda
