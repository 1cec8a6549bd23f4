// How the lanes of a warp work through the entries of some rows, where an entry brings a dense row with it.
//
// The lanes of a group lie along the dense row, a vector each, and fetch several dense rows before they use
// any. A sub-warp of groups takes a row or a segment. Its groups take interleaved entries, and their states
// are merged in a fixed order.
//
// A Reader says how an entry changes a state:
//   Own open(Place), Entry read(Own, entry), Fetched fetch(Own, Entry), and add(State&, Own, Entry[],
//   Fetched[], valid), which all lanes of a warp call together, and in which only the first `valid` entries
//   count.
// open() is called once, without a row. A Reader that needs the row has enter_row(Own&, Place, next row).
// With kSharesEntries, one lane reads each entry for its group, and entry(what read() gave) makes the Entry.
// With kSubwarpLog2, every sub-warp of a short row is one group of that size, for one member of the batch.
// The Reader's `result` says what becomes of states: State identity(), merge(State&, State), finish(State,
// Place).
#pragma once

#include "cuda/common/row_tasks.cuh"

namespace gossamer::cuda {

/// What a lane works on.
struct Place {
  unsigned row;
  unsigned member;
  /// Along the dense row. It may lie past the end.
  int vector;
};

/// A pass takes one panel of columns, of one member of the batch or of a few narrow ones side by side.
struct Subwarps {
  /// A group of this many lanes reads two cache lines. A wider one would leave space for fewer rows in L1.
  static constexpr int kPanelLanes = 16;

  /// The lanes along one member's row, those of a group, and those of the sub-warp of a short row.
  int row_lanes_log2;
  int group_log2;
  int subwarp_log2;
  unsigned panels;
  std::int64_t passes;

  /// Rows of `vectors` vectors. Up to `together` members may share a group.
  Subwarps(const CsrPattern& a, std::int64_t batch, std::int64_t together, std::int64_t vectors,
           int min_lanes = 1, int max_lanes = kPanelLanes)
      : row_lanes_log2(log2_at_least(std::clamp<std::int64_t>(vectors, 1, max_lanes))),
        panels(static_cast<unsigned>(ceil_div(vectors, std::int64_t{1} << row_lanes_log2))) {
    const int members_log2 = std::min(std::countr_zero(static_cast<std::uint64_t>(together)),
                                      std::max(log2_at_most(kPanelLanes) - row_lanes_log2, 0));
    group_log2 = std::max(row_lanes_log2 + members_log2, log2_at_least(min_lanes));
    row_lanes_log2 = group_log2 - members_log2;
    passes = (batch >> members_log2) * panels;
    // A sub-warp of very few lanes would read its entries in very small segments.
    constexpr int kEntriesPerLaneLog2 = 2;
    constexpr int kFullSubwarpLog2 = 3;
    subwarp_log2 =
        std::max(group_log2, std::min(log2_at_most(a.nnz / a.rows) - kEntriesPerLaneLog2, kFullSubwarpLog2));
  }

  __device__ int lane_in_group() const { return lane_id() & ((1 << group_log2) - 1); }

  /// Without its row.
  __device__ Place place_in(unsigned pass) const {
    const unsigned visit = pass / panels;
    const int lane = lane_in_group();
    return {
        0, (visit << (group_log2 - row_lanes_log2)) + (lane >> row_lanes_log2),
        static_cast<int>((pass - visit * panels) << row_lanes_log2) + (lane & ((1 << row_lanes_log2) - 1))};
  }
};

/// Leaves the merged state with the first group of each sub-warp.
template <class Result, class State>
__device__ void merge_groups(const Result& result, State& state, int group_log2, int subwarp_log2) {
#pragma unroll 1
  for (int distance = 1 << group_log2; distance < 1 << subwarp_log2; distance *= 2) {
    unsigned words[sizeof(State) / 4];
    memcpy(words, &state, sizeof(State));
#pragma unroll
    for (unsigned& word : words) word = from_partner(word, distance);
    State other;
    memcpy(&other, words, sizeof(State));
    result.merge(state, other);
  }
}

/// A lane's group, among those of its sub-warp.
struct OwnGroup {
  int own;
  int count_log2;

