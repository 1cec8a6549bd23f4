// A radix sort by column with two digits, the high one first, in which rows and values travel with their
// entries. The first pass puts the entries in buckets of neighbouring columns, and the second sorts each
// bucket. A pass counts the digits of each tile, scans the counts, and then sorts each tile in shared memory
// and moves it.
#include <bit>

#include "cuda/common/prefetch.cuh"
#include "cuda/primitives/transpose_msd_tile.cuh"

namespace gossamer::cuda {
namespace {

using namespace msd;

template <class V>
constexpr int kRounds = sizeof(V) <= sizeof(double) ? kMaxSortRounds : kMaxSortRounds * 2 / 3;

/// The sums over the block's earlier threads.
__device__ int2 sums_before_thread(int2 own) {
  __shared__ int2 of_warps[kWarps];
  const int2 through{inclusive_sum(own.x), inclusive_sum(own.y)};
  if (lane_id() == kWarpSize - 1) of_warps[warp_id()] = through;
  __syncthreads();
  const int2 earlier = lane_id() < warp_id() ? of_warps[lane_id()] : int2{};
  return {__reduce_add_sync(kAllLanes, earlier.x) + through.x - own.x,
          __reduce_add_sync(kAllLanes, earlier.y) + through.y - own.y};
}

template <class V, class I>
struct Move {
  /// If null, each entry's position takes the place of its value.
  const V* from;
  /// Null if no values are wanted.
  V* to;
  /// Written by the first pass.
  int* bucket_offsets;
  /// Written by the second.
  I* row_offsets;
  I* column_indices;

  __device__ static V position_as_value(I position) {
    V value{};
    if constexpr (sizeof(V) == sizeof(I)) memcpy(&value, &position, sizeof(value));
    return value;
  }

