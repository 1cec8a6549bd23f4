#include "base/kernel_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "gossamer/error.hpp"
#include "gossamer/kernel_log.hpp"

namespace gossamer {
namespace {

thread_local std::vector<KernelChoice>* current_log = nullptr;

void record(const KernelChoice& choice) {
  const auto is_same = [&](const KernelChoice& other) {
    return other.operation == choice.operation && other.kernel == choice.kernel;
  };
  if (current_log != nullptr && std::ranges::none_of(*current_log, is_same)) current_log->push_back(choice);
}

}  // namespace

const std::vector<std::string_view>& kernel_names() {
  // Never destroyed, since a thread may still be in a call when the process ends.
  static const auto& names = *new std::vector<std::string_view>{
      "banded_lu",   "block_bitmap",       "block_columns",   "by_column",   "cached_x",
      "clustered",   "column_trie",        "dense_rows",      "dense_tiles", "entry_split",
      "even_rows",   "fixed_point",        "general",         "graph",       "kept_slots",
      "marked_rows", "masked_dots",        "masked_rows",     "merge_path",  "msd_sort",
      "one_launch",  "parallel_reduction", "quick_order",     "radix_sort",  "resident",
      "row_groups",  "row_split",          "scaling",         "scatter",     "scatter_entries",
      "sell",        "single_passes",      "split_rows",      "sync_free",   "term_lists",
      "thin_rows",   "thread_groups",      "thread_per_word", "tiled",       "topological",
      "transpose",   "warp_vote",
  };
  return names;
}

KernelLog::KernelLog() : outer_(std::exchange(current_log, &choices_)) {}

KernelLog::~KernelLog() {
  current_log = outer_;
}

std::string KernelLog::text() const {
  std::string lines;
  for (const KernelChoice& choice : choices_)
    lines += fmt::format("{}: {}, because {}\n", choice.operation, choice.kernel, choice.reason);
  return lines;
}

namespace detail {

std::string_view choose_kernel(const Executor& executor, std::string_view operation,
                               std::initializer_list<Candidate> candidates) {
  const std::string_view forced = executor.settings().kernel;
  for (const Candidate& candidate : candidates) {
    if (candidate.possible && candidate.kernel == forced) {
      record({operation, forced, "the context forces it"});
      return forced;
    }
  }
  const Candidate& chosen =
      *std::find_if(candidates.begin(), candidates.end() - 1,
                    [](const Candidate& each) { return each.possible && each.preferred; });
  record({operation, chosen.kernel, chosen.reason});
  return chosen.kernel;
}

std::string_view known_kernel(std::string_view name) {
  if (name.empty()) return {};
  const auto found = std::ranges::find(kernel_names(), name);
  if (found != kernel_names().end()) return *found;
  throw InvalidArgument(fmt::format("there is no kernel called \"{}\"; the names are {}", name,
                                    fmt::join(kernel_names(), ", ")));
}

}  // namespace detail
}  // namespace gossamer
