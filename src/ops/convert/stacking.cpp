// A few blocks one below another are copied array by array. For any other grid, however many blocks it has,
// one functor lays out the result and one kernel copies the entries.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/checks.hpp"
#include "gossamer/construct.hpp"
#include "ops/convert/untyped.hpp"
#include "ops/for_each-inl.hpp"
#include "portable/construct.hpp"

namespace gossamer {
namespace detail {
namespace {

/// Each takes three launches.
constexpr std::size_t kMaxBlockRowsCopiedWhole = 8;

/// The block rows or the block columns of a grid.
class GridAxis {
 public:
  explicit GridAxis(const char* unit) : unit_(unit) {}

  template <class I>
  void add(const UntypedBlock<I>& block, std::int64_t index, std::int64_t size) {
    const std::int64_t expected = sizes_.try_emplace(index, size).first->second;
    if (size == expected) return;
    throw InvalidArgument(fmt::format(
        "incompatible dimensions: block ({0}, {1}) has {2} {3}s, but another in its block {3} has {4}",
        block.block_row, block.block_column, size, unit_, expected));
  }

  /// Turns each block row's or block column's size into its start, and returns the total.
  std::int64_t lay_out() {
    std::int64_t total = 0;
    for (auto& [index, size] : sizes_) {
      if (__builtin_add_overflow(total, std::exchange(size, total), &total))
        throw InvalidArgument(fmt::format("the blocks have more than 2^63 {}s", unit_));
    }
    return total;
  }

  std::int64_t start_of(std::int64_t index) const { return sizes_.at(index); }

 private:
  const char* unit_;
  std::map<std::int64_t, std::int64_t> sizes_;
};

/// What the functors need to know of the blocks, on the host.
template <class I>
struct BlockTables {
  /// `blocks` are in row-major order.
  BlockTables(const std::vector<UntypedBlock<I>>& blocks, const GridAxis& down, const GridAxis& across,
              std::int64_t rows) {
    std::int64_t nnz = 0;
    const auto begin_block_row = [&](std::int64_t top) {
      std::int64_t runs = 0;
      if (!block_rows.empty()) {
        const portable::BlockRow& last = block_rows.back();
        runs = last.first_run + (last.blocks == 1 ? 1 : last.blocks * (top - last.top));
      }
      block_rows.push_back({top, std::ssize(sources), 0, nnz, runs});
    };
    for (const auto& [block_row, block_column, a] : blocks) {
      if (a.rows == 0) continue;
      const std::int64_t top = down.start_of(block_row);
      if (block_rows.empty() || block_rows.back().top != top) begin_block_row(top);
      if (a.nnz == 0) continue;
      ++block_rows.back().blocks;
      nnz += a.nnz;
      offsets.push_back({a.row_offsets, a.base});
      sources.push_back(
          {a.column_indices, values_of(a).data, static_cast<I>(across.start_of(block_column) - a.base)});
    }
    begin_block_row(rows);
  }

