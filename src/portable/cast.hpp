#pragma once

#include "gossamer/cast.hpp"
#include "portable/untyped.hpp"

namespace gossamer::portable {

/// An item is a value. It is widened to int64, uint64 or a pair of doubles, and so is rounded only once.
struct Cast {
  UntypedInput from;
  NumberType from_type;
  UntypedOutput to;
  NumberType to_type;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    const std::byte* source = from.at(k);
    if (from_type.arithmetic == Arithmetic::real) return store(k, load_real(source, from.size), 0.0);
    if (from_type.arithmetic == Arithmetic::complex) {
      const int part = from.size / 2;
      return store(k, load_real(source, part), load_real(source + part, part));
    }
    std::uint64_t bits = 0;
    with_word(from.size, [&](auto word) { bits = load_as<decltype(word)>(source); });
    if (from_type.arithmetic == Arithmetic::boolean) return store(k, std::uint64_t{bits != 0}, 0.0);
    if (!from_type.is_signed) return store(k, bits, 0.0);
    const int unused_bits = 64 - 8 * from.size;
    store(k, static_cast<std::int64_t>(bits << unused_bits) >> unused_bits, 0.0);
  }

 private:
  static GOSSAMER_PORTABLE double load_real(const std::byte* source, int size) {
    return size == 4 ? load_as<float>(source) : load_as<double>(source);
  }

  template <class Wide>
  static GOSSAMER_PORTABLE void store_real(std::byte* target, int size, Wide value) {
    if (size == 4) return store_as(target, static_cast<float>(value));
    store_as(target, static_cast<double>(value));
  }

  template <class Wide>
  GOSSAMER_PORTABLE std::uint64_t integer_bits(Wide value) const {
    if constexpr (std::is_integral_v<Wide>) {
      return static_cast<std::uint64_t>(value);
    } else {
      if (value >= -0x1p63 && value < 0x1p63)
        return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
      const bool fits = !to_type.is_signed && to.size == 8 && value > 0 && value < 0x1p64;
      return fits ? static_cast<std::uint64_t>(value) : std::uint64_t{1} << 63;
    }
  }

  template <class Wide>
  GOSSAMER_PORTABLE void store(std::int64_t k, Wide real, double imaginary) const {
    std::byte* target = to.at(k);
    if (to_type.arithmetic == Arithmetic::boolean) return store_as(target, real != 0 || imaginary != 0);
    if (to_type.arithmetic == Arithmetic::real) return store_real(target, to.size, real);
    if (to_type.arithmetic == Arithmetic::complex) {
      const int part = to.size / 2;
      store_real(target, part, real);
      return store_real(target + part, part, imaginary);
    }
    with_word(to.size, [&](auto word) { store_as(target, static_cast<decltype(word)>(integer_bits(real))); });
  }
};

}  // namespace gossamer::portable
