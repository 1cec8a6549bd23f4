// The banner and the size line, and what they mean for the entries.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/pattern.hpp"
#include "gossamer/matrix_market.hpp"

namespace gossamer::io {

using Header = MatrixMarketHeader;
using Format = Header::Format;
using Field = Header::Field;
using Symmetry = Header::Symmetry;

/// Reads up to and including the size line.
Header read_header(TextInput& input);

std::string header_text(const Header& header, std::string_view comment);

/// Where a column's listed values begin in an array file.
inline std::int64_t first_listed_row(Symmetry symmetry, std::int64_t column) {
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew_symmetric ? column + 1 : column;
}

/// The value across the diagonal.
template <class T>
T transposed_value(Symmetry symmetry, T value) {
  if constexpr (is_complex<T>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  return symmetry == Symmetry::skew_symmetric ? -value : value;
}

}  // namespace gossamer::io
