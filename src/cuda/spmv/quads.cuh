// The order of a row's sum, which every kernel for large matrices keeps.
//
// A quad is four entries, from a multiple of four on. A lane adds a row's products in one quad from left to
// right, and a segmented scan adds the quads. A warp scans a chunk of 32 quads at a time, and each level of
// the scan reaches back into the chunk before. So the order does not depend on where in a chunk a row lies,
// and a plan may move rows without changing a bit.
#pragma once

#include "cuda/common/warp.cuh"

namespace gossamer::cuda {

inline constexpr int kQuadEntries = 4;
inline constexpr int kChunkEntries = kQuadEntries * kWarpSize;

template <class Element>
struct Quad {
  Element at[kQuadEntries];
};

inline bool is_quad_aligned(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(uint4) == 0;
}

/// For data that is read once. With 16-byte loads, from an address that is aligned for them.
template <class Element>
__device__ Quad<Element> load_quad(const Element* address) {
  uint4 words[sizeof(Quad<Element>) / sizeof(uint4)];
#pragma unroll
  for (unsigned k = 0; k < sizeof(words) / sizeof(uint4); ++k)
    words[k] = __ldcs(reinterpret_cast<const uint4*>(address) + k);
  Quad<Element> quad;
  memcpy(&quad, words, sizeof(quad));
  return quad;
}

/// Four 16-bit numbers.
using ShortQuad = uint2;

__device__ inline unsigned element_of(ShortQuad quad, int k) {
  const unsigned pair = k < 2 ? quad.x : quad.y;
  return k % 2 == 0 ? pair & 0xffff : pair >> 16;
}

/// What the levels of a segmented Kogge-Stone scan share. The whole warp makes each call.
class RowStarts {
 public:
  /// `starts` has the lanes of the next chunk in which a row starts.
  __device__ void advance(unsigned starts) {
    history_ = __funnelshift_l(starts_, starts, kWarpSize - 1 - lane_id());
    starts_ = starts;
  }

  /// Whether this lane's last row is also the last of the lane that lies `distance` before it.
  __device__ bool reaches(int distance) const { return history_ >> (kWarpSize - distance) == 0; }

  /// Adds what that lane gives to `sum` if so. `kept` is what this lane gave in the chunk before.
  template <class V>
  __device__ V add_earlier(V sum, V given, V& kept, int distance) const {
    const V earlier =
        from_lane(lane_id() < kWarpSize - distance ? given : kept, lane_id() + kWarpSize - distance);
    kept = given;
    return reaches(distance) ? earlier + sum : sum;
  }

 private:
  unsigned starts_ = 0;
  /// This lane is the highest bit, and those before it follow.
  unsigned history_ = 0;
};

/// The levels of a scan that reach 1, 2, 4 and more lanes back.
template <class V, int kLevels>
class ScanLevels {
 public:
  /// `add_farther()` ends the scan, and runs only if some row is long.
  template <class AddFarther>
  __device__ void add(const RowStarts& starts, V& sum, AddFarther add_farther) {
#pragma unroll
    for (int level = 0; level < kUsualLevels; ++level)
      sum = starts.add_earlier(sum, sum, kept_[level], 1 << level);
    if (__any_sync(kAllLanes, starts.reaches(1 << kUsualLevels))) {
#pragma unroll
      for (int level = kUsualLevels; level < kLevels; ++level)
        sum = starts.add_earlier(sum, sum, kept_[level], 1 << level);
      add_farther();
    } else {
#pragma unroll
      for (int level = kUsualLevels; level < kLevels; ++level) kept_[level] = sum;
    }
  }

 private:
  /// The others add nothing to short rows.
  static constexpr int kUsualLevels = 3;

  V kept_[kLevels] = {};
};

/// Ends a row's sum. It is never -0, so padding a quad with zeros changes nothing.
template <class V>
__device__ V add_last_quad(V earlier, V last) {
  return (earlier + last) + V{};
}

/// The same sum for a row of at most eight products, the first of which lies at `place` in its quad.
template <class V>
__device__ V sum_short_row(const Quad<V> (&products)[2], int place) {
  V earlier{};
  V last = products[0].at[0];
#pragma unroll
  for (int k = 1; k < 2 * kQuadEntries; ++k) {
    const V product = products[k / kQuadEntries].at[k % kQuadEntries];
    const bool starts_quad = (place + k) % kQuadEntries == 0;
    earlier = starts_quad ? earlier + last : earlier;
    last = starts_quad ? product : last + product;
  }
  return add_last_quad(earlier, last);
}

/// The scan for lanes that have one quad each.
template <class V>
class QuadScan {
 public:
  /// `sum` is that of the last row in the lane's quad.
  __device__ void add_chunk(V sum, unsigned starts) {
    starts_.advance(starts);
    levels_.add(starts_, sum, [&] {
      if (starts_.reaches(kWarpSize)) sum = total_ + sum;
    });
    offered_ = lane_id() < kWarpSize - 1 ? sum : total_;
    total_ = sum;
  }

  /// The sum of a row that ends in the quad of `lane`, where its products come to `last`.
  __device__ V finish_row(int lane, V last, bool has_earlier_quads) const {
    const V earlier = from_lane(offered_, lane + kWarpSize - 1);
    return add_last_quad(has_earlier_quads ? earlier : V{}, last);
  }

 private:
  RowStarts starts_;
  ScanLevels<V, kWarpSizeLog2> levels_;
  V total_{};
  V offered_{};
};

/// The same sums in half the instructions, for lanes that have two quads of one row each.
template <class V>
class QuadPairScan {
 public:
  /// Returns the sum of the lane's row, if that ends here.
  __device__ V add_chunk(V first, V second, unsigned starts) {
    starts_.advance(starts);
    V sum = starts_.add_earlier(first, second, second_, 1);
    levels_.add(starts_, sum, [&] {
      // Each half of the warp has 32 quads, and they are added one after the other.
      const bool continues = starts_.reaches(kHalf);
      const V before_lower = from_partner(total_, kHalf);
      if (continues && lane_id() < kHalf) sum = before_lower + sum;
      const V before_upper = from_partner(sum, kHalf);
      if (continues && lane_id() >= kHalf) sum = before_upper + sum;
    });
    total_ = sum;
    return add_last_quad(sum, second);
  }

 private:
  static constexpr int kHalf = kWarpSize / 2;

  RowStarts starts_;
  V second_{};
  ScanLevels<V, kWarpSizeLog2 - 1> levels_;
  V total_{};
};

}  // namespace gossamer::cuda
