// The terms of an SpMM: for each entry, its value and a vector of the dense row at its column.
#pragma once

#include "cuda/common/row_reduce.cuh"
#include "cuda/common/vectors.cuh"

namespace gossamer::cuda {

/// The part of a Reader of row_subwarps.cuh that all aggregations share.
template <class E, class Sum, int N>
struct Terms {
  using Fragment = Vector<E, N>;
  static constexpr bool kSharesEntries = true;

  struct Own {
    /// This lane's vector of the row that the column index 0 would name.
    const char* x;
    const char* values;
  };

  /// An entry as it was loaded, so that nothing has yet waited for it.
  struct Loaded {
    unsigned column;
    unsigned number;
    unsigned position;
    Vector<Sum, 1> value;
  };

  /// With the entry's number or position.
  struct alignas(16) NamedEntry {
    Sum weight;
    unsigned column;
    unsigned name;
  };

  Indices columns;
  Indices positions;
  int base;
  PackedInput<> values;
  /// The values are of type E, which is narrower than Sum.
  bool narrow_values;
  bool wide_values;
  PackedInput<> x;

  Terms(const CsrPattern& a, const BatchInput& stored, const BatchInput& dense)
      : columns(a, a.column_indices),
        positions(a, a.positions),
        base(a.base),
        values(stored, 1),
        narrow_values(stored.data != nullptr &&
                      portable::size_of(stored.type) < static_cast<int>(sizeof(Sum))),
        wide_values(stored.data != nullptr && !narrow_values),
        x(dense, N) {}

  /// Members can share a group only if they share their values.
  Subwarps subwarps(const CsrPattern& a, std::int64_t batch, int min_lanes) const {
    return {a, batch, values.batch_stride == 0 ? batch : 1, x.vectors, min_lanes};
  }

  /// A lane past the end of the row repeats the last vector, and its sums are dropped.
  __device__ int vector_of(const Place& place) const { return min(place.vector, x.vectors - 1); }

  __device__ Own open(const Place& place) const {
    return {in_register(x.row(place.member, -base) + vector_of(place) * Fragment::kBytes),
            in_register(values.row(place.member, 0))};
  }

  __device__ Loaded read(const Own& own, unsigned entry) const {
    Loaded loaded{columns[entry], entry, positions.map(entry), Vector<Sum, 1>::of(Sum{1})};
    const char* const address = values.rows_after(own.values, loaded.position);
    if constexpr (sizeof(E) < sizeof(Sum)) {
      if (narrow_values) loaded.value.words[0] = Vector<E, 1>::load(address).words[0];
    }
    if (wide_values) loaded.value = Vector<Sum, 1>::load(address);
    return loaded;
  }

  __device__ Sum weight(const Loaded& loaded) const {
    if constexpr (sizeof(E) < sizeof(Sum)) {
      if (narrow_values) return Vector<E, 1>{loaded.value.words[0]}.template get<Sum>(0);
    }
    return loaded.value.template get<Sum>(0);
  }

  template <class At>
  __device__ Fragment fetch(const Own& own, const At& at) const {
    return Fragment::load(x.rows_after(own.x, at.column));
  }
};

}  // namespace gossamer::cuda
