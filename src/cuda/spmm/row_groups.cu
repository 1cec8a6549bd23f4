// One block stays on each SM, with one or two cache lines of B's columns, and eight lanes take each row. The
// blocks are dealt the windows of a schedule round-robin. So a block's warps share rows of B in L1, and all
// the blocks share them in L2. How a row is summed depends on that row alone.
#include "cuda/common/divisor.hpp"
#include "cuda/spmm/arguments.cuh"
#include "cuda/spmm/group_sums.cuh"
#include "cuda/spmm/kernels.hpp"
#include "cuda/spmm/row_tasks.cuh"

namespace gossamer::cuda {
namespace {

/// Blocks come in this order: the panels that run side by side, the blocks that share the windows, the next
/// kMaxBlockWindows windows for each of those, and the next panels.
struct Division {
  Divisor panels_at_once;
  Divisor sharers;
  Divisor waves;
};

template <class V, class I>
struct Product : RowProduct<V, I> {
  RowSchedule<I> schedule;
  std::int64_t windows;
  CarryOuts<V> carry_outs;
  /// A zero that the compiler cannot see.
  int zero = 0;
};

/// What one warp finds out for its block, since all of them would keep the SM busy for microseconds.
template <class V>
struct BlockShare {
  template <class I>
  __device__ void fill(const Product<V, I>& p, const Division& division, bool takes_supernodes) {
    auto rest = static_cast<int>(blockIdx.x);
    const auto next_digit = [&](const Divisor& base) {
      const int number = rest;
      rest = divide(number, base);
      return number - rest * static_cast<int>(base.value);
    };
    const int panel_in_set = next_digit(division.panels_at_once);
    const int sharer = next_digit(division.sharers);
    const int wave = next_digit(division.waves);
    const std::int64_t first_window = wave * division.sharers.value * kMaxBlockWindows + sharer;
    await_previous_kernel();
    const Epilogue<V> epilogue = p.scaling.get();
    const bool has_supernodes = p.schedule.findings->has_supernodes != 0;
    tasks.fill(p.schedule.windows, p.windows, first_window, division.sharers.value);
    if (lane_id() != 0) return;
    panel = rest * static_cast<int>(division.panels_at_once.value) + panel_in_set;
    is_idle = has_supernodes != takes_supernodes || epilogue.changes_nothing();
    alpha = epilogue.alpha;
    beta = epilogue.beta;
  }

