// Products of patterns whose tiles are well filled, which a GPU gives to its tensor cores.
#include <gtest/gtest.h>

#include <cmath>

#include "operands.hpp"

namespace gossamer::test {
namespace {

constexpr std::int64_t kColumns = 64;

/// Each 16 rows use most of the same 10 to 30 columns. A few rows are empty, and so is one such window.
HostCsr filled_windows(Random& random) {
  const std::int64_t rows = context().backend() == Backend::cuda ? 24'003 : 83;
  HostCsr a{rows, kColumns, {0}, {}};
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t window = row / 16;
    const bool is_empty = window == 2 || random.one_in(20);
    for (std::int64_t k = 0; k < 10 + window % 21 && !is_empty; ++k) {
      if (!random.one_in(6)) a.columns.push_back(window % 3 + 2 * k);
    }
    a.offsets.push_back(std::ssize(a.columns));
  }
  return a;
}

Cells product_of(const Graph& a, const Cells& values, const Cells& x) {
  Cells y(x.batch, a.host.rows, x.cols);
  for (std::int64_t member = 0; member < x.batch; ++member) {
    for (std::int64_t row = 0; row < a.host.rows; ++row) {
      for (std::int64_t k = a.host.offsets[row]; k < a.host.offsets[row + 1]; ++k) {
        for (std::int64_t j = 0; j < x.cols; ++j)
          y.at(member, row, j) += values.at(member, a.positions[k]) * x.at(member, a.host.columns[k], j);
      }
    }
  }
  return y;
}

TEST(TiledPattern, KeepsEveryBitOfTheValuesAndSpreadsNoInfinity) {
  struct Case {
    DataType type;
    DataType value_type;
    std::int64_t batch;
    std::int64_t width;
  };
  Random random(5);
  const HostCsr pattern = filled_windows(random);
  for (const auto [type, value_type, batch, width] : {Case{DataType::bfloat16, DataType::float32, 1, 200},
                                                      Case{DataType::bfloat16, DataType::bfloat16, 2, 73},
                                                      Case{DataType::float16, DataType::float16, 1, 136}}) {
    SCOPED_TRACE(width);
    const Graph a(pattern, random);
    const OwnedPattern tiled = tiled_pattern(context(), a.view);
    ASSERT_EQ(tiled.view.tiles != nullptr, context().backend() == Backend::cuda);
    const Cells values = random_cells(batch, a.host.nnz(), 1, Values::fractions, value_type, random);
    Cells x = random_cells(batch, kColumns, width, Values::fractions, type, random);
    x.at(0, 20, 3) = kInfinity;
    x.at(0, 41, 40) = NAN;
    const Batch device_values(values, value_type);
    const Batch device_x(x, type);
    const Batch y(Cells(batch, a.host.rows, width, 7), DataType::float32);
    spmm(context(), tiled.view, device_values.view(), device_x.view(), y.view());
    expect_close(y.read(), product_of(a, values, x), DataType::float32, 7e-6);
  }
}

TEST(TiledPattern, LeavesOutUnsortedRowsAndDuplicates) {
  Random random(6);
  HostCsr pattern = filled_windows(random);
  const std::int64_t last = pattern.nnz() - 1;
  for (const std::int64_t column : {pattern.columns[last - 1], std::int64_t{0}}) {
    pattern.columns[last] = column;
    const Graph a(pattern, random);
    EXPECT_EQ(tiled_pattern(context(), a.view).view.tiles, nullptr);
  }
}

}  // namespace
}  // namespace gossamer::test
