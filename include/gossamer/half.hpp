// The two 16-bit floating-point formats. They store numbers; arithmetic on them is done in float.
#pragma once

// A missing file is the only error at which a compiler stops.
#if __cplusplus <= 201703L
#include "Gossamer needs C++20: compile with -std=c++20"
#endif

#include <bit>
#include <cstdint>

namespace gossamer {

/// IEEE binary16, laid out like CUDA's __half.
struct Float16 {
  std::uint16_t bits;

  Float16() = default;

  /// Rounds to nearest, with ties to even.
  explicit constexpr Float16(float value) : bits(0) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = word & 0x7fffffffU;
    // Beside 0.5, a float's last bit is worth one subnormal step, so the addition does the rounding.
    const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7ffU;
    const std::uint32_t normal = (size - (112U << 23) + 0xfffU + (size >> 13 & 1U)) >> 13;
    const std::uint32_t beyond = size > 0x7f800000U ? 0x7e00U : 0x7c00U;
    const std::uint32_t is_small = size < (113U << 23) ? ~0U : 0U;
    const std::uint32_t rest = size < (143U << 23) ? normal : beyond;
    bits = static_cast<std::uint16_t>((word >> 16 & 0x8000U) | (subnormal & is_small) | (rest & ~is_small));
  }

  explicit constexpr operator float() const {
    // Masks in place of branches, so that loops over it become vector code.
    const std::uint32_t size = bits & 0x7fffU;
    const auto subnormal =
        std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
    const std::uint32_t normal = (size << 13) + (size < 0x7c00U ? 112U << 23 : 224U << 23);
    const std::uint32_t is_small = size < 0x400U ? ~0U : 0U;
    return std::bit_cast<float>((bits & 0x8000U) << 16 | (subnormal & is_small) | (normal & ~is_small));
  }
};

/// The upper half of a float, laid out like CUDA's __nv_bfloat16.
struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;

  /// Rounds to nearest, with ties to even.
  explicit constexpr BFloat16(float value) : bits(0) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<std::uint16_t>((is_nan ? word | 0x400000U : word + 0x7fffU + (word >> 16 & 1U)) >> 16);
  }

  explicit constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

}  // namespace gossamer