  __device__ void write_offset(const Pass<I>& pass, int bucket, int bin, int offset) const {
    const int column = bucket * pass.bins() + bin;
    if (pass.is_first()) {
      bucket_offsets[bin] = offset;
    } else if (column <= pass.a.cols) {
      row_offsets[column] = offset;
    }
  }
};

/// Finds where each bin starts in the sorted tile, and how far its entries move from there.
template <class V, class I>
__device__ void place_bins(const Pass<I>& pass, const Move<V, I>& move, const Tile& tile,
                           const TileSorter<V>& sorter, int2* shifts) {
  const int bin = 2 * threadIdx.x;
  const bool has_bins = bin < pass.bins();
  const auto pair_in = [&](const int* table, int row) {
    return has_bins ? *reinterpret_cast<const int2*>(table + row * pass.bins() + bin) : int2{};
  };
  int2 totals{};
  int2 earlier{};
  if (pass.is_scanned) {
    totals = pair_in(pass.totals, tile.bucket);
    earlier = pair_in(pass.counts, blockIdx.x);
  } else {
#pragma unroll 4
    for (int index = tile.first_of_bucket; index < tile.first_of_bucket + tile.tiles_in_bucket; ++index) {
      const int2 counts = pair_in(pass.counts, index);
      if (index == blockIdx.x) earlier = totals;
      totals = {totals.x + counts.x, totals.y + counts.y};
    }
  }
  const int bucket_start = pass.start_of(tile.bucket);
  __syncthreads();
  const unsigned counts = has_bins ? sorter.count_pair() : 0;
  const int first_count = counts & 0xffff;
  const int2 before = sums_before_thread({first_count + static_cast<int>(counts >> 16), totals.x + totals.y});
  if (has_bins) {
    const int start = bucket_start + before.y;
    sorter.start_pair(before.x | (before.x + first_count) << 16);
    shifts[threadIdx.x] = {start + earlier.x - before.x,
                           start + totals.x + earlier.y - before.x - first_count};
    if (tile.first_of_bucket == blockIdx.x) {
      move.write_offset(pass, tile.bucket, bin, start);
      move.write_offset(pass, tile.bucket, bin + 1, start + totals.x);
      if (bin + 2 == pass.bins() && tile.bucket + 1 == pass.buckets)
        move.write_offset(pass, tile.bucket, bin + 2, start + totals.x + totals.y);
    }
  }
  __syncthreads();
}

template <class V, class I>
__global__ void __launch_bounds__(kThreads, 2)
    move_entries(const __grid_constant__ Pass<I> pass, const __grid_constant__ Move<V, I> move) {
  __shared__ int2 shifts[kThreads];
  await_previous_kernel();
  const Tile tile = pass.tiles[blockIdx.x];
  const int2 rows =
      pass.is_first() ? int2{pass.first_rows[blockIdx.x], pass.first_rows[blockIdx.x + 1]} : int2{};
  const TileSorter<V> sorter(tile, pass.tile_length, pass.bins());
  Key keys[kRounds<V>];
#pragma unroll
  for (int k = 0; k < kRounds<V>; ++k)
    keys[k] = sorter.exists(k) ? pass.raw_key_of(tile.begin + sorter.place_of(k)) : 0;
  if (const int place = threadIdx.x * (kLineBytes / sizeof(V)); place < tile.length && move.from != nullptr)
    prefetch_to_l2(move.from + tile.begin + place);
  sorter.clear_counters();
  if (pass.is_first()) sorter.flag_rows(pass.a, rows.x, rows.y);

  // The digit in the high half, and the entry's rank in the low one.
  unsigned ranks[kRounds<V>];
  Key last_row = 0;
#pragma unroll
  for (int k = 0; k < kRounds<V>; ++k) {
    if (k >= sorter.rounds()) break;
    keys[k] = pass.key_of(keys[k]);
    const int digit = pass.digit_of(keys[k]);
    ranks[k] = digit << 16 | sorter.rank_in_warp(k, digit);
    if (pass.is_first())
      keys[k] = sorter.row_in(k, last_row) << pass.low_bits | (keys[k] & ((1U << pass.low_bits) - 1));
  }
  place_bins(pass, move, tile, sorter, shifts);

  V values[kRounds<V>];
#pragma unroll
  for (int k = 0; k < kRounds<V>; ++k) {
    if (!sorter.exists(k)) continue;
    const unsigned digit = ranks[k] >> 16;
    ranks[k] = (ranks[k] & 0xffff) + sorter.own_counters()[digit];
    sorter.keys()[ranks[k]] = keys[k];
    sorter.digits()[ranks[k]] = static_cast<std::uint16_t>(digit);
  }
#pragma unroll
  for (int k = 0; k < kRounds<V>; ++k) {
    const int entry = tile.begin + sorter.place_of(k);
    values[k] = sorter.exists(k) && move.from != nullptr ? load_once(move.from + entry)
                                                         : move.position_as_value(entry);
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < kRounds<V>; ++k) {
    if (sorter.exists(k)) sorter.values()[ranks[k]] = values[k];
  }
  __syncthreads();

#pragma unroll 4
  for (int place = threadIdx.x; place < tile.length; place += kThreads) {
    const int entry = place + reinterpret_cast<const int*>(shifts)[sorter.digits()[place]];
    if (pass.is_first()) {
      pass.keys[entry] = sorter.keys()[place];
    } else {
      move.column_indices[entry] = static_cast<I>(sorter.keys()[place] >> pass.low_bits);
    }
    if (move.to != nullptr) move.to[entry] = sorter.values()[place];
  }
}

int column_bits(std::int64_t cols) {
  return std::max(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cols - 1))), 2);
}

/// The low digit is the shorter, which leaves more of a key to the row.
int low_bits_for(std::int64_t cols) {
  return column_bits(cols) / 2;
}

