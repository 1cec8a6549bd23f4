// The masked and the top-k product of matrices of run-time types.
#pragma once

#include "sparse.hpp"

namespace gossamer::python {

/// The mask has the index type of the others, and values of any type.
AnySparse multiply_masked(const Queue& queue, const AnySparse& a, const AnySparse& b, const AnySparse& mask,
                          bool canonical);
AnySparse multiply_top_k(const Queue& queue, const AnySparse& a, const AnySparse& b, std::int64_t k,
                         bool canonical);
AnySparse top_k(const Queue& queue, const AnySparse& a, std::int64_t k, bool canonical);

}  // namespace gossamer::python
