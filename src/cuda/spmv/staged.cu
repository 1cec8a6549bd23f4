// The kernel for the staged format.
#include "cuda/spmv/staged.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

template <class V>
struct Product {
  const StagedTile* tiles;
  const LaneShape* shapes;
  const std::int32_t* destinations;
  const std::int32_t* sources;
  const std::int32_t* first_rounds;
  const std::int32_t* first_values;
  const std::int32_t* partial_rows;
  const std::int32_t* listed_columns;
  const RoundColumns* columns;
  const V* values;
  const std::uint32_t* codes;
  const V* table;
  const V* x;
  V* y;
  int rows;
  int cols;
  CarryOuts<V> carry_outs;
  DeviceScaling<V> scaling;
};

template <class V>
struct Round {
  RoundColumns columns;
  V values[kStepsPerRound];
  std::uint32_t codes;
};

/// One lane's way through a slice. The whole warp makes each call.
template <class V, ValueSource kSource>
struct Cursor {
  /// A slice from `end` on has no steps.
  __device__ Cursor(const Product<V>& p, int slice, int end) {
    if (slice >= end) return;
    const int lane = slice * kWarpSize + lane_id();
    const LaneShape shape = p.shapes[lane];
    steps = shape.steps;
    lanes_log2 = shape.lanes_log2;
    destination = load_once(p.destinations + lane);
    next_round = load_constant(p.first_rounds + slice);
    if constexpr (kSource == ValueSource::copy) next_value = load_constant(p.first_values + slice);
    if constexpr (kSource == ValueSource::in_place) next_value = load_once(p.sources + lane);
  }

  __device__ Round<V> load_round(const Product<V>& p, int first_step) {
    Round<V> round{};
    const unsigned active = __ballot_sync(kAllLanes, first_step < steps);
    if (first_step < steps) {
      round.columns = __ldcs(p.columns + next_round + rank_among(active));
      if constexpr (kSource == ValueSource::codes)
        round.codes = load_once(p.codes + next_round + rank_among(active));
    }
    next_round += __popc(active);
#pragma unroll
    for (int k = 0; k < kStepsPerRound; ++k) {
      const bool exists = first_step + k < steps;
      if constexpr (kSource == ValueSource::copy) {
        const unsigned lanes = k == 0 ? active : __ballot_sync(kAllLanes, exists);
        if (exists) round.values[k] = load_once(p.values + next_value + rank_among(lanes));
        next_value += __popc(lanes);
      } else if constexpr (kSource == ValueSource::in_place) {
        if (exists) round.values[k] = load_constant(p.values + next_value + ((first_step + k) << lanes_log2));
      }
    }
    return round;
  }

  __device__ V sum_round(const Round<V>& round, int first_step, const V* table, const V* staged) const {
    V terms[kStepsPerRound];
#pragma unroll
    for (int k = 0; k < kStepsPerRound; ++k) {
      const unsigned pair = k < 2 ? round.columns.x : round.columns.y;
      V term = staged[k % 2 == 0 ? pair & 0xffff : pair >> 16];
      if constexpr (kSource == ValueSource::codes) {
        term = table[round.codes >> 8 * k & 0xff] * term;
      } else if constexpr (kSource != ValueSource::equal) {
        term = round.values[k] * term;
      }
      terms[k] = first_step + k < steps ? term : V{};
    }
    return (terms[0] + terms[1]) + (terms[2] + terms[3]);
  }

  int steps = 0;
  int lanes_log2 = 0;
  int destination = -1;
  int next_round = 0;
  int next_value = 0;
};

/// Equal values are multiplied here, once for each column.
template <class V, ValueSource kSource>
__device__ void stage_columns(const Product<V>& p, const StagedTile& tile, int count, V* staged) {
  const V factor = kSource == ValueSource::equal ? load_constant(p.values) : V{};
#pragma unroll 1
  for (int first = threadIdx.x; first < count; first += kStagedLoads * blockDim.x) {
    int columns[kStagedLoads];
    V loaded[kStagedLoads];
#pragma unroll
    for (int k = 0; k < kStagedLoads; ++k) {
      const int place = first + k * blockDim.x;
      columns[k] = place < count
                       ? load_once(p.listed_columns + tile.first_listed + (place >> tile.run_log2)) +
                             (place & ((1 << tile.run_log2) - 1))
                       : p.cols;
    }
#pragma unroll
    for (int k = 0; k < kStagedLoads; ++k)
      loaded[k] = columns[k] < p.cols ? load_constant(p.x + columns[k]) : V{};
#pragma unroll
    for (int k = 0; k < kStagedLoads; ++k) {
      const int place = first + k * blockDim.x;
      if (place < count) staged[place] = kSource == ValueSource::equal ? factor * loaded[k] : loaded[k];
    }
  }
}

