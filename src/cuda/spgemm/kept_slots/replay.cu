// Computes a product's values from the steps that its plan has kept.
#include <cstring>

#include "cuda/spgemm/input_rows.cuh"
#include "cuda/spgemm/kept_slots/kept_slots.hpp"
#include "cuda/spgemm/kept_slots/tasks.cuh"
#include "cuda/spgemm/tuning.hpp"

namespace gossamer::cuda {
namespace {

constexpr int kLongBlockThreads = 2 * kWarpSize;

template <class Step>
__device__ Step load_step(const Step* address) {
  using Vector = std::conditional_t<sizeof(Step) == sizeof(int2), int2, int4>;
  Vector parts[sizeof(Step) / sizeof(Vector)];
#pragma unroll
  for (unsigned k = 0; k < sizeof(Step) / sizeof(Vector); ++k)
    parts[k] = __ldcs(reinterpret_cast<const Vector*>(address) + k);
  Step step;
  memcpy(&step, parts, sizeof step);
  return step;
}

/// What one lane reads of a round.
template <class Step>
struct Round {
  /// Past the task's end, a round has no products.
  __device__ void load(const Step* at, bool exists, const RoundLayout<Step>& layout) {
    word = exists ? load_once(reinterpret_cast<const unsigned*>(at) + lane_id()) : ~0U;
#pragma unroll
    for (int s = 0; s < kRoundSteps; ++s) {
      if (exists) steps[s] = load_step(at + layout.own_steps + s);
    }
  }

  unsigned word;
  Step steps[kRoundSteps];
};

template <class V, int kRun>
struct Factors {
  V a[kRun];
  V b[kRun];
  int rows;
};

__device__ inline int slot_in(unsigned word, int step) {
  return static_cast<int>(word >> step * kSlotBits & kNoSlot);
}

/// The one or two warps of a task. Two take its rounds alternately, so that one loads while the other adds.
struct TaskWarps {
  /// Between one warp's additions and the other's. Unlike __syncthreads(), they may call it in different
  /// places.
  __device__ void hand_over() const {
    if (count > 1) __barrier_sync(0);
  }

