// The threads that walk over the products of output rows. A thread group takes a batch of input rows, one for
// each thread, and lays their entries end to end, so that every lane has work however short the rows are.
#pragma once

#include "cuda/spgemm/input_rows.cuh"
#include "cuda/spgemm/sub_warp.cuh"
#include "cuda/spgemm/tuning.hpp"

namespace gossamer::cuda {

/// A batch ends with the first input row that is longer than this, of which it takes this much. So its
/// positions fit an int.
inline constexpr int kMaxLaidLength = 1 << 20;

/// Where a thread's input row lies in its batch.
struct Laid {
  /// The start of a row that gives no entries.
  static constexpr unsigned kNowhere = 1U << 31;

  int length;
  unsigned start;
  /// Its number among the rows that give entries.
  int number;
  /// Of the whole batch.
  int total;
  int rows;
  bool is_complete;
};

/// Called by the whole warp. The lanes at which a row starts, in the iteration that begins at `first`.
__device__ inline unsigned starts_in_iteration(unsigned start, int first) {
  // The funnel shift gives 0 for a start outside the iteration.
  return __reduce_or_sync(kAllLanes, __funnelshift_lc(0, 1, start - first));
}

/// The number of the row that holds each lane's entry. `before` is that of the entry before the first.
template <int kCount>
__device__ __forceinline__ void count_starts(const unsigned (&starts)[kCount], int before,
                                             int (&numbers)[kCount]) {
#pragma unroll
  for (int u = 0; u < kCount; ++u) {
    numbers[u] = before + __popc(starts[u] << (kWarpSize - 1 - lane_id()));
    before += __popc(starts[u]);
  }
}

/// A warp that takes 2^row_bits output rows at once. Neighbouring lanes serve different output rows, so that
/// neighbouring products seldom go to the same sum.
struct WholeWarp {
  static constexpr bool kIsBlock = false;

  __device__ WholeWarp() : WholeWarp(0) {}
  __device__ explicit WholeWarp(int bits) : row_bits(bits) {
#pragma unroll 1
    for (int distance = rows(); bits > 0 && distance < kWarpSize; distance *= 2)
      own_lanes |= own_lanes << distance;
    own_lanes = bits > 0 ? own_lanes << own_row() : kAllLanes;
  }

  __device__ int rows() const {
    return 1 << row_bits;
  }
  __device__ int own_row() const {
    return lane_id() & (rows() - 1);
  }
  /// Among the threads of the same output row.
  __device__ int member() const {
    return lane_id() >> row_bits;
  }
  __device__ int members() const {
    return kWarpSize >> row_bits;
  }
  __device__ static int warp() {
    return 0;
  }
  __device__ static int warps() {
    return 1;
  }
  __device__ static bool any(bool wanted) {
    return __any_sync(kAllLanes, wanted);
  }
  __device__ static void sync() {
    __syncwarp();
  }

  /// The last batch has been read once this returns. The caller syncs before the chunks are located.
  template <class I>
  __device__ Laid lay(I size) const {
    const unsigned too_long = __ballot_sync(kAllLanes, size > kMaxLaidLength);
    const int length = rank_among(too_long) > 0 ? 0 : static_cast<int>(min(size, I{kMaxLaidLength}));
    const int through = inclusive_sum(length);
    const unsigned filled = __ballot_sync(kAllLanes, length > 0);
    __syncwarp();
    return {length,
            length > 0 ? static_cast<unsigned>(through - length) : Laid::kNowhere,
            rank_among(filled),
            from_lane(through, kWarpSize - 1),
            __popc(filled),
            too_long == 0};
  }

  /// How many input rows of the same output row come before this thread's.
  __device__ int step_of(const Laid& laid) const {
    return rank_among(__ballot_sync(kAllLanes, laid.length > 0) & own_lanes);
  }

  /// For kCount iterations from position `first` on. Past the end, the number is that of the last row.
  template <int kCount>
  __device__ __forceinline__ void locate(const Laid& laid, int first, int (&numbers)[kCount]) const {
    unsigned starts[kCount];
#pragma unroll
    for (int u = 0; u < kCount; ++u) starts[u] = starts_in_iteration(laid.start, first + u * kWarpSize);
    count_starts(starts, __popc(__ballot_sync(kAllLanes, laid.start < static_cast<unsigned>(first))) - 1,
                 numbers);
  }

  int row_bits;
  /// Those of the same output row.
  unsigned own_lanes = 1;
};

/// A block of at most kMaxGroupThreads that takes one output row. Its calls are those of WholeWarp.
struct WholeBlock {
  static constexpr bool kIsBlock = true;

  __device__ static int rows() { return 1; }
  __device__ static int member() { return static_cast<int>(threadIdx.x); }
  __device__ static int members() { return static_cast<int>(blockDim.x); }
  __device__ int warp() const { return own_warp; }
  __device__ static int warps() { return warps_in_block(); }
  /// All its threads agree on every loop.
  __device__ static bool any(bool wanted) { return wanted; }
  __device__ static void sync() { __syncthreads(); }

