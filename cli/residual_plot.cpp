#include "residual_plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "summary.hpp"
#include "svg.hpp"

namespace gossamer::cli {
namespace {

constexpr double kLeft = 84;
constexpr double kTop = 72;
constexpr double kWidth = 600;
constexpr double kHeight = 360;
constexpr double kLegendWidth = 240;
constexpr int kMaxTicks = 10;
/// A residual of zero is drawn here.
constexpr double kSmallest = 1e-17;
/// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

struct Curve {
  std::string_view method;
  std::int64_t first_iteration;
  /// The decimal logarithm of the relative residual at each iteration.
  std::vector<double> exponents;
};

std::vector<Curve> curves_of(std::span<const SolveReport> reports) {
  std::vector<Curve> curves;
  for (const SolveReport& report : reports) {
    std::int64_t iterations = 0;
    for (const Attempt& attempt : report.attempts) {
      Curve curve{attempt.method, iterations, {}};
      for (const double residual : attempt.convergence.history) {
        const double relative = residual / attempt.convergence.b_norm;
        if (std::isfinite(relative)) curve.exponents.push_back(std::log10(std::max(relative, kSmallest)));
      }
      iterations += attempt.convergence.iterations;
      if (!curve.exponents.empty()) curves.push_back(std::move(curve));
    }
  }
  return curves;
}

/// The least of 1, 2, 5, 10, 20 and so on that covers `range` in kMaxTicks.
std::int64_t tick_spacing(std::int64_t range) {
  for (std::int64_t decade = 1;; decade *= 10) {
    for (const int factor : {1, 2, 5}) {
      if (factor * decade * kMaxTicks >= range) return factor * decade;
    }
  }
}

struct Frame {
  std::int64_t iterations = 1;
  std::int64_t lowest = -1;
  std::int64_t highest = 0;

  void include(double exponent) {
    lowest = std::min(lowest, static_cast<std::int64_t>(std::floor(exponent)));
    highest = std::max(highest, static_cast<std::int64_t>(std::ceil(exponent)));
  }
  double x(std::int64_t iteration) const {
    return kLeft + kWidth * static_cast<double>(iteration) / static_cast<double>(iterations);
  }
  double y(double exponent) const {
    return kTop + kHeight * (static_cast<double>(highest) - exponent) / static_cast<double>(highest - lowest);
  }
};

std::string level_line(double left, double right, double y, std::string_view style) {
  return fmt::format("<path d=\"M{:.1f} {:.1f}H{:.1f}\" {}/>\n", left, y, right, style);
}

std::string axes(const Frame& frame) {
  std::string svg;
  const std::int64_t decades = tick_spacing(frame.highest - frame.lowest);
  for (std::int64_t exponent = frame.lowest; exponent <= frame.highest; ++exponent) {
    if (exponent % decades != 0) continue;
    const double y = std::round(frame.y(static_cast<double>(exponent)));
    svg += level_line(kLeft, kLeft + kWidth, y, R"(stroke="#e2e2e2")");
    svg += label(kLeft - 8, y + 4, "end", exponent == 0 ? "1" : fmt::format("1e{}", exponent));
  }
  for (std::int64_t iteration = 0; iteration <= frame.iterations; iteration += tick_spacing(frame.iterations))
    svg += label(std::round(frame.x(iteration)), kTop + kHeight + 20, "middle", grouped(iteration));
  return svg + label(kLeft + kWidth / 2, kTop + kHeight + 44, "middle", "iteration");
}

/// Where several iterations share a pixel, it keeps the highest and the lowest, so that no peak is lost.
std::string polyline(const Curve& curve, const Frame& frame, const char* color) {
  const std::int64_t count = std::ssize(curve.exponents);
  const std::int64_t per_pixel = frame.iterations / static_cast<std::int64_t>(kWidth) + 1;
  const auto begin = curve.exponents.begin();
  std::string points;
  const auto add = [&](auto at) {
    points += fmt::format("{:.1f},{:.1f} ", frame.x(curve.first_iteration + (at - begin)), frame.y(*at));
  };
  for (std::int64_t first = 0; first < count; first += per_pixel) {
    const auto [low, high] = std::minmax_element(begin + first, begin + std::min(first + per_pixel, count));
    add(std::min(low, high));
    if (low != high) add(std::max(low, high));
  }
  add(begin + count - 1);
  return fmt::format(
      "<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.8\" "
      "stroke-linejoin=\"round\"/>\n",
      points, color);
}

}  // namespace

std::string residual_plot(std::span<const SolveReport> reports, double rtol, double atol,
                          std::string_view title) {
  const std::vector<Curve> curves = curves_of(reports);
  Frame frame;
  for (const Curve& curve : curves) {
    frame.iterations = std::max(frame.iterations, curve.first_iteration + std::ssize(curve.exponents) - 1);
    for (const double exponent : curve.exponents) frame.include(exponent);
  }
  // With an absolute tolerance, each right-hand side would have a line of its own.
  const bool has_one_goal = reports.size() == 1 && reports.front().b_norm > 0;
  const double goal =
      std::clamp(std::max(rtol, has_one_goal ? atol / reports.front().b_norm : 0), kSmallest, 1.0);
  frame.include(std::log10(goal));

  std::string marks = axes(frame);
  auto add_to_legend = [&marks, y = kTop + 10](std::string_view name, std::string_view style) mutable {
    marks += level_line(kLeft + kWidth + 20, kLeft + kWidth + 44, y, style);
    marks += label(kLeft + kWidth + 52, y + 4, "start", xml_text(name));
    y += 22;
  };
  std::vector<std::string_view> methods;
  for (const Curve& curve : curves) {
    const auto known = std::ranges::find(methods, curve.method);
    const char* color = kColors.at(static_cast<std::size_t>(known - methods.begin()) % kColors.size());
    marks += polyline(curve, frame, color);
    if (known != methods.end()) continue;
    methods.push_back(curve.method);
    add_to_legend(curve.method, fmt::format(R"(stroke="{}" stroke-width="2.5")", color));
  }
  constexpr std::string_view kDashed = R"(stroke="#666" stroke-dasharray="5 4")";
  marks += level_line(kLeft, kLeft + kWidth, frame.y(std::log10(goal)), kDashed);
  add_to_legend("tolerance", kDashed);
  marks += label(kLeft, 51, "start", "relative residual, |b - A x| / |b|");
  return svg_document(kLeft + kWidth + kLegendWidth, kTop + kHeight + 64, kLeft, title, marks);
}

}  // namespace gossamer::cli
