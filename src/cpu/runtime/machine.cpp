#include "cpu/runtime/machine.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

namespace gossamer::cpu {
namespace {

/// The rest of the first line that starts with `key`, without the punctuation between. Empty if there is
/// none.
std::string field(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key))
      return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return {};
}

/// 0 where the field is absent or is a word, such as "max".
std::size_t number(const std::filesystem::path& path, std::string_view key = {}) {
  return std::strtoull(field(path, key).c_str(), nullptr, 10);
}

/// The process's place in the hierarchy whose line has `marker`.
std::filesystem::path own_group(std::string_view marker) {
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const std::size_t start = line.find(marker);
    if (start != std::string::npos)
      return std::filesystem::path(line.substr(start + marker.size())).relative_path();
  }
  return {};
}

void apply_limit(HostMemory& memory, std::size_t limit, std::size_t used) {
  if (limit == 0) return;
  memory.total = std::min(memory.total, limit);
  memory.available = std::min(memory.available, limit - std::min(used, limit));
}

}  // namespace

std::string processor_name() {
  const std::string name = field("/proc/cpuinfo", "model name");
  return name.empty() ? "CPU" : name;
}

std::int64_t l2_cache_bytes() {
  return sysconf(_SC_LEVEL2_CACHE_SIZE);
}

int processor_quota() {
  long long least = INT_MAX;
  const auto apply = [&](const std::string& quota_and_period) {
    char* rest = nullptr;
    const long long quota = std::strtoll(quota_and_period.c_str(), &rest, 10);
    const long long period = std::strtoll(rest, nullptr, 10);
    if (quota > 0 && period > 0) least = std::min(least, (quota + period - 1) / period);
  };
  const std::filesystem::path root = "/sys/fs/cgroup";
  apply(field(root / "cpu/cpu.cfs_quota_us", {}) + ' ' + field(root / "cpu/cpu.cfs_period_us", {}));
  for (auto group = own_group("0::");; group = group.parent_path()) {
    apply(field(root / group / "cpu.max", {}));
    if (group.empty()) return static_cast<int>(least);
  }
}

bool address_space_is_limited() {
  const auto is_set = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  return is_set(RLIMIT_AS) || is_set(RLIMIT_DATA);
}

HostMemory host_memory() {
  const auto bytes = [](std::string_view key) { return number("/proc/meminfo", key) * 1024; };
  const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::size_t unused = bytes("MemAvailable");
  HostMemory memory{installed + bytes("SwapTotal"), (unused > 0 ? unused : installed) + bytes("SwapFree")};

  // Version 1 of control groups, and then version 2, where each enclosing group has a limit of its own.
  const std::filesystem::path root = "/sys/fs/cgroup";
  for (const auto& group : {std::filesystem::path(), own_group(":memory:")}) {
    const std::filesystem::path totals = root / "memory" / group / "memory.stat";
    apply_limit(memory, number(totals, "hierarchical_memory_limit"), number(totals, "total_rss "));
  }
  for (auto group = own_group("0::");; group = group.parent_path()) {
    apply_limit(memory, number(root / group / "memory.max"), number(root / group / "memory.stat", "anon "));
    if (group.empty()) return memory;
  }
}

}  // namespace gossamer::cpu
