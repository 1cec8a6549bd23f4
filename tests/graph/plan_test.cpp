// A plan changes no bit, however it deals the rows to a GPU's blocks.
#include <gtest/gtest.h>

#include <cmath>

#include "operands.hpp"

namespace gossamer::test {
namespace {

/// The results of SpMM, a max, SDDMM, softmax and attention, one after another.
std::vector<double> all_results(const CsrPattern& a, std::int64_t used_columns, DataType type,
                                std::int64_t width) {
  Random random(3);
  const Batch values(random_cells(1, a.nnz, 1, Values::fractions, type, random), type);
  const Batch u(random_cells(1, a.rows, width, Values::fractions, type, random), type);
  const Batch used(random_cells(1, used_columns, width, Values::fractions, type, random), type);
  BatchInput x = used.view();
  x.rows = a.cols;
  BatchInput x_transposed = x;
  std::swap(x_transposed.rows, x_transposed.cols);
  std::swap(x_transposed.row_stride, x_transposed.column_stride);

  std::vector<double> results;
  const auto add = [&](std::int64_t rows, std::int64_t cols, const auto& compute) {
    const Batch y(Cells(1, rows, cols, NAN), sum_type(type));
    compute(y.view());
    const Cells found = y.read();
    results.insert(results.end(), found.numbers.begin(), found.numbers.end());
  };
  add(a.rows, width, [&](const auto& y) { spmm(context(), a, values.view(), x, y); });
  add(a.rows, width, [&](const auto& y) { aggregate(context(), a, values.view(), x, Aggregation::max, y); });
  add(a.nnz, 1, [&](const auto& y) { sddmm(context(), u.view(), x_transposed, a, y); });
  add(a.nnz, 1, [&](const auto& y) { softmax(context(), a, values.view(), y); });
  add(a.rows, width, [&](const auto& y) { attention(context(), a, {u.view(), x, x}, y); });
  return results;
}

TEST(PlannedPattern, ChangesNoBit) {
  struct Shape {
    std::int64_t rows;
    std::int64_t longest;
    std::int64_t cols;
    DataType type;
    std::int64_t width;
  };
  // Segments that one block merges, segments that a second launch merges, and columns too many for L2.
  constexpr std::int64_t kUsedColumns = 50;
  const bool is_gpu = context().backend() == Backend::cuda;
  for (const auto [rows, longest, cols, type, width] :
       {Shape{is_gpu ? 9000 : 100, 400, kUsedColumns, DataType::bfloat16, 136},
        Shape{300, 20'000, kUsedColumns, DataType::float32, 8},
        Shape{300, 600, std::int64_t{1} << 20, DataType::float16, 136}}) {
    SCOPED_TRACE(longest);
    Random random(4);
    Indices lengths = uniform_lengths(rows, 0, 40, random);
    for (std::int64_t row = 0; row < rows; row += 97) lengths[row] = random.between(longest / 4, longest);
    const Graph a(with_row_lengths(lengths, kUsedColumns, Order::scrambled, random), random);
    CsrPattern plain = a.view;
    plain.plan = nullptr;
    plain.cols = cols;
    const OwnedPattern planned = planned_pattern(context(), plain);
    EXPECT_EQ(planned.view.plan != nullptr, is_gpu);
    EXPECT_TRUE(all_results(planned.view, kUsedColumns, type, width) ==
                all_results(plain, kUsedColumns, type, width));
  }
}

}  // namespace
}  // namespace gossamer::test
