// For rows of about equal length, as meshes have. They need no schedule: a thread group takes each row, and a
// block takes neighbouring rows, which share rows of B in L1. A warp's rows fill a sector of each column of a
// column-major C. A row's entries are added one after another.
#include "cuda/spmm/arguments.cuh"
#include "cuda/spmm/evenness.cuh"
#include "cuda/spmm/panel_grid.cuh"

namespace gossamer::cuda {
namespace {

constexpr int kCheckThreads = 1024;

/// A thread takes the rows that a warp of the product would, and compares the longest with their mean.
template <class I>
__global__ void __launch_bounds__(kCheckThreads) check_evenness(Pattern<I> a, int* verdicts) {
  constexpr int kRows = kWarpSize / kGroupLanes;
  __shared__ unsigned long long total_excess;
  if (threadIdx.x == 0) total_excess = 0;
  await_previous_kernel();
  bool is_even = true;
  std::int64_t excess = 0;
#pragma unroll 2
  for (std::int64_t first = thread_in_grid() * kRows; first < a.rows; first += threads_in_grid() * kRows) {
    I offsets[kRows + 1];
#pragma unroll
    for (int k = 0; k <= kRows; ++k) offsets[k] = load_constant(a.row_offsets + min(first + k, a.rows));
    std::int64_t longest = 0;
#pragma unroll
    for (int k = 0; k < kRows; ++k) longest = max(longest, std::int64_t{offsets[k + 1] - offsets[k]});
    is_even &= longest <= kLongestEvenRow;
    excess += 100 * kRows * longest - kMaxEvenPercent * std::int64_t{offsets[kRows] - offsets[0]};
  }
  is_even = __syncthreads_and(is_even) != 0;
  excess = sum_over_lanes(excess);
  if (lane_id() == 0) atomicAdd(&total_excess, static_cast<unsigned long long>(excess));
  __syncthreads();
  if (threadIdx.x == 0)
    verdicts[blockIdx.x] = is_even && static_cast<std::int64_t>(total_excess) <= 0 ? 1 : 0;
}

template <class V, class I>
struct Product : RowProduct<V, I> {
  PanelGrid grid;
  Evenness evenness;
  int zero = 0;
};

template <class V, class I, GroupPanel kPanel>
constexpr int kThreads = group_threads(kPanel, false, kIsLean<V, I>);

template <class V, class I, GroupPanel kPanel>
__global__ void __launch_bounds__(kThreads<V, I, kPanel>)
    spmm_even_rows(const __grid_constant__ Product<V, I> p) {
  using Lane = GroupFragment<V, kPanel>;
  // Unsigned, a row past the last cannot overflow.
  using Row = std::make_unsigned_t<I>;
  struct Range {
    I begin;
    I end;
  };
  __shared__ SharedEntries<V, I, kThreads<V, I, kPanel>> shared;
  constexpr int kLanes = lanes_for(kPanel);
  const int member = lane_id() & (kLanes - 1);
  const PanelGrid::Place place = p.grid.place();
  const Lane fragment(p.b, p.width, place.panel * kLanes * Lane::kSize, member, kLanes);
  const auto rows = static_cast<Row>(p.rows);
  const Row stride = static_cast<Row>(p.grid.sharers()) * (kThreads<V, I, kPanel> / kLanes);
  Row row = (place.sharer * kThreads<V, I, kPanel> + threadIdx.x) / kLanes;
  const auto range_of = [&](Row wanted) {
    return Range{load_constant(p.row_offsets + min(wanted, rows)),
                 load_constant(p.row_offsets + min(wanted + 1, rows))};
  };
  HeldEntry<V, I> ahead{};
  const auto fetch = [&](I begin, I end) {
    if (member < end - begin) ahead.load(p.a, begin - p.a.base + member);
  };
  await_previous_kernel();
  Range range = range_of(row);
  Range next = range_of(row + stride);
  if (!p.evenness.holds() || p.scaling.get().changes_nothing()) return;

  fetch(range.begin, range.end);
  GroupSums<Lane> group{};
#pragma unroll 1
  for (; __any_sync(kAllLanes, row < rows); row += stride) {
    group.sums[0] = {};
    Range later = next;
#pragma unroll 1
    for (bool goes_on = true; goes_on;) {
      shared.put(ahead, p.a.conjugated);
      const auto length = static_cast<int>(range.end - range.begin);
      range.begin += min(length, kLanes);
      goes_on = __any_sync(kAllLanes, length > kLanes);
      group.template add<kLanes>(fragment, shared, length, p.zero, [&] {
        fetch(goes_on ? range.begin : next.begin, goes_on ? range.end : next.end);
        if (!goes_on) later = range_of(row + 2 * stride);
      });
    }
    if (row < rows) fragment.store(group.sums[0], p.scaling.get(), p.c, p.c_has_vector_rows, row);
    range = next;
    next = later;
  }
}

}  // namespace

template <class I>
EvennessCheck::EvennessCheck(const Executor& executor, const Pattern<I>& a)
    : verdicts_(executor, std::min<std::int64_t>(ceil_div(a.rows, kCheckThreads * kWarpSize / kGroupLanes),
                                                 executor.properties().sm_count)) {
  launch(executor, check_evenness<I>,
         {.blocks = verdicts_.size(), .threads = kCheckThreads, .dependent_launch = true}, a,
         verdicts_.data());
}

template <class T, class I>
void multiply_even_rows(const Executor& executor, const SparseOperand<T, I>& a, const Evenness& evenness,
                        const DenseRows<T>& b, const DenseView<T>& c, const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  using enum GroupPanel;
  with_panel<half, narrow, wide>(panel_for(c.cols * sizeof(T)), [&]<GroupPanel kPanel>() {
    const bool outgrows = outgrows_cache<T>(executor, a.cols(), 2 * kLineBytes / sizeof(T));
    const PanelGrid grid(panels_across<V>(c.cols, kPanel), outgrows ? 1 : kMaxPanelsAtOnce,
                         executor.properties().sm_count);
    launch(executor, spmm_even_rows<V, I, kPanel>,
           {.blocks = grid.blocks(), .threads = kThreads<V, I, kPanel>, .dependent_launch = true},
           {row_product(a, b.view, c, scaling), grid, evenness});
  });
}

#define INSTANTIATE(I) template EvennessCheck::EvennessCheck(const Executor&, const Pattern<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                        \
  template void multiply_even_rows(const Executor&, const SparseOperand<T, I>&, const Evenness&, \
                                   const DenseRows<T>&, const DenseView<T>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
