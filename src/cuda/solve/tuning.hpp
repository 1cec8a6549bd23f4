// The tuning constants of the solves and factorisations.
#pragma once

#include <cstdint>

#include "base/scalar.hpp"

namespace gossamer::cuda {

// Level analysis

/// The largest block, so that one block can take as many levels as possible without a grid synchronisation.
inline constexpr int kLevelThreads = 1024;
inline constexpr int kLevelLoadsInFlight = 4;

// The synchronisation-free search. With twice the blocks, the warps that poll starve those that could work.
inline constexpr int kLevelBlocksPerSm = 8;
inline constexpr unsigned kLevelPollNanoseconds = 40;
/// What a lane gets of a mean row, at most. Fewer lanes keep more rows resident.
inline constexpr int kLevelEntriesPerLane = 32;
inline constexpr int kMaxLevelLanesLog2 = 3;
inline constexpr int kMaxLevelEntriesPerLane = 128;
/// Each time that the grid is filled anew, it waits for a chain of its own.
inline constexpr int kMaxLevelWaves = 32;

// The synchronisation-free kernels

/// A block claims more only when all its warps have ended, so it has few.
inline constexpr int kWaitingWarps = 4;
/// The grid has enough warps to have this many levels' loads under way. More would only poll.
inline constexpr int kLevelsInFlight = 8;
inline constexpr int kMinWaitingBlocksPerSm = 4;
inline constexpr unsigned kPollNanoseconds = 20;
/// Half as long would split the rows of a 3D finite-element matrix, whose parts then only wait for each
/// other.
inline constexpr int kPartLength = 128;

// Triangular solves

/// The order of a row's additions depends on it.
inline constexpr int kTermsInFlight = 4;
/// A row of a panel fills a sector at most, and a lane's unknowns fit its registers.
template <class T>
inline constexpr int kSolvePanelWidth = is_complex<T> ? 2 : 4;
/// A block passes its results on in about the time of three levels, so it must span several more.
inline constexpr int kMinLevelsInBlock = 6;
/// It must also have this many rows of over 32 terms. Sparse factors thus keep their order of additions.
inline constexpr int kMinLongRowsInBlock = 4;
inline constexpr int kLongRowLanes = 16;
inline constexpr int kBlockLoadsInFlight = 8;

// ILU(0) and IC(0)

/// More would cost resident warps, which hide as much latency.
inline constexpr int kEliminationsInFlight = 2;
template <class T, class I>
inline constexpr int kResidentFactorBlocks = sizeof(T) + sizeof(I) <= 12 ? 8 : 5;
/// Entries of a row in shared memory. A longer row is factored in global memory.
inline constexpr int kHeldPerLane = 8;
/// Longer rows have much to do before their last awaited row ends, so further warps do more than poll.
inline constexpr int kLongFactorMeanRow = 8;

// Banded systems: banded_lu

/// Small, so that a few thousand systems reach every SM.
inline constexpr int kBandedLuThreads = 64;
/// What a thread loads ahead of the row that it eliminates.
inline constexpr int kBandedBytesAhead = 128;

// Banded systems: parallel_reduction

/// With a thread each, fewer interleaved systems leave the GPU idle. Unless they are short, the reduction is
/// then faster despite its scattered reads.
inline constexpr std::int64_t kMinBandedLuSystems = 1024;
inline constexpr std::int64_t kMinReductionRows = 64;
/// Smaller thread groups share a block.
inline constexpr int kMinReductionThreads = 128;
/// Pairs of rows that a thread joins by itself: as many as leave the links in registers.
template <class Joins>
inline constexpr int kThreadLeaves = sizeof(typename Joins::Value) <= 8 ? 4 : 2;

}  // namespace gossamer::cuda
