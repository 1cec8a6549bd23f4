#include <algorithm>

#include "indexing/operands.hpp"

namespace gossamer::test {
namespace {

template <class I>
class Indexing : public testing::Test {};
TYPED_TEST_SUITE(Indexing, IndexTypes);

HostCsr naive_submatrix(const HostCsr& a, const Indices& rows, const Indices& columns) {
  std::multimap<std::int64_t, std::int64_t> places;
  for (std::int64_t j = 0; j < std::ssize(columns); ++j) places.emplace(columns[j], j);
  HostCsr result{0, std::ssize(columns)};
  for (const std::int64_t row : rows) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      for (auto [place, end] = places.equal_range(a.columns[k]); place != end; ++place) {
        result.columns.push_back(place->second);
        result.values.push_back(a.values[k]);
      }
    }
    result.end_row();
  }
  return result;
}

HostCsr naive_filter(const HostCsr& a, const std::function<bool(std::int64_t, std::int64_t)>& keeps) {
  HostCsr result{0, a.cols};
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (!keeps(row, k)) continue;
      result.columns.push_back(a.columns[k]);
      result.values.push_back(a.values[k]);
    }
    result.end_row();
  }
  return result;
}

TYPED_TEST(Indexing, SubmatrixOfEveryKindOfSubscript) {
  Random random(1);
  for (const auto& [name, a, form] : samples(Order::scrambled)) {
    const DeviceCsr<TypeParam> device(a, form);
    for (int kinds = 0; kinds < kChoiceKinds * kChoiceKinds; ++kinds) {
      SCOPED_TRACE(name + ", kinds " + std::to_string(kinds));
      const Choice rows = choose(a.rows, kinds / kChoiceKinds, random);
      const Choice columns = choose(a.cols, kinds % kChoiceKinds, random);
      expect_same_entries(
          read_back(submatrix(context(), device.view, rows.subscript, columns.subscript).view()),
          naive_submatrix(a, rows.indices, columns.indices));
    }
  }
}

TYPED_TEST(Indexing, SubmatrixOfManyTilesAndTasks) {
  Random random(2);
  HostCsr a = with_row_lengths(joined({power_law_lengths(3000, 3000, random), {130000}, Indices(5000, 0)}),
                               500, Order::scrambled, random);
  a.values.clear();
  for (std::int64_t k = 0; k < a.nnz(); ++k) a.values.emplace_back(static_cast<double>(k % 251));
  const DeviceCsr<TypeParam> device(a, {4, 1});
  for (const auto& [row_kind, column_kind] : {std::pair(0, 4), {0, 7}, {3, 1}}) {
    const Choice rows = choose(a.rows, row_kind, random);
    const Choice columns = choose(a.cols, column_kind, random);
    expect_same_entries(
        read_back(submatrix(context(), device.view, rows.subscript, columns.subscript).view()),
        naive_submatrix(a, rows.indices, columns.indices));
  }
}

