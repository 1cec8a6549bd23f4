// The constants of the sparse LU. Both back ends share them.
#pragma once

#include <cstdint>

namespace gossamer::portable::lu_tuning {

inline constexpr int kEquilibrationSweeps = 16;
/// A pivot is at least this share of its row's largest entry.
inline constexpr double kPivotThreshold = 0.1;
/// Equilibrated rows have a norm of 1, so one that falls below this is a combination of the pivot rows.
inline constexpr double kNegligible = 0x1p-46;
/// Passes in which compatible pivots are elected. A further one would add few.
inline constexpr int kElections = 3;
inline constexpr int kMaxSupernodeRows = 32;
/// A supernode's further pivots may lie in columns this much longer than its first one's.
inline constexpr double kSupernodeSlack = 1.25;

// What a round costs, in multiplications of the dense LU.
inline constexpr double kCostPerEntry = 160;
inline constexpr double kCostPerProduct = 8;
inline constexpr int kPanelRows = 32;

// Dropping starts once a Schur complement has this many times A's entries, and these more.
inline constexpr std::int64_t kMaxGrowth = 4;
inline constexpr std::int64_t kFreeEntries = 1 << 17;
inline constexpr double kDropTolerance = 1e-3;

// The limits follow the matrix alone, so that no result depends on the free memory.
inline constexpr std::int64_t kMaxDenseRows = 8192;
/// The sparse factors may have the greater of this many entries, and this many times A's.
inline constexpr std::int64_t kMaxEntries = 1 << 26;
inline constexpr std::int64_t kMaxFill = 16;
inline constexpr std::int64_t kMaxIndexedEntries = 1 << 30;
/// The rounds may cost as much as the largest dense LU, or several thousand products with A.
inline constexpr double kMaxCost = 0x1p38;
inline constexpr double kMaxCostPerEntry = 0x1p16;

}  // namespace gossamer::portable::lu_tuning
