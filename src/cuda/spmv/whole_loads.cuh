// A complex value needs only the alignment of its parts, but takes one load if it is aligned to its size.
#pragma once

#include <cstdint>

#include "cuda/common/loads.cuh"

namespace gossamer::cuda {

template <class T>
bool is_aligned_to_size(const T* values) {
  return reinterpret_cast<std::uintptr_t>(values) % sizeof(T) == 0;
}

template <class V>
using BothParts = std::conditional_t<sizeof(V) == sizeof(float2), float2, double2>;

template <class V>
__device__ V load_constant(const V* address, bool is_aligned) {
  if constexpr (!RealValue<V>) {
    if (is_aligned) {
      const auto parts = __ldg(reinterpret_cast<const BothParts<V>*>(address));
      return {parts.x, parts.y};
    }
  }
  return load_constant(address);
}

template <class V>
__device__ V load_once(const V* address, bool is_aligned) {
  if constexpr (!RealValue<V>) {
    if (is_aligned) {
      const auto parts = __ldcs(reinterpret_cast<const BothParts<V>*>(address));
      return {parts.x, parts.y};
    }
  }
  return load_once(address);
}

}  // namespace gossamer::cuda