template <class V, ValueSource kSource>
__global__ void __launch_bounds__(kMaxStagedThreads) spmv_staged_tiles(const __grid_constant__ Product<V> p) {
  V* const table = shared_memory<V>();
  V* const staged = table + (kSource == ValueSource::codes ? kValueCodes : 0);
  // No kernel writes a plan, so these loads need not wait for the one before.
  const StagedTile tile = p.tiles[blockIdx.x];
  const StagedTile end = p.tiles[blockIdx.x + 1];
  int slice = tile.first_slice + warp_id();
  Cursor<V, kSource> cursor(p, slice, end.first_slice);
  if constexpr (kSource == ValueSource::codes) {
    for (int k = threadIdx.x; k < kValueCodes; k += blockDim.x) table[k] = load_constant(p.table + k);
  }
  await_previous_kernel();
  const Epilogue<V> epilogue = p.scaling.get();
  if (epilogue.changes_nothing()) return;
  Round<V> round = cursor.load_round(p, 0);
  stage_columns<V, kSource>(p, tile, (end.first_listed - tile.first_listed) << tile.run_log2, staged);
  __syncthreads();

#pragma unroll 1
  while (slice < end.first_slice) {
    slice += warps_in_block();
    const Cursor<V, kSource> next(p, slice, end.first_slice);
    V sum{};
    int step = 0;
#pragma unroll 1
    for (; __any_sync(kAllLanes, step + kStepsPerRound < cursor.steps); step += kStepsPerRound) {
      const Round<V> later = cursor.load_round(p, step + kStepsPerRound);
      sum = sum + cursor.sum_round(round, step, table, staged);
      round = later;
    }
    sum = sum + cursor.sum_round(round, step, table, staged);
    const int lanes = 1 << cursor.lanes_log2;
    const int destination = cursor.destination;
    cursor = next;
    round = cursor.load_round(p, 0);

    // The first lane's segment is the widest.
    const int widest = from_lane(lanes, 0);
#pragma unroll 1
    for (int distance = 1; distance < widest; distance *= 2) {
      const V other = from_partner(sum, distance);
      if (distance < lanes) sum = sum + other;
    }
    if (destination >= p.rows) {
      p.carry_outs.rows[destination - p.rows] = p.partial_rows[destination - p.rows];
      p.carry_outs.sums[destination - p.rows] = sum;
    } else if (destination >= 0) {
      epilogue.apply(sum, p.y + destination);
    }
  }
}

template <class V>
auto* kernel_for(ValueSource source) {
  return source == ValueSource::equal   ? spmv_staged_tiles<V, ValueSource::equal>
         : source == ValueSource::codes ? spmv_staged_tiles<V, ValueSource::codes>
         : source == ValueSource::copy  ? spmv_staged_tiles<V, ValueSource::copy>
                                        : spmv_staged_tiles<V, ValueSource::in_place>;
}

}  // namespace

template <class T>
void spmv_staged(const Executor& executor, const StagedMatrix<T>& a, const T* values,
                 const DenseView<const T>& x, const DenseView<T>& y, const Scaling<T>& scaling) {
  const LaneAssignment& lanes = a.lanes;
  const ValueSource source = a.table.source;
  const CarryOutBuffer<T> carry_outs(executor, lanes.partial_rows.size(), 1);
  const Product<T> product{lanes.tiles.data(),
                           lanes.shapes.data(),
                           lanes.destinations.data(),
                           lanes.sources.data(),
                           lanes.first_rounds.data(),
                           lanes.first_values.data(),
                           lanes.partial_rows.data(),
                           a.listed_columns.data(),
                           a.columns.data(),
                           source == ValueSource::copy ? a.values.data() : values,
                           a.codes.data(),
                           a.table.places.data(),
                           x.data,
                           y.data,
                           static_cast<int>(y.rows),
                           static_cast<int>(x.rows),
                           carry_outs.carry_outs(),
                           on_device(scaling)};
  // A lane without a step reads the first element.
  const std::int64_t elements = std::max(a.max_staged, 1) + a.table.places.size();
  launch(executor, kernel_for<T>(source),
         {.blocks = lanes.tiles.size() - 1,
          .threads = has_own_values(source) ? kStagedThreadsWithValues : kStagedThreads,
          .shared_bytes = static_cast<std::size_t>(elements) * sizeof(T),
          .dependent_launch = true},
         product);
  if (lanes.partial_rows.size() > 0) carry_outs.add_to(executor, {y.data, 1, 1}, on_device(scaling));
}

#define INSTANTIATE(T)                                                                                    \
  template void spmv_staged(const Executor&, const StagedMatrix<T>&, const T*, const DenseView<const T>&, \
                            const DenseView<T>&, const Scaling<T>&);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace gossamer::cuda
