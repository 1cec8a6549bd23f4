// A block's share of a row schedule, as tasks for its warps. A task is one long part, or a part for each
// thread group.
#pragma once

#include "cuda/spmm/row_schedule.cuh"

namespace gossamer::cuda {

/// It lies in shared memory. A thread group has kLanes lanes.
template <int kLanes>
class TaskList {
 public:
  /// One warp lists every stride-th window from `first` on.
  __device__ void fill(const Window* all, int count, int first, int stride) {
    const int listed = min(ceil_div(max(count - first, 0), stride), kMaxBlockWindows);
    int total = 0;
#pragma unroll 1
    for (int k = lane_id(); k - lane_id() < listed; k += kWarpSize) {
      const Window window = k < listed ? all[first + k * stride] : Window{};
      const int tasks = window.long_parts + ceil_div(window.parts - window.long_parts, kGroupsPerWarp);
      const int end = total + inclusive_sum(tasks);
      if (k < listed) {
        windows_[k] = window;
        first_tasks_[k + 1] = end;
      }
      total = from_lane(end, kWarpSize - 1);
    }
    if (lane_id() != 0) return;
    first_tasks_[0] = 0;
    first_tasks_[listed + 1] = kNoEnd;
    windows_[listed] = {};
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
    Window list;
    int first;
    int end;
    for (;; ++window) {
      list = windows_[window];
      first = first_tasks_[window];
      end = first_tasks_[window + 1];
      if (task < end) break;
    }
    task -= first;
    const int place = task < list.long_parts
                          ? task
                          : list.long_parts + (task - list.long_parts) * kGroupsPerWarp + lane_id() / kLanes;
    RowPart<I> part{0, 0, end == kNoEnd ? RowPart<I>::kIsEnd : 0};
    if (place < list.parts) part = parts[list.first_part + place];
    return part;
  }

 private:
  static constexpr int kGroupsPerWarp = kWarpSize / kLanes;
  /// The last window is empty, and has all the tasks past the end.
  static constexpr int kNoEnd = INT32_MAX;

  Window windows_[kMaxBlockWindows + 1];
  int first_tasks_[kMaxBlockWindows + 2];
  unsigned next_;
};

}  // namespace gossamer::cuda
