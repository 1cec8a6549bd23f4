// A warp sums a few short rows in hash tables. Then a sub-warp sorts each table's columns and looks their
// sums up.
#include <limits>

#include "cuda/spgemm/key_table.cuh"
#include "cuda/spgemm/stages.cuh"
#include "cuda/spgemm/stored_order.cuh"

namespace gossamer::cuda {
namespace {

/// Tables that can hold all the columns of their rows.
template <class I>
struct SizedTables {
  using Place = int;
  static constexpr bool kMarksSums = false;

  int slots;

  __device__ static int min_busy_lanes() { return kMinBusyLanesOfHashing; }

  template <int kCount>
  __device__ __forceinline__ bool find(bool (&wanted)[kCount], const I (&columns)[kCount],
                                       const int (&first_slots)[kCount], int (&places)[kCount]) const {
    typename KeyTable<I>::Probe probes[kCount];
    insert_keys(wanted, columns, first_slots, slots, slots, probes);
#pragma unroll
    for (int u = 0; u < kCount; ++u) places[u] = probes[u].slot;
    return true;
  }
};

/// `row` is that of the sub-warp, or -1. `sums` has an element for each slot.
template <int kRun, class V, class I>
__device__ __forceinline__ void add_products(const NumericJob<V, I>& job, const SubWarp& sub_warp, I row,
                                             int first_of_warp, int slots, V* sums, void* spare) {
  const WholeWarp group(__ffs(sub_warp.per_warp()) - 1);
  const I own_row = from_lane(row, group.own_row() * sub_warp.size);
  const SizedTables<I> tables{slots};
  const StoredOrderWalk<V, I, kRun, WholeWarp, SizedTables<I>> walk{job.rows,
                                                                    job.inputs,
                                                                    job.analysis.rows,
                                                                    *job.order_faults == 0,
                                                                    group,
                                                                    static_cast<LaidRun<V, I, kRun>*>(spare),
                                                                    tables,
                                                                    sums,
                                                                    first_of_warp + group.own_row() * slots};
  walk.add_products(own_row >= 0, own_row);
}

/// A warp's lists lie side by side, with a gap after every 32 keys, which spreads them over the banks.
__host__ __device__ constexpr int skewed(int position) {
  return position + (position >> kWarpSizeLog2);
}

__host__ __device__ constexpr int keys_per_lane(int count, int lanes) {
  int keys = 2;
  while (keys * lanes < count) keys *= 2;
  return keys;
}

template <int kPerLane, class I>
__device__ void sort_lists(const SubWarp& group, I* lists, int count) {
  // A lane's keys never straddle a gap.
  I* const own = lists + skewed(lane_id() * kPerLane);
  I keys[kPerLane];
#pragma unroll
  for (int k = 0; k < kPerLane; ++k)
    keys[k] = group.lane * kPerLane + k < count ? own[k] : std::numeric_limits<I>::max();
  sort_in_warp(keys, group.size);
#pragma unroll
  for (int k = 0; k < kPerLane; ++k) own[k] = keys[k];
}

template <class I>
__device__ void list_sorted_keys(const SubWarp& group, const I* keys, int slots, I* lists, int per_lane,
                                 int count) {
  int listed = 0;
#pragma unroll 4
  for (int k = 0; k < slots; k += group.size) {
    // Each sub-warp starts in banks of its own.
    const I key = keys[(k + lane_id()) & (slots - 1)];
    const unsigned filled = group.ballot(key >= 0);
    const int place = listed + rank_among(filled);
    if (key >= 0 && place < count) lists[skewed(group.first * per_lane + place)] = key;
    listed += __popc(filled);
  }
  __syncwarp();
  switch (per_lane) {
    case 2:
      return sort_lists<2>(group, lists, count);
    case 4:
      return sort_lists<4>(group, lists, count);
    case 8:
      return sort_lists<8>(group, lists, count);
    case 16:
      return sort_lists<16>(group, lists, count);
    default:
      return sort_lists<kMaxHashedColumns / kWarpSize>(group, lists, count);
  }
}

template <class V, class I>
__device__ bool has_runs(const NumericJob<V, I>& job) {
  return *job.order_faults == 0 && job.analysis.has_runs(job.rows.terms[0].matrix.nnz);
}

/// The shared memory has the keys of all the warps, then their sums, and then spare memory for each, which
/// holds its runs and later its lists.
template <class V, class I>
__global__ void __launch_bounds__(kGroupBlockThreads, sizeof(V) + sizeof(I) <= 12 && !is_complex<V> ? 8 : 5)
    sum_by_hashing(const __grid_constant__ NumericJob<V, I> job, const __grid_constant__ ShortRows<I> rows,
                   int warp_slots, int spare_bytes) {
  const int warp = uniform_warp_id();
  const int block_slots = warps_in_block() * warp_slots;
  I* const keys = shared_memory<I>();
  V* const sums = reinterpret_cast<V*>(keys + block_slots);
  const int spare_offset = block_slots * static_cast<int>(sizeof(I) + sizeof(V)) + warp * spare_bytes;
  I* const lists = reinterpret_cast<I*>(shared_memory() + spare_offset);
  rows.deal([&](int c, const SubWarp& group, bool active, I row) {
    const int slots = table_slots(c);
    const int first_slot = warp * warp_slots + group.index() * slots;
    const KeyTable<I> table(first_slot, slots);
    const Range<I> place = active ? row_range(job.result, row) : Range<I>{0, 0};
    __syncwarp();
    fill_shared(keys + warp * warp_slots, warp_slots * static_cast<int>(sizeof(I)), -1, lane_id(), kWarpSize);
    fill_shared(sums + warp * warp_slots, warp_slots * static_cast<int>(sizeof(V)), 0, lane_id(), kWarpSize);
    if (has_runs(job)) {
      add_products<kMaxRun>(job, group, active ? row : I{-1}, warp * warp_slots, slots, sums, lists);
    } else {
      add_products<1>(job, group, active ? row : I{-1}, warp * warp_slots, slots, sums, lists);
    }
    __syncwarp();

    const auto count = static_cast<int>(place.size());
    const int per_lane = keys_per_lane(greatest_in_warp(count), group.size);
    const auto listed = [&](int k) -> I& { return lists[skewed(group.first * per_lane + k)]; };
    if (job.columns != nullptr) {
      list_sorted_keys(group, keys + first_slot, slots, lists, per_lane, count);
    } else {
#pragma unroll 4
      for (int k = group.lane; k < count; k += group.size)
        listed(k) = load_once(job.result.column_indices + place.begin + k) - job.result.base;
    }
    __syncwarp();
#pragma unroll 1
    for (int k = group.lane; k < count; k += group.size) {
      const I column = listed(k);
      if (job.columns != nullptr) store_once(job.columns + place.begin + k, column + job.result.base);
      store_once(job.values + place.begin + k, sums[table.find(column)]);
    }
  });
}

}  // namespace

template <class V, class I>
void sum_in_tables(const Executor& executor, const NumericJob<V, I>& job, const RowClasses<I>& classes,
                   bool most_have_merged) {
  for (int last = kShortClasses - 1; last >= 0;) {
    // The classes whose rows share a warp also share a kernel.
    const int warp_slots = table_slots(last);
    const int first = warp_slots > kWarpSlots ? last : 0;
    const ShortRows<I> rows = short_rows(classes, first, last, warp_slots);
    const int per_lane = keys_per_lane(rows.limits[last], kWarpSize);
    const auto spare_bytes =
        static_cast<int>(std::max(skewed(kWarpSize * per_lane) * sizeof(I),
                                  kWarpSize * (job.analysis.rows != nullptr ? sizeof(LaidRun<V, I, kMaxRun>)
                                                                            : sizeof(LaidRun<V, I, 1>))) +
                         15) /
        16 * 16;
    const bool few = most_have_merged || (first > 0 && classes.limits.entries[first - 1] >
                                                           kOutlierFactor * (job.result.nnz / job.rows.rows));
    const Grid grid =
        rows.grid(executor, job.rows.rows, warp_slots * static_cast<int>(sizeof(V) + sizeof(I)) + spare_bytes,
                  few ? kBlocksPerSmForFewRows : kBlocksPerSmForManyRows);
    if (grid.blocks > 0) launch(executor, sum_by_hashing<V, I>, grid, job, rows, warp_slots, spare_bytes);
    last = first - 1;
  }
}

#define INSTANTIATE(V, I) \
  template void sum_in_tables(const Executor&, const NumericJob<V, I>&, const RowClasses<I>&, bool);
GOSSAMER_FOR_EACH_DEVICE_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
