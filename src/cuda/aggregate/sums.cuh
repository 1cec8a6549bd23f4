// What becomes of the sums of a row: a mean, the scaling, and the result's type.
#pragma once

#include "cuda/aggregate/terms.cuh"

namespace gossamer::cuda {

/// The part of a Result of row_subwarps.cuh that adds.
template <class Sum, int N>
struct Addition {
  struct State {
    Sum sums[N];
  };

  __device__ State identity() const { return {}; }

  __device__ void merge(State& state, const State& other) const {
#pragma unroll
    for (int j = 0; j < N; ++j) state.sums[j] += other.sums[j];
  }
};

template <class Sum, int N>
struct Sums : Addition<Sum, N> {
  using typename Addition<Sum, N>::State;

  Indices offsets;
  VectorOutput<Sum, N> output;
  DeviceScaling<Sum> scaling;
  bool mean;
  /// Neither a mean nor scaled.
  bool is_plain;

  explicit Sums(const detail::RowSums& job)
      : offsets(job.a, job.a.row_offsets),
        output(job.y),
        scaling(portable::scaling_as<Sum>(job.scaling)),
        mean(job.mean),
        is_plain(!mean && scaling.alpha.address == nullptr && scaling.alpha.value == 1 &&
                 scaling.beta.address == nullptr && scaling.beta.value == 0) {}

  __device__ void finish(State state, const Place& place) const {
    if (!is_plain) scale(state, place);
    output.store(place.member, place.row, place.vector, state.sums);
  }

  __device__ void scale(State& state, const Place& place) const {
    if (mean) {
      const auto length = static_cast<Sum>(max(offsets[place.row + 1] - offsets[place.row], 1U));
#pragma unroll
      for (Sum& sum : state.sums) sum /= length;
    }
    const Epilogue<Sum> epilogue = scaling.get();
    if (epilogue.reads_output() || epilogue.alpha != 1) {
#pragma unroll
      for (int j = 0; j < N; ++j) {
        if (output.has(place.vector, j)) {
          state.sums[j] = portable::with_epilogue(epilogue, state.sums[j], output.y,
                                                  output.offset(place.member, place.row, place.vector, j));
        }
      }
    }
  }
};

/// Whether the pattern has tiles, and tensor cores can multiply these types exactly.
bool should_use_tensor_cores(const detail::RowSums& job);
void sum_tiles(const Executor& executor, const detail::RowSums& job);

}  // namespace gossamer::cuda
