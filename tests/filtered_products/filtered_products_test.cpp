// The masked and the top-k product equal the whole product followed by a filter, bit for bit.
#include "gossamer/filtered_products.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "gossamer/error.hpp"
#include "gossamer/kernel_log.hpp"
#include "gossamer/multiply.hpp"
#include "support/differences.hpp"
#include "support/fixtures.hpp"
#include "support/generators.hpp"
#include "support/reference.hpp"

namespace gossamer::test {
namespace {

constexpr Field kDouble{false, false};

HostCsr random_matrix(const Indices& lengths, std::int64_t cols, Field field, Random& random,
                      Values values = Values::fractions, Order order = Order::sorted) {
  return with_values(with_row_lengths(lengths, cols, order, random), field, values, random);
}

/// `pick(row, entries)` narrows the entries of a row down to those that stay.
template <class Pick>
HostCsr filtered(const HostCsr& whole, const Pick& pick) {
  HostCsr kept{.cols = whole.cols};
  for (std::int64_t row = 0; row < whole.rows; ++row) {
    Indices entries(whole.length(row));
    std::iota(entries.begin(), entries.end(), whole.offsets[row]);
    pick(row, entries);
    for (const std::int64_t entry : entries) {
      kept.columns.push_back(whole.columns[entry]);
      kept.values.push_back(whole.values[entry]);
    }
    kept.end_row();
  }
  return kept;
}

HostCsr within(const HostCsr& whole, const HostCsr& mask) {
  return filtered(whole, [&](std::int64_t row, Indices& entries) {
    const std::set wanted(mask.columns.begin() + mask.offsets[row],
                          mask.columns.begin() + mask.offsets[row + 1]);
    std::erase_if(entries, [&](std::int64_t entry) { return !wanted.contains(whole.columns[entry]); });
  });
}

HostCsr largest(const HostCsr& whole, std::int64_t k) {
  return filtered(whole, [&](std::int64_t, Indices& entries) {
    std::stable_sort(entries.begin(), entries.end(), [&](std::int64_t x, std::int64_t y) {
      return !is_nan(whole.values[y]) && !(whole.values[x].real() <= whole.values[y].real());
    });
    entries.resize(std::min(std::ssize(entries), k));
    std::sort(entries.begin(), entries.end());
  });
}

/// A matrix that is stored as it is, or as its transpose.
template <class T, class I>
struct Stored {
  Stored(const HostCsr& a, bool by_columns)
      : matrix(upload<T, I>(context(), by_columns ? reference::transposed(a) : a)),
        operand{matrix.view(), by_columns} {}

