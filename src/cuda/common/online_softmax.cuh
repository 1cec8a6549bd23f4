// Sums weighted by exp(score), found in one pass by rescaling them whenever the greatest score rises
// (Milakov and Gimelshein, "Online normalizer calculation for softmax").
#pragma once

#include <numbers>

#include "portable/graph.hpp"

namespace gossamer::cuda {

/// The argument is never much above 0. Where the fast form loses bits, the weight is small in proportion.
__device__ inline float exponential(float x) {
#ifdef __CUDA_ARCH__
  // __expf() takes three more instructions, to give results below 2^-126.
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * std::numbers::log2e_v<float>));
  return power;
#else
  return __expf(x);
#endif
}

__device__ inline double exponential(double x) {
  return exp(x);
}

/// sums[0] is the total of the weights, each of which is exp(score - shift()).
template <class Sum, int kSums>
struct WeightedSums {
  Sum top = portable::kLowest<Sum>;
  Sum sums[kSums] = {};

  __device__ Sum shift() const { return portable::shift_for(top); }
  __device__ Sum weight(Sum score) const { return exponential(score - shift()); }
  /// A row without weight gives zeros.
  __device__ Sum inverse_total() const { return sums[0] == 0 ? Sum{0} : 1 / sums[0]; }

  __device__ void raise_top(Sum score) {
    const Sum before = top;
    top = fmax(top, score);
    const Sum factor = weight(before);
#pragma unroll
    for (Sum& sum : sums) sum *= factor;
  }

  __device__ void merge(const WeightedSums& other) {
    raise_top(other.top);
    const Sum factor = weight(other.top);
#pragma unroll
    for (int j = 0; j < kSums; ++j) sums[j] = add_product(sums[j], factor, other.sums[j]);
  }
};

/// The part of a Result of row_subwarps.cuh that all such sums share.
template <class Sum, int kSums>
struct WeightedResult {
  using State = WeightedSums<Sum, kSums>;

  __device__ State identity() const { return {}; }
  __device__ void merge(State& state, const State& other) const { state.merge(other); }
};

}  // namespace gossamer::cuda
