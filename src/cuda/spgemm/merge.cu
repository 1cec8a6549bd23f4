// One thread merges an output row's input rows, with their heads in registers. If it finds one that is not
// sorted, it leaves the row to the later kernels, which overwrite what it wrote.
#include <limits>

#include "cuda/spgemm/stages.cuh"
#include "cuda/spgemm/tuning.hpp"

namespace gossamer::cuda {
namespace {

/// Stands for the value type where only counts are wanted.
struct NoValue {};

template <class V, class I, int kHeads>
class Merge {
 public:
  static constexpr bool kHasValues = !std::is_same_v<V, NoValue>;
  static constexpr I kExhausted = std::numeric_limits<I>::max();

  /// The last head serves the second term, if there is one.
  __device__ Merge(const OutputRows<I>& job, const InputValues<V>& inputs, I row, Range<I> input_rows,
                   bool active)
      : job_(job), inputs_(inputs), last_term_(job.term_count - 1), failed_(!active) {
    std::int64_t entries = 0;
#pragma unroll
    for (int k = 0; k < kHeads; ++k) {
      const bool second = k == kHeads - 1 && last_term_ == 1;
      const bool exists = active && (second || k < input_rows.size());
      const I input_row = second ? row : input_rows.begin + k;
      ranges_[k] = exists ? input_row_range(term_of(k), input_row) : Range<I>{0, 0};
      if constexpr (kHasValues) coefficients_[k] = exists ? values_of(k).coefficient(input_row) : V{};
      entries += ranges_[k].size();
    }
    failed_ = failed_ || entries > kMaxMergedEntries;
    bool wanted[kHeads];
#pragma unroll
    for (int k = 0; k < kHeads; ++k) {
      wanted[k] = !failed_;
      heads_[k] = kExhausted;
    }
    read_heads(wanted);
    find_least();
  }

  __device__ bool failed() const {
    return failed_;
  }
  __device__ bool done() const {
    return least_ == kExhausted;
  }

  /// Takes the least column from every input row that has it.
  __device__ I take(V& sum) {
    const I column = least_;
    if constexpr (kHasValues) sum = V{};
    do {
      // Without branches, all of an iteration's loads are in flight together.
      bool taken[kHeads];
      V values[kHeads];
#pragma unroll
      for (int k = 0; k < kHeads; ++k) {
        taken[k] = heads_[k] == column;
        if constexpr (kHasValues)
          values[k] = taken[k] ? load_constant(values_of(k).matrix + ranges_[k].begin) : V{};
        ranges_[k].begin += taken[k] ? 1 : 0;
      }
      read_heads(taken);
      if constexpr (kHasValues) {
#pragma unroll
        for (int k = 0; k < kHeads; ++k) sum = taken[k] ? sum + scaled(coefficients_[k], values[k]) : sum;
      }
      find_least();
    } while (!kHasValues && least_ == column);
    // A duplicate would be added out of order.
    if (least_ <= column) {
      failed_ = true;
      least_ = kExhausted;
    }
    return column;
  }

 private:
  __device__ const Term<I>& term_of(int k) const {
    return job_.terms[k == kHeads - 1 ? last_term_ : 0];
  }
  __device__ const DeviceTermValues<V>& values_of(int k) const {
    return inputs_.terms[k == kHeads - 1 ? last_term_ : 0];
  }

  __device__ void read_heads(const bool (&wanted)[kHeads]) {
    I loaded[kHeads];
#pragma unroll
    for (int k = 0; k < kHeads; ++k) {
      const bool exists = wanted[k] && ranges_[k].begin != ranges_[k].end;
      loaded[k] = exists ? load_constant(term_of(k).matrix.column_indices + ranges_[k].begin) : -1;
    }
#pragma unroll
    for (int k = 0; k < kHeads; ++k) {
      const I head = loaded[k] < 0 ? kExhausted : loaded[k] - term_of(k).matrix.base;
      heads_[k] = wanted[k] ? head : heads_[k];
    }
  }

  __device__ void find_least() {
    least_ = heads_[0];
#pragma unroll
    for (int k = 1; k < kHeads; ++k) least_ = min(least_, heads_[k]);
  }

