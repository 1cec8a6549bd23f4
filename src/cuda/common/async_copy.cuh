// Asynchronous copies from global to shared memory, which use no registers while they are in flight.
#pragma once

#include <cstdint>

#include "cuda/common/warp.cuh"

namespace gossamer::cuda {

inline constexpr int kVectorBytes = 16;

/// The shared memory that start_async_copy needs for `count` elements, a multiple of 16 bytes.
template <class Element>
__host__ __device__ constexpr int async_copy_bytes(int count) {
  return (count * static_cast<int>(sizeof(Element)) + 2 * kVectorBytes - 1) & -kVectorBytes;
}

/// `target` is an address in shared memory.
__device__ inline void start_async_vector(const void* source, unsigned target) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(source) : "memory");
}

/// One element of 4, 8 or 16 bytes, through L1.
template <class Element>
__device__ void start_async_element(const Element* source, Element* target) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(target));
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(source), "n"(sizeof(Element))
               : "memory");
}

/// The whole block starts copying an array into a 16-byte-aligned buffer, and gets the address of the copy.
/// That has the same misalignment as the source, so all but the ends can be copied as vectors.
template <class Element>
__device__ Element* start_async_copy(const Element* first, int count, char* buffer) {
  constexpr int kWord = 4;
  const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(first) % kVectorBytes);
  const int end = lead + count * static_cast<int>(sizeof(Element));
  const char* source = reinterpret_cast<const char*>(first) - lead;
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(buffer));
  const int thread = threadIdx.x;
  const int vectors_begin = lead != 0 ? kVectorBytes : 0;
  const int vectors_end = max(end & -kVectorBytes, vectors_begin);
#pragma unroll 1
  for (int at = vectors_begin + thread * kVectorBytes; at < vectors_end; at += blockDim.x * kVectorBytes)
    start_async_vector(source + at, target + at);
  // The first threads take the words before the vectors, and the next ones those after.
  const int head_words = max(vectors_begin - lead, 0) / kWord;
  const int at = thread < head_words ? lead + thread * kWord : vectors_end + (thread - head_words) * kWord;
  if (at < end) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(target + at), "l"(source + at) : "memory");
  }
  return reinterpret_cast<Element*>(buffer + lead);
}

/// Waits until this thread's copies have arrived.
__device__ inline void finish_own_async_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

/// Waits until the whole block's copies have arrived.
__device__ inline void finish_async_copies() {
  finish_own_async_copies();
  __syncthreads();
}

}  // namespace gossamer::cuda
