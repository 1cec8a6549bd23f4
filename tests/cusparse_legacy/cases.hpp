// Random cases for the typed calls, and the forms that their operands take.
#pragma once

#include <tuple>

#include "cusparse_legacy/program.hpp"
#include "support/differences.hpp"
#include "support/reference.hpp"
#include "support/triangles.hpp"

namespace gossamer::test::legacy {

using ValueTypes = testing::Types<float, double, hipComplex, hipDoubleComplex>;

/// The choice for T, among those for S, D, C and Z.
template <class T, class... Choices>
constexpr auto of_type(Choices... choices) {
  return std::get<(kField<T>.complex ? 2 : 0) + (kField<T>.single ? 0 : 1)>(std::tuple(choices...));
}

template <class T>
constexpr cudaDataType kDataType = of_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

#define CALL(name, ...)                                                                             \
  ok(of_type<TypeParam>(cusparseS##name, cusparseD##name, cusparseC##name, cusparseZ##name)(handle, \
                                                                                            __VA_ARGS__))

template <class T, class Check>
void for_each_case(const Check& check) {
  for_each_trial<T>([&](Trial<T>& trial) { check(trial, new_handle(trial.on_device).get()); });
}

inline cusparseOperation_t any_operation(Random& random) {
  return static_cast<cusparseOperation_t>(random.between(0, 2));
}

inline HostCsr applied(cusparseOperation_t operation, const HostCsr& a) {
  return reference::in_form(a, operation != kAsIs, operation == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
}

/// Padded to `leading` rows with a value that no call may read or change.
inline Numbers column_major(const HostDense& a, std::int64_t leading) {
  Numbers cells(leading * a.cols, 99);
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t j = 0; j < a.cols; ++j) cells[j * leading + i] = a.values[i * a.cols + j];
  }
  return cells;
}

inline HostDense dense_of(const HostCsr& a) {
  HostDense dense{a.rows, a.cols, Numbers(a.rows * a.cols)};
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      dense.values[i * a.cols + a.columns[k]] += a.values[k];
  }
  return dense;
}

inline HostCsr non_zeros_of(const HostDense& dense) {
  HostCsr a{.cols = dense.cols};
  while (a.rows < dense.rows) {
    for (std::int64_t j = 0; j < dense.cols; ++j) {
      if (const Number value = dense.values[a.rows * dense.cols + j]; value != 0.0) {
        a.columns.push_back(j);
        a.values.push_back(value);
      }
    }
    a.end_row();
  }
  return a;
}

inline void choose_triangle(cusparseMatDescr_t descriptor, Random& random) {
  ok(cusparseSetMatFillMode(descriptor, static_cast<cusparseFillMode_t>(random.between(0, 1))));
  ok(cusparseSetMatDiagType(descriptor, static_cast<cusparseDiagType_t>(random.between(0, 1))));
}

inline DeviceArray<int> row_lengths(const HostCsr& a) {
  Indices lengths;
  for (std::int64_t row = 0; row < a.rows; ++row) lengths.push_back(a.length(row));
  return device_indices(lengths, 0);
}

}  // namespace gossamer::test::legacy
