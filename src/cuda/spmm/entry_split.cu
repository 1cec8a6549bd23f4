// For rows of any lengths, without a schedule. The blocks are dealt windows of equal work, and take each in
// passes of as many rows as shared memory has space for.
#include <optional>

#include "cuda/common/merge_path.cuh"
#include "cuda/common/search.cuh"
#include "cuda/spmm/panel_grid.cuh"
#include "cuda/spmm/split_pass.cuh"

namespace gossamer::cuda {
namespace {

/// A warp finds both ends of a window.
constexpr int kSearchLanes = kWarpSize / 2;

template <class V, class I>
struct Product : RowProduct<V, I> {
  PanelGrid grid;
  /// Entries, plus kSplitRowWeight for each row.
  std::int64_t window_weight;
  std::int64_t windows;
  int pass_rows;
  /// One for each window. Without them, no row is shared between windows.
  CarryOuts<V> carry_outs;
  Evenness evenness;

  /// Each sub-warp finds the start of its own window. The whole warp takes part.
  __device__ PathCoordinate<I> find_start(std::int64_t window) const {
    using Row = std::make_unsigned_t<I>;
    const auto offset = [&](Row row) { return load_constant(this->row_offsets + row) - this->a.base; };
    const auto rest = [&](Row row) {
      return window * window_weight - offset(row) - kSplitRowWeight * static_cast<std::int64_t>(row);
    };
    const auto row = static_cast<I>(
        last_reached<kSearchLanes>(static_cast<Row>(this->rows), [&](Row k) { return rest(k) >= 0; }));
    const I begin = offset(row);
    if (row == this->rows || carry_outs.tiles == 0 || rest(row) == 0) return {row, begin, false};
    const I length = offset(row + 1) - begin;
    if (rest(row) >= length) return {row + 1, begin + length, false};
    if (length <= kLongestUnsplitTileRow) return {row, begin, false};
    return {row, begin + static_cast<I>(rest(row)), true};
  }
};

template <class V, class I, GroupPanel kPanel>
__global__ void __launch_bounds__(SplitPass<V, I, kPanel>::kThreads, SplitPass<V, I, kPanel>::kBlocksPerSm)
    spmm_entry_split(const __grid_constant__ Product<V, I> p) {
  using Pass = SplitPass<V, I, kPanel>;
  __shared__ PathCoordinate<I> bounds[kMaxSplitBlockWindows][2];
  __shared__ int offsets[2][kMaxPassRows + 1];
  const PanelGrid::Place place = p.grid.place();
  const auto window_of = [&](int k) {
    return (std::int64_t{place.wave} * kMaxSplitBlockWindows + k) * p.grid.sharers() + place.sharer;
  };
  const auto has_window = [&](int k) { return k < kMaxSplitBlockWindows && window_of(k) < p.windows; };
  const bool has_verdicts = p.evenness.count > 0;
  if (has_verdicts) {
    // The even-rows kernel has waited for the verdicts, and only one of the two does any work.
    run_beside_previous_kernel();
    end_after_previous_kernel();
  } else {
    await_previous_kernel();
  }
  if (p.scaling.get().changes_nothing()) return;
  if (has_verdicts && p.evenness.holds()) {
    if (p.carry_outs.tiles > 0 && has_window(threadIdx.x)) p.carry_outs.rows[window_of(threadIdx.x)] = -1;
    return;
  }
#pragma unroll 1
  for (int k = warp_id(); has_window(k); k += Pass::kThreads / kWarpSize) {
    const int side = lane_id() / kSearchLanes;
    const PathCoordinate<I> bound = p.find_start(window_of(k) + side);
    if (lane_id() % kSearchLanes == 0) bounds[k][side] = bound;
    if (lane_id() == kSearchLanes && p.carry_outs.tiles > 0)
      p.carry_outs.rows[window_of(k)] = bound.inside_row ? bound.row : -1;
  }
  __syncthreads();

  int passes = 0;
#pragma unroll 1
  for (int k = 0; has_window(k); ++k) {
    const PathCoordinate<I>& end = bounds[k][1];
    I entry = bounds[k][0].entry;
#pragma unroll 1
    for (I row = bounds[k][0].row; row < end.row + (end.inside_row ? 1 : 0);) {
      const I rows_left = end.row + (end.inside_row ? 1 : 0) - row;
      const auto rows = static_cast<int>(min(rows_left, I{p.pass_rows}));
      const I end_entry = rows < rows_left ? load_constant(p.row_offsets + row + rows) - p.a.base : end.entry;
      const Pass pass(p, place.panel, row, rows, entry, static_cast<int>(end_entry - entry),
                      offsets[passes++ % 2]);
      pass.sum_chunks();
      pass.write(end.row, p.carry_outs.sums + window_of(k) * p.width);
      row += rows;
      entry = end_entry;
    }
  }
}

/// A multiple of the blocks that share them, unless some groups would then have no entries.
template <class T, class I>
std::int64_t count_windows(const CsrView<T, I>& a, std::int64_t sharers, int groups) {
  const std::int64_t entries =
      groups * std::clamp<std::int64_t>(a.nnz * kChunkPercent / 100 / a.rows, kShortestChunk, kLongestChunk);
  const std::int64_t each =
      std::max((a.nnz / sharers + entries / 2) / entries, ceil_div(a.rows, sharers * kMaxPassRows));
  return std::min(each * sharers, ceil_div(a.nnz + kSplitRowWeight * a.rows, groups * kGroupLoads));
}

template <GroupPanel kPanel, class T, class I>
void run(const Executor& executor, const CsrView<T, I>& a, const RowProduct<OnDevice<T>, I>& operands,
         const Evenness& evenness) {
  using V = OnDevice<T>;
  using Pass = SplitPass<V, I, kPanel>;
  PanelGrid grid(panels_across<V>(operands.width, kPanel),
                 outgrows_cache<T>(executor, a.cols, operands.width) ? 1 : kMaxPanelsAtOnce,
                 std::int64_t{Pass::kBlocksPerSm} * executor.properties().sm_count);
  const std::int64_t windows = count_windows(a, grid.sharers(), Pass::kGroups);
  grid.add_waves(windows, kMaxSplitBlockWindows);
  const int space =
      max_shared_bytes(executor) * kSplitSharedPercent / 100 / Pass::kBlocksPerSm - Pass::shared_bytes(0);
  const int max_rows =
      std::clamp(space / (Pass::shared_bytes(1) - Pass::shared_bytes(0)), kWarpSize, kMaxPassRows);
  const auto pass_rows =
      static_cast<int>(std::min<std::int64_t>(2 * ceil_div(a.rows, windows) + 4, max_rows));
  std::optional<CarryOutBuffer<V>> carry_outs;
  if (windows > 1 && !has_bounded_rows(a)) carry_outs.emplace(executor, windows, operands.width);
  // Blocks that start beside another kernel's keep its share of shared memory, in which too few of them may
  // fit.
  launch(executor, spmm_entry_split<V, I, kPanel>,
         {.blocks = grid.blocks(),
          .threads = Pass::kThreads,
          .shared_bytes = static_cast<std::size_t>(Pass::shared_bytes(pass_rows)),
          .dependent_launch = evenness.count > 0},
         {operands, grid, ceil_div(a.nnz + kSplitRowWeight * a.rows, windows), windows, pass_rows,
          carry_outs ? carry_outs->carry_outs() : CarryOuts<V>{}, evenness});
  if (carry_outs) carry_outs->add_to(executor, operands.c, operands.scaling);
}

}  // namespace

template <class T, class I>
void multiply_entry_split(const Executor& executor, const SparseOperand<T, I>& a, const Evenness& evenness,
                          const DenseRows<T>& b, const DenseView<T>& c, const Scaling<T>& scaling) {
  using enum GroupPanel;
  with_panel<half, narrow, wide>(panel_for(c.cols * sizeof(T)), [&]<GroupPanel kPanel>() {
    run<kPanel>(executor, a.stored, row_product(a, b.view, c, scaling), evenness);
  });
}

#define INSTANTIATE(T, I)                                                                          \
  template void multiply_entry_split(const Executor&, const SparseOperand<T, I>&, const Evenness&, \
                                     const DenseRows<T>&, const DenseView<T>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
