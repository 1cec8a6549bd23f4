// Builds the staged format, first half: cuts the rows into segments, the segments into tiles, and deals them
// to lanes.
#include "cuda/primitives/scan.hpp"
#include "cuda/spmv/analysis.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;
using Numbers = Scratch<std::int32_t>;

/// Segment r is the end of row r, and segment rows + t is the partial row of merge-path tile t, or empty.
struct alignas(8) Segment {
  std::int32_t first_entry;
  std::int16_t length;
  std::int16_t lanes_log2;

  __device__ int steps_of(int lane) const {
    return max(length - lane + (1 << lanes_log2) - 1, 0) >> lanes_log2;
  }
};

/// A tile's segments are sorted by a key of this many bits: the widest first, so that their lanes are
/// aligned, and among those the longest.
constexpr int kKeyBits = 7;

__device__ int key_of(const Segment& segment) {
  return (kWarpSizeLog2 - segment.lanes_log2) << 4 |
         (15 - min(ceil_div(segment.steps_of(0), kStepsPerRound), 15));
}

/// A warp takes each merge-path tile. `nearby_rows` says where among the rows each segment is to be visited.
template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    cut_segments(Tiling<I> tiling, Segment* segments, std::int32_t* nearby_rows, std::int32_t* partial_rows) {
  const std::int64_t tile = thread_in_grid() / kWarpSize;
  if (tile >= tiling.count) return;
  const PathCoordinate<I> begin = tiling.coordinates[tile];
  const PathCoordinate<I> end = tiling.coordinates[tile + 1];
  const int lanes_log2 =
      lanes_log2_for_rows(static_cast<int>(end.row - begin.row) + (end.inside_row ? 1 : 0));
  const auto segment_of = [&](I row) {
    const I first = max(tiling.row_offsets[row] - tiling.base, begin.entry);
    const auto length =
        static_cast<std::int16_t>(min(tiling.row_offsets[row + 1] - tiling.base, end.entry) - first);
    return Segment{
        static_cast<std::int32_t>(first), length,
        static_cast<std::int16_t>(is_long_row(length, 1 << lanes_log2) ? kWarpSizeLog2 : lanes_log2)};
  };
  for (I row = begin.row + lane_id(); row < end.row; row += kWarpSize) {
    segments[row] = segment_of(row);
    nearby_rows[row] = static_cast<std::int32_t>(row);
  }
  if (partial_rows == nullptr || lane_id() != 0) return;
  segments[tiling.rows + tile] = end.inside_row ? segment_of(end.row) : Segment{};
  nearby_rows[tiling.rows + tile] = static_cast<std::int32_t>(min(end.row, tiling.rows - 1));
  partial_rows[tile] = end.inside_row ? static_cast<std::int32_t>(end.row) : -1;
}

/// Segments in some order, with the keys that gave it.
struct SortedSegments {
  SortedSegments(const Executor& executor, std::int64_t count)
      : keys(executor, count), segments(executor, count) {}

  Numbers keys;
  Numbers segments;
};

void scan(const Executor& executor, std::int32_t* counts, std::int64_t size) {
  const Scratch<std::int64_t> total(executor, 1);
  counts_to_offsets(executor, counts, size, 0, total.data());
}

/// Overwrites `nearby_rows`.
template <class I>
SortedSegments sort_by_visit(const Executor& executor, const Numbers& nearby_rows, std::int64_t rows,
                             const I* order) {
  const std::int64_t count = nearby_rows.size();
  SortedSegments sorted(executor, count);
  const bool is_sorted = order == nullptr && count == rows;
  const Numbers numbers(executor, is_sorted ? 0 : count);
  std::int32_t* const places = sorted.keys.data();
  if (order != nullptr)
    for_each(executor, rows,
             [=] __device__(std::int64_t k) { places[order[k]] = static_cast<std::int32_t>(k); });
  for_each(executor, count,
           [places, order, keys = nearby_rows.data(),
            to = (is_sorted ? sorted.segments : numbers).data()] __device__(std::int64_t k) {
             if (order != nullptr) keys[k] = places[keys[k]];
             to[k] = static_cast<std::int32_t>(k);
           });
  if (!is_sorted) {
    sort_pairs(executor, nearby_rows.data(), numbers.data(), count, rows - 1, sorted.keys.data(),
               sorted.segments.data());
  }
  return sorted;
}

/// A key's high bits are the segment's tile.
SortedSegments sort_into_tiles(const Executor& executor, const Segment* segments,
                               const SortedSegments& visits, int tile_weight, std::int64_t tiles) {
  const std::int64_t count = visits.segments.size();
  const Numbers keys(executor, count + 1);
  const std::int32_t* const visited = visits.segments.data();
  std::int32_t* const to = keys.data();
  for_each(executor, count,
           [=] __device__(std::int64_t k) { to[k] = segments[visited[k]].length + kSegmentWeight; });
  scan(executor, to, count);
  for_each(executor, count, [=] __device__(std::int64_t k) {
    to[k] = to[k] / tile_weight << kKeyBits | key_of(segments[visited[k]]);
  });
  SortedSegments sorted(executor, count);
  sort_pairs(executor, to, visited, count, (tiles << kKeyBits) - 1, sorted.keys.data(),
             sorted.segments.data());
  return sorted;
}

