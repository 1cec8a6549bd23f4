// The subcommands. Their options are in main.cpp, since CLI11 is slow to compile.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gossamer/matrix_market.hpp"

namespace gossamer::cli {

struct InfoArguments {
  std::string file;
  std::string spy;
  bool json = false;
};
void run_info(const InfoArguments& arguments, const ReadOptions& reading);

struct MultiplyArguments {
  std::string a;
  std::string b;
  std::string output;
};
void run_multiply(const MultiplyArguments& arguments, const ReadOptions& reading);

struct SolveArguments {
  std::string a;
  std::string b;
  std::string output;
  std::string plot;
  std::optional<double> rtol;
  double atol = 0;
  std::optional<std::int64_t> max_iterations;
};
void run_solve(const SolveArguments& arguments, const ReadOptions& reading);

struct EvalArguments {
  std::string expression;
  std::vector<std::string> operands;
  std::string output;
  bool explain = false;
};
void run_eval(const EvalArguments& arguments, const ReadOptions& reading);

/// Replaces this process.
[[noreturn]] void run_bench(std::span<char*> arguments);

/// Puts a space before an expression that starts with a minus sign, which would be taken for an option.
void shield_expression(std::vector<std::string>& words);

}  // namespace gossamer::cli
