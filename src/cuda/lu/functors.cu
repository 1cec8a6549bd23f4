#include "cuda/primitives/for_each.cuh"
#include "cuda/primitives/for_each_row.cuh"
#include "portable/lu/instantiate.hpp"

namespace gossamer::cuda {

GOSSAMER_FOR_EACH_LU_FUNCTOR(GOSSAMER_INSTANTIATE_FUNCTOR)
GOSSAMER_FOR_EACH_LU_ROW_FUNCTOR(GOSSAMER_INSTANTIATE_ROW_FUNCTOR)

}  // namespace gossamer::cuda
