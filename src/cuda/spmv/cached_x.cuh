// The cached_x format. A block copies the distinct elements of x that its partition of the rows reads to
// shared memory, and entries name them in 16 bits.
//
// A segment is the part of a row that lies in one merge-path tile. Segments are stored in the order of their
// visit, each padded to the quads that it has in the matrix, so their sums are the merge-path kernel's. A
// lane takes a fragment of a segment, which is one quad or two, and a warp takes a range of whole segments.
//
// Where every row fits in two quads, as in stencils of five or seven points, each starts its own fragment
// instead.
#pragma once

#include <optional>

#include "cuda/spmv/known_tiles.cuh"
#include "cuda/spmv/quads.cuh"
#include "cuda/spmv/value_set.cuh"

namespace gossamer::cuda {

struct alignas(8) Segment {
  /// Its row, or rows + t for the carry-out of tile t.
  std::int32_t destination;
  /// Added to an entry's place among the padded ones, this gives the place of its value.
  std::int32_t value_shift;
};

struct alignas(8) WarpRange {
  std::int32_t first_fragment;
  std::int32_t first_segment;
};

/// The elements of x that a partition caches.
struct ColumnList {
  std::int32_t first;
  std::int32_t cached;
  /// A listed column stands for an aligned run of this many.
  std::int32_t run_log2;
};

/// Neighbouring lanes read whole values together only if each has one quad.
__host__ __device__ constexpr int quads_per_fragment(ValueSource source) {
  return has_own_values(source) ? 1 : 2;
}

/// With those that pad it at either end.
inline constexpr int kMaxSegmentQuads = spmv_tuning::kLongestStride / kQuadEntries + 2;

/// The name of a zero in shared memory. The cached elements follow it.
inline constexpr unsigned kPadding = 0;

template <class T>
struct CachedXMatrix {
  Array<Segment> segments;
  /// A bit for each fragment, which is set if a segment ends there.
  Array<std::uint32_t> segment_ends;
  /// One more than there are warps.
  Array<WarpRange> ranges;
  Array<ColumnList> lists;
  Array<std::int32_t> listed_columns;
  Array<ShortQuad> columns;
  ValueTable<T> table;
  /// Empty unless the table's source says that they are used.
  Array<T> values;
  Array<std::uint32_t> codes;
  /// The row of each tile's carry-out, or -1. Empty if no row is split.
  Array<std::int32_t> partial_rows;
  int max_cached;
  bool has_row_fragments;
};

/// Empty where the matrix is too large for the format. Unless it is forced, also where the entries of a
/// partition share too few columns, or the result would be larger than the matrix. `order` may be null. It
/// waits.
template <class T, class I>
std::optional<CachedXMatrix<T>> make_cached_x(const Executor& executor, const Context& context,
                                              const CsrView<T, I>& a, const KnownTiles<I>& tiles,
                                              const I* order, ValueTable<T> table, bool is_forced);

/// `values` are the matrix's.
template <class T>
void spmv_cached_x(const Executor& executor, const CachedXMatrix<T>& a, const T* values,
                   const DenseView<const T>& x, const DenseView<T>& y, const Scaling<T>& scaling);

}  // namespace gossamer::cuda
