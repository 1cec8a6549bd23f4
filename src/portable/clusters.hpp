// Functors that find clusters of rows by label propagation (Raghavan, Albert and Kumara, 2007), on a sample
// of each row's entries.
#pragma once

#include "portable/values.hpp"

namespace gossamer::portable {

/// A node of a sampled graph has this many places for neighbours. An unused one holds -1.
inline constexpr int kSampledNeighbours = 16;

/// A bijection whose results look unrelated.
GOSSAMER_PORTABLE inline std::uint32_t scrambled(std::uint32_t word) {
  word = (word ^ word >> 16) * 0x9e3779b1U;
  word = (word ^ word >> 15) * 0x85ebca6bU;
  return word ^ word >> 16;
}

/// A pseudo-random number below `count`.
GOSSAMER_PORTABLE inline std::int32_t draw(std::int64_t seed, std::int64_t count) {
  return static_cast<std::int32_t>(scrambled(static_cast<std::uint32_t>(seed) + 1) * count >> 32);
}

/// The places of a long row are spread evenly over it.
template <class I>
GOSSAMER_PORTABLE std::int32_t sampled_neighbour(const Pattern<I>& a, std::int64_t row, std::int64_t place) {
  const std::int64_t begin = a.row_offsets[row] - a.base;
  const std::int64_t length = a.row_offsets[row + 1] - a.base - begin;
  if (length > kSampledNeighbours)
    place = (place * length + draw(row, kSampledNeighbours)) / kSampledNeighbours;
  const std::int64_t column = place < length ? a.column_indices[begin + place] - a.base : row;
  return static_cast<std::int32_t>(column == row ? -1 : column);
}

/// An item is a place of a row.
template <class I>
struct SampleRows {
  Pattern<I> a;
  std::int32_t* neighbours;

  GOSSAMER_PORTABLE void operator()(std::int64_t item) const {
    neighbours[item] = sampled_neighbour(a, item / kSampledNeighbours, item % kSampledNeighbours);
  }
};

/// Among a node's own and those of its neighbours.
GOSSAMER_PORTABLE inline std::int32_t commonest_label(std::int32_t own,
                                                      const std::int32_t (&seen)[kSampledNeighbours]) {
  std::int32_t votes[kSampledNeighbours];
  for (int k = 0; k < kSampledNeighbours; ++k) votes[k] = seen[k] == own ? 1 : 0;
  for (int k = 0; k < kSampledNeighbours; ++k) {
    for (const std::int32_t other : seen) votes[k] += seen[k] == other ? 1 : 0;
  }
  // All nodes break ties alike, or no label would ever take the lead.
  const auto score = [](std::int32_t label, std::int32_t count) {
    return label < 0 ? 0 : static_cast<std::uint32_t>(count) << 27 | scrambled(label) >> 5;
  };
  std::int32_t best = own;
  std::uint32_t best_score = score(own, 1);
  for (int k = 0; k < kSampledNeighbours; ++k) {
    const std::uint32_t its_score = score(seen[k], votes[k]);
    best = its_score > best_score ? seen[k] : best;
    best_score = its_score > best_score ? its_score : best_score;
  }
  return best;
}

/// Each node points to the first among itself and its neighbours, in an order that looks random.
struct JoinNeighbour {
  const std::int32_t* neighbours;
  std::int32_t* parents;

  GOSSAMER_PORTABLE void operator()(std::int64_t node) const {
    auto parent = static_cast<std::int32_t>(node);
    std::uint32_t least = scrambled(parent);
    for (int k = 0; k < kSampledNeighbours; ++k) {
      const std::int32_t other = neighbours[node * kSampledNeighbours + k];
      const std::uint32_t place = other < 0 ? UINT32_MAX : scrambled(other);
      parent = place < least ? other : parent;
      least = place < least ? place : least;
    }
    parents[node] = parent;
  }
};

/// A root is its own parent. Few paths to one are long, and those are cut short.
GOSSAMER_PORTABLE inline std::int32_t root_of(const std::int32_t* parents, std::int32_t node) {
  constexpr int kMaxSteps = 16;
  for (int step = 0; step < kMaxSteps && parents[node] != node; ++step) node = parents[node];
  return node;
}

struct LabelByRoot {
  const std::int32_t* parents;
  std::int32_t* labels;

  GOSSAMER_PORTABLE void operator()(std::int64_t node) const {
    labels[node] = root_of(parents, static_cast<std::int32_t>(node));
  }
};

/// Each node takes the commonest label.
struct PropagateLabels {
  const std::int32_t* neighbours;
  const std::int32_t* labels;
  std::int32_t* next;

