#include "cuda/spmv/columns.cuh"

#include <array>

#include "cuda/common/column_sample.cuh"
#include "cuda/spmv/tuning.hpp"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

/// A warp takes each tile, and a lane keeps each window.
template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    find_windows(Pattern<I> a, const PathCoordinate<I>* coordinates, std::int64_t tiles,
                 std::int32_t* windows, ShortColumn* codes, unsigned long long* wide_tiles) {
  constexpr int kInFlight = 4;
  const std::int64_t tile = thread_in_grid() / kWarpSize;
  if (tile >= tiles) return;
  const I begin = coordinates[tile].entry;
  const auto length = static_cast<int>(coordinates[tile + 1].entry - begin);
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
  windows[thread_in_grid()] = count > kWarpSize ? -1 : (max(kept, 0) << kWindowLog2) + a.base;
  if (count > kWarpSize && lane_id() == 0) atomicAdd(wide_tiles, 1);
}

/// Columns with this many samples or more are not told apart.
constexpr int kMaxHits = kBlockThreads - 1;

/// For each number of hits, how many columns have it.
using Histogram = std::array<int, kMaxHits + 1>;

__global__ void __launch_bounds__(kBlockThreads)
    count_hits(const std::int32_t* hits, std::int64_t cols, int* histogram) {
  __shared__ int counts[kMaxHits + 1];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (std::int64_t column = thread_in_grid(); column < cols; column += threads_in_grid())
    atomicAdd(counts + min(hits[column], kMaxHits), 1);
  __syncthreads();
  if (counts[threadIdx.x] > 0) atomicAdd(histogram + threadIdx.x, counts[threadIdx.x]);
}

/// Fills the list with columns that have at least the `fewest` hits, and replaces those by their codes. Which
/// column gets which place differs from run to run, and changes no sum.
void list_columns(const Executor& executor, std::int64_t cols, std::int32_t* hits, int fewest,
                  Array<std::int32_t>& listed, int* taken) {
  for_each(executor, cols, [=, to = listed.data(), capacity = listed.size()] __device__(std::int64_t column) {
    if (min(hits[column], kMaxHits) < fewest) return;
    const int place = atomicAdd(taken, 1);
    if (place >= capacity) return;
    to[place] = static_cast<std::int32_t>(column);
    hits[column] = ~place;
  });
}

template <class I>
void rename_columns(const Executor& executor, const Pattern<I>& a, const std::int32_t* codes, I* renamed) {
  for_each(executor, a.nnz, [=] __device__(std::int64_t k) {
    const I column = load_once(a.column_indices + k);
    const std::int32_t code = load_constant(codes + (column - a.base));
    store_once(renamed + k, code < 0 ? I{code} : column);
  });
}

}  // namespace

template <class I>
std::optional<ShortColumns> shorten_columns(const Executor& executor, const Context& context,
                                            const Pattern<I>& a, const KnownTiles<I>& tiles) {
  const WarpTiling<I>& tiling = tiles.tiling;
  if (a.cols > kMaxRewrittenCols) return std::nullopt;
  ShortColumns shortened{{context, tiling.count * kWarpSize}, {context, a.nnz}};
  const Scratch<unsigned long long> wide_tiles(executor, 1);
  executor.set_bytes(wide_tiles.data(), 0, sizeof(unsigned long long));
  launch(executor, find_windows<I>, {.blocks = ceil_div(tiling.count, kBlockWarps)}, a,
         tiles.coordinates.data(), tiling.count, shortened.windows.data(), shortened.codes.data(),
         wide_tiles.data());
  if (kTilesPerWideTile * static_cast<std::int64_t>(executor.read(wide_tiles.data())) > tiling.count)
    return std::nullopt;
  return shortened;
}

template <class I>
ColumnSample<I>::ColumnSample(const Executor& executor, const Pattern<I>& a, int capacity)
    : executor_(executor),
      a_(a),
      capacity_(capacity),
      hits_(executor, a.cols + kMaxHits + 1),
      fewest_hits_(kMaxHits) {
  std::int32_t* const after_columns = hits_.data() + a.cols;
  executor.set_bytes(hits_.data(), 0, hits_.size() * sizeof(std::int32_t));
  sample_columns(executor, a, kPopularSamples, hits_.data());
  launch_resident(executor, count_hits, {.blocks = ceil_div(a.cols, kBlockThreads)}, hits_.data(), a.cols,
                  after_columns);
  const Histogram columns_with = executor.read(reinterpret_cast<const Histogram*>(after_columns));

  std::int64_t columns = columns_with[kMaxHits];
  while (columns < capacity) columns += columns_with[--fewest_hits_];
  std::int64_t unpopular_hits = (columns - capacity) * fewest_hits_;
  for (int hits = 1; hits < fewest_hits_; ++hits) unpopular_hits += std::int64_t{hits} * columns_with[hits];
  popular_share_ = 1 - static_cast<double>(unpopular_hits) / kPopularSamples;
}

template <class I>
PopularColumns<I> ColumnSample<I>::list_popular(const Context& context) && {
  PopularColumns<I> popular{{context, capacity_}, {context, a_.nnz}};
  const Scratch<int> taken(executor_, 1);
  executor_.set_bytes(taken.data(), 0, sizeof(int));
  for (const int fewest : {fewest_hits_ + 1, fewest_hits_})
    list_columns(executor_, a_.cols, hits_.data(), fewest, popular.listed, taken.data());
  rename_columns(executor_, a_, hits_.data(), popular.columns.data());
  return popular;
}

#define INSTANTIATE(I)                                                                                     \
  template std::optional<ShortColumns> shorten_columns(const Executor&, const Context&, const Pattern<I>&, \
                                                       const KnownTiles<I>&);                              \
  template class ColumnSample<I>;
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
