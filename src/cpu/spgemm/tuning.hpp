// Tuning constants of the CPU's SpGEMM. None changes the bits of a result.
#pragma once

#include <cstdint>

namespace gossamer::cpu {

// The work is estimated from a sample of A's entries, and from the start of the row of B that each selects.
constexpr std::int64_t kEntriesPerSample = 64;
constexpr std::int64_t kMaxSamples = 256;
constexpr std::int64_t kMaxSampledRowEntries = 64;
/// In multiply-adds, which decide how many threads start.
constexpr std::int64_t kWorkPerTerm = 4;

// B's pattern is packed into words of bits where that saves more than it costs. The unit is one unpacked
// term.
constexpr double kPackedWordCost = 1.5;
constexpr double kPackingCostPerEntry = 4;

/// Up to this many terms in an average row, rows go first to the kernel that sorts in registers.
constexpr std::int64_t kMaxTermsOnAverage = 512;
/// That kernel closes a batch at either limit.
constexpr int kMaxBatchRows = 128;
constexpr int kBatchTerms = 1024;
/// It copies terms in whole chunks of this size.
constexpr int kTermsPerCopy = 8;

// Two bytes for each column mark a row's columns where B's rows are short and of uneven lengths. Long or even
// ones are walked quicker in place, since the branch at their end costs little.
constexpr std::int64_t kMaxMarkedColumns = 1 << 24;
constexpr std::int64_t kMaxMarkedInputRow = 32;
constexpr std::int64_t kMinMarkedTerms = 32;
/// With fewer terms for each entry of the result, it is as quick to sort them all.
constexpr double kMinMarkedTermsPerEntry = 1.3;
/// Markers are prefetched if they are more than this, and few neighbours in a row of B share a word of bits.
constexpr std::int64_t kMaxCachedMarkers = 1 << 16;
constexpr double kScatteredWordsPerTerm = 0.9;
/// The batch of terms when rows are counted. A row with more than half as many columns goes elsewhere.
constexpr int kMaxCountedTerms = 4096;

// Where the result is no larger than the operands, copying it costs less than a symbolic phase.
/// Its size is estimated from one row in so many, and from no more than so many.
constexpr std::int64_t kRowsPerCountedRow = 32;
constexpr std::int64_t kMaxCountedRows = 128;
/// Longer rows would mostly be too long to sort in registers.
constexpr std::int64_t kMaxOnePassRow = 100;
/// A thread takes space for this many entries at a time.
constexpr std::int64_t kEntriesPerReservation = 1 << 14;

/// The largest dense accumulator of a thread.
constexpr std::int64_t kWindowBytes = 1 << 20;
/// Entries of C whose columns and then values are found together, while B's rows are in cache.
constexpr std::int64_t kEntriesPerBatch = 4096;
/// Entries of A between two checks for an interrupt.
constexpr std::int64_t kEntriesPerRun = 4096;
/// How far ahead in A the rows of B are prefetched.
constexpr std::int64_t kEntriesAhead = 8;
/// A shorter row of A is not compared with the one above.
constexpr std::int64_t kMinRepeatedRow = 8;
/// So many rows with the same columns are summed together.
constexpr int kEqualRows = 4;
/// Entries of a row of A before the first check of whether the output row is full.
constexpr std::int64_t kFirstFullRowCheck = 64;

}  // namespace gossamer::cpu
