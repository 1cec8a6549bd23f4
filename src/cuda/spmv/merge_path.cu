// A block puts one tile's products in shared memory with coalesced loads, then sums them row by row.
#include "cuda/common/carry_out.cuh"
#include "cuda/common/entries.cuh"
#include "cuda/common/load_order.cuh"
#include "cuda/common/merge_path.cuh"
#include "cuda/spmv/analysis.cuh"
#include "cuda/spmv/kernels.hpp"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

/// Skews the products, so that rows of equal length do not fall in one bank.
__device__ inline unsigned padded(unsigned entry) {
  return entry + entry / 16;
}

/// For a tile's products. Its stride counts rows and entries together, so its offsets fit behind them.
template <class V, class I>
constexpr int kCapacity = kThreads* kEntriesPerThread<V, I> / 16 * 17 + 3;

template <class V>
__device__ V sum_products(const V* products, int begin, int end, int lanes) {
  constexpr int kAtOnce = 4;
  V sum{};
#pragma unroll 1
  for (int first = begin + (lane_id() & (lanes - 1)); first < end; first += kAtOnce * lanes) {
    V terms[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k)
      terms[k] = k == 0 || first + k * lanes < end ? products[padded(first + k * lanes)] : V{};
    sum = sum + ((terms[0] + terms[1]) + (terms[2] + terms[3]));
  }
  return sum_over_lanes(sum, lanes);
}

/// A complex value as one load, for arrays that are aligned to its size.
template <class V>
using Whole = std::conditional_t<sizeof(V) == sizeof(float2), float2, double2>;

template <bool kWhole, class V>
__device__ V stream_value(const V* address) {
  if constexpr (kWhole) {
    const Whole<V> parts = __ldcs(reinterpret_cast<const Whole<V>*>(address));
    return {parts.x, parts.y};
  } else {
    return load_once(address);
  }
}

template <bool kWhole, class V>
__device__ V gather_value(const V* address) {
  if constexpr (kWhole) {
    const Whole<V> parts = __ldg(reinterpret_cast<const Whole<V>*>(address));
    return {parts.x, parts.y};
  } else {
    return load_constant(address);
  }
}

/// Where the tiles and the columns come from.
enum class Source { matrix, plan, plan_with_popular_columns };

template <class V, class I>
struct PlannedColumns {
  /// Null where there are no short columns.
  const std::int32_t* windows;
  const ShortColumn* codes;
  I last_column;
  const V* popular_x;
};

template <class V, class I, bool kWhole, Source kSource>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    spmv_tiles(Tiling<I> tiling, Entries<V, I> a, const V* x, V* y, CarryOuts<V> carry_outs,
               DeviceScaling<V> scaling, PlannedColumns<V, I> planned) {
  constexpr int kPerThread = kEntriesPerThread<V, I>;
  __shared__ V products[kCapacity<V, I>];
  const Tile<I> tile = find_tile(tiling, blockIdx.x);
  LocalOffset* const offsets = reinterpret_cast<LocalOffset*>(products + kCapacity<V, I>) - (tile.rows + 1);

  // Warps start at multiples of 32 entries, so that their loads cover whole cache lines.
  const int lead = static_cast<int>(tile.first_entry) & (kWarpSize - 1);
  const int left = tile.entries + lead - static_cast<int>(threadIdx.x);
  const I* tile_columns = a.columns + (tile.first_entry - lead) + threadIdx.x;
  const V* tile_values = a.values + (tile.first_entry - lead) + threadIdx.x;
  I columns[kPerThread];
  V values[kPerThread];
  const int window = kSource == Source::plan && planned.windows != nullptr
                         ? load_once(planned.windows + std::int64_t{blockIdx.x} * kWarpSize + lane_id())
                         : -1;
  if (window >= 0) {
    const ShortColumn* codes = planned.codes + (tile.first_entry - lead) + threadIdx.x;
#pragma unroll
    for (int k = 0; k < kPerThread; ++k)
      columns[k] = k * kThreads < left ? load_once(codes + k * kThreads) : 0;
  } else {
#pragma unroll
    for (int k = 0; k < kPerThread; ++k)
      columns[k] = k * kThreads < left ? load_once(tile_columns + k * kThreads) : a.base;
  }
#pragma unroll
  for (int k = 0; k < kPerThread; ++k)
    values[k] = k * kThreads < left ? stream_value<kWhole>(tile_values + k * kThreads) : V{};
  send_loads_first();
  load_tile_offsets<kThreads>(tiling, tile, offsets);
  if (window >= 0) {
#pragma unroll
    for (I& column : columns) {
      const auto code = static_cast<int>(column);
      const int decoded =
          from_lane(window, code >> kWindowLog2) << kWindowLog2 | (code & ((1 << kWindowLog2) - 1));
      // The entries before the tile's first may decode to any column, so those are kept inside x.
      column = min(I{decoded}, planned.last_column) + a.base;
    }
  }
  V gathered[kPerThread];
  x -= a.base;
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) {
    const bool is_popular = kSource == Source::plan_with_popular_columns && columns[k] < 0;
    gathered[k] = gather_value<kWhole>(is_popular ? planned.popular_x + ~columns[k] : x + columns[k]);
  }
  // Products past the end share a spare place. A condition on their stores would delay the gathers.
  const unsigned spare = padded(tile.entries + lead);
