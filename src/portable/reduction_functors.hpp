// The loops beside the reductions: reading a diagonal, and dividing by norms.
#pragma once

#include "portable/measures.hpp"

namespace gossamer::portable {

/// Of canonical rows.
template <class V>
struct ReadDiagonal {
  Segments rows;
  IndexReader columns;
  const V* values;
  std::int64_t first_row;
  std::int64_t first_column;
  bool conjugated;
  V* diagonal;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    const std::int64_t column = first_column + k;
    std::int64_t low = rows.start(first_row + k);
    std::int64_t count = rows.start(first_row + k + 1) - low;
    while (count > 1) {
      const std::int64_t half = count / 2;
      const std::int64_t found = columns[low + half];
      low += found <= column ? half : 0;
      // Each further probe may read another sector of a GPU's memory.
      count = found == column ? 1 : count - half;
    }
    diagonal[k] = count > 0 && columns[low] == column ? conjugate_if(conjugated, values[low]) : V{};
  }
};

template <class V, class I>
struct DivideByNorms {
  const V* values;
  const Normalizer<V>* normalizers;
  const I* columns;  ///< null if the norms are those of the rows
  int base;
  bool per_matrix;
  bool conjugated;
  V* results;

  GOSSAMER_PORTABLE void operator()(I row, I entry) const {
    const auto normalize = normalizers[columns != nullptr ? columns[entry] - base : per_matrix ? 0 : row];
    results[entry] = normalize(conjugate_if(conjugated, values[entry]));
  }
};

template <class V>
struct FillWithOnes {
  V* to;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const { to[k] = 1; }
};

}  // namespace gossamer::portable
