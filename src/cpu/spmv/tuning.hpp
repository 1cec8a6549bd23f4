// The tuning constants of SpMV on the CPU.
#pragma once

#include <array>
#include <cstdint>

namespace gossamer::cpu {

/// A window of SELL-C-sigma is long enough to find rows of like length, and short enough to keep x and y in
/// cache.
inline constexpr std::int64_t kMaxWindowRows = 1024;
inline constexpr std::int64_t kEnoughWindowEntries = 65536;
/// A smaller matrix gets smaller windows, so that threads can share them.
inline constexpr std::int64_t kEnoughWindows = 64;
inline constexpr std::int64_t kMinWindowEntries = 16384;
inline constexpr int kMaxSupernodeRows = 8;
/// With more padding than this, a slice's first row is quicker by itself.
inline constexpr std::int64_t kMaxEmptyLanes = 32;
/// Where the values stay in place, only short rows gain from a slice, so this share of the rows must be
/// short.
inline constexpr double kMinShortRowShare = 0.4;
/// A smaller x stays in L2 whatever the order of the rows.
inline constexpr std::int64_t kMinClusteredBytesOfX = 1 << 20;
/// So few columns have 16-bit indices anyway.
inline constexpr std::int64_t kMaxNarrowColumns = 1 << 16;
inline constexpr std::int64_t kMaxEntriesPerPartition = 240'000;
/// Rows in their stored order get local columns if the next few share less of their columns than this, but a
/// partition uses each of its columns this often. The columns of a full partition then fit 16 bits.
inline constexpr double kMinNearbyReuse = 0.6;
inline constexpr double kMinUsesWithinPartition = 3.75;
/// An x this large misses the caches and the TLB so often that fewer uses repay gathering it.
inline constexpr std::int64_t kMinDistantBytesOfX = 12 << 20;
inline constexpr double kMinUsesOfDistantX = 2;
/// Such scattered rows of this mean length gain little from a copy, unless they have at most so many values
/// or the plan expects so many products.
inline constexpr std::int64_t kShortestScatteredMeanRow = 16;
inline constexpr std::int64_t kMaxFewValues = 4;
inline constexpr std::int64_t kProductsToRepayLocalColumns = 100;
/// Shared columns leave most of the 16-bit indices to a partition's own.
inline constexpr std::int64_t kMaxSharedColumns = 24576;
inline constexpr std::int64_t kSharedColumnSamples = 1 << 20;
inline constexpr std::int32_t kMinPopularUses = 4;
/// In multiply-adds.
inline constexpr std::int64_t kWorkPerPermutedElement = 4;
/// The runs of consecutive columns that may share an index, the best first.
inline constexpr std::array<std::uint8_t, 5> kRunLengths{6, 5, 4, 3, 2};
/// A dictionary serves about this many slots, and is kept if each of its items serves this many on average.
inline constexpr std::int64_t kSlotsPerDictionary = 1 << 16;
inline constexpr std::int64_t kMinSlotsPerCode = 4;
/// Fewer doubles stay in the caches, where widening them would cost more than their bytes do.
inline constexpr std::int64_t kMinNarrowedEntries = 1 << 17;
inline constexpr std::int64_t kMinPackedEntries = 1 << 22;

/// The transposed product gives a band of rows this many entries, to repay the band's own vector of sums.
inline constexpr std::int64_t kEntriesPerScatterBand = 32768;
inline constexpr std::int64_t kMaxScatterBands = 128;
/// Bands are joined until there are this many entries for each partial sum, or only this many bands.
inline constexpr std::int64_t kEntriesPerPartialSum = 16;
inline constexpr std::int64_t kMinScatterBands = 16;
/// A band's columns are guessed from three runs of this many rows, and checked for so many entries at a time.
inline constexpr std::int64_t kSampledScatterRows = 16;
inline constexpr std::int64_t kEntriesPerScatterRun = 4096;

}  // namespace gossamer::cpu
