// The tensor cores' product of a warp. Lane 4 g + t holds, as pairs of neighbouring elements:
//
//   a[0], a[2]      row g of A, at columns 2 t and 2 t + 8        a[1], a[3]      the same of row g + 8
//   b0, b1          column g of B, at rows 2 t and 2 t + 8
//   d[0], d[1]      row g of D, at column 2 t                     d[2], d[3]      the same of row g + 8
#pragma once

#include <type_traits>

#include "gossamer/half.hpp"

namespace gossamer::cuda {

/// D += A B, for 16 x 16 and 16 x 8 elements of E.
template <class E>
__device__ void multiply_add(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
#define GOSSAMER_MMA(TYPE)                                                   \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." TYPE "." TYPE                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<E, Float16>) {
    GOSSAMER_MMA("f16");
  } else {
    GOSSAMER_MMA("bf16");
  }
#endif
#undef GOSSAMER_MMA
}

}  // namespace gossamer::cuda
