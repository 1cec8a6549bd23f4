// A warp sums a segment of an output row's input rows into a dense row, and flags the columns that occur. The
// flags give the pattern, and each value is the sum over the row's segments in a fixed order.
#include "cuda/spgemm/split_rows.hpp"

#include "cuda/primitives/scan.hpp"
#include "cuda/spgemm/any_order.cuh"
#include "cuda/spgemm/stored_order.cuh"
#include "cuda/spgemm/tuning.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

constexpr int kWarps = kSegmentThreads / kWarpSize;

/// How many dense copies of the result fit in about the operands' memory.
template <class I>
std::int64_t dense_copies(const OutputRows<I>& job) {
  const Term<I>& product = job.terms[0];
  return ((product.selector.nnz + product.matrix.nnz) / 2 + kSpareDenseCells) / job.rows / job.cols;
}

/// As many as are worth a warp each, as far as their dense rows fit.
template <class I>
std::int64_t segments_per_row(const OutputRows<I>& job) {
  const std::int64_t mean_row = job.terms[0].selector.nnz / job.rows;
  if (mean_row < kShortestSplitMeanRow) return 1;
  return std::clamp<std::int64_t>(dense_copies(job), 1, mean_row / kShortestSegment);
}

/// Some input rows of one term.
template <class I>
struct Segment {
  int term;
  Range<I> input_rows;
};

template <class I>
struct Segments {
  OutputRows<I> job;
  /// By row and column. Null where the pattern is known.
  bool* flags;
  /// A second term has one more.
  int first_term_segments = static_cast<int>(segments_per_row(job));

  __host__ __device__ int per_row() const { return first_term_segments + job.term_count - 1; }
  __host__ __device__ std::int64_t count() const { return job.rows * per_row(); }
  Grid warp_per_segment() const { return {.blocks = ceil_div(count(), kWarps), .threads = kSegmentThreads}; }

  __device__ Segment<I> operator[](std::int64_t segment) const {
    const auto in_row = static_cast<int>(segment % per_row());
    const int t = in_row < first_term_segments ? 0 : 1;
    const Range<I> input_rows = input_rows_of(job.terms[t], static_cast<I>(segment / per_row()));
    const std::int64_t length =
        ceil_div<std::int64_t>(input_rows.size(), first_term_segments * kWarpSize) * kWarpSize;
    const std::int64_t begin =
        min(input_rows.begin + (t == 0 ? in_row * length : 0), std::int64_t{input_rows.end});
    return {t, {static_cast<I>(begin), static_cast<I>(min(begin + length, std::int64_t{input_rows.end}))}};
  }

  __device__ bool* flags_of(std::int64_t segment) const {
    return flags != nullptr ? flags + segment / per_row() * job.cols : nullptr;
  }
};

/// Stores to one address are serialised, so a flag is read first.
__device__ inline void raise_flag(bool* flag) {
  if (!*flag) *flag = true;
}

template <class I>
__global__ void __launch_bounds__(kSegmentThreads)
    flag_columns(const __grid_constant__ Segments<I> segments) {
  const std::int64_t segment = warp_in_grid();
  if (segment >= segments.count()) return;
  bool* const flags = segments.flags_of(segment);
  __shared__ LaidColumns<I> batches[kWarps][kWarpSize];
  const AnyOrderWalk<I, false, WholeWarp> walk{segments.job, {}, {}, batches[warp_id()]};
  const Segment<I> own = segments[segment];
  bool active = true;
  walk.visit_input_rows(own.term, own.input_rows, active, 0, {},
                        [&]<int kCount>(const Columns<I, kCount>& columns) {
#pragma unroll
                          for (int u = 0; u < kCount; ++u) {
                            if (columns.exist[u]) raise_flag(flags + columns.keys[u]);
                          }
                        });
}

/// A sum's place is its column.
template <class I>
struct DenseRow {
  using Place = I;
  static constexpr bool kMarksSums = false;

  /// Null where the pattern is known.
  bool* flags;

  __device__ static int min_busy_lanes() { return kMinBusyLanesOfIndexing; }

  template <int kCount>
  __device__ __forceinline__ bool find(bool (&wanted)[kCount], const I (&columns)[kCount],
                                       const int (&)[kCount], I (&places)[kCount]) const {
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      if (flags != nullptr && wanted[u]) raise_flag(flags + columns[u]);
      places[u] = columns[u];
    }
    return true;
  }
};

