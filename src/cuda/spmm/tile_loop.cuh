// A block's main loop: rows of A, held in shared memory, times some columns of B. Neighbouring thread groups
// take neighbouring rows at the same time, so the rows of B that they share come from L1.
#pragma once

#include <bit>

#include "cuda/spmm/supernodes.cuh"
#include "cuda/spmm/tuning.hpp"

namespace gossamer::cuda {

/// `Sink` takes each row's sums: deliver(fragment, sums, tile, row). Its lead(tile) is the number of rows by
/// which the warps' batches are shifted, to align their stores.
template <class V, class I, int kFragmentBytes, bool kVectors, int kBytesInFlight, class Sink>
class TileLoop {
 public:
  __device__ TileLoop(const LaneLayout<V>& layout, const SparseTile<V, I>& sparse, int end_column,
                      const Sink& sink)
      : layout_(layout),
        sparse_(sparse),
        sink_(sink),
        end_column_(end_column),
        lanes_log2_(layout.lanes_log2) {}

  /// `warp_sums` is shared memory for a panel from each warp.
  __device__ void run(int first_column, V* warp_sums) const {
    const Tile<I>& tile = sparse_.tile;
    const int panel_log2 = std::countr_zero(unsigned{Lane::kSize}) + lanes_log2_;
    const int panels = ((end_column_ - first_column - 1) >> panel_log2) + 1;
    // Where there are too few rows for all threads, several thread groups share each row as a sub-warp, with
    // eight entries or more per group.
    const int spare_log2 = __clz((tile.rows * panels << lanes_log2_) - 1) - __clz(kTileThreads - 1);
    const int length_log2 = max(__clz(tile.rows) - __clz(tile.entries), 0);
    const int subwarp_log2 = min(lanes_log2_ + max(min(spare_log2, length_log2 - 3), 0), kWarpSizeLog2);
    const int longest_for_warp =
        max(kMaxWarpIterations << (kWarpSizeLog2 - lanes_log2_), tile.entries / kTileWarps);
    const int longest = min(
        max(kMaxSubwarpIterations << (subwarp_log2 - lanes_log2_), kMaxSubwarpTimesTheMean << length_log2),
        longest_for_warp);
    sum_short_rows(first_column, panels, subwarp_log2, longest);
    if (tile.entries <= longest) return;

    // The longer rows go to the warps round-robin, starting with the last warp, which had the least work.
    int task = warp_id();
#pragma unroll 1
    for (int first = 0; first < tile.rows; first += kWarpSize) {
      const int length = first + lane_id() < tile.rows ? sparse_.length(first + lane_id()) : 0;
      for (unsigned rows = __ballot_sync(kAllLanes, length > longest); rows != 0;) {
        const int lane = take_lowest(rows);
        const bool whole_block = from_lane(length, lane) > longest_for_warp;
#pragma unroll 1
        for (int panel = 0; panel < panels; ++panel) {
          if (whole_block || ++task % kTileWarps == 0) {
            sum_long_row(first + lane, first_column + (panel << panel_log2), whole_block, warp_sums);
          }
        }
      }
    }
  }

 private:
  using Lane = Fragment<V, kFragmentBytes, kVectors>;
  using Values = typename Lane::Values;

  static constexpr int kInFlight = kBytesInFlight / kFragmentBytes;

  __device__ Lane fragment_at(int first_column) const {
    return {layout_.b, end_column_, first_column, lane_id() & ((1 << lanes_log2_) - 1), 1 << lanes_log2_};
  }

