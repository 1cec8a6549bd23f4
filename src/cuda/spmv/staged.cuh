// The staged format. A block copies the distinct elements of x that its tile reads to shared memory, and
// entries name them in 16 bits. Each lane then adds the terms that a lane of the merge-path kernel would, in
// its order, so rows may be visited in any order without changing a bit.
//
// A segment is the part of a row that lies in one merge-path tile. A slice is 32 lanes, each with some steps
// of a segment, and a round is four steps. A slice stores round after round, and only for the lanes that take
// part.
#pragma once

#include "cuda/common/carry_out.cuh"
#include "cuda/spmv/tuning.hpp"
#include "gossamer/array.hpp"

namespace gossamer::cuda {

inline constexpr int kStepsPerRound = 4;

/// Where the steps of one lane's round find their elements of x in shared memory, two to a word.
using RoundColumns = uint2;

struct alignas(2) LaneShape {
  std::uint8_t steps;
  /// The lanes of its segment, which take its entries at that stride.
  std::uint8_t lanes_log2;
};

struct StagedTile {
  std::int32_t first_slice;
  std::int32_t first_listed;
  /// A listed column stands for an aligned run of this many.
  std::int32_t run_log2;
};

struct LaneAssignment {
  /// One more than there are tiles.
  Array<StagedTile> tiles;
  Array<LaneShape> shapes;
  /// For the first lane of a segment, its row, or rows + t for the carry-out of merge-path tile t. Otherwise
  /// -1.
  Array<std::int32_t> destinations;
  /// Each lane's first entry.
  Array<std::int32_t> sources;
  /// For each slice.
  Array<std::int32_t> first_rounds;
  Array<std::int32_t> first_values;
  /// The row of each carry-out, or -1. Empty if no row is split.
  Array<std::int32_t> partial_rows;
  std::int64_t rounds;
  /// No tile has more entries.
  int max_entries;
};

enum class ValueSource {
  in_place,  ///< the matrix's own array
  copy,      ///< a copy in the order of the steps
  codes,     ///< a byte for each step, which names a place in a table
  equal,     ///< the matrix's first value
};

/// Whether each entry has a whole value to be read.
constexpr bool has_own_values(ValueSource source) {
  return source == ValueSource::in_place || source == ValueSource::copy;
}

inline constexpr int kValueCodes = 256;

template <class T>
struct ValueTable {
  ValueSource source;
  /// An open-addressed set, for codes.
  Array<T> places;
};

template <class T>
struct StagedMatrix {
  LaneAssignment lanes;
  Array<std::int32_t> listed_columns;
  Array<RoundColumns> columns;
  ValueTable<T> table;
  Array<T> values;
  /// Four to a word, as the rounds.
  Array<std::uint32_t> codes;
  int max_staged;
};

struct ColumnCounts {
  std::int64_t listed;
  std::int64_t staged;
  int largest;
};

/// Entries plus kSegmentWeight for each segment, in a tile of a matrix that has `total` of these.
int staged_tile_weight(const Executor& executor, std::int64_t total);

/// Finds whether values are all equal, few enough for codes, or neither. It waits.
template <class T>
ValueTable<T> tabulate_values(const Executor& executor, const Context& context, const T* values,
                              std::int64_t count);

/// Completes the tiles. It waits.
template <class I>
ColumnCounts count_tile_columns(const Executor& executor, const Pattern<I>& a, LaneAssignment& lanes);

template <class T, class I>
StagedMatrix<T> fill_staged(const Executor& executor, const Context& context, const CsrView<T, I>& a,
                            LaneAssignment lanes, const ColumnCounts& counts, ValueTable<T> table);

/// `values` are the matrix's, and x has `cols` elements.
template <class T>
void spmv_staged(const Executor& executor, const StagedMatrix<T>& a, const T* values,
                 const DenseView<const T>& x, const DenseView<T>& y, const Scaling<T>& scaling);

}  // namespace gossamer::cuda
