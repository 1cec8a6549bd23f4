#include "files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "io/assemble.hpp"
#include "io/byte_source.hpp"
#include "io/write_transpose.hpp"

namespace gossamer::python {
namespace {

using Header = MatrixMarketHeader;

bool fits_32_bits(const Header& header) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int32_t>::max();
  const std::int64_t copies = header.symmetry == Header::Symmetry::general ? 1 : 2;
  return std::max(header.rows, header.cols) <= kLargest && header.entries <= kLargest / copies;
}

template <class Choice>
Choice choice_named(std::string_view argument, const std::string& word, Choice last) {
  std::string words;
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    const auto choice = static_cast<Choice>(number);
    if (word == to_string(choice)) return choice;
    words += fmt::format("{}'{}'", number == 0 ? "" : ", ", to_string(choice));
  }
  throw InvalidArgument(fmt::format("{} is '{}'; it must be one of {}", argument, word, words));
}

}  // namespace

std::pair<AnyMatrix, const char*> read_file(const Queue& queue, const FileSource& file,
                                            const std::optional<std::string>& dtype,
                                            const ReadOptions& options) {
  MatrixMarketReader reader(file, options);
  const Header& header = reader.header();
  const Dtype usual = header.field == Header::Field::complex ? Dtype::complex128 : Dtype::float64;
  AnyMatrix matrix = with_value_type(dtype ? dtype_named(*dtype) : usual, [&]<class T>(T) -> AnyMatrix {
    if (header.format == Header::Format::array) return adopt_dense(queue, reader.read_dense<T>(options));
    if (fits_32_bits(header)) return adopt_sparse(queue, reader.read_sparse<T, std::int32_t>(options));
    return adopt_sparse(queue, reader.read_sparse<T, std::int64_t>(options));
  });
  return {std::move(matrix), to_string(header.field)};
}

WriteOptions with_banner(const std::optional<std::string>& field, const std::string& symmetry,
                         WriteOptions options) {
  if (field) options.field = choice_named("field", *field, Header::Field::pattern);
  options.symmetry = choice_named("symmetry", symmetry, Header::Symmetry::hermitian);
  return options;
}

void write_file(const Queue& queue, const FileDestination& file, const AnyMatrix& matrix,
                const WriteOptions& options) {
  if (const auto* dense = std::get_if<AnyArray>(&matrix)) {
    return with_value_type(dense->dtype, [&]<class T>(T) {
      write_matrix_market(file, dense->view<const T>(queue.context), options);
    });
  }
  const auto& sparse = std::get<AnySparse>(matrix);
  with_value_type(sparse.values.dtype, [&]<class T>(T) {
    with_index_type(sparse.indices.dtype, [&]<class I>(I) {
      const auto stored = sparse.entries<T, I>(queue.context).stored;
      sparse.transposed ? io::write_transpose(file, stored, options)
                        : write_matrix_market(file, stored, options);
    });
  });
}

std::tuple<AnyArray, AnyArray, AnyArray, std::int64_t> read_file_part(const Queue& queue,
                                                                      const io::PartedFile& file,
                                                                      const io::Part& part,
                                                                      const std::string& dtype) {
  return with_value_type(dtype_named(dtype), [&]<class T>(T) {
    const auto run = io::read_part<T>(queue.context, file, part);
    const std::int64_t count = run.entries_so_far - part.entries_before;
    const bool has_positions = count > 0 && !run.entries.front().positions.empty();
    const AnyArray rows = AnyArray::empty(queue, Dtype::int64, {has_positions ? count : 0});
    const AnyArray columns = AnyArray::empty(queue, Dtype::int64, {rows.size()});
    const AnyArray values = AnyArray::empty(queue, kDtypeOf<T>, {count});
    auto* row = static_cast<std::int64_t*>(rows.data);
    auto* column = static_cast<std::int64_t*>(columns.data);
    auto* value = static_cast<T*>(values.data);
    for (const auto& chunk : run.entries) {
      for (const auto& position : chunk.positions) {
        *row++ = position.row;
        *column++ = position.column;
      }
      value = chunk.values.empty() ? std::fill_n(value, chunk.size(), T(1))
                                   : std::copy(chunk.values.begin(), chunk.values.end(), value);
    }
    return std::tuple(rows, columns, values, run.last_line);
  });
}

AnySparse assemble(const Queue& queue, Sizes shape, const AnyArray& rows, const AnyArray& columns,
                   const AnyArray& values, const std::string& field, const std::string& name) try {
  const Context& context = queue.context;
  return with_value_type(values.dtype, [&]<class T>(T) {
    return with_index_type(rows.dtype, [&]<class I>(I) {
      const I* row = rows.elements<I>(context);
      const I* column = columns.elements<I>(context);
      const T* value = values.elements<T>(context);
      io::Entries<T, I> entries(1);
      entries[0].values.assign(value, value + values.size());
      entries[0].positions.resize(entries[0].values.size());
      for (auto& position : entries[0].positions) position = {*row++, *column++};
      const Header header{.field = choice_named("field", field, Header::Field::pattern),
                          .rows = shape.first,
                          .cols = shape.second,
                          .entries = values.size()};
      return adopt_sparse(queue, io::assemble_sparse(context, header, std::move(entries)));
    });
  });
} catch (const io::BadLine& bad) {
  throw FileError(fmt::format("{}: {}", name, bad.reason));
}

std::int64_t write_file_part(const Queue& queue, const std::string& path, std::int64_t first_row,
                             std::int64_t total_rows, const AnySparse& rows, const AnySparse& transpose_rows,
                             const WriteOptions& options) {
  return with_value_type(rows.values.dtype, [&]<class T>(T) {
    return with_index_type(rows.indices.dtype, [&]<class I>(I) {
      const io::RowBlock<T, I> block{first_row, total_rows, rows.entries<T, I>(queue.context).stored,
                                     transpose_rows.entries<T, I>(queue.context).stored, rows.transposed};
      return io::write_part(path, block, options);
    });
  });
}

}  // namespace gossamer::python
