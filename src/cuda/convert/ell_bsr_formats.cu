#include "base/type_lists.hpp"
#include "cuda/primitives/for_each.cuh"
#include "portable/ell_bsr_formats.hpp"

namespace gossamer::cuda {

#define INSTANTIATE(I)                              \
  GOSSAMER_INSTANTIATE_FUNCTOR(BlockCoordinates<I>) \
  GOSSAMER_INSTANTIATE_FUNCTOR(SliceRows<I>)        \
  GOSSAMER_INSTANTIATE_FUNCTOR(ListBlocks<I>)
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T)                                           \
  GOSSAMER_INSTANTIATE_FUNCTOR(FlagBlocks<T>)                    \
  GOSSAMER_INSTANTIATE_FUNCTOR(GatherEllBlocks<T, std::int32_t>) \
  GOSSAMER_INSTANTIATE_FUNCTOR(GatherEllBlocks<T, std::int64_t>)
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace gossamer::cuda
