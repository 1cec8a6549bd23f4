// A small set of values, compared bit by bit. A value's place in it is its code.
#pragma once

#include "cuda/common/launch.cuh"
#include "gossamer/array.hpp"

namespace gossamer::cuda {

enum class ValueSource {
  in_place,  ///< the matrix's own array
  copy,      ///< a copy in the order of the plan's rows
  codes,     ///< a byte for each entry, which names a place in a table
  equal,     ///< the matrix's first value
};

/// Whether each entry has a whole value to be read.
__host__ __device__ constexpr bool has_own_values(ValueSource source) {
  return source == ValueSource::in_place || source == ValueSource::copy;
}

inline constexpr int kValueCodes = 256;

template <class T>
struct ValueTable {
  ValueSource source;
  /// A ValueSet's, for codes.
  Array<T> places;
};

/// Finds whether values are all equal, few enough for codes, or neither. It waits.
template <class T>
ValueTable<T> tabulate_values(const Executor& executor, const Context& context, const T* values,
                              std::int64_t count);

template <class T>
struct ValueSet {
  using Bits = AtomicWord<T>;
  /// One of the NaNs. A matrix that holds it gets no codes.
  static constexpr Bits kVacant = ~Bits{0};
  /// A half-empty table keeps searches short.
  static constexpr int kMaxValues = kValueCodes / 2;

  __device__ static Bits bits_of(T value) {
    Bits bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
  }

  /// Its code is that of a vacant place, which stands for 0.
  __device__ static T vacant() {
    const Bits bits = kVacant;
    T value;
    memcpy(&value, &bits, sizeof(value));
    return value;
  }

  __device__ static T value_at(const T* place) {
    const T value = load_constant(place);
    return bits_of(value) == kVacant ? T{} : value;
  }

  __device__ static unsigned home_of(Bits bits) { return bits * 0x9e3779b97f4a7c15ULL >> 56; }

  __device__ static bool is_full(const int* size) {
    return *static_cast<const volatile int*>(size) > kMaxValues;
  }

  /// Counts each new value in `size`. One that cannot be added takes that past kMaxValues, which ends all
  /// searches.
  __device__ void insert(Bits bits, int* size) const {
    if (bits == kVacant) atomicMax(size, kValueCodes);
    for (unsigned place = home_of(bits); !is_full(size); place = (place + 1) % kValueCodes) {
      Bits held = *static_cast<volatile Bits*>(places + place);
      if (held == kVacant) held = atomicCAS(places + place, kVacant, bits);
      if (held == kVacant) atomicAdd(size, 1);
      if (held == kVacant || held == bits) return;
    }
  }

  /// The value is in the set, or is vacant().
  __device__ unsigned code_of(T value) const {
    unsigned place = home_of(bits_of(value));
    while (places[place] != bits_of(value)) place = (place + 1) % kValueCodes;
    return place;
  }

  Bits* places;
};

}  // namespace gossamer::cuda