  int warp;
  int count;
};

/// The values of kRounds rounds are loaded together, and with them the warp's next rounds themselves.
template <class V, class I, int kRun, int kRounds>
__device__ void replay_task(const Tasks<I>& tasks, std::int64_t task, const SubWarp& group, TaskWarps warps,
                            const DeviceTermValues<V>& product, V* sums, Segment<I> segment, V* values) {
  using Step = KeptStep<I, kRun>;
  const RoundLayout<Step> layout(group);
  const int batch = kRounds * layout.size;
  const auto count = static_cast<int>(segment.size);
  const std::int64_t begin = load_constant(tasks.offsets + task) + warps.warp * batch;
  std::int64_t left = load_constant(tasks.offsets + task + 1) - begin;
  const Step* at = static_cast<const Step*>(tasks.rounds) + begin;
  Round<Step> rounds[kRounds]{};
  const auto load_rounds = [&] {
#pragma unroll
    for (int r = 0; r < kRounds; ++r) rounds[r].load(at + r * layout.size, r * layout.size < left, layout);
  };
  load_rounds();
  const V alpha = product.scale.get();
  __syncwarp();
  bool is_first = warps.warp == 0;
  if (is_first) {
#pragma unroll 4
    for (int k = group.lane; k < count; k += group.size) sums[k] = V{};
  }

  const V* const own_b = product.matrix + group.lane;
  bool is_last = is_first;
  for (; left > 0; is_first = false) {
    unsigned words[kRounds];
    Factors<V, kRun> factors[kRounds][kRoundSteps]{};
#pragma unroll
    for (int r = 0; r < kRounds; ++r) {
      words[r] = rounds[r].word;
#pragma unroll
      for (int s = 0; s < kRoundSteps; ++s) {
        const Step& step = rounds[r].steps[s];
        factors[r][s].rows = static_cast<int>(step.rows);
#pragma unroll
        for (int row = 0; row < kRun; ++row) {
          if (slot_in(words[r], s) == kNoSlot || (row > 0 && row >= step.rows)) continue;
          // The assembler would delay a load_constant until its use, past the additions before it.
          factors[r][s].a[row] = product.selector[step.a_entry + row];
          factors[r][s].b[row] = own_b[step.b_entry + row * step.length];
        }
      }
    }
    is_last = warps.count == 1 || left <= batch;
    at += warps.count * batch;
    left -= warps.count * batch;
    load_rounds();
    if (!is_first) warps.hand_over();
#pragma unroll
    for (int r = 0; r < kRounds; ++r) {
#pragma unroll
      for (int s = 0; s < kRoundSteps; ++s) {
        const Factors<V, kRun>& own = factors[r][s];
        const int slot = slot_in(words[r], s);
        __syncwarp();
        V sum = slot != kNoSlot ? sums[slot] : V{};
#pragma unroll
        for (int row = 0; row < kRun; ++row) {
          if (row == 0 || row < own.rows) sum = sum + scaled(scaled(alpha, own.a[row]), own.b[row]);
        }
        if (slot != kNoSlot) sums[slot] = sum;
      }
    }
    if (!is_last) warps.hand_over();
  }
  __syncwarp();
  if (!is_last) return;
#pragma unroll 2
  for (int k = group.lane; k < count; k += group.size) store_once(values + segment.begin + k, sums[k]);
}

/// A block for each long segment, since their costs differ widely. They take so much shared memory that few
/// warps fit in an SM, and some are the last to end. So each warp keeps more loads in flight.
template <class V, class I, int kRun>
__global__ void __launch_bounds__(kLongBlockThreads, resident_blocks(8, kLongBlockThreads))
    replay_long(const __grid_constant__ Tasks<I> tasks, DeviceTermValues<V> product, V* values) {
  constexpr int kRounds = (kRun > 1 ? 2 : 4) / (sizeof(V) + sizeof(I) > 12 ? 2 : 1);
  await_previous_kernel();
  replay_task<V, I, kRun, kRounds>(tasks, blockIdx.x, SubWarp(kWarpSize),
                                   {uniform_warp_id(), warps_in_block()}, product, shared_memory<V>(),
                                   tasks.segments[blockIdx.x], values);
}

template <class V, class I, int kRun>
__global__ void __launch_bounds__(kGroupBlockThreads,
                                  resident_blocks((kRun > 1 ? 6 : 12) /
                                                      (sizeof(V) + sizeof(I) > 12 || is_complex<V> ? 2 : 1),
                                                  kGroupBlockThreads))
    replay_short(const __grid_constant__ Tasks<I> tasks, DeviceTermValues<V> product, V* values,
                 int warp_sums, bool follows_long) {
  follows_long ? run_beside_previous_kernel() : await_previous_kernel();
  V* const own_sums = shared_memory<V>() + uniform_warp_id() * warp_sums;
  tasks.deal(1, kSegmentClasses,
             [&](const SegmentClass& c, const SubWarp& group, std::int64_t task, std::int64_t number) {
               replay_task<V, I, kRun, 1>(tasks, task, group, {0, 1}, product,
                                          own_sums + group.index() * c.limit + group.first,
                                          number >= 0 ? tasks.segments[number] : Segment<I>{0, 0}, values);
             });
  end_after_previous_kernel();
}

}  // namespace

template <class T, class I>
void values_by_kept_slots(const Executor& executor, const TermValues<T>& product,
                          const NumericOutput<T, I>& out, const ProductAnalysis& analysis) {
  using V = OnDevice<T>;
  const Tasks<I>& tasks = static_cast<const SlotAnalysis<I>&>(analysis).tasks;
  const std::int64_t long_tasks = tasks.classes[0].tasks();
  const int sm_count = executor.properties().sm_count;
  const auto run = [&](auto kernel, std::int64_t blocks, int warps, int block_sums, auto... more) {
    if (blocks == 0) return;
    launch(executor, kernel,
           {.blocks = blocks,
            .threads = warps * kWarpSize,
            .shared_bytes = block_sums * sizeof(V),
            .dependent_launch = true},
           tasks, input_values(&product, 1).terms[0], on_device(out.values), more...);
  };
  run(tasks.has_runs ? replay_long<V, I, kMaxRun> : replay_long<V, I, 1>, long_tasks,
      long_tasks <= kMaxSharedSegmentsPerSm * sm_count ? 2 : 1, tasks.classes[0].warp_sums());

  constexpr int kWarps = kGroupBlockThreads / kWarpSize;
  int warp_sums = 0;
  for (int c = 1; c < kSegmentClasses; ++c) {
    if (tasks.classes[c].segments > 0) warp_sums = std::max(warp_sums, tasks.classes[c].warp_sums());
  }
  std::int64_t blocks = ceil_div(tasks.count() - long_tasks, kWarps);
  if (out.pattern.nnz < kMinEntriesPerTask * tasks.count())
    blocks = std::min<std::int64_t>(blocks, kLoopingBlocksPerSm * sm_count);
  run(tasks.has_runs ? replay_short<V, I, kMaxRun> : replay_short<V, I, 1>, blocks, kWarps,
      kWarps * warp_sums, warp_sums, long_tasks > 0);
}

#define INSTANTIATE(T, I)                                                                               \
  template void values_by_kept_slots(const Executor&, const TermValues<T>&, const NumericOutput<T, I>&, \
                                     const ProductAnalysis&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