  TaskList tasks;
  int panel;
  bool is_idle;
  V alpha;
  V beta;
};

/// From a plan's schedule to the product's scratch. All warps but the first take part.
template <class V, class I>
__device__ void copy_carry_out_rows(const Product<V, I>& p) {
  if (p.carry_outs.rows == p.schedule.carry_out_rows) return;
  const std::int64_t threads = blockDim.x - kWarpSize;
#pragma unroll 1
  for (std::int64_t k = blockIdx.x * threads + threadIdx.x - kWarpSize; k < p.carry_outs.tiles;
       k += gridDim.x * threads)
    p.carry_outs.rows[k] = p.schedule.carry_out_rows[k];
}

template <class V, GroupPanel kPanel>
using GroupFragment =
    Fragment<V, (kPanel == GroupPanel::wide ? 2 : 1) * kVectorBytes, kPanel != GroupPanel::elements>;

template <class V, class I, GroupPanel kPanel, int kRows>
constexpr int kThreads = group_threads(kPanel, kRows > 1, RealValue<V> && sizeof(I) == 4);

template <class V, class I, GroupPanel kPanel, int kRows>
__global__ void __launch_bounds__(kThreads<V, I, kPanel, kRows>)
    spmm_row_groups(const __grid_constant__ Product<V, I> p, const Division division) {
  using Lane = GroupFragment<V, kPanel>;
  __shared__ BlockShare<V> share;
  if (warp_id() == 0) {
    share.fill(p, division, kRows > 1);
  } else {
    await_previous_kernel();
    copy_carry_out_rows(p);
  }
  __syncthreads();
  if (share.is_idle) return;

  int window = 0;
  const int warp = from_lane(warp_id(), 0);
  RowPart<I> part = share.tasks.load(p.schedule.parts, warp, window);
  RowPart<I> next = share.tasks.load(p.schedule.parts, 2 * warps_in_block() - 1 - warp, window);
  const Lane fragment(p.b, p.width, share.panel * kGroupLanes * Lane::kSize, lane_id() % kGroupLanes,
                      kGroupLanes);
  HeldEntry<V, I, kRows> ahead{};
  ahead.load(p.a, part, 0);
  GroupSums<Lane, V, I, kRows> group{};
#pragma unroll 1
  while (!__any_sync(kAllLanes, part.is_end())) {
    const int before_group = lane_id() & (lanes_of(part) - kGroupLanes);
    for (auto& sums : group.sums) sums = {};
    RowPart<I> later = next;
    int done = 0;
#pragma unroll 1
    for (bool goes_on = true; goes_on;) {
      HeldEntry<V, I, kRows> held = ahead;
      for (V& value : held.values) value = conjugate_if(p.a.conjugated, value);
      const int length = part.length() - done - before_group;
      done += lanes_of(part);
      goes_on = __any_sync(kAllLanes, done < part.length());
      // Loads that outlast a round share one scoreboard, so they all start here and are awaited together.
      ahead.load(p.a, goes_on ? RowPart<I>(part) : RowPart<I>(next), goes_on ? done : 0);
      if (!goes_on) later = share.tasks.load(p.schedule.parts, share.tasks.draw(), window);
      group.add(fragment, held, length, p.zero);
    }
    if (__any_sync(kAllLanes, part.takes_warp())) {
      for (auto& sums : group.sums) sums.sum_over_groups(kGroupLanes, kWarpSize);
    }
    const int rows = before_group > 0 ? 0 : part.rows();
    if (part.row < 0 && rows > 0) {
      fragment.copy(group.sums[0], p.carry_outs.sums + std::int64_t{-1 - part.row} * p.width, 1);
    } else {
#pragma unroll 1
      for (int row = 0; row < min(rows, kRows); ++row) {
        fragment.store(group.sums[0], {share.alpha, share.beta}, p.c, p.c_has_vector_rows, part.row + row);
#pragma unroll
        for (int k = 1; k < kRows; ++k) group.sums[k - 1] = group.sums[k];
      }
    }
    part = next;
    next = later;
  }
}

template <GroupPanel kPanel, int kRows, class V, class I>
void run_in_panels(const Executor& executor, const Product<V, I>& product, int max_panels_at_once) {
  const std::int64_t panels = ceil_div(product.width, kGroupLanes * GroupFragment<V, kPanel>::kSize);
  std::int64_t at_once = std::min<std::int64_t>(panels, max_panels_at_once);
  while (panels % at_once != 0) --at_once;
  const std::int64_t sharers = std::max<std::int64_t>(executor.properties().sm_count / at_once, 1);
  const std::int64_t waves = ceil_div(product.windows, sharers * kMaxBlockWindows);
  launch(executor, spmm_row_groups<V, I, kPanel, kRows>,
         {.blocks = panels * sharers * waves,
          .threads = kThreads<V, I, kPanel, kRows>,
          .dependent_launch = true},
         product, {Divisor(at_once), Divisor(sharers), Divisor(waves)});
}

template <int kRows, class V, class I>
void run(const Executor& executor, const Product<V, I>& product, bool vectors, bool is_narrow,
         int max_panels_at_once) {
  if (!vectors) return run_in_panels<GroupPanel::elements, kRows>(executor, product, max_panels_at_once);
  if (is_narrow || product.width * sizeof(V) <= kLineBytes)
    return run_in_panels<GroupPanel::narrow, kRows>(executor, product, max_panels_at_once);
  run_in_panels<GroupPanel::wide, kRows>(executor, product, max_panels_at_once);
}

/// A schedule for one product.
template <class I>
class BriefSchedule {
 public:
  BriefSchedule(const Executor& executor, const Pattern<I>& a, const ScheduleShape& shape,
                std::int64_t* carry_out_rows)
      : storage_(executor, shape.windows + 1 +
                               ceil_div<std::int64_t>(shape.parts * sizeof(RowPart<I>), sizeof(Window))),
        view_{reinterpret_cast<RowPart<I>*>(storage_.data() + shape.windows + 1), storage_.data(),
              carry_out_rows, reinterpret_cast<ScheduleFindings*>(storage_.data() + shape.windows)} {
    static_assert(sizeof(ScheduleFindings) <= sizeof(Window));
    fill_schedule(executor, a, shape, view_);
  }

  const RowSchedule<I>& view() const { return view_; }

 private:
  Scratch<Window> storage_;
  RowSchedule<I> view_;
};

}  // namespace

template <class T, class I>
void multiply_row_groups(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                         const DenseRows<T>& b, const DenseView<T>& c, const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  const KeptSchedule<I>* const kept = schedule_in<I>(analysis);
  const ScheduleShape shape =
      kept != nullptr ? kept->shape() : ScheduleShape(executor, a.rows(), a.cols(), a.stored.nnz);
  const bool may_be_split = kept == nullptr || kept->findings().has_split_rows != 0;
  const CarryOutBuffer<V> carry_outs(executor, may_be_split ? shape.carry_outs : 0, c.cols);
  std::optional<BriefSchedule<I>> brief;
  if (kept == nullptr)
    brief.emplace(executor, detail::pattern_of(a.stored), shape, carry_outs.carry_outs().rows);

  const Product<V, I> product{row_product(a, b.view, c, scaling),
                              kept != nullptr ? kept->view() : brief->view(), shape.windows,
                              carry_outs.carry_outs()};
  // Only the device knows what a new schedule has found, and the kernel that does not suit it ends at once.
  const bool has_supernodes = kept != nullptr && kept->findings().has_supernodes != 0;
  if (!has_supernodes) {
    const bool fits_narrow = panel_stays_cached(executor, a.cols());
    const bool is_scattered =
        outgrows_cache<T>(executor, a.cols(), c.cols) &&
        (kept != nullptr ? kept->is_scattered()
                         : fits_narrow && a.stored.nnz / kShortestScatteredMeanRow >= a.rows());
    run<1>(executor, product, b.vectors, is_scattered && fits_narrow, is_scattered ? 1 : kMaxPanelsAtOnce);
  }
  if (has_supernodes || (kept == nullptr && shape.may_have_supernodes))
    run<kSupernodeRows>(executor, product, b.vectors, false, kMaxPanelsAtOnce);
  if (may_be_split) carry_outs.add_to(executor, product.c, product.scaling);
}

#define INSTANTIATE(T, I)                                                                         \
  template void multiply_row_groups(const Executor&, const SparseOperand<T, I>&, const Analysis*, \
                                    const DenseRows<T>&, const DenseView<T>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
