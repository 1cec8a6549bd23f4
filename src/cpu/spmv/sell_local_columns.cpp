// Numbers the columns of each partition afresh, so that its elements of x fit a small buffer.
#include <atomic>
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

/// The columns that most partitions would list, the most used first, from a sample of the entries.
std::vector<std::int32_t> find_shared_columns(std::span<const std::int32_t> columns, std::int64_t cols,
                                              std::int64_t partition_entries) {
  constexpr std::int64_t kRun = 256;
  const std::int64_t spacing = std::max(std::ssize(columns) / (kSharedColumnSamples / kRun), kRun);
  std::vector<std::int32_t> hits(cols);
  for (std::int64_t first = 0; first + kRun <= std::ssize(columns); first += spacing) {
    for (const std::int32_t column : columns.subspan(first, kRun)) ++hits[column];
  }
  std::vector<std::int32_t> shared;
  for (std::int32_t column = 0; column < cols; ++column) {
    if (hits[column] * (spacing / kRun) * partition_entries >= std::ssize(columns)) shared.push_back(column);
  }
  std::ranges::stable_sort(shared, std::greater(), [&](std::int32_t column) { return hits[column]; });
  shared.resize(std::min(std::ssize(shared), kMaxSharedColumns));
  return shared;
}

/// Turns ranks into places in a buffer: first the shared columns, then the others that are used most, which
/// so share cache lines, and then the rest. Only the last two stay in `distinct`.
void place_columns(std::span<std::int32_t> ranks, std::vector<std::int32_t>& distinct,
                   const std::vector<std::int32_t>& shared_places, std::int32_t shared) {
  std::vector<std::int32_t> uses(distinct.size());
  for (const std::int32_t rank : ranks) ++uses[rank];
  std::vector<std::int32_t> places(distinct.size());
  std::array<std::vector<std::int32_t>, 2> popular_and_rare;
  for (std::int32_t rank = 0; rank < std::ssize(distinct); ++rank) {
    places[rank] = shared > 0 ? shared_places[distinct[rank]] : kNoPlace;
    if (places[rank] == kNoPlace) popular_and_rare[uses[rank] >= kMinPopularUses ? 0 : 1].push_back(rank);
  }
  std::vector<std::int32_t> listed;
  for (const std::vector<std::int32_t>& group : popular_and_rare) {
    for (const std::int32_t rank : group) {
      places[rank] = shared + static_cast<std::int32_t>(listed.size());
      listed.push_back(distinct[rank]);
    }
  }
  for (std::int32_t& rank : ranks) rank = places[rank];
  distinct = std::move(listed);
}

}  // namespace

LocalColumns number_locally(const Executor& executor, const Context& context,
                            const std::vector<SliceWindow>& windows, const std::int32_t* offsets,
                            std::int32_t* columns, std::int64_t cols, bool is_clustered) {
  const auto first_entry = [&](std::int64_t window) { return offsets[windows[window].row]; };
  const std::int64_t count = std::ssize(windows) - 1;
  const std::int64_t share =
      ceil_div(std::int64_t{first_entry(count)}, partition_count(executor, first_entry(count)));
  const std::vector<std::int32_t> shared =
      is_clustered ? std::vector<std::int32_t>{}
                   : find_shared_columns({columns, columns + first_entry(count)}, cols, share);
  const auto shared_count = static_cast<std::int32_t>(shared.size());
  std::vector<std::int32_t> shared_places(shared.empty() ? 0 : cols, kNoPlace);
  for (std::int32_t place = 0; place < shared_count; ++place) shared_places[shared[place]] = place;
  std::vector<LocalColumns::Partition> partitions{{.column = shared_count}};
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
    place_columns(own, lists[k], shared_places, shared_count);
  });
  std::int64_t widest = 0;
  for (std::size_t k = 0; k < lists.size(); ++k) {
    partitions[k + 1].column = partitions[k].column + std::ssize(lists[k]);
    widest = std::max<std::int64_t>(widest, shared_count + std::ssize(lists[k]));
  }
  Array<std::int32_t> all(context, partitions.back().column);
  std::ranges::copy(shared, all.data());
  parallel_tasks(threads, std::ssize(lists), [&](std::int64_t k, int) {
    std::ranges::copy(lists[k], all.data() + partitions[k].column);
  });
  return {std::move(partitions), std::move(all), widest};
}

template <class I>
double uses_within_partition(const Executor& executor, const Pattern<I>& a) {
  constexpr std::int64_t kSamples = 4;
  const std::int64_t length = ceil_div(a.nnz, partition_count(executor, a.nnz));
  std::atomic<std::int64_t> distinct = 0;
  parallel_tasks(threads_for(executor, kSamples * length), kSamples, [&](std::int64_t sample, int) {
    std::vector<bool> seen(a.cols);
    std::int64_t count = 0;
    const I* const columns = a.column_indices + (a.nnz - length) / (kSamples - 1) * sample;
    for (std::int64_t k = 0; k < length; ++k) {
      count += seen[columns[k] - a.base] ? 0 : 1;
      seen[columns[k] - a.base] = true;
    }
    distinct += count;
  });
  return static_cast<double>(kSamples * length) / static_cast<double>(distinct);
}

#define INSTANTIATE(I) template double uses_within_partition(const Executor&, const Pattern<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
