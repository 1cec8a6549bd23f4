// The tuning constants of the sparse times vector kernels.
#pragma once

#include <cstdint>

namespace gossamer::cuda::spmv_tuning {

// The choice of kernel.

/// A second launch costs about what one block takes for this many entries.
inline constexpr std::int64_t kEntriesWorthALaunch = 1 << 13;
/// A product this small takes the chance that a row is as long as it could be: it has little to lose.
inline constexpr std::int64_t kSmallEntries = 1 << 20;
inline constexpr std::int64_t kSmallCols = 1 << 16;
/// Rows this long fill a warp's loads.
inline constexpr std::int64_t kShortestFullRow = 128;

// merge_path

inline constexpr int kThreads = 128;
inline constexpr int kResidentBlocks = 8;
/// Enough loads in flight to fill the memory bus. More would take shared memory from the L1 that holds x.
template <class V, class I>
inline constexpr int kEntriesPerThread = sizeof(V) + sizeof(I) <= 8    ? 14
                                         : sizeof(V) + sizeof(I) <= 12 ? 10
                                         : sizeof(V) <= 8              ? 8
                                                                       : 6;
inline constexpr int kShortestStride = 512;
/// Longer rows may be split between tiles, and then cost a carry-out.
inline constexpr int kLongestUnsplit = 96;
/// A row that would take its lanes more iterations than this is summed by the whole warp.
inline constexpr int kMaxIterations = 24;

/// The packed elements of x take most of L1.
inline constexpr int kPopularBytes = 192 << 10;
/// So that they can, fewer blocks share an SM.
inline constexpr int kPopularSharedBytesPerSm = 64 << 10;
/// With fewer entries, packing them takes longer than it saves.
inline constexpr std::int64_t kMinPopularEntries = 1 << 22;
inline constexpr std::int64_t kMinPopularMeanColumn = 4;
inline constexpr std::int64_t kPopularSamples = 1 << 21;
/// The share of the entries that the popular columns must hold, beyond their share of the columns.
inline constexpr double kMinPopularGain = 0.3;

// staged

/// Smaller matrices stay in L2, and take less time than a launch.
inline constexpr std::int64_t kMinStagedEntries = 1 << 20;
/// Each staged element of x must serve this many entries.
inline constexpr double kMinStagedReuse = 1.3;
inline constexpr std::int64_t kShortestInPlaceMeanRow = 48;
/// What a segment of a row costs, in entries.
inline constexpr int kSegmentWeight = 2;
inline constexpr int kLongestSegment = kThreads * kEntriesPerThread<float, std::int32_t>;
/// The format counts in 32 bits, and may have several lanes for a short segment.
inline constexpr std::int64_t kMaxStagedWeight = 1 << 30;
inline constexpr int kStagedTileWeight = 12288;
inline constexpr int kStagedTilesPerSm = 4;
inline constexpr int kStagedThreads = 512;
inline constexpr int kStagedThreadsWithValues = 384;
/// As a launch bound, this holds the kernel to 64 registers.
inline constexpr int kMaxStagedThreads = 1024;
inline constexpr int kStagedLoads = 4;
/// A tile lists runs of eight columns if that stages at most an eighth more.
inline constexpr int kStagedRunLog2 = 3;
inline constexpr int kStagedRunWaste = 8;
/// Of the kernels that build the format.
inline constexpr int kBuildThreads = 512;

// fixed_point

inline constexpr int kFixedPointEntries = 4;
inline constexpr int kFixedPointStride = 256 * kFixedPointEntries - 1;
inline constexpr int kFixedPointBlocksPerSm = 4;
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
