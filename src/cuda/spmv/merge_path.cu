// A warp takes a tile, and sums it in registers chunk by chunk. Without shared memory, all of L1 is left to
// x.
#include "cuda/common/carry_out.cuh"
#include "cuda/common/entries.cuh"
#include "cuda/common/load_order.cuh"
#include "cuda/spmv/analysis.cuh"
#include "cuda/spmv/kernels.hpp"
#include "cuda/spmv/quads.cuh"
#include "cuda/spmv/whole_loads.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

enum class Columns { plain, shortened, popular };

template <class V, class I>
struct Product {
  WarpTiling<I> tiling;
  /// Null without a plan.
  const PathCoordinate<I>* coordinates;
  Entries<V, I> a;
  I nnz;
  /// The entries before this one can be loaded as whole quads.
  I aligned_end;
  const V* x;
  bool is_x_aligned;
  V* y;
  CarryOuts<V> carry_outs;
  DeviceScaling<V> scaling;
  const std::int32_t* windows;
  const ShortColumn* short_columns;
  int last_column;
  const V* popular_x;
  int popular_count;
  /// Then a tile reads only one quad of them.
  bool has_equal_values;
};

/// The entry at which the tile's last quad starts.
template <class I>
__device__ I last_quad_of(const WarpTile<I>& tile) {
  return max(tile.origin + tile.end - 1, I{0}) & -kQuadEntries;
}

/// A lane's quad of each chunk. Columns are loaded two chunks ahead, and values and x one.
template <class V, class I, Columns kColumns, bool kIsAligned>
class QuadLoader {
 public:
  __device__ QuadLoader(const Product<V, I>& p, const WarpTile<I>& tile, int window)
      : p_(p),
        window_(window - (lane_id() << kWindowLog2)),
        last_(last_quad_of(tile)),
        entry_(min(tile.origin - last_ + I{lane_id() * kQuadEntries}, I{0}) + last_) {
    load_columns();
    load_factors();
  }

  __device__ Quad<V> products() const {
    Quad<V> products;
#pragma unroll
    for (int k = 0; k < kQuadEntries; ++k)
      products.at[k] = conjugate_if(p_.a.conjugated, values_.at[k]) * gathered_.at[k];
    return products;
  }

  __device__ void load_factors() {
    if constexpr (kColumns == Columns::shortened) decode_columns();
#pragma unroll
    for (int k = 0; k < kQuadEntries; ++k) {
      const I column = columns_.at[k];
      const bool is_popular = kColumns == Columns::popular && column < 0;
      gathered_.at[k] = is_popular ? shared_memory<V>()[~static_cast<int>(column)]
                                   : load_constant(p_.x + column, p_.is_x_aligned);
    }
    values_ = load(p_.a.values, p_.has_equal_values ? last_ : entry_);
    // Past the tile's end, lanes repeat its last quad.
    entry_ += min(last_ - entry_, I{kChunkEntries});
    load_columns();
  }

 private:
  template <class Element>
  __device__ Quad<Element> load(const Element* elements, I entry) const {
    if constexpr (kIsAligned) {
      return load_quad(elements + entry);
    } else {
      Quad<Element> quad;
#pragma unroll
      for (int k = 0; k < kQuadEntries; ++k)
        quad.at[k] = load_constant(elements + min(entry + k, p_.nnz - 1));
      return quad;
    }
  }

  __device__ void load_columns() {
    if constexpr (kColumns == Columns::shortened) {
      const ShortQuad codes = __ldcs(reinterpret_cast<const ShortQuad*>(p_.short_columns + entry_));
      columns_.at[0] = static_cast<I>(codes.x);
      columns_.at[1] = static_cast<I>(codes.y);
    } else {
      columns_ = load(p_.a.columns, entry_);
    }
  }

  __device__ void decode_columns() {
    const ShortQuad codes{static_cast<unsigned>(columns_.at[0]), static_cast<unsigned>(columns_.at[1])};
#pragma unroll
    for (int k = 0; k < kQuadEntries; ++k) {
      const auto code = static_cast<int>(element_of(codes, k));
      const int column = from_lane(window_, code >> kWindowLog2) + code;
      // The entries of other tiles may decode to any column, so those are kept inside x.
      columns_.at[k] = min(column, p_.last_column);
    }
  }

  const Product<V, I>& p_;
  /// Less the bits that name it in a short column.
  int window_;
  I last_;
  I entry_;
  Quad<I> columns_{};
  Quad<V> values_;
  Quad<V> gathered_;
};

/// The offsets of one row for each lane.
template <class I>
struct RowOffsets {
  /// Past the tile's end, lanes repeat its last row.
  __device__ RowOffsets(const WarpTiling<I>& tiling, const WarpTile<I>& tile, int first_row) {
    const I* const offsets =
        tiling.row_offsets + (tile.first_row + min(first_row + lane_id(), tile.rows - 1));
    begin = load_constant(offsets);
    end = load_constant(offsets + 1);
  }

