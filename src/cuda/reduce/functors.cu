#include "cuda/primitives/for_each.cuh"
#include "portable/reduction_functors.hpp"

namespace gossamer::cuda {

GOSSAMER_INSTANTIATE_FUNCTOR(FillWithOnes<float>)
GOSSAMER_INSTANTIATE_FUNCTOR(FillWithOnes<double>)
GOSSAMER_INSTANTIATE_FUNCTOR(ReadDiagonal<float>)
GOSSAMER_INSTANTIATE_FUNCTOR(ReadDiagonal<double>)
GOSSAMER_INSTANTIATE_FUNCTOR(ReadDiagonal<Complex<float>>)
GOSSAMER_INSTANTIATE_FUNCTOR(ReadDiagonal<Complex<double>>)

#define INSTANTIATE(V, I) GOSSAMER_INSTANTIATE_ENTRY_FUNCTOR(I, DivideByNorms<V, I>)
GOSSAMER_FOR_EACH_DEVICE_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
