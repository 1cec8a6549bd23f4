// Reduces the entries of each row with a Reader of row_subwarps.cuh, in the tasks of row_tasks.cuh.
//
// The segments of a row leave their states in memory, and those are merged in order. Where a plan has put all
// of them in one chunk, the warp that ends last does that. Otherwise a second kernel does.
#pragma once

#include "cuda/common/row_subwarps.cuh"

namespace gossamer::cuda {

/// For each segment of each pass, the states of a group. Without a plan, any sample may start a segment.
template <class State>
struct SegmentStates {
  State* states;
  unsigned count;
  /// Those of the plan, or null.
  const unsigned* numbers;

  __device__ unsigned number_at(unsigned sample) const {
    return numbers != nullptr ? numbers[sample] : sample;
  }

  __device__ State& at(const Subwarps& subwarps, unsigned pass, unsigned number) const {
    return states[((std::uint64_t{pass} * count + number) << subwarps.group_log2) + subwarps.lane_in_group()];
  }

  /// Each group of the warp merges its share of a row's segments.
  template <class Result>
  __device__ State gather(const Subwarps& subwarps, unsigned pass, const RowSegments& segments,
                          const Result& result) const {
    const unsigned first = number_at(segments.first_sample);
    const int stride_log2 = numbers != nullptr ? 0 : segments.stride_log2;
    State state = result.identity();
#pragma unroll 2
    for (unsigned k = lane_id() >> subwarps.group_log2; k < segments.count;
         k += kWarpSize >> subwarps.group_log2)
      result.merge(state, at(subwarps, pass, first + (k << stride_log2)));
    return state;
  }
};

/// Counts a segment whose state is written. The row's counter is that of the task of its first segment.
__device__ inline bool ends_row(int* counters, const RowTask& task, const RowSegments& segments) {
  const unsigned earlier = (task.part.sample - segments.first_sample) >> segments.stride_log2;
  __threadfence_block();
  __syncwarp();
  const bool is_last =
      lane_id() == 0 && atomicAdd(counters + (task.number - earlier), 1) + 1U == segments.count;
  const bool ends = __any_sync(kAllLanes, is_last);
  __threadfence_block();
  return ends;
}

template <class Reader>
inline constexpr unsigned kSharedEntryBytes = Reader::kSharesEntries ? sizeof(typename Reader::Entry) : 0;

template <class Reader, class State>
__global__ void __launch_bounds__(Reader::kMaxThreads, 1)
    reduce_rows_kernel(const __grid_constant__ SplitRows a, Subwarps subwarps,
                       const __grid_constant__ RowBlocks blocks, SegmentStates<State> segment_states,
                       const __grid_constant__ Reader reader) {
  if constexpr (requires { Reader::kSubwarpLog2; })
    subwarps.row_lanes_log2 = subwarps.group_log2 = subwarps.subwarp_log2 = Reader::kSubwarpLog2;
  char* const shared_entries = shared_memory() + blocks.list_bytes();
  int* const counters = reinterpret_cast<int*>(shared_entries + blockDim.x * kSharedEntryBytes<Reader>);
  for (int k = threadIdx.x; k < blocks.max_segments; k += blockDim.x) counters[k] = 0;
  await_previous_kernel();
  const RowTasks tasks(a, blocks, subwarps.subwarp_log2);
  Place place = subwarps.place_in(tasks.pass());
  RowTask task = tasks.first();
  RowTask next = tasks.second();
  auto own = reader.open(place);
  [[maybe_unused]] auto ahead =
      reader.read(own, task.entry(place_to_read<Reader::kUnroll>(task, subwarps, 0)));
#pragma unroll 1
  for (; tasks.has(task); task = next, next = tasks.draw()) {
    const OwnGroup groups(task, subwarps);
    place.row = task.part.exists() ? task.part.row : 0;
    if constexpr (requires { &Reader::enter_row; })
      reader.enter_row(own, place, next.part.exists() ? next.part.row : 0);
    State state = reader.result.identity();
    if constexpr (Reader::kSharesEntries) {
      add_shared_entries(reader, state, own, task, subwarps, next, ahead,
                         reinterpret_cast<EntryRun<Reader>*>(shared_entries));
    } else {
      add_own_entries(reader, state, own, task, groups);
    }
    merge_groups(reader.result, state, subwarps.group_log2, task.subwarp_log2);
    if (__any_sync(kAllLanes, !task.part.is_whole())) {
      if (groups.own == 0)
        segment_states.at(subwarps, tasks.pass(), segment_states.number_at(task.part.sample)) = state;
      if (blocks.max_segments == 0) continue;
      const RowSegments segments = a.segments_of(place.row);
      if (!ends_row(counters, task, segments)) continue;
      state = segment_states.gather(subwarps, tasks.pass(), segments, reader.result);
      __syncwarp();
      merge_groups(reader.result, state, subwarps.group_log2, kWarpSizeLog2);
    }
    if (groups.own == 0 && task.part.exists()) reader.result.finish(state, place);
    __syncwarp();
  }
}

/// Rows with several segments, among which some may be RowEntries::kNone.
struct SplitRowList {
  const unsigned* rows;
  unsigned count;
  int rows_per_warp;
  unsigned blocks_per_pass;
};

template <class Result, class State>
__global__ void __launch_bounds__(kBlockThreads)
    merge_segments_kernel(SplitRows a, Subwarps subwarps, SplitRowList list,
                          SegmentStates<State> segment_states, Result result) {
  await_previous_kernel();
  const unsigned pass = blockIdx.x / list.blocks_per_pass;
  const unsigned first = (blockIdx.x % list.blocks_per_pass * kBlockWarps + warp_id()) * list.rows_per_warp;
  const bool has_row = lane_id() < list.rows_per_warp && first + lane_id() < list.count;
  const unsigned own_row = has_row ? list.rows[first + lane_id()] : RowEntries::kNone;
  Place place = subwarps.place_in(pass);
  for (unsigned lanes = __ballot_sync(kAllLanes, own_row != RowEntries::kNone); lanes != 0;) {
    place.row = from_lane(own_row, take_lowest(lanes));
    State state = segment_states.gather(subwarps, pass, a.segments_of(place.row), result);
    merge_groups(result, state, subwarps.group_log2, kWarpSizeLog2);
    if (lane_id() >> subwarps.group_log2 == 0) result.finish(state, place);
  }
}

template <class Reader>
void reduce_rows(const Executor& executor, const CsrPattern& pattern, const Subwarps& subwarps,
                 const Reader& reader) {
  using Result = decltype(reader.result);
  using State = typename Result::State;
  const auto* const plan = static_cast<const PatternPlan*>(pattern.plan);
  const SplitRows a(pattern);
  RowBlocks blocks(pattern, a,
                   {subwarps.panels, std::int64_t{sizeof(typename Reader::Fetched)} << subwarps.group_log2,
                    Reader::kMaxThreads});
  const std::int64_t listed = plan != nullptr ? plan->split_rows.size() : a.samples > 1 ? a.samples : 0;

  // One allocation, since an array library's pool is slow beside a small product.
  const unsigned segments = plan != nullptr ? plan->segment_count : static_cast<unsigned>(listed);
  const std::int64_t state_words =
      ((segments * subwarps.passes) << subwarps.group_log2) * (sizeof(State) / 4);
  const Scratch<unsigned> scratch(executor, state_words + (plan == nullptr ? listed : 0));
  const SegmentStates<State> segment_states{reinterpret_cast<State*>(scratch.data()), segments,
                                            plan != nullptr ? plan->segment_numbers.data() : nullptr};
  if (plan == nullptr) blocks.split_rows = scratch.data() + state_words;
  launch(executor, reduce_rows_kernel<Reader, State>,
         {.blocks = blocks.chunks * subwarps.passes,
          .threads = blocks.threads,
          .shared_bytes = blocks.list_bytes() + blocks.threads * kSharedEntryBytes<Reader> +
                          blocks.max_segments * sizeof(int),
          .dependent_launch = true},
         a, subwarps, blocks, segment_states, reader);
  if (listed == 0 || blocks.max_segments > 0) return;

  constexpr std::int64_t kMergingWarps = 4096;
  const std::int64_t rows_per_warp =
      std::min<std::int64_t>(ceil_div(listed * subwarps.passes, kMergingWarps), kWarpSize);
  const SplitRowList list{plan != nullptr ? plan->split_rows.data() : blocks.split_rows,
                          static_cast<unsigned>(listed), static_cast<int>(rows_per_warp),
                          static_cast<unsigned>(ceil_div(listed, rows_per_warp * kBlockWarps))};
  launch(executor, merge_segments_kernel<Result, State>,
         {.blocks = list.blocks_per_pass * subwarps.passes, .dependent_launch = true}, a, subwarps, list,
         segment_states, reader.result);
}

}  // namespace gossamer::cuda