TYPED_TEST(Indexing, ColumnsOfAVeryWideMatrixTakeNoTable) {
  const HostCsr a{2, 2'000'000'000, {0, 2, 3}, {7, 1'999'999'999, 8}, {1, 2, 3}};
  const DeviceCsr<TypeParam> device(a, {4, 0});
  const Choice columns = listed({1'999'999'999, 8, 9, 8});
  context().reset_peak_memory();
  expect_same_entries(
      read_back(submatrix(context(), device.view, Subscript::all(), columns.subscript).view()),
      {2, 4, {0, 1, 3}, {0, 1, 3}, {2, 3, 3}});
  EXPECT_LT(context().memory_use().peak, 1U << 20);
}

TYPED_TEST(Indexing, RefusesSubscriptsThatDoNotFit) {
  const DeviceCsr<TypeParam> device({2, 3, {0, 1, 1}, {2}, {1}}, {4, 0});
  const Choice past = listed({0, 2});
  const Choice before = listed({-3});
  const Choice wrapping = listed({std::int64_t{1} << 32});
  Random random(3);
  const Choice long_mask = choose(3, kChoiceKinds - 1, random);
  for (const Subscript& rows :
       {past.subscript, before.subscript, wrapping.subscript, long_mask.subscript, Subscript::at(2),
        Subscript::at(-3), Subscript::range(0, 3), Subscript::range(1, -2, -1)}) {
    EXPECT_THROW(submatrix(context(), device.view, rows, Subscript::all()), OutOfRange);
  }
  EXPECT_THROW(values_at(context(), device.view, Subscript::all(), Subscript::all()), OutOfRange);
  EXPECT_THROW(Subscript::range(0, 1, 0), InvalidArgument);
  EXPECT_THROW(reshape(context(), device.view, 2, 2, Layout::row_major, Layout::row_major), InvalidArgument);
  EXPECT_THROW(resize(context(), device.view, -1, 2), InvalidArgument);
}

TYPED_TEST(Indexing, ValuesAtPairs) {
  Random random(4);
  for (const auto& [name, a, form] : samples(Order::sorted)) {
    if (a.rows == 0) continue;
    SCOPED_TRACE(name);
    const DeviceCsr<TypeParam> device(a, form);
    CellMap cells = cells_of(a);
    const Choice rows = choose(a.rows, 4, random);
    const Choice columns = choose(a.cols, 4, random);
    Numbers pairs;
    Numbers last_column;
    for (std::size_t k = 0; k < rows.indices.size(); ++k) {
      pairs.push_back(cells[{rows.indices[k], columns.indices[k]}]);
      last_column.push_back(cells[{rows.indices[k], a.cols - 1}]);
    }
    const auto read = [&](const Subscript& j) {
      const UntypedArray values = values_at(context(), device.view, rows.subscript, j);
      return read_values(values.data(), values.type().size, values.size());
    };
    EXPECT_EQ(read(columns.subscript), pairs);
    EXPECT_EQ(read(Subscript::at(-1)), last_column);
  }
}

TYPED_TEST(Indexing, TrianglesAndFlaggedEntries) {
  for (const Sample& sample : samples(Order::scrambled)) {
    SCOPED_TRACE(sample.name);
    const HostCsr& a = sample.a;
    const DeviceCsr<TypeParam> device(a, sample.form);
    for (const std::int64_t k : Indices{INT64_MIN, -2, 0, 1, INT64_MAX}) {
      expect_same_entries(read_back(tril(context(), device.view, k).view()),
                          naive_filter(a, [&](auto row, auto entry) { return a.columns[entry] - row <= k; }));
      expect_same_entries(read_back(triu(context(), device.view, k).view()),
                          naive_filter(a, [&](auto row, auto entry) { return a.columns[entry] - row >= k; }));
    }
    std::vector<std::uint8_t> flags;
    for (const Number& value : a.values) flags.push_back(value.real() > 100 ? 1 : 0);
    const Array<std::uint8_t> keep(context(), flags);
    expect_same_entries(read_back(select_entries(context(), device.view,
                                                 {reinterpret_cast<const bool*>(keep.data()), a.nnz()})
                                      .view()),
                        naive_filter(a, [&](auto, auto entry) { return flags[entry] != 0; }));
  }
}

TYPED_TEST(Indexing, ShapesAndFormsKeepEveryCell) {
  for (const auto& [name, a, form] : samples(Order::scrambled)) {
    SCOPED_TRACE(name);
    const DeviceCsr<TypeParam> device(a, form);
    const CellMap cells = cells_of(a);
    CellMap transposed;
    CellMap row_by_row;
    CellMap cropped;
    for (const auto& [cell, value] : cells) {
      const std::int64_t number = cell.first * a.cols + cell.second;
      transposed[{cell.second, cell.first}] = value;
      row_by_row[{number / a.rows, number % a.rows}] = value;
      if (cell.second < a.cols / 2) cropped[cell] = value;
    }
    const auto reshaped = [&](std::int64_t rows, std::int64_t cols, Layout to) {
      return cells_of(read_back(reshape(context(), device.view, rows, cols, Layout::row_major, to).view()));
    };
    EXPECT_EQ(cells_of(read_back(transpose(context(), device.view).view())), transposed);
    EXPECT_EQ(reshaped(a.cols, a.rows, Layout::row_major), row_by_row);
    EXPECT_EQ(reshaped(a.cols, a.rows, Layout::column_major), transposed);
    const HostCsr resized = read_back(resize(context(), device.view, a.rows + 2, a.cols / 2).view());
    EXPECT_EQ(resized.offsets.size(), a.offsets.size() + 2);
    EXPECT_EQ(cells_of(resized), cropped);
    const HostCsr canonical = from_cells(a.rows, a.cols, cells);
    EXPECT_EQ(is_canonical(context(), device.view), canonical.columns == a.columns);
    if (form.size == 1)
      expect_same_entries(read_back(sum_duplicates(context(), device.view).view()), canonical);
  }
}

TYPED_TEST(Indexing, CoordinatesInAnyOrderKeepTheirOrderInARow) {
  Random random(9);
  std::vector<Sample> cases = samples(Order::scrambled);
  HostCsr large = with_row_lengths(power_law_lengths(20000, 2000, random), 99, Order::scrambled, random);
  for (std::int64_t k = 0; k < large.nnz(); ++k) large.values.emplace_back(static_cast<double>(k % 251));
  cases.push_back({"many buckets", large, {1, 1}});
  for (const auto& [name, a, form] : cases) {
    for (const bool shuffled : {false, true}) {
      SCOPED_TRACE(name);
      Indices rows;
      for (std::int64_t row = 0; row < a.rows; ++row) rows.insert(rows.end(), a.length(row), row);
      if (shuffled) random.shuffle(rows);
      HostCsr given{1, a.cols, {0, a.nnz()}};
      Indices next = a.offsets;
      for (std::int64_t& row : rows) {
        given.columns.push_back(a.columns[next[row]]);
        given.values.push_back(a.values[next[row]++]);
        row += form.base;
      }
      const DeviceCsr<TypeParam> entries(given, form);
      const Array<TypeParam> device_rows(context(), converted<TypeParam>(rows));
      const UntypedCooView<TypeParam> coo{a.rows,
                                          a.cols,
                                          a.nnz(),
                                          device_rows.data(),
                                          entries.view.column_indices,
                                          entries.view.values,
                                          form.type(),
                                          form.base};
      expect_same_entries(read_back(from_coo(context(), coo).view()), a);
    }
  }
}

TYPED_TEST(Indexing, CanonicalMatricesBecomeDense) {
  for (const auto& [name, a, form] : samples(Order::sorted)) {
    if (a.rows > 100) continue;
    SCOPED_TRACE(name);
    const DeviceCsr<TypeParam> device(a, form);
    EXPECT_TRUE(is_canonical(context(), device.view));
    Numbers expected(a.rows * a.cols);
    DeviceValues dense(Numbers(expected.size(), 9), form);
    for (const auto& [cell, value] : cells_of(a)) expected[cell.second * a.rows + cell.first] = value;
    to_dense(context(), device.view, dense.data(), Layout::column_major);
    EXPECT_EQ(read_values(dense.data(), form.size, a.rows * a.cols), expected);
  }
}

TEST(IsCanonical, FindsOneFaultAnywhereInALongPattern) {
  constexpr int kRows = 9000;
  constexpr int kColumns = 8;
  for (const int base : {0, 1}) {
    std::vector<int> offsets{base};
    std::vector<int> columns;
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < row % kColumns; ++column) columns.push_back(base + column);
      offsets.push_back(base + static_cast<int>(columns.size()));
    }
    const Array<float> values(context(), std::ssize(columns));
    const auto check = [&](const std::vector<int>& ends, const std::vector<int>& indices) {
      const Array<int> i(context(), ends);
      const Array<int> j(context(), indices);
      return is_canonical(context(), untyped(CsrView<float, int>{kRows, kColumns, j.size(), i.data(),
                                                                 j.data(), values.data(), base}));
    };
    const auto changed = [](std::vector<int> list, int place, int value) {
      list.at(place) = value;
      return list;
    };
    EXPECT_TRUE(check(offsets, columns));
    for (const int row : {2, 1175, 4103, kRows - 1}) {
      const int last = offsets.at(row + 1) - base - 1;
      EXPECT_FALSE(check(offsets, changed(columns, last, columns.at(last - 1))));
      for (const int bad : {base - 1, base + kColumns, INT32_MIN})
        EXPECT_THROW(check(offsets, changed(columns, last, bad)), InvalidArgument);
      for (const int bad : {INT32_MIN, INT32_MAX})
        EXPECT_THROW(check(changed(offsets, row + 1, bad), columns), InvalidArgument);
    }
  }
}

}  // namespace
}  // namespace gossamer::test
