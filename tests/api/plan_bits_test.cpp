// Whatever a plan finds in a matrix, its products have the bits of the plain call.
#include <gmock/gmock.h>

#include <bit>
#include <limits>

#include "dense_product.hpp"
#include "expect.hpp"
#include "gossamer/multiply.hpp"
#include "support/differences.hpp"
#include "support/fixtures.hpp"

namespace gossamer::test {
namespace {

using testing::HasSubstr;

bool on_gpu() {
  return context().backend() == Backend::cuda;
}

/// Bands of every length up to 40, so that neighbouring rows are shifts of each other.
Specimen bands() {
  constexpr std::int64_t kRowsPerLength = 21;
  HostCsr pattern{.rows = 41 * kRowsPerLength, .cols = 41 * kRowsPerLength + 120};
  for (std::int64_t row = 0; row < pattern.rows; ++row) {
    for (std::int64_t k = 0; k < row / kRowsPerLength; ++k) pattern.columns.push_back(row + 3 * k);
    pattern.offsets.push_back(std::ssize(pattern.columns));
  }
  return {"bands", pattern};
}

/// In a part of the matrix, the columns are too scattered for 16 bits.
Specimen partly_wide() {
  constexpr std::int64_t kRows = 40'000;
  HostCsr pattern{.rows = kRows, .cols = 3 * kRows};
  for (std::int64_t row = 0; row < kRows; ++row) {
    for (const std::int64_t k : {2, 0, 1}) pattern.columns.push_back(3 * (kRows - 1 - row) + k);
    if (row < kRows / 4 && row % 3 == 0) pattern.columns.push_back(row * 7919 % pattern.cols);
    pattern.offsets.push_back(std::ssize(pattern.columns));
  }
  return {"partly wide", pattern};
}

/// Sorted rows that are too wide for 16 bits. The gaps between their columns lie on both sides of that limit.
Specimen wide_and_sorted() {
  Random random(9);
  HostCsr pattern{.cols = 400'000};
  for (std::int64_t row = 0; row < 2'500; ++row) {
    const std::int64_t length = row % 40 == 0 ? random.between(60, 200) : row / 100;
    std::int64_t column = 0;
    for (std::int64_t k = 0; k < length; ++k) {
      const bool leaps = k == 3 || k == 8 || k == 16;
      column += leaps ? random.pick({65'534, 65'535, 65'536, 80'000}) : random.between(1, row % 3 * 300 + 1);
      pattern.columns.push_back(column);
    }
    pattern.end_row();
  }
  return {"wide and sorted", pattern};
}

/// Runs of up to seven rows with the same columns, but for a few rows that differ in one in the middle.
Specimen nodes_with_several_unknowns() {
  Random random(5);
  HostCsr pattern{.cols = 9'000};
  for (std::int64_t node = 0; node < 900; ++node) {
    std::vector<std::int64_t> columns(node % 150 == 9 ? random.between(400, 1'300) : random.between(0, 70));
    for (std::int64_t& column : columns) column = random.between(0, pattern.cols - 1);
    for (std::int64_t unknown = random.between(1, 7); unknown > 0; --unknown) {
      if (columns.size() > 2 && random.one_in(20)) columns[columns.size() / 2] = node;
      pattern.columns.insert(pattern.columns.end(), columns.begin(), columns.end());
      pattern.end_row();
    }
  }
  return {"nodes with several unknowns", pattern};
}

/// Nodes whose unknowns have the same columns, which come in runs of this length.
Specimen mesh_with_runs(std::int64_t run) {
  Random random(run);
  HostCsr pattern{.cols = 80'000};
  for (std::int64_t node = 0; node < 500; ++node) {
    std::vector<std::int64_t> columns;
    for (std::int64_t left = node % 50 == 9 ? 256 / run : random.between(2, 12); left > 0; --left) {
      const std::int64_t first = random.between(0, node < 250 ? 300 : pattern.cols - run);
      for (std::int64_t k = 0; k < run; ++k) columns.push_back(first + k);
    }
    for (std::int64_t unknown = node % 5 == 0 ? 11 : node % 3 + 1; unknown > 0; --unknown) {
      pattern.columns.insert(pattern.columns.end(), columns.begin(), columns.end());
      pattern.end_row();
    }
  }
  return {"mesh with runs", pattern};
}

std::vector<Specimen> patterns() {
  std::vector<Specimen> all = specimens(Size::small);
  all.insert(all.end(), {bands(),
                         partly_wide(),
                         wide_and_sorted(),
                         nodes_with_several_unknowns(),
                         mesh_with_runs(1),
                         mesh_with_runs(3),
                         mesh_with_runs(4),
                         {"stencil", stencil(20, 15, 10, true)}});
  return all;
}

/// Communities whose members are spread over the rows, with a few empty rows and a few long ones.
HostCsr communities(Random& random) {
  constexpr std::int64_t kRows = 140'000;
  constexpr std::int64_t kCommunities = 2'000;
  HostCsr a{.cols = kRows};
  for (std::int64_t row = 0; row < kRows; ++row) {
    const std::int64_t length = row % 50'000 == 7 ? 9'000 : row % 97 == 0 ? 0 : random.between(6, 26);
    for (std::int64_t k = 0; k < length; ++k) {
      const std::int64_t any = random.between(0, kRows - 1);
      a.columns.push_back(random.one_in(10) ? any : any - any % kCommunities + row % kCommunities);
    }
    a.end_row();
  }
  return a;
}

template <class T, class Operand>
Numbers product_of(const Context& where, const Operand& a, const DenseMatrix<T>& b) {
  DenseMatrix<T> c(where, a.rows(), b.cols());
  multiply(where, a, b, c);
  return converted<Number>(c.values().to_vector());
}

void expect_plans_to_keep_bits(std::int64_t width, std::string_view plain, std::string_view planned) {
  Random random(1);
  for (const Specimen& a : patterns()) {
    for (const Route route : {Route::plan, Route::constant_plan}) {
      const Types types = random_types(random);
      DenseProduct product = random_product(a, types, Values::fractions, width, random);
      product.form.transposed = false;
      product.b.arrangement = product.c.arrangement = Arrangement::row_major;
      product.setup.context = product.setup.context.with_kernel(plain);
      const Numbers direct = product.result();
      product.route = route;
      // There is no cached_x format for complex values.
      if (planned != "cached_x" || !types.field.complex)
        product.setup.context = context().with_kernel(planned);
      expect_no_faults([&] { return product.describe(); },
                       [&] { return bit_differences(product.result(), direct); });
    }
  }
}

TEST(PlanBits, AreThoseOfThePlainCallWithAVector) {
  if (!on_gpu()) return expect_plans_to_keep_bits(1, "row_split", "sell");
  expect_plans_to_keep_bits(1, "row_split", "row_split");
  expect_plans_to_keep_bits(1, "merge_path", "merge_path");
  expect_plans_to_keep_bits(1, "merge_path", "cached_x");
}

TEST(PlanBits, AreThoseOfThePlainCallWithAMatrix) {
  expect_plans_to_keep_bits(36, "row_groups", "row_groups");
}

TEST(Supernodes, GiveRightProductsAtEveryWidth) {
  Random random(6);
  const Specimen a = nodes_with_several_unknowns();
  for (const std::int64_t width : {24, 33, 64, 72, 200}) {
    for (const Route route : {Route::direct, Route::plan}) {
      DenseProduct product = random_product(a, random_types(random), Values::whole, width, random);
      product.form.transposed = false;
      product.route = route;
      product.setup.context = product.setup.context.with_kernel("row_groups");
      expect_right(product);
    }
  }
}

template <class T>
void expect_few_values_to_keep_bits(HostCsr host, const Numbers& choices) {
  Random random(2);
  host.values.resize(host.columns.size());
  for (std::size_t k = 0; k < host.values.size(); ++k) host.values[k] = choices[k * 7919 % choices.size()];
  const auto a = upload<T>(context(), host);
  const DenseMatrix<T> x(
      host.cols, 1, Array(context(), converted<T>(random_values(host.cols, {}, Values::fractions, random))));
  const Numbers plain = product_of(context().with_kernel("merge_path"), a, x);
  for (const char* kernel : {"cached_x", "merge_path"}) {
    const Context where = context().with_kernel(kernel);
    const Numbers planned = product_of(where, plan(where, a, {.constant_values = true}), x);
    Faults faults;
    for (std::size_t k = 0; k < plain.size(); ++k) {
      if (!matches(planned[k], plain[k]))
        faults.add([&] { return to_text(planned[k]) + " for " + to_text(plain[k]); });
    }
    EXPECT_EQ(faults.text(), "") << choices.size() << " values, " << kernel;
  }
}

TEST(PlanBits, AreKeptWhereValuesAreFew) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto all_ones = std::bit_cast<double>(~std::uint64_t{0});
  Random random(3);
  std::vector<Numbers> sets{{-0.3},      {kInfinity},     {all_ones},
                            {0.0, -0.0}, {1.5, all_ones}, {-1, 6.1, -kInfinity}};
  for (const std::int64_t count : {128, 129, 300})
    sets.push_back(random_values(count, {}, Values::fractions, random));
  const HostCsr short_rows =
      with_row_lengths(uniform_lengths(3'000, 0, 8, random), 500, Order::scrambled, random);
  for (const HostCsr& pattern : {assorted_rows().pattern, short_rows, mesh_with_runs(3).pattern}) {
    for (const Numbers& choices : sets) {
      expect_few_values_to_keep_bits<float>(pattern, choices);
      expect_few_values_to_keep_bits<double>(pattern, choices);
    }
  }
}

TEST(Supernodes, KeepAnInfiniteElementOfXToTheRowsThatReadIt) {
  Random random(8);
  const HostCsr host = with_values(mesh_with_runs(3).pattern, {}, Values::fractions, random);
  const auto a = upload<double>(context(), host);
  std::vector<double> cells(host.cols, 0.5);
  std::fill_n(cells.begin(), 4, std::numeric_limits<double>::infinity());
  const DenseMatrix<double> x(host.cols, 1, Array(context(), cells));
  const Numbers y = product_of(context(), plan(context(), a, {.constant_values = true, .width = 1}), x);
  for (std::int64_t row = 0; row < host.rows; ++row) {
    const bool reads_it =
        std::any_of(host.columns.begin() + host.offsets[row], host.columns.begin() + host.offsets[row + 1],
                    [](std::int64_t column) { return column < 4; });
    ASSERT_EQ(std::isfinite(y[row].real()), !reads_it) << "row " << row;
  }
}

TEST(PlanBits, AreKeptWhereSomeColumnsArePopular) {
  Random random(5);
  HostCsr host{.cols = 300'000};
  for (const std::int64_t length : uniform_lengths(30'000, 0, 300, random)) {
    for (std::int64_t k = 0; k < length; ++k)
      host.columns.push_back(random.between(0, random.one_in(on_gpu() ? 3 : 6) ? host.cols - 1 : 5'000) *
                             7919 % host.cols);
    host.end_row();
  }
  const auto a = upload<double>(context(), with_values(host, {}, Values::fractions, random));
  const DenseMatrix<double> x(
      host.cols, 1,
      Array(context(), converted<double>(random_values(host.cols, {}, Values::fractions, random))));
  const auto planned =
      plan(context(), a, {.constant_values = !on_gpu(), .width = 1, .products = on_gpu() ? 0 : 1000});
  EXPECT_THAT(planned.explain(), HasSubstr(on_gpu() ? "popular columns" : "gather the elements of x"));
  EXPECT_EQ(bit_differences(product_of(context(), planned, x), product_of(context(), a, x)), "");
}

template <class T>
void expect_popular_rows_to_keep_bits(HostCsr host, Random& random) {
  const Field field{.single = sizeof(T) == 4};
  const auto a = upload<T>(context(), with_values(std::move(host), field, Values::fractions, random));
  const auto planned = plan(context(), a);
  for (const std::int64_t width : {28, 33, 72}) {
    const DenseMatrix<T> b(
        a.cols(), width,
        Array(context(), converted<T>(random_values(a.cols() * width, field, Values::fractions, random))));
    EXPECT_THAT(planned.explain(width), HasSubstr("popular rows"));
    EXPECT_EQ(bit_differences(product_of(context(), planned, b),
                              product_of(context().with_kernel("row_groups"), a, b), width),
              "");
  }
}

TEST(PlanBits, AreKeptWhereSomeRowsOfBArePopular) {
  if (!on_gpu()) GTEST_SKIP() << "only a GPU's plans look for popular rows";
  Random random(7);
  HostCsr host{.cols = 100'000};
  for (const std::int64_t length : joined({uniform_lengths(60'000, 0, 440, random), {5'000}})) {
    for (std::int64_t k = 0; k < length; ++k)
      host.columns.push_back(random.between(0, random.one_in(3) ? 200 : host.cols - 1) * 7919 % host.cols);
    host.end_row();
  }
  expect_popular_rows_to_keep_bits<float>(host, random);
  expect_popular_rows_to_keep_bits<double>(host, random);
}

TEST(PlanBits, AreKeptWhereRowsSpanManyTilesAtAnyAlignment) {
  Random random(6);
  const Indices lengths =
      joined({lengths_around_powers_of_two(1 << 13), {150'000}, uniform_lengths(40, 3'000, 6'000, random)});
  const HostCsr host =
      with_values(with_row_lengths(lengths, 5'000, Order::scrambled, random), {}, Values::fractions, random);
  const auto a = upload<double>(context(), host);
  const DenseMatrix<double> x(
      host.cols, 1,
      Array(context(), converted<double>(random_values(host.cols, {}, Values::fractions, random))));
  const Context tiles = context().with_kernel("merge_path");
  const Numbers plain = product_of(tiles, a, x);

  std::vector<double> values = converted<double>(host.values);
  values.insert(values.begin(), 0);
  const Array shifted(context(), values);
  SparseOperand<double, int> moved{a.view()};
  moved.stored.values = shifted.data() + 1;
  EXPECT_EQ(bit_differences(product_of(tiles, moved, x), plain), "");
  for (const Context& where : {tiles, context().with_kernel("cached_x")})
    EXPECT_EQ(bit_differences(product_of(where, plan(where, moved), x), plain), "");

  const Array equal(context(), std::vector<double>(host.values.size(), 0.7));
  moved.stored.values = equal.data();
  const Context cached_x = context().with_kernel("cached_x");
  EXPECT_EQ(bit_differences(product_of(cached_x, plan(cached_x, moved, {.constant_values = true}), x),
                            product_of(tiles, moved, x)),
            "");
}

TEST(PlanBits, AreKeptWhereRowsAreClustered) {
  Random random(4);
  const HostCsr host = with_values(communities(random), {}, Values::fractions, random);
  const auto a = upload<double>(context(), host);
  for (const std::int64_t width : {1, 16}) {
    const Numbers cells = random_values(host.cols * width, {}, Values::fractions, random);
    const DenseMatrix<double> b(host.cols, width, Array(context(), converted<double>(cells)));
    const auto planned = plan(context(), a, {.constant_values = true, .width = width, .products = 1000});
    EXPECT_THAT(planned.explain(width), HasSubstr("an order in which rows share"));
    const Numbers clustered = product_of(context(), planned, b);
    const auto brief = plan(context(), a, {.constant_values = true, .width = width, .products = 1});
    EXPECT_EQ(bit_differences(clustered, product_of(context(), brief, b), width), "");
    const Context plain = width > 1 ? context().with_kernel("row_groups") : context();
    EXPECT_EQ(bit_differences(clustered, product_of(plain, a, b), width), "");
  }
}

TEST(PlanBits, AreKeptWhereAWideProductFindsItsOwnOrder) {
  if (!on_gpu()) GTEST_SKIP() << "only a GPU looks for an order without a plan";
  constexpr std::int64_t kWidth = 256;
  Random random(4);
  const auto a = upload<double>(context(), with_values(communities(random), {}, Values::fractions, random));
  std::vector<double> cells(a.cols() * kWidth);
  for (std::size_t k = 0; k < cells.size(); ++k) cells[k] = 1 / static_cast<double>(k % 1009 + 1);
  const DenseMatrix<double> b(a.cols(), kWidth, Array(context(), cells));
  const auto brief = plan(context(), a, {.width = kWidth, .products = 1});
  const auto full = plan(context(), a, {.width = kWidth});
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    const auto product = [&](const Context& where, const auto& operand) {
      DenseMatrix<double> c(where, a.rows(), kWidth, layout);
      multiply(where, operand, b, c);
      return c.values().to_vector();
    };
    EXPECT_THAT(brief.explain(kWidth, layout), HasSubstr("quick_order"));
    const std::vector<double> expected = product(context().with_kernel("row_groups"), a);
    EXPECT_TRUE(product(context(), a) == expected);
    EXPECT_TRUE(product(context(), brief) == expected);
    EXPECT_TRUE(product(context(), full) == expected);
  }
}

}  // namespace
}  // namespace gossamer::test
