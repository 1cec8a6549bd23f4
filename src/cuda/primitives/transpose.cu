// Chooses the sort. The one for any matrix orders the entries' positions by column, and then fetches what
// lies there.
#include "cuda/primitives/transpose.hpp"

#include "base/kernel_choice.hpp"
#include "cuda/primitives/scan.hpp"
#include "cuda/primitives/transpose_sorts.cuh"
#include "cuda/primitives/tuning.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

constexpr int kEntriesPerBlock = kFetchEntriesPerThread * kBlockThreads;

constexpr int kStretchLength = 32;

/// The rows of 32 entries. Unlike a row for each entry, these stay in L2 while they are read at random.
template <class I>
struct alignas(2 * sizeof(I)) Stretch {
  I first_row;
  /// The other entries that start a row, as bits. Bit 0 says that an empty row spoils counting them.
  unsigned starts;
};

/// Also numbers the entries. A stretch past the end has the last row.
template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    describe_stretches(Pattern<I> a, Stretch<I>* stretches, I* positions) {
  const std::int64_t block_start = std::int64_t{blockIdx.x} * kBlockThreads * kStretchLength;
#pragma unroll 8
  for (int k = threadIdx.x; k < kBlockThreads * kStretchLength; k += kBlockThreads) {
    if (block_start + k < a.nnz) positions[block_start + k] = static_cast<I>(block_start + k);
  }
  const std::int64_t first = thread_in_grid() * kStretchLength;
  if (first >= a.nnz + kStretchLength) return;
  const I* const ends = a.row_offsets + 1;
  Stretch<I> stretch{lower_bound(ends, I{0}, static_cast<I>(a.rows - 1), first + 1 + a.base), 0};
  for (I row = stretch.first_row; row < a.rows - 1 && (stretch.starts & 1) == 0; ++row) {
    const std::int64_t place = load_constant(ends + row) - a.base - first;
    if (place >= kStretchLength) break;
    stretch.starts |= (stretch.starts >> place & 1) != 0 ? 1 : 1U << place;
  }
  stretches[thread_in_grid()] = stretch;
}

template <class V, class I>
__global__ void __launch_bounds__(kBlockThreads)
    fetch_sorted(Transposition<V, I> job, const I* sorted, const I* sources, const Stretch<I>* stretches) {
  const std::int64_t first = std::int64_t{blockIdx.x} * kEntriesPerBlock + threadIdx.x;
  std::make_unsigned_t<I> found[kFetchEntriesPerThread];
  I columns[kFetchEntriesPerThread];
  I previous[kFetchEntriesPerThread];
  V values[kFetchEntriesPerThread];
  Stretch<I> around[kFetchEntriesPerThread];
#pragma unroll
  for (int k = 0; k < kFetchEntriesPerThread; ++k) {
    const std::int64_t entry = min(first + k * kBlockThreads, job.a.nnz - 1);
    found[k] = load_once(sources + entry);
    columns[k] = load_once(sorted + entry) - job.a.base;
    previous[k] = entry > 0 ? load_once(sorted + entry - 1) - job.a.base : -1;
  }
#pragma unroll
  for (int k = 0; k < kFetchEntriesPerThread; ++k) {
    values[k] = job.values != nullptr ? load_constant(job.a_values + found[k]) : V{};
    around[k] = stretches[found[k] / kStretchLength];
  }
#pragma unroll
  for (int k = 0; k < kFetchEntriesPerThread; ++k) {
    const std::int64_t entry = first + k * kBlockThreads;
    if (entry >= job.a.nnz) break;
    const I row = (around[k].starts & 1) == 0
                      ? around[k].first_row +
                            __popc(around[k].starts << (kStretchLength - 1 - found[k] % kStretchLength))
                      : lower_bound(job.a.row_offsets + 1, around[k].first_row,
                                    stretches[found[k] / kStretchLength + 1].first_row,
                                    static_cast<I>(found[k]) + 1 + job.a.base);
    store_once(job.out.column_indices + entry, row);
    if (job.values != nullptr) store_once(job.values + entry, values[k]);
#pragma unroll 1
    for (I column = columns[k]; column > max(previous[k], columns[k] - kLongestGap - 1); --column)
      job.out.row_offsets[column] = static_cast<I>(entry);
  }
}

