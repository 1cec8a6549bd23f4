// Merge-path tiles that one warp takes alone. A warp takes 32 rows or 128 entries at a time, so here a row
// weighs as much as four entries.
#pragma once

#include <algorithm>

#include "cuda/common/merge_path.cuh"
#include "cuda/common/prefetch.cuh"
#include "cuda/common/search.cuh"
#include "cuda/common/uniform_warp.cuh"
#include "cuda/spmv/tuning.hpp"

namespace gossamer::cuda {

/// The length of parts of `items` that gives each of `workers` equally many, and as few as possible.
inline int even_share(std::int64_t items, std::int64_t workers, int shortest, int longest) {
  const std::int64_t parts = ceil_div(items, workers * longest) * workers;
  return static_cast<int>(std::max<std::int64_t>(ceil_div(items, parts), shortest));
}

/// A tile's entries are counted from the multiple of 32 before its first, so that loads cover whole lines.
template <class I>
struct WarpTile {
  __device__ WarpTile(const PathCoordinate<I>& from, const PathCoordinate<I>& to)
      : first_row(from.row),
        origin(from.entry & -kWarpSize),
        begin(static_cast<int>(from.entry - origin)),
        end(static_cast<int>(to.entry - origin)),
        complete_rows(static_cast<int>(to.row - from.row)),
        rows(complete_rows + (to.inside_row ? 1 : 0)) {}

  /// Of an array with an element for each row. Where rows are short, the warp would wait for each 32 of them.
  template <class Element>
  __device__ void prefetch_rows(const Element* elements) const {
    constexpr int kPerLine = kLineBytes / sizeof(Element);
#pragma unroll 1
    for (int row = kWarpSize + lane_id() * kPerLine; row < rows; row += kWarpSize * kPerLine)
      prefetch_to_l2(elements + first_row + row);
  }

  I first_row;
  I origin;
  int begin;
  int end;
  int complete_rows;
  /// One more if the last row continues in the next tile.
  int rows;
};

template <class I>
struct WarpTiling {
  static constexpr int kRowWeight = spmv_tuning::kRowWeight;
  static constexpr int kSearchLanes = kWarpSize / 2;

  /// Gives each of `warps` equally many tiles. Rows up to `unsplit` entries long lie in one tile.
  WarpTiling(const Pattern<I>& a, std::int64_t warps, int unsplit,
             int longest_stride = spmv_tuning::kLongestStride)
      : row_offsets(a.row_offsets),
        rows(static_cast<I>(a.rows)),
        base(a.base),
        stride(even_share(kRowWeight * a.rows + a.nnz, warps, spmv_tuning::kShortestStride, longest_stride)),
        longest_unsplit(unsplit),
        count(ceil_div(kRowWeight * a.rows + a.nnz, stride)) {}

  __device__ I offset_of(I row) const { return load_constant(row_offsets + row) - base; }

  /// The entry at which a tile would start if that were in this row.
  __device__ std::int64_t boundary_in(I row, std::int64_t tile) const {
    return tile * stride - std::int64_t{kRowWeight} * row;
  }

  /// Each half of the warp searches for the start of its own tile.
  __device__ PathCoordinate<I> find_start(std::int64_t tile) const {
    const auto row =
        static_cast<I>(last_reached<kSearchLanes>(static_cast<std::make_unsigned_t<I>>(rows),
                                                  [&](I k) { return offset_of(k) <= boundary_in(k, tile); }));
    const I begin = offset_of(row);
    const I end = offset_of(row < rows ? row + 1 : row);
    const std::int64_t entry = boundary_in(row, tile);
    if (entry == begin || end - begin <= longest_unsplit) return {row, begin, false};
    return entry < end ? PathCoordinate<I>{row, static_cast<I>(entry), true}
                       : PathCoordinate<I>{row + 1, end, false};
  }

  /// The whole warp takes part.
  __device__ WarpTile<I> find_tile(std::int64_t tile) const {
    const PathCoordinate<I> found = find_start(tile + lane_id() / kSearchLanes);
    return {{from_lane(found.row, 0), from_lane(found.entry, 0), false},
            {from_lane(found.row, kSearchLanes), from_lane(found.entry, kSearchLanes),
             from_lane<int>(found.inside_row, kSearchLanes) != 0}};
  }

  const I* row_offsets;
  I rows;
  int base;
  /// The weight of a tile, before its boundaries move.
  int stride;
  int longest_unsplit;
  std::int64_t count;
};

}  // namespace gossamer::cuda
