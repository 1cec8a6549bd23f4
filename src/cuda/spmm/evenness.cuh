// Whether neighbouring rows are about equally long, and none is very long.
#pragma once

#include "base/pattern.hpp"
#include "cuda/common/launch.cuh"

namespace gossamer::cuda {

/// The rows are dealt out to `count` blocks, and each gives a verdict on its share.
struct Evenness {
  /// The whole block takes part.
  __device__ bool holds() const {
    bool is_even = true;
#pragma unroll 1
    for (int k = threadIdx.x; k < count; k += blockDim.x) is_even &= verdicts[k] != 0;
    return __syncthreads_and(is_even) != 0;
  }

  const int* verdicts = nullptr;
  int count = 0;
};

/// It takes one launch, and does not wait.
class EvennessCheck {
 public:
  template <class I>
  EvennessCheck(const Executor& executor, const Pattern<I>& a);

  Evenness result() const { return {verdicts_.data(), static_cast<int>(verdicts_.size())}; }

 private:
  Scratch<int> verdicts_;
};

}  // namespace gossamer::cuda
