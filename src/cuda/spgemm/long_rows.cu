// A block marks a long row's columns in a trie of bitmaps, which gives each its rank among them. Then it
// adds the products to sums that lie in that order.
#include "cuda/spgemm/any_order.cuh"
#include "cuda/spgemm/stages.cuh"
#include "cuda/spgemm/stored_order.cuh"

namespace gossamer::cuda {
namespace {

/// As for_each_mask, for a row whose columns the result has.
template <class I, class Visit>
__device__ __forceinline__ void for_each_known_column(const Pattern<I>& result, Range<I> place, Visit visit) {
  const SubWarp warp(kWarpSize);
  const auto count = static_cast<int>(place.size());
  for (int first = uniform_warp_id() * kChunk; first < count; first += warps_in_block() * kChunk) {
    I columns[kChunkIterations];
#pragma unroll
    for (int u = 0; u < kChunkIterations; ++u) {
      const int k = first + u * kWarpSize + lane_id();
      columns[u] = k < count ? load_once(result.column_indices + place.begin + k) : -1;
    }
#pragma unroll
    for (const I column : columns) {
      const ColumnMask mask = mask_of_neighbours(warp, column - result.base);
      if (mask.bits != 0) visit((column - result.base) >> kWarpSizeLog2, mask.bits);
    }
  }
}

/// Returns how many bits are set. Also writes the first `count` of them as columns, counted from `base`,
/// unless `columns` is null.
template <class I>
__device__ int rank_words(RankedWord* bitmap, int words, I* columns, int count, int base) {
  __shared__ int in_warps[kMaxGroupThreads / kWarpSize];
  const int words_per_warp = ceil_div(words, warps_in_block());
  const int begin = uniform_warp_id() * words_per_warp;
  const int end = min(begin + words_per_warp, words);
  int found = 0;
  for (int word = begin + lane_id(); word < end; word += kWarpSize) found += __popc(bitmap[word].bits);
  found = __reduce_add_sync(kAllLanes, found);
  if (lane_id() == 0) in_warps[warp_id()] = found;
  __syncthreads();
  const int all = __reduce_add_sync(kAllLanes, lane_id() < warps_in_block() ? in_warps[lane_id()] : 0);
  int before = __reduce_add_sync(kAllLanes, lane_id() < warp_id() ? in_warps[lane_id()] : 0);
  for (int first = begin; first < end; first += kWarpSize) {
    const int word = first + lane_id();
    unsigned bits = word < end ? bitmap[word].bits : 0;
    unsigned filled = __ballot_sync(kAllLanes, bits != 0);
    if (filled == 0) continue;
    const int through = inclusive_sum(__popc(bits));
    const int total = from_lane(through, kWarpSize - 1);
    int rank = before + through - __popc(bits);
    if (bits != 0) bitmap[word].rank = rank;
    before += total;
    if (columns == nullptr || before > count) continue;
    if (total < kDenseColumns) {
      while (bits != 0) columns[rank++] = word * kWordBits + base + take_lowest(bits);
    } else {
      for (I* next = columns + (before - total); filled != 0;) {
        const int holder = take_lowest(filled);
        const unsigned its_bits = from_lane(bits, holder);
        if ((its_bits >> lane_id() & 1) != 0)
          next[rank_among(its_bits)] = (first + holder) * kWordBits + base + lane_id();
        next += __popc(its_bits);
      }
    }
  }
  return all;
}

/// Each level after the first has space for `capacity` words.
struct Trie {
  __device__ RankedWord* level(int number) const {
    return number == 0 ? first_level : first_level + first_words + (number - 1) * capacity;
  }

  /// The word of a level that stands for `key`. A key has five bits for each level before, and above them its
  /// word of the first.
  template <class I>
  __device__ RankedWord* word_of(int number, I key) const {
    auto word = static_cast<int>(key >> kWarpSizeLog2 * number);
#pragma unroll 1
    for (int above = 0; above < number; ++above) {
      const RankedWord parent = level(above)[word];
      word = parent.rank +
             rank_in_word(parent.bits, static_cast<unsigned>(key >> kWarpSizeLog2 * (number - 1 - above)));
    }
    return level(number) + word;
  }

  RankedWord* first_level;
  int first_words;
  int capacity;
  int levels;
};

/// The places of `count` entries of a row, from its entry `first` on. With kDeep, the trie has several
/// levels.
template <class I, bool kDeep>
struct RankTable {
  using Place = int;
  static constexpr bool kMarksSums = false;

  const Trie& trie;
  int first;
  int count;
  /// Unless this is null, each product writes its column there. The last of several levels does not know
  /// them.
  I* result_columns;
  int base;

