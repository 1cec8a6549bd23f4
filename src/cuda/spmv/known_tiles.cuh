#pragma once

#include "cuda/spmv/warp_tile.cuh"
#include "gossamer/array.hpp"

namespace gossamer::cuda {

/// The tiles of the merge-path kernel.
template <class T, class I>
WarpTiling<I> spmv_tiling(const Executor& executor, const CsrView<T, I>& a) {
  using namespace spmv_tuning;
  constexpr std::int64_t kRows = kTileBytesOfXPerSm / (kResidentWarps<T> * sizeof(T));
  const std::int64_t mean_length = a.nnz / a.rows;
  const std::int64_t weight =
      mean_length <= kLongestPlanarMeanRow ? kLongestComplexStride : kRows * (kRowWeight + mean_length);
  const auto longest = std::clamp<std::int64_t>(weight, kLongestStride,
                                                is_complex<T> ? kLongestComplexStride : kLongestStride);
  return {detail::pattern_of(a), executor.properties().sm_count * kResidentWarps<T>, kLongestUnsplit,
          static_cast<int>(longest)};
}

/// With their coordinates, which a plain call has to search for.
template <class I>
struct KnownTiles {
  /// It waits.
  KnownTiles(const Executor& executor, const Context& context, const Pattern<I>& a,
             const WarpTiling<I>& given);

  WarpTiling<I> tiling;
  Array<PathCoordinate<I>> coordinates;
  bool has_split_rows;
  /// Whether neighbouring entries read parts of x that lie far apart.
  bool has_scattered_columns;
};

}  // namespace gossamer::cuda
