// What the operating system says of the processor and its memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace gossamer::cpu {

/// The model's name, or "CPU" where the system gives none.
std::string processor_name();

/// One core's, or at most 0 where the system does not say.
std::int64_t l2_cache_bytes();

/// The processors' worth of time that the process's control groups allow, rounded up; INT_MAX if any.
int processor_quota();

/// Whether memory that is mapped but unused counts against a limit, as under `ulimit -v`.
bool address_space_is_limited();

/// In bytes, swap included, and within the limits of the process's control groups.
struct HostMemory {
  std::size_t total;
  std::size_t available;
};

HostMemory host_memory();

}  // namespace gossamer::cpu
