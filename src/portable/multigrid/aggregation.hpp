// Groups the nodes of a graph into aggregates, each a root with its neighbours (Kelley and Rajamanickam,
// "Parallel, portable algorithms for distance-2 maximal independent set and graph coarsening", 2022).
//
// No functor reads an array that it writes, and priorities are hashes of the nodes' numbers, so timing
// decides nothing. The graph need not be symmetric.
#pragma once

#include "portable/row.hpp"

namespace gossamer::portable {

inline constexpr int kNoAggregate = -1;

/// A multiple of each block size that is looked for.
inline constexpr int kPhases = 12;

/// The share of their columns that a row and the one before it have in common, on average over a sample. A
/// row of for_each_row() is a remainder of the rows' numbers by kPhases, and its entries are the samples.
struct MeasureLikeness {
  Pattern<int> a;
  double* likeness;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& samples) const {
    constexpr int kMaxCompared = 128;
    const auto share_at = [&](int sample) {
      const int* const bounds =
          a.row_offsets + (1 + priority_of(sample) % (a.rows / kPhases - 1)) * kPhases + samples.index;
      int common = 0;
      int compared = 0;
      int before = bounds[-1];
      int own = bounds[0];
      for (; compared < kMaxCompared && (before < bounds[0] || own < bounds[1]); ++compared) {
        const std::int64_t left = before < bounds[0] ? a.column_indices[before] : a.cols;
        const std::int64_t right = own < bounds[1] ? a.column_indices[own] : a.cols;
        common += left == right ? 2 : 0;
        before += left <= right ? 1 : 0;
        own += right <= left ? 1 : 0;
      }
      return common == 0 ? 0.0 : static_cast<double>(common) / ((before - bounds[-1]) + (own - bounds[0]));
    };
    double sum = 0;
    samples.for_each([&](int sample) { sum += share_at(sample); });
    sum = samples.combine(sum, Plus{});
    if (samples.leads()) likeness[samples.index] = sum / samples.end;
  }
};

struct StrengthGraph {
  const int* columns;
  /// By entry, and 0 or more. Those on the diagonal mean nothing.
  const float* strengths;
};

struct FindStrongest {
  StrengthGraph graph;
  /// The square root of each row's greatest strength.
  float* strongest;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const auto found = row.template reduce<float>(
        [&](int entry) { return graph.columns[entry] != row.index ? graph.strengths[entry] : 0; }, Greater{});
    if (row.leads()) strongest[row.index] = std::sqrt(found);
  }
};

/// Copies the columns, but makes a weak entry name its own row. An entry is strong if it reaches `threshold`
/// times the geometric mean of the strongest at its two ends, or if there are no strengths.
struct LinkStrong {
  StrengthGraph graph;
  const float* strongest;
  float threshold;
  /// A row with more strong entries keeps none.
  int max_links;
  int* links;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const float bar = graph.strengths != nullptr ? threshold * strongest[row.index] : 0;
    int count = 0;
    row.for_each([&](int entry) {
      const int other = graph.columns[entry];
      const bool is_strong = graph.strengths == nullptr ||
                             (strongest[other] > 0 && graph.strengths[entry] > bar * strongest[other]);
      links[entry] = is_strong ? other : row.index;
      count += is_strong && other != row.index ? 1 : 0;
    });
    if (row.combine(count, Plus{}) > max_links) row.for_each([&](int entry) { links[entry] = row.index; });
  }
};

/// 0 is no candidate's. The others are distinct.
using Priority = std::uint32_t;

/// A round starts here. A free node is a candidate if it has neighbours and all are free. In the gaps that
/// such nodes leave, it is enough that two of them are, and at least half.
struct Nominate {
  const int* links;
  const int* roots;
  bool in_gaps;
  Priority* priorities;

