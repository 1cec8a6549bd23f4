// Kahn's topological sort, a level at a time in one launch. Each row of a level counts down the rows that
// wait for it, and those that reach 0 form the next. Timing decides their order, but not their levels.
#include "cuda/common/grid_sync.cuh"
#include "cuda/common/merge_path.cuh"
#include "cuda/primitives/scan.hpp"
#include "cuda/solve/levels.cuh"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

using detail::Scratch;

// One is read, one filled and one cleared.
constexpr int kRotation = 3;

template <class I>
__device__ I fetch_add(I* address, I increment) {
  using Word = AtomicWord<I>;
  return static_cast<I>(atomicAdd(reinterpret_cast<Word*>(address), static_cast<Word>(increment)));
}

template <class I>
struct CountWaits {
  portable::Dependencies<I> matrix;
  I* awaited;
  I* follower_counts;

  __device__ void operator()(I row, I entry) const {
    const I other = matrix.column(entry);
    if (!matrix.waits(row, other)) return;
    fetch_add(awaited + row, I{1});
    fetch_add(follower_counts + other, I{1});
  }
};

/// Moves each row's cursor from the start of its followers to their end.
template <class I>
struct ListFollowers {
  portable::Dependencies<I> matrix;
  I* cursors;
  I* followers;

  __device__ void operator()(I row, I entry) const {
    const I other = matrix.column(entry);
    if (matrix.waits(row, other)) followers[fetch_add(cursors + other, I{1})] = row;
  }
};

/// Some of one row's followers. A level is a list of these, none longer than a sub-warp takes at once.
template <class I>
struct alignas(2 * sizeof(I)) Segment {
  I begin;
  I end;
};

template <class I>
struct Frontier {
  I level;
  I segments;
};

template <class I>
struct LevelSearch : LevelKeys<I> {
  using LevelKeys<I>::matrix;
  using LevelKeys<I>::sizes;
  using LevelKeys<I>::keys;

  I* awaited;
  const I* follower_offsets;
  const I* followers;
  int lanes_log2;
  /// The segments of even levels, and of odd ones.
  Segment<I>* lists[2];
  Frontier<I>* frontiers;

  __device__ int segment_log2() const { return lanes_log2 + std::countr_zero(unsigned{kLevelLoadsInFlight}); }
  __device__ Segment<I> followers_of(I row) const {
    return {load_constant(follower_offsets + row), load_constant(follower_offsets + row + 1)};
  }
  __device__ I segments_in(Segment<I> all) const { return ((all.end - all.begin - 1) >> segment_log2()) + 1; }

  /// The whole warp adds its rows' followers to a level's list, whose size is *listed.
  template <int kRows>
  __device__ void list(const Segment<I> (&rows)[kRows], I level, I* listed) const {
    I own = 0;
#pragma unroll
    for (const Segment<I>& all : rows) own += segments_in(all);
    if (!__any_sync(kAllLanes, own > 0)) return;
    const I through = inclusive_sum(own);
    I place = lane_id() == kWarpSize - 1 ? fetch_add(listed, through) : 0;
    place = from_lane(place, kWarpSize - 1) + through - own;
    const auto write = [&](I first_place, Segment<I> all, I k) {
      const I begin = all.begin + (k << segment_log2());
      lists[level & 1][first_place + k] = {begin, begin + min(all.end - begin, I{1} << segment_log2())};
    };
#pragma unroll
    for (const Segment<I>& all : rows) {
      const I segments = segments_in(all);
      const bool many = segments > 2 * kLevelLoadsInFlight;
      for (I k = 0; k < (many ? 0 : segments); ++k) write(place, all, k);
      for (unsigned owners = __ballot_sync(kAllLanes, many); owners != 0;) {
        const int owner = take_lowest(owners);
        const Segment<I> theirs{from_lane(all.begin, owner), from_lane(all.end, owner)};
        const I their_place = from_lane(place, owner);
        for (I k = lane_id(); k < segments_in(theirs); k += kWarpSize) write(their_place, theirs, k);
      }
      place += segments;
    }
  }

  __device__ void start() const {
    for (std::int64_t row = thread_in_grid(); row - lane_id() < matrix.a.rows; row += threads_in_grid()) {
      Segment<I> free[1] = {};
      if (row < matrix.a.rows) {
        keys[row] = this->size_class(row, awaited[row]);
        if (awaited[row] == 0) free[0] = followers_of(static_cast<I>(row));
      }
      list(free, 0, &frontiers[0].segments);
    }
  }

