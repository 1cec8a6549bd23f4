// Each node joins its least neighbour, which gives small clusters that suit L1. Where few neighbours of a
// node know each other, label propagation mends those. The clusters then join their least neighbours in turn,
// into regions that suit L2. Labels change in place, and atomics number the nodes, which spares barriers and
// a sort.
#include "cuda/spmm/quick_order.cuh"

#include "cuda/common/grid_sync.cuh"
#include "cuda/spmm/tuning.hpp"
#include "portable/clusters.hpp"

namespace gossamer::cuda {
namespace {

using portable::draw;
using portable::kSampledNeighbours;
using portable::root_of;
using Node = std::int32_t;

/// A number of rows in the high half, and of their entries in the low one.
using Extent = unsigned long long;

struct Totals {
  /// Among the samples.
  int triangles;
  int chance_triangles;
  Extent placed;
  int is_found;
  int is_absent;
};

/// Clusters and regions are named after a node.
template <class I>
struct Graph {
  Pattern<I> a;
  Totals* totals;
  /// First the size of each, and then where it starts in its region, or in the order.
  Extent* clusters;
  Extent* regions;
  Extent* places_in_cluster;
  I* order;
  I* offsets;
  Node* cluster_of;
  /// Of each cluster.
  Node* region_of;
  /// A forest, first of the nodes and then of the clusters.
  Node* parents;

  /// It ends with a barrier.
  template <class Work>
  __device__ void for_each_node(Work work) const {
#pragma unroll 1
    for (std::int64_t node = thread_in_grid(); node < a.rows; node += threads_in_grid())
      work(static_cast<Node>(node));
    sync_grid();
  }

  __device__ I length(std::int64_t row) const {
    return a.row_offsets[row + 1] - a.row_offsets[row];
  }

  __device__ Node neighbour(std::int64_t row, I k) const {
    return static_cast<Node>(a.column_indices[a.row_offsets[row] - a.base + k] - a.base);
  }

  /// Or the node itself if it has none.
  __device__ Node any_neighbour(Node node, int seed) const {
    return length(node) > 0 ? neighbour(node, draw(seed, length(node))) : node;
  }

