// A sub-warp reduces a short segment, and a warp a long one. The entries are also split into equal chunks,
// and a first kernel reduces those that lie inside one segment, so that the whole GPU shares a very long row.
#include <bit>
#include <cstring>

#include "cuda/common/launch.cuh"
#include "kernels/reduce.hpp"

namespace gossamer::cuda {
namespace {

using portable::Segments;

constexpr std::int64_t kMinChunk = 512;
/// Chunks grow until a segment of mean length has no more than this many.
constexpr std::int64_t kMaxChunksPerSegment = 4096;
constexpr std::int64_t kEntriesPerLane = 4;
/// A segment that would give a lane more is left to the whole warp.
constexpr std::int64_t kMaxEntriesPerLane = 16;

/// The first of each `width` lanes gets their result. The whole warp takes part.
template <class Reduction, class State>
__device__ State merge_lanes(const Reduction& reduction, State state, int width) {
  constexpr int kWords = sizeof(State) / sizeof(unsigned);
#pragma unroll 1
  for (int distance = 1; distance < width; distance *= 2) {
    unsigned words[kWords];
    memcpy(words, &state, sizeof(State));
#pragma unroll
    for (int k = 0; k < kWords; ++k) words[k] = from_partner(words[k], distance);
    State other;
    memcpy(&other, words, sizeof(State));
    state = reduction.merge(state, other);
  }
  return state;
}

template <class Reduction, class State>
__device__ State add_entries(const Reduction& reduction, State state, std::int64_t segment,
                             std::int64_t first, std::int64_t end, int stride) {
#pragma unroll 4
  for (std::int64_t k = first; k < end; k += stride) state = reduction.add(state, segment, k);
  return state;
}

/// A search by the whole warp.
__device__ std::int64_t segment_holding(const Segments& segments, std::int64_t entry) {
  std::int64_t low = 0;
  std::int64_t high = segments.count;
  while (high - low > 1) {
    const std::int64_t stride = (high - low + kWarpSize - 1) / kWarpSize;
    const std::int64_t probe = low + lane_id() * stride;
    low += (__popc(__ballot_sync(kAllLanes, probe < high && segments.start(probe) <= entry)) - 1) * stride;
    high = high < low + stride ? high : low + stride;
  }
  return low;
}

template <class Reduction>
__global__ void __launch_bounds__(kBlockThreads)
    reduce_chunks(Segments segments, Reduction reduction, int chunk_log2,
                  typename Reduction::State* partials) {
  await_previous_kernel();
  const std::int64_t chunk = thread_in_grid() / kWarpSize;
  const std::int64_t begin = chunk << chunk_log2;
  const std::int64_t end = (chunk + 1) << chunk_log2;
  if (end > segments.entries) return;
  const std::int64_t segment = segment_holding(segments, begin);
  if (segments.start(segment + 1) < end) return;
  auto state = add_entries(reduction, reduction.identity(), segment, begin + lane_id(), end, kWarpSize);
  state = merge_lanes(reduction, state, kWarpSize);
  if (lane_id() == 0) partials[chunk] = state;
}

template <class Reduction>
__global__ void __launch_bounds__(kBlockThreads)
    finish_segments(Segments segments, Reduction reduction, int lanes_log2, int chunk_log2,
                    const typename Reduction::State* partials) {
  await_previous_kernel();
  const int lanes = 1 << lanes_log2;
  const int lane = lane_id() & (lanes - 1);
  const std::int64_t segment = thread_in_grid() >> lanes_log2;
  const bool exists = segment < segments.count;
  const std::int64_t begin = exists ? segments.start(segment) : 0;
  const std::int64_t end = exists ? segments.start(segment + 1) : 0;
  const bool is_long = end - begin > kMaxEntriesPerLane * lanes;
  auto state = add_entries(reduction, reduction.identity(), segment, begin + lane, is_long ? 0 : end, lanes);
  state = merge_lanes(reduction, state, lanes);

  for (unsigned owners = __ballot_sync(kAllLanes, is_long && lane == 0); owners != 0;) {
    const int owner = take_lowest(owners);
    const std::int64_t its_segment = from_lane(segment, owner);
    const std::int64_t its_begin = from_lane(begin, owner);
    const std::int64_t its_end = from_lane(end, owner);
    const std::int64_t first_chunk = ((its_begin - 1) >> chunk_log2) + 1;
    const std::int64_t end_chunk = its_end >> chunk_log2;
    const bool has_chunks = first_chunk < end_chunk;
    auto total = add_entries(reduction, reduction.identity(), its_segment, its_begin + lane_id(),
                             has_chunks ? first_chunk << chunk_log2 : its_end, kWarpSize);
    if (has_chunks) {
#pragma unroll 4
      for (std::int64_t k = first_chunk + lane_id(); k < end_chunk; k += kWarpSize)
        total = reduction.merge(total, partials[k]);
      total = add_entries(reduction, total, its_segment, (end_chunk << chunk_log2) + lane_id(), its_end,
                          kWarpSize);
    }
    // Every lane gets a whole result, since partners exchange their states.
    total = merge_lanes(reduction, total, kWarpSize);
    if (lane_id() == owner) state = total;
  }
  if (exists && lane == 0) reduction.finish(segment, state, begin, end - begin);
}

int ceil_log2(std::int64_t count) {
  return std::countr_zero(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

}  // namespace

template <class Reduction>
void reduce_segments(const Executor& executor, const Segments& segments, const Reduction& reduction) {
  const std::int64_t mean_length = ceil_div(segments.entries, segments.count);
  const int lanes_log2 = ceil_log2(std::clamp<std::int64_t>(mean_length / kEntriesPerLane, 2, kWarpSize));
  const int chunk_log2 = ceil_log2(std::max(kMinChunk, mean_length / kMaxChunksPerSegment));
  const Scratch<typename Reduction::State> partials(executor, segments.entries >> chunk_log2);
  if (partials.size() > 0) {
    launch(executor, reduce_chunks<Reduction>,
           {.blocks = ceil_div(partials.size(), kBlockWarps), .dependent_launch = true}, segments, reduction,
           chunk_log2, partials.data());
  }
  launch(executor, finish_segments<Reduction>,
         {.blocks = ceil_div(segments.count << lanes_log2, kBlockThreads), .dependent_launch = true},
         segments, reduction, lanes_log2, chunk_log2, partials.data());
}

#define INSTANTIATE(...) template void reduce_segments(const Executor&, const Segments&, const __VA_ARGS__&);
GOSSAMER_FOR_EACH_REDUCTION(GOSSAMER_REDUCTIONS, INSTANTIATE)

}  // namespace gossamer::cuda
