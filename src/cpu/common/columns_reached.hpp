#pragma once

#include "cpu/common/row_partition.hpp"

namespace gossamer::cpu {

/// The run of columns, counted from 0, that holds the entries of these rows. For code that is compiled once.
template <class I>
Range find_columns_reached(const Pattern<I>& a, Range rows);

}  // namespace gossamer::cpu
