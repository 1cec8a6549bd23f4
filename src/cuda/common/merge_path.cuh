// Load balance without analysis: a matrix is split into tiles that hold equally many rows plus entries
// (Merrill and Garland's merge path, SC16). A boundary that would fall in a short row moves to that row's
// start.
#pragma once

#include "base/pattern.hpp"
#include "cuda/common/launch.cuh"
#include "cuda/common/search.cuh"

namespace gossamer::cuda {

/// A merge-path coordinate, counted from 0: an entry and the row that it lies in or starts.
template <class I>
struct PathCoordinate {
  I row;
  I entry;
  bool inside_row;
};

template <class I>
struct Tiling {
  const I* row_offsets;
  I rows;
  int base;
  int stride;  ///< rows plus entries in a tile, before its boundaries move
  /// Rows up to this length are never split. So a tile holds at most stride + longest_unsplit entries, and
  /// stride + row_multiple rows.
  int longest_unsplit;
  /// A power of two. A tile's first row moves back to a near multiple of it, or else of a smaller power.
  int row_multiple;
  std::int64_t count;
  /// The first tiles search for their own coordinates, while another kernel is still storing those of the
  /// rest.
  std::int64_t first_stored;
  const PathCoordinate<I>* coordinates;

  /// Each sub-warp of kLanes lanes searches for the start of its own tile. The whole warp takes part.
  template <int kLanes>
  __device__ PathCoordinate<I> find_coordinate(std::int64_t tile) const {
    using Unsigned = std::make_unsigned_t<I>;
    // Unsigned, the sum of a row and an offset cannot overflow.
    const auto target = static_cast<Unsigned>(
        min(static_cast<std::uint64_t>(tile * stride + base), std::uint64_t{~Unsigned{0}}));
    const Unsigned row = last_reached<kLanes>(static_cast<Unsigned>(rows), [&](Unsigned probe) {
      return load_constant(row_offsets + probe) + probe <= target;
    });
    const I begin = load_constant(row_offsets + row) - base;
    if (static_cast<I>(row) == rows) return {rows, begin, false};
    const I end = load_constant(row_offsets + row + 1) - base;
    const auto entry = static_cast<I>(target - base - row);
    if (entry == begin || end - begin <= longest_unsplit) {
      for (int multiple = row_multiple; multiple > 1; multiple /= 2) {
        const auto round_row = static_cast<I>(row) & -multiple;
        const I round_begin = load_constant(row_offsets + round_row) - base;
        if (entry - round_begin < longest_unsplit - multiple) return {round_row, round_begin, false};
      }
      return {static_cast<I>(row), begin, false};
    }
    if (entry == end) return {static_cast<I>(row + 1), end, false};
    return {static_cast<I>(row), entry, true};
  }
};

/// The rows that end in a tile, perhaps followed by a partial row, which continues in the next tile.
template <class I>
struct Tile {
  I first_row;
  I first_entry;
  int entries;
  int complete_rows;
  int rows;

  __device__ I partial_row() const { return rows > complete_rows ? first_row + complete_rows : -1; }
};

/// The first thing that a block does, since it stands in for await_previous_kernel().
template <class I>
__device__ Tile<I> find_tile(const Tiling<I>& tiling, std::int64_t index) {
  __shared__ PathCoordinate<I> found[2];
  PathCoordinate<I> begin;
  PathCoordinate<I> end;
  if (index >= tiling.first_stored || tiling.coordinates == nullptr) await_previous_kernel();
  if (index >= tiling.first_stored) {
    begin = tiling.coordinates[index];
    end = tiling.coordinates[index + 1];
  } else {
    if (warp_id() < 2) {
      const PathCoordinate<I> coordinate = tiling.template find_coordinate<kWarpSize>(index + warp_id());
      if (lane_id() == 0) found[warp_id()] = coordinate;
    }
    __syncthreads();
    begin = found[0];
    end = found[1];
  }
  const auto complete_rows = static_cast<int>(end.row - begin.row);
  return {begin.row, begin.entry, static_cast<int>(end.entry - begin.entry), complete_rows,
          complete_rows + (end.inside_row ? 1 : 0)};
}

using LocalOffset = std::uint16_t;

/// Writes tile.rows + 1 offsets, counted from the tile's first entry. The caller synchronises.
template <int kThreads, class I>
__device__ void load_tile_offsets(const Tiling<I>& tiling, const Tile<I>& tile, LocalOffset* offsets) {
  constexpr int kLoadsInFlight = 4;
  const I* source = tiling.row_offsets + tile.first_row + 1;
  const I origin = tile.first_entry + tiling.base;
  // Only the last row can reach beyond the tile, and only the first can start before it.
  if (threadIdx.x == 0) {
    offsets[0] = 0;
    offsets[tile.rows] = static_cast<LocalOffset>(tile.entries);
  }
#pragma unroll 1
  for (int first = threadIdx.x; first < tile.rows - 1; first += kLoadsInFlight * kThreads) {
    I loaded[kLoadsInFlight];
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k)
      loaded[k] = first + k * kThreads < tile.rows - 1 ? load_once(source + first + k * kThreads) : 0;
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) {
      if (first + k * kThreads < tile.rows - 1)
        offsets[first + k * kThreads + 1] = static_cast<LocalOffset>(loaded[k] - origin);
    }
  }
}