  template <int kCount>
  __device__ __forceinline__ bool find(bool (&wanted)[kCount], const I (&columns)[kCount],
                                       const int (&)[kCount], int (&places)[kCount]) const {
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      const RankedWord word = *trie.word_of(kDeep ? trie.levels - 1 : 0, columns[u] >> kWarpSizeLog2);
      places[u] = word.rank + rank_in_word(word.bits, static_cast<unsigned>(columns[u])) - first;
      wanted[u] &= static_cast<unsigned>(places[u]) < static_cast<unsigned>(count);
      if (kDeep && result_columns != nullptr && wanted[u]) result_columns[places[u]] = columns[u] + base;
    }
    return true;
  }
};

/// The whole block fills a trie with one walk for each level. With one level it writes `columns`, unless that
/// is null.
template <bool kDeep, class V, class I>
__device__ __forceinline__ void fill_trie(const NumericJob<V, I>& job, I row, Range<I> place,
                                          const Trie& trie, I* columns) {
  const int levels = kDeep ? trie.levels : 1;
  int words = trie.first_words;
#pragma unroll 1
  for (int level = 0; level < levels; ++level) {
    for (int k = threadIdx.x; k < words; k += blockDim.x) trie.level(level)[k] = {};
    __syncthreads();
    const auto mark = [&](I word, unsigned bits) {
      const int below = levels - 1 - level;
      if (below > 0) bits = 1U << (word >> kWarpSizeLog2 * (below - 1) & (kWordBits - 1));
      unsigned& target = trie.word_of(level, word >> kWarpSizeLog2 * below)->bits;
      // Atomics on one word are serialised, and the upper levels have most bits already.
      if (below == 0 || (*static_cast<volatile unsigned*>(&target) & bits) == 0) atomicOr(&target, bits);
    };
    if (job.columns != nullptr) {
      for_each_mask(job.rows, job.analysis, row, shared_memory<LaidColumns<I>>(), mark);
    } else {
      for_each_known_column(job.result, place, mark);
    }
    __syncthreads();
    words = rank_words(trie.level(level), words, kDeep ? nullptr : columns, static_cast<int>(place.size()),
                       job.result.base);
  }
}

/// A row with more than `capacity` entries is summed in parts, which different blocks take. That needs a trie
/// of one level.
template <class V, class I, bool kDeep>
__global__ void __launch_bounds__(kMaxGroupThreads, sizeof(V) + sizeof(I) <= 12 && !is_complex<V> ? 2 : 1)
    sum_by_ranks(const __grid_constant__ NumericJob<V, I> job, RowList<I> rows, TrieShape shape, int capacity,
                 int parts) {
  using Run = LaidRun<V, I, 1>;
  __shared__ unsigned long long ticket;
  const Trie trie{reinterpret_cast<RankedWord*>(shared_memory<Run>() + blockDim.x),
                  shape.first_level_bytes / static_cast<int>(sizeof(RankedWord)), capacity, shape.levels};
  V* const sums = reinterpret_cast<V*>(trie.level(kDeep ? shape.levels : 1));
  rows.await();
  const unsigned long long tasks = *rows.size * parts;
  for (unsigned long long task = blockIdx.x; task < tasks; task = gridDim.x + ticket) {
    // These rows differ widely in cost, so a block takes the next when it is free. It asks early, to hide the
    // wait.
    const unsigned long long next = threadIdx.x == 0 ? atomicAdd(rows.tickets, 1) : 0;
    const I row = rows.rows[parts == 1 ? task : task / parts];
    const int first = parts == 1 ? 0 : static_cast<int>(task % parts) * capacity;
    const Range<I> place = row_range(job.result, row);
    const auto count = static_cast<int>(min(place.size() - first, I{capacity}));
    if (count > 0) {
      I* const columns = job.columns != nullptr && first == 0 ? job.columns + place.begin : nullptr;
      for (int k = threadIdx.x; k < count; k += blockDim.x) sums[k] = V{};
      fill_trie<kDeep>(job, row, place, trie, columns);
      const RankTable<I, kDeep> table{trie, first, count, columns, job.result.base};
      const StoredOrderWalk<V, I, 1, WholeBlock, RankTable<I, kDeep>> walk{
          job.rows, job.inputs, nullptr, *job.order_faults == 0, {}, shared_memory<Run>(), table, sums};
      walk.add_products(true, row);
      for (int k = threadIdx.x; k < count; k += blockDim.x)
        store_once(job.values + place.begin + first + k, sums[k]);
    }
    __syncthreads();
    if (threadIdx.x == 0) ticket = next;
    __syncthreads();
  }
  end_after_previous_kernel();
}

}  // namespace

template <class V, class I>
void sum_long_rows(const Executor& executor, const NumericJob<V, I>& job, const RowClasses<I>& classes) {
  const ClassLimits& limits = classes.limits;
  const bool is_deep = limits.trie.levels > 1;
  for (int k = kLongClasses - (is_deep ? 2 : 1); k >= 0; --k) {
    const RowList<I> rows = classes.list_for_stage(kShortClasses + k);
    if (rows.capacity == 0) continue;
    const int capacity = limits.sums[k];
    const int parts = k == kLongClasses - 1 ? static_cast<int>(ceil_div(job.rows.cols, capacity)) : 1;
    const Grid grid{.blocks = std::min<std::int64_t>(
                        rows.capacity * parts, limits.blocks[k].per_sm * executor.properties().sm_count),
                    .threads = limits.blocks[k].threads,
                    .shared_bytes = limits.blocks[k].threads * sizeof(LaidRun<V, I, 1>) +
                                    limits.trie.first_level_bytes +
                                    capacity * (sizeof(V) + (limits.trie.levels - 1) * sizeof(RankedWord)),
                    .dependent_launch = true};
    launch(executor, is_deep ? sum_by_ranks<V, I, true> : sum_by_ranks<V, I, false>, grid, job, rows,
           limits.trie, capacity, parts);
  }
}

#define INSTANTIATE(V, I) \
  template void sum_long_rows(const Executor&, const NumericJob<V, I>&, const RowClasses<I>&);
GOSSAMER_FOR_EACH_DEVICE_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