#pragma unroll
  for (int k = 0; k < kPerThread; ++k)
    products[min(padded(threadIdx.x) + padded(k * kThreads), spare)] =
        conjugate_if(a.conjugated, values[k]) * gathered[k];
  if (threadIdx.x == 0 && (kSource == Source::matrix || carry_outs.rows != nullptr))
    carry_outs.rows[blockIdx.x] = tile.partial_row();
  const Epilogue<V> update = scaling.get();
  __syncthreads();
  if (update.changes_nothing() || tile.rows == 0) return;

  const int lanes_log2 = lanes_log2_for_rows(tile.rows);
  const int lanes = 1 << lanes_log2;
  const bool leads = (lane_id() & (lanes - 1)) == 0;
#pragma unroll 1
  for (int item = threadIdx.x; item - lane_id() < tile.rows << lanes_log2; item += kThreads) {
    const int row = item >> lanes_log2;
    const int begin = row < tile.rows ? lead + offsets[row] : 0;
    const int end = row < tile.rows ? lead + offsets[row + 1] : 0;
    const bool is_long = is_long_row(end - begin, lanes);
    V sum = sum_products(products, begin, is_long ? begin : end, lanes);
    for (unsigned owners = __ballot_sync(kAllLanes, is_long && leads); owners != 0;) {
      const int owner = take_lowest(owners);
      const V long_sum = sum_products(products, from_lane(begin, owner), from_lane(end, owner), kWarpSize);
      if (lane_id() == owner) sum = long_sum;
    }
    if (!leads) continue;
    if (row < tile.complete_rows) {
      update.apply(sum, y + tile.first_row + row);
    } else if (row < tile.rows) {
      carry_outs.sums[blockIdx.x] = sum;
    }
  }
}

}  // namespace

template <class T, class I>
void spmv_merge_path(const Executor& executor, const SparseOperand<T, I>& a, const SpmvAnalysis<T, I>* plan,
                     const T* x, T* y, const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  Entries<V, I> entries = entries_of(a);
  const auto run = [&](auto* kernel, const Tiling<I>& tiling, bool has_carry_outs,
                       const PlannedColumns<V, I>& planned) {
    const CarryOutBuffer<V> carry_outs(executor, has_carry_outs ? tiling.count : 0, 1);
    launch(executor, kernel, {.blocks = tiling.count, .threads = kThreads, .dependent_launch = true}, tiling,
           entries, on_device(x), on_device(y), carry_outs.carry_outs(), on_device(scaling), planned);
    if (has_carry_outs) carry_outs.add_to(executor, {on_device(y), 1, 1}, on_device(scaling));
  };
  const bool aligned =
      (reinterpret_cast<std::uintptr_t>(a.stored.values) | reinterpret_cast<std::uintptr_t>(x)) % sizeof(T) ==
      0;
  if (plan == nullptr || !aligned) {
    const Tiles<I> tiles(executor, detail::pattern_of(a.stored), spmv_tile_stride(executor, a.stored),
                         kLongestUnsplit);
    return run(
        aligned ? spmv_tiles<V, I, !RealValue<V>, Source::matrix> : spmv_tiles<V, I, false, Source::matrix>,
        tiles.tiling(), true, {});
  }
  const KnownTiles<I>& tiles = plan->tiles;
  if (!plan->popular_columns) {
    PlannedColumns<V, I> planned{};
    if (const auto& shortened = plan->short_columns)
      planned = {shortened->windows.data(), shortened->codes.data(), static_cast<I>(a.cols() - 1)};
    return run(spmv_tiles<V, I, !RealValue<V>, Source::plan>, tiles.tiling, tiles.has_split_rows, planned);
  }

  const PopularColumns<I>& popular = *plan->popular_columns;
  const Scratch<V> packed(executor, popular.listed.size());
  for_each(executor, packed.size(),
           [from = on_device(x), listed = popular.listed.data(),
            to = packed.data()] __device__(std::int64_t k) { to[k] = from[listed[k]]; });
  entries.columns = popular.columns.data();
  auto* const kernel = spmv_tiles<V, I, !RealValue<V>, Source::plan_with_popular_columns>;
  // The driver rounds this percentage up.
  const int percent = kPopularSharedBytesPerSm * 100 / executor.properties().shared_bytes_per_block - 1;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent),
        "dividing an SM's memory");
  run(kernel, tiles.tiling, tiles.has_split_rows, {.popular_x = packed.data()});
}

#define INSTANTIATE(T, I)                                                                               \
  template void spmv_merge_path(const Executor&, const SparseOperand<T, I>&, const SpmvAnalysis<T, I>*, \
                                const T*, T*, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