  const OutputRows<I>& job_;
  const InputValues<V>& inputs_;
  int last_term_;
  bool failed_;
  Range<I> ranges_[kHeads];
  I heads_[kHeads];
  V coefficients_[kHeads];
  I least_;
};

/// Calls work(merge) with the whole warp, on a merge just wide enough for its rows.
template <class V, class I, class Work>
__device__ void with_merge(const OutputRows<I>& job, const InputValues<V>& inputs, bool active, I row,
                           Work work) {
  const Range<I> input_rows = active ? input_rows_of(job.terms[0], row) : Range<I>{0, 0};
  const std::int64_t heads = std::int64_t{input_rows.size()} + job.term_count - 1;
  active = active && heads <= kMaxMergedRows;
  if (__any_sync(kAllLanes, active && heads > kMaxMergedRows / 2)) {
    work(Merge<V, I, kMaxMergedRows>(job, inputs, row, input_rows, active));
  } else {
    work(Merge<V, I, kMaxMergedRows / 2>(job, inputs, row, input_rows, active));
  }
}

template <class I>
__global__ void __launch_bounds__(kMergeThreads)
    count_by_merging(const __grid_constant__ OutputRows<I> job, I* counts, RowList<I> left) {
  await_previous_kernel();
  const bool exists = thread_in_grid() < job.rows;
  const auto row = static_cast<I>(thread_in_grid());
  const InputValues<NoValue> none{};
  with_merge(job, none, exists, row, [&](auto merge) {
    I count = 0;
    for (NoValue nothing; !merge.done(); ++count) merge.take(nothing);
    if (exists) counts[row] = count;
    left.append_if(exists && merge.failed(), row);
  });
}

template <class V, class I>
__global__ void __launch_bounds__(kMergeThreads)
    write_by_merging(const __grid_constant__ OutputRows<I> job, const __grid_constant__ InputValues<V> inputs,
                     Pattern<I> result, I* columns, V* values, RowList<I> left) {
  // Each thread parks a run of entries here, and the warp then writes them with lanes along the runs.
  constexpr int kRun = kParkedEntries<V, I>;
  __shared__ I parked_columns[kMergeThreads][kRun + 1];
  __shared__ V parked_values[kMergeThreads][kRun + 1];
  await_previous_kernel();
  const auto row = static_cast<I>(thread_in_grid());
  const Range<I> output = thread_in_grid() < job.rows ? row_range(result, row) : Range<I>{0, 0};
  with_merge(job, inputs, output.size() > 0 && output.size() <= kMaxMergedEntries, row, [&](auto merge) {
    for (I position = output.begin; __any_sync(kAllLanes, !merge.done());) {
      int parked = 0;
      for (; parked < kRun && !merge.done() && position + parked < output.end; ++parked) {
        V sum;
        parked_columns[threadIdx.x][parked] = merge.take(sum) + result.base;
        parked_values[threadIdx.x][parked] = sum;
      }
      __syncwarp();
      const int slot = lane_id() % kRun;
#pragma unroll 4
      for (int owner = lane_id() / kRun; owner < kWarpSize; owner += kWarpSize / kRun) {
        const I first = from_lane(position, owner);
        if (slot >= from_lane(parked, owner)) continue;
        const int thread = warp_id() * kWarpSize + owner;
        if (columns != nullptr) columns[first + slot] = parked_columns[thread][slot];
        values[first + slot] = parked_values[thread][slot];
      }
      __syncwarp();
      position += parked;
      if (!__any_sync(kAllLanes, parked > 0)) break;
    }
    left.append_if(output.size() > 0 && merge.failed(), row);
  });
}

template <class I>
Grid thread_per_row(const OutputRows<I>& job) {
  return {.blocks = ceil_div(job.rows, kMergeThreads), .threads = kMergeThreads};
}

}  // namespace

template <class I>
void merge_counts(const Executor& executor, const OutputRows<I>& job, I* counts, const RowList<I>& left) {
  launch(executor, count_by_merging<I>, thread_per_row(job), job, counts, left);
}

template <class V, class I>
void merge_entries(const Executor& executor, const OutputRows<I>& job, const InputValues<V>& inputs,
                   const Pattern<I>& result, I* columns, V* values, const RowList<I>& left) {
  launch(executor, write_by_merging<V, I>, thread_per_row(job), job, inputs, result, columns, values, left);
}

#define INSTANTIATE(I) \
  template void merge_counts(const Executor&, const OutputRows<I>&, I*, const RowList<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(V, I)                                                                   \
  template void merge_entries(const Executor&, const OutputRows<I>&, const InputValues<V>&, \
                              const Pattern<I>&, I*, V*, const RowList<I>&);
GOSSAMER_FOR_EACH_DEVICE_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
