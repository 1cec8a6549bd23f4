// A pattern whose long rows are split into segments, without an analysis and without waiting.
//
// Every span-th entry is a sample, and a warp looks up the row of each. A row longer than a span holds at
// least one sample, so the samples' warps find every such row, and share it out among themselves.
#pragma once

#include <bit>

#include "cuda/common/launch.cuh"
#include "gossamer/mixed.hpp"

namespace gossamer::cuda {

inline int log2_at_most(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1)))) - 1;
}

inline int log2_at_least(std::int64_t count) {
  return count <= 1 ? 0 : log2_at_most(count - 1) + 1;
}

/// Keeps the compiler from taking an address apart, and adding the parts up again at each use in a loop.
__device__ inline const char* in_register(const char* address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
#endif
  return address;
}

/// Indices of either width. All are below 2^32, so one kernel serves both by reading the low words.
struct Indices {
  const char* data;
  unsigned bytes_each;

  Indices(const CsrPattern& a, const void* array)
      : data(static_cast<const char*>(array)), bytes_each(a.index_type == DataType::int64 ? 8 : 4) {}

  __device__ bool given() const { return data != nullptr; }
  __device__ const char* address(unsigned k) const { return data + std::uint64_t{k} * bytes_each; }
  __device__ unsigned operator[](unsigned k) const {
    return __ldg(reinterpret_cast<const unsigned*>(address(k)));
  }
  /// For a permutation, which is the identity unless it is given.
  __device__ unsigned map(unsigned k) const { return given() ? (*this)[k] : k; }
};

/// Consecutive entries of one row.
struct alignas(16) RowEntries {
  static constexpr unsigned kNone = UINT32_MAX;

  unsigned row;
  unsigned begin;
  int count;
  /// Of a segment that is not all of its row.
  unsigned sample;

  __device__ static RowEntries none() { return {kNone, 0, 0, kNone}; }
  __device__ bool exists() const { return row != kNone; }
  __device__ bool is_whole() const { return sample == kNone; }
};

/// Where a long row is split: at `count` samples, 2^stride_log2 apart. The first segment also takes the
/// entries before its sample.
struct RowSegments {
  unsigned first_sample;
  int stride_log2;
  unsigned count;

  __device__ unsigned sample(unsigned k) const { return first_sample + (k << stride_log2); }
};

struct SplitRows {
  Indices offsets;
  Indices columns;
  Indices positions;
  Indices order;
  unsigned rows;
  unsigned nnz;
  unsigned base;
  int span_log2;
  unsigned samples;

  explicit SplitRows(const CsrPattern& a)
      : offsets(a, a.row_offsets),
        columns(a, a.column_indices),
        positions(a, a.positions),
        order(a, a.row_order),
        rows(static_cast<unsigned>(a.rows)),
        nnz(static_cast<unsigned>(a.nnz)),
        base(static_cast<unsigned>(a.base)),
        span_log2(span_log2_for(a.nnz)),
        samples(static_cast<unsigned>(ceil_div(a.nnz, std::int64_t{1} << span_log2))) {}

  __device__ unsigned length(unsigned row) const { return offsets[row + 1] - offsets[row]; }
  __device__ bool is_long(unsigned row_length) const { return row_length > 1U << span_log2; }

  /// A quarter of a warp takes about as many iterations for a row this long as the whole warp does for a
  /// span.
  __device__ int short_row_log2() const { return max(span_log2 - 2, kWarpSizeLog2); }
  __device__ bool takes_warp(const RowEntries& part) const {
    return part.count > 1 << short_row_log2() || !part.is_whole();
  }

  /// The whole row that has this place in the order, unless it is a long one.
  __device__ RowEntries short_row(std::int64_t visit) const {
    if (visit >= rows) return RowEntries::none();
    const unsigned row = order.map(static_cast<unsigned>(visit));
    const unsigned count = length(row);
    if (is_long(count)) return RowEntries::none();
    return {row, count == 0 ? 0 : offsets[row] - base, static_cast<int>(count), RowEntries::kNone};
  }

  /// Of a long row. Each has about the square root of its length, so that neither a segment nor the list of
  /// segments is long.
  __device__ RowSegments segments_of(unsigned row) const {
    const int size_log2 = max(span_log2, (33 - __clz(static_cast<int>(length(row) - 1))) / 2);
    const unsigned begin = offsets[row] - base;
    const unsigned first = begin == 0 ? 0 : ((begin - 1) >> size_log2) + 1;
    const unsigned last = (offsets[row + 1] - base - 1) >> size_log2;
    return {first << (size_log2 - span_log2), size_log2 - span_log2, last - first + 1};
  }

  __device__ RowEntries segment(unsigned row, const RowSegments& segments, unsigned k) const {
    const unsigned from = k == 0 ? offsets[row] - base : segments.sample(k) << span_log2;
    const unsigned to =
        k + 1 == segments.count ? offsets[row + 1] - base : segments.sample(k + 1) << span_log2;
    return {row, from, static_cast<int>(to - from),
            segments.count == 1 ? RowEntries::kNone : segments.sample(k)};
  }

  /// The segment that starts at a sample, if one does. The whole warp must call this, with one sample.
  __device__ RowEntries segment_at(unsigned sample, bool& is_first) const {
    const unsigned row = row_holding(sample << span_log2);
    if (!is_long(length(row))) return RowEntries::none();
    const RowSegments segments = segments_of(row);
    if ((sample & ((1U << segments.stride_log2) - 1)) != 0) return RowEntries::none();
    is_first = sample == segments.first_sample;
    return segment(row, segments, (sample - segments.first_sample) >> segments.stride_log2);
  }

 private:
  /// A span is the longest task, and so must be a small part of an SM's work. But each sample costs a search
  /// and space for a segment's sums.
  static int span_log2_for(std::int64_t nnz) {
    constexpr int kMinSpanLog2 = 6;
    constexpr int kAmpleSpanLog2 = 9;
    constexpr int kMinSamplesLog2 = 13;
    constexpr int kMaxSamplesLog2 = 16;
    const int entries_log2 = log2_at_most(nnz);
    return std::max(std::clamp(entries_log2 - kMinSamplesLog2, kMinSpanLog2, kAmpleSpanLog2),
                    entries_log2 - kMaxSamplesLog2);
  }

  __device__ unsigned row_holding(unsigned entry) const {
    unsigned low = 0;
#pragma unroll 1
    for (int shift = (31 - __clz(static_cast<int>(rows))) / kWarpSizeLog2 * kWarpSizeLog2; shift >= 0;
         shift -= kWarpSizeLog2) {
      const bool is_inside = static_cast<unsigned>(lane_id()) <= (rows - 1 - low) >> shift;
      const bool starts_before =
          is_inside && offsets[low + (static_cast<unsigned>(lane_id()) << shift)] - base <= entry;
      low += static_cast<unsigned>(__popc(__ballot_sync(kAllLanes, starts_before)) - 1) << shift;
    }
    return low;
  }
};

}  // namespace gossamer::cuda