  /// Sums every stride-th entry, and then adds together the thread groups of each sub-warp.
  __device__ Values sum_entries(const Lane& fragment, int begin, int end, int stride,
                                int subwarp_log2) const {
    Values sums{};
    // For floats the length of a round depends on alignment, so its padding must not even change the sign of
    // a zero.
    const V filler = sizeof(V) == 4 ? V{-0.0F} : V{};
    // Each load is assigned on both branches; otherwise the compiler waits for one before it starts the next.
    const auto add_round = [&](auto exists) {
      Values rows[kInFlight];
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        rows[k] = exists(k) ? fragment.load(sparse_.columns[begin + k * stride]) : Values{};
      }
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        sums.add(exists(k) ? conjugate_if(sparse_.conjugated, sparse_.values[begin + k * stride]) : filler,
                 rows[k]);
      }
    };
#pragma unroll 1
    for (; begin + kInFlight * stride < end; begin += kInFlight * stride) add_round([](int) { return true; });
    if (begin < end) add_round([&](int k) { return k == 0 || begin + k * stride < end; });
    sums.sum_over_groups(1 << lanes_log2_, 1 << subwarp_log2);
    return sums;
  }

  __device__ void sum_short_rows(int first_column, int panels, int subwarp_log2, int longest) const {
    const int rows_per_warp = kWarpSize >> subwarp_log2;
    const int group = (lane_id() & ((1 << subwarp_log2) - 1)) >> lanes_log2_;
    const int stride = 1 << (subwarp_log2 - lanes_log2_);
    const int lead = sink_.lead(sparse_.tile) & (rows_per_warp - 1);
    const int batches = (sparse_.tile.rows + lead + rows_per_warp - 1) >> (kWarpSizeLog2 - subwarp_log2);
    int batch = warp_id();
#pragma unroll 1
    for (int panel = 0; panel < panels; ++panel, batch -= batches) {
      const Lane fragment = fragment_at(first_column + (panel * Lane::kSize << lanes_log2_));
#pragma unroll 1
      for (; batch < batches; batch += kTileWarps) {
        const int row = batch * rows_per_warp + (lane_id() >> subwarp_log2) - lead;
        const bool exists = static_cast<unsigned>(row) < static_cast<unsigned>(sparse_.tile.rows);
        const int begin = exists ? sparse_.offsets[row] : 0;
        const int end = exists ? sparse_.offsets[row + 1] : 0;
        const bool is_long = end - begin > longest;
        // With a stride known to be 1, the entries' addresses are constants.
        const Values sums =
            stride == 1 ? sum_entries(fragment, begin, is_long ? 0 : end, 1, 0)
                        : sum_entries(fragment, begin + group, is_long ? 0 : end, stride, subwarp_log2);
        if (exists && !is_long && group == 0) sink_.deliver(fragment, sums, sparse_.tile, row);
      }
    }
  }

  __device__ void sum_long_row(int row, int first_column, bool whole_block, V* warp_sums) const {
    const Lane fragment = fragment_at(first_column);
    const int group = (whole_block ? threadIdx.x : lane_id()) >> lanes_log2_;
    const int groups = (whole_block ? kTileThreads : kWarpSize) >> lanes_log2_;
    Values sums =
        sum_entries(fragment, sparse_.offsets[row] + group, sparse_.offsets[row + 1], groups, kWarpSizeLog2);
    const bool leads = lane_id() >> lanes_log2_ == 0;
    if (whole_block) {
      auto* shared = reinterpret_cast<Values*>(warp_sums);
      __syncthreads();
      if (leads) shared[(warp_id() << lanes_log2_) + lane_id()] = sums;
      __syncthreads();
      if (!leads || warp_id() != 0) return;
#pragma unroll 1
      for (int warp = 1; warp < kTileWarps; ++warp) sums += shared[(warp << lanes_log2_) + lane_id()];
    }
    if (leads) sink_.deliver(fragment, sums, sparse_.tile, row);
  }

  const LaneLayout<V>& layout_;
  const SparseTile<V, I>& sparse_;
  const Sink& sink_;
  int end_column_;
  int lanes_log2_;
};

template <bool kOnlyVectors, class V, class I, class Sink>
__device__ void multiply_tile(const LaneLayout<V>& layout, const SparseTile<V, I>& sparse, int first_column,
                              int end_column, const Sink& sink) {
  constexpr int kBytesInFlight = kTileBytesInFlight<V, kOnlyVectors>;
  __shared__ uint4 buffer[kTileWarps * kWidestPanelBytes / sizeof(uint4)];
  V* warp_sums = reinterpret_cast<V*>(buffer);
  const bool vectors = kOnlyVectors || layout.vectors;
  if (const unsigned starts = find_supernodes(sparse); starts != 0) {
    vectors
        ? multiply_supernodes<true, kBytesInFlight>(layout, sparse, starts, first_column, end_column, sink)
        : multiply_supernodes<false, kBytesInFlight>(layout, sparse, starts, first_column, end_column, sink);
  } else if (vectors && layout.wide_fragments) {
    TileLoop<V, I, 2 * kVectorBytes, true, kBytesInFlight, Sink>(layout, sparse, end_column, sink)
        .run(first_column, warp_sums);
  } else if (vectors) {
    TileLoop<V, I, kVectorBytes, true, kBytesInFlight, Sink>(layout, sparse, end_column, sink)
        .run(first_column, warp_sums);
  } else if (layout.wide_fragments) {
    TileLoop<V, I, 2 * kVectorBytes, false, kBytesInFlight, Sink>(layout, sparse, end_column, sink)
        .run(first_column, warp_sums);
  } else {
    TileLoop<V, I, kVectorBytes, false, kBytesInFlight, Sink>(layout, sparse, end_column, sink)
        .run(first_column, warp_sums);
  }
}

}  // namespace gossamer::cuda
