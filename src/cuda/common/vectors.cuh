// Packed dense rows, read and written a vector of elements at a time, in the types of
// portable/data_types.hpp.
#pragma once

#include "cuda/common/launch.cuh"
#include "kernels/aggregate.hpp"

namespace gossamer::cuda {

template <class E>
inline constexpr int kVectorWidth = sizeof(E) == 1 ? 8 : 16 / static_cast<int>(sizeof(E));

/// N elements as they lie in memory. They are converted only when used, so that loads need not be waited for.
template <class E, int N>
struct Vector {
  static constexpr int kBytes = N * static_cast<int>(sizeof(E));
  unsigned words[(kBytes + 3) / 4];

  __device__ static Vector load(const char* address) {
    Vector vector;
    if constexpr (kBytes >= 16) {
#pragma unroll
      for (int k = 0; k < kBytes / 16; ++k) {
        const uint4 part = __ldg(reinterpret_cast<const uint4*>(address) + k);
        vector.words[4 * k] = part.x;
        vector.words[4 * k + 1] = part.y;
        vector.words[4 * k + 2] = part.z;
        vector.words[4 * k + 3] = part.w;
      }
    } else if constexpr (kBytes == 8) {
      const uint2 part = __ldg(reinterpret_cast<const uint2*>(address));
      vector = {part.x, part.y};
    } else {
      using Word = std::conditional_t<kBytes == 4, unsigned,
                                      std::conditional_t<kBytes == 2, unsigned short, unsigned char>>;
      vector = {__ldg(reinterpret_cast<const Word*>(address))};
    }
    return vector;
  }

  __device__ static Vector of(E element) {
    Vector vector;
    memcpy(vector.words, &element, sizeof(E));
    return vector;
  }

  /// Zeros unless `wanted`.
  __device__ static Vector load_if(bool wanted, const char* address) {
    Vector vector{};
    if (wanted) vector = load(address);
    return vector;
  }

  template <class Sum>
  __device__ Sum get(int k) const {
    if constexpr (std::is_same_v<E, BFloat16>) {
      return __uint_as_float(k % 2 == 0 ? words[k / 2] << 16 : words[k / 2] & 0xffff0000U);
    } else if constexpr (sizeof(E) == 2) {
      E element;
      element.bits = static_cast<unsigned short>(words[k / 2] >> (k % 2 * 16));
      return portable::widen<Sum>(element);
    } else if constexpr (sizeof(E) == 1) {
      return portable::widen<Sum>(static_cast<E>(words[k / 4] >> (k % 4 * 8)));
    } else {
      E element;
      memcpy(&element, words + k * (sizeof(E) / 4), sizeof(E));
      return element;
    }
  }
};

/// Makes sure that some loads are in flight together. The assembler would otherwise save registers by waiting
/// for the first before it starts the last.
struct LoadFence {
  /// The compiler cannot see that it is 0.
  unsigned zero = 0;

  /// `word`, which now seems to depend on all these vectors.
  template <int kCount, class Word, class Loaded>
  __device__ Word after(const Loaded* vectors, Word word) const {
    unsigned any = 0;
#pragma unroll
    for (int k = 0; k < kCount; ++k) any |= vectors[k].words[0];
    return word ^ (any & zero);
  }
};

template <class Sum, class E, int N>
__device__ Sum add_dot(Sum sum, const Vector<E, N>& x, const Vector<E, N>& y) {
#pragma unroll
  for (int k = 0; k < N; ++k) sum = add_product(sum, x.template get<Sum>(k), y.template get<Sum>(k));
  return sum;
}

/// sum + a b if it is `wanted`. A weight of 0 would not do, since the row may hold infinities.
template <class Sum>
__device__ void add_term_if(bool wanted, Sum& sum, Sum a, Sum b) {
#ifdef __CUDA_ARCH__
  // From a plain condition the compiler makes a branch, and moves the load of the row into it.
  if constexpr (std::is_same_v<Sum, float>) {
    asm("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p fma.rn.f32 %0, %1, %2, %0; }"
        : "+f"(sum)
        : "f"(a), "f"(b), "r"(static_cast<unsigned>(wanted)));
  } else
#endif
    sum = wanted ? portable::add_term(sum, a, b) : sum;
}

/// A packed input, with its strides in bytes.
template <class Stride = unsigned>
struct PackedInput {
  const char* data;
  std::int64_t batch_stride;
  Stride row_stride;
  int vectors;

