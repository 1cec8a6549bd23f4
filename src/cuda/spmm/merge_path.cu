// A block takes one tile of A and one pass over B's columns.
#include <bit>

#include "cuda/common/divisor.hpp"
#include "cuda/common/entries.cuh"
#include "cuda/spmm/kernels.hpp"
#include "cuda/spmm/tile_loop.cuh"
#include "cuda/spmm/tuning.hpp"

namespace gossamer::cuda {
namespace {

template <class V, class I>
struct Product {
  Tiling<I> tiling;
  Divisor tile_count;
  Entries<V, I> a;
  LaneLayout<V> layouts[3];  ///< for a full pass, for the last, and for B's columns in place
  const int* in_place;
  DenseOutput<V> c;
  bool c_has_vector_rows;
  int width;
  int pass_width;
  /// Writing a sector in two halves is slow. So this many rows of a column-major C, an odd number or 0, are
  /// transposed through shared memory.
  int transposed_rows;
  CarryOuts<V> carry_outs;
  DeviceScaling<V> scaling;

  __host__ __device__ int transposed_bytes() const {
    return async_copy_bytes<V>(transposed_rows * min(pass_width, width));
  }
  __host__ __device__ int value_bytes() const {
    return async_copy_bytes<V>(tiling.stride + kLongestUnsplitTileRow);
  }
  __host__ __device__ int column_bytes() const {
    return async_copy_bytes<I>(tiling.stride + kLongestUnsplitTileRow);
  }
  std::size_t shared_bytes() const {
    return transposed_bytes() + value_bytes() + column_bytes() +
           (tiling.stride + tiling.row_multiple + 1) * sizeof(LocalOffset);
  }
};

template <class V, class I>
__device__ SparseTile<V, I> load_tile(const Product<V, I>& product, const Tile<I>& tile, int index) {
  char* value_buffer = shared_memory() + product.transposed_bytes();
  char* column_buffer = value_buffer + product.value_bytes();
  auto* offsets = reinterpret_cast<LocalOffset*>(column_buffer + product.column_bytes());
  const I* columns = start_async_copy(product.a.columns + tile.first_entry, tile.entries, column_buffer);
  const V* values = start_async_copy(product.a.values + tile.first_entry, tile.entries, value_buffer);
  load_tile_offsets<kTileThreads>(product.tiling, tile, offsets);
  if (threadIdx.x == 0) product.carry_outs.rows[index] = tile.partial_row();
  finish_async_copies();
  return {tile, values, columns, offsets, product.a.conjugated};
}

/// Takes a row's sums to C, or to the tile's carry-out.
template <class V, class I, bool kTransposed>
struct Delivery {
  const Product<V, I>& product;
  int tile_index;
  int first_column;

  /// Without the transposition, a warp's rows should make up whole sectors of a column-major C.
  __device__ int lead(const Tile<I>& tile) const {
    constexpr int kPerSector = kSectorBytes / sizeof(V);
    return !kTransposed && product.c.row_stride == 1 ? static_cast<int>(tile.first_row) & (kPerSector - 1)
                                                     : 0;
  }

  template <class Lane>
  __device__ void deliver(const Lane& fragment, const typename Lane::Values& sums, const Tile<I>& tile,
                          int row) const {
    if (row >= tile.complete_rows) {
      fragment.copy(sums, product.carry_outs.sums + std::int64_t{tile_index} * product.width, 1);
    } else if constexpr (kTransposed) {
      fragment.copy(sums, shared_memory<V>() + (row - first_column * product.transposed_rows),
                    product.transposed_rows);
    } else {
      fragment.store(sums, product.scaling.get(), product.c, product.c_has_vector_rows, tile.first_row + row);
    }
  }

