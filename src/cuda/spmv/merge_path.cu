// A block takes a run of tiles. It puts a tile's products in shared memory and sums them by row, while the
// values and elements of x for the next tile, and the columns for the one after, are on their way.
#include "cuda/common/entries.cuh"
#include "cuda/spmv/analysis.cuh"
#include "cuda/spmv/handover.cuh"
#include "cuda/spmv/kernels.hpp"
#include "cuda/spmv/tile_products.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

enum class Columns { whole, shortened, popular };

template <class V, class I>
struct Product {
  /// Without coordinates, each block searches for its own.
  Tiling<I> tiling;
  int run_tiles;
  Entries<V, I> a;
  I vector_end;
  I last_column;
  const V* x;
  V* y;
  DeviceScaling<V> scaling;
  Handover<V> handover;
  const std::int32_t* windows;
  const ShortColumn* short_columns;
  const V* popular_x;
};

/// What a block keeps for each of its tiles.
template <class V, class I>
struct Run {
  PathCoordinate<I> bounds[kMaxRunTiles + 1];
  /// The sums of a first row that began in an earlier tile, and of a last row that goes on.
  V heads[kMaxRunTiles];
  V tails[kMaxRunTiles];
  bool is_shortened[kMaxRunTiles];
};

template <int kLanes, class I>
__device__ void find_bounds(const Tiling<I>& tiling, std::int64_t first_tile, int tiles,
                            PathCoordinate<I>* bounds) {
  const int index = threadIdx.x / kLanes;
  if (index - lane_id() / kLanes > tiles) return;
  const PathCoordinate<I> found = tiling.template find_coordinate<kLanes>(first_tile + min(index, tiles));
  if (index <= tiles && threadIdx.x % kLanes == 0) bounds[index] = found;
}

/// A thread's share of the tiles that are on their way.
template <class V, class I, Columns kColumns, int kCount>
class Pipeline {
 public:
  __device__ explicit Pipeline(const Product<V, I>& p) : p_(p) {
    // Quads past a tile's end keep older columns, which are valid too, so gathers need no condition.
#pragma unroll
    for (Quad<I>& quad : columns_) quad = Quad<I>::of([&](int) { return p.a.base; });
  }

  __device__ void load_columns(const TileSpan<I>& tile, std::int64_t index, bool is_shortened) {
    if (kColumns == Columns::shortened) window_ = load_once(p_.windows + index * kWarpSize + lane_id());
    is_shortened ? tile.load_vectors(p_.short_columns, codes_)
                 : tile.load(p_.a.columns, p_.vector_end, columns_);
  }

  /// Starts all the other loads of the tile whose columns were loaded last.
  __device__ void load_factors(const TileSpan<I>& tile) {
    if (kColumns == Columns::shortened && window_ >= 0) {
      gather([&](int k, int j) {
        const unsigned code = codes_[k].at(j);
        const unsigned column =
            from_lane(window_, code >> kWindowLog2) << kWindowLog2 | code % (1 << kWindowLog2);
        // The codes of other tiles' entries may name any column.
        return p_.x + min(column, static_cast<unsigned>(p_.last_column));
      });
    } else {
      const V* const x = p_.x - p_.a.base;
      gather([&](int k, int j) {
        const I column = columns_[k].at(j);
        return kColumns == Columns::popular && column < 0 ? p_.popular_x + ~column : x + column;
      });
    }
    tile.load(p_.a.values, p_.vector_end, values_);
    load_offsets(tile, 0);
  }