  I begin;
  I end;
};

/// The part of a lane's row that lies in the tile, counted from the start of a chunk.
struct RowInChunk {
  template <class I>
  __device__ RowInChunk(const RowOffsets<I>& offsets, int base, const WarpTile<I>& tile, int first_row,
                        int chunk)
      : begin(static_cast<int>(max(offsets.begin - base - tile.origin, I{tile.begin})) - chunk),
        end(static_cast<int>(min(offsets.end - base - tile.origin, I{tile.end})) - chunk),
        ends_here(first_row + lane_id() < tile.rows && end <= kChunkEntries) {}

  /// Adds to the lanes that have the start of a row at each place in their quads.
  __device__ void flag_starts(Quad<unsigned>& starts) const {
    const unsigned lane = static_cast<unsigned>(begin) < kChunkEntries ? 1U << (begin >> 2) : 0;
#pragma unroll
    for (int k = 0; k < kQuadEntries; ++k)
      starts.at[k] |= __reduce_or_sync(kAllLanes, (begin & (kQuadEntries - 1)) == k ? lane : 0);
  }

  template <class V>
  __device__ V sum(const Quad<V>& running, const QuadScan<V>& scan) const {
    const int lane = (end - 1) >> 2;
    V last = from_lane(running.at[0], lane);
#pragma unroll
    for (int k = 1; k < kQuadEntries; ++k) {
      const V candidate = from_lane(running.at[k], lane);
      if (((end - 1) & (kQuadEntries - 1)) == k) last = candidate;
    }
    const V sum = scan.finish_row(lane, last, begin < lane * kQuadEntries);
    return begin < end ? sum : V{};
  }

  int begin;
  int end;
  bool ends_here;
};

template <Columns kColumns, bool kIsAligned, class V, class I>
__device__ void sum_tile(const Product<V, I>& p, std::int64_t index, const WarpTile<I>& tile, int window,
                         const Epilogue<V>& epilogue) {
  RowOffsets<I> offsets(p.tiling, tile, 0);
  tile.prefetch_rows(p.tiling.row_offsets);
  QuadLoader<V, I, kColumns, kIsAligned> loader(p, tile, window);
  QuadScan<V> scan;
  // What a chunk has loaded is used at the end of an iteration. At the start of the next, the assembler would
  // delay that use until after the next loads, and then wait for those too.
  Quad<V> running = loader.products();
  RowInChunk mine(offsets, p.a.base, tile, 0, 0);

#pragma unroll 1
  for (int chunk = 0, row = 0; row < tile.rows; chunk += kChunkEntries) {
    const auto rows_from = [&](int first) {
      return RowInChunk(RowOffsets<I>(p.tiling, tile, first), p.a.base, tile, first, chunk);
    };
    loader.load_factors();
    send_loads_first();

    // The lanes take 32 rows at a time, until one of them reaches beyond the chunk.
    Quad<unsigned> starts{};
    mine.flag_starts(starts);
    int ending = __popc(__ballot_sync(kAllLanes, mine.ends_here));
    int next_row = row + ending;
#pragma unroll 1
    for (; ending == kWarpSize; next_row += ending) {
      const RowInChunk later = rows_from(next_row);
      later.flag_starts(starts);
      ending = __popc(__ballot_sync(kAllLanes, later.ends_here));
    }
    offsets = RowOffsets<I>(p.tiling, tile, next_row);

#pragma unroll
    for (int k = 1; k < kQuadEntries; ++k) {
      if ((starts.at[k] >> lane_id() & 1) == 0) running.at[k] = running.at[k - 1] + running.at[k];
    }
    scan.add_chunk(running.at[3], starts.at[0] | starts.at[1] | starts.at[2] | starts.at[3]);

#pragma unroll 1
    while (row < next_row) {
      const V sum = mine.sum(running, scan);
      if (mine.ends_here && row + lane_id() < tile.complete_rows) {
        epilogue.apply(sum, p.y + (tile.first_row + row + lane_id()));
      } else if (mine.ends_here) {
        p.carry_outs.sums[index] = sum;
      }
      row = min(row + kWarpSize, next_row);
      if (row < next_row) mine = rows_from(row);
    }
    running = loader.products();
    mine = RowInChunk(offsets, p.a.base, tile, row, chunk + kChunkEntries);
  }
}