  /// The first `blocks` blocks find the next level. Neighbouring warps' shares go to different blocks.
  __device__ void advance(Frontier<I> frontier, int blocks, I* listed) const {
    const std::int64_t threads = std::int64_t{frontier.segments} << lanes_log2;
    for (std::int64_t thread = (warp_id() * blocks + blockIdx.x) * kWarpSize + lane_id();
         thread - lane_id() < threads; thread += blocks * kLevelThreads) {
      const Segment<I> segment =
          thread < threads ? lists[frontier.level & 1][thread >> lanes_log2] : Segment<I>{};
      const int member = lane_id() & ((1 << lanes_log2) - 1);
      I rows[kLevelLoadsInFlight];
      I left[kLevelLoadsInFlight];
      Segment<I> freed[kLevelLoadsInFlight];
#pragma unroll
      for (int k = 0; k < kLevelLoadsInFlight; ++k) {
        const int place = member + (k << lanes_log2);
        rows[k] = place < segment.end - segment.begin ? load_constant(followers + segment.begin + place) : -1;
      }
#pragma unroll
      for (int k = 0; k < kLevelLoadsInFlight; ++k) {
        left[k] = rows[k] >= 0 ? fetch_add(awaited + rows[k], I{-1}) : 0;
        // Most are not freed yet, but waiting to learn which would lengthen every level.
        freed[k] = rows[k] >= 0 ? followers_of(rows[k]) : Segment<I>{};
      }
#pragma unroll
      for (int k = 0; k < kLevelLoadsInFlight; ++k) {
        if (left[k] == 1) {
          fetch_add(keys + rows[k], (frontier.level + 1) * sizes);
        } else {
          freed[k] = {};
        }
      }
      list(freed, frontier.level + 1, listed);
    }
  }

  /// A level that one block takes in less time than a grid synchronisation needs.
  __device__ bool is_narrow(Frontier<I> frontier) const {
    return frontier.segments <= kLevelThreads / 2 >> lanes_log2;
  }

  __device__ Frontier<I> advance_while_narrow(Frontier<I> frontier) const {
    __shared__ I listed[kRotation];
    if (threadIdx.x < kRotation) listed[threadIdx.x] = 0;
    __syncthreads();
    for (int buffer = 0; frontier.segments > 0 && is_narrow(frontier); buffer = (buffer + 1) % kRotation) {
      if (threadIdx.x == 0) listed[(buffer + 1) % kRotation] = 0;
      advance(frontier, 1, listed + buffer);
      __syncthreads();
      frontier = {frontier.level + 1, listed[buffer]};
    }
    return frontier;
  }
};

template <class I>
__global__ void __launch_bounds__(kLevelThreads)
    search_levels(const __grid_constant__ LevelSearch<I> search, I* last_level) {
  search.start();
  for (int buffer = 0;; buffer = (buffer + 1) % kRotation) {
    sync_grid();
    const Frontier<I> frontier = search.frontiers[buffer];
    Frontier<I>& next = search.frontiers[(buffer + 1) % kRotation];
    if (thread_in_grid() == 0) {
      *last_level = frontier.level;
      search.frontiers[(buffer + 2) % kRotation].segments = 0;
    }
    if (frontier.segments == 0) return;
    if (!search.is_narrow(frontier)) {
      if (thread_in_grid() == 0) next.level = frontier.level + 1;
      search.advance(frontier, gridDim.x, &next.segments);
    } else if (blockIdx.x == 0) {
      const Frontier<I> reached = search.advance_while_narrow(frontier);
      if (threadIdx.x == 0) next = reached;
    }
  }
}

}  // namespace

template <class I>
std::int64_t find_levels_topologically(const Executor& executor, const LevelKeys<I>& job) {
  const portable::Dependencies<I>& matrix = job.matrix;
  const std::int64_t rows = matrix.a.rows;
  constexpr int kFrontierWords = 2 * kRotation;
  const Scratch<I> counters(executor, kFrontierWords + 1 + rows + (rows + 2));
  executor.set_bytes(counters.data(), 0, counters.size() * sizeof(I));
  I* const last_level = counters.data() + kFrontierWords;
  I* const awaited = last_level + 1;
  I* const follower_offsets = awaited + rows;
  for_each_entry(executor, matrix.a, CountWaits<I>{matrix, awaited, follower_offsets + 1});
  const Scratch<I> followers(executor, counts_to_offsets(executor, follower_offsets + 1, rows, 0));
  for_each_entry(executor, matrix.a, ListFollowers<I>{matrix, follower_offsets + 1, followers.data()});

  // A mean row fills half a segment.
  const int lanes_log2 = subwarp_size_log2(2 * static_cast<double>(followers.size()) /
                                           static_cast<double>(rows) / kLevelLoadsInFlight);
  const std::int64_t max_segments = rows + followers.size() / (kLevelLoadsInFlight << lanes_log2);
  const Scratch<Segment<I>> lists(executor, 2 * max_segments);
  const std::int64_t blocks =
      std::min<std::int64_t>(ceil_div(rows + followers.size(), kLevelLoadsInFlight * kLevelThreads),
                             max_cooperating_blocks(executor));
  launch(executor, search_levels<I>, {.blocks = blocks, .threads = kLevelThreads, .cooperative = true},
         {job,
          awaited,
          follower_offsets,
          followers.data(),
          lanes_log2,
          {lists.data(), lists.data() + max_segments},
          reinterpret_cast<Frontier<I>*>(counters.data())},
         last_level);
  return std::int64_t{executor.read(last_level)} + 1;
}

#define INSTANTIATE(I) template std::int64_t find_levels_topologically(const Executor&, const LevelKeys<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
