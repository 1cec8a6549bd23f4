// A register fragment is one lane's part of a row of a dense matrix: 16 or 32 bytes, next to those of the
// other lanes in its thread group. Whether it is loaded as vectors changes which columns a lane holds, but no
// sum.
#pragma once

#include "cuda/common/async_copy.cuh"
#include "cuda/common/carry_out.cuh"

namespace gossamer::cuda {

inline constexpr int kSectorBytes = 32;

template <class V>
struct DenseInput {
  const V* data;
  std::uint32_t row_bytes;  ///< in 32 bits, so that a row's address is one instruction
  std::int64_t column_stride;
};

/// Its rows are numbered from `base`, as A's columns are.
template <class T>
DenseInput<OnDevice<T>> input_of(const DenseView<const T>& b, int base) {
  return {on_device(b.data) - base * b.row_stride, static_cast<std::uint32_t>(b.row_stride * sizeof(T)),
          b.column_stride};
}

/// Whether each row can be read or written as whole aligned vectors, up to `width` columns.
template <class T>
bool has_vector_rows(const DenseView<T>& view, std::int64_t width) {
  constexpr std::int64_t kPerVector = kVectorBytes / sizeof(T);
  return view.column_stride == 1 && view.row_stride % kPerVector == 0 && width % kPerVector == 0 &&
         reinterpret_cast<std::uintptr_t>(view.data) % kVectorBytes == 0;
}

template <class V, int kBytes, bool kVectors>
class Fragment {
 public:
  static constexpr int kSize = kBytes / sizeof(V);
  static constexpr int kPerLoad = kVectors ? kVectorBytes / sizeof(V) : 1;
  static constexpr int kLoads = kSize / kPerLoad;

  /// What one load instruction reads.
  struct alignas(kVectors ? kVectorBytes : alignof(V)) Packet {
    V elements[kPerLoad];
  };
  struct Values {
    Packet packets[kLoads];

    __device__ V& operator[](int k) { return packets[k / kPerLoad].elements[k % kPerLoad]; }
    __device__ const V& operator[](int k) const { return packets[k / kPerLoad].elements[k % kPerLoad]; }

    __device__ void add(V coefficient, const Values& row) {
#pragma unroll
      for (int k = 0; k < kSize; ++k) (*this)[k] = add_product((*this)[k], coefficient, row[k]);
    }

    __device__ void operator+=(const Values& other) {
#pragma unroll
      for (int k = 0; k < kSize; ++k) (*this)[k] = (*this)[k] + other[k];
    }

    /// Adds together, in a fixed order, the thread groups of `group` lanes within each sub-warp.
    __device__ void sum_over_groups(int group, int subwarp) {
#pragma unroll 1
      for (int distance = group; distance < subwarp; distance *= 2) {
#pragma unroll
        for (int k = 0; k < kSize; ++k) (*this)[k] = (*this)[k] + from_partner((*this)[k], distance);
      }
    }
  };

  /// For lane `member` of a group of `lanes` that covers the panel from `first_column` on.
  __device__ Fragment(const DenseInput<V>& b, int width, int first_column, int member, int lanes)
      : first_column_(first_column + member * kPerLoad),
        spacing_(lanes * kPerLoad),
        width_(width),
        row_bytes_(b.row_bytes) {
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      // A packet past the last column reads the panel's first instead, and is never stored.
      const int wanted = column(k * kPerLoad);
      addresses_[k] = reinterpret_cast<const char*>(b.data + (wanted < width ? wanted : first_column) *
                                                                 (kVectors ? 1 : b.column_stride));
    }
  }

  __device__ int column(int k) const {
    return first_column_ + k / kPerLoad * spacing_ + k % kPerLoad;
  }
  __device__ bool holds(int k) const {
    return column(k) < width_;
  }

  template <class I>
  __device__ Values load(I row) const {
    const std::uint64_t offset = offset_of(row);
    Values values;
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      if constexpr (kVectors) {
        const uint4 bits = __ldg(reinterpret_cast<const uint4*>(addresses_[k] + offset));
        memcpy(&values.packets[k], &bits, sizeof(bits));
      } else {
        values[k] = load_constant(reinterpret_cast<const V*>(addresses_[k] + offset));
      }
    }
    return values;
  }

  /// Otherwise `values` stay as they are.
  template <class I>
  __device__ void load_if(bool is_wanted, I row, Values& values) const {
    if constexpr (!kVectors) {
      // A load of elements takes L1 as long as one of vectors, so those past the last column are left out.
#pragma unroll
      for (int k = 0; k < kLoads; ++k) {
        if (is_wanted && holds(k))
          values[k] = load_constant(reinterpret_cast<const V*>(addresses_[k] + offset_of(row)));
      }
    } else {
      // Under an `if`, the address would be computed there too, with a slow load of the stride each time.
#pragma unroll
      for (int k = 0; k < kLoads; ++k) {
        uint4 bits;
        memcpy(&bits, &values.packets[k], sizeof(bits));
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4]; }"
                     : "+r"(bits.x), "+r"(bits.y), "+r"(bits.z), "+r"(bits.w)
                     : "l"(addresses_[k] + offset_of(row)), "r"(int{is_wanted}));
        memcpy(&values.packets[k], &bits, sizeof(bits));
      }
    }
  }

  /// Column j's sum goes to place[j * stride].
  __device__ void copy(const Values& sums, V* place, int stride) const {
    place += first_column_ * stride;
#pragma unroll
    for (int k = 0; k < kLoads; ++k, place += spacing_ * stride) {
#pragma unroll
      for (int e = 0; e < kPerLoad; ++e) {
        if (holds(k * kPerLoad + e)) place[e * stride] = sums.packets[k].elements[e];
      }
    }
  }

  __device__ void store(const Values& sums, const Epilogue<V>& epilogue, const DenseOutput<V>& c,
                        bool as_vectors, std::int64_t row) const {
    if (kVectors && as_vectors) {
#pragma unroll
      for (int k = 0; k < kLoads; ++k) {
        if (!holds(k * kPerLoad)) continue;
        auto* place = reinterpret_cast<Packet*>(c.data + row * c.row_stride + column(k * kPerLoad));
        Packet packet{};
        if (epilogue.reads_output()) packet = *place;
#pragma unroll
        for (int e = 0; e < kPerLoad; ++e)
          packet.elements[e] = epilogue.result(sums.packets[k].elements[e], &packet.elements[e]);
        uint4 bits{};
        memcpy(&bits, &packet, sizeof(packet));
        __stcs(reinterpret_cast<uint4*>(place), bits);
      }
    } else {
      // Walked by pointer, or the compiler keeps every element's offset in registers of its own.
      V* packet = c.at(row, first_column_);
#pragma unroll
      for (int k = 0; k < kLoads; ++k, packet += spacing_ * c.column_stride) {
        V* place = packet;
#pragma unroll
        for (int e = 0; e < kPerLoad; ++e, place += c.column_stride) {
          if (holds(k * kPerLoad + e)) epilogue.apply(sums.packets[k].elements[e], place);
        }
      }
    }
  }

 protected:
  /// Of the first packet.
  __device__ const char* address_of(int row) const {
    return addresses_[0] + offset_of(row);
  }

 private:
  template <class I>
  __device__ std::uint64_t offset_of(I row) const {
    return std::uint64_t{static_cast<std::make_unsigned_t<I>>(row)} * row_bytes_;
  }

  const char* addresses_[kLoads];
  int first_column_;
  int spacing_;
  int width_;
  std::uint32_t row_bytes_;
};

}  // namespace gossamer::cuda
