#include "cuda/spmm/popular_rows.cuh"

#include "cuda/common/column_sample.cuh"

namespace gossamer::cuda {
namespace {

/// A column, below the number of its hits in the sample.
using Candidate = unsigned long long;

template <class I>
void find_candidates(const Executor& executor, const Pattern<I>& a, Candidate* candidates) {
  const Scratch<std::int32_t> hits(executor, a.cols);
  executor.set_bytes(hits.data(), 0, a.cols * sizeof(std::int32_t));
  sample_columns(executor, a, kPopularRowSamples, hits.data());
  for_each(executor, a.cols, [=, counts = hits.data()] __device__(std::int64_t k) {
    const auto column = static_cast<unsigned>(k + a.base);
    if (counts[k] > 0)
      atomicMax(candidates + RankTable::slot_of(column),
                static_cast<Candidate>(counts[k]) << kWordBits | column);
  });
}

/// A warp takes each slot. The list is padded with the first column.
__global__ void __launch_bounds__(kBlockThreads)
    rank_candidates(const Candidate* candidates, int base, int capacity, unsigned* words, unsigned* listed,
                    Candidate* listed_hits) {
  const auto slot = static_cast<int>(thread_in_grid() / kWarpSize);
  const Candidate own = candidates[slot];
  int rank = 0;
  for (int other = lane_id(); other < RankTable::kSlots; other += kWarpSize)
    rank += candidates[other] > own || (candidates[other] == own && other < slot) ? 1 : 0;
  rank = __reduce_add_sync(kAllLanes, rank);
  if (lane_id() != 0) return;
  const auto column = static_cast<unsigned>(own);
  words[slot] = rank < capacity && own != 0 ? RankTable::word_of(column, rank) : RankTable::kNoRank;
  if (rank >= capacity) return;
  listed[rank] = own != 0 ? column : base;
  atomicAdd(listed_hits, own >> kWordBits);
}

}  // namespace

template <class I>
std::optional<PopularRows> find_popular_rows(const Executor& executor, const Context& context,
                                             const Pattern<I>& a, int capacity) {
  if (capacity <= 0 || a.cols >= INT32_MAX || a.nnz < kShortestPopularMeanRow * a.rows ||
      a.nnz < std::int64_t{kMinPopularEntriesPerSm} * executor.properties().sm_count)
    return std::nullopt;
  const Scratch<Candidate> candidates(executor, RankTable::kSlots + 1);
  Candidate* const listed_hits = candidates.data() + RankTable::kSlots;
  executor.set_bytes(candidates.data(), 0, candidates.size() * sizeof(Candidate));
  find_candidates(executor, a, candidates.data());
  PopularRows popular{{context, RankTable::kSlots + capacity}};
  launch(executor, rank_candidates, {.blocks = RankTable::kSlots / kBlockWarps}, candidates.data(), a.base,
         capacity, popular.words.data(), popular.words.data() + RankTable::kSlots, listed_hits);
  const double share = static_cast<double>(executor.read(listed_hits)) / kPopularRowSamples;
  if (share < kMinPopularRowShare || share > kMaxPopularRowShare) return std::nullopt;
  return popular;
}

#define INSTANTIATE(I)                                                                                      \
  template std::optional<PopularRows> find_popular_rows(const Executor&, const Context&, const Pattern<I>&, \
                                                        int);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
