// The tuning constants of the sparse times dense kernels.
#pragma once

#include <cstdint>

namespace gossamer::cuda {

// The layout in which a kernel reads B.

/// Columns taken at a time, which bounds the scratch and lets the kernels count them in 32 bits.
inline constexpr std::int64_t kWidestSlab = 4096;
/// Above this mean row length, transposing B costs less than reading its columns one element at a time.
inline constexpr int kLongestRowsInPlace = 12;
/// A row of B that straddles two sectors costs both, at each read.
inline constexpr int kReadsWorthPadding = 12;
inline constexpr int kSampleThreads = 256;
inline constexpr std::int64_t kProductsWorthALaunch = 3 << 20;

// merge_path: the size of a thread block.

inline constexpr int kTileThreads = 128;
/// The most bytes of a row of B that a block takes in one pass: a warp's 16-byte fragments.
inline constexpr int kWidestPanelBytes = 512;
/// More would leave too few registers for the loads in flight.
template <class V>
inline constexpr int kResidentTileBlocks = sizeof(V) == 4 ? 8 : 6;

// merge_path: the size of a tile and of a pass over the columns of B.

/// Longer rows may be split between tiles, and then cost a carry-out.
inline constexpr int kLongestUnsplitTileRow = 128;
/// In a panel of fewer bytes, the 32-byte fragments of two rows would conflict in the banks of L1.
inline constexpr std::uint64_t kNarrowestWidePanel = 256;
/// Tiles start at a multiple of up to this many rows.
inline constexpr std::uint64_t kMaxRowMultiple = 16;
/// For a column-major C, a smaller multiple gains less than its extra rows in shared memory cost.
inline constexpr int kMinTransposedRowMultiple = 8;
/// Narrow passes keep twice as many rows of B in L2, but from this mean row length on it costs more to read A
/// again.
inline constexpr int kLongTileMeanRow = 24;
/// Below this one, B's rows are read too few times to repay writing C in parts.
inline constexpr int kShortTileMeanRow = 4;
/// Rows of B that two blocks share stay in L2 between their reads only if a block ends soon.
inline constexpr int kTileOutputBytesOfC = 14 << 10;
/// For a tile's entries. More would take shared memory from L1.
inline constexpr int kTileSharedBytes = 20 << 10;
/// The same where a column-major B may be read in place.
inline constexpr int kTileSharedBytesInPlace = 12 << 10;
inline constexpr int kShortestTileStride = 128;
/// A product with fewer rows plus entries than this per tile is quicker in narrow passes, as a warp then
/// takes more entries at a time.
inline constexpr int kSmallTile = 256;
inline constexpr int kNarrowestPassBytes = 128;

// merge_path: a tile's main loop.

/// A row that exceeds both of these would keep the rest of its warp waiting, so the whole warp takes it.
inline constexpr int kMaxSubwarpIterations = 16;
inline constexpr int kMaxSubwarpTimesTheMean = 3;
/// Past this, a row is worth the two barriers of sharing it among the warps.
inline constexpr int kMaxWarpIterations = 48;
/// Floats need more registers for each byte, and do better with more warps and fewer loads in each.
template <class V, bool kOnlyVectors>
inline constexpr int kTileBytesInFlight = sizeof(V) > 4  ? 128
                                          : kOnlyVectors ? 96
                                                         : 64;
/// Three unknowns per node are the commonest, and more sums would not fit the registers.
inline constexpr int kSupernodeRows = 3;
/// Shorter rows are multiplied in less time than it takes to compare their columns.
inline constexpr int kShortestSupernodeMeanRow = 16;
/// A supernode is never shared between warps, so its rows must not be much longer than the mean.
inline constexpr int kMaxSupernodeTimesTheMean = 2;

// row_groups: the schedule.

/// Their fragments make one cache line.
inline constexpr int kGroupLanes = 8;
/// A segment is the longest task, so it is halved unless an SM has this many.
inline constexpr int kLongestSegment = 1024;
inline constexpr int kSegmentsPerSm = 128;
/// A part takes a whole warp if it is twice the mean, or so long that an SM would have too few parts.
inline constexpr int kGroupPartsPerSm = 24;
inline constexpr int kShortestWarpPart = 48;
inline constexpr int kLongestGroupPart = 128;
/// What a row costs, in entries.
inline constexpr int kRowWeight = 12;
/// A heavy window shares more of B in L1, the more so the longer its rows. But where B is tall, all the SMs'
/// windows together must fit L2.
inline constexpr int kWindowRowsPerWeight = 8;
inline constexpr int kMinWindowRows = 128;
inline constexpr int kLightestWindow = 4 << 10;
inline constexpr int kHeaviestWindow = 32 << 10;
/// Supernodes are formed if this many of the sampled rows repeat the row before.
inline constexpr int kSupernodeSamples = 64;
inline constexpr int kMinRepeatingSamples = 22;
/// It bounds the search for the start of a run.
inline constexpr int kLongestRepeatingRun = 192;

// row_groups: the product.

/// Rows of B that a thread group loads at once: a batch.
inline constexpr int kGroupLoads = 4;
/// Panels that run side by side read A once between them, and B and C in longer runs. But fewer rows of B
/// then stay in L2.
inline constexpr int kMaxPanelsAtOnce = 4;
/// What L2 keeps of data that every SM reads.
inline constexpr int kCachedBytesPerSm = 256 << 10;
/// Scattered columns take one narrow panel at a time if that stays in L2. With a plan, they
/// are those of which a smaller share than this comes again in the next rows. Meshes have 0.8.
inline constexpr double kMaxScatteredReuse = 0.6;
/// Without a plan, they are those of rows longer than most meshes have.
inline constexpr int kShortestScatteredMeanRow = 48;
/// A block lists its windows in shared memory, which is taken from L1.
inline constexpr int kMaxBlockWindows = 256;
/// Shorter rows, or narrower ones of B, leave most of a thread group idle.
inline constexpr int kShortestGroupMeanRow = 2;
inline constexpr int kNarrowestGroupRowBytes = 96;
/// Where B's rows are not whole vectors, merge_path is quicker for shorter rows.
inline constexpr int kShortestOddWidthGroupMeanRow = 32;
/// From this mean row length on, half groups beat merge_path for the narrowest rows of B.
inline constexpr int kShortestHalfGroupMeanRow = 90;
/// Half a group fetches half a sector of A's columns in a round, so longer parts are quicker in a whole warp.
inline constexpr int kLongestHalfGroupPart = 48;
/// A product that reads less of B leaves most warps without a task, and row_split starts sooner.
inline constexpr int kMinGroupBytesPerSm = 320 << 10;
/// The reads of each row of B that repay a copy whose rows are whole vectors,
inline constexpr int kReadsWorthVectors = 24;
/// and one whose rows start at whole cache lines.
inline constexpr int kReadsWorthAligning = 96;
/// Without a plan, long rows and columns are needed to repay the schedule,
inline constexpr int kShortestUnplannedGroupMeanColumn = 8;
inline constexpr int kShortestUnplannedGroupMeanRow = 32;
/// and longer rows still to repay transposing a C that does not stay in L2.
inline constexpr int kShortestTransposingGroupMeanRow = 90;
/// A mean row with this many bytes of values takes so long that a column-major C is written directly.
inline constexpr int kRowBytesToHideStores = 720;
/// Clustering takes time for each row, and for shorter ones more than 30 products with a vector would.
inline constexpr int kShortestClusteredMeanRow = 6;

// row_groups: popular rows of B.

inline constexpr int kPopularRowSamples = 1 << 18;
/// The share of shared memory that a block takes. The rest serves as L1, which holds the loads in flight.
inline constexpr double kPopularRowSharedMemory = 0.715;
/// The share of the entries whose rows of B it must hold. Above the second, L1 finds enough by itself.
inline constexpr double kMinPopularRowShare = 0.2;
inline constexpr double kMaxPopularRowShare = 0.46;
/// These repay filling it, and the look-up of each round's columns.
inline constexpr int kMinPopularEntriesPerSm = 64 << 10;
inline constexpr int kShortestPopularMeanRow = 32;

// quick_order

/// What a product must read of B for each SM, so that looking in vain costs it little,
inline constexpr int kMinQuickOrderBytesPerSm = 20 << 20;
/// and for each row of A, and in each row of B, so that an order repays its making.
inline constexpr int kMinQuickOrderBytesPerRow = 4096;
inline constexpr int kNarrowestQuickOrderRowBytes = 256;
/// How many times the size that stays in L2 B must have.
inline constexpr int kMinQuickOrderCaches = 3;
inline constexpr int kQuickOrderThreads = 512;
inline constexpr int kQuickOrderBlocksPerSm = 2;
/// An entry is near the diagonal within this fraction of the rows. In no order, three quarters are not.
inline constexpr int kRowsPerNearRow = 8;
/// A sample is two neighbours of a node, and a triangle if one is among the first entries of the other.
inline constexpr int kTriangleSamples = 4096;
inline constexpr int kLongestProbedRow = 512;
inline constexpr int kMinTriangles = kTriangleSamples / 32;
inline constexpr int kTrianglesPerChance = 8;
/// Meshes and nearest-neighbour graphs have this many. Each halving takes one round of label propagation.
inline constexpr int kAmpleTriangles = kTriangleSamples / 5;
/// The least of a sorted row is its first, and these share that one's sector or the next.
inline constexpr int kNeighboursToJoin = 8;
inline constexpr int kShortestHub = 1 << 13;

// even_rows

/// Between these mean row lengths it beats merge_path. Shorter rows cannot hide their stores.
inline constexpr int kShortestEvenMeanRow = 8;
inline constexpr int kLongestEvenMeanRow = 24;
/// A product that reads less of B does not repay the check.
inline constexpr int kMinEvenBytes = 240 << 20;
/// A longer row would keep its block's other warps waiting at the end.
inline constexpr int kLongestEvenRow = 256;
/// The longest of a warp's rows may have this share of their mean length, on average.
inline constexpr int kMaxEvenPercent = 150;

// entry_split

/// The bytes of B that its products read. Below, row_split starts sooner, and above, the other kernels find
/// more in L1.
inline constexpr int kMinSplitBytes = 46 << 20;
inline constexpr int kMaxSplitBytes = 450 << 20;
/// Rows this long are too few to fill the GPU in a small product, unless they are split.
inline constexpr int kShortestFewLongMeanRow = 96;
inline constexpr int kMinFewLongBytes = 4 << 20;
inline constexpr int kMaxFewLongBytes = 200 << 20;
/// What a row costs, in entries.
inline constexpr int kSplitRowWeight = 4;
/// One block works while another waits at a barrier. Wide panels need larger blocks to share B in L1.
inline constexpr int kNarrowSplitBlocksPerSm = 4;
inline constexpr int kWideSplitBlocksPerSm = 2;
/// A thread group's chunk is about this share of a mean row. Longer chunks need fewer barriers, but
/// neighbouring groups then share less of B.
inline constexpr int kChunkPercent = 250;
inline constexpr int kShortestChunk = 48;
inline constexpr int kLongestChunk = 96;
/// A block lists its windows in shared memory.
inline constexpr int kMaxSplitBlockWindows = 32;
/// A pass has space for twice the rows of a mean window, within these limits.
inline constexpr int kMaxPassRows = 383;
inline constexpr int kSplitSharedPercent = 65;

// Products in which no row is shared between blocks. These bound the time that one row can take.

inline constexpr std::int64_t kLongestUnsharedRow = 1 << 16;
inline constexpr std::int64_t kLongestUnsharedMeanRow = 512;
inline constexpr std::int64_t kMaxUnsharedEntries = 6 << 20;

// row_split

/// Rows of B that a thread loads in one round.
inline constexpr int kRowSplitLoads = 4;
/// The widest thread group, whose fragments make one cache line.
inline constexpr int kRowSplitPanelLanes = 8;
/// A sub-warp is sized to take a mean row in about this many rounds.
inline constexpr int kRowSplitMeanRounds = 3;
/// The whole block takes a row that would need more rounds than this.
inline constexpr int kRowSplitMaxRounds = 20;
/// merge_path overtakes sooner on short rows, where it saves each row the wait for its offsets and columns.
/// So the most bytes of B that row_split should read depend on the mean row length.
inline constexpr std::int64_t kRowSplitLongMeanRow = 48;
inline constexpr int kRowSplitBytesForLongRows = 192 << 20;
inline constexpr int kRowSplitBytesForShortRows = 64 << 20;

// dense_rows

/// With a sub-warp for each, these rows make the largest thread block.
inline constexpr int kDenseRowsPerBlock = 64;
inline constexpr int kDenseRowLanes = 16;
/// The widest thread group.
inline constexpr int kDensePanelLanes = 8;
/// A sub-warp fetches 32 or 64 entries in a round, which shorter rows would not fill.
inline constexpr int kShortestDenseMeanRow = 64;

}  // namespace gossamer::cuda
