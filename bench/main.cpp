#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "gossamer/error.hpp"
#include "gossamer/kernel_log.hpp"
#include "runner.hpp"
#include "suite.hpp"

namespace gossamer::bench {
namespace {

constexpr int kMaxThreads = 1024;

struct Destination {
  bool json = false;
  std::string file;
};

/// Shows each case as it arrives, so that a run that is cut short loses nothing.
class Display {
 public:
  explicit Display(Destination destination) : destination_(std::move(destination)) {}

  void observe(const Message& message) {
    if (message.kind == Message::Kind::setup && report_.setup.version.empty()) {
      report_.setup = message.setup;
      show_in_table(table_heading(report_.setup));
    } else if (message.kind == Message::Kind::action_begun) {
      show_progress(fmt::format("[{}/{}] {:.60}", report_.cases.size() + 1, report_.setup.case_count,
                                message.action.call));
    } else if (message.kind == Message::Kind::measured) {
      report_.cases.push_back(message.measured);
      show_in_table(table_row(message.measured));
      save();
    } else if (message.kind == Message::Kind::error) {
      show_progress("");
    }
  }

  /// Returns whether every call of ours worked and was right.
  bool finish() const {
    show(destination_.json ? to_json_text(report_) : table_summary(report_.cases));
    return std::all_of(report_.cases.begin(), report_.cases.end(), [](const Case& one) {
      return one.error.empty() && std::ranges::all_of(one.forced, &std::string::empty, &ForcedKernel::error);
    });
  }

 private:
  static void show_progress(const std::string& text) {
    if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\r\x1b[K{}", text);
  }

  static void show(const std::string& text) {
    show_progress("");
    fmt::print("{}", text);
    if (std::fflush(stdout) != 0) throw FileError("cannot write to the standard output");
  }

  void show_in_table(const std::string& text) const {
    if (!destination_.json) show(text);
  }

  void save() const {
    if (destination_.file.empty()) return;
    std::ofstream file(destination_.file);
    file << to_json_text(report_) << std::flush;
    if (!file) throw FileError(fmt::format("{}: cannot write the results", destination_.file));
  }

  Destination destination_;
  Report report_;
};

void declare_cases(CLI::App& app, Options& options) {
  auto* files = app.add_option("FILE", options.files, "Matrix Market files to use in place of the suite")
                    ->check(CLI::ExistingFile);
  app.add_flag("--repeat", options.repeat,
               "Repeat each file's matrix along the diagonal to fill the processor")
      ->needs(files);
  const auto add_list = [&](const char* flag, auto& names, const char* help) {
    return app.add_option(flag, names, help)->delimiter(',')->allow_extra_args(false);
  };
  add_list("--only", options.operations, "These operations, separated by commas")
      ->check(CLI::IsMember(operation_names(true)));
  add_list("--matrix", options.matrices, "These matrices of the suite, separated by commas")->excludes(files);
  add_list("--kernels", options.kernels, "Also time each of these kernels, where an operation has it")
      ->check(CLI::IsMember(std::vector<std::string>(kernel_names().begin(), kernel_names().end())));
  app.add_option("--suite", options.suite, "The second has other sizes, widths and block sizes")
      ->check(CLI::IsMember({"first", "second"}));
  app.add_option("--field", options.field, "Use the field suite, from the folder that bench/field.py wrote")
      ->check(CLI::ExistingDirectory)
      ->excludes(files);
  const auto choose_values = [&options](const std::string& name) {
    for (const Values values : {Values::f32, Values::f64, Values::c32, Values::c64}) {
      if (name == name_of(values)) options.values = values;
    }
  };
  app.add_option_function<std::string>("--values", choose_values,
                                       "Value type (default: f64, but f32 for spmm-row)")
      ->check(CLI::IsMember({"f32", "f64", "c32", "c64"}));
  app.add_option("--indices", options.index_bits, "Bits in an index (default: 32)")
      ->check(CLI::IsMember({32, 64}));
  app.add_option("--scale", options.scale, "Multiply the sizes of the suite, or of --repeat, by this")
      ->check(CLI::Range(1e-6, 100.0));
}

int run(int argc, char** argv) {
  CLI::App app("Times Gossamer beside cuSPARSE, oneMKL or Eigen, and checks each result against theirs.",
               "gossamer-bench");
  Options options;
  Destination destination;
  std::string backend;
  app.set_version_flag("--version", version());
  declare_cases(app, options);
  app.add_option("--backend", backend, "Where to run (default: a GPU if there is one)")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--threads", options.threads, "CPU threads (default: all cores)")
      ->check(CLI::Range(1, kMaxThreads));
  app.add_flag("--no-peer", options.no_baseline, "Time Gossamer alone");
  app.add_flag("--quick", options.quick, "Take fewer samples, and try fewer of the baseline's algorithms");
  app.add_flag("--json", destination.json, "Print JSON in place of the table");
  app.add_option("-o,--output", destination.file, "Write the JSON to this file as well");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (!(options.scale > 0)) throw InvalidArgument("--scale must be a number");
  // The hipSPARSE handle takes its back end from the environment.
  if (!backend.empty()) setenv("GOSSAMER_BACKEND", backend.c_str(), 1);

  Display display(destination);
  supervise([&](const Journal& journal) { run_cases(options, journal); },
            [&](const Message& message) { display.observe(message); });
  return display.finish() ? 0 : 1;
}

}  // namespace
}  // namespace gossamer::bench

int main(int argc, char** argv) {
  try {
    return gossamer::bench::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "gossamer-bench: {}\n", error.what());
    return 1;
  }
}