  /// The whole warp takes part.
  __device__ bool has_edge(Node from, Node to) const {
    const I count = min(length(from), I{kLongestProbedRow});
    bool is_there = false;
    for (int k = lane_id(); k < count; k += kWarpSize) is_there |= neighbour(from, k) == to;
    return __any_sync(kAllLanes, is_there);
  }
};

/// Whether most entries lie far from the diagonal. Each block finds the same by itself.
template <class I>
__device__ bool is_scattered(const Graph<I>& graph) {
  const Node node = draw(threadIdx.x, graph.a.rows);
  const std::int64_t distance = abs(graph.any_neighbour(node, kQuickOrderThreads + threadIdx.x) - node);
  const int samples = __syncthreads_count(distance > 0);
  return 2 * __syncthreads_count(distance * kRowsPerNearRow > graph.a.rows) > samples;
}

/// Whether two neighbours of a node are each other's much more often than their degrees would explain.
template <class I>
__device__ bool has_communities(const Graph<I>& graph) {
  Totals& totals = *graph.totals;
  if (thread_in_grid() == 0) totals = {};
  sync_grid();
  for (int k = thread_in_grid() / kWarpSize; k < kTriangleSamples; k += threads_in_grid() / kWarpSize) {
    const int seed = 5 * k;
    const Node node = draw(seed, graph.a.rows);
    const Node first = graph.any_neighbour(node, seed + 1);
    const Node second = graph.any_neighbour(node, seed + 2);
    const Node stranger = graph.any_neighbour(draw(seed + 3, graph.a.rows), seed + 4);
    if (first == node || second == node || first == second) continue;
    if (graph.has_edge(first, second) && lane_id() == 0) atomicAdd(&totals.triangles, 1);
    if (graph.has_edge(stranger, second) && lane_id() == 0) atomicAdd(&totals.chance_triangles, 1);
  }
  sync_grid();
  return totals.triangles >= max(kMinTriangles, kTrianglesPerChance * totals.chance_triangles);
}

/// Or the node itself, if that is less. A hub is passed over, since it would gather the whole graph.
template <class I>
__device__ Node least_neighbour(const Graph<I>& graph, Node node) {
  const I length = graph.length(node);
  Node least = node;
  Node second = node;
#pragma unroll
  for (int k = 0; k < kNeighboursToJoin; ++k) {
    const Node other = k < length ? graph.neighbour(node, k) : node;
    second = min(second, max(least, other));
    least = min(least, other);
  }
  if (graph.length(least) < kShortestHub) return least;
  return graph.length(second) < kShortestHub ? second : node;
}

template <class I>
__device__ void find_clusters(const Graph<I>& graph) {
  graph.for_each_node([&](Node node) {
    graph.parents[node] = least_neighbour(graph, node);
    graph.clusters[node] = graph.regions[node] = 0;
  });
  int rounds = 0;
  while (graph.totals->triangles << rounds < kAmpleTriangles) ++rounds;
  // Where edges often leave a community, a longer path would too.
  graph.for_each_node([&](Node node) {
    graph.cluster_of[node] = rounds == 0 ? root_of(graph.parents, node) : graph.parents[node];
  });
  for (; rounds > 0; --rounds) {
    graph.for_each_node([&](Node node) {
      Node seen[kSampledNeighbours];
#pragma unroll
      for (int k = 0; k < kSampledNeighbours; ++k) seen[k] = portable::sampled_neighbour(graph.a, node, k);
#pragma unroll
      for (Node& each : seen) each = each < 0 ? each : __ldcg(graph.cluster_of + each);
      __stcg(graph.cluster_of + node, portable::commonest_label(__ldcg(graph.cluster_of + node), seen));
    });
  }
}

template <class I>
__device__ void find_order(const Graph<I>& graph) {
  find_clusters(graph);
  graph.for_each_node([&](Node node) { graph.parents[node] = node; });
  graph.for_each_node([&](Node node) {
    const Node own = graph.cluster_of[node];
    graph.places_in_cluster[node] =
        atomicAdd(graph.clusters + own, Extent{1} << kWordBits | graph.length(node));
    const Node other = graph.cluster_of[graph.any_neighbour(node, node)];
    Node* const parent = graph.parents + max(own, other);
    // A stale value from the cache costs only a needless atomic.
    if (min(own, other) < *parent) atomicMin(parent, min(own, other));
  });
  graph.for_each_node([&](Node cluster) {
    Extent& extent = graph.clusters[cluster];
    if (extent == 0) return;
    graph.region_of[cluster] = root_of(graph.parents, cluster);
    extent = atomicAdd(graph.regions + graph.region_of[cluster], extent);
  });
  graph.for_each_node([&](Node region) {
    if (Extent& extent = graph.regions[region]; extent != 0)
      extent = atomicAdd(&graph.totals->placed, extent);
  });
  graph.for_each_node([&](Node node) {
    const Node cluster = graph.cluster_of[node];
    const Extent place =
        graph.regions[graph.region_of[cluster]] + graph.clusters[cluster] + graph.places_in_cluster[node];
    graph.order[place >> kWordBits] = node;
    graph.offsets[place >> kWordBits] = static_cast<I>(static_cast<unsigned>(place)) + graph.a.base;
  });
  if (thread_in_grid() == 0) graph.offsets[graph.a.rows] = graph.a.row_offsets[graph.a.rows];
}

template <class V, class I>
__global__ void __launch_bounds__(kQuickOrderThreads, kQuickOrderBlocksPerSm)
    order_rows(const __grid_constant__ Graph<I> graph, DeviceScaling<V> scaling, V* scalars) {
  const bool is_found = is_scattered(graph) && has_communities(graph);
  if (thread_in_grid() == 0) {
    graph.totals->is_found = is_found ? 1 : 0;
    graph.totals->is_absent = is_found ? 0 : 1;
    const auto write = [&](int k, bool runs, const Epilogue<V>& epilogue) {
      scalars[2 * k] = runs ? epilogue.alpha : V{};
      scalars[2 * k + 1] = runs ? epilogue.beta : V{1};
    };
    write(0, !is_found, scaling.get());
    write(1, is_found, scaling.get());
    write(2, is_found, {V{1}, V{}});
  }
  if (is_found && graph.order != nullptr) find_order(graph);
}

/// For the three scalings and the totals.
constexpr std::int64_t kHeadBytes = 128;
template <class I>
constexpr std::int64_t kBytesPerNode = 3 * sizeof(Extent) + 2 * sizeof(I) + 3 * sizeof(Node);

}  // namespace

template <class T, class I>
QuickOrder<T, I>::QuickOrder(const Executor& executor, const Pattern<I>& a, const Scaling<T>& scaling,
                             bool lists_rows)
    : storage_(executor, kHeadBytes + (lists_rows ? a.rows + 1 : 0) * kBytesPerNode<I>),
      scalars_(reinterpret_cast<T*>(storage_.data())) {
  static_assert(6 * sizeof(T) + sizeof(Totals) <= kHeadBytes);
  Graph<I> graph{a, reinterpret_cast<Totals*>(scalars_ + 6)};
  if (lists_rows) {
    graph.clusters = reinterpret_cast<Extent*>(storage_.data() + kHeadBytes);
    graph.regions = graph.clusters + a.rows;
    graph.places_in_cluster = graph.regions + a.rows;
    graph.order = reinterpret_cast<I*>(graph.places_in_cluster + a.rows);
    graph.offsets = graph.order + a.rows;
    graph.cluster_of = reinterpret_cast<Node*>(graph.offsets + a.rows + 1);
    graph.region_of = graph.cluster_of + a.rows;
    graph.parents = graph.region_of + a.rows;
  }
  is_absent_ = &graph.totals->is_absent;
  view_ = {&graph.totals->is_found, graph.order, graph.offsets};
  launch(executor, order_rows<OnDevice<T>, I>,
         {.blocks = kQuickOrderBlocksPerSm * max_cooperating_blocks(executor),
          .threads = kQuickOrderThreads,
          .cooperative = true},
         graph, on_device(scaling), on_device(scalars_));
}

#define INSTANTIATE(T, I) template class QuickOrder<T, I>;
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
