// The matrix is read as a graph. Its nodes are clustered, then the clusters are, and so on: the small
// clusters suit the nearest cache, and the large ones the last.
#include "ops/multiply/cluster_rows.hpp"

#include <algorithm>
#include <vector>

#include "ops/for_each-inl.hpp"
#include "portable/clusters.hpp"

namespace gossamer::detail {
namespace {

using portable::kSampledNeighbours;
using Nodes = Array<std::int32_t>;

/// Below these, what a product reads stays in cache in any order, or the launches outlast many products.
constexpr std::int64_t kMinRows = 1 << 14;
constexpr std::int64_t kMinEntries = 1 << 21;
/// Shorter rows have too little to share.
constexpr std::int64_t kMinMeanRow = 4;
/// The share of entries whose column comes again soon. Meshes in a banded order have 0.8 or more.
constexpr double kGoodReuse = 0.6;
constexpr double kMinReuseGain = 0.15;
constexpr std::int64_t kReuseSamples = 512;
constexpr int kMaxRounds = 5;
/// Propagation ends once a round changes few of a sample of labels.
constexpr std::int64_t kChangeSamples = 1024;
constexpr std::int64_t kFewChanges = kChangeSamples / 7;
/// With fewer nodes, a round takes less time than waiting to learn that.
constexpr std::int64_t kMinWatchedNodes = 1 << 16;
constexpr int kUnwatchedRounds = 4;
constexpr int kLevels = 3;
constexpr std::int64_t kMinNodesToCluster = 256;

template <class I>
double reuse_of(const Context& context, const Pattern<I>& a, const std::int32_t* order) {
  using Probe = portable::ProbeReuse<I>;
  Array<std::int8_t> hits(context, kReuseSamples * Probe::kRowsAhead);
  run_functor(context, hits.size(), Probe{a, order, hits.data()}, kSampledNeighbours);
  const std::vector<std::int8_t> found = hits.to_vector();
  int samples = 0;
  int reused = 0;
  for (auto first = found.begin(); first != found.end(); first += Probe::kRowsAhead) {
    samples += *first >= 0 ? 1 : 0;
    reused += *std::max_element(first, first + Probe::kRowsAhead) > 0 ? 1 : 0;
  }
  return samples == 0 ? 1 : static_cast<double>(reused) / samples;
}

bool is_settled(const Context& context, const Nodes& before, const Nodes& after) {
  Array<std::int8_t> changes(context, kChangeSamples);
  run_functor(context, kChangeSamples,
              portable::ProbeChange{before.data(), after.data(), before.size(), changes.data()});
  return std::ranges::count(changes.to_vector(), 1) < kFewChanges;
}

/// The trees of a forest are nearly the clusters of a mesh. Where edges often leave a community, it takes
/// several rounds to mend them.
Nodes propagate_labels(const Context& context, const Nodes& neighbours) {
  const std::int64_t count = neighbours.size() / kSampledNeighbours;
  Nodes labels(context, count);
  Nodes next(context, count);
  run_functor(context, count, portable::JoinNeighbour{neighbours.data(), next.data()}, kSampledNeighbours);
  run_functor(context, count, portable::LabelByRoot{next.data(), labels.data()});
  const bool is_watched = count >= kMinWatchedNodes;
  for (int round = 0; round < (is_watched ? kMaxRounds : kUnwatchedRounds); ++round) {
    run_functor(context, count, portable::PropagateLabels{neighbours.data(), labels.data(), next.data()},
                std::int64_t{4} * kSampledNeighbours);
    std::swap(labels, next);
    if (is_watched && is_settled(context, next, labels)) break;
  }
  return labels;
}

Nodes order_nodes(const Context& context, const Nodes& neighbours, int levels) {
  const std::int64_t count = neighbours.size() / kSampledNeighbours;
  Nodes labels = propagate_labels(context, neighbours);
  Nodes nodes(context, count);
  Nodes sorted_labels(context, count);
  Nodes order(context, count);
  run_functor(context, count, portable::Progression<std::int32_t>{0, 1, nodes.data()});
  sort_pairs(context, labels.data(), nodes.data(), count, count - 1, sorted_labels.data(), order.data());
  if (levels == 1) return order;

  const portable::ClusteredNodes sorted{order.data(), sorted_labels.data(), count};
  Nodes ends_before(context, count + 1);
  run_functor(context, count, portable::FlagClusterEnds{sorted, ends_before.data()});
  const std::int64_t clusters = counts_to_offsets(context, ends_before.data(), count, 0);
  if (clusters < kMinNodesToCluster) return order;
  Nodes& cluster_of = labels;
  Nodes offsets(context, clusters + 1);
  run_functor(context, count,
              portable::NumberClusters{sorted, ends_before.data(), cluster_of.data(), offsets.data()});
  Nodes cluster_neighbours(context, clusters * kSampledNeighbours);
  run_functor(context, cluster_neighbours.size(),
              portable::SampleClusters{neighbours.data(), order.data(), cluster_of.data(), offsets.data(),
                                       cluster_neighbours.data()},
              kSampledNeighbours);

  const Nodes cluster_order = order_nodes(context, cluster_neighbours, levels - 1);
  Nodes& places = offsets;
  run_functor(context, clusters, portable::InvertOrder{cluster_order.data(), places.data()});
  Nodes& keys = ends_before;
  run_functor(context, count,
              portable::Gather<std::int32_t, std::int32_t>{places.data(), cluster_of.data(), 0, keys.data()});
  sort_pairs(context, keys.data(), nodes.data(), count, clusters - 1, sorted_labels.data(), order.data());
  return order;
}

}  // namespace

template <class I>
double column_reuse(const Context& context, const Pattern<I>& a) {
  return a.rows > portable::ProbeReuse<I>::kRowsAhead && a.rows < INT32_MAX ? reuse_of(context, a, nullptr)
                                                                            : 1;
}

template <class I>
Array<I> cluster_rows(const Context& context, const Pattern<I>& a) {
  const bool is_candidate = a.rows == a.cols && a.rows >= kMinRows && a.rows < INT32_MAX &&
                            a.nnz >= std::max(kMinEntries, kMinMeanRow * a.rows);
  if (!is_candidate) return {context, 0};
  const double stored_reuse = reuse_of(context, a, nullptr);
  if (stored_reuse >= kGoodReuse) return {context, 0};

  Nodes neighbours(context, a.rows * kSampledNeighbours);
  run_functor(context, neighbours.size(), portable::SampleRows<I>{a, neighbours.data()});
  const Nodes order = order_nodes(context, neighbours, kLevels);
  if (reuse_of(context, a, order.data()) < stored_reuse + kMinReuseGain) return {context, 0};
  Array<I> rows(context, a.rows);
  run_functor(context, a.rows, portable::CopyIndices<std::int32_t, I>{order.data(), 1, rows.data()});
  return rows;
}

#define INSTANTIATE(I)                                             \
  template double column_reuse(const Context&, const Pattern<I>&); \
  template Array<I> cluster_rows(const Context&, const Pattern<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
