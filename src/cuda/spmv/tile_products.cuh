// A tile of the merge-path kernel: how its entries are loaded, and how its products are kept and summed.
#pragma once

#include "cuda/common/async_copy.cuh"
#include "cuda/common/merge_path.cuh"
#include "cuda/spmv/quads.cuh"

namespace gossamer::cuda {

/// Kept as the vectors that move it, so that nothing waits for a load until an element is used.
template <class Element>
struct Quad {
  using Vector = std::conditional_t<kQuad * sizeof(Element) < kVectorBytes, uint2, uint4>;
  static constexpr int kVectors = kQuad * sizeof(Element) / sizeof(Vector);

  template <class ElementAt>
  __device__ static Quad of(ElementAt element_at) {
    Element elements[kQuad];
#pragma unroll
    for (int k = 0; k < kQuad; ++k) elements[k] = element_at(k);
    Quad quad;
    memcpy(&quad, elements, sizeof(quad));
    return quad;
  }

  __device__ Element at(int k) const {
    Element elements[kQuad];
    memcpy(elements, vectors, sizeof(elements));
    return elements[k];
  }

  Vector vectors[kVectors];
};

/// A tile's entries, counted from the multiple of 32 at or before its first so that loads take whole lines.
template <class I>
struct TileSpan {
  __device__ explicit TileSpan(const PathCoordinate<I>* bounds)
      : origin(bounds[0].entry & -kWarpSize),
        begin(static_cast<int>(bounds[0].entry - origin)),
        end(static_cast<int>(bounds[1].entry - origin)),
        first_row(bounds[0].row),
        complete_rows(static_cast<int>(bounds[1].row - first_row)),
        rows(complete_rows + (bounds[1].inside_row ? 1 : 0)) {}

  /// The first entry of this thread's k-th quad.
  __device__ static int entry_of(int k) { return (k * spmv_tuning::kThreads + threadIdx.x) * kQuad; }

  /// Quads past the end keep what they held.
  template <class Element, int kCount>
  __device__ void load_vectors(const Element* array, Quad<Element> (&quads)[kCount]) const {
    const auto* const from = reinterpret_cast<const Quad<Element>*>(array + origin) + threadIdx.x;
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
#pragma unroll
      for (int v = 0; v < Quad<Element>::kVectors; ++v) {
        if (entry_of(k) < end) quads[k].vectors[v] = __ldcs(from[k * spmv_tuning::kThreads].vectors + v);
      }
    }
  }

  /// The same, for an array in which only the entries before `vector_end` may be loaded as vectors.
  template <class Element, int kCount>
  __device__ void load(const Element* array, I vector_end, Quad<Element> (&quads)[kCount]) const {
    if (end <= vector_end - origin) return load_vectors(array, quads);
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      if (entry_of(k) < end)
        quads[k] = Quad<Element>::of(
            [&](int j) { return load_constant(array + origin + min(entry_of(k) + j, end - 1)); });
    }
  }

  I origin;
  int begin;
  int end;
  I first_row;
  int complete_rows;
  int rows;
};

/// A tile's stride counts rows and entries together, so its offsets fit behind its products.
template <class V, int kQuads>
class TileProducts {
 public:
  __device__ LocalOffset* offsets(int rows) {
    return reinterpret_cast<LocalOffset*>(vectors_ + kSize) - (rows + 1);
  }

  __device__ void store(int entry, const Quad<V>& quad) {
    *reinterpret_cast<Quad<V>*>(vectors_ + place_of(entry)) = quad;
  }

  /// Each `lanes` neighbouring lanes get the sum of their segment.
  __device__ V sum(int begin, int end, int lanes) const {
    V sum{};
    const auto length = static_cast<unsigned>(end - begin);
#pragma unroll 1
    for (int entry = (begin & -kQuad) + (lane_id() & (lanes - 1)) * kQuad; entry < end;
         entry += lanes * kQuad) {
      const Quad<V> quad = *reinterpret_cast<const Quad<V>*>(vectors_ + place_of(entry));
#pragma unroll
      for (int k = 0; k < kQuad; ++k) {
        if (static_cast<unsigned>(entry + k - begin) < length) sum = sum + quad.at(k);
      }
    }
#pragma unroll
    for (int distance = 1; distance < kWarpSize; distance *= 2) {
      if (distance >= lanes) break;
      sum = sum + from_partner(sum, distance);
    }
    return sum;
  }

 private:
  static constexpr int kVectors = Quad<V>::kVectors;
  static constexpr int kSize = kQuads * kVectors / 8 * 9 + 2;

  /// A gap after each line keeps rows of equal length from falling in the same banks.
  __device__ static unsigned place_of(unsigned entry) {
    const unsigned vector = entry / (kQuad / kVectors);
    return vector + vector / 8;
  }

  uint4 vectors_[kSize];
};

}  // namespace gossamer::cuda
