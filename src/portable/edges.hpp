// Functors that make a pattern from a list of edges.
#pragma once

#include "portable/data_types.hpp"

namespace gossamer::portable {

/// The edges of a pattern of this shape: sources in row 0, and targets in row 1.
struct Edges {
  BatchInput nodes;
  std::int64_t rows;
  std::int64_t cols;

  GOSSAMER_PORTABLE std::int64_t source(std::int64_t edge) const { return node(0, edge); }
  GOSSAMER_PORTABLE std::int64_t target(std::int64_t edge) const { return node(1, edge); }

 private:
  GOSSAMER_PORTABLE std::int64_t node(int side, std::int64_t edge) const {
    const std::int64_t offset = offset_of(nodes, 0, side, edge);
    return nodes.type == DataType::int64 ? static_cast<const std::int64_t*>(nodes.data)[offset]
                                         : static_cast<const std::int32_t*>(nodes.data)[offset];
  }
};

/// Writes a pattern of one row, with an entry for each edge in the column of its target. An edge that lies
/// outside the shape gets the column after the last target.
template <class I>
struct ListTargets {
  Edges edges;
  I* offsets;
  I* columns;

  GOSSAMER_PORTABLE void operator()(std::int64_t edge) const {
    const std::int64_t source = edges.source(edge);
    const std::int64_t target = edges.target(edge);
    const bool is_inside = source >= 0 && source < edges.cols && target >= 0 && target < edges.rows;
    columns[edge] = static_cast<I>(is_inside ? target : edges.rows);
    if (edge > 0) return;
    offsets[0] = 0;
    offsets[1] = static_cast<I>(edges.nodes.cols);
  }
};

template <class I>
struct GatherSources {
  Edges edges;
  const I* positions;
  I* columns;

  GOSSAMER_PORTABLE void operator()(std::int64_t entry) const {
    columns[entry] = static_cast<I>(edges.source(positions[entry]));
  }
};

}  // namespace gossamer::portable