  template <class I>
  __device__ Laid lay(I size) const {
    __shared__ Laid of_warps[kMaxGroupThreads / kWarpSize];
    Laid laid = WholeWarp().lay(size);
    if (lane_id() == 0) of_warps[own_warp] = laid;
    __syncthreads();
    const Laid& other = of_warps[min(lane_id(), warps() - 1)];
    const unsigned incomplete = __ballot_sync(kAllLanes, !other.is_complete);
    const bool counts = lane_id() < warps() && rank_among(incomplete) == 0;
    const int total = counts ? other.total : 0;
    const int filled = counts ? other.rows : 0;
    if ((incomplete & ((1U << own_warp) - 1)) != 0) laid.length = 0;
    laid.start += __reduce_add_sync(kAllLanes, lane_id() < own_warp ? total : 0);
    laid.number += __reduce_add_sync(kAllLanes, lane_id() < own_warp ? filled : 0);
    if (laid.length > 0) starts()[laid.number] = laid.start;
    laid.total = __reduce_add_sync(kAllLanes, total);
    laid.rows = __reduce_add_sync(kAllLanes, filled);
    laid.is_complete = incomplete == 0;
    return laid;
  }

  template <int kCount>
  __device__ __forceinline__ void locate(const Laid& laid, int first, int (&numbers)[kCount]) const {
    int next = shortly_before(laid, first);
    int before = next - 1;
    unsigned starts[kCount]{};
#pragma unroll 1
    for (bool goes_on = true; goes_on; next += kWarpSize) {
      const unsigned start = start_of(laid, next + lane_id());
      before += __popc(__ballot_sync(kAllLanes, start < static_cast<unsigned>(first)));
#pragma unroll
      for (int u = 0; u < kCount; ++u) starts[u] |= starts_in_iteration(start, first + u * kWarpSize);
      goes_on = __all_sync(kAllLanes, start < static_cast<unsigned>(first + kCount * kWarpSize));
    }
    count_starts(starts, before, numbers);
  }

  __device__ static int step_of(const Laid& laid) {
    return laid.number;
  }

  /// Called by the whole warp. The number of the row that holds a position, or else of the last row.
  __device__ int row_at(const Laid& laid, int position) const {
    const int first = shortly_before(laid, position);
    const bool has_begun = start_of(laid, first + lane_id()) <= static_cast<unsigned>(position);
    return first + __popc(__ballot_sync(kAllLanes, has_begun)) - 1;
  }

  int own_warp = uniform_warp_id();

 private:
  __device__ static unsigned* starts() {
    __shared__ unsigned in_block[kMaxGroupThreads];
    return in_block;
  }

  __device__ static unsigned start_of(const Laid& laid, int number) {
    return number < laid.rows ? starts()[number] : Laid::kNowhere;
  }

  /// A row that starts no later than a position, and fewer than 32 rows before the one that holds it.
  __device__ static int shortly_before(const Laid& laid, int position) {
    if (laid.rows <= kWarpSize) return 0;
    // An odd stride reads a different bank in each lane.
    const int stride = ceil_div(laid.rows, kWarpSize) | 1;
    const bool has_begun = start_of(laid, lane_id() * stride) <= static_cast<unsigned>(position);
    return (__popc(__ballot_sync(kAllLanes, has_begun)) - 1) * stride;
  }
};

/// Called by the whole block, which it syncs. Lane k gets the value of warp k, if there is one.
template <class Integer>
__device__ Integer share_among_warps(Integer value, Integer for_other_lanes) {
  __shared__ Integer shared[kMaxGroupThreads / kWarpSize];
  __syncthreads();
  if (lane_id() == 0) shared[warp_id()] = value;
  __syncthreads();
  return lane_id() < warps_in_block() ? shared[lane_id()] : for_other_lanes;
}

/// Deals the input rows of one term to a thread group, `batch` of them at a time for each output row. It
/// loads each batch's numbers one batch ahead.
template <class I>
class InputRowCursor {
 public:
  __device__ InputRowCursor(const Term<I>& term, Range<I> input_rows, int member, int batch)
      : term_(term), member_(member), batch_(batch), first_(input_rows.begin), left_(input_rows.size()) {
    load();
  }

  /// The input rows that the output row has left, with this batch.
  __device__ I left() const { return left_; }
  __device__ bool exists() const { return member_ < left_ && member_ < batch_; }
  __device__ I input_row() const { return first_ + member_; }
  /// The row of the term's matrix, or -1.
  __device__ I matrix_row() const { return exists() ? stored_ - term_.selector.base : -1; }

  __device__ void advance() {
    const I taken = min(left_, I{batch_});
    first_ += taken;
    left_ -= taken;
    load();
  }

 private:
  __device__ void load() {
    if (!exists()) return;
    stored_ = input_row();
    if (term_.selector.row_offsets != nullptr)
      stored_ = load_constant(term_.selector.column_indices + stored_);
  }

  const Term<I>& term_;
  int member_;
  int batch_;
  I first_;
  I left_;
  I stored_ = 0;
};

}  // namespace gossamer::cuda