  __device__ OwnGroup(const RowTask& task, const Subwarps& subwarps)
      : own(task.rank() >> subwarps.group_log2), count_log2(task.subwarp_log2 - subwarps.group_log2) {}
};

/// Each lane reads the entries of its group, one iteration ahead of their use. Groups take interleaved
/// entries.
template <class Reader, class State, class Own>
__device__ void add_own_entries(const Reader& reader, State& state, const Own& own, const RowTask& task,
                                const OwnGroup& groups) {
  constexpr int kUnroll = Reader::kUnroll;
  const int longest = greatest_in_warp(task.part.count);
  const int own_count = (task.part.count - groups.own + (1 << groups.count_log2) - 1) >> groups.count_log2;
  const auto read = [&](int k) {
    return reader.read(own, task.entry(groups.own + (k << groups.count_log2)));
  };
  typename Reader::Entry entries[kUnroll];
#pragma unroll
  for (int k = 0; k < kUnroll; ++k) entries[k] = read(k);
#pragma unroll 1
  for (int done = 0; done << groups.count_log2 < longest; done += kUnroll) {
    typename Reader::Fetched fetched[kUnroll];
    typename Reader::Entry next[kUnroll];
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) fetched[k] = reader.fetch(own, entries[k]);
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) next[k] = read(done + kUnroll + k);
    reader.add(state, own, entries, fetched, own_count - done);
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) entries[k] = next[k];
  }
}

/// The entries that a group fetches for at once.
template <class Reader>
struct alignas(std::min<std::size_t>(Reader::kUnroll * sizeof(typename Reader::Entry), 16)) EntryRun {
  typename Reader::Entry entries[Reader::kUnroll];
};

/// The groups of a sub-warp take alternate runs of kUnroll entries. This is the place in the task of the
/// entry that a lane reads for its group, when that group has `done` entries behind it.
template <int kUnroll>
__device__ int place_to_read(const RowTask& task, const Subwarps& subwarps, int done) {
  const OwnGroup groups(task, subwarps);
  const int lane = subwarps.lane_in_group();
  return ((done + (lane & -kUnroll)) << groups.count_log2) + groups.own * kUnroll + (lane & (kUnroll - 1));
}

/// In a round, each lane reads one entry and leaves it in `runs`, which has one for each thread. A group has
/// at least kUnroll lanes. `ahead` has been read for this task's first round, and is left with the next
/// task's.
template <class Reader, class State, class Own, class Loaded>
__device__ void add_shared_entries(const Reader& reader, State& state, const Own& own, const RowTask& task,
                                   const Subwarps& subwarps, const RowTask& next, Loaded& ahead,
                                   EntryRun<Reader>* runs) {
  constexpr int kUnroll = Reader::kUnroll;
  const OwnGroup groups(task, subwarps);
  const int lanes = 1 << subwarps.group_log2;
  const int in_all_runs = kUnroll << groups.count_log2;
  const int own_count = (task.part.count >> groups.count_log2 & -kUnroll) +
                        min(max((task.part.count & (in_all_runs - 1)) - groups.own * kUnroll, 0), kUnroll);
  const int longest = greatest_in_warp(own_count);
  auto* const own_entry = reinterpret_cast<typename Reader::Entry*>(runs) + threadIdx.x;
  const auto* const group_entries = own_entry - subwarps.lane_in_group();
  int done = 0;
#pragma unroll 1
  do {
    const int in_round = done & (lanes - 1);
    if (in_round == 0) {
      __syncwarp();
      *own_entry = reader.entry(ahead);
      __syncwarp();
      ahead = reader.read(own, done + lanes < longest
                                   ? task.entry(place_to_read<kUnroll>(task, subwarps, done + lanes))
                                   : next.entry(place_to_read<kUnroll>(next, subwarps, 0)));
    }
    const auto run = *reinterpret_cast<const EntryRun<Reader>*>(group_entries + in_round);
    typename Reader::Fetched fetched[kUnroll];
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) fetched[k] = reader.fetch(own, run.entries[k]);
    reader.add(state, own, run.entries, fetched, own_count - done);
    done += kUnroll;
  } while (done < longest);
}

}  // namespace gossamer::cuda
