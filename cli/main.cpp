#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "base/printable.hpp"
#include "commands.hpp"
#include "gossamer/configuration.hpp"
#include "gossamer/error.hpp"

namespace gossamer::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

/// A check for an output option, since an unset shell variable would otherwise discard the result in silence.
std::string require_name(const std::string& name) {
  return name.empty() ? "the file name is empty" : "";
}

void add_shared_options(CLI::App& app, ReadOptions& reading) {
  app.set_version_flag(
      "--version",
      [] {
        std::string text = describe_configuration();
        text.pop_back();  // CLI11 ends the last line
        return text;
      },
      "Print the release, the back ends and the devices");
  // Through the environment, the choice also reaches a program that a subcommand starts.
  const auto choose = [](const std::string& name) {
    setenv("GOSSAMER_BACKEND", name == "auto" ? "" : name.c_str(), /*overwrite=*/1);
  };
  app.add_option_function<std::string>(
         "--backend", choose, "Where to compute (default: GOSSAMER_BACKEND, else a GPU if there is one)")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}))
      ->trigger_on_parse();
  app.add_option("--max-unfilled", reading.max_unfilled,
                 "By how many a file's rows may outnumber its entries")
      ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->capture_default_str();
}

// `reading` is filled in from the command line before any callback runs.

void add_info(CLI::App& app, const ReadOptions& reading) {
  const auto arguments = std::make_shared<InfoArguments>();
  CLI::App* command =
      app.add_subcommand("info", "Describe a matrix: size, row lengths and how well blocks fit");
  command->add_option("FILE", arguments->file, "A Matrix Market file")->required()->type_name("");
  command->add_flag("--json", arguments->json, "Print JSON");
  command->add_option("--spy", arguments->spy, "Draw the pattern")->type_name("OUT.svg")->check(require_name);
  command->callback([arguments, &reading] { run_info(*arguments, reading); });
}

void add_multiply(CLI::App& app, const ReadOptions& reading) {
  const auto arguments = std::make_shared<MultiplyArguments>();
  CLI::App* command = app.add_subcommand("multiply", "Multiply two matrices and describe the product");
  command->add_option("A", arguments->a, "The left matrix")->required()->type_name("FILE");
  command->add_option("B", arguments->b, "The right matrix: sparse (coordinate) or dense (array)")
      ->required()
      ->type_name("FILE");
  command
      ->add_option("-o,--output", arguments->output,
                   "Write the product here, packed if it ends in .gz, .xz, .zip or the like")
      ->type_name("FILE")
      ->check(require_name);
  command->callback([arguments, &reading] { run_multiply(*arguments, reading); });
}

void add_solve(CLI::App& app, const ReadOptions& reading) {
  const auto arguments = std::make_shared<SolveArguments>();
  const auto not_negative = CLI::Range(0.0, std::numeric_limits<double>::max()).description("");
  CLI::App* command =
      app.add_subcommand("solve", "Solve A x = b with an iterative method that suits the matrix");
  command->add_option("A", arguments->a, "A square matrix")->required()->type_name("FILE");
  command->add_option("B", arguments->b, "The right-hand side, or one in each column (default: all ones)")
      ->type_name("FILE")
      ->check(require_name);
  command
      ->add_option("-o,--output", arguments->output,
                   "Write x here, packed if it ends in .gz, .xz, .zip or the like")
      ->type_name("FILE")
      ->check(require_name);
  command
      ->add_option("--rtol", arguments->rtol, "Success is |b - A x| <= max(rtol |b|, atol) (default: 1e-8)")
      ->check(not_negative);
  command->add_option("--atol", arguments->atol, "See --rtol (default: 0)")->check(not_negative);
  command
      ->add_option("--max-iterations", arguments->max_iterations,
                   "Give up after this many iterations for a right-hand side")
      ->check(not_negative);
  command
      ->add_option("--plot", arguments->plot, "Draw the residual of each iteration, even if the solve fails")
      ->type_name("OUT.svg")
      ->check(require_name);
  command->callback([arguments, &reading] { run_solve(*arguments, reading); });
}

void add_eval(CLI::App& app, const ReadOptions& reading) {
  const auto arguments = std::make_shared<EvalArguments>();
  CLI::App* command =
      app.add_subcommand("eval", "Evaluate a cell-wise expression, such as 'X - m * (X != 0)'");
  command->add_option("EXPRESSION", arguments->expression, "In quotes, with the operators and functions of R")
      ->required()
      ->type_name("");
  command->add_option("OPERANDS", arguments->operands, "What each name stands for")
      ->type_name("NAME=FILE_OR_NUMBER");
  command
      ->add_option("-o,--output", arguments->output,
                   "Write the result here, packed if it ends in .gz, .xz, .zip or the like")
      ->type_name("FILE")
      ->check(require_name);
  command->add_flag("--explain", arguments->explain,
                    "Show the rewrites, the fused passes, and why each result is sparse or dense");
  command->callback([arguments, &reading] { run_eval(*arguments, reading); });
}

void add_bench(CLI::App& app, std::span<char*> arguments) {
  app.add_subcommand("bench", "Time the kernels on a built-in suite or on your own matrices")
      ->preparse_callback([arguments](std::size_t unparsed) { run_bench(arguments.last(unparsed)); });
}

int run(int argc, char** argv) {
  CLI::App app("Sparse linear algebra on Matrix Market files, on an NVIDIA GPU or the CPU.", "gossamer");
  app.require_subcommand(0, 1)->fallthrough();
  app.footer(
      "A file may be compressed or in an archive, where ARCHIVE/MEMBER names one of several.\n"
      "- stands for standard input or output.");
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return detail::printable(error.what()) + "\nRun with --help for more information.\n";
  });
  ReadOptions reading;
  add_shared_options(app, reading);
  add_info(app, reading);
  add_multiply(app, reading);
  add_solve(app, reading);
  add_eval(app, reading);
  add_bench(app, {argv, static_cast<std::size_t>(argc)});
  std::vector<std::string> words(argv + 1, argv + argc);
  shield_expression(words);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (!app.get_subcommands().empty()) return 0;
  fmt::print(stderr, "{}", app.help());
  return kBadUsage;
}

}  // namespace
}  // namespace gossamer::cli

int main(int argc, char** argv) try {
  const int status = gossamer::cli::run(argc, argv);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw gossamer::FileError("cannot write to standard output");
  }
  return status;
} catch (const std::bad_alloc&) {
  std::fputs("gossamer: out of host memory\n", stderr);
  return gossamer::cli::kFailure;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gossamer: %s\n", error.what());
  return gossamer::cli::kFailure;
}