  std::vector<portable::BlockRow> block_rows;
  std::vector<portable::BlockOffsets<I>> offsets;
  std::vector<portable::RunSource<I>> sources;
};

template <class I>
bool is_short_column(const BlockTables<I>& tables) {
  const auto& bands = tables.block_rows;
  return bands.size() - 1 <= kMaxBlockRowsCopiedWhole &&
         std::all_of(bands.begin(), bands.end(),
                     [](const portable::BlockRow& band) { return band.blocks <= 1; });
}

/// Plain copies come nearest to the memory's bandwidth, and start without waiting for a table.
template <class I>
void copy_block_rows(const Context& context, const BlockTables<I>& tables, UntypedCsrMatrix<I>& result) {
  const portable::UntypedOutput values(result.values);
  for (std::size_t k = 0; k + 1 < tables.block_rows.size(); ++k) {
    const portable::BlockRow& band = tables.block_rows[k];
    const portable::BlockRow& next = tables.block_rows[k + 1];
    const std::int64_t nnz = next.first_entry - band.first_entry;
    portable::BlockOffsets<I> own{nullptr, 0};
    if (band.blocks > 0) {
      const portable::RunSource<I>& source = tables.sources[band.first_block];
      context.executor().copy(values.at(band.first_entry), source.values, nnz * values.size);
      copy_columns(context, source.columns, nnz, source.shift,
                   result.column_indices.data() + band.first_entry);
      own = tables.offsets[band.first_block];
    }
    copy_shifted(context, own.offsets, next.top - band.top + 1, static_cast<I>(band.first_entry - own.base),
                 result.row_offsets.data() + band.top);
  }
}

/// Appends a table's bytes, so that all go to the device in one copy. Returns where they start.
template <class Row>
std::size_t append(std::vector<std::byte>& bytes, const std::vector<Row>& table) {
  static_assert(sizeof(Row) % alignof(std::int64_t) == 0);
  const auto more = std::as_bytes(std::span(table));
  bytes.insert(bytes.end(), more.begin(), more.end());
  return bytes.size() - more.size();
}

}  // namespace
}  // namespace detail

template <IndexType I>
UntypedCsrMatrix<I> block_array(const Context& context, std::vector<UntypedBlock<I>> blocks) {
  if (blocks.empty()) throw InvalidArgument("there must be at least one block");
  const auto place = [](const UntypedBlock<I>& block) {
    return std::pair(block.block_row, block.block_column);
  };
  std::sort(blocks.begin(), blocks.end(), [&](const auto& a, const auto& b) { return place(a) < place(b); });
  const ElementType type = blocks.front().matrix.type;
  detail::GridAxis down("row");
  detail::GridAxis across("column");
  for (const UntypedBlock<I>& block : blocks) {
    detail::checked_pattern(context, block.matrix, "a block");
    detail::check_same_type(type, block.matrix.type);
    if (&block != blocks.data() && place(block) == place(*(&block - 1)))
      throw InvalidArgument(
          fmt::format("block ({}, {}) is given twice", block.block_row, block.block_column));
    down.add(block, block.block_row, block.matrix.rows);
    across.add(block, block.block_column, block.matrix.cols);
  }
  const std::int64_t rows = down.lay_out();
  const std::int64_t cols = across.lay_out();
  detail::check_result_shape<I>(rows, cols);

  const detail::BlockTables<I> tables(blocks, down, across, rows);
  const std::int64_t nnz = tables.block_rows.back().first_entry;
  const std::int64_t runs = tables.block_rows.back().first_run;
  if (nnz == 0) return detail::without_entries<I>(context, rows, cols, type);
  detail::check_fits<I>(runs, 0, "rows of blocks");
  UntypedCsrMatrix<I> result = detail::with_entries(cols, Array<I>(context, rows + 1), type, nnz);
  if (detail::is_short_column(tables)) {
    detail::copy_block_rows(context, tables, result);
    return result;
  }

  std::vector<std::byte> bytes;
  detail::append(bytes, tables.block_rows);
  const std::size_t offsets_at = detail::append(bytes, tables.offsets);
  const std::size_t sources_at = detail::append(bytes, tables.sources);
  const Array<std::byte> copied(context, bytes);
  const detail::Scratch<I> lists(context.executor(), 3 * runs + 1);
  I* const starts = lists.data();
  I* const source_numbers = starts + runs;
  I* const run_offsets = source_numbers + runs;
  constexpr int kSearchCost = 4;
  detail::run_functor(
      context, rows + 1,
      portable::LayOutBlocks<I>{
          reinterpret_cast<const portable::BlockRow*>(copied.data()), std::ssize(tables.block_rows),
          reinterpret_cast<const portable::BlockOffsets<I>*>(copied.data() + offsets_at),
          result.row_offsets.data(), run_offsets, starts, source_numbers},
      kSearchCost + runs / rows);
  detail::copy_runs<I>(context, {{runs, 0, nnz, run_offsets},
                                 starts,
                                 source_numbers,
                                 reinterpret_cast<const portable::RunSource<I>*>(copied.data() + sources_at),
                                 {},
                                 result.column_indices.data(),
                                 result.values});
  return result;
}

#define INSTANTIATE(I) template UntypedCsrMatrix<I> block_array(const Context&, std::vector<UntypedBlock<I>>);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer
