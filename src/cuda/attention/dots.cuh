// The dot products of attention, between rows that a lane's group holds and rows that it gathers. The lanes
// of a head lie along those rows, a vector each. The first side is a query and a key, and the second a
// gradient and a value.
//
// Each kind has hold(), which takes the first `count` sides of a row, and partial(). Groups of
// 2^kSummedLog2 lanes get the same partial sum, and it has the same bits whichever of the rows is held.
#pragma once

#include "cuda/common/mma.cuh"
#include "cuda/common/row_subwarps.cuh"
#include "cuda/common/vectors.cuh"

namespace gossamer::cuda {

struct Sides {
  PackedInput<> held[2];
  PackedInput<> gathered[2];
  int base;

  /// A lane past the end of a row repeats its last vector.
  __device__ std::int64_t bytes_along(int side, const Place& place) const {
    return min(place.vector, gathered[side].vectors - 1) * std::int64_t{sizeof(uint4)};
  }
  __device__ const char* held_row(int side, const Place& place) const {
    return held[side].row(place.member, place.row);
  }
};

/// Each lane multiplies its own vectors.
template <class Element, class Total>
struct LaneDots {
  using E = Element;
  using Sum = Total;
  using Fragment = Vector<E, kVectorWidth<E>>;
  static constexpr int kSummedLog2 = 0;
  static constexpr int kUnroll = 4;

  Fragment rows[2];
  bool is_inside[2];

  __device__ void hold(const Sides& sides, int count, const Place& place) {
    for (int side = 0; side < count; ++side) {
      is_inside[side] = place.vector < sides.held[side].vectors;
      rows[side] =
          Fragment::load_if(is_inside[side], sides.held_row(side, place) + place.vector * sizeof(uint4));
    }
  }

  __device__ Sum partial(const Sides&, int side, unsigned /*column*/, const Fragment& gathered) const {
    const Sum dot = add_dot(Sum{0}, rows[side], gathered);
    return is_inside[side] ? dot : 0;
  }
};

/// For half-precision heads that fill 4, 8, 16 or 32 lanes. The tensor cores multiply what each four lanes
/// hold by what each four gathered, and only the diagonal of that product is used. It still takes a quarter
/// of the instructions, since nothing is converted.
template <class Element>
struct TensorCoreDots {
  using E = Element;
  using Sum = float;
  using Fragment = Vector<E, kVectorWidth<E>>;
  static constexpr int kSummedLog2 = 2;
  static constexpr int kUnroll = 4;

  /// Two left factors, each with half a vector. The first side is their upper rows, and the second the lower.
  unsigned factors[2][4];

  __device__ void hold(const Sides& sides, int count, const Place& place) {
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const auto* words =
          reinterpret_cast<const unsigned*>(sides.held_row(min(side, count - 1), place)) + 4 * place.vector;
      // Word by word, since a whole vector would land in registers that the tensor cores cannot take.
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        unsigned& factor = factors[k / 2][k % 2 * 2 + side];
        if (side < count) {
          factor = __ldg(words + k);
        } else {
          asm volatile(
              ""
              : "=r"(factor));  // Any bits will do, and a known value would be set again for each use.
        }
      }
    }
  }

  __device__ Sum partial(const Sides&, int side, unsigned /*column*/, const Fragment& gathered) const {
    float product[4] = {};
    multiply_add<E>(product, factors[0], gathered.words[0], gathered.words[1]);
    multiply_add<E>(product, factors[1], gathered.words[2], gathered.words[3]);
    const int g = lane_id() / 4;
    return from_lane(g % 2 == 0 ? product[2 * side] : product[2 * side + 1], g / 2, 4);
  }
};

/// For heads wider than a warp's vectors. Each of their panels needs the whole product, and reads both rows.
template <class Element, class Total>
struct WideDots {
  using E = Element;
  using Sum = Total;
  using Fragment = Vector<E, kVectorWidth<E>>;
  static constexpr int kSummedLog2 = 0;
  static constexpr int kUnroll = 2;

  Place place;

  __device__ void hold(const Sides&, int /*count*/, const Place& where) { place = where; }

  __device__ Sum partial(const Sides& sides, int side, unsigned column, const Fragment& /*gathered*/) const {
    const char* const x = sides.held_row(side, place);
    const char* const y = sides.gathered[side].row(place.member, std::int64_t{column} - sides.base);
    Sum sum = 0;
#pragma unroll 1
    for (int at = lane_id(); at < sides.held[side].vectors; at += kWarpSize)
      sum =
          add_dot(sum, Fragment::load(x + at * Fragment::kBytes), Fragment::load(y + at * Fragment::kBytes));
    return sum;
  }
};

}  // namespace gossamer::cuda
