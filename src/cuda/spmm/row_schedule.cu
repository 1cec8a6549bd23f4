// A block lists the parts of one window, by a counting sort on their lengths.
#include "cuda/spmm/row_schedule.cuh"

#include "cuda/common/search.cuh"
#include "cuda/primitives/scan.hpp"
#include "cuda/spmm/supernodes.cuh"

namespace gossamer::cuda {
namespace {

constexpr int kMaxWindowRows = kHeaviestWindow / kRowWeight + 2;
/// A lane scans each class of either kind of part.
constexpr int kLengthClasses = kWarpSize;
static_assert(kLongestGroupPart <= kLengthClasses * kGroupLanes / 2);
static_assert(kLongestSegment <= kLengthClasses * kWarpSize);

/// The rows in the order of their visits.
template <class I>
struct Visits {
  Pattern<I> a;
  /// Null for the stored order.
  const I* order;
  /// The running sum of the rows' lengths in that order, from a.base on.
  const I* offsets;

  __device__ I row(std::int64_t visit) const { return order != nullptr ? order[visit] : visit; }
  __device__ I length(std::int64_t visit) const { return offsets[visit + 1] - offsets[visit]; }
  __device__ I first_entry(std::int64_t visit) const { return a.row_offsets[row(visit)] - a.base; }
  __device__ std::int64_t weight_before(std::int64_t visit) const {
    return offsets[visit] - a.base + kRowWeight * visit;
  }

  /// How many rows start below `weight`. The whole warp takes part.
  __device__ std::int64_t count_below(std::int64_t weight) const {
    return last_reached<kWarpSize>(static_cast<std::uint64_t>(a.rows), [&](std::int64_t count) {
      return count == 0 || weight_before(count - 1) < weight;
    });
  }

  /// Whether a row is stored just after the one visited before it, and is as long.
  __device__ bool may_repeat(std::int64_t visit, int segment) const {
    const I entries = length(visit);
    return visit > 0 && entries > 0 && entries <= segment && entries == length(visit - 1) &&
           row(visit) == row(visit - 1) + 1;
  }

