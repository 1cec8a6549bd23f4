// One file, read or written by several processes. gossamer.dask does the planning; this is not public API.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "io/entries.hpp"

namespace gossamer::io {

/// A file, and for an archive the member that the caller named, if any.
struct PartedFile {
  std::filesystem::path path;
  std::string member;
};

/// What can be known of a file before it is cut into parts. Places are in its unpacked text.
struct Preamble {
  Header header;
  /// Up to the end of the size line.
  std::int64_t bytes = 0;
  std::int64_t lines = 0;
  /// Of a packed file, which cannot be searched for them: places where a line starts, and last its length.
  std::vector<std::int64_t> line_starts;
};

/// Refuses what a read of the whole file would refuse before its first entry. A packed file is read to its
/// end, and refused at its first bad line.
Preamble read_preamble(const std::filesystem::path& path, bool complex_values, const ReadOptions& options);

/// Whole lines of a file's body. What comes before them matters only to refusals.
struct Part {
  std::int64_t first_byte = 0;
  std::int64_t bytes = 0;
  std::int64_t lines_before = 0;
  std::int64_t entries_before = 0;
  /// Whether to refuse a file that has too few entries by the end of this part.
  bool last = false;
};

template <class T>
Run<T, std::int64_t> read_part(const Context& context, const PartedFile& file, const Part& part);

/// Refuses the file at an entry, counted within the part, whose transposed position is listed too.
[[noreturn]] void refuse_doubled_entry(const Context& context, const PartedFile& file, const Part& part,
                                       std::size_t entry);

/// Writes the banner, the comment and the size line of a coordinate file. Of `sizes`, only those are read.
void write_preamble(const std::filesystem::path& path, const Header& sizes, bool complex_values,
                    const WriteOptions& options);

/// Some rows of a larger matrix, in host memory, counted from 0, sorted and free of duplicates.
template <class T, class I>
struct RowBlock {
  std::int64_t first_row = 0;
  std::int64_t total_rows = 0;
  CsrView<T, I> rows;
  /// The same rows of the transpose. Not read for a general file.
  CsrView<T, I> transpose;
  /// Whether the file, a general one, is of the larger matrix's transpose.
  bool transposed = false;
};

/// Writes the lines of these rows' entries, and gives their number.
template <class T, class I>
std::int64_t write_part(const std::filesystem::path& path, const RowBlock<T, I>& block,
                        const WriteOptions& options);

/// How the names of a file's parts must end. They are compressed as the file is, if they can then be joined.
std::string part_ending(const std::filesystem::path& path);

/// Replaces a file by the contents of its parts, or leaves it as it was.
void join_parts(const std::filesystem::path& path, const std::vector<std::filesystem::path>& parts,
                const ProgressCallback& progress);

}  // namespace gossamer::io
