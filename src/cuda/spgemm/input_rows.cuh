// Finding an output row's input rows and their coefficients.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/spgemm/pipeline.hpp"
#include "cuda/spgemm/tuning.hpp"

namespace gossamer::cuda {

template <class I>
struct Range {
  I begin;
  I end;

  __device__ I size() const { return end - begin; }
};

template <class I>
__device__ Range<I> row_range(const Pattern<I>& a, I row) {
  return {load_constant(a.row_offsets + row) - a.base, load_constant(a.row_offsets + row + 1) - a.base};
}

/// The numbers of an output row's input rows, as input_row_range takes them.
template <class I>
__device__ Range<I> input_rows_of(const Term<I>& term, I row) {
  if (term.selector.row_offsets != nullptr) return row_range(term.selector, row);
  const std::int64_t first = row * term.group;
  return {static_cast<I>(first), static_cast<I>(first + min(term.group, term.matrix.rows - first))};
}

template <class I>
__device__ Range<I> input_row_range(const Term<I>& term, I input_row) {
  const bool selected = term.selector.row_offsets != nullptr;
  return row_range(
      term.matrix,
      selected ? load_constant(term.selector.column_indices + input_row) - term.selector.base : input_row);
}

template <class V>
struct DeviceTermValues {
  const V* matrix;
  const V* selector;
  DeviceScalar<V> scale;

  template <class I>
  __device__ V coefficient(I input_row) const {
    return selector != nullptr ? scaled(scale.get(), load_constant(selector + input_row)) : scale.get();
  }
};

template <class V>
struct InputValues {
  DeviceTermValues<V> terms[2];
};

template <class T>
InputValues<OnDevice<T>> input_values(const TermValues<T>* values, int term_count) {
  InputValues<OnDevice<T>> inputs{};
  for (int t = 0; t < term_count; ++t)
    inputs.terms[t] = {on_device(values[t].matrix), on_device(values[t].selector),
                       on_device(values[t].scale)};
  return inputs;
}

/// A warp's share of a batch's entries at one time.
inline constexpr int kChunk = kChunkIterations * kWarpSize;

}  // namespace gossamer::cuda
