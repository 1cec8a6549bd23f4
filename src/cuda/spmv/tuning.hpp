// The tuning constants of the sparse times vector kernels.
#pragma once

#include <cstdint>

#include "base/scalar.hpp"

namespace gossamer::cuda::spmv_tuning {

// The choice of kernel.

/// A second launch costs about what one block takes for this many entries.
inline constexpr std::int64_t kEntriesWorthALaunch = 1 << 13;
/// A product this small takes the chance that a row is as long as it could be: it has little to lose.
inline constexpr std::int64_t kSmallEntries = 1 << 20;
inline constexpr std::int64_t kSmallCols = 1 << 16;
/// Rows this long fill a warp's loads.
inline constexpr std::int64_t kShortestFullRow = 128;

// The tiles of merge_path and fixed_point.

/// In entries.
inline constexpr int kRowWeight = 4;
/// Shorter tiles would only leave more carry-outs.
inline constexpr int kShortestStride = 224;
/// A tile starts with a few waits for memory. With longer ones, a banded matrix would read x from memory
/// more than once.
inline constexpr int kLongestStride = 4096;
/// Complex values leave too few warps to hide those waits, and have no cached_x format, which needs that
/// bound. So their tiles grow as long as the rows in progress have at most this much of x.
inline constexpr int kLongestComplexStride = 32 << 10;
inline constexpr int kTileBytesOfXPerSm = 100 << 10;
/// Rows this short are those of roads, circuits and plane grids, whose narrow bands need no such limit.
inline constexpr int kLongestPlanarMeanRow = 4;

// merge_path

inline constexpr int kThreads = 128;
/// As many as have the registers that they need.
template <class V>
inline constexpr int kResidentWarps = sizeof(V) <= 4  ? 32
                                      : sizeof(V) > 8 ? 16
                                      : is_complex<V> ? 28
                                                      : 24;
/// Longer rows may be split between tiles, and then cost a carry-out.
inline constexpr int kLongestUnsplit = 256;
/// The share of shared memory for popular columns. The rest serves as L1, which holds the loads in flight.
inline constexpr double kPopularSharedMemory = 0.715;

// The choice of a plan's format.

/// A smaller matrix stays in L2, and gains nothing from short or popular columns.
inline constexpr std::int64_t kMinRewrittenEntries = 1 << 22;
/// Short columns are kept if at most one tile in this many cannot have them.
inline constexpr int kTilesPerWideTile = 8;
/// Sixteen entries this far apart are sampled in each tile.
inline constexpr int kSampleSpacing = 16;
/// Columns are scattered if those lie in more windows than this on average. In meshes they lie in 3 to 5.
inline constexpr int kMaxBandedWindows = 10;
inline constexpr std::int64_t kMinPopularMeanColumn = 4;
inline constexpr int kPopularSamples = 1 << 21;
/// The share of the entries that popular columns must hold to be kept at all, and to spare the search for
/// clusters.
inline constexpr double kMinPopularShare = 0.25;
inline constexpr double kAmplePopularShare = 0.55;

/// A time on an H200. Only the ratios matter.
struct Nanoseconds {
  double of(std::int64_t rows, std::int64_t nnz) const {
    return fixed + per_row * static_cast<double>(rows) + per_entry * static_cast<double>(nnz);
  }

  double fixed;
  double per_row;
  double per_entry;
};

/// What a plan must repay itself in, unless it is told how many products to expect.
inline constexpr int kUsualProducts = 50;
/// What the cached_x format takes to make in the stored order, and what it then saves of a plain product.
inline constexpr Nanoseconds kStoredOrderCost{200e3, 0.09, 0.009};
inline constexpr Nanoseconds kEqualValuesSaving{0, -0.001, 0.0014};
inline constexpr Nanoseconds kCodesSaving{0, -0.001, 0.001};
/// The same for scattered columns, in a clustered order.
inline constexpr Nanoseconds kClusteredCost{350e3, 1.6, 0.009};
inline constexpr Nanoseconds kClusteredFewValuesSaving{0, 0, 0.0044};
inline constexpr Nanoseconds kClusteredOwnValuesSaving{0, -0.015, 0.003};

// cached_x

/// The entries that must share each cached element of x, and each listed column or run of columns.
inline constexpr double kMinEntriesPerCached = 1.5;
inline constexpr double kMinEntriesPerListed = 2.5;
/// With a larger partition, too few would share an SM.
inline constexpr int kMaxCachedBytes = 64 << 10;
/// Longer rows waste little of the sectors that hold their values, so a copy of those would gain nothing.
inline constexpr std::int64_t kLongestMeanRowToCopy = 48;
/// The format counts in 32 bits.
inline constexpr std::int64_t kMaxPaddedEntries = 1 << 30;
inline constexpr int kPartitionWarps = 8;
/// With the longest segment beyond them, their columns fit 16,384 buckets.
inline constexpr int kMaxPartitionQuads = 2944;
/// Short rows share few columns, so more of them would leave too little of an SM's memory as L1.
inline constexpr int kMaxRowFragmentQuads = 2048;
/// As many as have the registers that they need, by the quads in a fragment.
template <int kQuads>
inline constexpr int kResidentPartitions = kQuads == 1 ? 4 : 5;
inline constexpr int kCacheLoads = 8;
/// A partition lists runs of eight columns if that caches at most an eighth more.
inline constexpr int kColumnsPerWasted = 8;
inline constexpr int kBuildThreads = 1024;

// fixed_point

/// Few blocks make the grid's barriers short.
inline constexpr int kFixedPointThreads = 512;
inline constexpr int kFixedPointBlocksPerSm = 2;
inline constexpr int kFixedPointLoads = 4;
inline constexpr int kMaxDigitBits = 48;
inline constexpr int kScaleSamplesPerLane = 8;
/// Of the range that a sum has beyond one term's bits, this share lies above the largest sampled term.
inline constexpr int kSpareBitsPerMarginBit = 4;
/// With digits this wide, a sum of doubles can give its whole top digit to that margin instead.
inline constexpr int kMinDigitBitsToSpare = 34;

// row_split

inline constexpr int kInFlight = 8;
/// Rows up to this many times what one round of loads covers stay with their thread group, or their warp.
inline constexpr int kMaxRounds = 2;

}  // namespace gossamer::cuda::spmv_tuning