  __device__ void write_transposed(const Tile<I>& tile, int end_column) const {
    const Epilogue<V> epilogue = product.scaling.get();
    const int lanes_log2 = min(kWarpSize - __clz(max(tile.complete_rows - 1, 0)), kWarpSizeLog2);
    const int columns_at_once = kTileThreads >> lanes_log2;
    __syncthreads();
#pragma unroll 1
    for (int row = lane_id() & ((1 << lanes_log2) - 1); row < tile.complete_rows; row += kWarpSize) {
      const int first = threadIdx.x >> lanes_log2;
      V* place = product.c.at(tile.first_row + row, first_column + first);
#pragma unroll 4
      for (int column = first; column < end_column - first_column; column += columns_at_once) {
        epilogue.apply(shared_memory<V>()[column * product.transposed_rows + row], place);
        place += columns_at_once * product.c.column_stride;
      }
    }
    __syncthreads();
  }
};

template <class V, class I, bool kTransposed, bool kOnlyVectors = false>
__global__ void __launch_bounds__(kTileThreads, kResidentTileBlocks<V>)
    spmm_tiles(const __grid_constant__ Product<V, I> product) {
  const int pass = divide(static_cast<int>(blockIdx.x), product.tile_count);
  const int index = blockIdx.x - pass * static_cast<int>(product.tiling.count);
  const Tile<I> tile = find_tile(product.tiling, index);
  if (product.scaling.get().changes_nothing()) return;
  const SparseTile<V, I> sparse = load_tile(product, tile, index);
  if (sparse.tile.rows == 0) return;
  const int first_column = pass * product.pass_width;
  const int end_column = min(first_column + product.pass_width, product.width);
  const bool in_place =
      !kTransposed && !kOnlyVectors && product.in_place != nullptr && *product.in_place != 0;
  const LaneLayout<V>& layout = product.layouts[in_place ? 2 : end_column == product.width ? 1 : 0];
  const Delivery<V, I, kTransposed> delivery{product, index, first_column};
  if constexpr (kTransposed) {
#pragma unroll 1
    for (int first = 0; first < sparse.tile.rows; first += product.transposed_rows - 1) {
      const SparseTile<V, I> part = sparse.part(first, product.transposed_rows - 1);
      multiply_tile<kOnlyVectors>(layout, part, first_column, end_column, delivery);
      delivery.write_transposed(part.tile, end_column);
    }
  } else {
    multiply_tile<kOnlyVectors>(layout, sparse, first_column, end_column, delivery);
  }
}

/// Lanes along B's rows. The layout depends on the width alone, so that alignment cannot change a sum.
template <class T>
LaneLayout<OnDevice<T>> along_rows(const DenseRows<T>& b, int base, std::int64_t width) {
  const auto panel_bytes =
      std::max<std::uint64_t>(std::bit_ceil(static_cast<std::uint64_t>(width) * sizeof(T)), kVectorBytes);
  // Rows that are read an element at a time need 16 lanes for a load to cover a good part of a cache line.
  const bool by_elements = !b.vectors && b.view.cols * sizeof(T) % kVectorBytes != 0;
  const bool wide = panel_bytes >= (by_elements ? 2 : 1) * kNarrowestWidePanel;
  return {input_of(b.view, base), std::countr_zero(panel_bytes / (wide ? 2 * kVectorBytes : kVectorBytes)),
          wide, b.vectors};
}

/// A thread per row and four columns at a time, with neighbouring threads down B's columns.
template <class T>
LaneLayout<OnDevice<T>> down_columns(const DenseView<const T>& b, int base) {
  return {input_of(b, base), 0, sizeof(T) > 4 && b.cols * sizeof(T) > kVectorBytes, false};
}

/// The share of the product that one block takes.
struct BlockShare {
  int stride;
  int pass_width;
  int transposed_rows;
};

/// Tiles that start at a multiple of this many rows write whole sectors of a column-major C, and leave no
/// warp idle.
template <class T, class I>
int row_multiple_for(const CsrView<T, I>& a, const DenseView<T>& c) {
  const auto within_reach = static_cast<std::uint64_t>(kLongestUnsplitTileRow * a.rows / (a.rows + a.nnz));
  const auto rows =
      static_cast<int>(std::bit_floor(std::clamp<std::uint64_t>(within_reach, 1, kMaxRowMultiple)));
  return c.column_stride == 1 || rows >= kMinTransposedRowMultiple ? rows : 1;
}

template <class T, class I>
BlockShare choose_share(const Executor& executor, const CsrView<T, I>& a, const DenseView<T>& c,
                        bool may_read_in_place) {
  const std::int64_t items = a.rows + a.nnz;
  const std::int64_t row_bytes = c.cols * std::int64_t{sizeof(T)};
  const auto all_items = [&](int pass_bytes) { return items * ceil_div(row_bytes, pass_bytes); };
  // At other widths, narrow passes would read the cache lines between them twice.
  const bool splits_evenly = row_bytes % (kWidestPanelBytes / 2) == 0;
  const bool narrow = !may_read_in_place && splits_evenly && a.nnz < kLongTileMeanRow * a.rows &&
                      a.nnz >= kShortTileMeanRow * a.rows;
  int pass_bytes = narrow ? kWidestPanelBytes / 2 : kWidestPanelBytes;
  while (pass_bytes > kNarrowestPassBytes &&
         all_items(pass_bytes) < kSmallTile * kTilesPerSm * executor.properties().sm_count)
    pass_bytes /= 2;
  const int pass_width = pass_bytes / static_cast<int>(sizeof(T));

  const int entry_bytes = std::max<int>(12, sizeof(T) + sizeof(I));
  const int longest =
      stride_to_fill_device(executor, all_items(pass_bytes), kShortestTileStride,
                            (may_read_in_place ? kTileSharedBytesInPlace : kTileSharedBytes) / entry_bytes);
  if (may_read_in_place) return {longest, pass_width, 0};
  const std::int64_t row_bytes_in_pass = std::min<std::int64_t>(pass_bytes, row_bytes);
  const std::int64_t max_rows = kTileOutputBytesOfC / row_bytes_in_pass;
  // With narrow rows, a warp takes enough of them to write whole sectors by itself.
  const bool transposed = c.column_stride != 1 && row_bytes > kNarrowestPassBytes / 2;
  std::int64_t wanted = max_rows * items / a.rows;
  // Short rows share little of B, and need L1 for their loads in flight. So the transposed rows of C count
  // towards the limit on shared memory too.
  if (transposed && a.nnz < kLongTileMeanRow * a.rows)
    wanted = std::min(wanted, kTileSharedBytes * items / (items * entry_bytes + a.rows * row_bytes_in_pass));
  const auto stride = static_cast<int>(std::clamp<std::int64_t>(wanted, kShortestTileStride, longest));
  if (!transposed) return {stride, pass_width, 0};
  // A little more than the mean, so that most tiles are transposed in one go.
  const std::int64_t rows =
      std::min(stride * a.rows / items * 9 / 8 + 1 + row_multiple_for(a, c), max_rows * 3 / 2);
  return {stride, pass_width, static_cast<int>(ceil_div(rows, 2) * 2 + 1)};
}

}  // namespace

template <class T, class I>
void multiply_tiles(const Executor& executor, const SparseOperand<T, I>& a, const DenseRows<T>& b,
                    const InPlaceColumns<T>& alternative, const DenseView<T>& c, const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  const BlockShare share = choose_share(executor, a.stored, c, alternative.chosen != nullptr);
  const std::int64_t passes = ceil_div(c.cols, share.pass_width);
  // Unless C is transposed, a warp needs four rows or more to write whole sectors of its columns.
  const std::int64_t widest_panel = c.column_stride == 1 || share.transposed_rows > 0
                                        ? share.pass_width
                                        : std::min(share.pass_width, kWarpSize);
  const Tiles<I> tiles(executor, detail::pattern_of(a.stored), share.stride, kLongestUnsplitTileRow,
                       row_multiple_for(a.stored, c));
  const CarryOutBuffer<V> carry_outs(executor, tiles.count(), c.cols);
  const Product<V, I> product{
      tiles.tiling(),
      Divisor(tiles.count()),
      entries_of(a),
      {along_rows(b, a.stored.base, widest_panel),
       along_rows(b, a.stored.base, std::min(c.cols - (passes - 1) * share.pass_width, widest_panel)),
       down_columns(alternative.view, a.stored.base)},
      alternative.chosen,
      {on_device(c.data), c.row_stride, c.column_stride},
      has_vector_rows(c, c.cols),
      static_cast<int>(c.cols),
      share.pass_width,
      share.transposed_rows,
      carry_outs.carry_outs(),
      on_device(scaling)};
  // Floats spill registers if their kernel can also read B an element at a time.
  const bool only_vectors = b.vectors && alternative.chosen == nullptr;
  launch(executor,
         share.transposed_rows > 0 ? spmm_tiles<V, I, true>
         : only_vectors            ? spmm_tiles<V, I, false, sizeof(V) == 4>
                                   : spmm_tiles<V, I, false>,
         {.blocks = tiles.count() * passes,
          .threads = kTileThreads,
          .shared_bytes = product.shared_bytes(),
          .dependent_launch = true},
         product);
  carry_outs.add_to(executor, product.c, product.scaling);
}

#define INSTANTIATE(T, I)                                                                        \
  template void multiply_tiles(const Executor&, const SparseOperand<T, I>&, const DenseRows<T>&, \
                               const InPlaceColumns<T>&, const DenseView<T>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