template <Columns kColumns, class V, class I>
__device__ void take_tile(const Product<V, I>& p, std::int64_t index, const Epilogue<V>& epilogue) {
  const int window =
      kColumns == Columns::shortened ? load_once(p.windows + index * kWarpSize + lane_id()) : -1;
  const WarpTile<I> tile = p.coordinates != nullptr
                               ? WarpTile<I>(p.coordinates[index], p.coordinates[index + 1])
                               : p.tiling.find_tile(index);
  if (lane_id() == 0 && p.carry_outs.tiles > 0)
    p.carry_outs.rows[index] = tile.rows > tile.complete_rows ? tile.first_row + tile.complete_rows : -1;
  if (tile.rows == 0) return;
  const bool has_short_columns = kColumns == Columns::shortened;
  if (last_quad_of(tile) < p.aligned_end && (!has_short_columns || __all_sync(kAllLanes, window >= 0))) {
    sum_tile<kColumns, true>(p, index, tile, window, epilogue);
  } else {
    sum_tile<has_short_columns ? Columns::plain : kColumns, false>(p, index, tile, window, epilogue);
  }
}

/// With popular columns, one block stays on each SM. Otherwise blocks are small, and only the number of
/// resident warps bounds the registers.
template <class V, class I, Columns kColumns>
__global__ void __launch_bounds__(kWarpSize* kResidentWarps<V>, 1)
    spmv_tiles(const __grid_constant__ Product<V, I> p) {
  await_previous_kernel();
  const Epilogue<V> epilogue = p.scaling.get();
  if (epilogue.changes_nothing()) return;
  if constexpr (kColumns == Columns::popular) {
#pragma unroll 8
    for (int k = threadIdx.x; k < p.popular_count; k += kResidentWarps<V> * kWarpSize)
      shared_memory<V>()[k] = p.popular_x[k];
    __syncthreads();
    // A block's tiles lie far apart, so that a slow part of the matrix is shared among the SMs.
#pragma unroll 1
    for (std::int64_t index = uniform_warp_id() * gridDim.x + blockIdx.x; index < p.tiling.count;
         index += gridDim.x * kResidentWarps<V>)
      take_tile<kColumns>(p, index, epilogue);
  } else if (const std::int64_t index = warp_in_grid(); index < p.tiling.count) {
    take_tile<kColumns>(p, index, epilogue);
  }
}

template <class V, class I>
void launch_with_popular_columns(const Executor& executor, Product<V, I> product,
                                 const PopularColumns<I>& popular) {
  const Scratch<V> packed(executor, popular.listed.size());
  for_each(executor, packed.size(),
           [from = product.x + product.a.base, listed = popular.listed.data(),
            to = packed.data()] __device__(std::int64_t k) { to[k] = from[listed[k]]; });
  product.a.columns = popular.columns.data();
  product.popular_x = packed.data();
  product.popular_count = static_cast<int>(packed.size());
  launch(executor, spmv_tiles<V, I, Columns::popular>,
         {.blocks = executor.properties().sm_count,
          .threads = kResidentWarps<V> * kWarpSize,
          .shared_bytes = packed.size() * sizeof(V),
          .dependent_launch = true},
         product);
}

}  // namespace

template <class T, class I>
void spmv_merge_path(const Executor& executor, const SparseOperand<T, I>& a, const SpmvAnalysis<T, I>* plan,
                     const T* x, T* y, const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  const CsrView<T, I>& stored = a.stored;
  const WarpTiling<I> tiling = plan != nullptr ? plan->tiles.tiling : spmv_tiling(executor, stored);
  const bool has_carry_outs = plan != nullptr ? plan->tiles.has_split_rows : tiling.count > 1;
  const CarryOutBuffer<V> carry_outs(executor, has_carry_outs ? tiling.count : 0, 1);
  const bool is_aligned = is_quad_aligned(stored.column_indices) && is_quad_aligned(stored.values);
  Product<V, I> product{tiling,
                        plan != nullptr ? plan->tiles.coordinates.data() : nullptr,
                        entries_of(a),
                        static_cast<I>(stored.nnz),
                        static_cast<I>(is_aligned ? stored.nnz & -kQuadEntries : 0),
                        on_device(x) - stored.base,
                        is_aligned_to_size(x),
                        on_device(y),
                        carry_outs.carry_outs(),
                        on_device(scaling)};
  product.has_equal_values = plan != nullptr && plan->has_equal_values;
  const Grid grid{
      .blocks = ceil_div(tiling.count, kThreads / kWarpSize), .threads = kThreads, .dependent_launch = true};
  if (plan != nullptr && plan->popular_columns) {
    launch_with_popular_columns(executor, product, *plan->popular_columns);
  } else if (plan != nullptr && plan->short_columns) {
    product.windows = plan->short_columns->windows.data();
    product.short_columns = plan->short_columns->codes.data();
    product.last_column = static_cast<int>(stored.cols - 1 + stored.base);
    launch(executor, spmv_tiles<V, I, Columns::shortened>, grid, product);
  } else {
    launch(executor, spmv_tiles<V, I, Columns::plain>, grid, product);
  }
  if (has_carry_outs) carry_outs.add_to(executor, {on_device(y), 1, 1}, on_device(scaling));
}

#define INSTANTIATE(T, I)                                                                               \
  template void spmv_merge_path(const Executor&, const SparseOperand<T, I>&, const SpmvAnalysis<T, I>*, \
                                const T*, T*, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
