// Doubles in seven bytes each, without any loss.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace gossamer::cpu {

/// Doubles of one sign that are within a factor of about 60,000 are kept as the distance of their bits from a
/// base, and a distance of 0 stands for a negative zero. Other doubles have a base of 0, and their top byte
/// is kept apart.
struct Packing {
  static constexpr int kBytes = 7;
  static constexpr int kBits = 8 * kBytes;
  static constexpr int kBaseShift = 48;
  /// Readers load whole words, which reach this far past the last value.
  static constexpr int kSpareBytes = 8;
  static_assert(std::endian::native == std::endian::little);

  explicit Packing(std::uint16_t value_base) : base(std::uint64_t{value_base} << kBaseShift) {}

  static std::uint8_t top_byte(double value) { return std::bit_cast<std::uint64_t>(value) >> kBits; }

  template <std::size_t Count>
  void write(const std::array<double, Count>& values, std::uint8_t* to) const {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < Count; ++k) {
      const auto bits = std::bit_cast<std::uint64_t>(values[k]);
      const std::uint64_t distance = bits << 1 == 0 ? 0 : bits - base;
      // A whole word is one store, and the next value overwrites its spare byte.
      std::memcpy(to + k * kBytes, &distance, k + 1 < Count ? sizeof(distance) : kBytes);
    }
  }

  /// `top_bytes` is read only if the base is 0.
  [[gnu::always_inline]] double read(const std::uint8_t* from, const std::uint8_t* top_bytes,
                                     std::ptrdiff_t k) const {
    std::uint64_t distance = 0;
    std::memcpy(&distance, from + k * kBytes, sizeof(distance));
    distance &= (std::uint64_t{1} << kBits) - 1;
    if (base == 0) return std::bit_cast<double>(std::uint64_t{top_bytes[k]} << kBits | distance);
    return distance == 0 ? -0.0 : std::bit_cast<double>(base + distance);
  }

  std::uint64_t base;
};

}  // namespace gossamer::cpu
