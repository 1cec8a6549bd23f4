#include "io/entries.hpp"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "io/line_scanner.hpp"
#include "io/text_input.hpp"

namespace gossamer::io {
namespace {

/// Small enough to share a block out evenly. It does not depend on the thread count.
constexpr std::size_t kChunkBytes = std::size_t{32} << 10;

std::vector<std::string_view> split_into_chunks(std::string_view lines) {
  std::vector<std::string_view> chunks;
  while (!lines.empty()) {
    chunks.push_back(lines.substr(0, lines.find('\n', std::min(kChunkBytes, lines.size() - 1)) + 1));
    lines.remove_prefix(chunks.back().size());
  }
  return chunks;
}

[[noreturn]] void refuse_index(const char* what, std::int64_t index, std::int64_t size) {
  throw BadLine{fmt::format("the {} {} is outside 1 to {}{}", what, index, size,
                            index == 0 ? " (Matrix Market counts from 1)" : "")};
}

/// A pattern file may still carry the values of the file that it was made from: at most two numbers.
void skip_surplus(LineScanner& scanner, const Header& header) {
  for (int skipped = 0; header.field == Field::pattern && skipped < 2; ++skipped) {
    scanner.real<double>("value after a pattern's entry");
    if (scanner.at_line_end()) return;
  }
  throw BadLine{fmt::format("unexpected {} after the entry; the banner says \"{} {}\", one entry to a line",
                            excerpt(scanner.word()), to_string(header.format), to_string(header.field))};
}

template <class I>
I read_index(LineScanner& scanner, const char* what, std::int64_t size) {
  const std::int64_t index = scanner.count(what);
  if (index < 1 || index > size) refuse_index(what, index, size);
  return static_cast<I>(index - 1);
}

template <class T>
T read_value(LineScanner& scanner, Field field) {
  using Real = decltype(std::real(T{}));
  if constexpr (is_complex<T>) {
    if (field == Field::complex) {
      return {scanner.real<Real>("real part"), scanner.real<Real>("imaginary part")};
    }
  }
  if (field == Field::pattern) return T(1);
  return field == Field::integer ? scanner.integer<Real>("value") : scanner.real<Real>("value");
}

template <class T, class I>
void parse_entry(LineScanner& scanner, const Header& header, Chunk<T, I>& chunk) {
  const bool has_position = header.format == Format::coordinate;
  Position<I> position{};
  if (has_position) {
    position = {read_index<I>(scanner, "row index", header.rows),
                header.vector ? I{0} : read_index<I>(scanner, "column index", header.cols)};
  }
  const T value = read_value<T>(scanner, header.field);
  if (!scanner.at_line_end()) skip_surplus(scanner, header);
  if (header.symmetry == Symmetry::skew_symmetric && has_position && position.row == position.column &&
      value != T(0)) {
    throw BadLine{"a skew-symmetric matrix must have zeros on its diagonal"};
  }
  if (has_position) chunk.positions.push_back(position);
  if (header.field != Field::pattern) chunk.values.push_back(value);
}

/// Stops at the first bad line, and gives what is wrong with it.
template <class T, class I>
std::optional<BadLine> parse_chunk(std::string_view text, const Header& header, Chunk<T, I>& chunk) try {
  const auto line_count = static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
  if (header.format == Format::coordinate) chunk.positions.reserve(line_count);
  if (header.field != Field::pattern) chunk.values.reserve(line_count);
  for (LineScanner scanner(text); !scanner.done(); scanner.skip_line()) {
    if (scanner.at_line_end()) {
      chunk.lines.skip(chunk.size());
    } else {
      parse_entry(scanner, header, chunk);
    }
  }
  if (chunk.size() < line_count / 2) {
    chunk.positions.shrink_to_fit();
    chunk.values.shrink_to_fit();
  }
  return std::nullopt;
} catch (const BadLine& bad) {
  return bad;
}

/// Takes chunks in file order, so that the first fault is the one reported however the threads ran.
class Tally {
 public:
  Tally(const TextInput& input, std::int64_t declared, std::int64_t seen)
      : input_(input), declared_(declared), seen_(seen), next_line_(input.line_number() + 1) {}

  void add(LineMap& lines, std::size_t entries, const std::optional<BadLine>& fault) {
    lines.start_at(next_line_);
    const auto remaining = static_cast<std::size_t>(declared_ - seen_);
    if (entries > remaining) {
      input_.refuse(lines.line_of(remaining),
                    fmt::format("there are more entries than the {} that the size line declares", declared_));
    }
    seen_ += static_cast<std::int64_t>(entries);
    next_line_ = lines.line_of(entries);
    report(fault);
  }

  void report(const std::optional<BadLine>& fault) const {
    if (fault) input_.refuse(next_line_, fault->reason);
  }

  std::int64_t seen() const { return seen_; }
  std::int64_t last_line() const { return next_line_ - 1; }

