// Computes a product's values from the steps that its plan has kept.
#include <cstring>

#include "cuda/spgemm/input_rows.cuh"
#include "cuda/spgemm/kept_slots/kept_slots.hpp"
#include "cuda/spgemm/kept_slots/tasks.cuh"
#include "cuda/spgemm/tuning.hpp"

namespace gossamer::cuda {
namespace {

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

/// The address may lie outside any array.
__device__ inline void prefetch([[maybe_unused]] const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// The values of kRounds rounds are loaded together, and with them the next rounds themselves. If it
/// `prefetches`, what comes after those travels to L2 during the additions.
template <class V, class I, int kRun, int kRounds>
__device__ void add_products(const Tasks<I>& tasks, std::int64_t task, const SubWarp& group,
                             const DeviceTermValues<V>& product, V* sums, int count, bool prefetches) {
  using Step = KeptStep<I, kRun>;
  const RoundLayout<Step> layout(group);
  const std::int64_t begin = load_constant(tasks.offsets + task);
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
#pragma unroll 4
  for (int k = group.lane; k < count; k += group.size) sums[k] = V{};

  const V* const own_b = product.matrix + group.lane;
  while (left > 0) {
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
    at += kRounds * layout.size;
    left -= kRounds * layout.size;
    load_rounds();
    if (prefetches) {
      prefetch(reinterpret_cast<const char*>(at + kRounds * layout.size) + lane_id() * sizeof(int4) * 2);
      prefetch(product.selector + rounds[0].steps[0].a_entry + lane_id());
#pragma unroll
      for (int r = 0; r < kRounds; ++r) {
#pragma unroll
        for (int s = 0; s < kRoundSteps; ++s) {
          if (slot_in(rounds[r].word, s) != kNoSlot) prefetch(own_b + rounds[r].steps[s].b_entry);
        }
      }
    }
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
  }
  __syncwarp();
}

/// The long segments take so much shared memory that few warps fit in an SM, and some are the last to end. So
/// each keeps more loads in flight.
template <class V, class I, int kRun, bool kLong>
__global__ void __launch_bounds__(
    kGroupBlockThreads,
    resident_blocks(kLong ? 4 : (kRun > 1 ? 6 : 12) / (sizeof(V) + sizeof(I) > 12 || is_complex<V> ? 2 : 1),
                    kGroupBlockThreads))
    replay(const __grid_constant__ Tasks<I> tasks, DeviceTermValues<V> product, V* values, int warp_sums,
           bool follows_sibling, bool prefetches) {
  constexpr int kRounds = !kLong ? 1 : (kRun > 1 ? 2 : 4) / (sizeof(V) + sizeof(I) > 12 ? 2 : 1);
  follows_sibling ? run_beside_previous_kernel() : await_previous_kernel();
  V* const own_sums = shared_memory<V>() + uniform_warp_id() * warp_sums;
  tasks.deal(kLong ? 0 : 1, kLong ? 1 : kSegmentClasses,
             [&](const SegmentClass& c, const SubWarp& dealt, std::int64_t task, std::int64_t number) {
               const SubWarp group = kLong ? SubWarp(kWarpSize) : dealt;
               const Segment<I> segment = number >= 0 ? tasks.segments[number] : Segment<I>{0, 0};
               const auto count = static_cast<int>(segment.size);
               V* const sums = own_sums + group.index() * c.limit + group.first;
               add_products<V, I, kRun, kRounds>(tasks, task, group, product, sums, count,
                                                 kLong && prefetches);
#pragma unroll 2
               for (int k = group.lane; k < count; k += group.size)
                 store_once(values + segment.begin + k, sums[k]);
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
  const auto run = [&](auto kernel, std::int64_t blocks, int warps, int warp_sums, bool follows_sibling) {
    if (blocks == 0) return;
    launch(executor, kernel,
           {.blocks = blocks,
            .threads = warps * kWarpSize,
            .shared_bytes = warps * warp_sums * sizeof(V),
            .dependent_launch = true},
           tasks, input_values(&product, 1).terms[0], on_device(out.values), warp_sums, follows_sibling,
           long_tasks <= kMaxPrefetchingSegmentsPerSm * sm_count);
  };
  // Their costs differ widely, so each is a block of its own.
  run(tasks.has_runs ? replay<V, I, kMaxRun, true> : replay<V, I, 1, true>, long_tasks, 1,
      tasks.classes[0].warp_sums(), false);

  constexpr int kWarps = kGroupBlockThreads / kWarpSize;
  int warp_sums = 0;
  for (int c = 1; c < kSegmentClasses; ++c) {
    if (tasks.classes[c].segments > 0) warp_sums = std::max(warp_sums, tasks.classes[c].warp_sums());
  }
  std::int64_t blocks = ceil_div(tasks.count() - long_tasks, kWarps);
  if (out.pattern.nnz < kMinEntriesPerTask * tasks.count())
    blocks = std::min<std::int64_t>(blocks, kLoopingBlocksPerSm * sm_count);
  run(tasks.has_runs ? replay<V, I, kMaxRun, false> : replay<V, I, 1, false>, blocks, kWarps, warp_sums,
      long_tasks > 0);
}

#define INSTANTIATE(T, I)                                                                               \
  template void values_by_kept_slots(const Executor&, const TermValues<T>&, const NumericOutput<T, I>&, \
                                     const ProductAnalysis&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
