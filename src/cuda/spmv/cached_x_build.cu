// Builds the cached_x format: lays out the segments, and then numbers each partition's columns.
#include <bit>

#include "cuda/common/load_order.cuh"
#include "cuda/primitives/scan.hpp"
#include "cuda/spmv/column_set.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

constexpr int kQuadsPerThread = ceil_div(kMaxPartitionQuads + kMaxSegmentQuads, kBuildThreads);

/// Where a segment's entries lie in the matrix.
struct alignas(8) Extent {
  /// An empty row has one too, so that it is written.
  __device__ int fragments(int quads_log2) const {
    return begin == end ? 1 : (((end - 1) / kQuadEntries - begin / kQuadEntries) >> quads_log2) + 1;
  }

  std::int32_t begin;
  std::int32_t end;
};

template <class I>
struct Visits {
  /// Calls visit(extent, destination) for the segments of the k-th row.
  template <class Visit>
  __device__ void for_each_segment(std::int64_t k, Visit visit) const {
    const auto row = static_cast<int>(order != nullptr ? order[k] : k);
    auto begin = static_cast<int>(tiling.offset_of(row));
    const auto end = static_cast<int>(tiling.offset_of(row + 1));
    if (end - begin > tiling.longest_unsplit) {
      for (int tile = (kRowWeight * row + begin) / tiling.stride; tiling.boundary_in(row, tile + 1) < end;
           ++tile) {
        const auto boundary = static_cast<int>(tiling.boundary_in(row, tile + 1));
        visit(Extent{begin, boundary}, static_cast<int>(tiling.rows) + tile);
        begin = boundary;
      }
    }
    visit(Extent{begin, end}, row);
  }

  __device__ int fragments_of(Extent extent, int quads_log2) const {
    return has_row_fragments ? 1 : extent.fragments(quads_log2);
  }

  WarpTiling<I> tiling;
  const I* order;
  bool has_row_fragments;
};

/// It waits.
template <class I>
bool all_rows_fit_two_quads(const Executor& executor, const Pattern<I>& a) {
  constexpr int kLongest = 2 * kQuadEntries;
  if (a.nnz > kLongest * a.rows) return false;
  const Scratch<int> has_longer(executor, 1);
  executor.set_bytes(has_longer.data(), 0, sizeof(int));
  for_each(executor, a.rows, [a, flag = has_longer.data()] __device__(std::int64_t row) {
    if (a.row_offsets[row + 1] - a.row_offsets[row] > kLongest) *flag = 1;
  });
  return executor.read(has_longer.data()) == 0;
}

/// For each visit, the segments before it in the high half, and their fragments in the low one. Returns the
/// totals.
template <class I>
std::int64_t count_segments(const Executor& executor, const Visits<I>& visits, int quads_log2,
                            std::int64_t* before) {
  for_each(executor, visits.tiling.rows, [=] __device__(std::int64_t k) {
    std::int64_t counts = 0;
    visits.for_each_segment(k, [&](Extent extent, int) {
      counts += (std::int64_t{1} << kWordBits) + visits.fragments_of(extent, quads_log2);
    });
    before[k] = counts;
  });
  return counts_to_offsets(executor, before, visits.tiling.rows, 0);
}

/// Where a quad lies in the matrix.
struct QuadSource {
  __device__ bool has(int k) const { return first + k >= extent.begin && first + k < extent.end; }

  int first;
  Extent extent;
};

struct Layout {
  __device__ QuadSource source_of(int quad) const {
    const int fragment = quad >> quads_log2;
    const int word = fragment / kWordBits;
    const int segment = first_segments[word] + rank_in_word(segment_ends[word], fragment);
    return {quad * kQuadEntries + segments[segment].value_shift, extents[segment]};
  }

  Segment* segments;
  std::uint32_t* segment_ends;
  WarpRange* ranges;
  Extent* extents;
  /// Of each word of segment_ends.
  std::int32_t* first_segments;
  int quads_log2;
  int segment_count;
  int fragments;
  /// A warp takes the segments that start within this many fragments.
  int range_length;
  int range_count;
};