  /// Whether enough of a sample of rows end in the same columns as the one before. The whole warp takes part.
  __device__ bool seem_to_repeat(int segment) const {
    int repeats = 0;
#pragma unroll
    for (int sample = lane_id(); sample < kSupernodeSamples; sample += kWarpSize) {
      // Multiples of the golden ratio are spread evenly and share no period with a grid.
      const auto visit = static_cast<std::int64_t>(__umul64hi(sample * 0x9e3779b97f4a7c15U, a.rows));
      if (!may_repeat(visit, segment)) continue;
      const I* const columns = a.column_indices + first_entry(visit);
      const I entries = length(visit);
      repeats += columns[0] == columns[-entries] && columns[entries - 1] == columns[-1] ? 1 : 0;
    }
    return __reduce_add_sync(kAllLanes, repeats) >= kMinRepeatingSamples;
  }
};

/// A thread group compares each row of the window with the one before.
template <class I>
__device__ void find_repeats(const Visits<I>& visits, std::int64_t first, int rows, int segment,
                             bool* repeats) {
  const unsigned group = ((1U << kGroupLanes) - 1) << (lane_id() & -kGroupLanes);
  for (int k = threadIdx.x / kGroupLanes; k < rows; k += kBlockThreads / kGroupLanes) {
    bool same = k % kLongestRepeatingRun != 0 && visits.may_repeat(first + k, segment) &&
                repeats_columns<kGroupLanes>(visits.a.column_indices + visits.first_entry(first + k),
                                             static_cast<int>(visits.length(first + k)));
    same = __all_sync(group, same);
    if (lane_id() % kGroupLanes == 0) repeats[k] = same;
  }
}

/// The rows of the supernode that row k starts, or 0 if it lies inside one.
__device__ int supernode_rows(const bool* repeats, int k, int rows) {
  int start = k;
  while (repeats[start]) --start;
  if ((k - start) % kSupernodeRows != 0) return 0;
  int count = 1;
  while (count < kSupernodeRows && k + count < rows && repeats[k + count]) ++count;
  return count;
}

template <class I>
__device__ int class_of(const RowPart<I>& part) {
  return part.takes_warp() ? kLengthClasses - ceil_div(part.length(), kWarpSize)
                           : 2 * kLengthClasses - max(ceil_div(part.length(), kGroupLanes / 2), 1);
}

template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    list_parts(Pattern<I> a, FoundOrder<I> order, ScheduleShape shape, RowSchedule<I> schedule) {
  __shared__ std::int64_t bounds[2];
  __shared__ bool has_supernodes;
  __shared__ bool repeats[kMaxWindowRows];
  __shared__ int places[2 * kLengthClasses];
  const std::int64_t lowest = std::int64_t{blockIdx.x} * shape.window_weight;
  await_previous_kernel();
  const bool is_ordered = order.is_found != nullptr ? *order.is_found != 0 : order.rows != nullptr;
  if (!is_ordered && order.has_alternative) return;
  const Visits<I> visits{a, is_ordered ? order.rows : nullptr, is_ordered ? order.offsets : a.row_offsets};
  if (warp_id() < 2) {
    const std::int64_t bound = visits.count_below(lowest + warp_id() * shape.window_weight);
    if (lane_id() == 0) bounds[warp_id()] = bound;
  } else if (warp_id() == 2) {
    const bool verdict = shape.may_have_supernodes && visits.seem_to_repeat(shape.segment);
    if (lane_id() == 0) has_supernodes = verdict;
  }
  if (threadIdx.x < 2 * kLengthClasses) places[threadIdx.x] = 0;
  __syncthreads();
  const std::int64_t first = bounds[0];
  const auto rows = static_cast<int>(bounds[1] - first);
  if (has_supernodes) {
    find_repeats(visits, first, rows, shape.segment, repeats);
    __syncthreads();
  }

  // A segment belongs to the window in which it starts. So the row before the first may have some here too.
  const auto for_each_part = [&](auto use) {
    const auto take = [&](I first_entry, I row, int length, int count) {
      use(RowPart<I>::of(first_entry, row, length, count, length > shape.longest_for_group));
    };
    for (int k = static_cast<int>(threadIdx.x) - 1; k < rows; k += kBlockThreads) {
      if (first + k < 0) continue;
      const I row = visits.row(first + k);
      const I begin = visits.first_entry(first + k);
      const I length = visits.length(first + k);
      const int to_multiple = static_cast<int>(-begin & (shape.segment - 1));
      const bool is_split = length > shape.segment;
      if (k >= 0) {
        const int count = has_supernodes ? supernode_rows(repeats, k, rows) : 1;
        if (count > 0) take(begin, row, is_split ? to_multiple : static_cast<int>(length), count);
        if (!is_split && to_multiple < length)
          schedule.carry_out_rows[(begin + to_multiple) / shape.segment] = -1;
      }
      if (!is_split) continue;
      schedule.findings->has_split_rows = 1;
      const std::int64_t skipped = lowest - visits.weight_before(first + k);
      const std::int64_t end = begin + min(std::int64_t{length}, skipped + shape.window_weight);
      for (std::int64_t segment = ceil_div(begin + max(skipped, std::int64_t{0}), shape.segment);
           segment * shape.segment < end; ++segment) {
        const auto entry = static_cast<I>(segment * shape.segment);
        take(entry, static_cast<I>(-1 - segment),
             static_cast<int>(min(begin + length - entry, I{shape.segment})), 1);
        schedule.carry_out_rows[segment] = row;
      }
    }
  };
  const auto next_place = [&](const RowPart<I>& part) { return atomicAdd(&places[class_of(part)], 1); };
  for_each_part(next_place);
  __syncthreads();
  const std::int64_t first_part = first + std::int64_t{blockIdx.x} * shape.spare_parts;
  if (warp_id() == 0) {
    int totals[2];
    for (int kind = 0, before = 0; kind < 2; before = totals[kind++]) {
      int& place = places[kind * kLengthClasses + lane_id()];
      const int end = before + inclusive_sum(place);
      place = end - place;
      totals[kind] = from_lane(end, kWarpSize - 1);
    }
    if (lane_id() == 0) schedule.windows[blockIdx.x] = {first_part, totals[1], totals[0]};
    if (thread_in_grid() == 0) schedule.findings->has_supernodes = has_supernodes ? 1 : 0;
  }
  __syncthreads();
  for_each_part([&](const RowPart<I>& part) { schedule.parts[first_part + next_place(part)] = part; });
}

}  // namespace

ScheduleShape::ScheduleShape(const Executor& executor, std::int64_t rows, std::int64_t cols,
                             std::int64_t nnz) {
  const std::int64_t sms = executor.properties().sm_count;
  const std::int64_t mean_length = nnz / rows;
  segment = nnz / sms >= kSegmentsPerSm * kLongestSegment ? kLongestSegment : kLongestSegment / 2;
  longest_for_group = static_cast<int>(std::clamp<std::int64_t>(
      std::min(2 * mean_length, nnz / (sms * kGroupPartsPerSm)), kShortestWarpPart, kLongestGroupPart));
  const std::int64_t weight = nnz + kRowWeight * rows;
  const std::int64_t row_weight = std::min<std::int64_t>(mean_length + kRowWeight, kHeaviestWindow);
  const std::int64_t wanted = std::clamp<std::int64_t>(panel_stays_cached(executor, cols)
                                                           ? kWindowRowsPerWeight * row_weight * row_weight
                                                           : kMinWindowRows * row_weight,
                                                       kLightestWindow, kHeaviestWindow);
  windows = std::max((weight / sms + wanted / 2) / wanted, ceil_div(weight, sms * kHeaviestWindow)) * sms;
  window_weight = static_cast<int>(ceil_div(weight, windows));
  // A split row is longer than a segment, and only its first and last parts are shorter.
  spare_parts = 2 * (window_weight / segment + 2);
  may_have_supernodes = mean_length >= kShortestSupernodeMeanRow;
  parts = rows + windows * spare_parts;
  carry_outs = ceil_div(nnz, segment);
}

template <class I>
void fill_schedule(const Executor& executor, const Pattern<I>& a, const ScheduleShape& shape,
                   const FoundOrder<I>& order, const RowSchedule<I>& schedule) {
  launch(executor, list_parts<I>, {.blocks = shape.windows, .dependent_launch = true}, a, order, shape,
         schedule);
}

template <class I>
static void fill_schedule_in_order(const Executor& executor, const Pattern<I>& a, const I* order,
                                   const ScheduleShape& shape, const RowSchedule<I>& schedule) {
  const Scratch<I> offsets(executor, a.rows + 1);
  const Scratch<std::int64_t> total(executor, 1);
  for_each(executor, a.rows, [=, lengths = offsets.data()] __device__(std::int64_t k) {
    lengths[k] = a.row_offsets[order[k] + 1] - a.row_offsets[order[k]];
  });
  counts_to_offsets(executor, offsets.data(), a.rows, a.base, total.data());
  fill_schedule(executor, a, shape, {nullptr, order, offsets.data()}, schedule);
}

template <class I>
KeptSchedule<I>::KeptSchedule(const Executor& executor, const Context& context, const Pattern<I>& a,
                              const I* order, bool is_scattered)
    : shape_(executor, a.rows, a.cols, a.nnz),
      parts_(context, shape_.parts),
      windows_(context, shape_.windows),
      carry_out_rows_(context, shape_.carry_outs),
      findings_(context, 1),
      view_{parts_.data(), windows_.data(), carry_out_rows_.data(), findings_.data()},
      is_clustered_(order != nullptr),
      is_scattered_(is_scattered) {
  executor.set_bytes(view_.findings, 0, sizeof(ScheduleFindings));
  if (order != nullptr) {
    fill_schedule_in_order(executor, a, order, shape_, view_);
  } else {
    fill_schedule(executor, a, shape_, {}, view_);
  }
  found_ = executor.read(view_.findings);
}

#define INSTANTIATE(I)                                                                  \
  template void fill_schedule(const Executor&, const Pattern<I>&, const ScheduleShape&, \
                              const FoundOrder<I>&, const RowSchedule<I>&);             \
  template class KeptSchedule<I>;
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
