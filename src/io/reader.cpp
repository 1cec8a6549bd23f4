// Holds a file's claims against the limits, then reads it into the form that was asked for.
#include <fmt/core.h>

#include <limits>
#include <new>

#include "base/checks.hpp"
#include "base/pattern.hpp"
#include "gossamer/error.hpp"
#include "io/assemble.hpp"
#include "io/parts.hpp"
#include "io/text_input.hpp"

namespace gossamer {
namespace io {
namespace {

/// Memory for the entries is taken only as they arrive, so these bounds make all of it follow the file's
/// length.
void check_unfilled(const TextInput& input, const Header& header, double elements, const char* what,
                    std::int64_t limit) {
  constexpr double kAddressable = 0x1p62;
  if (elements - static_cast<double>(header.entries) <= static_cast<double>(limit) && elements < kAddressable)
    return;
  input.refuse(input.line_number(),
               fmt::format("the {} of a {} x {} matrix outnumber its {} entries by more than {}; if the size "
                           "line is right, raise max_unfilled (--max-unfilled)",
                           what, header.rows, header.cols, header.entries, limit));
}

template <class I>
void check_index_range(const TextInput& input, const Header& header) {
  if (std::max({header.rows, header.cols, header.entries}) <= std::numeric_limits<I>::max()) return;
  throw IndexOverflow(
      input.locate(input.line_number(), fmt::format("a {} x {} matrix with {} entries needs 64-bit indices",
                                                    header.rows, header.cols, header.entries)));
}

template <class T>
void check_can_read(TextInput* input, const Header& header, const ReadOptions& options) {
  if (input == nullptr) throw InvalidArgument("this MatrixMarketReader has already been read from");
  if (!options.member.empty() && options.member != input->file().wanted_member()) {
    throw InvalidArgument("the member of an archive must be named when the MatrixMarketReader is made");
  }
  if (header.field == Field::complex && !is_complex<T>) {
    input->refuse(1, "the file is complex, so it must be read with a complex value type");
  }
}

void begin_entries(TextInput& input, const Header& header, const ReadOptions& options) {
  input.file().stored().set_progress(options.progress);
  // An array of zeros packs into next to nothing, and is no more than a small file may ask for anyway.
  if (header.format == Format::array && header.entries <= options.max_unfilled) {
    input.file().allowance().expect_entries(header.entries);
  }
}

/// Names the file in a failure that no single line causes.
template <class Read>
auto naming_the_file(const TextInput& input, const Read& read) try {
  return read();
} catch (const BadLine& bad) {
  input.refuse(input.line_number(), bad.reason);
} catch (const IndexOverflow& error) {
  throw IndexOverflow(input.locate(input.line_number(), error.what()));
} catch (const OutOfMemory& error) {
  throw OutOfMemory(input.locate(input.line_number(), error.what()));
} catch (const std::bad_alloc&) {
  throw OutOfMemory(input.locate(input.line_number(), "out of host memory for the file's entries"));
}

template <class T, class I>
CsrMatrix<T, I> without_zeros(const DenseMatrix<T>& dense) {
  const T* cell = dense.values().data();
  const std::int64_t nnz = dense.values().size() - std::count(cell, cell + dense.values().size(), T(0));
  detail::check_fits<I>(nnz, 0, "nonzero values");
  Array<I> offsets(dense.context(), dense.rows() + 1);
  Array<I> columns(dense.context(), nnz);
  Array<T> values(dense.context(), nnz);
  I kept = offsets.data()[0] = 0;
  for (std::int64_t row = 0; row < dense.rows(); ++row) {
    for (I column = 0; column < dense.cols(); ++column, ++cell) {
      if (*cell == T(0)) continue;
      columns.data()[kept] = column;
      values.data()[kept++] = *cell;
    }
    offsets.data()[row + 1] = kept;
  }
  return {dense.rows(), dense.cols(), std::move(offsets), std::move(columns), std::move(values)};
}

template <class T>
DenseMatrix<T> with_zeros(const CsrMatrix<T, std::int64_t>& sparse) {
  DenseMatrix<T> dense(sparse.context(), sparse.rows(), sparse.cols());
  T* const cells = dense.view().data;
  std::fill_n(cells, dense.values().size(), T(0));
  const auto a = sparse.view();
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      cells[row * a.cols + a.column_indices[k]] = a.values[k];
    }
  }
  return dense;
}

template <class T, class I>
CsrMatrix<T, I> read_coordinate(TextInput& input, const Header& header, const ReadOptions& options) {
  const Context context = Context::cpu(options.threads);
  begin_entries(input, header, options);
  return assemble_sparse(context, header, read_entries<T, I>(context, input, header));
}

template <class T>
DenseMatrix<T> read_array(TextInput& input, const Header& header, const ReadOptions& options) {
  const Context context = Context::cpu(options.threads);
  begin_entries(input, header, options);
  return assemble_dense(context, header, read_entries<T, std::int64_t>(context, input, header));
}

/// Gives the header, and leaves the input at the part.
Header open_part(TextInput& input, const Part& part) {
  const Header header = read_header(input);
  if (input.file().is_packed()) {  // read_preamble() has held the whole of it to the limits.
    input.file().allowance().expect_entries(header.entries);
    input.file().allowance().note_entries(header.entries);
  }
  input.restrict_to(part.first_byte, part.bytes, part.lines_before);
  return header;
}

}  // namespace

