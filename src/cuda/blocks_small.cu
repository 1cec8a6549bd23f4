// A thread block takes a block row from start to end, with a bitmap of its block columns.
#include "cuda/blocks_small.hpp"

#include "cuda/primitives.hpp"
#include "cuda/unions/sources.cuh"

namespace gossamer::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kWordBits = 32;
// These also bound the time that one long row can take.
constexpr int kLongestSide = 1 << 13;
constexpr int kLongestBlockSide = 32;
constexpr int kWords = kLongestSide / kWordBits;

template <class I>
struct BlockRows {
  Pattern<I> a;
  int height;
  Divisor width;

  Grid grid() const {
    return {.blocks = divide_up(a.rows, height), .threads = kThreads, .overlaps_previous = true};
  }
  __device__ int first_row() const { return static_cast<int>(blockIdx.x) * height; }
  __device__ int end_row() const { return min(first_row() + height, static_cast<int>(a.rows)); }
  __device__ int column(I entry) const {
    return static_cast<int>(load_constant(a.column_indices + entry) - a.base);
  }
};

/// The block columns of this thread block's row. It lies in shared memory.
struct BlockColumns {
  unsigned bits[kWords];
  int before[kWords + 1];

  template <class I>
  __device__ void find(const BlockRows<I>& rows) {
    for (int word = threadIdx.x; word < kWords; word += kThreads) bits[word] = 0;
    const I begin = rows.a.row_offsets[rows.first_row()] - rows.a.base;
    const I end = rows.a.row_offsets[rows.end_row()] - rows.a.base;
    __syncthreads();
#pragma unroll 4
    for (I entry = begin + threadIdx.x; entry < end; entry += kThreads) {
      const int column = divide(rows.column(entry), rows.width);
      atomicOr(bits + column / kWordBits, 1U << column % kWordBits);
    }
    __syncthreads();
    if (warp_id() == 0) {
      int sum = 0;
      for (int word = lane_id(); word < kWords; word += kWarpSize) {
        const int through = sum + inclusive_sum(__popc(bits[word]));
        before[word] = through - __popc(bits[word]);
        sum = from_lane(through, kWarpSize - 1);
      }
      before[kWords] = sum;
    }
    __syncthreads();
  }

  __device__ int count() const {
    return before[kWords];
  }
  __device__ int rank_of(int column) const {
    return before[column / kWordBits] + __popc(bits[column / kWordBits] & ((1U << column % kWordBits) - 1));
  }
};

template <class I>
__global__ void __launch_bounds__(kThreads) count_block_columns(BlockRows<I> rows, I* counts) {
  __shared__ BlockColumns columns;
  await_previous_kernel();
  columns.find(rows);
  if (threadIdx.x == 0) counts[blockIdx.x] = columns.count();
}

/// The warp adds a row's entries to their cleared cells, with duplicates taking turns. While the row ascends,
/// a cell's first value is stored without waiting to read the cell.
template <class V, class I, class FindCell>
__device__ void scatter_row(const BlockRows<I>& rows, const V* values, int row, FindCell find_cell) {
  const Range<I> entries = row_range(rows.a, static_cast<I>(row));
  int highest = -1;
#pragma unroll 1
  for (I entry = entries.begin + lane_id(); entry - lane_id() < entries.end; entry += kWarpSize) {
    const bool exists = entry < entries.end;
    const int column = exists ? rows.column(entry) : -1;
    const V value = exists ? load_constant(values + entry) : V{};
    V* const cell = exists ? find_cell(column) : nullptr;
    const int rank = rank_among(__match_any_sync(kAllLanes, column));
    const int last_turn = __reduce_max_sync(kAllLanes, exists ? rank : 0);
    for (int turn = 0; turn <= last_turn; ++turn) {
      if (exists && rank == turn) *cell = turn == 0 && column > highest ? value : *cell + value;
      __syncwarp();
    }
    highest = max(highest, __reduce_max_sync(kAllLanes, column));
  }
}

template <class V, class I>
__global__ void __launch_bounds__(kThreads)
    build_block_row(BlockRows<I> rows, const V* values, bool row_major, EntriesOutput<V, I> blocks) {
  __shared__ BlockColumns columns;
  await_previous_kernel();
  const I first_block = blocks.row_offsets[blockIdx.x] - blocks.base;
  columns.find(rows);
  for (int word = threadIdx.x; word < kWords; word += kThreads) {
    I* next = blocks.column_indices + first_block + columns.before[word];
    for (unsigned bits = columns.bits[word]; bits != 0; ++next)
      *next = word * kWordBits + take_lowest(bits) + blocks.base;
  }
  const auto width = static_cast<int>(rows.width.value);
  const int block_size = rows.height * width;
  V* const cells = blocks.values + std::int64_t{first_block} * block_size;
  for (int cell = threadIdx.x; cell < columns.count() * block_size; cell += kThreads) cells[cell] = V{};
  __syncthreads();
  for (int row = warp_id(); rows.first_row() + row < rows.end_row(); row += kThreads / kWarpSize) {
    scatter_row(rows, values, rows.first_row() + row, [&](int column) {
      const int block_column = divide(column, rows.width);
      const int within = column - block_column * width;
      return cells + columns.rank_of(block_column) * block_size +
             (row_major ? row * width + within : within * rows.height + row);
    });
  }
}

template <class I>
BlockRows<I> block_rows_of(const Pattern<I>& a, BlockShape block) {
  return {a, static_cast<int>(block.rows), Divisor(block.cols)};
}

}  // namespace

template <class I>
bool suits_small_conversion(const Pattern<I>& a, BlockShape block) {
  // With millions, building the blocks in shared memory is faster.
  constexpr std::int64_t kMostEntries = 1 << 19;
  return a.nnz <= kMostEntries && std::max(a.rows, a.cols) <= kLongestSide &&
         std::max(block.rows, block.cols) <= kLongestBlockSide;
}

template <class I>
std::int64_t count_small_conversion(const Executor& executor, const Pattern<I>& a, BlockShape block,
                                    const OffsetsOutput<I>& blocks) {
  const BlockRows<I> rows = block_rows_of(a, block);
  launch(executor, count_block_columns<I>, rows.grid(), rows, blocks.row_offsets);
  return counts_to_offsets(executor, blocks.row_offsets, rows.grid().blocks, blocks.base);
}

template <class T, class I>
void fill_small_conversion(const Executor& executor, const CsrView<T, I>& a, BlockShape block, Layout layout,
                           const EntriesOutput<T, I>& blocks) {
  const BlockRows<I> rows = block_rows_of(detail::pattern_of(a), block);
  launch(executor, build_block_row<OnDevice<T>, I>, rows.grid(), rows, on_device(a.values),
         layout == Layout::row_major,
         {blocks.nnz, blocks.row_offsets, blocks.column_indices, on_device(blocks.values), blocks.base});
}

#define STAMP(I)                                                                               \
  template bool suits_small_conversion(const Pattern<I>&, BlockShape);                         \
  template std::int64_t count_small_conversion(const Executor&, const Pattern<I>&, BlockShape, \
                                               const OffsetsOutput<I>&);
GOSSAMER_FOR_EACH_INDEX(STAMP)
#undef STAMP

#define STAMP(T, I)                                                                              \
  template void fill_small_conversion(const Executor&, const CsrView<T, I>&, BlockShape, Layout, \
                                      const EntriesOutput<T, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(STAMP)

}  // namespace gossamer::cuda
