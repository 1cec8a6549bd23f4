// What the three passes of attention read: for each entry two dense rows, and their dot products with two
// rows of the lane's own. The first pair is a query and a key, and the second a gradient and a value.
#pragma once

#include "cuda/common/online_softmax.cuh"
#include "cuda/common/row_reduce.cuh"
#include "cuda/common/vectors.cuh"

namespace gossamer::cuda {

template <class E, class Sum, int kDots>
struct Pairs {
  static constexpr int N = kVectorWidth<E>;
  using Fragment = Vector<E, N>;
  using Entry = unsigned;
  static constexpr bool kSharesEntries = true;
  static constexpr int kMaxThreads = 640;

  struct Own {
    Place place;
    /// This lane's vectors of the rows that the column index 0 would name.
    const char* gathered[2];
    Fragment rows[kDots];
  };

  struct Fetched {
    Fragment rows[2];
  };

  Indices columns;
  int base;
  int lanes_log2;
  bool has_panels;
  Sum scale;
  PackedInput<> held[2];
  PackedInput<> gathered[2];

  Pairs(const CsrPattern& a, const Subwarps& subwarps, double score_scale, const BatchInput (&own)[2],
        const BatchInput (&others)[2])
      : columns(a, a.column_indices),
        base(a.base),
        lanes_log2(subwarps.row_lanes_log2),
        has_panels(subwarps.panels > 1),
        scale(static_cast<Sum>(score_scale)),
        held{{own[0], N}, {own[1], N}},
        gathered{{others[0], N}, {others[1], N}} {}

  __device__ Own open(const Place& place) const {
    const std::int64_t bytes = std::int64_t{place.vector} * Fragment::kBytes;
    Own own{place,
            {in_register(gathered[0].row(place.member, -base) + bytes),
             in_register(gathered[1].row(place.member, -base) + bytes)}};
#pragma unroll
    for (int side = 0; side < kDots; ++side) {
      own.rows[side] = Fragment::load_if(place.vector < held[side].vectors,
                                         held[side].row(place.member, place.row) + bytes);
    }
    return own;
  }

  __device__ Entry read(const Own&, unsigned entry) const {
    return columns[entry];
  }
  __device__ Entry entry(Entry column) const {
    return column;
  }

  __device__ Fetched fetch(const Own& own, Entry column) const {
    Fetched fetched;
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      fetched.rows[side] = Fragment::load_if(own.place.vector < gathered[side].vectors,
                                             gathered[side].rows_after(own.gathered[side], column));
    }
    return fetched;
  }

  /// Every lane of a group gets the same bits, in every panel and in every pass.
  template <int kEntries>
  __device__ void find_dots(const Own& own, const Entry* entries, const Fetched* fetched,
                            Sum (&dots)[kEntries][kDots]) const {
    const auto set_each = [&](const auto& partial_dot) {
#pragma unroll
      for (int k = 0; k < kEntries; ++k) {
#pragma unroll
        for (int side = 0; side < kDots; ++side) dots[k][side] = partial_dot(k, side);
      }
    };
    if (has_panels) {
      set_each([&](int k, int side) { return dot_from_memory(own.place, side, entries[k]); });
    } else {
      set_each([&](int k, int side) { return add_dot(Sum{0}, own.rows[side], fetched[k].rows[side]); });
    }
#pragma unroll 1
    for (int distance = 1; distance < 1 << lanes_log2; distance *= 2) {
#pragma unroll
      for (int k = 0; k < kEntries; ++k) {
#pragma unroll
        for (Sum& dot : dots[k]) dot += from_partner(dot, distance);
      }
    }
#pragma unroll
    for (int k = 0; k < kEntries; ++k) dots[k][0] *= scale;
  }

  /// Raises the top of `state` to cover these entries, and replaces their scores by their weights.
  template <int kEntries, class State>
  __device__ void weigh(State& state, Sum (&dots)[kEntries][kDots], int valid) const {
    Sum top = portable::kLowest<Sum>;
#pragma unroll
    for (int k = 0; k < kEntries; ++k) {
      if (k >= valid) dots[k][0] = portable::kLowest<Sum>;
      top = fmax(top, dots[k][0]);
    }
    state.raise_top(top);
#pragma unroll
    for (int k = 0; k < kEntries; ++k) state.sums[0] += dots[k][0] = state.weight(dots[k][0]);
  }

  __device__ static void add_row(bool wanted, Sum* sums, Sum factor, const Fragment& row) {
#pragma unroll
    for (int j = 0; j < N; ++j) add_term_if(wanted, sums[j], factor, row.template get<Sum>(j));
  }

 private:
  /// For heads wider than a warp's vectors, whose panels each need the whole product.
  __device__ Sum dot_from_memory(const Place& place, int side, Entry column) const {
    const char* const x = held[side].row(place.member, place.row);
    const char* const y = gathered[side].row(place.member, std::int64_t{column} - base);
    Sum sum = 0;
#pragma unroll 1
    for (int at = lane_id(); at < held[side].vectors; at += kWarpSize)
      sum =
          add_dot(sum, Fragment::load(x + at * Fragment::kBytes), Fragment::load(y + at * Fragment::kBytes));
    return sum;
  }
};

template <class E>
Subwarps subwarps_for(const CsrPattern& a, const BatchInput& first, const BatchInput& second,
                      std::int64_t heads) {
  constexpr int kLongestRun = 4;
  return {a, heads, heads, std::max(first.cols, second.cols) / kVectorWidth<E>, kLongestRun, kWarpSize};
}

}  // namespace gossamer::cuda