Preamble read_preamble(const std::filesystem::path& path, bool complex_values, const ReadOptions& options) {
  TextInput input(path, options);
  const Header header = read_header(input);
  if (!complex_values) check_can_read<double>(&input, header, options);
  if (header.format == Format::coordinate) {
    check_unfilled(input, header, static_cast<double>(header.rows), "rows", options.max_unfilled);
  }
  Preamble preamble{header, input.line_bytes(), input.line_number()};
  if (!input.file().is_packed()) return preamble;

  begin_entries(input, header, options);
  std::vector<std::int64_t>& starts = preamble.line_starts = {preamble.bytes};
  const auto run = naming_the_file(input, [&] {
    return read_run<std::complex<double>, std::int64_t>(
        Context::cpu(options.threads), input, header, 0, [&](auto& entries, std::size_t bytes) {
          entries.clear();
          starts.push_back(starts.back() + static_cast<std::int64_t>(bytes));
        });
  });
  require_all_entries(input, header, run.entries_so_far, run.last_line);
  return preamble;
}

template <class T>
Run<T, std::int64_t> read_part(const Context& context, const PartedFile& file, const Part& part) {
  TextInput input(file.path, {.member = file.member});
  const Header header = open_part(input, part);
  auto run = naming_the_file(
      input, [&] { return read_run<T, std::int64_t>(context, input, header, part.entries_before); });
  if (part.last) require_all_entries(input, header, run.entries_so_far, run.last_line);
  return run;
}

#define INSTANTIATE(T) \
  template Run<T, std::int64_t> read_part(const Context&, const PartedFile&, const Part&);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

void refuse_doubled_entry(const Context& context, const PartedFile& file, const Part& part,
                          std::size_t entry) {
  TextInput input(file.path, {.member = file.member});
  const Header header = open_part(input, part);
  const auto run = read_run<std::complex<double>, std::int64_t>(context, input, header, part.entries_before);
  for (const auto& chunk : run.entries) {
    if (entry < chunk.positions.size())
      refuse_doubled(input, header, chunk.lines.line_of(entry), chunk.positions[entry]);
    entry -= chunk.positions.size();
  }
  input.refuse(run.last_line, "the file changed while it was being read");
}

}  // namespace io

MatrixMarketReader::MatrixMarketReader(const FileSource& source, const ReadOptions& options)
    : input_(std::make_unique<io::TextInput>(source, options)), header_(io::read_header(*input_)) {}

MatrixMarketReader::MatrixMarketReader(MatrixMarketReader&& other) noexcept = default;
MatrixMarketReader& MatrixMarketReader::operator=(MatrixMarketReader&& other) noexcept = default;
MatrixMarketReader::~MatrixMarketReader() = default;

template <ValueType T, IndexType I>
CsrMatrix<T, I> MatrixMarketReader::read_sparse(const ReadOptions& options) {
  io::check_can_read<T>(input_.get(), header_, options);
  io::check_unfilled(*input_, header_, static_cast<double>(header_.rows), "rows", options.max_unfilled);
  io::check_index_range<I>(*input_, header_);
  const auto input = std::move(input_);
  return io::naming_the_file(*input, [&] {
    if (header_.format == io::Format::coordinate) return io::read_coordinate<T, I>(*input, header_, options);
    return io::without_zeros<T, I>(io::read_array<T>(*input, header_, options));
  });
}

template <ValueType T>
DenseMatrix<T> MatrixMarketReader::read_dense(const ReadOptions& options) {
  io::check_can_read<T>(input_.get(), header_, options);
  if (header_.format == io::Format::coordinate) {
    const double cells = static_cast<double>(header_.rows) * std::max(static_cast<double>(header_.cols), 1.0);
    io::check_unfilled(*input_, header_, cells, "cells", options.max_unfilled);
  }
  const auto input = std::move(input_);
  return io::naming_the_file(*input, [&] {
    if (header_.format == io::Format::array) return io::read_array<T>(*input, header_, options);
    return io::with_zeros(io::read_coordinate<T, std::int64_t>(*input, header_, options));
  });
}

#define INSTANTIATE(T, I) template CsrMatrix<T, I> MatrixMarketReader::read_sparse(const ReadOptions&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T) template DenseMatrix<T> MatrixMarketReader::read_dense(const ReadOptions&);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace gossamer