/// The rest of the empty columns search for their offsets.
template <class I>
struct PlaceEmptyColumns {
  const I* sorted;
  I count;
  int base;
  I* offsets;
  std::int64_t cols;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t first = thread * kFetchEntriesPerThread;
    I given[kFetchEntriesPerThread];
#pragma unroll
    for (int k = 0; k < kFetchEntriesPerThread; ++k) given[k] = first + k <= cols ? offsets[first + k] : 0;
#pragma unroll
    for (int k = 0; k < kFetchEntriesPerThread; ++k) {
      if (given[k] < 0)
        offsets[first + k] = k > 0 && given[k - 1] < 0 ? offsets[first + k - 1]
                                                       : lower_bound(sorted, I{0}, count, first + k + base);
    }
  }
};

template <class I>
std::string_view choose_sort(const Executor& executor, const Pattern<I>& a) {
  constexpr std::int64_t kMaxCount = 1 << 30;
  const bool fits = std::max(a.rows, a.cols) < kMaxCount && a.nnz < kMaxCount / 2;
  const bool is_small = a.nnz <= kMaxSortEntriesPerBlock * executor.properties().sm_count &&
                        a.cols <= kMaxOneLaunchCols &&
                        a.nnz <= kMaxSortEntriesPerBlock * max_cooperating_blocks(executor);
  return detail::choose_kernel(
      executor, "transpose",
      {{"one_launch", fits, is_small, "the sort takes less time than the launches of another"},
       {"msd_sort", fits_msd_sort(a.rows, a.cols, a.nnz), a.rows <= a.nnz, "two digits name a column"},
       {"radix_sort", true, true, "the matrix has too many rows or columns for the other sorts"}});
}

template <class V, class I>
void transpose(const Executor& executor, const Transposition<V, I>& job) {
  const Pattern<I>& a = job.a;
  const std::string_view sort = choose_sort(executor, a);
  if (sort == "one_launch") return transpose_in_one_launch(executor, job);
  if (sort == "msd_sort") return transpose_by_msd_sort(executor, job);
  const Scratch<Stretch<I>> stretches(executor, ceil_div(a.nnz, kStretchLength) + 1);
  const Scratch<I> sorted(executor, a.nnz);
  const Scratch<I> spare_sources(executor, job.out.sources == nullptr ? a.nnz : 0);
  I* const sources = job.out.sources == nullptr ? spare_sources.data() : job.out.sources;
  I* const positions = job.out.column_indices;  // free until the sort is over
  launch(executor, describe_stretches<I>, {.blocks = ceil_div(stretches.size(), kBlockThreads)}, a,
         stretches.data(), positions);
  sort_pairs(executor, a.column_indices, positions, a.nnz, a.cols - 1 + a.base, sorted.data(), sources);

  executor.set_bytes(job.out.row_offsets, 0xff, static_cast<std::size_t>(a.cols + 1) * sizeof(I));
  launch(executor, fetch_sorted<V, I>, {.blocks = ceil_div(a.nnz, kEntriesPerBlock)}, job, sorted.data(),
         sources, stretches.data());
  for_each(executor, ceil_div(a.cols + 1, kFetchEntriesPerThread),
           PlaceEmptyColumns<I>{sorted.data(), static_cast<I>(a.nnz), a.base, job.out.row_offsets, a.cols});
}

}  // namespace

template <class I>
void transpose_pattern(const Executor& executor, const Pattern<I>& a, const TransposeOutput<I>& transposed) {
  transpose<float, I>(executor, {a, nullptr, transposed, nullptr});
}

template <class T, class I>
void transpose_entries(const Executor& executor, const CsrView<T, I>& a, I* offsets, I* columns, T* values) {
  transpose<OnDevice<T>, I>(
      executor, {detail::pattern_of(a), on_device(a.values), {offsets, columns}, on_device(values)});
}

#define INSTANTIATE(I) \
  template void transpose_pattern(const Executor&, const Pattern<I>&, const TransposeOutput<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I) template void transpose_entries(const Executor&, const CsrView<T, I>&, I*, I*, T*);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
