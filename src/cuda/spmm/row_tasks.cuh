// A block's share of a row schedule, as tasks for its warps. A task is one long part, or a part for each
// thread group.
#pragma once

#include "cuda/spmm/row_schedule.cuh"

namespace gossamer::cuda {

inline constexpr int kGroupsPerWarp = kWarpSize / kGroupLanes;

/// It lies in shared memory.
class TaskList {
 public:
  /// One warp lists every stride-th window from `first` on.
  __device__ void fill(const Window* all, std::int64_t count, std::int64_t first, std::int64_t stride) {
    int total = 0;
#pragma unroll 1
    for (int k = lane_id(); k < kMaxBlockWindows && first + (k - lane_id()) * stride < count;
         k += kWarpSize) {
      const Window window = first + k * stride < count ? all[first + k * stride] : Window{};
      const int tasks = window.long_parts + ceil_div(window.parts - window.long_parts, kGroupsPerWarp);
      const int end = total + inclusive_sum(tasks);
      windows_[k] = window;
      first_tasks_[k + 1] = end;
      total = from_lane(end, kWarpSize - 1);
    }
    if (lane_id() != 0) return;
    first_tasks_[0] = 0;
    count_ = total;
    next_ = 2 * warps_in_block();
  }

  /// Each warp starts with two tasks of its own, and draws the others. The whole warp takes part.
  __device__ int draw() {
    // An addition would be compiled to a vote and a loop over the lanes.
    return from_lane(lane_id() == 0 ? static_cast<int>(atomicInc(&next_, INT32_MAX)) : 0, 0);
  }

  /// This thread group's part of a task. A warp's tasks ascend, and `window` keeps its place in the list.
  template <class I>
  __device__ RowPart<I> load(const RowPart<I>* parts, int task, int& window) const {
    RowPart<I> part{0, 0, RowPart<I>::kIsEnd};
    if (task >= count_) return part;
    while (task >= first_tasks_[window + 1]) ++window;
    const Window list = windows_[window];
    task -= first_tasks_[window];
    const int place = task < list.long_parts ? task
                                             : list.long_parts + (task - list.long_parts) * kGroupsPerWarp +
                                                   lane_id() / kGroupLanes;
    part.packed = 0;
    if (place < list.parts) part = parts[list.first_part + place];
    return part;
  }

 private:
  Window windows_[kMaxBlockWindows];
  int first_tasks_[kMaxBlockWindows + 1];
  int count_;
  unsigned next_;
};

}  // namespace gossamer::cuda