template <class V, class I>
void run_pass(const Executor& executor, const Pass<I>& pass, const Move<V, I>& move) {
  const std::int64_t tiles = pass.buckets + pass.a.nnz / pass.tile_length;
  const auto searching_blocks =
      static_cast<int>(pass.is_first() ? tiles / (kCountThreads / kWarpSize) + 1 : 0);
  launch(executor, count_digits<I>,
         {.blocks = searching_blocks + tiles, .threads = kCountThreads, .dependent_launch = true}, pass,
         searching_blocks);
  const int width_log2 = std::min(pass.digit_bits, pass.is_first() ? kScanWidthLog2 : kWidestDigit - 1);
  if (pass.is_scanned) {
    launch(executor, scan_counts<I>,
           {.blocks = pass.buckets << (pass.digit_bits - width_log2),
            .threads = kThreads,
            .dependent_launch = true},
           pass, width_log2);
  }
  launch(executor, move_entries<V, I>,
         {.blocks = tiles,
          .threads = kThreads,
          .shared_bytes = TileSorter<V>::shared_bytes(pass.tile_length, pass.bins()),
          .dependent_launch = true},
         pass, move);
}

}  // namespace

bool fits_msd_sort(std::int64_t rows, std::int64_t cols, std::int64_t nnz) {
  return column_bits(cols) <= 2 * kWidestDigit && nnz < 1 << 30 &&
         rows < std::int64_t{1} << std::min(kWordBits - low_bits_for(cols), 30);
}

template <class V, class I>
void transpose_by_msd_sort(const Executor& executor, const Transposition<V, I>& job) {
  const Pattern<I>& a = job.a;
  // The entries' positions travel in place of values of their size.
  using Position = std::conditional_t<sizeof(I) == sizeof(float), float, double>;
  if (job.out.sources != nullptr) {
    return transpose_by_msd_sort<Position, I>(executor, {a,
                                                         nullptr,
                                                         {job.out.row_offsets, job.out.column_indices},
                                                         reinterpret_cast<Position*>(job.out.sources)});
  }
  const int low_bits = low_bits_for(a.cols);
  const int high_bits = column_bits(a.cols) - low_bits;
  const auto buckets = static_cast<int>((a.cols - 1) >> low_bits) + 1;
  const int most_rounds =
      std::min(kRounds<V>, max_shared_bytes(executor) / TileSorter<V>::kBytesPerEntry / kThreads);
  const std::int64_t rounds = ceil_div(a.nnz, executor.properties().sm_count * kThreads);
  const int tile_length =
      static_cast<int>(std::clamp<std::int64_t>(rounds, kMinSortRounds, most_rounds)) * kThreads;
  const std::int64_t tiles = buckets + a.nnz / tile_length;

  Pass<I> pass{a, reinterpret_cast<const Key*>(a.column_indices), low_bits, high_bits, tile_length};
  V* between = nullptr;
  int* bucket_offsets = nullptr;
  const auto scratch = allocate_together(
      executor, ScratchPart{pass.keys, a.nnz}, ScratchPart{between, job.values != nullptr ? a.nnz : 0},
      ScratchPart{pass.tiles, tiles}, ScratchPart{pass.first_rows, tiles + 1},
      ScratchPart{pass.counts, tiles << high_bits},
      ScratchPart{pass.totals, std::int64_t{buckets} << high_bits},
      ScratchPart{bucket_offsets, (1 << high_bits) + 1});
  run_pass<V, I>(executor, pass, {job.a_values, between, bucket_offsets});
  pass.raw_keys = pass.keys;
  pass.is_scanned = a.nnz / tile_length > kMaxUnscannedTiles;
  pass.digit_bits = low_bits;
  pass.buckets = buckets;
  pass.bucket_offsets = bucket_offsets;
  run_pass<V, I>(executor, pass, {between, job.values, nullptr, job.out.row_offsets, job.out.column_indices});
}

#define INSTANTIATE(T, I) \
  template void transpose_by_msd_sort(const Executor&, const Transposition<OnDevice<T>, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