template <class I>
void lay_out_segments(const Executor& executor, const Visits<I>& visits, const std::int64_t* before,
                      const Layout& layout) {
  for_each(executor, visits.tiling.rows, [=] __device__(std::int64_t k) {
    auto segment = static_cast<int>(before[k] >> kWordBits);
    auto first = static_cast<unsigned>(before[k]);
    if (k == 0) layout.ranges[0] = {};
    visits.for_each_segment(k, [&](Extent extent, int destination) {
      const unsigned end = first + visits.fragments_of(extent, layout.quads_log2);
      // A quad of padding goes in front of a segment. A row's own fragment is padded behind.
      const int shift =
          visits.has_row_fragments
              ? extent.begin - static_cast<int>(first << layout.quads_log2) * kQuadEntries
              : (ceil_div(extent.end, kQuadEntries) - static_cast<int>(end << layout.quads_log2)) *
                    kQuadEntries;
      layout.segments[segment] = {destination, shift};
      layout.extents[segment] = extent;
      atomicOr(layout.segment_ends + (end - 1) / kWordBits, 1U << (end - 1) % kWordBits);
#pragma unroll 1
      for (unsigned word = ceil_div(first, kWordBits); word * kWordBits < end; ++word)
        layout.first_segments[word] = segment;
      ++segment;
      const bool is_last = segment == layout.segment_count;
#pragma unroll 1
      for (unsigned range = first / layout.range_length + 1;
           is_last ? range <= layout.range_count : range * layout.range_length <= end; ++range)
        layout.ranges[range] = {static_cast<int>(end), segment};
      first = end;
    });
  });
}

/// Copies the segments' values one after another, and makes the segments point there.
template <class T>
void copy_values(const Executor& executor, const Layout& layout, const T* values, T* copy) {
  constexpr int kLanes = 16;
  const Scratch<std::int32_t> firsts(executor, layout.segment_count + 1);
  const Scratch<std::int64_t> total(executor, 1);
  for_each(executor, layout.segment_count, [layout, to = firsts.data()] __device__(std::int64_t k) {
    to[k] = layout.extents[k].end - layout.extents[k].begin;
  });
  counts_to_offsets(executor, firsts.data(), layout.segment_count, 0, total.data());
  for_each(executor, std::int64_t{layout.segment_count} * kLanes,
           [=, from = firsts.data()] __device__(std::int64_t k) {
             const Extent extent = layout.extents[k / kLanes];
             const int shift = from[k / kLanes] - extent.begin;
             if (k % kLanes == 0) layout.segments[k / kLanes].value_shift += shift;
#pragma unroll 4
             for (int entry = extent.begin + static_cast<int>(k % kLanes); entry < extent.end;
                  entry += kLanes)
               copy[entry + shift] = load_constant(values + entry);
           });
}

template <class I>
void list_partial_rows(const Executor& executor, const KnownTiles<I>& tiles, std::int32_t* rows) {
  for_each(executor, tiles.tiling.count,
           [rows, ends = tiles.coordinates.data() + 1] __device__(std::int64_t tile) {
             rows[tile] = ends[tile].inside_row ? static_cast<std::int32_t>(ends[tile].row) : -1;
           });
}

template <class T>
void code_values(const Executor& executor, const Layout& layout, const T* values, ValueSet<T> table,
                 std::uint32_t* codes) {
  for_each(executor, layout.fragments << layout.quads_log2, [=] __device__(std::int64_t quad) {
    const QuadSource source = layout.source_of(static_cast<int>(quad));
    Quad<T> loaded;
#pragma unroll
    for (int k = 0; k < kQuadEntries; ++k)
      loaded.at[k] = source.has(k) ? load_constant(values + source.first + k) : table.vacant();
    std::uint32_t coded = 0;
#pragma unroll
    for (int k = 0; k < kQuadEntries; ++k) coded |= table.code_of(loaded.at[k]) << 8 * k;
    codes[quad] = coded;
  });
}

struct NumberedColumns {
  ColumnList* lists;
  std::int32_t* listed;
  ColumnTotals* totals;
  ShortQuad* columns;
};

