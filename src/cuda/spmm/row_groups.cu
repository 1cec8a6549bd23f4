// One block stays on each SM, with one or two cache lines of B's columns, and eight lanes take each row. The
// blocks are dealt the windows of a schedule round-robin. So a block's warps share rows of B in L1, and all
// the blocks share them in L2. How a row is summed depends on that row alone.
#include "cuda/common/uniform_warp.cuh"
#include "cuda/spmm/arguments.cuh"
#include "cuda/spmm/panel_grid.cuh"
#include "cuda/spmm/row_tasks.cuh"

namespace gossamer::cuda {
namespace {

template <class V, class I>
struct Product : RowProduct<V, I> {
  RowSchedule<I> schedule;
  int windows;
  CarryOuts<V> carry_outs;
  PopularRowsView popular;
  /// A zero that the compiler cannot see.
  int zero = 0;
};

/// What one warp finds out for its block, since all of them would keep the SM busy for microseconds.
template <class V, int kLanes>
struct BlockShare {
  template <class I>
  __device__ void fill(const Product<V, I>& p, const PanelGrid& grid, bool takes_supernodes) {
    const PanelGrid::Place place = grid.place();
    const int first_window = place.wave * grid.sharers() * kMaxBlockWindows + place.sharer;
    await_previous_kernel();
    const Epilogue<V> epilogue = p.scaling.get();
    // A product that changes nothing may have no schedule.
    const int windows = epilogue.changes_nothing() ? 0 : p.windows;
    const bool has_supernodes = windows > 0 && p.schedule.findings->has_supernodes != 0;
    tasks.fill(p.schedule.windows, windows, first_window, grid.sharers());
    if (lane_id() != 0) return;
    panel = place.panel;
    is_idle = has_supernodes != takes_supernodes || windows == 0;
    alpha = epilogue.alpha;
    beta = epilogue.beta;
  }

