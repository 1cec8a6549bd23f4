// from_coo, to_coo, sum_duplicates, count_blocks, and to_dense into the caller's matrix.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "expect.hpp"
#include "gossamer/gossamer.hpp"
#include "support/differences.hpp"
#include "support/fixtures.hpp"
#include "support/generators.hpp"
#include "support/reference.hpp"

namespace gossamer::test {
namespace {

/// Calls `check(value, index, field, matrix, random)` on unsorted matrices with duplicates, empty ones
/// included.
template <class Check>
void for_random_matrices(const Check& check) {
  for (int seed = 0; seed < 40 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::int64_t cols = seed % 10 == 0 ? 0 : random.between(1, 300);
    const std::int64_t rows = seed % 7 == 0 ? 0 : random.between(1, 200);
    const Indices lengths = uniform_lengths(rows, 0, cols == 0 ? 0 : random.pick({1, 9, 500}), random);
    const HostCsr pattern = with_row_lengths(lengths, cols, Order::scrambled, random);
    const Field real{.single = true};
    const Field complex{.complex = true};
    check(float{}, std::int32_t{}, real, with_values(pattern, real, Values::fractions, random), random);
    check(std::complex<double>{}, std::int64_t{}, complex,
          with_values(pattern, complex, Values::fractions, random), random);
  }
}

Indices rows_of_entries(const HostCsr& a) {
  Indices rows;
  for (std::int64_t row = 0; row < a.rows; ++row) rows.insert(rows.end(), a.length(row), row);
  return rows;
}

HostCsr summed(Field field, const HostCsr& a) {
  HostCsr identity{0, a.rows, {0}, {}, Numbers(a.rows, 1)};
  for (std::int64_t row = 0; row < a.rows; ++row, identity.end_row()) identity.columns.push_back(row);
  return reference::multiply(field, identity, a);
}

template <class I>
Indices on_host(const Array<I>& indices) {
  return converted<std::int64_t>(indices.to_vector());
}

/// The matrix that a pattern makes of values in their original order.
template <class I>
HostCsr assembled(const PermutedPattern<I>& pattern, std::int64_t cols, const Numbers& values) {
  HostCsr a{pattern.row_offsets.size() - 1, cols, on_host(pattern.row_offsets),
            on_host(pattern.column_indices)};
  for (const std::int64_t source : on_host(pattern.permutation)) a.values.push_back(values.at(source));
  return a;
}

TEST(Coo, FromCooGroupsByRowAndKeepsTheOrderWithinEach) {
  for_random_matrices([]<class T, class I>(T, I, Field, const HostCsr& a, Random& random) {
    const int base = static_cast<int>(random.between(0, 1));
    const Indices row_of = rows_of_entries(a);
    Indices order(a.nnz());
    std::iota(order.begin(), order.end(), 0);
    if (!random.one_in(3)) random.shuffle(order);
    Indices rows, columns;
    Numbers values;
    for (const std::int64_t k : order) {
      rows.push_back(row_of[k] + base);
      columns.push_back(a.columns[k] + base);
      values.push_back(a.values[k]);
    }
    std::ranges::stable_sort(order, {}, [&](std::int64_t k) { return row_of[k]; });
    HostCsr expected{a.rows, a.cols, a.offsets};
    for (const std::int64_t k : order) {
      expected.columns.push_back(a.columns[k]);
      expected.values.push_back(a.values[k]);
    }

    const Array<I> row_array(context(), converted<I>(rows)), column_array(context(), converted<I>(columns));
    const Array<T> value_array(context(), converted<T>(values));
    CooView<T, I> coo{a.rows, a.cols, a.nnz(), row_array.data(), column_array.data(), value_array.data(),
                      base};
    validate(context(), coo);
    EXPECT_EQ(differences(download(from_coo(context(), coo)), expected), "");
    coo.values = nullptr;
    EXPECT_EQ(differences(assembled(pattern_from_coo(context(), coo), a.cols, values), expected), "");
  });
}

TEST(Transposition, IsStableWithEverySort) {
  Random random(8);
  const auto check = [&]<class T, class I>(T, I, Field field, const HostCsr& pattern) {
    const HostCsr stored = with_values(pattern, field, Values::fractions, random);
    const HostCsr expected = reference::transposed(stored);
    const auto a = upload<T, I>(context(), stored);
    for (const char* sort : {"one_launch", "msd_sort", "radix_sort"}) {
      SCOPED_TRACE(sort);
      const Context where = context().with_kernel(sort);
      EXPECT_EQ(differences(download(to_csr(where, transposed(a))), expected), "");
      EXPECT_EQ(
          differences(assembled(transposed_pattern(where, a.view()), stored.rows, stored.values), expected),
          "");
      if (context().backend() == Backend::cpu) break;
    }
  };
  const Indices lengths =
      joined({Indices(3'000, 0), power_law_lengths(2'000, 3'000, random), Indices(5'000, 0), {9'000, 1, 0}});
  for (const std::int64_t cols : {1, 3, 1'024, 70'001, 1 << 20}) {
    SCOPED_TRACE(cols);
    HostCsr pattern = with_row_lengths(lengths, cols, Order::scrambled, random);
    // A column that fills several tiles.
    for (std::int64_t& column : pattern.columns) column = random.one_in(3) ? cols - 1 : column;
    check(double{}, std::int32_t{}, {}, pattern);
    check(std::complex<double>{}, std::int64_t{}, {.complex = true}, pattern);
  }
}

TEST(Coo, OtherFormsOfAMatrixAgreeWithTheReference) {
  for_random_matrices([]<class T, class I>(T, I, Field field, const HostCsr& stored, Random& random) {
    const auto matrix = upload<T, I>(context(), stored);
    const SparseOperand<T, I> a{matrix.view(), random.one_in(2), random.one_in(2)};
    const HostCsr expected = reference::in_form(stored, a.transposed, a.conjugated);

    const auto coo = to_coo(context(), a);
    EXPECT_EQ(on_host(coo.row_indices), rows_of_entries(expected));
    EXPECT_EQ(differences(download(from_coo(context(), coo.view())), expected), "");
    EXPECT_EQ(differences(assembled(transposed_pattern(context(), matrix.view()), stored.rows, stored.values),
                          reference::transposed(stored)),
              "");

    const HostCsr canonical = summed(field, expected);
    EXPECT_EQ(differences(download(sum_duplicates(context(), a)), canonical), "");

    const BlockShape block{random.between(1, 5), random.between(1, 5)};
    EXPECT_EQ(count_blocks(context(), a, block),
              reference::to_bsr(field, expected, block, Layout::row_major).blocks.nnz());

    // The last column is padding, which must stay as it is.
    const std::int64_t stride = a.cols() + 1;
    std::vector<T> cells(a.rows() * stride, T(7));
    Array<T> dense(context(), cells);
    to_dense(context(), a, row_major_view(dense.data(), a.rows(), a.cols(), stride));
    for (std::int64_t row = 0; row < a.rows(); ++row) {
      std::fill_n(cells.begin() + row * stride, a.cols(), T(0));
      for (std::int64_t k = canonical.offsets[row]; k < canonical.offsets[row + 1]; ++k)
        cells[row * stride + canonical.columns[k]] = converted<T>(canonical.values[k]);
    }
    EXPECT_EQ(dense.to_vector(), cells);
  });
}

TEST(Coo, BadArgumentsAreNamed) {
  const Array<int> rows(context(), std::vector{0, 1}), columns(context(), std::vector{2, 3});
  Array<float> values(context(), std::vector{1.0F, 2.0F});
  const CooView<float> a{2, 3, 2, rows.data(), columns.data(), values.data()};
  EXPECT_EQ(message_of<InvalidArgument>([&] { validate(context(), a); }),
            "A.column_indices[1] is 3, outside 0 to 2");
  EXPECT_EQ(message_of<InvalidArgument>([&] {
              from_coo(context(), CooView<float>{2, 4, 2});
            }),
            "A.row_indices is null");
  EXPECT_THROW(from_coo(context(), CooView<float>{2, 4, 2, rows.data(), columns.data()}), InvalidArgument);
  EXPECT_THROW(from_coo(context(), CooView<float>{.nnz = -1}), InvalidArgument);
  EXPECT_THROW(from_coo(context(), CooView<float>{.base = 2}), InvalidArgument);
  const auto empty = from_coo(context(), CooView<float>{2, 3});
  EXPECT_THROW(count_blocks(context(), empty, {0, 1}), InvalidArgument);
  EXPECT_THROW(to_dense(context(), empty, row_major_view(values.data(), 1, 2)), InvalidArgument);
}

}  // namespace
}  // namespace gossamer::test
