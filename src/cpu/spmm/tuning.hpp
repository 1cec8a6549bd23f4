// The tuning constants of SpMM on the CPU.
#pragma once

#include <cstdint>

namespace gossamer::cpu {

/// What an entry costs the microkernel, and what transposing a row of B or C costs, in units of one entry of
/// one column in SELL-C-sigma.
inline constexpr std::int64_t kMicrokernelCost = 3;
inline constexpr std::int64_t kTransposeCost = 24;
/// Up to this width, transposing A costs more than scattering each column.
inline constexpr std::int64_t kMaxScatteredColumns = 4;

/// A smaller B stays in the caches whatever the order of the rows.
inline constexpr std::int64_t kMaxCachedBytesOfB = 4 << 20;
/// A larger one is prefetched, unless a sample of so many rows finds that it need not be.
inline constexpr std::int64_t kSampledRows = 48;
inline constexpr std::int64_t kMaxSampledRowEntries = 256;
inline constexpr std::int64_t kLinesOfBFetchedAhead = 128;
/// In the clustered order, a row's values are fetched so many rows ahead, and no more than so many bytes.
inline constexpr std::int64_t kRowsFetchedAhead = 4;
inline constexpr std::int64_t kMaxFetchedBytes = 1024;
/// A larger C would not stay in the caches, so reading its lines only to overwrite them is wasted.
inline constexpr std::int64_t kMinBypassingBytesOfC = 24 << 20;

/// A block's sums and two tiles' rows of B share L2.
inline constexpr std::int64_t kTiledPanelBytes = 128;
inline constexpr std::int64_t kTileColumns = 2048;
inline constexpr std::int64_t kMeanBlockRows = 6400;
inline constexpr std::int64_t kMaxBlockRows = 8192;
/// Tiles pay if a block uses each row of B this often, and the next few stored rows share less of their
/// columns than this.
inline constexpr std::int64_t kMinUsesPerBlock = 3;
inline constexpr double kMaxTiledReuse = 0.6;

/// Rows plus entries in a band whose rows of B one thread packs.
inline constexpr std::int64_t kItemsPerBand = 16384;
/// Where rows of B are used this many times over and fit this cache, packing them all is quicker than finding
/// out which are used.
inline constexpr std::int64_t kManyUses = 8;
inline constexpr std::int64_t kPackedCacheBytes = 1 << 20;

}  // namespace gossamer::cpu