  struct Tally {
    int free;
    int taken;
  };

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    Tally tally{};
    if (roots[row.index] == kNoAggregate) {
      tally = row.template reduce<Tally>([&](int entry) { return links[entry]; },
                                         [&](int other) {
                                           const int taken = roots[other] != kNoAggregate ? 1 : 0;
                                           return Tally{other != row.index ? 1 - taken : 0, taken};
                                         },
                                         [](Tally a, Tally b) {
                                           return Tally{a.free + b.free, a.taken + b.taken};
                                         });
    }
    const bool stands =
        in_gaps ? tally.free >= 2 && tally.free >= tally.taken : tally.free > 0 && tally.taken == 0;
    if (row.leads()) priorities[row.index] = stands ? priority_of(row.index + 1) : 0;
  }
};

/// Each free node votes for the highest candidate among itself and its neighbours.
struct Vote {
  const int* links;
  const int* roots;
  const Priority* priorities;
  Priority* votes;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    Priority vote = 0;
    if (roots[row.index] == kNoAggregate) {
      vote = Greater{}(priorities[row.index], row.template reduce<Priority>(
                                                  [&](int entry) { return links[entry]; },
                                                  [&](int other) { return priorities[other]; }, Greater{}));
    }
    if (row.leads()) votes[row.index] = vote;
  }
};

/// A candidate that sees no vote for a higher one becomes the root of those who voted for it.
struct Elect {
  const int* links;
  const Priority* priorities;
  const Priority* votes;
  int* roots;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const Priority own = priorities[row.index];
    if (own == 0 || votes[row.index] != own) return;
    const auto highest = row.template reduce<Priority>([&](int entry) { return links[entry]; },
                                                       [&](int other) { return votes[other]; }, Greater{});
    if (highest > own) return;
    row.for_each([&](int entry) {
      const int other = links[entry];
      if (other != row.index && votes[other] == own) roots[other] = row.index;
    });
    if (row.leads()) roots[row.index] = row.index;
  }
};

/// A free node joins the aggregate to which it has its strongest entry.
struct JoinNeighbour {
  StrengthGraph graph;
  const int* roots;
  /// If given, this is the last pass. A node with any strength that is still free then becomes a root, and
  /// every root is marked by a 1.
  const float* strongest;
  int* flags;
  int* new_roots;

  struct Offer {
    float strength;
    int root;
  };

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    int root = roots[row.index];
    if (root == kNoAggregate) {
      const auto offer_of = [&](int entry) {
        const int other = roots[graph.columns[entry]];
        return other != kNoAggregate ? Offer{graph.strengths[entry], other} : Offer{};
      };
      // Ties go to a root that differs from node to node, so that no aggregate wins them all.
      const auto rank = [&](Offer offer) { return priority_of(offer.root ^ row.index); };
      const auto best = row.template reduce<Offer>(offer_of, [&](Offer a, Offer b) {
        return a.strength > b.strength || (a.strength == b.strength && rank(a) > rank(b)) ? a : b;
      });
      if (best.strength > 0) {
        root = best.root;
      } else if (strongest != nullptr && strongest[row.index] > 0) {
        root = row.index;
      }
    }
    if (!row.leads()) return;
    new_roots[row.index] = root;
    if (strongest != nullptr) flags[row.index] = root == row.index ? 1 : 0;
  }
};

/// Replaces each node's root by the number of its aggregate, and counts the entries of its rows in the
/// tentative prolongation.
struct NumberAggregates {
  const int* numbers;
  int block_size;
  int width;
  int* roots;
  int* counts;

  GOSSAMER_PORTABLE void operator()(std::int64_t node) const {
    const int root = roots[node];
    if (root != kNoAggregate) roots[node] = numbers[root];
    for (int k = 0; k < block_size; ++k) counts[node * block_size + k] = root != kNoAggregate ? width : 0;
  }
};

/// A row of the tentative prolongation is empty, or has the `width` columns of its aggregate. Without
/// aggregates, every row has the first `width`.
struct WriteTentativeColumns {
  const int* aggregates;
  int block_size;
  int width;
  int* columns;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const int first = aggregates != nullptr ? aggregates[row.index / block_size] * width : 0;
    row.for_each([&](int entry) { columns[entry] = first + (entry - row.begin); });
  }
};

}  // namespace gossamer::portable
