// The body of a file as it lists its entries: parsed and checked, but not yet arranged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "io/header.hpp"

namespace gossamer::io {

/// The line on which each entry of a chunk stands.
class LineMap {
 public:
  /// Notes a blank or comment line that comes after `entries` entries.
  void skip(std::size_t entries) {
    if (gaps_.empty() || gaps_.back().entries != entries) gaps_.push_back({entries, 0});
    ++gaps_.back().lines;
  }

  void start_at(std::int64_t line) { first_line_ = line; }

  std::int64_t line_of(std::size_t entry) const {
    std::int64_t line = first_line_ + static_cast<std::int64_t>(entry);
    for (const Gap& gap : gaps_) line += gap.entries <= entry ? gap.lines : 0;
    return line;
  }

 private:
  struct Gap {
    std::size_t entries;
    std::int64_t lines;
  };

  std::int64_t first_line_ = 0;
  std::vector<Gap> gaps_;
};

/// Counted from 0.
template <class I>
struct Position {
  I row;
  I column;

  bool operator<(const Position& other) const {
    return row != other.row ? row < other.row : column < other.column;
  }
};

/// The entries of consecutive lines. An array file has no positions, and a pattern file no values.
template <class T, class I>
struct Chunk {
  std::vector<Position<I>> positions;
  std::vector<T> values;
  LineMap lines;

  std::size_t size() const { return std::max(positions.size(), values.size()); }
};

/// In file order.
template <class T, class I>
using Entries = std::vector<Chunk<T, I>>;

template <class T, class I>
struct Run {
  Entries<T, I> entries;
  std::int64_t entries_so_far = 0;
  std::int64_t last_line = 0;
};

/// Takes a run's entries so far, and the length of the lines that the latest of them came from.
template <class T, class I>
using BlockHook = std::function<void(Entries<T, I>& entries, std::size_t bytes)>;

/// Reads what is left of the input, all inside the matrix, or refuses the first bad line.
template <class T, class I>
Run<T, I> read_run(const Context& context, TextInput& input, const Header& header,
                   std::int64_t entries_before, const BlockHook<T, I>& after_block = {});

/// For a file that ends at `last_line`.
void require_all_entries(const TextInput& input, const Header& header, std::int64_t found,
                         std::int64_t last_line);

/// A position listed on both sides of the diagonal would be doubled when the matrix is expanded.
[[noreturn]] void refuse_doubled(const TextInput& input, const Header& header, std::int64_t line,
                                 Position<std::int64_t> position);

/// Gives exactly header.entries entries, all inside the matrix, or refuses the first bad line.
template <class T, class I>
Entries<T, I> read_entries(const Context& context, TextInput& input, const Header& header);

}  // namespace gossamer::io