  /// Of vectors with `width` elements.
  PackedInput(const BatchInput& x, int width)
      : data(static_cast<const char*>(x.data)),
        batch_stride(x.batch_stride * portable::size_of(x.type)),
        row_stride(static_cast<Stride>(x.row_stride * portable::size_of(x.type))),
        vectors(static_cast<int>(x.cols / width)) {}

  __device__ const char* row(std::int64_t member, std::int64_t index) const {
    return data + member * batch_stride + index * static_cast<std::int64_t>(row_stride);
  }
  __device__ const char* rows_after(const char* address, unsigned count) const {
    return address + std::uint64_t{count} * row_stride;
  }
};

/// Two sums as halves in one word.
template <class E>
__device__ unsigned narrow_pair(const float* sums) {
#ifdef __CUDA_ARCH__
  unsigned word;
  if constexpr (std::is_same_v<E, Float16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(sums[1]), "f"(sums[0]));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(sums[1]), "f"(sums[0]));
  }
  return word;
#else
  return unsigned{E(sums[1]).bits} << 16 | E(sums[0]).bits;
#endif
}

/// Writes N sums as whole, aligned vectors of E.
template <int N, class E, class Sum>
__device__ void store_vector(E* address, const Sum* sums) {
  constexpr int kParts = N * sizeof(E) / sizeof(uint4);
  uint4 parts[kParts];
  if constexpr (sizeof(E) == 2) {
    parts[0] = {narrow_pair<E>(sums), narrow_pair<E>(sums + 2), narrow_pair<E>(sums + 4),
                narrow_pair<E>(sums + 6)};
  } else {
    memcpy(parts, sums, sizeof(parts));
  }
#pragma unroll
  for (int k = 0; k < kParts; ++k) __stcs(reinterpret_cast<uint4*>(address) + k, parts[k]);
}

/// An output of any strides, which takes N sums at a time.
template <class Sum, int N>
struct VectorOutput {
  BatchOutput y;
  bool takes_whole_vectors;

  explicit VectorOutput(const BatchOutput& view)
      : y(view),
        takes_whole_vectors(N > 1 && y.column_stride == 1 && y.cols % N == 0 && y.row_stride % N == 0 &&
                            y.batch_stride % N == 0 && reinterpret_cast<std::uintptr_t>(y.data) % 16 == 0) {}

  __device__ bool has(int vector, int k = 0) const { return vector * N + k < y.cols; }

  __device__ std::int64_t offset(std::int64_t member, std::int64_t row, int vector, int k = 0) const {
    return portable::offset_of(y, member, row, vector * N + k);
  }

  /// Leaves out what lies past the last column.
  __device__ void store(std::int64_t member, std::int64_t row, int vector, const Sum* sums) const {
    if (!has(vector)) return;
    if constexpr (N * sizeof(Sum) >= 16) {
      if (takes_whole_vectors) {
        const std::int64_t first = member * y.batch_stride + row * y.row_stride + vector * N;
        if constexpr (std::is_same_v<Sum, float> && N == 8) {
          if (y.type == DataType::float16)
            return store_vector<N>(static_cast<Float16*>(y.data) + first, sums);
          if (y.type == DataType::bfloat16)
            return store_vector<N>(static_cast<BFloat16*>(y.data) + first, sums);
        }
        return store_vector<N>(static_cast<Sum*>(y.data) + first, sums);
      }
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (has(vector, k)) portable::store_as(y, offset(member, row, vector, k), sums[k]);
    }
  }
};

}  // namespace gossamer::cuda
