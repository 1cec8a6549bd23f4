#include "cuda/spgemm/input_analysis.cuh"

#include "cuda/spgemm/input_rows.cuh"
#include "cuda/spgemm/tuning.hpp"

namespace gossamer::cuda {
namespace {

constexpr int kRows = kAnalyzedRowsPerWarp;
constexpr int kTotalsSize = sizeof(InputTotals) / sizeof(ColumnMask);

/// `repeats` says whether the row before has the same length.
template <class I>
__device__ RowSummary<I> analyze_row(const SubWarp& group, const Pattern<I>& b, Range<I> entries,
                                     bool repeats, ColumnMask* masks, bool& ascends) {
  I count = 0;
  for (std::int64_t k = group.lane; SubWarp::any(k < entries.size()); k += group.size) {
    const bool exists = k < entries.size();
    const I* const at = b.column_indices + entries.begin + k;
    if (k + kChunk < entries.size()) asm volatile("prefetch.global.L1 [%0];" ::"l"(at + kChunk));
    const I column = exists ? load_constant(at) : -1;
    const I before = exists && k > 0 ? load_constant(at - 1) : -1;
    const I above = exists && repeats ? load_constant(at - entries.size()) : -1;
    ascends = ascends && (!exists || column > before);
    repeats = repeats && column == above;
    if (masks == nullptr) continue;
    const ColumnMask mask = mask_of_neighbours(group, column - b.base);
    const unsigned leaders = group.ballot(mask.bits != 0);
    if (mask.bits != 0) masks[entries.begin + count + rank_among(leaders)] = mask;
    count += __popc(leaders);
  }
  return {count, group.ballot(!repeats) == 0};
}

template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    analyze_rows(Pattern<I> b, InputAnalysis<I> analysis, unsigned long long* order_faults) {
  __shared__ InputTotals in_block;
  if (threadIdx.x == 0) in_block = {};
  __syncthreads();
  await_previous_kernel();
  InputTotals own{};
  bool ascends = true;
  for (std::int64_t first = warp_in_grid() * kRows; first < b.rows; first += warps_in_grid() * kRows) {
    const std::int64_t row = first + lane_id() % kRows;
    const Range<I> entries = row < b.rows ? row_range(b, static_cast<I>(row)) : Range<I>{0, 0};
    const bool same_length =
        row > 0 && entries.size() > 0 && row_range(b, static_cast<I>(row - 1)).size() == entries.size();
    const I longest = greatest_in_warp(entries.size());
    const SubWarp group(longest <= 8 ? kMinGroupLanes : longest <= 16 ? 8 : longest <= 32 ? 16 : kWarpSize);
    for (int done = 0; done < kRows; done += group.per_warp()) {
      const int k = done + group.index();
      const Range<I> taken{from_lane(entries.begin, k), from_lane(entries.end, k)};
      const RowSummary<I> summary =
          analyze_row(group, b, taken, from_lane(same_length ? 1 : 0, k) != 0, analysis.masks, ascends);
      if (group.lane > 0 || first + k >= b.rows) continue;
      analysis.rows[first + k] = summary;
      own.masks += summary.masks();
      own.repeated_entries += summary.repeats() ? taken.size() : 0;
    }
  }
  own = {sum_over_lanes(own.masks), sum_over_lanes(own.repeated_entries)};
  if (lane_id() == 0) {
    atomicAdd(&in_block.masks, own.masks);
    atomicAdd(&in_block.repeated_entries, own.repeated_entries);
  }
  const bool all_ascend = __syncthreads_and(ascends) != 0;
  if (threadIdx.x > 0) return;
  atomicAdd(&analysis.totals->masks, in_block.masks);
  atomicAdd(&analysis.totals->repeated_entries, in_block.repeated_entries);
  if (!all_ascend) *order_faults = 1;
}

template <class I>
bool should_analyze(const OutputRows<I>& job) {
  const Pattern<I>& b = job.terms[0].matrix;
  return job.terms[0].selector.nnz / b.rows >= kMinUsesToAnalyze && b.nnz / b.rows >= kMinAnalyzedRow;
}

template <class I>
std::int64_t summaries_size(const Pattern<I>& b) {
  return ceil_div(b.rows, sizeof(ColumnMask) / sizeof(RowSummary<I>));
}

}  // namespace

template <class I>
InputAnalyzer<I>::InputAnalyzer(const Executor& executor, const OutputRows<I>& job, bool wants_masks)
    : mask_count_(wants_masks && job.cols <= INT32_MAX ? job.terms[0].matrix.nnz : 0),
      memory_(executor,
              should_analyze(job) ? kTotalsSize + summaries_size(job.terms[0].matrix) + mask_count_ : 0) {
  if (memory_.size() == 0) return;
  analysis_.totals = reinterpret_cast<InputTotals*>(memory_.data());
  analysis_.rows = reinterpret_cast<RowSummary<I>*>(memory_.data() + kTotalsSize);
  if (mask_count_ > 0) analysis_.masks = memory_.data() + memory_.size() - mask_count_;
  executor.set_bytes(analysis_.totals, 0, sizeof(InputTotals));
}

template <class I>
void InputAnalyzer<I>::run(const Executor& executor, const Pattern<I>& b,
                           unsigned long long* order_faults) const {
  if (analysis_.rows == nullptr) return;
  launch_resident(executor, analyze_rows<I>,
                  {.blocks = ceil_div(b.rows, kRows * kBlockWarps), .dependent_launch = true}, b, analysis_,
                  order_faults);
}

#define INSTANTIATE(I) template class InputAnalyzer<I>;
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
