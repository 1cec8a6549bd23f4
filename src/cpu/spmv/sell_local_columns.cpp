// Numbers the columns of each partition afresh, so that its elements of x fit a small buffer.
#include <bit>

#include "cpu/common/column_bitmap.hpp"
#include "cpu/spmv/sell_build.hpp"
#include "cpu/spmv/tuning.hpp"

namespace gossamer::cpu {
namespace {

/// A multiple of the threads, which then finish together.
std::int64_t partition_count(const Executor& executor, std::int64_t nnz) {
  const std::int64_t threads = executor.threads();
  return threads * ceil_div(nnz, threads * kMaxEntriesPerPartition);
}

/// Replaces each column by its rank among the distinct ones, which it returns. `bitmap` is left clear.
std::vector<std::int32_t> rank_columns(std::span<std::int32_t> columns, const ColumnBitmap& bitmap) {
  std::int32_t* touched = bitmap.touched;
  for (const std::uint32_t column : columns) {
    *touched = static_cast<std::int32_t>(column / 64);
    touched += bitmap.words[column / 64] == 0 ? 1 : 0;
    bitmap.words[column / 64] |= std::uint64_t{1} << (column % 64);
  }
  const std::span<std::int32_t> words(bitmap.touched, touched);
  std::ranges::sort(words);
  std::vector<std::int32_t> distinct;
  for (const std::int32_t word : words) {
    bitmap.ranks[word] = static_cast<std::int32_t>(distinct.size());
    for (std::uint64_t bits = bitmap.words[word]; bits != 0; bits &= bits - 1)
      distinct.push_back(word * 64 + std::countr_zero(bits));
  }
  for (std::int32_t& column : columns) {
    const std::uint64_t below = (std::uint64_t{1} << (column % 64)) - 1;
    column = bitmap.ranks[column / 64] + std::popcount(bitmap.words[column / 64] & below);
  }
  for (const std::int32_t word : words) bitmap.words[word] = 0;
  return distinct;
}

/// Moves the columns that are used most to the front, where they share cache lines.
void put_popular_first(std::span<std::int32_t> ranks, std::vector<std::int32_t>& distinct) {
  std::vector<std::int32_t> uses(distinct.size());
  for (const std::int32_t rank : ranks) ++uses[rank];
  const auto is_popular = [](std::int32_t count) { return count >= kMinPopularUses ? 1 : 0; };
  std::array<std::int32_t, 2> next{};  // for the rare columns, and for the popular ones
  for (const std::int32_t count : uses) next[0] += is_popular(count);
  std::vector<std::int32_t> places(distinct.size());
  std::vector<std::int32_t> moved(distinct.size());
  for (std::size_t rank = 0; rank < distinct.size(); ++rank) {
    places[rank] = next[is_popular(uses[rank])]++;
    moved[places[rank]] = distinct[rank];
  }
  for (std::int32_t& rank : ranks) rank = places[rank];
  distinct = std::move(moved);
}

}  // namespace

LocalColumns number_locally(const Executor& executor, const Context& context,
                            const std::vector<SliceWindow>& windows, const std::int32_t* offsets,
                            std::int32_t* columns, std::int64_t cols) {
  const auto first_entry = [&](std::int64_t window) { return offsets[windows[window].row]; };
  const std::int64_t count = std::ssize(windows) - 1;
  const std::int64_t share =
      ceil_div(std::int64_t{first_entry(count)}, partition_count(executor, first_entry(count)));
  std::vector<LocalColumns::Partition> partitions{{}};
  for (std::int64_t window = 1; window <= count; ++window) {
    if (window == count || first_entry(window) >= share * std::ssize(partitions))
      partitions.push_back({.window = window});
  }
  std::vector<std::vector<std::int32_t>> lists(partitions.size() - 1);
  const int threads = threads_for(executor, first_entry(count));
  ColumnBitmaps bitmaps(executor, threads, cols, INT64_MAX);
  parallel_tasks(threads, std::ssize(lists), [&](std::int64_t k, int thread) {
    const std::span<std::int32_t> own(columns + first_entry(partitions[k].window),
                                      columns + first_entry(partitions[k + 1].window));
    lists[k] = rank_columns(own, bitmaps.of(thread));
    put_popular_first(own, lists[k]);
  });
  std::int64_t widest = 0;
  for (std::size_t k = 0; k < lists.size(); ++k) {
    partitions[k + 1].column = partitions[k].column + std::ssize(lists[k]);
    widest = std::max<std::int64_t>(widest, std::ssize(lists[k]));
  }
  Array<std::int32_t> all(context, partitions.back().column);
  parallel_tasks(threads, std::ssize(lists), [&](std::int64_t k, int) {
    std::ranges::copy(lists[k], all.data() + partitions[k].column);
  });
  return {std::move(partitions), std::move(all), widest};
}

template <class I>
double uses_within_partition(const Executor& executor, const Pattern<I>& a) {
  constexpr std::int64_t kSamples = 4;
  const std::int64_t length = ceil_div(a.nnz, partition_count(executor, a.nnz));
  std::vector<bool> seen;
  std::int64_t distinct = 0;
  for (std::int64_t sample = 0; sample < kSamples; ++sample) {
    seen.assign(a.cols, false);
    const I* const columns = a.column_indices + (a.nnz - length) / (kSamples - 1) * sample;
    for (std::int64_t k = 0; k < length; ++k) {
      distinct += seen[columns[k] - a.base] ? 0 : 1;
      seen[columns[k] - a.base] = true;
    }
  }
  return static_cast<double>(kSamples * length) / static_cast<double>(distinct);
}

#define INSTANTIATE(I) template double uses_within_partition(const Executor&, const Pattern<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
