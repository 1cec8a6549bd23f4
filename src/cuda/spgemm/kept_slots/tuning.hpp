// The tuning constants of a planned SpGEMM. None changes the bits of a result.
#pragma once

#include <cstdint>

namespace gossamer::cuda {

/// The sums that a warp's short rows share. More would take shared memory from the L1 that holds B's values.
inline constexpr int kWarpSums = 256;
/// Longer rows are cut into segments. Smaller segments would cut the rows of B into more steps.
inline constexpr int kMaxSegmentEntries = 1000;
/// A row with more input rows than this, and several times the mean, counts as long.
inline constexpr int kMaxShortInputRows = 128;
/// A sub-warp covers the whole of an input row up to this length, and three quarters of a longer one.
inline constexpr int kLongestWholeInputRow = 8;
/// With fewer long segments than this for each SM, the longest sets the time, so two warps share each.
inline constexpr int kMaxSharedSegmentsPerSm = 16;
/// Where a task has fewer entries than this, starting a block costs more than its work, so a few loop
/// instead.
inline constexpr int kMinEntriesPerTask = 80;
inline constexpr int kLoopingBlocksPerSm = 24;

}  // namespace gossamer::cuda