  template <class Products>
  __device__ void store(const TileSpan<I>& tile, Products& products) {
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      const auto quad = Quad<V>::of(
          [&](int j) { return conjugate_if(p_.a.conjugated, values_[k].at(j)) * gathered_[k][j]; });
      if (tile.entry_of(k) < tile.end) products.store(tile.entry_of(k), quad);
    }
    // Only the first row can start before the tile, and only the last can reach beyond it.
    LocalOffset* const offsets = products.offsets(tile.rows);
    if (threadIdx.x == 0) {
      offsets[0] = static_cast<LocalOffset>(tile.begin);
      offsets[tile.rows] = static_cast<LocalOffset>(tile.end);
    }
#pragma unroll 1
    for (int first = 0;;) {
#pragma unroll
      for (int k = 0; k < kOffsetsInFlight; ++k) {
        if (const int row = row_of(first, k); row < tile.rows)
          offsets[row] = static_cast<LocalOffset>(offsets_[k] - p_.a.base - tile.origin);
      }
      first += kOffsetsInFlight * kThreads;
      if (first + 1 >= tile.rows) break;
      load_offsets(tile, first);
    }
  }

 private:
  __device__ static int row_of(int first, int k) {
    return first + k * kThreads + threadIdx.x + 1;
  }

  __device__ void load_offsets(const TileSpan<I>& tile, int first) {
    const I* const from = p_.tiling.row_offsets + tile.first_row + row_of(first, 0);
#pragma unroll
    for (int k = 0; k < kOffsetsInFlight; ++k) {
      if (row_of(first, k) < tile.rows) offsets_[k] = load_once(from + k * kThreads);
    }
  }

  template <class Address>
  __device__ void gather(Address address_of) {
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
#pragma unroll
      for (int j = 0; j < kQuad; ++j) gathered_[k][j] = gather_one(address_of(k, j));
    }
  }

  __device__ V gather_one(const V* address) const {
    if constexpr (!RealValue<V>) {
      using Whole = std::conditional_t<sizeof(V) == sizeof(float2), float2, double2>;
      if (p_.vector_end > 0) {
        const Whole parts = __ldg(reinterpret_cast<const Whole*>(address));
        return {parts.x, parts.y};
      }
    }
    return load_constant(address);
  }

  const Product<V, I>& p_;
  Quad<I> columns_[kCount];
  Quad<ShortColumn> codes_[kCount] = {};
  int window_ = -1;
  Quad<V> values_[kCount] = {};
  V gathered_[kCount][kQuad];
  I offsets_[kOffsetsInFlight] = {};
};

/// Calls finish(row, sum) for each segment of the tile, with its row counted from the tile's first.
template <class Products, class Finish>
__device__ void sum_segments(Products& products, int rows, Finish finish) {
  const LocalOffset* const offsets = products.offsets(rows);
  const int lanes_log2 = lanes_log2_for_rows(rows);
  const int lanes = 1 << lanes_log2;
  const bool leads = (lane_id() & (lanes - 1)) == 0;
#pragma unroll 1
  for (int item = threadIdx.x; item - lane_id() < rows << lanes_log2; item += kThreads) {
    const int row = item >> lanes_log2;
    const int begin = row < rows ? offsets[row] : 0;
    const int end = row < rows ? offsets[row + 1] : 0;
    const bool is_long = is_long_segment(end - begin, lanes);
    auto sum = products.sum(is_long ? 0 : begin, is_long ? 0 : end, lanes);
    for (unsigned owners = __ballot_sync(kAllLanes, is_long && leads); owners != 0;) {
      const int owner = take_lowest(owners);
      const auto long_sum = products.sum(from_lane(begin, owner), from_lane(end, owner), kWarpSize);
      if (lane_id() == owner) sum = long_sum;
    }
    if (leads && row < rows) finish(row, sum);
  }
}

/// A lane takes each tile of the run, and completes a row that ends there but began earlier.
template <class V, class I>
__device__ void join_segments(const Product<V, I>& p, const Run<V, I>& run, std::int64_t first_tile,
                              int tiles, const Epilogue<V>& update) {
  const int index = min(lane_id(), tiles - 1);
  const std::int64_t tile = first_tile + index;
  const PathCoordinate<I> begin = run.bounds[index];
  const PathCoordinate<I> end = run.bounds[index + 1];
  if (lane_id() < tiles && end.inside_row) p.handover.give(tile, run.tails[index]);
  __syncwarp();
  const bool completes = lane_id() < tiles && begin.inside_row && end.row > begin.row;
  const std::int64_t start =
      completes ? (std::int64_t{p.tiling.row_offsets[begin.row]} - p.a.base + begin.row) / p.tiling.stride
                : tile;
  const V earlier = p.handover.take_runs(start, tile - start);
  if (completes)
    p.y[begin.row] = add_scaled(update.result(run.heads[index], p.y + begin.row), update.alpha, earlier);
}

