#pragma once

#include <span>
#include <string>

#include "gossamer/solver.hpp"

namespace gossamer::cli {

/// An SVG chart of the relative residual against the iteration, with a line for each attempt of each report.
/// Its size does not grow with the iterations. `title` is printable.
std::string residual_plot(std::span<const SolveReport> reports, double rtol, double atol,
                          std::string_view title);

}  // namespace gossamer::cli