template <class I>
__global__ void __launch_bounds__(kBuildThreads, 1)
    number_columns(Pattern<I> a, const __grid_constant__ Layout layout, int buckets_log2,
                   NumberedColumns out) {
  const int begin = layout.ranges[blockIdx.x * kPartitionWarps].first_fragment << layout.quads_log2;
  const int end = layout.ranges[(blockIdx.x + 1) * kPartitionWarps].first_fragment << layout.quads_log2;
  const auto quad_of = [&](int round) {
    return begin + round * kBuildThreads + static_cast<int>(threadIdx.x);
  };
  // Columns at first, and then their keys in the set. Padding is negative.
  Quad<int> keys[kQuadsPerThread];
  QuadSource sources[kQuadsPerThread];
#pragma unroll
  for (int round = 0; round < kQuadsPerThread; ++round)
    sources[round] = layout.source_of(min(quad_of(round), end - 1));
  send_loads_first();
#pragma unroll
  for (int round = 0; round < kQuadsPerThread; ++round) {
#pragma unroll
    for (int k = 0; k < kQuadEntries; ++k) {
      const bool exists = quad_of(round) < end && sources[round].has(k);
      keys[round].at[k] =
          exists ? static_cast<int>(load_constant(a.column_indices + sources[round].first + k)) : -1;
    }
  }
  const ColumnSet set(buckets_log2);
#pragma unroll
  for (Quad<int>& quad : keys) {
#pragma unroll
    for (int& key : quad.at) {
      if (key >= 0) key = set.insert(key - a.base);
      // Otherwise the lanes that probe longer would never join the others again.
      __syncwarp();
    }
  }
  const ColumnList list = set.list(out.listed, (end - begin) * kQuadEntries, out.totals);
  if (threadIdx.x == 0) out.lists[blockIdx.x] = list;
#pragma unroll
  for (int round = 0; round < kQuadsPerThread; ++round) {
    const auto name = [&](int k) {
      return keys[round].at[k] < 0 ? kPadding : static_cast<unsigned>(set.place_of(keys[round].at[k])) + 1;
    };
    if (quad_of(round) < end)
      out.columns[quad_of(round)] = {name(0) | name(1) << 16, name(2) | name(3) << 16};
  }
}

/// Short enough for a partition's columns to fit a ColumnSet, and so that every SM has equally many
/// partitions.
int range_length_for(const Executor& executor, int fragments, int quads_log2, int most_quads) {
  const auto buckets =
      static_cast<int>(std::bit_floor<unsigned>(max_shared_bytes(executor) / ColumnSet::kBucketBytes));
  const int quads = std::min((buckets - buckets / 32) / kQuadEntries - kMaxSegmentQuads, most_quads);
  return even_share(fragments,
                    std::int64_t{quads_log2 == 0 ? kResidentPartitions<1> : kResidentPartitions<2>} *
                        kPartitionWarps * executor.properties().sm_count,
                    kWarpSize, (quads >> quads_log2) / kPartitionWarps);
}

template <class... Arrays>
std::size_t bytes_of(const Arrays&... arrays) {
  return (... + (arrays.size() * sizeof(*arrays.data())));
}

}  // namespace

