// Counts and columns for rows of any length. A block sets the bits of a window of columns in a bitmap, which
// yields them sorted; the next window starts at the least column beyond it.
#include "cuda/spgemm/any_order.cuh"
#include "cuda/spgemm/stages.cuh"
#include "cuda/spgemm/tuning.hpp"

namespace gossamer::cuda {
namespace {

/// The whole block calls visit(column) for each entry of a row's input rows, in no set order. It may leave
/// out or repeat a duplicate. The dynamic shared memory begins with space for a batch.
template <class I, class Visit>
__device__ __forceinline__ void for_each_column(const OutputRows<I>& job, I row, Visit visit) {
  const Term<I>& term = job.terms[0];
  if (term.selector.row_offsets != nullptr) {
    const AnyOrderWalk<I, false, WholeBlock> walk{job, {}, {}, shared_memory<LaidColumns<I>>()};
    bool active = true;
    return walk(active, row, 0, {}, [&]<int kCount>(const Columns<I, kCount>& columns) {
#pragma unroll
      for (int u = 0; u < kCount; ++u) {
        if (columns.exist[u]) visit(columns.keys[u]);
      }
    });
  }
  // Consecutive rows are one run of entries. A lane takes consecutive ones, so that fewer lanes collide in
  // one word of a bitmap.
  const Range<I> input_rows = input_rows_of(term, row);
  const Pattern<I>& matrix = term.matrix;
  const I end = load_constant(matrix.row_offsets + input_rows.end) - matrix.base;
  for (std::int64_t first = std::int64_t{threadIdx.x} * kChunkIterations +
                            (load_constant(matrix.row_offsets + input_rows.begin) - matrix.base);
       first < end; first += blockDim.x * kChunkIterations) {
    I columns[kChunkIterations];
#pragma unroll
    for (int u = 0; u < kChunkIterations; ++u)
      columns[u] = load_constant(matrix.column_indices + min(first + u, std::int64_t{end} - 1));
#pragma unroll
    for (int u = 0; u < kChunkIterations; ++u) {
      columns[u] = divide(columns[u] - matrix.base, job.column_divisor);
      if (u == 0 || columns[u] != columns[u - 1]) visit(columns[u]);
    }
  }
}

template <class I>
__device__ I least_in_block(I value) {
  const I negated = greatest_in_warp(-value);
  return -greatest_in_warp(share_among_warps(negated, negated));
}

/// The least column of a row and one past its greatest.
template <class I>
__device__ Range<I> find_span(const OutputRows<I>& job, I row) {
  auto least = static_cast<I>(job.cols);
  I greatest = -1;
  for_each_column(job, row, [&](I column) {
    least = min(least, column);
    greatest = max(greatest, column);
  });
  return {least_in_block(least), 1 - least_in_block(-greatest)};
}

/// Writes the columns of words [begin, end), where bit 0 stands for column `origin`.
template <class I>
__device__ void write_columns(const unsigned* bitmap, int begin, int end, I origin, I* output) {
  for (int first = begin; first < end; first += kWarpSize) {
    unsigned bits = first + lane_id() < end ? bitmap[first + lane_id()] : 0;
    unsigned filled = __ballot_sync(kAllLanes, bits != 0);
    if (filled == 0) continue;
    const int through = inclusive_sum(__popc(bits));
    const int total = from_lane(through, kWarpSize - 1);
    if (total < kDenseColumns) {
      for (I* next = output + through - __popc(bits); bits != 0; ++next)
        *next = origin + (first + lane_id()) * kWordBits + take_lowest(bits);
    } else {
      for (I* next = output; filled != 0;) {
        const int word = first + take_lowest(filled);
        const unsigned word_bits = bitmap[word];
        if ((word_bits >> lane_id() & 1) != 0)
          next[rank_among(word_bits)] = origin + word * kWordBits + lane_id();
        next += __popc(word_bits);
      }
    }
    output += total;
  }
}

/// Returns the row's count. Unless `output` is null, writes its columns there, counted from `base`.
template <class I>
__device__ I scan_row(const OutputRows<I>& job, I row, int window, I* output, int base) {
  auto* const bitmap = reinterpret_cast<unsigned*>(shared_memory<LaidColumns<I>>() + blockDim.x);
  Range<I> span{0, static_cast<I>(job.cols)};
  if (job.cols > window) span = find_span(job, row);
  I count = 0;
  while (span.begin < span.end) {
    const auto width = static_cast<int>(min(span.size(), I{window}));
    const int words = ceil_div(width, kWordBits);
    __syncthreads();
    for (int word = threadIdx.x; word < words; word += blockDim.x) bitmap[word] = 0;
    __syncthreads();
    I next_begin = span.end;
    for_each_column(job, row, [&](I column) {
      if (column < span.begin) return;
      if (column - span.begin >= width) {
        next_begin = min(next_begin, column);
      } else {
        const auto bit = static_cast<unsigned>(column - span.begin);
        atomicOr(bitmap + bit / kWordBits, 1U << bit % kWordBits);
      }
    });
    __syncthreads();

    const int words_per_warp = ceil_div(words, warps_in_block());
    const int begin = warp_id() * words_per_warp;
    const int end = min(begin + words_per_warp, words);
    int set_bits = 0;
    for (int word = begin + lane_id(); word < end; word += kWarpSize) set_bits += __popc(bitmap[word]);
    set_bits = __reduce_add_sync(kAllLanes, set_bits);
    const int through = inclusive_sum(share_among_warps(set_bits, 0));
    const int before = from_lane(through, warp_id()) - set_bits;
    if (output != nullptr) write_columns<I>(bitmap, begin, end, span.begin + base, output + count + before);
    count += from_lane(through, kWarpSize - 1);
    span.begin = width == span.size() ? span.end : least_in_block(next_begin);
  }
  return count;
}

/// Counts where `columns` is null.
template <class I>
__global__ void __launch_bounds__(kMaxGroupThreads, kResidentBitmapThreads / kMaxGroupThreads)
    scan_rows(const __grid_constant__ OutputRows<I> job, RowList<I> rows, int window, I* counts,
              Pattern<I> result, I* columns) {
  rows.await();
  rows.deal_to_blocks(0, [&](I row) {
    const I count = scan_row(
        job, row, window, columns != nullptr ? columns + row_range(result, row).begin : nullptr, result.base);
    if (columns == nullptr && threadIdx.x == 0) counts[row] = count;
  });
}

template <class I>
void launch_bitmap_scan(const Executor& executor, const OutputRows<I>& job, const RowList<I>& rows, I* counts,
                        const Pattern<I>& result, I* columns) {
  if (rows.capacity == 0) return;
  const auto window = static_cast<int>(std::min(job.cols, kBitmapColumns));
  const bool many_and_narrow =
      window <= kNarrowWindow &&
      rows.capacity >= kResidentBitmapThreads / kMinBitmapThreads * executor.properties().sm_count;
  const int threads = many_and_narrow ? kMinBitmapThreads : kMaxGroupThreads;
  const Grid grid{
      .blocks = rows.capacity,
      .threads = threads,
      .shared_bytes = threads * sizeof(LaidColumns<I>) + ceil_div(window, kWordBits) * sizeof(unsigned),
      .dependent_launch = true};
  launch_resident(executor, scan_rows<I>, grid, job, rows, window, counts, result, columns);
}

}  // namespace

template <class I>
void bitmap_counts(const Executor& executor, const OutputRows<I>& job, const RowList<I>& rows, I* counts) {
  launch_bitmap_scan<I>(executor, job, rows, counts, {}, nullptr);
}

template <class I>
void bitmap_columns(const Executor& executor, const OutputRows<I>& job, const RowList<I>& rows,
                    const Pattern<I>& result, I* columns) {
  launch_bitmap_scan<I>(executor, job, rows, nullptr, result, columns);
}

#define INSTANTIATE(I)                                                                                      \
  template void bitmap_counts(const Executor&, const OutputRows<I>&, const RowList<I>&, I*);                \
  template void bitmap_columns(const Executor&, const OutputRows<I>&, const RowList<I>&, const Pattern<I>&, \
                               I*);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
