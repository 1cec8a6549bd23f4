#include "cuda/primitives/for_each.cuh"
#include "kernels/indexing.hpp"
#include "portable/assignment.hpp"
#include "portable/construct.hpp"

namespace gossamer::cuda {

template <class I>
void copy_runs(const Executor& executor, const portable::CopyRuns<I>& functor) {
  for_each_entry(executor, functor.runs, functor);
}

template <class I>
void scatter_untyped(const Executor& executor, const portable::ScatterUntyped<I>& functor) {
  const Pattern<I>& a = functor.a;
  executor.set_bytes(functor.dense.data, 0, static_cast<std::size_t>(a.rows * a.cols * functor.dense.size));
  if (a.nnz > 0) for_each_entry(executor, a, functor);
}

// clang-format off
#define OF_ITEMS GOSSAMER_INSTANTIATE_FUNCTOR
#define OF_ENTRIES GOSSAMER_INSTANTIATE_ENTRY_FUNCTOR
#define CLEAR_ENTRIES(I, Filter) OF_ENTRIES(I, ClearEntries<I, portable::Filter<I>>)
#define INSTANTIATE(I) \
  template void copy_runs(const Executor&, const portable::CopyRuns<I>&); \
  template void scatter_untyped(const Executor&, const portable::ScatterUntyped<I>&); \
  OF_ITEMS(GatherUntyped<I>) OF_ENTRIES(I, CountDistinct<I>) OF_ITEMS(AddDuplicates<I>) \
  OF_ITEMS(CheckIndices<std::int32_t, I>) OF_ITEMS(CheckIndices<std::int64_t, I>) OF_ITEMS(CountTrue<I>) OF_ITEMS(ListTrue<I>) \
  OF_ITEMS(MeasureRows<I>) OF_ITEMS(LookUpCells<I>) OF_ENTRIES(I, RenumberCells<I>) \
  OF_ITEMS(PlaceColumns<I>) OF_ITEMS(FlagRepeats<I>) OF_ITEMS(CountRepeats<I>) \
  GOSSAMER_FOR_EACH_COLUMN_FILTER(CLEAR_ENTRIES, I) OF_ITEMS(ListCells<I>) OF_ENTRIES(I, ListEntryCells<I>) \
  OF_ITEMS(PlaceChanges<I>) OF_ITEMS(OverwriteEntries<I>) OF_ITEMS(GrownOffsets<I>) OF_ITEMS(InterleaveRuns<I>) \
  OF_ITEMS(LayOutBlocks<I>) OF_ITEMS(CountDiagonals<I>) OF_ENTRIES(I, CopyDiagonals<I>) \
  OF_ITEMS(KroneckerOffsets<I>) OF_ENTRIES(I, KroneckerEntries<I>) OF_ITEMS(DrawEntries<I>)
// clang-format on
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
OF_ITEMS(DrawCells)

}  // namespace gossamer::cuda