template <class V, class I>
__global__ void __launch_bounds__(kSegmentThreads)
    sum_segments(const __grid_constant__ Segments<I> segments, const __grid_constant__ InputValues<V> inputs,
                 bool held, V* dense_rows) {
  const std::int64_t segment = warp_in_grid();
  if (segment >= segments.count()) return;
  const std::int64_t cols = segments.job.cols;
  V* const output = dense_rows + segment * cols;
  V* const sums = held ? shared_memory<V>() + warp_id() * cols : output;
  for (std::int64_t column = lane_id(); column < cols; column += kWarpSize) sums[column] = V{};
  __shared__ LaidRun<V, I, 1> batches[kWarps][kWarpSize];
  const Segment<I> own = segments[segment];
  const DenseRow<I> table{segments.flags_of(segment)};
  const StoredOrderWalk<V, I, 1, WholeWarp, DenseRow<I>> walk{segments.job,       inputs, nullptr, false, {},
                                                              batches[warp_id()], table,  sums};
  walk.add_input_rows(own.term, own.input_rows);
  for (int column = lane_id(); held && column < cols; column += kWarpSize) output[column] = sums[column];
}

/// A warp takes each row. It writes the row's count to `counts`, or if that is null, its columns.
template <class I>
struct ListFlags {
  const bool* flags;
  std::int64_t cols;
  I* counts;
  Pattern<I> result;
  I* columns;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t row = thread / kWarpSize;
    I* const output = counts == nullptr ? columns + row_range(result, static_cast<I>(row)).begin : nullptr;
    I count = 0;
#pragma unroll 4
    for (std::int64_t column = lane_id(); column - lane_id() < cols; column += kWarpSize) {
      const bool raised = column < cols && flags[row * cols + column];
      const unsigned lanes = __ballot_sync(kAllLanes, raised);
      if (raised && output != nullptr)
        output[count + rank_among(lanes)] = static_cast<I>(column + result.base);
      count += __popc(lanes);
    }
    if (counts != nullptr) counts[row] = count;
  }
};

/// A warp takes each entry of the result.
template <class V, class I>
struct JoinSegments {
  const V* dense_rows;
  int per_row;
  Pattern<I> result;
  V* values;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t entry = thread / kWarpSize;
    const std::int64_t row =
        lower_bound(result.row_offsets + 1, std::int64_t{0}, result.rows, entry + 1 + result.base);
    const V* const cells =
        dense_rows + row * per_row * result.cols + (result.column_indices[entry] - result.base);
    V sum{};
#pragma unroll 8
    for (int segment = lane_id(); segment < per_row; segment += kWarpSize)
      sum = sum + cells[segment * result.cols];
    sum = sum_over_lanes(sum);
    if (lane_id() == 0) values[entry] = sum;
  }
};

Scratch<bool> lowered_flags(const Executor& executor, std::int64_t count) {
  Scratch<bool> flags(executor, count);
  executor.set_bytes(flags.data(), 0, count);
  return flags;
}

}  // namespace

template <class I>
bool can_split_rows(const OutputRows<I>& job) {
  return job.terms[0].selector.row_offsets != nullptr && dense_copies(job) > 0;
}

template <class I>
bool should_use_split_rows(const OutputRows<I>& job) {
  return segments_per_row(job) > 1;
}

template <class I>
std::int64_t symbolic_by_split_rows(const Executor& executor, const OutputRows<I>& job,
                                    const OffsetsOutput<I>& out) {
  const Scratch<bool> flags = lowered_flags(executor, job.rows * job.cols);
  const Segments<I> segments{job, flags.data()};
  launch(executor, flag_columns<I>, segments.warp_per_segment(), segments);
  for_each(executor, job.rows * kWarpSize, ListFlags<I>{flags.data(), job.cols, out.row_offsets});
  return counts_to_offsets(executor, out.row_offsets, job.rows, out.base);
}

template <class T, class I>
void numeric_by_split_rows(const Executor& executor, const OutputRows<I>& job, const TermValues<T>* values,
                           const NumericOutput<T, I>& out) {
  using V = OnDevice<T>;
  const Scratch<bool> flags = lowered_flags(executor, out.columns != nullptr ? job.rows * job.cols : 0);
  const Segments<I> segments{job, flags.data()};
  const Scratch<V> dense_rows(executor, segments.count() * job.cols);
  const bool held = job.cols * sizeof(V) <= kSharedDenseRowBytes;
  Grid grid = segments.warp_per_segment();
  grid.shared_bytes = held ? kWarps * job.cols * sizeof(V) : 0;
  launch(executor, sum_segments<V, I>, grid, segments, input_values(values, job.term_count), held,
         dense_rows.data());
  if (out.columns != nullptr)
    for_each(executor, job.rows * kWarpSize,
             ListFlags<I>{flags.data(), job.cols, nullptr, out.pattern, out.columns});
  for_each(executor, out.pattern.nnz * kWarpSize,
           JoinSegments<V, I>{dense_rows.data(), segments.per_row(), out.pattern, on_device(out.values)});
}

#define INSTANTIATE(I)                                                                \
  template bool can_split_rows(const OutputRows<I>&);                                 \
  template bool should_use_split_rows(const OutputRows<I>&);                          \
  template std::int64_t symbolic_by_split_rows(const Executor&, const OutputRows<I>&, \
                                               const OffsetsOutput<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                          \
  template void numeric_by_split_rows(const Executor&, const OutputRows<I>&, const TermValues<T>*, \
                                      const NumericOutput<T, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