/// Fills in all of the assignment that concerns single lanes.
void deal_segments(const Executor& executor, const Context& context, const Segment* segments,
                   const SortedSegments& sorted, LaneAssignment& lanes) {
  const auto count = static_cast<int>(sorted.segments.size());
  const std::int64_t tile_count = lanes.tiles.size() - 1;
  const Numbers first_lanes(executor, count + 1);
  const Numbers first_lanes_of_tiles(executor, tile_count + 1);
  const Numbers first_slices(executor, tile_count + 1);
  const std::int32_t* const keys = sorted.keys.data();
  const std::int32_t* const numbers = sorted.segments.data();
  std::int32_t* const of_segment = first_lanes.data();
  std::int32_t* const of_tile = first_lanes_of_tiles.data();
  std::int32_t* const slices = first_slices.data();
  for_each(executor, count,
           [=] __device__(std::int64_t k) { of_segment[k] = 1 << segments[numbers[k]].lanes_log2; });
  scan(executor, of_segment, count);
  for_each(executor, tile_count, [=] __device__(std::int64_t tile) {
    of_tile[tile] = of_segment[lower_bound(keys, 0, count, tile << kKeyBits)];
    slices[tile] =
        ceil_div(of_segment[lower_bound(keys, 0, count, (tile + 1) << kKeyBits)] - of_tile[tile], kWarpSize);
  });
  const std::int64_t lane_count = counts_to_offsets(executor, slices, tile_count, 0) * kWarpSize;

  lanes.shapes = {context, lane_count};
  lanes.destinations = {context, lane_count};
  lanes.sources = {context, lane_count};
  StagedTile* const tiles = lanes.tiles.data();
  LaneShape* const shapes = lanes.shapes.data();
  std::int32_t* const destinations = lanes.destinations.data();
  std::int32_t* const sources = lanes.sources.data();
  for_each(executor, std::max(lane_count, tile_count + 1), [=] __device__(std::int64_t k) {
    if (k <= tile_count) tiles[k] = {slices[k], 0, 0};
    if (k >= lane_count) return;
    shapes[k] = {};
    destinations[k] = -1;
    sources[k] = 0;
  });
  for_each(executor, count, [=] __device__(std::int64_t k) {
    const int tile = keys[k] >> kKeyBits;
    const int first = slices[tile] * kWarpSize + of_segment[k] - of_tile[tile];
    const Segment segment = segments[numbers[k]];
    destinations[first] = numbers[k];
    for (int lane = 0; lane < 1 << segment.lanes_log2; ++lane) {
      shapes[first + lane] = {static_cast<std::uint8_t>(segment.steps_of(lane)),
                              static_cast<std::uint8_t>(segment.lanes_log2)};
      sources[first + lane] = segment.first_entry + lane;
    }
  });
}

/// There are whole warps of lanes.
void lay_out_slices(const Executor& executor, const Context& context, LaneAssignment& lanes) {
  const std::int64_t slices = lanes.shapes.size() / kWarpSize;
  lanes.first_rounds = {context, slices + 1};
  lanes.first_values = {context, slices + 1};
  for_each(executor, lanes.shapes.size(),
           [shapes = lanes.shapes.data(), rounds = lanes.first_rounds.data(),
            values = lanes.first_values.data()] __device__(std::int64_t lane) {
             const int steps = shapes[lane].steps;
             const int all_rounds = __reduce_add_sync(kAllLanes, ceil_div(steps, kStepsPerRound));
             const int all_steps = __reduce_add_sync(kAllLanes, steps);
             if (lane_id() != 0) return;
             rounds[lane / kWarpSize] = all_rounds;
             values[lane / kWarpSize] = all_steps;
           });
  scan(executor, lanes.first_values.data(), slices);
  lanes.rounds = counts_to_offsets(executor, lanes.first_rounds.data(), slices, 0);
}

}  // namespace

template <class I>
LaneAssignment assign_lanes(const Executor& executor, const Context& context, const Pattern<I>& a,
                            const KnownTiles<I>& tiles, const I* order, int tile_weight) {
  const std::int64_t carry_outs = tiles.has_split_rows ? tiles.tiling.count : 0;
  const Scratch<Segment> segments(executor, a.rows + carry_outs);
  const std::int64_t tile_count = ceil_div(a.nnz + kSegmentWeight * segments.size(), tile_weight);
  LaneAssignment lanes{{context, tile_count + 1},
                       {context, 0},
                       {context, 0},
                       {context, 0},
                       {context, 0},
                       {context, 0},
                       {context, carry_outs},
                       0,
                       tile_weight + kLongestSegment};
  const Numbers nearby_rows(executor, segments.size());
  launch(executor, cut_segments<I>, {.blocks = ceil_div(tiles.tiling.count, kBlockWarps)}, tiles.tiling,
         segments.data(), nearby_rows.data(), lanes.partial_rows.data());
  const SortedSegments sorted =
      sort_into_tiles(executor, segments.data(), sort_by_visit(executor, nearby_rows, a.rows, order),
                      tile_weight, tile_count);
  deal_segments(executor, context, segments.data(), sorted, lanes);
  lay_out_slices(executor, context, lanes);
  return lanes;
}

#define INSTANTIATE(I)                                                                     \
  template LaneAssignment assign_lanes(const Executor&, const Context&, const Pattern<I>&, \
                                       const KnownTiles<I>&, const I*, int);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
