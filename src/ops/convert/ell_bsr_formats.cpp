#include "ops/convert/ell_bsr_formats.hpp"

#include "ops/for_each-inl.hpp"
#include "portable/ell_bsr_formats.hpp"

namespace gossamer::detail {

template <class I>
void write_block_coordinates(const Context& context, const Pattern<I>& blocks,
                             const portable::BlockOrder& block, I* rows, I* columns) {
  const Scratch<I> row_of_block(context.executor(), blocks.nnz);
  expand_offsets(context, blocks, row_of_block.data());
  run_functor(context, blocks.nnz * block.size,
              portable::BlockCoordinates<I>{blocks, row_of_block.data(), block, rows, columns});
}

template <class I>
PermutedPattern<I> compress_slices(const Context& context, const Pattern<I>& a, std::int64_t slice_rows) {
  const Scratch<I> rows(context.executor(), a.nnz);
  copy_shifted<I>(context, nullptr, a.nnz, static_cast<I>(a.rows + a.base), rows.data());
  if (a.nnz > 0) {
    run_functor(context, a.rows,
                portable::SliceRows<I>{slice_rows, a.row_offsets, a.column_indices, a.base, rows.data()},
                1 + a.nnz / std::max<std::int64_t>(a.rows, 1));
  }
  return compress_coordinates<I>(context, {rows.data(), a.nnz, a.rows + 1, a.base}, a.column_indices);
}

template <class T, class I>
std::int64_t find_ell_blocks(const Context& context, const DenseView<const T>& a, const EllBlocks<I>& ell) {
  const std::int64_t rows = ceil_div(a.rows, ell.block);
  const std::int64_t cols = ceil_div(a.cols, ell.block);
  if (rows == 0) return 0;
  const Executor& executor = context.executor();
  const Scratch<unsigned char> flags(executor, rows * cols);
  run_functor(context, flags.size(),
              portable::FlagBlocks<T>{{a, a.rows, a.cols, ell.block}, cols, flags.data()},
              ell.block * ell.block);
  const Scratch<I> counts(executor, rows);
  run_functor(context, rows,
              portable::ListBlocks<I>{flags.data(), cols, ell.width, ell.base, counts.data(), ell.columns},
              1 + cols);
  const Scratch<I> sorted(executor, rows);
  const Scratch<I> payloads(executor, rows);
  sort_pairs(context, counts.data(), counts.data(), rows, cols, sorted.data(), payloads.data());
  return executor.read(sorted.data() + rows - 1);
}

template <class T, class I>
void gather_ell_blocks(const Context& context, const DenseView<const T>& a, const EllBlocks<I>& ell,
                       T* values) {
  run_functor(context, a.rows * ell.width * ell.block,
              portable::GatherEllBlocks<T, I>{
                  {a, a.rows, a.cols, ell.block}, ell.width, ell.base, ell.columns, values});
}

#define INSTANTIATE(I)                                                                                      \
  template void write_block_coordinates(const Context&, const Pattern<I>&, const portable::BlockOrder&, I*, \
                                        I*);                                                                \
  template PermutedPattern<I> compress_slices(const Context&, const Pattern<I>&, std::int64_t);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                                \
  template std::int64_t find_ell_blocks(const Context&, const DenseView<const T>&, const EllBlocks<I>&); \
  template void gather_ell_blocks(const Context&, const DenseView<const T>&, const EllBlocks<I>&, T*);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
