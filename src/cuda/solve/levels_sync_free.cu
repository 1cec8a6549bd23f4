// Levels by a substitution in the rows' own order, in which a level is its own ready flag. It needs no
// transpose and no barrier, but only the resident rows can make progress.
#include "cuda/common/loads.cuh"
#include "cuda/solve/levels.cuh"

namespace gossamer::cuda {
namespace {

/// A lane's share of a row. Rows are named by their position in a sequential substitution.
template <class I>
class LevelLane {
 public:
  /// The warp's rows start at position `first`.
  __device__ LevelLane(const portable::Dependencies<I>& matrix, std::int64_t first, int lanes_log2)
      : matrix_(matrix), first_(static_cast<I>(first)), lanes_log2_(lanes_log2) {
    position = first + (lane_id() >> lanes_log2);
    if (position >= matrix.a.rows) return;
    const I row = matrix.row_at(position);
    const I begin = matrix.begin(row);
    const I length = matrix.begin(row + 1) - begin;
    // In a sorted row, the newest level then comes last.
    origin_ = matrix.upper ? begin + length - 1 : begin;
    next_ = lane_id() & ((1 << lanes_log2) - 1);
#pragma unroll 4
    for (std::int64_t k = next_; k < length; k += 1 << lanes_log2) {
      const bool waits = position_at(static_cast<I>(k)) < position;
      awaited += waits ? 1 : 0;
      end_ = waits ? static_cast<I>(k + 1) : end_;
    }
  }

  /// Looks once for the levels of other warps' rows, and says whether all have arrived. `ended` has the lanes
  /// whose levels are posted.
  __device__ bool poll(const volatile I* levels, unsigned ended) {
    if (next_ < end_ && !has_pending()) load_pending(ended);
    I found[kLevelLoadsInFlight];
#pragma unroll
    for (int k = 0; k < kLevelLoadsInFlight; ++k) found[k] = pending_[k] >= 0 ? levels[pending_[k]] : -1;
#pragma unroll
    for (int k = 0; k < kLevelLoadsInFlight; ++k) {
      level = max(level, found[k] + 1);
      pending_[k] = found[k] >= 0 ? -1 : pending_[k];
    }
    return next_ >= end_ && !has_pending();
  }

  std::int64_t position;
  I awaited = 0;
  I level = 0;
  /// The first lanes of this warp's rows that it waits for.
  unsigned within = 0;

 private:
  __device__ I position_at(I k) const {
    return matrix_.row_at(
        load_constant(matrix_.a.column_indices + (matrix_.upper ? origin_ - k : origin_ + k)) -
        matrix_.a.base);
  }

  __device__ bool has_pending() const {
    I all = -1;
#pragma unroll
    for (const I pending : pending_) all &= pending;
    return all >= 0;
  }

  __device__ void load_pending(unsigned ended) {
#pragma unroll
    for (int k = 0; k < kLevelLoadsInFlight; ++k)
      pending_[k] = (k << lanes_log2_) < end_ - next_ ? position_at(next_ + (k << lanes_log2_)) : -1;
#pragma unroll
    for (I& other : pending_) {
      const bool is_near = other >= first_ && other < position;
      const unsigned lane = is_near ? 1U << ((other - first_) << lanes_log2_) & ~ended : 0;
      within |= lane;
      if (lane != 0 || other >= position) other = -1;
    }
    next_ += min(end_ - next_, I{kLevelLoadsInFlight} << lanes_log2_);
  }

  static_assert(kLevelLoadsInFlight == 4);

  const portable::Dependencies<I>& matrix_;
  I first_;
  int lanes_log2_;
  I origin_ = 0;
  I next_ = 0;
  I end_ = 0;
  I pending_[kLevelLoadsInFlight] = {-1, -1, -1, -1};
};

/// `depth` gets the count of rows less the highest level.
template <class I>
__global__ void __launch_bounds__(kWaitingThreads, kLevelBlocksPerSm)
    substitute_levels(const __grid_constant__ LevelKeys<I> job, int lanes_log2, Word* claims, Word* depth,
                      volatile I* levels) {
  const std::int64_t rows = job.matrix.a.rows;
  const int lanes = 1 << lanes_log2;
  const int member = lane_id() & (lanes - 1);
  const unsigned first_group = kAllLanes >> (kWarpSize - lanes);
  const unsigned group = first_group << (lane_id() - member);
  I highest = 0;
  for_claimed_items(claims, ceil_div(rows << lanes_log2, kWarpSize), [&](std::int64_t item) {
    LevelLane<I> own(job.matrix, item * (kWarpSize >> lanes_log2), lanes_log2);
    const bool posts = member == 0 && own.position < rows;
    for (unsigned ended = 0; true; __nanosleep(kLevelPollNanoseconds)) {
      const bool has_others = own.poll(levels, ended);
      // A row is posted as soon as it can be, since a later row of the warp may wait much longer.
      while (true) {
        const unsigned ready = __ballot_sync(kAllLanes, has_others && (own.within & ~ended) == 0);
        unsigned fresh = (lanes == 1 ? ready : __ballot_sync(kAllLanes, (ready & group) == group)) & ~ended;
        if (fresh == 0) break;
        for (int distance = 1; distance < lanes; distance *= 2)
          own.level = max(own.level, from_partner(own.level, distance));
        if (posts && (fresh & group) != 0) levels[own.position] = own.level;
        ended |= fresh;
        while (fresh != 0) {
          const int from = __ffs(fresh) - 1;
          fresh &= ~(first_group << from);
          const I theirs = from_lane(own.level, from);
          if ((own.within >> from & 1) != 0) own.level = max(own.level, theirs + 1);
        }
      }
      if (ended == kAllLanes) break;
    }
    const I awaited = sum_over_lanes(own.awaited, lanes);
    highest = max(highest, own.level);
    if (!posts) return;
    const I row = job.matrix.row_at(own.position);
    job.keys[row] = own.level * job.sizes + job.size_class(row, awaited);
  });
  highest = greatest_in_warp(highest);
  if (lane_id() == 0) portable::report_pivot(depth, rows - highest);
}

}  // namespace

template <class I>
std::int64_t find_levels_sync_free(const Executor& executor, const LevelKeys<I>& job, int lanes_log2) {
  const std::int64_t rows = job.matrix.a.rows;
  const ResultBoard board(executor, sizeof(Word) + rows * sizeof(I));
  Word* const depth = board.results<Word>();
  const std::int64_t blocks = std::min<std::int64_t>(ceil_div(rows << lanes_log2, kWaitingThreads),
                                                     kLevelBlocksPerSm * executor.properties().sm_count);
  launch(executor, substitute_levels<I>, {blocks, kWaitingThreads}, job, lanes_log2, board.claims(), depth,
         reinterpret_cast<I*>(depth + 1));
  return rows - static_cast<std::int64_t>(executor.read(depth)) + 1;
}

#define INSTANTIATE(I) template std::int64_t find_levels_sync_free(const Executor&, const LevelKeys<I>&, int);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
