#include "cpu/primitives/for_each_row.hpp"
#include "portable/lu/instantiate.hpp"

namespace gossamer::cpu {

GOSSAMER_FOR_EACH_LU_ROW_FUNCTOR(GOSSAMER_INSTANTIATE_ROW_FUNCTOR)

}  // namespace gossamer::cpu
