#include "io/assemble.hpp"

#include <fmt/core.h>

#include <atomic>
#include <numeric>
#include <span>

#include "base/checks.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "io/byte_source.hpp"

namespace gossamer::io {
namespace {

/// Each thread that deals entries into rows reads all of them, so that more than a few gain nothing.
constexpr int kMaxDealers = 8;

/// Calls `visit(row, column, value)` in listed order on the entries and their transposes in `rows`.
template <class T, class I, class Visit>
void for_each_in_rows(const Entries<T, I>& entries, Symmetry symmetry, detail::Range rows,
                      const Visit& visit) {
  for (const auto& chunk : entries) {
    const T* values = chunk.values.empty() ? nullptr : chunk.values.data();
    const std::span positions(chunk.positions);
    for (std::size_t k = 0; k < positions.size(); ++k) {
      const auto [row, column] = positions[k];
      if (row >= rows.begin && row < rows.end) visit(row, column, values ? values[k] : T(1));
      if (symmetry != Symmetry::general && column >= rows.begin && column < rows.end && row != column) {
        visit(column, row, transposed_value(symmetry, values ? values[k] : T(1)));
      }
    }
  }
}

/// The key is a column and the place where it stood, which keeps duplicates in order.
template <class I>
using SortKeys = std::vector<Position<I>>;

template <class T, class I>
void sort_row(std::span<I> columns, T* values, SortKeys<I>& keys, std::vector<T>& unsorted) {
  keys.resize(columns.size());
  for (std::size_t k = 0; k < keys.size(); ++k) keys[k] = {columns[k], static_cast<I>(k)};
  std::sort(keys.begin(), keys.end());
  unsorted.assign(values, values + keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const auto [column, place] = keys[k];
    columns[k] = column;
    values[k] = unsorted[place];
  }
}

/// Says whether any of the rows holds a duplicate.
template <class T, class I>
bool sort_rows(detail::Range rows, const I* offsets, I* columns, T* values) {
  SortKeys<I> keys;
  std::vector<T> unsorted;
  bool duplicates = false;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const std::span<I> own(columns + offsets[row], columns + offsets[row + 1]);
    if (std::adjacent_find(own.begin(), own.end(), std::greater_equal<I>()) == own.end()) continue;
    sort_row(own, values + offsets[row], keys, unsorted);
    duplicates = duplicates || std::adjacent_find(own.begin(), own.end()) != own.end();
  }
  return duplicates;
}

/// Taking the larger term from a rounded sum is exact, so it gives back the other only if nothing was lost.
template <class Real>
bool adds_exactly(Real a, Real b) {
  return (a + b) - a == b && (a + b) - b == a;
}

[[noreturn]] void refuse_sum(std::int64_t column, const char* type) {
  throw BadLine{
      fmt::format("duplicate entries in column {} add up to an integer that a {} cannot hold exactly; to "
                  "have it rounded, "
                  "use the field real",
                  column + 1, type)};
}

template <class T, class I>
void sum_duplicates(Array<I>& offsets, Array<I>& columns, Array<T>& values, bool exactly) {
  I* column = columns.data();
  T* value = values.data();
  I kept = 0;
  I next = 0;
  for (I& end : std::span(offsets.data() + 1, offsets.data() + offsets.size())) {
    for (const I first = kept; next < end; ++next) {
      if (kept > first && column[kept - 1] == column[next]) {
        if (exactly && !adds_exactly(std::real(value[kept - 1]), std::real(value[next]))) {
          refuse_sum(column[next], sizeof(std::real(T{})) == sizeof(float) ? "float" : "double");
        }
        value[kept - 1] += value[next];
      } else {
        column[kept] = column[next];
        value[kept++] = value[next];
      }
    }
    end = kept;
  }
  columns = Array<I>(columns.context(), std::span<const I>(column, column + kept));
  values = Array<T>(values.context(), std::span<const T>(value, value + kept));
}

}  // namespace

template <class T, class I>
CsrMatrix<T, I> assemble_sparse(const Context& context, const Header& header, Entries<T, I> entries) {
  const auto& executor = context.executor();
  Array<I> offsets(context, header.rows + 1);
  std::fill_n(offsets.data(), offsets.size(), 0);
  // Element r is first the length of row r, then its next free place, and so at last its end.
  I* const cursor = offsets.data() + 1;

  const int dealers = std::min(detail::threads_for(executor, header.entries), kMaxDealers);
  const auto deal = [&](const auto& visit) {
    detail::parallel_tasks(dealers, dealers, [&](std::int64_t task, int) {
      for_each_in_rows(entries, header.symmetry, detail::part_of(header.rows, dealers, task), visit);
    });
  };
  deal([cursor](I row, I, T) { ++cursor[row]; });
  const std::int64_t listed = std::accumulate(cursor, cursor + header.rows, std::int64_t{0});
  detail::check_fits<I>(listed, 0, "entries, with those of the other triangle,");
  std::exclusive_scan(cursor, cursor + header.rows, cursor, I{0});

  Array<I> columns(context, listed);
  Array<T> values(context, listed);
  deal([cursor, to_columns = columns.data(), to_values = values.data()](I row, I column, T value) {
    const I place = cursor[row]++;
    to_columns[place] = column;
    to_values[place] = value;
  });
  entries.clear();

  std::atomic<bool> duplicates = false;
  const std::int64_t mean_length = listed / std::max<std::int64_t>(header.rows, 1);
  detail::parallel_ranges(executor, header.rows, mean_length + 1, [&](detail::Range rows) {
    if (sort_rows(rows, offsets.data(), columns.data(), values.data())) duplicates = true;
  });
  const bool integers = header.field == Field::integer || header.field == Field::pattern;
  if (duplicates) sum_duplicates(offsets, columns, values, integers);
  return {header.rows, header.cols, std::move(offsets), std::move(columns), std::move(values)};
}

template <class T>
DenseMatrix<T> assemble_dense(const Context& context, const Header& header,
                              const Entries<T, std::int64_t>& entries) {
  DenseMatrix<T> matrix(context, header.rows, header.cols);
  T* const cells = matrix.view().data;
  if (header.symmetry == Symmetry::skew_symmetric) {
    for (std::int64_t k = 0; k < header.rows; ++k) cells[k * header.cols + k] = T(0);
  }
  std::int64_t column = 0;
  std::int64_t row = first_listed_row(header.symmetry, column);
  for (const auto& chunk : entries) {
    for (const T value : chunk.values) {
      if (header.symmetry != Symmetry::general) {
        cells[column * header.cols + row] = transposed_value(header.symmetry, value);
      }
      cells[row * header.cols + column] = value;
      if (++row == header.rows) row = first_listed_row(header.symmetry, ++column);
    }
  }
  return matrix;
}

#define INSTANTIATE(T, I) \
  template CsrMatrix<T, I> assemble_sparse(const Context&, const Header&, Entries<T, I>);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T) \
  template DenseMatrix<T> assemble_dense(const Context&, const Header&, const Entries<T, std::int64_t>&);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace gossamer::io
