#include "cuda/spmv/columns.cuh"

#include <limits>

#include "cuda/primitives/scan.hpp"
#include "cuda/spmv/tuning.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

constexpr std::int64_t kMaxCols = std::numeric_limits<std::int32_t>::max();

/// A warp takes each tile, and a lane keeps each window.
template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    find_windows(Pattern<I> a, Tiling<I> tiling, std::int32_t* windows, ShortColumn* codes,
                 unsigned long long* wide_tiles) {
  constexpr int kInFlight = 4;
  const std::int64_t tile = thread_in_grid() / kWarpSize;
  if (tile >= tiling.count) return;
  const I begin = tiling.coordinates[tile].entry;
  const auto length = static_cast<int>(tiling.coordinates[tile + 1].entry - begin);
  int kept = -1;
  int count = 0;
  for (int first = 0; first < length && count <= kWarpSize; first += kInFlight * kWarpSize) {
    int columns[kInFlight];
    int places[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      columns[k] = static_cast<int>(
          a.column_indices[begin + min(first + k * kWarpSize + lane_id(), length - 1)] - a.base);
      places[k] = -1;
    }
    for (int place = 0; count <= kWarpSize; ++place) {
      int missing = -1;
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) missing = places[k] < 0 ? columns[k] >> kWindowLog2 : missing;
      if (place == count) {
        const int window = greatest_in_warp(missing);
        if (window < 0) break;
        if (lane_id() == count++) kept = window;
      }
      const int window = from_lane(kept, place % kWarpSize);
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) places[k] = columns[k] >> kWindowLog2 == window ? place : places[k];
    }
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      if (const int entry = first + k * kWarpSize + lane_id(); entry < length)
        codes[begin + entry] =
            static_cast<ShortColumn>(places[k] << kWindowLog2 | (columns[k] & ((1 << kWindowLog2) - 1)));
    }
  }
  windows[thread_in_grid()] = count > kWarpSize ? -1 : max(kept, 0);
  if (count > kWarpSize && lane_id() == 0) atomicAdd(wide_tiles, 1);
}

}  // namespace

template <class I>
std::optional<ShortColumns> shorten_columns(const Executor& executor, const Context& context,
                                            const Pattern<I>& a, const Tiling<I>& tiling) {
  if (a.cols > kMaxCols) return std::nullopt;
  ShortColumns shortened{{context, tiling.count * kWarpSize}, {context, a.nnz}};
  const Scratch<unsigned long long> wide_tiles(executor, 1);
  executor.set_bytes(wide_tiles.data(), 0, sizeof(unsigned long long));
  launch(executor, find_windows<I>, {.blocks = ceil_div(tiling.count, kBlockWarps)}, a, tiling,
         shortened.windows.data(), shortened.codes.data(), wide_tiles.data());
  if (2 * static_cast<std::int64_t>(executor.read(wide_tiles.data())) > tiling.count) return std::nullopt;
  return shortened;
}

template <class I>
std::optional<PopularColumns<I>> find_popular_columns(const Executor& executor, const Context& context,
                                                      const Pattern<I>& a, int count) {
  if (a.nnz < kMinPopularEntries || a.cols < 2 * count ||
      a.cols > std::min(a.nnz / kMinPopularMeanColumn, kMaxCols))
    return std::nullopt;
  // Columns are ranked by their entries in a sample, which is 32 entries of every `spacing`.
  const std::int64_t spacing = a.nnz / (kPopularSamples / kWarpSize);
  const Scratch<std::int32_t> hits(executor, a.cols);
  executor.set_bytes(hits.data(), 0, a.cols * sizeof(std::int32_t));
  for_each(executor, kPopularSamples, [a, spacing, to = hits.data()] __device__(std::int64_t k) {
    atomicAdd(to + (a.column_indices[k / kWarpSize * spacing + k % kWarpSize] - a.base), 1);
  });
  constexpr int kMaxHits = (1 << 16) - 1;
  const Scratch<std::int32_t> keys(executor, a.cols);
  const Scratch<std::int32_t> numbers(executor, a.cols);
  const Scratch<std::int32_t> ranked(executor, a.cols);
  const Scratch<std::int32_t> sorted(executor, a.cols);
  for_each(executor, a.cols,
           [from = hits.data(), key = keys.data(), number = numbers.data()] __device__(std::int64_t k) {
             key[k] = max(kMaxHits - from[k], 0);
             number[k] = static_cast<std::int32_t>(k);
           });
  sort_pairs(executor, keys.data(), numbers.data(), a.cols, kMaxHits, sorted.data(), ranked.data());

  Array<std::int32_t> listed(context, count);
  for_each(executor, count,
           [from = ranked.data(), to = listed.data(), all = hits.data(), own = sorted.data(),
            number = numbers.data()] __device__(std::int64_t k) {
             to[k] = from[k];
             own[k] = all[from[k]];
             number[from[k]] = ~static_cast<std::int32_t>(k);
           });
  const double share =
      static_cast<double>(counts_to_offsets(executor, sorted.data(), count, 0)) / kPopularSamples;
  if (share < kMinPopularGain + static_cast<double>(count) / static_cast<double>(a.cols)) return std::nullopt;

  Array<I> columns(context, a.nnz);
  for_each(executor, a.nnz, [a, number = numbers.data(), to = columns.data()] __device__(std::int64_t k) {
    const I column = load_once(a.column_indices + k);
    const std::int32_t code = load_constant(number + (column - a.base));
    store_once(to + k, code < 0 ? I{code} : column);
  });
  return PopularColumns<I>{std::move(listed), std::move(columns)};
}

#define INSTANTIATE(I)                                                                                     \
  template std::optional<ShortColumns> shorten_columns(const Executor&, const Context&, const Pattern<I>&, \
                                                       const Tiling<I>&);                                  \
  template std::optional<PopularColumns<I>> find_popular_columns(const Executor&, const Context&,          \
                                                                 const Pattern<I>&, int);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
