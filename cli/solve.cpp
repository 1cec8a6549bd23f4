#include <fmt/core.h>

#include <chrono>
#include <cmath>

#include "base/printable.hpp"
#include "commands.hpp"
#include "files.hpp"
#include "gossamer/solver.hpp"
#include "residual_plot.hpp"
#include "summary.hpp"

namespace gossamer::cli {
namespace {

struct Job {
  const SolveArguments& arguments;
  InputMatrix& a;
  /// Null for a vector of ones.
  InputMatrix* b;
  const Destination& output;
  const Destination& plot;

  double rtol() const { return arguments.rtol.value_or(kDefaultRtol<double>); }
};

template <class T>
DenseMatrix<T> right_hand_sides(const Job& job) {
  if (job.b != nullptr) return job.b->read_dense<T>();
  const std::int64_t rows = job.a.header().rows;
  return {rows, 1, Array(Context::cpu(), std::vector<T>(rows, T(1)))};
}

/// Shows the method, its iterations, and how far the residual has come on a logarithmic scale.
SolveOptions options_of(const Job& job, Progress& progress) {
  const auto show = [&progress, goal = job.rtol()](const std::string& method, std::int64_t iterations,
                                                   double residual) {
    const double fraction = goal > 0 && goal < 1 ? std::log(residual) / std::log(goal) : 0;
    progress.show(fmt::format("{}: iteration {}, residual {:.1e}", method, iterations, residual),
                  std::min(fraction, 1.0));
  };
  return {job.rtol(), job.arguments.atol, job.arguments.max_iterations, false, job.plot.wanted(), show};
}

void draw(const Job& job, const std::vector<SolveReport>& reports) {
  if (!job.plot.wanted()) return;
  const std::string title = detail::printable(std::filesystem::path(job.a.name()).filename().native());
  job.plot.write_text(residual_plot(reports, job.rtol(), job.arguments.atol, title));
}

std::string describe(const std::vector<SolveReport>& reports) {
  std::string text = reports.empty() ? "" : report_line("matrix", reports.front().matrix);
  for (std::size_t column = 0; column < reports.size(); ++column) {
    const std::string label = reports.size() == 1 ? "method" : fmt::format("column {}", column + 1);
    for (const Attempt& attempt : reports[column].attempts)
      text += report_line(label, fmt::format("{}: {}", attempt.method, attempt.outcome));
    if (reports[column].attempts.empty()) text += report_line(label, "none, since x = 0 meets the tolerance");
  }
  return text;
}

template <class T, class I>
void solve_files(const Context& context, const Job& job) {
  const CsrMatrix<T, I> a = moved_to(context, job.a.read_sparse<T, I>());
  const DenseMatrix<T> b = right_hand_sides<T>(job);
  DenseMatrix<T> x(b.context(), b.rows(), b.cols(), Layout::column_major);
  std::vector<SolveReport> reports;

  std::optional<Progress> progress("Setting up");
  const auto start = std::chrono::steady_clock::now();
  const Solver solver(context, a);
  std::vector<T> column(b.rows());
  Array<T> solution(context, b.rows());
  SolveOptions options = options_of(job, *progress);
  for (std::int64_t k = 0; k < b.cols(); ++k) {
    for (std::int64_t row = 0; row < b.rows(); ++row) column[row] = b.values().data()[row * b.cols() + k];
    try {
      reports.push_back(solver.solve(context, Array(context, column), solution, options));
      if (!reports.back().method.empty()) options.method = reports.back().method;
    } catch (const ConvergenceError& error) {
      progress.reset();
      reports.push_back(error.report());
      draw(job, reports);
      throw Error((b.cols() == 1 ? "" : fmt::format("for column {} of b, ", k + 1)) + error.what());
    }
    std::ranges::copy(solution.to_vector(), x.view().data + k * b.rows());
  }
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  progress.reset();

  if (job.output.wanted()) job.output.write(x);
  draw(job, reports);
  const std::string timing = fmt::format("{:.3f} ms on {}", elapsed.count(), context.description());
  fmt::print(job.plot.messages() == stderr ? stderr : job.output.messages(), "{}{}{}{}", describe(reports),
             job.b == nullptr ? report_line("b", "all ones") : "", report_line("solved in", timing),
             summary(x));
}

void check_files(const Job& job) {
  const MatrixMarketHeader& a = job.a.header();
  const std::string name = detail::printable(job.a.name());
  if (a.rows != a.cols)
    throw InvalidArgument(
        fmt::format("cannot solve: {} is {} x {}, but must be square", name, a.rows, a.cols));
  if (job.b != nullptr && job.b->header().rows != a.rows) {
    throw InvalidArgument(fmt::format("cannot solve: {} has {} rows, but {} has {}", name, a.rows,
                                      detail::printable(job.b->name()), job.b->header().rows));
  }
  const std::string& plot = job.arguments.plot;
  if (job.plot.overwrites(job.a) || (job.b != nullptr && job.plot.overwrites(*job.b)))
    throw InvalidArgument(
        fmt::format("--plot {} would replace an input with the picture", detail::printable(plot)));
  const auto place = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (job.plot.wanted() && job.output.wanted() && place(plot) == place(job.arguments.output))
    throw InvalidArgument("--plot and --output name the same file");
}

}  // namespace

void run_solve(const SolveArguments& arguments, const ReadOptions& reading) {
  const Context context = Context::automatic();
  InputMatrix a(arguments.a, reading);
  std::optional<InputMatrix> b;
  if (!arguments.b.empty()) b.emplace(arguments.b, reading);
  const Destination output(arguments.output);
  const Destination plot(arguments.plot);
  const Job job{arguments, a, b ? &*b : nullptr, output, plot};
  check_files(job);
  with_types(a.is_complex() || (b && b->is_complex()), a.needs_wide_indices(),
             [&]<class T, class I>(T, I) { solve_files<T, I>(context, job); });
}

}  // namespace gossamer::cli
