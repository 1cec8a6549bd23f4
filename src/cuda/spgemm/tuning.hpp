// The tuning constants of the sparse times sparse kernels. Only those of split_rows change the bits of a
// result.
#pragma once

#include <cstdint>

namespace gossamer::cuda {

inline constexpr int kMinGroupLanes = 4;
inline constexpr int kGroupBlockThreads = 128;
/// Blocks for each SM, in a kernel that deals rows out one after another. Many waves even out the rows'
/// costs, but blocks without rows take time too, so there are fewer where few rows are expected.
inline constexpr int kBlocksPerSmForManyRows = 128;
inline constexpr int kBlocksPerSmForFewRows = 12;
/// A row with this many times the mean number of entries, or of input rows, is an outlier.
inline constexpr int kOutlierFactor = 3;

// The walks.

/// A warp loads this many times 32 entries before it uses the first.
inline constexpr int kChunkIterations = 4;
inline constexpr int kMaxGroupThreads = 512;
/// A warp takes its input rows one at a time if that keeps this many lanes busy, on average. An idle lane
/// loses more where the sums are found by hashing than where the column is their index.
inline constexpr int kMinBusyLanesOfHashing = 22;
inline constexpr int kMinBusyLanesOfIndexing = 12;
/// A chunk of up to this many input rows is added one input row at a time.
inline constexpr int kMaxStepsOfChunk = 8;
/// Where 32 products come from up to this many input rows, a serialised step for each is quicker than
/// matching their columns.
inline constexpr int kMaxUnmatchedRows = 12;
/// A block takes a barrier for each input row, unless there are this many for each warp.
inline constexpr int kMaxRowsPerWarpOfRound = 2;

// A thread merges each short row.

inline constexpr int kMergeThreads = 128;
/// The head of each input row is held in registers.
inline constexpr int kMaxMergedRows = 8;
/// Past this, a warp's threads read too many cache lines between them.
inline constexpr int kMaxMergedEntries = 64;
/// A thread buffers this many entries of its row in shared memory. More would split fewer sectors, but take
/// shared memory from the L1 that holds the input rows.
template <class V, class I>
inline constexpr int kParkedEntries = sizeof(V) + sizeof(I) <= 12 ? 16 : 8;

// The analysis of B.

/// It pays where a row of B is used this often, on average, and is this long.
inline constexpr int kMinUsesToAnalyze = 8;
inline constexpr int kMinAnalyzedRow = 8;
inline constexpr int kAnalyzedRowsPerWarp = 8;
/// This many equal rows of B are added in one step: the unknowns of a node in 3D.
inline constexpr int kMaxRun = 3;

// The symbolic phase.

/// The slots that a warp's rows share, and those of a block's row.
inline constexpr int kCountSlots = 1024;
inline constexpr int kLargeCountSlots = 8192;
/// A row's table has this many slots for each product of an average row.
inline constexpr float kSlotsPerProduct = 1.25F;
/// The rows that merging leaves are far from the average.
inline constexpr int kMinLanesOfUnmergedRows = 16;
inline constexpr int kCountBlocksPerSm = 40;
/// Up to this many columns, a bitmap is quicker than a block's hash table.
inline constexpr std::int64_t kMaxColumnsOfOneAttempt = 1 << 18;
/// An insertion that takes more probes than this gives the table up as too full.
inline constexpr int kMaxCountProbes = 16;
/// A bitmap costs as much to scan as one product for this many columns.
inline constexpr int kColumnsPerProduct = 128;
inline constexpr int kMaxProductsOfOneWarp = 1 << 16;

// The numeric phase.

/// The smallest hash table, and the slots that a warp's short rows share.
inline constexpr int kMinRowSlots = 16;
inline constexpr int kWarpSlots = 256;
/// A row with fewer entries than this is quicker in a hash table than in a bitmap.
inline constexpr int kMinEntriesForBitmap = 512;
/// An outlier with more input rows than this is quicker on a block.
inline constexpr int kMaxHashedInputRows = 256;
/// Long rows have masks made for them if the rows average this many entries.
inline constexpr int kMinMeanRowForMasks = 400;
/// A warp sorts at most this many columns.
inline constexpr int kMaxHashedColumns = 1024;
/// Small blocks divide an SM's shared memory with little left over.
inline constexpr int kGroupBlockBytes = 24 << 10;
inline constexpr int kClassifyThreads = 1024;

// A block with a bitmap takes each long row.

/// The bitmap covers a window of this many columns at a time, in 64 KB.
inline constexpr std::int64_t kBitmapColumns = 1 << 19;
/// Where the window is narrow and there are many rows, small blocks keep more rows in flight.
inline constexpr int kMinBitmapThreads = 128;
inline constexpr int kNarrowWindow = 4096;
inline constexpr int kResidentBitmapThreads = 1024;
/// With this many columns in 32 words, a warp writes them faster a word at a time than a word to each lane.
inline constexpr int kDenseColumns = 128;
/// The bits in the first level of a trie, if it is the only one and otherwise. They take a quarter of a byte
/// each.
inline constexpr int kMaxBitsOfLoneLevel = 3 << 16;
inline constexpr int kMaxBitsOfFirstLevel = 1 << 16;

struct BlockSize {
  int threads;
  int per_sm;
};

/// Each class of long rows takes those of which so many fit in an SM at once. With a trie of several levels,
/// the last class has the rows that fit in none.
inline constexpr BlockSize kBlocksOfBitmaps[] = {{128, 6}, {256, 3}, {512, 2}, {512, 1}};
inline constexpr BlockSize kBlocksOfDeepTries[] = {{256, 4}, {512, 2}, {512, 1}, {512, 1}};

// split_rows

inline constexpr int kSegmentThreads = 128;
/// A wider dense row is summed in global memory.
inline constexpr int kSharedDenseRowBytes = 8 << 10;
/// Splitting changes the order of additions, so kernels/spgemm.hpp allows it only from this mean length of
/// the rows of A on.
inline constexpr std::int64_t kShortestSplitMeanRow = 8192;
/// Fewer input rows are not worth a warp.
inline constexpr std::int64_t kShortestSegment = 64;
/// The dense rows may take this many cells beyond half the operands' entries.
inline constexpr std::int64_t kSpareDenseCells = 1 << 20;

// term_lists

inline constexpr int kTermsPerTile = 1024;
/// Listing them takes 32 bytes of scratch for each.
inline constexpr std::int64_t kMaxListedTerms = 48 << 20;
/// Kept slots take a step for each entry of A's longest row, in the time of about this many listed terms.
inline constexpr std::int64_t kTermsPerKeptStep = 6'000;
/// Starting them takes as long as this many steps.
inline constexpr std::int64_t kStepsToStart = 50;

}  // namespace gossamer::cuda
