// Where a mesh has several unknowns at a node, neighbouring rows have the same columns. A supernode of such
// rows reads each row of B once, which spares L1, the busiest unit in a product with long rows.
#pragma once

#include "cuda/spmm/sparse_tile.cuh"
#include "cuda/spmm/tuning.hpp"

namespace gossamer::cuda {

/// Whether this lane's share of a row's columns equal those of the row stored before it, which is as long.
template <int kLanes, class I>
__device__ bool repeats_columns(const I* columns, int length) {
  bool same = true;
#pragma unroll(kLanes < kWarpSize ? 4 : 2)
  for (int k = lane_id() % kLanes; k < length; k += kLanes) same &= columns[k] == columns[k - length];
  return same;
}

/// The rows of a tile that start a supernode, as bits, or 0 where supernodes would not pay. The whole block
/// takes part.
template <class V, class I>
__device__ unsigned find_supernodes(const SparseTile<V, I>& sparse) {
  __shared__ unsigned unlike[kTileWarps];
  const Tile<I>& tile = sparse.tile;
  if (tile.rows < 2 * kSupernodeRows || tile.rows > kWarpSize ||
      tile.entries < kShortestSupernodeMeanRow * tile.rows)
    return 0;
  const int row = min(lane_id(), tile.rows - 1);
  const int length = sparse.length(row);
  const I* const columns = sparse.columns + sparse.offsets[row];
  unsigned alike =
      __ballot_sync(kAllLanes, row > 0 && row == lane_id() && length > 0 &&
                                   length == sparse.length(row - 1) && columns[0] == columns[-length]);
  const auto too_few = [&] { return 2 * (__popc(alike) + 1) < tile.rows; };
  if (too_few() ||
      __reduce_max_sync(kAllLanes, length) * tile.rows > kMaxSupernodeTimesTheMean * tile.entries)
    return 0;

  unsigned refuted = 0;
  for (unsigned own = alike & 0x11111111U << warp_id(); own != 0;) {
    static_assert(kTileWarps == 4);
    const int candidate = take_lowest(own);
    if (!repeats_columns<kWarpSize>(sparse.columns + sparse.offsets[candidate], sparse.length(candidate)))
      refuted |= 1U << candidate;
  }
  refuted = __reduce_or_sync(kAllLanes, refuted);
  if (lane_id() == 0) unlike[warp_id()] = refuted;
  __syncthreads();
#pragma unroll
  for (const unsigned found : unlike) alike &= ~found;
  const int place_in_run = __clz(static_cast<int>(~alike << (kWarpSize - 1 - row)));
  return too_few() ? 0 : __ballot_sync(kAllLanes, row == lane_id() && place_in_run % kSupernodeRows == 0);
}

/// A sub-warp takes each supernode and column panel. `Sink` is as for TileLoop.
template <bool kVectors, int kBytesInFlight, class V, class I, class Sink>
__device__ void multiply_supernodes(const LaneLayout<V>& layout, const SparseTile<V, I>& sparse,
                                    unsigned starts, int first_column, int end_column, const Sink& sink) {
  using Lane = Fragment<V, kVectorBytes, kVectors>;
  constexpr int kInFlight = kBytesInFlight / kVectorBytes;
  const int lanes_log2 = layout.lanes_log2 + (layout.wide_fragments ? 1 : 0);
  const int panel_width = Lane::kSize << lanes_log2;
  const int supernodes = __popc(starts);
  const int subwarp_log2 =
      min(max(__clz(supernodes - 1) - __clz(kTileThreads - 1), lanes_log2), kWarpSizeLog2);
  const int group = (lane_id() & ((1 << subwarp_log2) - 1)) >> lanes_log2;
  const int stride = 1 << (subwarp_log2 - lanes_log2);
#pragma unroll 1
  for (; first_column < end_column; first_column += panel_width) {
    const Lane fragment(layout.b, end_column, first_column, lane_id() & ((1 << lanes_log2) - 1),
                        1 << lanes_log2);
#pragma unroll 1
    for (int thread = threadIdx.x; thread - lane_id() < supernodes << subwarp_log2; thread += kTileThreads) {
      unsigned later = starts;
      for (int skipped = thread >> subwarp_log2; skipped > 0; --skipped) later &= later - 1;
      const bool exists = later != 0;
      const int first_row = exists ? take_lowest(later) : 0;
      const int rows = exists ? (later != 0 ? take_lowest(later) : sparse.tile.rows) - first_row : 0;
      const int length = exists ? sparse.length(first_row) : 0;
      const I* const columns = sparse.columns + sparse.offsets[first_row];
      // A row that the supernode lacks repeats the first, and is not delivered.
      const V* values[kSupernodeRows];
#pragma unroll
      for (int row = 0; row < kSupernodeRows; ++row)
        values[row] = sparse.values + sparse.offsets[first_row] + (row < rows ? row * length : 0);

      typename Lane::Values sums[kSupernodeRows] = {};
      const auto add_round = [&](int entry, auto present) {
        typename Lane::Values loaded[kInFlight];
#pragma unroll
        for (int k = 0; k < kInFlight; ++k)
          loaded[k] = present(k) ? fragment.load(columns[entry + k * stride]) : typename Lane::Values{};
#pragma unroll
        for (int k = 0; k < kInFlight; ++k) {
          if (!present(k)) break;
#pragma unroll
          for (int row = 0; row < kSupernodeRows; ++row)
            sums[row].add(conjugate_if(sparse.conjugated, values[row][entry + k * stride]), loaded[k]);
        }
      };
      int entry = group;
#pragma unroll 1
      for (; entry + (kInFlight - 1) * stride < length; entry += kInFlight * stride)
        add_round(entry, [](int) { return true; });
      if (entry < length)
        add_round(entry, [&](int k) { return k < kInFlight - 1 && entry + k * stride < length; });
#pragma unroll
      for (auto& sum : sums) sum.sum_over_groups(1 << lanes_log2, 1 << subwarp_log2);
#pragma unroll 1
      for (int row = 0; row < (group == 0 ? rows : 0); ++row) {
        sink.deliver(fragment, sums[0], sparse.tile, first_row + row);
#pragma unroll
        for (int k = 1; k < kSupernodeRows; ++k) sums[k - 1] = sums[k];
      }
    }
  }
}

}  // namespace gossamer::cuda
