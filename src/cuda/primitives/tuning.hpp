// The tuning constants of the whole-array kernels.
#pragma once

#include <cstdint>

#include "kernels/for_each.hpp"

namespace gossamer::cuda {

// Copy, gather and scale

/// Each thread moves this many elements, so that enough loads are in flight to fill the memory bus.
inline constexpr int kCopyElementsPerThread = 8;
/// The elements that a thread block moves at a time.
inline constexpr int kPatchLog2 = 11;

// Scan

/// Every warp reads all the sums before its own, so there must be few.
inline constexpr std::int64_t kMaxScanRuns = 2048;
inline constexpr int kScanLoadsInFlight = 8;

// The test for sorted rows

inline constexpr int kSortednessEntriesPerThread = 16;

// Transposition: radix_sort

inline constexpr int kFetchEntriesPerThread = 4;
/// An entry that starts a column writes the offsets of this many empty ones before it too.
inline constexpr int kLongestGap = 8;

// Transposition: msd_sort and one_launch

/// In bits.
inline constexpr int kWidestDigit = 10;

// Transposition: msd_sort

/// The entries of a tile, for each thread. With more, too little of an SM's memory is left as L1.
inline constexpr int kMaxSortRounds = 12;
inline constexpr int kMinSortRounds = 2;
/// The bins that a block scans in the first pass.
inline constexpr int kScanWidthLog2 = 3;
/// With so few, the tiles of the second pass add up their buckets' counts themselves, which saves a launch.
inline constexpr int kMaxUnscannedTiles = 512;

// Transposition: one_launch

inline constexpr int kSortThreads = 1024;
/// Every block reads every block's counts. With more blocks, the widest digit costs more than a pass.
inline constexpr int kMaxBlocksAtWidest = 32;
/// Past this, scattering whole records costs more than the launches of another sort.
inline constexpr int kMaxSortEntriesPerBlock = 2 * kSortThreads;
inline constexpr int kSortLoadsInFlight = 4;
/// One warp may have to write the offsets of all the empty columns.
inline constexpr std::int64_t kMaxOneLaunchCols = 1 << 20;

// The portable functors

inline constexpr detail::FunctorTuning kFunctorTuning{
    .coalesces = true, .max_ranked_row = 1024, .dense_unit_bytes = 16};

}  // namespace gossamer::cuda