  CsrMatrix<T, I> matrix;
  SparseOperand<T, I> operand;
};

/// The bits of `forms` say which of the three are stored by columns.
template <class T = double, class I = std::int32_t>
void expect_masked(const HostCsr& a, const HostCsr& b, const HostCsr& mask, Field field, int forms = 0) {
  const HostCsr expected = within(reference::multiply(field, a, b), mask);
  const Stored<T, I> left(a, (forms & 1) != 0);
  const Stored<T, I> right(b, (forms & 2) != 0);
  const Stored<float, I> cells(mask, (forms & 4) != 0);
  for (const char* kernel : {"masked_rows", "masked_dots"}) {
    const auto c = multiply_masked(context().with_kernel(kernel), left.operand, right.operand, cells.operand);
    EXPECT_EQ(differences(download(c), expected), "") << kernel << ", forms " << forms;
  }
}

template <class T = double, class I = std::int32_t>
void expect_top(const HostCsr& a, const HostCsr& b, const Indices& ks, Field field, int forms = 0) {
  const HostCsr whole = reference::multiply(field, a, b);
  const Stored<T, I> left(a, (forms & 1) != 0);
  const Stored<T, I> right(b, (forms & 2) != 0);
  for (const std::int64_t k : ks) {
    EXPECT_EQ(
        differences(download(multiply_top_k(context(), left.operand, right.operand, k)), largest(whole, k)),
        "")
        << "k = " << k << ", forms " << forms;
  }
}

TEST(FilteredProducts, HoldForRandomShapesInEveryForm) {
  Random random(1);
  for (int round = 0; round < 32; ++round) {
    const std::int64_t rows = random.between(0, 20);
    const std::int64_t inner = random.between(1, 70);
    const std::int64_t cols = random.between(1, 90);
    const Field field{round % 4 < 2, round >= 24};
    const Values values = random.pick({Values::whole, Values::fractions});
    const HostCsr a = random_matrix(uniform_lengths(rows, 0, random.between(0, inner), random), inner, field,
                                    random, values);
    const HostCsr b = random_matrix(uniform_lengths(inner, 0, random.between(0, cols), random), cols, field,
                                    random, values);
    const HostCsr mask = random_matrix(uniform_lengths(rows, 0, cols / 2, random), cols, field, random,
                                       Values::whole, random.pick({Order::sorted, Order::scrambled}));
    const auto forms = static_cast<int>(random.between(0, 7));
    if (field.complex && field.single) {
      expect_masked<std::complex<float>, std::int64_t>(a, b, mask, field, forms);
    } else if (field.complex) {
      expect_masked<std::complex<double>>(a, b, mask, field, forms);
    } else if (field.single) {
      expect_masked<float, std::int64_t>(a, b, mask, field, forms);
      expect_top<float, std::int64_t>(a, b, {0, 1, 10, 40}, field, forms);
    } else {
      expect_masked(a, b, mask, field, forms);
      expect_top(a, b, {3, INT64_MAX}, field, forms);
    }
  }
}

TEST(FilteredProducts, SumDuplicatesInUnsortedRows) {
  Random random(2);
  const auto scrambled = [&] {
    return random_matrix(uniform_lengths(30, 0, 40, random), 30, kDouble, random, Values::whole,
                         Order::scrambled);
  };
  for (const int forms : {0, 7}) {
    const HostCsr a = scrambled();
    const HostCsr b = scrambled();
    expect_masked(a, b, scrambled(), kDouble, forms);
    expect_top(a, b, {4}, kDouble, forms);
  }
}

TEST(FilteredProducts, HoldForSkewedRows) {
  Random random(3);
  constexpr Field kFloat{true, false};
  for (const std::int64_t cols : {3'000, 40'000}) {
    const HostCsr a =
        random_matrix(joined({{200, 0, 70}, uniform_lengths(6, 0, 8, random)}), 200, kFloat, random);
    const HostCsr b =
        random_matrix(joined({{2'500, 900}, uniform_lengths(198, 0, 120, random)}), cols, kFloat, random);
    const HostCsr mask = random_matrix({2'000, 5, 3, 2'900, 300, 0, 40, 257, 256}, cols, kFloat, random);
    expect_masked<float>(a, b, mask, kFloat);
    expect_top<float>(a, b, {1, 10, 128, 129, 300}, kFloat);
    expect_top(a, b, {33, 5'000}, kDouble);
  }
}

TEST(TopKProduct, TakesALongRowWithOneTermForEachEntry) {
  Random random(4);
  constexpr std::int64_t kLength = 24'000;
  const HostCsr a = random_matrix({3, kLength}, kLength, kDouble, random);
  expect_top(a, random_matrix(Indices(kLength, 1), 2 * kLength, kDouble, random), {7}, kDouble);
}

// On a GPU these rows go to every kind of table, and some are split. Whole values tie.
TEST(TopKProduct, TakesRowsOfEverySize) {
  Random random(10);
  for (const auto& [cols, values] :
       {std::pair{9'000, Values::whole}, std::pair{150'000, Values::fractions}}) {
    const HostCsr a = random_matrix({2, 9, 30, 120, 0, 400, 5}, 400, kDouble, random, values);
    const HostCsr b = random_matrix(uniform_lengths(400, 60, 200, random), cols, kDouble, random, values);
    expect_top(a, b, {3, 40, 200, 100'000}, kDouble);
  }
}

// The terms crowd into a few windows of a GPU, leave many empty, and are thinly spread over the others.
TEST(TopKProduct, TakesColumnsOfUnevenDensity) {
  Random random(12);
  HostCsr b = random_matrix(uniform_lengths(60, 100, 300, random), 6'000, kDouble, random, Values::whole);
  for (std::int64_t& column : b.columns)
    column += std::max<std::int64_t>(column - 4'000, 0) * 20 + (column > 5'000 ? 40'000 : 0);
  b.cols = 90'000;
  const HostCsr a = random_matrix(uniform_lengths(40, 5, 20, random), 60, kDouble, random, Values::whole);
  expect_top(a, b, {1, 10, 70, 100'000}, kDouble);
  expect_top<float, std::int64_t>(a, b, {10}, {true, false});
}

TEST(TopKProduct, AddsEqualRowsInOrder) {
  Random random(11);
  const HostCsr distinct = random_matrix(uniform_lengths(20, 10, 90, random), 5'000, kDouble, random);
  HostCsr b{.cols = distinct.cols};
  for (std::int64_t row = 0; row < distinct.rows; ++row) {
    for (std::int64_t copies = random.between(1, 5); copies > 0; --copies) {
      b.columns.insert(b.columns.end(), distinct.columns.begin() + distinct.offsets[row],
                       distinct.columns.begin() + distinct.offsets[row + 1]);
      b.end_row();
    }
  }
  expect_top(random_matrix(uniform_lengths(30, b.rows / 3, b.rows, random), b.rows, kDouble, random),
             with_values(b, kDouble, Values::fractions, random), {10, 5'000}, kDouble);
}

// On the CPU, neighbouring rows that share columns are summed in the lanes of a vector. Those of the widest B
// outgrow it.
TEST(TopKProduct, TakesRowsThatShareColumns) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  Random random(13);
  const Indices lengths = joined({uniform_lengths(21, 8, 12, random), uniform_lengths(20, 0, 2, random),
                                  uniform_lengths(40, 6, 12, random)});
  for (const auto& [rows, cols] : {std::pair{81, 40}, std::pair{81, 500}, std::pair{5, 22'000}}) {
    HostCsr a = random_matrix({lengths.begin(), lengths.begin() + rows}, 12, kDouble, random, Values::whole);
    HostCsr b =
        random_matrix(uniform_lengths(12, cols / 8, cols / 6, random), cols, kDouble, random, Values::whole);
    for (const double special : {kInf, -kInf, 0.0, -0.0}) {
      a.values[random.between(0, a.nnz() - 1)] = special;
      b.values[random.between(0, b.nnz() - 1)] = special;
    }
    const auto check = [&]<class T, class I>(T, I) {
      const auto left = upload<T, I>(context(), a);
      const auto right = upload<T, I>(context(), b);
      // The reference multiplies complex numbers, which makes NaN of infinities.
      const HostCsr whole = download(multiply(context(), left, right));
      for (const std::int64_t k : {1, 10, 33})
        EXPECT_EQ(differences(download(multiply_top_k(context(), left, right, k, {.canonical = true})),
                              largest(whole, k)),
                  "")
            << k;
    };
    check(double{}, std::int32_t{});
    check(float{}, std::int64_t{});
  }
}

TEST(TopKProduct, TakesColumnsThatCrowdTogether) {
  Random random(5);
  HostCsr b = random_matrix(Indices(12, 150), 2'000, kDouble, random);
  b.cols = 60'000;
  b.columns.back() = b.cols - 1;
  expect_top(random_matrix({12, 1, 12}, 12, kDouble, random), b, {10}, kDouble);
}

TEST(TopKProduct, KeepsManyEntriesOfRowsWithManyMoreTerms) {
  Random random(9);
  const HostCsr a = random_matrix(Indices(40, 3), 3, kDouble, random);
  expect_top(a, random_matrix(Indices(3, 150), 300, kDouble, random), {100, 290}, kDouble);
}

TEST(TopKProduct, RanksNanFirstAndBreaksTiesByColumn) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr double kInf = std::numeric_limits<double>::infinity();
  const HostCsr a{
      3, 9, {0, 5, 8, 10}, {0, 2, 4, 6, 8, 1, 3, 5, 0, 7}, {2, kInf, -kNan, 2, 2, -1, -kInf, -1, -0.0, -3}};
  const auto columns = [&](std::int64_t k) {
    return download(top_k(context(), upload<double>(context(), a), k)).columns;
  };
  EXPECT_EQ(columns(1), (Indices{4, 1, 0}));
  EXPECT_EQ(columns(2), (Indices{2, 4, 1, 5, 0, 7}));
  EXPECT_EQ(columns(4), (Indices{0, 2, 4, 6, 1, 3, 5, 0, 7}));
}

TEST(FilteredProducts, TakeIndicesFromOneAndConjugates) {
  using Z = std::complex<double>;
  const Array offsets(context(), std::vector{1, 3, 4});
  const Array columns(context(), std::vector{1, 2, 1});
  const Array values(context(), std::vector{Z(0, 1), Z(2), Z(3)});
  const CsrView<Z> a{2, 2, 3, offsets.data(), columns.data(), values.data(), 1};
  const HostCsr expected{2, 2, {0, 2, 3}, {0, 1, 0}, {5, Z(0, 3), Z(0, -3)}};
  EXPECT_EQ(differences(download(multiply_masked(context(), a, adjoint(a), a)), expected), "");
  const Array reals(context(), std::vector{1.0, 2.0, 3.0});
  const CsrView<double> b{2, 2, 3, offsets.data(), columns.data(), reals.data(), 1};
  EXPECT_EQ(differences(download(multiply_top_k(context(), b, b, 1)), {2, 2, {0, 1, 2}, {0, 1}, {7, 6}}), "");
}

TEST(FilteredProducts, NeedNoMemoryForAVastDimension) {
  Random random(6);
  const HostCsr a = random_matrix(Indices(6, 4), 6, kDouble, random);
  const HostCsr narrow = random_matrix(Indices(6, 5), 12, kDouble, random);
  const HostCsr wide = with_column_spacing(narrow, std::int64_t{1} << 36);
  const auto left = upload<double, std::int64_t>(context(), a);
  const auto right = upload<double, std::int64_t>(context(), wide);
  const auto spaced = [](const HostCsr& c) { return with_column_spacing(c, std::int64_t{1} << 36); };
  const HostCsr product = reference::multiply(kDouble, a, narrow);
  const HostCsr gram = reference::multiply(kDouble, narrow, reference::transposed(narrow));
  EXPECT_EQ(differences(download(multiply_top_k(context(), left, right, 2)), spaced(largest(product, 2))),
            "");
  EXPECT_EQ(differences(download(multiply_top_k(context(), right, transposed(right), 2)), largest(gram, 2)),
            "");
  for (const char* kernel : {"masked_rows", "masked_dots"}) {
    const Context forced = context().with_kernel(kernel);
    EXPECT_EQ(
        differences(download(multiply_masked(forced, left, right, right)), spaced(within(product, narrow))),
        "");
    EXPECT_EQ(differences(download(multiply_masked(forced, right, transposed(right), left)), within(gram, a)),
              "");
  }
}

TEST(FilteredProducts, NeverHoldTheWholeProduct) {
  constexpr std::int64_t kSize = 600;
  Random random(7);
  const auto column = upload<double>(context(), random_matrix(Indices(kSize, 1), 1, kDouble, random));
  const auto mask = upload<double>(context(), random_matrix(Indices(kSize, 2), kSize, kDouble, random));
  context().reset_peak_memory();
  const std::size_t before = context().memory_use().current;
  const KernelLog log;
  EXPECT_EQ(multiply_masked(context(), column, transposed(column), mask).nnz(), 2 * kSize);
  EXPECT_NE(log.text().find("masked_dots"), std::string::npos) << log.text();
  EXPECT_EQ(multiply_top_k(context(), column, transposed(column), 2).nnz(), 2 * kSize);
  EXPECT_LT(context().memory_use().peak - before, kSize * kSize * sizeof(double) / 10);
}

TEST(FilteredProducts, RefuseWhatDoesNotFit) {
  Random random(8);
  const auto a = upload<double>(context(), random_matrix({1, 2}, 3, kDouble, random));
  EXPECT_THROW(multiply_masked(context(), a, a, a), InvalidArgument);
  EXPECT_THROW(multiply_masked(context(), a, transposed(a), a), InvalidArgument);
  EXPECT_THROW(multiply_top_k(context(), a, a, 1), InvalidArgument);
  EXPECT_THROW(multiply_top_k(context(), a, transposed(a), -1), InvalidArgument);
}

}  // namespace
}  // namespace gossamer::test