  TaskList<kLanes> tasks;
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

/// Where registers allow, the loads of a whole round are in flight together.
template <class V, class I, GroupPanel kPanel, int kRows>
constexpr int kBatches = kPanel == GroupPanel::narrow&& kRows == 1 && kIsLean<V, I> ? 2 : 1;

template <class V, class I, GroupPanel kPanel, int kRows>
constexpr int kThreads = kBatches<V, I, kPanel, kRows> > 1 ? kTwoBatchThreads<V>
                                                           : group_threads(kPanel, kRows > 1, kIsLean<V, I>);

/// They come first in dynamic shared memory.
template <class V, class I, GroupPanel kPanel, int kRows>
using Shared = SharedEntries<V, I, kThreads<V, I, kPanel, kRows>, kRows>;

template <class V, class I, GroupPanel kPanel, int kRows, bool kHasPopularRows = false>
__global__ void __launch_bounds__(kThreads<V, I, kPanel, kRows>)
    spmm_row_groups(const __grid_constant__ Product<V, I> p, const PanelGrid grid) {
  using Lane = GroupFragment<V, kPanel>;
  constexpr int kLanes = lanes_for(kPanel);
  __shared__ BlockShare<V, kLanes> share;
  auto& shared = *shared_memory<Shared<V, I, kPanel, kRows>>();
  if (warp_id() == 0) {
    share.fill(p, grid, kRows > 1);
  } else {
    await_previous_kernel();
    copy_carry_out_rows(p);
  }
  __syncthreads();
  if (share.is_idle) return;

  int window = 0;
  const int warp = uniform_warp_id();
  RowPart<I> part = share.tasks.load(p.schedule.parts, warp, window);
  RowPart<I> next = share.tasks.load(p.schedule.parts, 2 * warps_in_block() - 1 - warp, window);
  const auto fragment = [&] {
    const Lane plain(p.b, p.width, share.panel * kLanes * Lane::kSize, lane_id() % kLanes, kLanes);
    if constexpr (kHasPopularRows) {
      return PopularFragment<V>(plain, p.popular, shared_memory() + sizeof(shared));
    } else {
      return plain;
    }
  }();
  const auto lanes_of = [](const RowPart<I>& some) { return some.takes_warp() ? kWarpSize : kLanes; };
  HeldEntry<V, I, kRows> ahead{};
  // Where the groups share a part, each takes kLanes entries in every 32.
  const auto fetch = [&](const RowPart<I>& from, int skipped) {
    const int place = skipped + (lane_id() & (lanes_of(from) - 1));
    if (place >= from.length()) return;
    if constexpr (kHasPopularRows) {
      ahead = fragment.load_entry(p.a, from.first_entry + place);
    } else {
      ahead.load(p.a, from.first_entry + place, from.rows(), from.length());
    }
  };
  fetch(part, 0);
  GroupSums<std::remove_const_t<decltype(fragment)>, kRows, kBatches<V, I, kPanel, kRows>> group{};
#pragma unroll 1
  while (!__any_sync(kAllLanes, part.is_end())) {
    const int before_group = lane_id() & (lanes_of(part) - kLanes);
    for (auto& sums : group.sums) sums = {};
    RowPart<I> later = next;
    int done = 0;
#pragma unroll 1
    for (bool goes_on = true; goes_on;) {
      int length = part.length() - done - before_group;
      if constexpr (kHasPopularRows) {
        shared.put(fragment.renamed(ahead, lane_id() % kLanes < length), false);
        length = kLanes;
      } else {
        shared.put(ahead, p.a.conjugated);
      }
      done += lanes_of(part);
      goes_on = __any_sync(kAllLanes, done < part.length());
      group.template add<kLanes>(fragment, shared, length, p.zero, [&] {
        // Loads that outlast a round share one scoreboard, so they all start here and are awaited together.
        fetch(goes_on ? RowPart<I>(part) : RowPart<I>(next), goes_on ? done : 0);
        if (!goes_on) later = share.tasks.load(p.schedule.parts, share.tasks.draw(), window);
      });
    }
    if (__any_sync(kAllLanes, part.takes_warp())) {
      for (auto& sums : group.sums) sums.sum_over_groups(kLanes, kWarpSize);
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

template <int kRows, GroupPanel... kPanels, class V, class I>
void run(const Executor& executor, const Product<V, I>& product, GroupPanel panel, int max_panels_at_once) {
  with_panel<kPanels...>(panel, [&]<GroupPanel kPanel>() {
    PanelGrid grid(panels_across<V>(product.width, kPanel), max_panels_at_once,
                   executor.properties().sm_count);
    grid.add_waves(product.windows, kMaxBlockWindows);
    // Started beside the kernels that make a schedule or transpose B, the blocks would keep their small L1.
    const bool is_kept = product.carry_outs.rows != product.schedule.carry_out_rows;
    auto* kernel = spmm_row_groups<V, I, kPanel, kRows>;
    std::size_t shared_bytes = sizeof(Shared<V, I, kPanel, kRows>);
    if constexpr (kPanel == GroupPanel::narrow && kRows == 1 && kIsLean<V, I>) {
      if (product.popular.count > 0) {
        kernel = spmm_row_groups<V, I, kPanel, kRows, true>;
        shared_bytes += PopularFragment<V>::shared_bytes(product.popular.count);
      }
    }
    launch(executor, kernel,
           {.blocks = grid.blocks(),
            .threads = kThreads<V, I, kPanel, kRows>,
            .shared_bytes = shared_bytes,
            .dependent_launch = is_kept},
           product, grid);
  });
}

/// A schedule for one product.
template <class I>
class BriefSchedule {
 public:
  BriefSchedule(const Executor& executor, const Pattern<I>& a, const ScheduleShape& shape,
                const FoundOrder<I>& order, std::int64_t* carry_out_rows)
      : storage_(executor, shape.windows + 1 +
                               ceil_div<std::int64_t>(shape.parts * sizeof(RowPart<I>), sizeof(Window))),
        view_{reinterpret_cast<RowPart<I>*>(storage_.data() + shape.windows + 1), storage_.data(),
              carry_out_rows, reinterpret_cast<ScheduleFindings*>(storage_.data() + shape.windows)} {
    static_assert(sizeof(ScheduleFindings) <= sizeof(Window));
    fill_schedule(executor, a, shape, order, view_);
  }

  const RowSchedule<I>& view() const { return view_; }

 private:
  Scratch<Window> storage_;
  RowSchedule<I> view_;
};

}  // namespace

template <class T, class I>
int popular_row_capacity(const Executor& executor) {
  using V = OnDevice<T>;
  constexpr int kOtherBytes = sizeof(BlockShare<V, kGroupLanes>) +
                              sizeof(Shared<V, I, GroupPanel::narrow, 1>) +
                              PopularFragment<V>::shared_bytes(0);
  const auto bytes = static_cast<int>(executor.properties().shared_bytes_per_block * kPopularRowSharedMemory);
  return kIsLean<V, I> ? (bytes - kOtherBytes) / kLineBytes : 0;
}

template <class T, class I>
void multiply_row_groups(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                         const FoundOrder<I>& order, const DenseRows<T>& b, const DenseView<T>& c,
                         const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  using enum GroupPanel;
  const GroupPanel panel = b.vectors ? panel_for(c.cols * sizeof(T)) : elements;
  const KeptSchedule<I>* const kept = panel == half ? nullptr : schedule_in<I>(analysis);
  ScheduleShape shape =
      kept != nullptr ? kept->shape() : ScheduleShape(executor, a.rows(), a.cols(), a.stored.nnz);
  if (panel == half) shape.longest_for_group = kLongestHalfGroupPart;
  if (panel == half || order.has_alternative) shape.may_have_supernodes = false;
  const bool may_be_split = kept == nullptr || kept->findings().has_split_rows != 0;
  const CarryOutBuffer<V> carry_outs(executor, may_be_split ? shape.carry_outs : 0, c.cols);
  std::optional<BriefSchedule<I>> brief;
  if (kept == nullptr)
    brief.emplace(executor, detail::pattern_of(a.stored), shape, order, carry_outs.carry_outs().rows);

  const PopularRows* const popular =
      panel == narrow || panel == wide ? popular_rows_in<I>(analysis) : nullptr;
  const Product<V, I> product{row_product(a, b.view, c, scaling),
                              kept != nullptr ? kept->view() : brief->view(), static_cast<int>(shape.windows),
                              carry_outs.carry_outs(),
                              popular != nullptr ? popular->view() : PopularRowsView{}};
  // Only the device knows what a new schedule has found, and the kernel for the other case ends at once.
  const bool has_supernodes = kept != nullptr && kept->findings().has_supernodes != 0;
  if (!has_supernodes) {
    const bool is_ordered = kept != nullptr ? kept->is_clustered() : order.has_alternative;
    const bool misses_cache = !is_ordered && outgrows_cache<T>(executor, a.cols(), c.cols);
    const bool fits_narrow = panel_stays_cached(executor, a.cols());
    const bool is_scattered =
        misses_cache &&
        (kept != nullptr ? kept->is_scattered()
                         : fits_narrow && a.stored.nnz / kShortestScatteredMeanRow >= a.rows());
    // Panels that run one after another each fetch the cache lines between them.
    const bool has_whole_lines = b.view.row_stride * sizeof(T) % kLineBytes == 0;
    const bool narrows = popular != nullptr || (is_scattered && fits_narrow);
    run<1, elements, half, narrow, wide>(
        executor, product, narrows && panel == wide ? narrow : panel,
        is_scattered || (misses_cache && has_whole_lines) ? 1 : kMaxPanelsAtOnce);
  }
  if (has_supernodes || (kept == nullptr && shape.may_have_supernodes))
    run<kSupernodeRows, elements, narrow, wide>(executor, product, panel, kMaxPanelsAtOnce);
  if (may_be_split) carry_outs.add_to(executor, product.c, product.scaling);
}

#define INSTANTIATE(T, I)                                                                           \
  template int popular_row_capacity<T, I>(const Executor&);                                         \
  template void multiply_row_groups(const Executor&, const SparseOperand<T, I>&, const Analysis*,   \
                                    const FoundOrder<I>&, const DenseRows<T>&, const DenseView<T>&, \
                                    const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
