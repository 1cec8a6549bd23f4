#include "cuda/primitives/for_each.cuh"
#include "portable/edges.hpp"
#include "portable/graph.hpp"

namespace gossamer::cuda {

GOSSAMER_INSTANTIATE_FUNCTOR(PackRows<std::uint8_t>)
GOSSAMER_INSTANTIATE_FUNCTOR(PackRows<std::uint16_t>)
GOSSAMER_INSTANTIATE_FUNCTOR(PackRows<float>)
GOSSAMER_INSTANTIATE_FUNCTOR(PackRows<double>)
GOSSAMER_INSTANTIATE_FUNCTOR(SharesOfMean<float>)
GOSSAMER_INSTANTIATE_FUNCTOR(SharesOfMean<double>)
GOSSAMER_INSTANTIATE_FUNCTOR(FillRows<portable::Wrapping>)
GOSSAMER_INSTANTIATE_FUNCTOR(FillRows<float>)
GOSSAMER_INSTANTIATE_FUNCTOR(FillRows<double>)
GOSSAMER_INSTANTIATE_FUNCTOR(ListTargets<std::int32_t>)
GOSSAMER_INSTANTIATE_FUNCTOR(ListTargets<std::int64_t>)
GOSSAMER_INSTANTIATE_FUNCTOR(GatherSources<std::int32_t>)
GOSSAMER_INSTANTIATE_FUNCTOR(GatherSources<std::int64_t>)

}  // namespace gossamer::cuda
