// Checks that a matrix fits the banner asked for, and spells its entries.
#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/checks.hpp"
#include "base/pattern.hpp"
#include "gossamer/error.hpp"
#include "gossamer/validate.hpp"
#include "io/assemble.hpp"
#include "io/byte_source.hpp"
#include "io/parts.hpp"
#include "io/text_output.hpp"
#include "io/write_transpose.hpp"

namespace gossamer {
namespace io {
namespace {

constexpr const char* kName = "the matrix";

/// One entry's numbers, each the shortest that reads back exactly.
class Line {
 public:
  template <class Number, class... Style>
  void add(Number number, Style... style) {
    end_ = std::to_chars(end_, std::end(text_) - 1, number, style...).ptr;
    *end_++ = ' ';
  }

  template <class T>
  void add_value(T value, Field field) {
    if (field == Field::integer) add(std::real(value), std::chars_format::fixed, 0);
    if (field == Field::real || field == Field::complex) add(std::real(value));
    if (field == Field::complex) add(std::imag(value));
  }

  void append_to(std::string& text) {
    end_[-1] = '\n';
    text.append(text_, static_cast<std::size_t>(end_ - text_));
  }

 private:
  char text_[384];  // Two indices and the 309 digits of the largest whole double.
  char* end_ = text_;
};

template <class T>
Header header_for(Format format, std::int64_t rows, std::int64_t cols, const WriteOptions& options) {
  const Field field = options.field.value_or(is_complex<T> ? Field::complex : Field::real);
  if (format == Format::array && field == Field::pattern) {
    throw InvalidArgument("a dense matrix cannot be written with the field \"pattern\"");
  }
  if (field == Field::pattern && options.symmetry == Symmetry::skew_symmetric) {
    throw InvalidArgument("a pattern cannot be written as skew-symmetric");
  }
  if (options.symmetry != Symmetry::general && rows != cols) {
    throw InvalidArgument(
        fmt::format("a {} x {} matrix cannot be {}", rows, cols, to_string(options.symmetry)));
  }
  // The format keeps "hermitian" for complex files; for real values it means the same as "symmetric".
  const bool real_hermitian = options.symmetry == Symmetry::hermitian && field != Field::complex;
  return {format, field, real_hermitian ? Symmetry::symmetric : options.symmetry, rows, cols};
}

template <class T>
void check_value(const Header& header, std::int64_t row, std::int64_t column, T value) {
  if (header.field == Field::pattern || header.field == Field::complex) return;
  const auto real = std::real(value);
  const bool whole = header.field != Field::integer || (std::isfinite(real) && real == std::trunc(real));
  if (whole && std::imag(value) == 0) return;
  throw InvalidArgument(fmt::format("the value at row {}, column {} does not fit the field \"{}\"", row,
                                    column, to_string(header.field)));
}

/// `opposite` is the value across the diagonal, if there is one.
template <class T>
void check_symmetry(const Header& header, std::int64_t row, std::int64_t column, T value, const T* opposite) {
  const auto same = [](auto a, auto b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  if (header.field == Field::pattern) {
    if (opposite != nullptr) return;
  } else {
    const T image = opposite != nullptr ? transposed_value(header.symmetry, *opposite) : T(0);
    const bool may_stand = row != column || header.symmetry != Symmetry::skew_symmetric || value == T(0);
    if (may_stand && same(std::real(value), std::real(image)) && same(std::imag(value), std::imag(image)))
      return;
  }
  throw InvalidArgument(fmt::format("the matrix is not {0}: see row {1}, column {2} and row {2}, column {1}",
                                    to_string(header.symmetry), row, column));
}

/// Calls `visit(row, column, value)`, counted from 0, on a run of the stored entries.
template <class T, class I, class Visit>
void for_each_entry(const CsrView<T, I>& a, detail::Range entries, const Visit& visit) {
  if (entries.size() == 0) return;
  const I* offsets = a.row_offsets;
  std::int64_t row = std::upper_bound(offsets, offsets + a.rows, entries.begin + a.base) - offsets - 1;
  for (std::int64_t k = entries.begin; k < entries.end; ++k) {
    while (offsets[row + 1] - a.base <= k) ++row;
    visit(static_cast<I>(row), static_cast<I>(a.column_indices[k] - a.base), a.values[k]);
  }
}

template <class T, class I>
CsrMatrix<T, I> sorted_and_summed(const Context& context, const CsrView<T, I>& a, Field field) try {
  Entries<T, I> entries(1);
  for_each_entry(a, {0, a.nnz}, [&](I row, I column, T value) {
    entries[0].positions.push_back({row, column});
    entries[0].values.push_back(value);
  });
  // A pattern's values are left out, so their sums need not be exact.
  const Header header{.field = field == Field::integer ? field : Field::real,
                      .rows = a.rows,
                      .cols = a.cols,
                      .entries = a.nnz};
  return assemble_sparse(context, header, std::move(entries));
} catch (const BadLine& bad) {
  throw InvalidArgument(bad.reason);
}

/// In a matrix with sorted rows. Null where nothing is stored.
template <class T, class I>
const T* find_value(const CsrView<T, I>& a, I row, I column) {
  const I* end = a.column_indices + a.row_offsets[row + 1];
  const I* found = std::lower_bound(a.column_indices + a.row_offsets[row], end, column);
  return found != end && *found == column ? a.values + (found - a.column_indices) : nullptr;
}

bool is_listed(const Header& header, std::int64_t row, std::int64_t column) {
  return row >= first_listed_row(header.symmetry, column);
}

/// Gives the number of entries to list. `opposite(row, column)` finds the value across the diagonal.
template <class T, class I, class Opposite>
std::int64_t check_entries(const Header& header, const CsrView<T, I>& a, std::int64_t first_row,
                           const Opposite& opposite) {
  std::int64_t listed = 0;
  for_each_entry(a, {0, a.nnz}, [&](I row, I column, T value) {
    check_value(header, first_row + row, column, value);
    if (header.symmetry != Symmetry::general) {
      check_symmetry(header, first_row + row, column, value, opposite(row, column));
    }
    listed += is_listed(header, first_row + row, column) ? 1 : 0;
  });
  return listed;
}

template <class T>
void append_entry(std::string& text, Field field, std::int64_t row, std::int64_t column, T value) {
  Line line;
  line.add(row + 1);
  line.add(column + 1);
  line.add_value(value, field);
  line.append_to(text);
}

template <class T, class I>
LineFormatter entry_lines(const Header& header, const CsrView<T, I>& a, std::int64_t first_row) {
  return [header, a, first_row](detail::Range entries, std::string& text) {
    for_each_entry(a, entries, [&](std::int64_t row, std::int64_t column, T value) {
      if (is_listed(header, first_row + row, column))
        append_entry(text, header.field, first_row + row, column, value);
    });
  };
}

/// For a matrix of which the rows of `a` are some columns.
template <class T, class I>
LineFormatter checked_column_lines(const Header& header, const CsrView<T, I>& a, std::int64_t first_column) {
  if (header.symmetry != Symmetry::general)
    throw InvalidArgument("only a general file is written by columns");
  for_each_entry(a, {0, a.nnz},
                 [&](I column, I row, T value) { check_value(header, row, first_column + column, value); });
  return [header, a, first_column](detail::Range entries, std::string& text) {
    for_each_entry(a, entries, [&](I column, I row, T value) {
      append_entry(text, header.field, row, first_column + column, value);
    });
  };
}

template <class T>
T cell(const DenseView<const T>& b, std::int64_t row, std::int64_t column) {
  const T value = b.data[row * b.row_stride + column * b.column_stride];
  return b.conjugated ? transposed_value(Symmetry::hermitian, value) : value;
}

/// Calls `visit(row, column, value)` on a run of the cells, which are counted down the columns.
template <class T, class Visit>
void for_each_cell(const DenseView<const T>& b, detail::Range cells, const Visit& visit) {
  for (std::int64_t k = cells.begin; k < cells.end; ++k) {
    visit(k % b.rows, k / b.rows, cell(b, k % b.rows, k / b.rows));
  }
}

void require_host(Memory memory) {
  if (memory != Memory::device) return;
  throw InvalidArgument(
      "a view of GPU memory cannot be written; pass the owning matrix, or a copy on the host");
}

}  // namespace

void write_preamble(const std::filesystem::path& path, const Header& sizes, bool complex_values,
                    const WriteOptions& options) {
  const auto make_header = complex_values ? header_for<std::complex<double>> : header_for<double>;
  Header header = make_header(Format::coordinate, sizes.rows, sizes.cols, options);
  header.entries = sizes.entries;
  write_lines(Context::cpu(1), path, header_text(header, options.comment), 0,
              [](detail::Range, std::string&) {}, {});
}

template <class T, class I>
std::int64_t write_part(const std::filesystem::path& path, const RowBlock<T, I>& block,
                        const WriteOptions& options) {
  if (block.transposed) {
    const Header header = header_for<T>(Format::coordinate, block.rows.cols, block.total_rows, options);
    write_lines(Context::cpu(options.threads), path, {}, block.rows.nnz,
                checked_column_lines(header, block.rows, block.first_row), options.progress);
    return block.rows.nnz;
  }
  const Header header = header_for<T>(Format::coordinate, block.total_rows, block.rows.cols, options);
  const std::int64_t listed = check_entries(header, block.rows, block.first_row, [&](I row, I column) {
    return find_value(block.transpose, row, column);
  });
  write_lines(Context::cpu(options.threads), path, {}, block.rows.nnz,
              entry_lines(header, block.rows, block.first_row), options.progress);
  return listed;
}

template <class T, class I>
void write_transpose(const FileDestination& file, const CsrView<T, I>& a, const WriteOptions& options) {
  Header header = header_for<T>(Format::coordinate, a.cols, a.rows, options);
  header.entries = a.nnz;
  write_lines(Context::cpu(options.threads), file, header_text(header, options.comment), a.nnz,
              checked_column_lines(header, a, 0), options.progress);
}

#define INSTANTIATE(T, I)                                                                           \
  template void write_transpose(const FileDestination&, const CsrView<T, I>&, const WriteOptions&); \
  template std::int64_t write_part(const std::filesystem::path&, const RowBlock<T, I>&, const WriteOptions&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)
#undef INSTANTIATE

}  // namespace io

template <ValueType T, IndexType I>
void write_matrix_market(const FileDestination& file, const CsrView<T, I>& matrix,
                         const WriteOptions& options) {
  const Context context = Context::cpu(options.threads);
  io::require_host(matrix.memory);
  validate(context, matrix, io::kName);
  io::Header header = io::header_for<T>(io::Format::coordinate, matrix.rows, matrix.cols, options);
  std::optional<CsrMatrix<T, I>> sorted;
  if (header.symmetry != io::Symmetry::general) sorted = io::sorted_and_summed(context, matrix, header.field);
  const CsrView<T, I> a = sorted ? sorted->view() : matrix;

  header.entries =
      io::check_entries(header, a, 0, [&](I row, I column) { return io::find_value(a, column, row); });
  io::write_lines(context, file, io::header_text(header, options.comment), a.nnz,
                  io::entry_lines(header, a, 0), options.progress);
}

template <ValueType T>
void write_matrix_market(const FileDestination& file, const DenseView<const T>& matrix,
                         const WriteOptions& options) {
  const Context context = Context::cpu(options.threads);
  io::require_host(matrix.memory);
  detail::check_dense(context, matrix, io::kName);
  const io::Header header = io::header_for<T>(io::Format::array, matrix.rows, matrix.cols, options);
  const std::int64_t count = detail::element_count(matrix.rows, matrix.cols);

  if (options.field || header.symmetry != io::Symmetry::general) {
    io::for_each_cell(matrix, {0, count}, [&](std::int64_t row, std::int64_t column, T value) {
      io::check_value(header, row, column, value);
      if (header.symmetry == io::Symmetry::general) return;
      const T opposite = io::cell(matrix, column, row);
      io::check_symmetry(header, row, column, value, &opposite);
    });
  }
  const auto format = [&](detail::Range cells, std::string& text) {
    io::for_each_cell(matrix, cells, [&](std::int64_t row, std::int64_t column, T value) {
      if (!io::is_listed(header, row, column)) return;
      io::Line line;
      line.add_value(value, header.field);
      line.append_to(text);
    });
  };
  io::write_lines(context, file, io::header_text(header, options.comment), count, format, options.progress);
}

#define INSTANTIATE(T, I) \
  template void write_matrix_market(const FileDestination&, const CsrView<T, I>&, const WriteOptions&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T)                                                                    \
  template void write_matrix_market<T>(const FileDestination&, const DenseView<const T>&, \
                                       const WriteOptions&);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace gossamer
