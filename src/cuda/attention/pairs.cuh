// What the three passes of attention read: for each entry two dense rows, and their dot products with the
// rows of the first kSides sides that the lane holds.
#pragma once

#include "cuda/attention/dots.cuh"
#include "cuda/common/online_softmax.cuh"
#include "cuda/common/row_reduce.cuh"

namespace gossamer::cuda {

/// The part of a Reader of row_subwarps.cuh that the passes share. Dots is a kind of dots.cuh.
template <class Dots, int kSides>
struct Pairs {
  using Sum = typename Dots::Sum;
  using Fragment = typename Dots::Fragment;
  using Entry = unsigned;
  static constexpr int N = kVectorWidth<typename Dots::E>;
  static constexpr bool kSharesEntries = true;
  static constexpr int kUnroll = Dots::kUnroll;

  struct Own {
    Dots dots;
    /// This lane's vectors of the rows that the column index 0 would name.
    const char* gathered[2];
  };

  struct Fetched {
    Fragment rows[2];
  };

  Indices columns;
  Sides sides;
  int lanes;
  Sum scale;
  LoadFence fence;

  /// Queries and keys may have no width. The other rows are then gathered twice, and count once.
  Pairs(const CsrPattern& a, const Subwarps& subwarps, double score_scale, const BatchInput (&held)[2],
        const BatchInput (&gathered)[2])
      : columns(a, a.column_indices),
        sides{{{held[0], N}, {held[1], N}},
              {{gathered[gathered[0].cols > 0 ? 0 : 1], N}, {gathered[1], N}},
              a.base},
        lanes(1 << subwarps.row_lanes_log2),
        scale(static_cast<Sum>(score_scale)) {}

  __device__ Own open(const Place& place) const {
    const auto start = [&](int side) {
      return in_register(sides.gathered[side].row(place.member, -sides.base) +
                         sides.bytes_along(side, place));
    };
    return {{}, {start(0), start(1)}};
  }

  __device__ void enter_row(Own& own, const Place& place, unsigned next_row) const {
    own.dots.hold(sides, kSides, place);
#pragma unroll
    for (int side = 0; side < kSides; ++side)
      prefetch(sides.held[side].row(place.member, next_row) + sides.bytes_along(side, place));
  }

  __device__ Entry read(const Own&, unsigned entry) const {
    return columns[entry];
  }
  __device__ Entry entry(Entry column) const {
    return column;
  }

  __device__ Fetched fetch(const Own& own, Entry column) const {
    return {{Fragment::load(sides.gathered[0].rows_after(own.gathered[0], column)),
             Fragment::load(sides.gathered[1].rows_after(own.gathered[1], column))}};
  }

  /// Every lane of a head gets the same bits, in every panel and in every pass. Returns `valid`, once all the
  /// rows have arrived.
  template <class Rows>
  __device__ int find_dots(const Own& own, const Entry* entries, const Rows* fetched, int valid,
                           Sum (&dots)[kUnroll][kSides]) const {
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) {
      valid = fence.after<2>(fetched[k].rows, valid);
#pragma unroll
      for (int side = 0; side < kSides; ++side)
        dots[k][side] = own.dots.partial(sides, side, entries[k], fetched[k].rows[side]);
    }
#pragma unroll 1
    for (int distance = 1 << Dots::kSummedLog2; distance < lanes; distance *= 2) {
#pragma unroll
      for (int k = 0; k < kUnroll; ++k) {
#pragma unroll
        for (Sum& dot : dots[k]) dot += from_partner(dot, distance);
      }
    }
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) dots[k][0] *= scale;
    return valid;
  }

  /// Replaces the scores by their weights, and adds those to `state`.
  template <class State>
  __device__ static void weigh(State& state, Sum (&dots)[kUnroll][kSides], int valid) {
    // Weights of up to e^5 do no harm, and so the sums are seldom rescaled.
    constexpr Sum kMaxExcess = 5;
    Sum top = portable::kLowest<Sum>;
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) {
      if (k >= valid) dots[k][0] = portable::kLowest<Sum>;
      top = fmax(top, dots[k][0]);
    }
    if (top - state.top > kMaxExcess) state.raise_top(top);
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) state.sums[0] += dots[k][0] = state.weight(dots[k][0]);
  }

  __device__ static void add_row(bool wanted, Sum* sums, Sum factor, const Fragment& row) {
#pragma unroll
    for (int j = 0; j < N; ++j) add_term_if(wanted, sums[j], factor, row.template get<Sum>(j));
  }

 private:
  __device__ static void prefetch([[maybe_unused]] const char* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
  }
};

}  // namespace gossamer::cuda
