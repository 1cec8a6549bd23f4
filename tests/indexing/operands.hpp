// Untyped operands for tests, whose values are whole numbers that survive in any element size.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "gossamer/indexing.hpp"
#include "support/fixtures.hpp"
#include "support/generators.hpp"

namespace gossamer::test {

/// How a matrix is laid out in the context's memory.
struct Form {
  int size;
  int base;
  bool misaligned = false;  ///< as a complex<float> may be

  ElementType type() const { return {size, size == 16 ? Arithmetic::none : Arithmetic::integer}; }
};

/// Every byte of value k is values[k], which is below 256.
class DeviceValues {
 public:
  DeviceValues(const Numbers& values, Form form);

  void* data() { return bytes_.data() + shift_; }

 private:
  int shift_;
  Array<std::uint8_t> bytes_;
};

Numbers read_values(const void* data, int size, std::int64_t count);

template <class I>
struct DeviceCsr {
  DeviceCsr(const HostCsr& a, Form form);

  Array<I> offsets;
  Array<I> columns;
  DeviceValues values;
  UntypedCsrView<I> view;
};

template <class I>
HostCsr read_back(const UntypedCsrView<I>& a);

/// A subscript, with its arrays and the indices that it names.
struct Choice {
  Subscript subscript;
  Indices indices;
  std::shared_ptr<void> owner;
};

inline constexpr int kChoiceKinds = 8;
Choice choose(std::int64_t size, int kind, Random& random);
Choice listed(const Indices& indices);

struct Sample {
  std::string name;
  HostCsr a;  ///< with values from 1 to 255
  Form form;
};

/// Empty, short, skewed and very wide patterns, each in the next of the forms.
std::vector<Sample> samples(Order order);

void expect_same_entries(const HostCsr& actual, const HostCsr& expected);

using CellMap = std::map<std::pair<std::int64_t, std::int64_t>, Number>;
/// Duplicates add up, modulo 256.
CellMap cells_of(const HostCsr& a);
HostCsr from_cells(std::int64_t rows, std::int64_t cols, const CellMap& cells);

using IndexTypes = testing::Types<std::int32_t, std::int64_t>;

}  // namespace gossamer::test