/// The tile's row that holds its entry `entry`.
template <class I>
__device__ int row_holding(const Tile<I>& tile, const LocalOffset* offsets, int entry) {
  return lower_bound(offsets, 1, tile.rows, entry + 1) - 1;
}

// Fewer lanes need more iterations, but make fewer loads in all.
inline constexpr int kLanesPerStoredCoordinate = 8;

template <class I>
__global__ void find_coordinates(Tiling<I> tiling, PathCoordinate<I>* coordinates) {
  await_previous_kernel();
  const std::int64_t index = tiling.first_stored + thread_in_grid() / kLanesPerStoredCoordinate;
  const PathCoordinate<I> coordinate =
      tiling.template find_coordinate<kLanesPerStoredCoordinate>(min(index, tiling.count));
  if (index <= tiling.count && lane_id() % kLanesPerStoredCoordinate == 0) coordinates[index] = coordinate;
}

/// A tiling with the scratch that holds its coordinates.
template <class I>
class Tiles {
 public:
  /// The kernel that works on the tiles must be the next one launched.
  Tiles(const Executor& executor, const detail::Pattern<I>& a, int stride, int longest_unsplit,
        int row_multiple = 1)
      : tiling_{a.row_offsets, static_cast<I>(a.rows),          a.base, stride, longest_unsplit,
                row_multiple,  ceil_div(a.rows + a.nnz, stride)},
        coordinates_(executor, tiling_.count > kMaxWavesThatSearch * executor.properties().sm_count
                                   ? tiling_.count + 1
                                   : 0) {
    tiling_.first_stored = tiling_.count;
    if (coordinates_.size() == 0) return;
    tiling_.first_stored = kWavesThatStartEarly * executor.properties().sm_count;
    launch(executor, find_coordinates<I>,
           {.blocks = ceil_div((coordinates_.size() - tiling_.first_stored) * kLanesPerStoredCoordinate,
                               kBlockThreads),
            .dependent_launch = true},
           tiling_, coordinates_.data());
    tiling_.coordinates = coordinates_.data();
  }

  const Tiling<I>& tiling() const { return tiling_; }
  std::int64_t count() const { return tiling_.count; }

 private:
  // Up to this many tiles per SM, a search in each block costs less than one more launch.
  static constexpr int kMaxWavesThatSearch = 32;
  // Enough to keep the memory busy until the stored coordinates are ready.
  static constexpr int kWavesThatStartEarly = 4;

  Tiling<I> tiling_;
  detail::Scratch<PathCoordinate<I>> coordinates_;
};

inline constexpr int kTilesPerSm = 8;

/// Shortens a stride until a small job of `items` rows and entries has a few tiles for every SM.
inline int stride_to_fill_device(const Executor& executor, std::int64_t items, int shortest, int longest) {
  const std::int64_t share = ceil_div(items, kTilesPerSm * executor.properties().sm_count);
  return static_cast<int>(std::clamp<std::int64_t>(share, std::min(shortest, longest), longest));
}

inline constexpr int kEntryTileStride = 2047;

template <class I, class Work>
__global__ void __launch_bounds__(kBlockThreads) for_each_entry_kernel(Tiling<I> tiling, Work work) {
  __shared__ LocalOffset offsets[kEntryTileStride + 2];
  const Tile<I> tile = find_tile(tiling, blockIdx.x);
  load_tile_offsets<kBlockThreads>(tiling, tile, offsets);
  __syncthreads();
#pragma unroll 2
  for (int entry = threadIdx.x; entry < tile.entries; entry += kBlockThreads)
    work(tile.first_row + row_holding(tile, offsets, entry), tile.first_entry + entry);
}

/// Calls work(row, entry) on the device for every entry, both counted from 0.
template <class I, class Work>
void for_each_entry(const Executor& executor, const detail::Pattern<I>& a, Work work) {
  const Tiles<I> tiles(executor, a,
                       stride_to_fill_device(executor, a.rows + a.nnz, kBlockThreads, kEntryTileStride), 0);
  launch(executor, for_each_entry_kernel<I, Work>, {.blocks = tiles.count(), .dependent_launch = true},
         tiles.tiling(), work);
}

}  // namespace gossamer::cuda
