// Functors that make a pattern from a list of edges.
#pragma once

#include <atomic>

#include "portable/data_types.hpp"

namespace gossamer::portable {

/// The edges of a pattern of this shape: sources in row 0, and targets in row 1.
struct Edges {
  BatchInput nodes;
  std::int64_t rows;
  std::int64_t cols;

  GOSSAMER_PORTABLE std::int64_t source(std::int64_t edge) const { return node(0, edge); }
  GOSSAMER_PORTABLE std::int64_t target(std::int64_t edge) const { return node(1, edge); }

  GOSSAMER_PORTABLE bool is_inside(std::int64_t edge) const {
    return source(edge) >= 0 && source(edge) < cols && target(edge) >= 0 && target(edge) < rows;
  }

 private:
  GOSSAMER_PORTABLE std::int64_t node(int side, std::int64_t edge) const {
    const std::int64_t offset = offset_of(nodes, 0, side, edge);
    return nodes.type == DataType::int64 ? static_cast<const std::int64_t*>(nodes.data)[offset]
                                         : static_cast<const std::int32_t*>(nodes.data)[offset];
  }
};

/// Writes a pattern of one row, with an entry for each edge in the column of its target, or in column 0 if it
/// lies outside the shape. It also sets `first_outside` to the number of edges.
template <class I>
struct ListTargets {
  Edges edges;
  I* offsets;
  I* columns;
  I* first_outside;

  GOSSAMER_PORTABLE void operator()(std::int64_t edge) const {
    columns[edge] = static_cast<I>(edges.is_inside(edge) ? edges.target(edge) : 0);
    if (edge > 0) return;
    offsets[0] = 0;
    offsets[1] = *first_outside = static_cast<I>(edges.nodes.cols);
  }
};

/// It also lowers `first_outside` to the first edge that lies outside the shape.
template <class I>
struct GatherSources {
  Edges edges;
  const I* positions;
  I* columns;
  I* first_outside;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    columns[k] = static_cast<I>(edges.source(positions[k]));
    if (edges.is_inside(k)) return;
#ifdef __CUDA_ARCH__
    using Word = std::conditional_t<sizeof(I) == sizeof(int), int, long long>;
    atomicMin(reinterpret_cast<Word*>(first_outside), static_cast<Word>(k));
#else
    const std::atomic_ref<I> first(*first_outside);
    I seen = first.load();
    while (k < seen && !first.compare_exchange_weak(seen, static_cast<I>(k))) continue;
#endif
  }
};

}  // namespace gossamer::portable
