// Tuning constants of the masked and the top-k product. None changes the bits of a result.
#pragma once

#include <cstdint>

namespace gossamer::cuda::filtered {

// The masked product.

constexpr int kWarpsPerBlock = 4;
/// A row with more terms is split by columns into several tasks.
constexpr std::int64_t kMinTaskTerms = 2048;
/// Each task searches every input row for its columns, which should yield this many terms.
constexpr std::int64_t kMinTermsPerSearch = 8;
constexpr std::int64_t kMaxTasksPerRow = 256;
constexpr std::int64_t kMaxExtraTasks = 16384;
/// How many times a warp fetches tasks, if there are enough of them.
constexpr std::int64_t kFetchesPerWarp = 16;

/// The tasks of a row of A that is longer than this start before all others, since they take longest.
constexpr std::int64_t kMinUrgentEntries = 256;
/// The entries of a mask that a warp holds in shared memory.
constexpr int kSharedMaskEntries = 256;
/// The entries of a mask that a sub-warp takes one after another.
constexpr int kDotsPerGroup = 4;
/// From this average length of the shorter rows on, a whole warp intersects two rows, and else eight lanes.
constexpr std::int64_t kMinLengthForWarp = 48;
/// The searches of a dot product make poor use of the lanes.
constexpr double kCostOfDotTerm = 2;

// The top-k product.

/// A longer row of A has its terms counted by a whole warp.
constexpr int kMaxEntriesOfSubWarp = 128;
/// The tables of a warp, of a small block and of a large one.
constexpr int kSmallHashSlots = 512;
constexpr int kWindowBytes = 8 << 10;
constexpr int kSmallTableBytes = 48 << 10;
constexpr int kLargeTableBytes = 98 << 10;
constexpr int kSmallBlockThreads = 256;
constexpr int kMaxRowsPerFetch = 8;
/// A warp's hash table has this many slots for each term, as far as they fit.
constexpr std::int64_t kSlotsPerTerm = 2;
constexpr int kMaxProbes = 24;
/// A window is worth clearing and searching for this many terms, and worth visiting this many entries of A
/// for each.
constexpr std::int64_t kMinTermsPerWindow = 32;
constexpr std::int64_t kMaxVisitsPerTerm = 2;
/// A visit to an entry of A takes a warp as long as this many terms, and a large block is as quick as this
/// many warps.
constexpr std::int64_t kTermsPerVisit = 8;
constexpr std::int64_t kWarpsPerLargeBlock = 3;
/// Fewer windows are quicker one by one than together in a hash table.
constexpr int kMinJoinedWindows = 3;
/// Up to this k, a warp keeps the leading entries in shared memory.
constexpr std::int64_t kMaxSharedLeaders = 128;
/// A row is split into parts if it has a large share of all the terms.
constexpr std::int64_t kMaxBlockParts = 1024;
constexpr std::int64_t kMaxWindowParts = 32768;
constexpr std::int64_t kMaxPartsOfRow = 256;
constexpr std::int64_t kMinBlockPartTerms = 16384;
constexpr std::int64_t kMinWindowPartTerms = 1024;
constexpr std::int64_t kMinPartColumns = 64;
/// Up to this k, each entry finds its place in its row by counting smaller columns.
constexpr std::int64_t kMaxRankedEntries = 256;

}  // namespace gossamer::cuda::filtered
