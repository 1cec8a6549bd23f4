// Stream compaction over merge-path tiles: one kernel counts each tile's copies, and after a scan of those
// counts another makes them. No array of A's size is written but the result.
#include "cuda/common/merge_path.cuh"
#include "kernels/indexing.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

constexpr int kMaxRounds = 8;
static_assert(kMaxRounds * kBlockThreads >= kEntryTileStride);

template <class I, class Filter>
constexpr bool kReadsRow = std::is_same_v<Filter, portable::DiagonalBand<I>>;

/// A warp takes consecutive entries of the tile, 32 in each round.
template <class I>
struct WarpEntries {
  template <class Filter>
  __device__ WarpEntries(const Pattern<I>& a, const Tile<I>& tile, const LocalOffset* offsets,
                         const Filter& filter)
      : rounds(ceil_div(tile.entries, kBlockThreads)), first(warp_id() * rounds * kWarpSize + lane_id()) {
    I columns[kMaxRounds];
#pragma unroll
    for (int round = 0; round < kMaxRounds; ++round)
      columns[round] = has(tile, round) ? a.column_indices[tile.first_entry + entry(round)] - a.base : 0;
#pragma unroll
    for (int round = 0; round < kMaxRounds; ++round) {
      copies[round] = {0, 0};
      if (!has(tile, round)) continue;
      I row = 0;
      if constexpr (kReadsRow<I, Filter>) row = tile.first_row + row_holding(tile, offsets, entry(round));
      copies[round] = filter(row, tile.first_entry + entry(round), columns[round]);
    }
  }

  __device__ int entry(int round) const {
    return first + round * kWarpSize;
  }
  __device__ bool has(const Tile<I>& tile, int round) const {
    return round < rounds && entry(round) < tile.entries;
  }

  /// Of the whole warp.
  __device__ std::int64_t total() const {
    std::int64_t sum = 0;
#pragma unroll
    for (int round = 0; round < kMaxRounds; ++round) sum += copies[round].count;
    return sum_over_lanes(sum);
  }

  int rounds;
  int first;
  portable::Copies<I> copies[kMaxRounds];
};

/// Writes a count for each warp of each tile.
template <class I, class Filter>
__global__ void __launch_bounds__(kBlockThreads)
    count_copies(Tiling<I> tiling, Pattern<I> a, Filter filter, std::int64_t* counts) {
  __shared__ LocalOffset offsets[kReadsRow<I, Filter> ? kEntryTileStride + 2 : 1];
  const Tile<I> tile = find_tile(tiling, blockIdx.x);
  if constexpr (kReadsRow<I, Filter>) {
    load_tile_offsets<kBlockThreads>(tiling, tile, offsets);
    __syncthreads();
  }
  const std::int64_t total = WarpEntries<I>(a, tile, offsets, filter).total();
  if (lane_id() == 0) counts[thread_in_grid() / kWarpSize] = total;
}

template <class I, class Filter>
__global__ void __launch_bounds__(kBlockThreads)
    make_copies(Tiling<I> tiling, Pattern<I> a, portable::UntypedInput values, Filter filter,
                const std::int64_t* warp_starts, I* row_offsets, detail::KeptEntries<I> kept) {
  __shared__ LocalOffset offsets[kEntryTileStride + 2];
  __shared__ I places[kEntryTileStride + 1];  // of each entry's first copy, and then the tile's end
  const Tile<I> tile = find_tile(tiling, blockIdx.x);
  load_tile_offsets<kBlockThreads>(tiling, tile, offsets);
  if constexpr (kReadsRow<I, Filter>) __syncthreads();
  auto next = static_cast<I>(warp_starts[thread_in_grid() / kWarpSize]);
  if (threadIdx.x == 0)
    places[tile.entries] = static_cast<I>(warp_starts[(std::int64_t{blockIdx.x} + 1) * kBlockWarps]);
  const WarpEntries<I> own(a, tile, offsets, filter);
#pragma unroll
  for (int round = 0; round < kMaxRounds; ++round) {
    const portable::Copies<I> copies = own.copies[round];
    I place = next;
    if constexpr (Filter::kRepeats) {
      const I through = inclusive_sum(copies.count);
      place += through - copies.count;
      next += from_lane(through, kWarpSize - 1);
    } else {
      const unsigned keepers = __ballot_sync(kAllLanes, copies.count != 0);
      place += rank_among(keepers);
      next += __popc(keepers);
    }
    if (own.has(tile, round)) places[own.entry(round)] = place;
#pragma unroll 1
    for (I copy = 0; copy < copies.count; ++copy) {
      kept.columns[place + copy] = filter.column_at(copies.first + copy);
      kept.values.set(place + copy, values.at(tile.first_entry + own.entry(round)));
    }
  }
  __syncthreads();
  if (thread_in_grid() == 0) row_offsets[0] = 0;
  for (int row = threadIdx.x; row < tile.complete_rows; row += kBlockThreads)
    row_offsets[tile.first_row + row + 1] = places[offsets[row + 1]];
}

}  // namespace

template <class I, class Filter>
void filter_entries(const Executor& executor, const detail::FilterJob<I>& job, const Filter& filter) {
  const Pattern<I>& a = job.a;
  const int stride = stride_to_fill_device(executor, a.rows + a.nnz, kBlockThreads, kEntryTileStride);
  const Grid grid{.blocks = ceil_div(a.rows + a.nnz, stride), .dependent_launch = true};
  const std::int64_t warps = grid.blocks * kBlockWarps;
  const Scratch<std::int64_t> starts(executor, warps + 1);
  {
    const Tiles<I> tiles(executor, a, stride, 0);
    launch(executor, count_copies<I, Filter>, grid, tiles.tiling(), a, filter, starts.data());
  }
  const detail::KeptEntries<I> kept = job.allocate(counts_to_offsets(executor, starts.data(), warps, 0));
  const Tiles<I> tiles(executor, a, stride, 0);
  launch(executor, make_copies<I, Filter>, grid, tiles.tiling(), a, job.values, filter, starts.data(),
         job.row_offsets, kept);
}

#define INSTANTIATE_FILTER(I, Filter) \
  template void filter_entries(const Executor&, const detail::FilterJob<I>&, const portable::Filter<I>&);
#define INSTANTIATE(I) GOSSAMER_FOR_EACH_FILTER(INSTANTIATE_FILTER, I)
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
