#include <atomic>

#include "cpu/spmm/tiled.hpp"
#include "cpu/spmm/tuning.hpp"

namespace gossamer::cpu {
namespace {

/// Segments are sorted by their tile, and then by their length up to this.
constexpr std::int64_t kSortedLengths = 32;

/// A multiple of the threads, which then finish together.
std::int64_t block_count(const Executor& executor, std::int64_t rows) {
  return executor.threads() * ceil_div(rows, executor.threads() * kMeanBlockRows);
}

/// Calls `visit(key, row, entries)` for each segment of these rows, where the key is what they are sorted by.
template <class I, class Visit>
void for_each_segment(const Pattern<I>& a, Range rows, const Visit& visit) {
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const Range entries = entries_of(a, row);
    if (entries.size() > kLongestWholeRow) continue;
    for (Range segment{entries.begin, entries.begin}; segment.end < entries.end;
         segment.begin = segment.end) {
      const std::int64_t tile = (a.column_indices[segment.begin] - a.base) / kTileColumns;
      const std::int64_t limit = (tile + 1) * kTileColumns + a.base;
      while (segment.end < entries.end && a.column_indices[segment.end] < limit) ++segment.end;
      visit(tile * kSortedLengths + std::min(segment.size(), kSortedLengths) - 1, row, segment);
    }
  }
}

template <class I>
bool has_sorted_rows(const Executor& executor, const Pattern<I>& a) {
  std::atomic<bool> is_sorted = true;
  parallel_ranges(executor, a.rows, ceil_div(a.nnz, a.rows), [&](Range rows) {
    for (std::int64_t row = rows.begin; row < rows.end && is_sorted; ++row) {
      const Range entries = entries_of(a, row);
      if (!std::is_sorted(a.column_indices + entries.begin, a.column_indices + entries.end))
        is_sorted = false;
    }
  });
  return is_sorted;
}

/// Of the segments that have one key in one block: first how many there are, and then where the next goes.
struct Bucket {
  std::int64_t segment = 0;
  std::int64_t entry = 0;
};

}  // namespace

bool is_dense_enough_for_tiles(const Executor& executor, std::int64_t rows, std::int64_t cols,
                               std::int64_t nnz) {
  return nnz / block_count(executor, rows) / kMinUsesPerBlock >= cols;
}

template <class T, class I>
std::optional<TiledMatrix<T>> build_tiles(const Executor& executor, const Context& context,
                                          const CsrView<T, I>& a) {
  const Pattern<I> pattern = pattern_of(a);
  if (!has_sorted_rows(executor, pattern)) return std::nullopt;
  std::vector<typename TiledMatrix<T>::Block> blocks{{}};
  const std::int64_t parts = block_count(executor, a.rows);
  for (std::int64_t part = 0; part < parts; ++part) {
    const Range rows = balanced_rows(a.row_offsets, a.rows, parts, part);
    const std::int64_t chunks = ceil_div(rows.size(), kMaxBlockRows);
    for (std::int64_t chunk = 0; chunk < chunks; ++chunk)
      blocks.push_back({.row = rows.begin + part_of(rows.size(), chunks, chunk).end});
  }
  const std::int64_t count = std::ssize(blocks) - 1;
  const auto rows_of = [&](std::int64_t block) { return Range{blocks[block].row, blocks[block + 1].row}; };
  const std::int64_t tiles = ceil_div(a.cols, kTileColumns);
  const std::int64_t keys = tiles * kSortedLengths;
  const int threads = threads_for(executor, a.nnz);

  std::vector<Bucket> buckets(count * keys + 1);
  parallel_tasks(threads, count, [&](std::int64_t block, int) {
    for_each_segment(pattern, rows_of(block), [&](std::int64_t key, std::int64_t, Range entries) {
      ++buckets[block * keys + key].segment;
      buckets[block * keys + key].entry += entries.size();
    });
  });
  std::exclusive_scan(buckets.begin(), buckets.end(), buckets.begin(), Bucket{},
                      [](Bucket left, Bucket right) {
                        return Bucket{left.segment + right.segment, left.entry + right.entry};
                      });
  for (std::int64_t block = 0; block <= count; ++block) blocks[block].entry = buckets[block * keys].entry;
  const Bucket ends = buckets.back();
  TiledMatrix<T> tiled{
      tiles, blocks, {}, {context, ends.segment}, {context, ends.entry}, {context, ends.entry}};
  for (std::int64_t tile = 0; tile <= count * tiles; ++tile)
    tiled.first_segments.push_back(buckets[tile * kSortedLengths].segment);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    if (entries_of(a, row).size() > kLongestWholeRow) tiled.long_rows.push_back(row);
  }

  parallel_tasks(threads, count, [&](std::int64_t block, int) {
    for_each_segment(pattern, rows_of(block), [&](std::int64_t key, std::int64_t row, Range entries) {
      Bucket& next = buckets[block * keys + key];
      tiled.segments.data()[next.segment++] = {static_cast<std::uint16_t>(row - blocks[block].row),
                                               static_cast<std::uint16_t>(entries.size())};
      for (std::int64_t k = entries.begin; k < entries.end; ++k) {
        tiled.columns.data()[next.entry] =
            static_cast<std::uint16_t>((a.column_indices[k] - a.base) % kTileColumns);
        tiled.values.data()[next.entry++] = a.values[k];
      }
    });
  });
  return tiled;
}

#define INSTANTIATE(T, I) \
  template std::optional<TiledMatrix<T>> build_tiles(const Executor&, const Context&, const CsrView<T, I>&);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
