// A block row's columns are the union of its rows' columns, divided by the block width. The values are then
// built a tile of blocks at a time, so that the output, which is mostly zeros, is written once.
#include "cuda/blocks_small.hpp"
#include "cuda/sortedness.hpp"
#include "cuda/staging.cuh"
#include "cuda/tiles.cuh"
#include "cuda/unions/sources.cuh"

namespace gossamer::cuda {
namespace {

constexpr int kThreads = 128;
// Small enough for a multiprocessor to hold all the blocks that it has threads for.
constexpr int kStagedBytes = 8 << 10;
constexpr int kMostBlocksInTile = 1024;

template <class I>
RowUnions<I> unions_of(const Pattern<I>& a, BlockShape block) {
  return {.rows = (a.rows - 1) / block.rows + 1,
          .cols = (a.cols - 1) / block.cols + 1,
          .terms = {{.source = a, .group = block.rows}},
          .term_count = 1,
          .column_divisor = Divisor(block.cols)};
}

template <class V, class I>
struct Conversion {
  Pattern<I> a;
  const V* a_values;
  Pattern<I> blocks;
  V* values;
  BlockShape block;
  Divisor block_rows;
  std::int64_t row_step;  ///< within a block
  std::int64_t column_step;
  const unsigned long long* descents;

  __host__ __device__ std::int64_t block_size() const { return block.rows * block.cols; }
};

/// Copies the entries of one sorted row that fall in one block, which lies `share` of the way along its block
/// row.
template <class Offset, class V, class I>
__device__ void copy_slice(const Conversion<V, I>& job, I row, I first_column, float share, V* cells) {
  const Range<I> range = row_range(job.a, row);
  if (range.size() == 0) return;
  const I* columns = job.a.column_indices + range.begin;
  // Where rows have the same blocks, as in a finite-element matrix, the share tells the place.
  I entry = min(static_cast<I>(share * static_cast<float>(range.size()) + 0.5F), range.size() - 1);
  const I here = load_constant(columns + entry);
  const I before = entry > 0 ? load_constant(columns + entry - 1) : -1;
  if (here < first_column || before >= first_column) {
    entry = lower_bound(columns, here < first_column ? entry + 1 : 0,
                        here < first_column ? range.size() : entry - 1, first_column);
  }
  const auto width = static_cast<I>(min(job.block.cols, job.a.cols));
  I previous = -1;
  V sum{};
#pragma unroll 1
  for (; entry < range.size(); ++entry) {
    const I column = load_constant(columns + entry) - first_column;
    if (column >= width) break;
    const V value = load_constant(job.a_values + range.begin + entry);
    sum = column == previous ? sum + value : value;
    cells[static_cast<Offset>(column) * static_cast<Offset>(job.column_step)] = sum;
    previous = column;
  }
}

/// Threads share out a tile's blocks, or the rows of each where blocks are few. Unsorted input is only
/// cleared.
template <class V, class I, bool kStaged>
__global__ void __launch_bounds__(kThreads) build_blocks(Conversion<V, I> job, Tiling<I> tiling) {
  using Offset = std::conditional_t<kStaged, int, std::int64_t>;
  __shared__ LocalOffset offsets[kMostBlocksInTile + 2];
  const Tile<I> tile = find_tile(tiling, blockIdx.x);
  if (tile.entries == 0) return;
  V* output = job.values + tile.first_entry * job.block_size();
  V* target = kStaged ? shared_memory<V>() : output;
  const auto block_size = static_cast<Offset>(job.block_size());
  const Offset size = tile.entries * block_size;
  const I* block_columns = job.blocks.column_indices + tile.first_entry;
  stage_offsets<kThreads>(tiling, tile, offsets);
  if constexpr (kStaged) {
    for (int k = threadIdx.x; k * kVectorBytes < size * static_cast<int>(sizeof(V)); k += kThreads)
      shared_memory<uint4>()[k] = {};
  } else {
    for (Offset k = threadIdx.x; k < size; k += kThreads) target[k] = V{};
  }
  const int blocks = *job.descents == 0 ? tile.entries : 0;
  __syncthreads();

  const int sharers_log2 = max(__clz(tile.entries - 1) - __clz(kThreads - 1), 0);
#pragma unroll 1
  for (int block = threadIdx.x >> sharers_log2; block < blocks; block += kThreads >> sharers_log2) {
    const auto first_column =
        static_cast<I>((block_columns[block] - job.blocks.base) * job.block.cols) + job.a.base;
    const I block_row = tile.first_row + row_holding(tile, offsets, block);
    const Range<I> siblings = row_range(job.blocks, block_row);
    const float share = __fdividef(static_cast<float>(tile.first_entry + block - siblings.begin),
                                   static_cast<float>(siblings.size()));
    const auto first_row = static_cast<I>(block_row * job.block.rows);
    const auto rows = static_cast<Offset>(min(job.block.rows, job.a.rows - first_row));
#pragma unroll 1
    for (Offset row = threadIdx.x & ((1 << sharers_log2) - 1); row < rows; row += 1 << sharers_log2) {
      copy_slice<Offset>(job, first_row + static_cast<I>(row), first_column, share,
                         target + block * block_size + row * static_cast<Offset>(job.row_step));
    }
  }
  if constexpr (kStaged) {
    __syncthreads();
    // A sector written in two halves is slow, so warps start at aligned addresses.
    const int lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(output) / sizeof(V)) & (kWarpSize - 1);
    const int first = static_cast<int>(threadIdx.x) - lead;
    if (first >= 0 && first < size) store_once(output + first, target[first]);
#pragma unroll 4
    for (int k = first + kThreads; k < size; k += kThreads) store_once(output + k, target[k]);
  }
}

/// A warp adds a row's entries to the cleared blocks, with duplicates taking turns.
template <class V, class I>
__global__ void __launch_bounds__(kBlockThreads) scatter_unsorted(Conversion<V, I> job, Divisor block_cols) {
  await_previous_kernel();
  if (*job.descents == 0) return;
  for (std::int64_t row = thread_in_grid() / kWarpSize; row < job.a.rows;
       row += threads_in_grid() / kWarpSize) {
    const I block_row = divide(static_cast<I>(row), job.block_rows);
    const Range<I> blocks = row_range(job.blocks, block_row);
    const Range<I> entries = row_range(job.a, static_cast<I>(row));
    for (std::int64_t first = entries.begin; first < entries.end; first += kWarpSize) {
      const bool exists = first + lane_id() < entries.end;
      const I column = exists ? job.a.column_indices[first + lane_id()] - job.a.base : -1;
      V* cell = nullptr;
      if (exists) {
        const I block_column = divide(column, block_cols);
        const I block =
            lower_bound(job.blocks.column_indices, blocks.begin, blocks.end, block_column + job.blocks.base);
        cell = job.values + block * job.block_size() + (row - block_row * job.block.rows) * job.row_step +
               (column - block_column * job.block.cols) * job.column_step;
      }
      const int rank = rank_among(__match_any_sync(kAllLanes, column));
      const int last_turn = __reduce_max_sync(kAllLanes, exists ? rank : 0);
      for (int turn = 0; turn <= last_turn; ++turn) {
        if (exists && rank == turn) *cell = *cell + job.a_values[first + lane_id()];
        __syncwarp();
      }
    }
  }
}

}  // namespace

