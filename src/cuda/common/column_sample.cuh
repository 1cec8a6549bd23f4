// How often each column occurs in a sample of a matrix's entries.
#pragma once

#include "base/pattern.hpp"
#include "cuda/common/launch.cuh"

namespace gossamer::cuda {

/// Adds to a count for each column. The sample is evenly spaced runs of 32 entries, so A must have as many.
template <class I>
void sample_columns(const Executor& executor, const Pattern<I>& a, int samples, std::int32_t* hits) {
  const std::int64_t spacing = (a.nnz - kWarpSize) / (samples / kWarpSize);
  for_each(executor, samples, [=] __device__(std::int64_t k) {
    atomicAdd(hits + (a.column_indices[k / kWarpSize * spacing + k % kWarpSize] - a.base), 1);
  });
}

}  // namespace gossamer::cuda
