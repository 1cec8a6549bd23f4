#include "cuda/primitives/for_each.cuh"
#include "portable/integers.hpp"

namespace gossamer::cuda {

GOSSAMER_INSTANTIATE_FUNCTOR(ApplyToIntegers)
GOSSAMER_INSTANTIATE_FUNCTOR(FillProgression)

}  // namespace gossamer::cuda