template <class I>
std::int64_t count_blocks(const Executor& executor, const Pattern<I>& a, BlockShape block,
                          const OffsetsOutput<I>& blocks) {
  if (suits_small_conversion(a, block)) return count_small_conversion(executor, a, block, blocks);
  return count_unions(executor, unions_of(a, block), blocks);
}

template <class T, class I>
void fill_blocks(const Executor& executor, const CsrView<T, I>& a, BlockShape block, Layout layout,
                 const EntriesOutput<T, I>& blocks) {
  using V = OnDevice<T>;
  const Pattern<I> pattern = detail::pattern_of(a);
  if (suits_small_conversion(pattern, block))
    return fill_small_conversion(executor, a, block, layout, blocks);
  const Scratch<unsigned long long> descents(executor, 1);
  executor.set_bytes(descents.data(), 0, sizeof(unsigned long long));
  count_order_faults(executor, pattern, RowOrder::ascending, descents.data());

  const RowUnions<I> unions = unions_of(pattern, block);
  const Pattern<I> result{unions.rows,        unions.cols,           blocks.nnz,
                          blocks.row_offsets, blocks.column_indices, blocks.base};
  fill_union_columns(executor, unions, result, blocks.column_indices);

  const bool row_major = layout == Layout::row_major;
  const Conversion<V, I> job{pattern,
                             on_device(a.values),
                             result,
                             on_device(blocks.values),
                             block,
                             Divisor(block.rows),
                             row_major ? block.cols : 1,
                             row_major ? 1 : block.rows,
                             descents.data()};
  const std::int64_t blocks_staged = kStagedBytes / sizeof(V) / job.block_size();
  const int stride =
      stride_to_fill_card(executor, result.rows + result.nnz, 32,
                          static_cast<int>(std::clamp<std::int64_t>(blocks_staged, 1, kMostBlocksInTile)));
  const Tiles<I> tiles(executor, result, stride, 0);
  const bool staged = blocks_staged > 0;
  launch(executor, staged ? build_blocks<V, I, true> : build_blocks<V, I, false>,
         {.blocks = tiles.count(),
          .threads = kThreads,
          .shared_bytes =
              staged ? static_cast<std::size_t>(staging_bytes<V>(stride * static_cast<int>(job.block_size())))
                     : 0,
          .overlaps_previous = true},
         job, tiles.tiling());
  launch_resident(executor, scatter_unsorted<V, I>,
                  {.blocks = divide_up(a.rows, kBlockWarps), .overlaps_previous = true}, job,
                  unions.column_divisor);
}

#define STAMP(I) \
  template std::int64_t count_blocks(const Executor&, const Pattern<I>&, BlockShape, const OffsetsOutput<I>&);
GOSSAMER_FOR_EACH_INDEX(STAMP)
#undef STAMP

#define STAMP(T, I)                                                                    \
  template void fill_blocks(const Executor&, const CsrView<T, I>&, BlockShape, Layout, \
                            const EntriesOutput<T, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(STAMP)

}  // namespace gossamer::cuda