 private:
  const TextInput& input_;
  std::int64_t declared_;
  std::int64_t seen_;
  std::int64_t next_line_;
};

std::optional<BadLine> fetch_block(TextInput& input, std::string_view& block) try {
  block = input.next_block();
  return std::nullopt;
} catch (const BadLine& bad) {
  return bad;
}

template <class T, class I>
void require_one_triangle(const TextInput& input, const Header& header, const Entries<T, I>& entries) {
  const auto is_upper = [](Position<I> position) { return position.row < position.column; };
  const auto is_lower = [](Position<I> position) { return position.row > position.column; };
  const auto has = [&](auto on_side) {
    return std::any_of(entries.begin(), entries.end(), [&](const Chunk<T, I>& chunk) {
      return std::any_of(chunk.positions.begin(), chunk.positions.end(), on_side);
    });
  };
  if (!has(is_upper) || !has(is_lower)) return;

  std::vector<Position<I>> lower;
  for (const auto& chunk : entries) {
    std::copy_if(chunk.positions.begin(), chunk.positions.end(), std::back_inserter(lower), is_lower);
  }
  std::sort(lower.begin(), lower.end());
  for (const auto& chunk : entries) {
    for (std::size_t k = 0; k < chunk.positions.size(); ++k) {
      const auto [row, column] = chunk.positions[k];
      if (row >= column || !std::binary_search(lower.begin(), lower.end(), Position<I>{column, row}))
        continue;
      refuse_doubled(input, header, chunk.lines.line_of(k), {row, column});
    }
  }
}

}  // namespace

void require_all_entries(const TextInput& input, const Header& header, std::int64_t found,
                         std::int64_t last_line) {
  if (found == header.entries) return;
  input.refuse(last_line, fmt::format("the file ends after {} of the {} entries that the size line declares",
                                      found, header.entries));
}

void refuse_doubled(const TextInput& input, const Header& header, std::int64_t line,
                    Position<std::int64_t> position) {
  input.refuse(line,
               fmt::format("both ({0}, {1}) and ({1}, {0}) are listed, but a {2} file holds one of each "
                           "pair; if it holds the whole matrix, change the banner to \"general\"",
                           position.row + 1, position.column + 1, to_string(header.symmetry)));
}

template <class T, class I>
Run<T, I> read_run(const Context& context, TextInput& input, const Header& header,
                   std::int64_t entries_before, const BlockHook<T, I>& after_block) {
  const auto& executor = context.executor();
  Entries<T, I> entries;
  Tally tally(input, header.entries, entries_before);
  std::string_view block;
  tally.report(fetch_block(input, block));
  while (!block.empty()) {
    const std::vector<std::string_view> texts = split_into_chunks(block);
    Entries<T, I> chunks(texts.size());
    std::vector<std::optional<BadLine>> faults(texts.size());
    const std::size_t bytes = block.size();
    std::optional<BadLine> read_fault;
    bool fetched = false;
    // Unpacking is serial, so the caller's thread fetches the next block while the others parse this one.
    const auto fetch_once = [&, caller = std::this_thread::get_id()] {
      if (std::this_thread::get_id() == caller && !std::exchange(fetched, true)) {
        read_fault = fetch_block(input, block);
      }
    };
    const int threads = detail::threads_for(executor, 4 * std::ssize(block));
    detail::parallel_tasks(threads, std::ssize(texts) + 1, [&](std::int64_t task, int) {
      fetch_once();
      if (task == 0) return;  // It is most likely the caller's, which has work enough.
      Chunk<T, I> chunk;      // Filled apart from its neighbours, which share cache lines.
      faults[task - 1] = parse_chunk(texts[task - 1], header, chunk);
      chunks[task - 1] = std::move(chunk);
    });
    fetch_once();
    for (std::size_t k = 0; k < chunks.size(); ++k) {
      tally.add(chunks[k].lines, chunks[k].size(), faults[k]);
      if (chunks[k].size() > 0) entries.push_back(std::move(chunks[k]));
    }
    tally.report(read_fault);
    tally.report(input.file().allowance().note_entries(tally.seen()));
    if (after_block) after_block(entries, bytes);
    input.report_progress();
  }
  return {std::move(entries), tally.seen(), tally.last_line()};
}

template <class T, class I>
Entries<T, I> read_entries(const Context& context, TextInput& input, const Header& header) {
  Run<T, I> run = read_run<T, I>(context, input, header, 0);
  require_all_entries(input, header, run.entries_so_far, run.last_line);
  if (header.symmetry != Symmetry::general) require_one_triangle(input, header, run.entries);
  return std::move(run.entries);
}

#define INSTANTIATE(T, I) template Entries<T, I> read_entries(const Context&, TextInput&, const Header&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T)                                                                            \
  template Run<T, std::int64_t> read_run(const Context&, TextInput&, const Header&, std::int64_t, \
                                         const BlockHook<T, std::int64_t>&);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace gossamer::io
