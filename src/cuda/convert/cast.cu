#include "cuda/primitives/for_each.cuh"
#include "portable/cast.hpp"

namespace gossamer::cuda {

GOSSAMER_INSTANTIATE_FUNCTOR(Cast)

}  // namespace gossamer::cuda