template <class V, class I, Columns kColumns>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    spmv_tiles(const __grid_constant__ Product<V, I> p) {
  constexpr int kCount = kQuadsPerThread<V, I>;
  __shared__ TileProducts<V, kThreads * kCount> products;
  __shared__ Run<V, I> run;
  const std::int64_t first_tile = std::int64_t{blockIdx.x} * p.run_tiles;
  const auto tiles = static_cast<int>(min(p.tiling.count - first_tile, std::int64_t{p.run_tiles}));
  // No kernel writes a plan, so these loads need not wait for the one before.
  if (const int index = threadIdx.x; p.tiling.coordinates != nullptr && index <= tiles) {
    if (kColumns == Columns::shortened && index < tiles)
      run.is_shortened[index] = p.windows[(first_tile + index) * kWarpSize] >= 0;
    run.bounds[index] = p.tiling.coordinates[first_tile + index];
  }
  await_previous_kernel();
  const Epilogue<V> update = p.scaling.get();
  if (update.changes_nothing()) return;
  if (kColumns == Columns::whole && p.tiling.coordinates == nullptr) {
    tiles < kThreads / 16
        ? find_bounds<16>(p.tiling, first_tile, tiles, run.bounds)
        : find_bounds<kThreads / (kMaxRunTiles + 1)>(p.tiling, first_tile, tiles, run.bounds);
  }
  __syncthreads();

  Pipeline<V, I, kColumns, kCount> pipeline(p);
  const auto span = [&](int index) { return TileSpan<I>(run.bounds + index); };
#pragma unroll 1
  for (int index = -2; index < tiles; ++index) {
    if (index >= 0) {
      __syncthreads();
      pipeline.store(span(index), products);
    }
    if (index >= -1 && index + 1 < tiles) pipeline.load_factors(span(index + 1));
    if (index + 2 < tiles)
      pipeline.load_columns(span(index + 2), first_tile + index + 2,
                            kColumns == Columns::shortened && run.is_shortened[index + 2]);
    if (index < 0) continue;
    __syncthreads();
    const TileSpan<I> tile = span(index);
    const int first_whole_row = run.bounds[index].inside_row ? 1 : 0;
    sum_segments(products, tile.rows, [&](int row, V sum) {
      if (row >= first_whole_row && row < tile.complete_rows)
        return update.apply(sum, p.y + tile.first_row + row);
      (row < tile.complete_rows ? run.heads : run.tails)[index] = sum;
    });
  }
  __syncthreads();
  if (warp_id() == 0) join_segments(p, run, first_tile, tiles, update);
}

template <class V, class I>
void launch_tiles(const Executor& executor, void (*kernel)(Product<V, I>), const Product<V, I>& product) {
  // Left to itself, the driver sets aside more shared memory than the blocks use, and x loses that much of
  // L1.
  if (product.run_tiles >= kRunTilesWorthMoreCache && sizeof(V) <= sizeof(double)) {
    check(
        cudaFuncSetAttribute(
            kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
            kResidentBlocks * kSharedBytesPerBlock * 100 / executor.properties().shared_bytes_per_block - 1),
        "dividing an SM's memory");
  }
  launch(executor, kernel,
         {.blocks = ceil_div(product.tiling.count, product.run_tiles),
          .threads = kThreads,
          .dependent_launch = true},
         product);
}

}  // namespace

template <class T, class I>
void spmv_merge_path(const Executor& executor, const SparseOperand<T, I>& a, const SpmvAnalysis<T, I>* plan,
                     const T* x, T* y, const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  const CsrView<T, I>& stored = a.stored;
  const auto address = [](const void* array) { return reinterpret_cast<std::uintptr_t>(array); };
  const bool is_aligned = (address(stored.values) | address(stored.column_indices)) % kVectorBytes == 0 &&
                          address(x) % sizeof(T) == 0;
  Product<V, I> product{plan != nullptr ? plan->tiles.tiling : spmv_tiling(executor, stored),
                        0,
                        entries_of(a),
                        static_cast<I>(is_aligned ? stored.nnz & -kQuad : 0),
                        static_cast<I>(stored.cols - 1),
                        on_device(x),
                        on_device(y),
                        on_device(scaling)};
  product.run_tiles = tiles_per_run(executor, product.tiling.count);

  const bool has_split_rows = plan == nullptr || plan->tiles.has_split_rows;
  HandoverSlot* const kept_slots = plan != nullptr && has_split_rows ? plan->slots_for(executor) : nullptr;
  const Scratch<HandoverSlot> slots(executor, has_split_rows && kept_slots == nullptr
                                                  ? product.tiling.count * Handover<V>::kSlotsPerTile
                                                  : 0);
  product.handover = {kept_slots != nullptr ? kept_slots : slots.data(), new_handover_mark()};

  if (plan != nullptr && plan->short_columns) {
    product.windows = plan->short_columns->windows.data();
    product.short_columns = plan->short_columns->codes.data();
    return launch_tiles(executor, spmv_tiles<V, I, Columns::shortened>, product);
  }
  if (plan == nullptr || !plan->popular_columns)
    return launch_tiles(executor, spmv_tiles<V, I, Columns::whole>, product);
  const PopularColumns<I>& popular = *plan->popular_columns;
  const Scratch<T> packed(executor, popular.listed.size());
  for_each(executor, packed.size(),
           [from = product.x, listed = popular.listed.data(),
            to = on_device(packed.data())] __device__(std::int64_t k) { to[k] = from[listed[k]]; });
  product.a.columns = popular.columns.data();
  product.popular_x = on_device(packed.data());
  launch_tiles(executor, spmv_tiles<V, I, Columns::popular>, product);
}

#define INSTANTIATE(T, I)                                                                               \
  template void spmv_merge_path(const Executor&, const SparseOperand<T, I>&, const SpmvAnalysis<T, I>*, \
                                const T*, T*, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
