// What a plan keeps. The result is cut into segments: short rows, and runs of a long row's entries. A warp's
// task is a segment for each of its sub-warps, and a list of rounds. A round has a word for each lane, with
// its slots in three steps, and then those steps for each sub-warp.
#pragma once

#include "cuda/spgemm/kept_slots/tuning.hpp"
#include "cuda/spgemm/sub_warp.cuh"
#include "gossamer/array.hpp"
#include "kernels/spgemm.hpp"

namespace gossamer::cuda {

inline constexpr int kRoundSteps = 3;
inline constexpr int kSlotBits = 10;
/// The slot of a lane without a product.
inline constexpr int kNoSlot = (1 << kSlotBits) - 1;
static_assert(kMaxSegmentEntries <= kNoSlot && kRoundSteps * kSlotBits <= kWordBits);

/// Lane k multiplies A's entry by B's entry + k. With runs, the next entries of A multiply the equal rows of
/// B that follow.
template <class I, int kRun>
struct alignas(16) KeptStep {
  I a_entry;
  I b_entry;
  I length;
  I rows;
};

template <class I>
struct alignas(2 * sizeof(I)) KeptStep<I, 1> {
  static constexpr I length = 0;
  static constexpr I rows = 1;

  I a_entry;
  I b_entry;
};

/// Where things lie in a round, in units of a step.
template <class Step>
struct RoundLayout {
  static constexpr int kWords = kWarpSize * sizeof(unsigned) / sizeof(Step);

  __device__ explicit RoundLayout(const SubWarp& group)
      : own_steps(kWords + group.index() * kRoundSteps), size(kWords + group.per_warp() * kRoundSteps) {}

  int own_steps;
  int size;
};

/// Entries of the result.
template <class I>
struct alignas(2 * sizeof(I)) Segment {
  I begin;
  I size;
};

/// Segments of one size.
struct SegmentClass {
  __host__ __device__ std::int64_t tasks() const { return ceil_div(segments * lanes, kWarpSize); }
  /// The gaps put equal slots of neighbouring segments in different banks.
  int warp_sums() const { return kWarpSize / lanes * limit + kWarpSize; }

  std::int64_t first_task;
  std::int64_t first_segment;
  std::int64_t segments;
  int lanes;
  int limit;
};

/// The first class has the segments that take long, and the others the short rows.
inline constexpr int kSegmentClasses = 6;

template <class I>
struct Tasks {
  /// Called by every thread, once, for the classes in [first, last). Calls work(class, sub-warp, task, number
  /// of the segment) with whole warps. That number is negative for a sub-warp without one.
  template <class Work>
  __device__ void deal(int first, int last, Work work) const {
    std::int64_t task = warp_in_grid();
#pragma unroll 1
    for (int c = first; c < last; task -= classes[c++].tasks()) {
      const SubWarp group(classes[c].lanes);
      for (; task < classes[c].tasks(); task += warps_in_grid()) {
        const std::int64_t k = task * group.per_warp() + group.index();
        work(classes[c], group, classes[c].first_task + task,
             k < classes[c].segments ? classes[c].first_segment + k : -1);
      }
    }
  }

  std::int64_t count() const {
    return classes[kSegmentClasses - 1].first_task + classes[kSegmentClasses - 1].tasks();
  }

  SegmentClass classes[kSegmentClasses];
  Segment<I>* segments;
  /// Where each task's rounds begin, in units of a step.
  std::int64_t* offsets;
  void* rounds;
  bool has_runs;
};

template <class I>
struct SlotAnalysis final : ProductAnalysis {
  explicit SlotAnalysis(const Context& context)
      : segments(context, 0), offsets(context, 0), rounds(context, 0) {}

  Array<Segment<I>> segments;
  Array<std::int64_t> offsets;
  Array<std::byte> rounds;
  /// Points into the arrays.
  Tasks<I> tasks{};
};

}  // namespace gossamer::cuda