  GOSSAMER_PORTABLE void operator()(std::int64_t node) const {
    const auto label_of = [&](std::int64_t k) { return k < 0 ? static_cast<std::int32_t>(k) : labels[k]; };
    std::int32_t seen[kSampledNeighbours];
    for (int k = 0; k < kSampledNeighbours; ++k)
      seen[k] = label_of(neighbours[node * kSampledNeighbours + k]);
    next[node] = commonest_label(label_of(node), seen);
  }
};

/// Whether a sampled node has another label after a round than before.
struct ProbeChange {
  const std::int32_t* before;
  const std::int32_t* after;
  std::int64_t nodes;
  std::int8_t* changes;

  GOSSAMER_PORTABLE void operator()(std::int64_t sample) const {
    const std::int32_t node = draw(sample, nodes);
    changes[sample] = before[node] != after[node] ? 1 : 0;
  }
};

/// Nodes, sorted by label.
struct ClusteredNodes {
  const std::int32_t* nodes;
  const std::int32_t* labels;
  std::int64_t count;

  GOSSAMER_PORTABLE bool ends_cluster(std::int64_t k) const {
    return k + 1 == count || labels[k + 1] != labels[k];
  }
};

struct FlagClusterEnds {
  ClusteredNodes sorted;
  std::int32_t* flags;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const { flags[k] = sorted.ends_cluster(k) ? 1 : 0; }
};

struct NumberClusters {
  ClusteredNodes sorted;
  const std::int32_t* ends_before;
  std::int32_t* cluster_of;
  std::int32_t* cluster_offsets;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    cluster_of[sorted.nodes[k]] = ends_before[k];
    if (k == 0) cluster_offsets[0] = 0;
    if (sorted.ends_cluster(k)) cluster_offsets[ends_before[k] + 1] = static_cast<std::int32_t>(k + 1);
  }
};

/// The sampled graph whose nodes are clusters. An item is a place of a cluster.
struct SampleClusters {
  const std::int32_t* neighbours;
  const std::int32_t* sorted_nodes;
  const std::int32_t* cluster_of;
  const std::int32_t* cluster_offsets;
  std::int32_t* cluster_neighbours;

  GOSSAMER_PORTABLE void operator()(std::int64_t item) const {
    const std::int64_t cluster = item / kSampledNeighbours;
    const std::int32_t begin = cluster_offsets[cluster];
    std::int32_t found = -1;
    for (int attempt = 0; attempt < kSampledNeighbours && found < 0; ++attempt) {
      const std::int64_t member = sorted_nodes[begin + draw(item * kSampledNeighbours + attempt,
                                                            cluster_offsets[cluster + 1] - begin)];
      const std::int32_t other =
          neighbours[member * kSampledNeighbours + (item + attempt) % kSampledNeighbours];
      if (other >= 0 && cluster_of[other] != cluster) found = cluster_of[other];
    }
    cluster_neighbours[item] = found;
  }
};

/// places[order[k]] = k
struct InvertOrder {
  const std::int32_t* order;
  std::int32_t* places;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const { places[order[k]] = static_cast<std::int32_t>(k); }
};

/// Whether the column of a sampled entry comes again in the next few rows of an order. An item is a sample
/// and one of those rows.
template <class I>
struct ProbeReuse {
  static constexpr int kRowsAhead = 32;
  static constexpr int kMaxEntriesRead = 256;
  /// Columns in one aligned run of this many count as the same, since a stencil's rows share only those.
  static constexpr int kNear = 4;

  Pattern<I> a;
  /// Null for the stored order.
  const std::int32_t* order;
  /// 1 or 0, or -1 where the sampled row is empty.
  std::int8_t* hits;

  GOSSAMER_PORTABLE void operator()(std::int64_t item) const {
    const auto row_at = [&](std::int64_t place) { return order == nullptr ? place : order[place]; };
    const std::int64_t sample = item / kRowsAhead;
    const std::int64_t place = draw(sample, a.rows - kRowsAhead);
    const I* const own = a.row_offsets + row_at(place);
    const I* const later = a.row_offsets + row_at(place + 1 + item % kRowsAhead);
    std::int32_t hit = 0;
    if (own[1] > own[0]) {
      const I* const columns = a.column_indices - a.base;
      const I column = columns[own[0] + scrambled(static_cast<std::uint32_t>(place)) % (own[1] - own[0])];
      const I end = later[1] - later[0] > kMaxEntriesRead ? later[0] + kMaxEntriesRead : later[1];
      for (I entry = later[0]; entry < end; ++entry) hit |= columns[entry] / kNear == column / kNear ? 1 : 0;
    }
    hits[item] = static_cast<std::int8_t>(own[1] > own[0] ? hit : -1);
  }
};

}  // namespace gossamer::portable