template <class T, class I>
std::optional<CachedXMatrix<T>> make_cached_x(const Executor& executor, const Context& context,
                                              const CsrView<T, I>& a, const KnownTiles<I>& tiles,
                                              const I* order, ValueTable<T> table, bool is_forced) {
  if (std::max(a.nnz + 3 * kQuadEntries * (a.rows + tiles.tiling.count), a.cols) > kMaxPaddedEntries)
    return std::nullopt;
  const int quads_log2 = quads_per_fragment(table.source) - 1;
  const Visits<I> visits{tiles.tiling, order,
                         quads_log2 == 1 && all_rows_fit_two_quads(executor, detail::pattern_of(a))};
  const Scratch<std::int64_t> before(executor, a.rows + 1);
  const std::int64_t counts = count_segments(executor, visits, quads_log2, before.data());
  const auto segment_count = static_cast<int>(counts >> kWordBits);
  const auto fragments = static_cast<int>(counts & kAllLanes);
  const int range_length = range_length_for(
      executor, fragments, quads_log2, visits.has_row_fragments ? kMaxRowFragmentQuads : kMaxPartitionQuads);
  const int partitions = ceil_div(fragments, range_length * kPartitionWarps);
  const bool has_codes = table.source == ValueSource::codes;
  CachedXMatrix<T> made{{context, segment_count},
                        {context, fragments / kWordBits + 2},
                        {context, partitions * kPartitionWarps + 1},
                        {context, partitions},
                        {context, 0},
                        {context, fragments << quads_log2},
                        std::move(table),
                        {context, 0},
                        {context, has_codes ? fragments << quads_log2 : 0},
                        {context, tiles.has_split_rows ? tiles.tiling.count : 0},
                        0,
                        visits.has_row_fragments};
  const Scratch<Extent> extents(executor, segment_count);
  const Scratch<std::int32_t> first_segments(executor, made.segment_ends.size());
  const Layout layout{made.segments.data(),  made.segment_ends.data(),
                      made.ranges.data(),    extents.data(),
                      first_segments.data(), quads_log2,
                      segment_count,         fragments,
                      range_length,          partitions * kPartitionWarps};
  executor.set_bytes(layout.segment_ends, 0, bytes_of(made.segment_ends));
  lay_out_segments(executor, visits, before.data(), layout);
  if (tiles.has_split_rows) list_partial_rows(executor, tiles, made.partial_rows.data());

  const Scratch<std::int32_t> listed(executor, a.nnz);
  const Scratch<ColumnTotals> totals(executor, 1);
  executor.set_bytes(totals.data(), 0, sizeof(ColumnTotals));
  const int buckets_log2 = std::bit_width<unsigned>(
      ((range_length * kPartitionWarps << quads_log2) + kMaxSegmentQuads) * kQuadEntries);
  launch(executor, number_columns<I>,
         {.blocks = partitions,
          .threads = kBuildThreads,
          .shared_bytes = std::size_t{ColumnSet::kBucketBytes} << buckets_log2},
         detail::pattern_of(a), layout, buckets_log2,
         {made.lists.data(), listed.data(), totals.data(), made.columns.data()});
  const ColumnTotals found = executor.read(totals.data());
  made.max_cached = found.max_cached;
  made.listed_columns = {context, found.listed};
  const std::size_t bytes =
      bytes_of(made.segments, made.segment_ends, made.ranges, made.lists, made.listed_columns, made.columns,
               made.codes, made.partial_rows, tiles.coordinates);
  const std::size_t pattern_bytes = (a.rows + a.nnz) * sizeof(I);
  const bool shares_columns = static_cast<double>(a.nnz) >= std::max(kMinEntriesPerCached * found.cached,
                                                                     kMinEntriesPerListed * found.listed);
  const bool fits =
      found.max_cached * sizeof(T) <= kMaxCachedBytes && bytes <= pattern_bytes + a.nnz * sizeof(T);
  if (!is_forced && !(shares_columns && fits)) return std::nullopt;
  executor.copy(made.listed_columns.data(), listed.data(), bytes_of(made.listed_columns));

  if (has_codes) {
    code_values<T>(executor, layout, a.values,
                   {reinterpret_cast<typename ValueSet<T>::Bits*>(made.table.places.data())},
                   made.codes.data());
  } else if (made.table.source == ValueSource::copy) {
    if (is_forced || (a.nnz <= kLongestMeanRowToCopy * a.rows && bytes <= pattern_bytes)) {
      made.values = {context, a.nnz};
      copy_values(executor, layout, a.values, made.values.data());
    } else {
      made.table.source = ValueSource::in_place;
    }
  }
  return made;
}

#define INSTANTIATE(T, I)                                                                            \
  template std::optional<CachedXMatrix<T>> make_cached_x(const Executor&, const Context&,            \
                                                         const CsrView<T, I>&, const KnownTiles<I>&, \
                                                         const I*, ValueTable<T>, bool);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
