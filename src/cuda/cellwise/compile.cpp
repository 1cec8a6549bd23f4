#include "cuda/cellwise/compile.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <nvrtc.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <sstream>
#include <vector>

#include "base/atomic_file.hpp"
#include "base/environment.hpp"
#include "gossamer/error.hpp"

namespace gossamer::cuda::fused {
namespace {

void* open_nvrtc() {
  const std::string name = fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw BackendUnavailable(fmt::format(
        "cell-wise algebra on a GPU needs CUDA's NVRTC; install the wheel with its extra [nvrtc], or add "
        "NVRTC's folder to LD_LIBRARY_PATH ({})",
        dlerror()));
  }
  return library;
}

void* nvrtc_symbol(const char* name) {
  static void* const library = open_nvrtc();
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw BackendUnavailable(fmt::format("this NVRTC lacks {}", name));
  return symbol;
}

#define NVRTC(function) reinterpret_cast<decltype(&function)>(nvrtc_symbol(#function))

void check(nvrtcResult status, const std::string& log = {}) {
  if (status == NVRTC_SUCCESS) return;
  throw DeviceError(fmt::format("compiling a kernel: {}\n{}", NVRTC(nvrtcGetErrorString)(status), log));
}

/// The newest architecture that this NVRTC knows, up to the one wanted.
int nearest_known(int architecture) {
  int count = 0;
  check(NVRTC(nvrtcGetNumSupportedArchs)(&count));
  std::vector<int> known(count);
  check(NVRTC(nvrtcGetSupportedArchs)(known.data()));
  const auto newer = std::ranges::upper_bound(known, architecture);
  return newer == known.begin() ? architecture : *std::prev(newer);
}

std::array<std::string, 3> options_for(int architecture) {
  const int known = nearest_known(architecture);
  return {fmt::format("--gpu-architecture={}_{}", known == architecture ? "sm" : "compute", known),
          "--std=c++17", "--fmad=false"};
}

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  check(NVRTC(nvrtcVersion)(&major, &minor));
  return fmt::format("NVRTC {}.{}", major, minor);
}

std::string checksum(std::string_view bytes) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

std::string compile(const std::string& source, int architecture) {
  nvrtcProgram program = nullptr;
  check(NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "pass.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            NVRTC(nvrtcDestroyProgram));
  const auto options = options_for(architecture);
  const std::array pointers{options[0].c_str(), options[1].c_str(), options[2].c_str()};
  const nvrtcResult status = NVRTC(nvrtcCompileProgram)(program, pointers.size(), pointers.data());

  std::size_t size = 0;
  check(NVRTC(nvrtcGetProgramLogSize)(program, &size));
  std::string log(size, '\0');
  check(NVRTC(nvrtcGetProgramLog)(program, log.data()));
  check(status, log);

  const bool is_ptx = nearest_known(architecture) != architecture;
  check((is_ptx ? NVRTC(nvrtcGetPTXSize) : NVRTC(nvrtcGetCUBINSize))(program, &size));
  std::string image(size, '\0');
  check((is_ptx ? NVRTC(nvrtcGetPTX) : NVRTC(nvrtcGetCUBIN))(program, image.data()));
  return image;
}

// A file is the whole key, the image, and the image's checksum, so that a clash of names is a miss too.
CacheEntry::CacheEntry(const std::filesystem::path& folder, const std::string& source, int architecture) {
  for (const std::string& option : options_for(architecture)) key_ += option + ' ';
  key_ += fmt::format("{}\n{}", nvrtc_version(), source);
  if (!folder.empty()) path_ = folder / fmt::format("{:016x}.kernel", std::hash<std::string>()(key_));
}

std::optional<std::string> CacheEntry::read() const {
  std::ostringstream file;
  file << std::ifstream(path_, std::ios::binary).rdbuf();
  const std::string contents = std::move(file).str();
  const std::size_t framing = key_.size() + checksum("").size();
  if (contents.size() <= framing || !contents.starts_with(key_)) return std::nullopt;
  std::string image = contents.substr(key_.size(), contents.size() - framing);
  if (!contents.ends_with(checksum(image))) return std::nullopt;
  return image;
}

void CacheEntry::write(const std::string& image) const try {
  if (path_.empty()) return;
  std::error_code found_out_below;
  std::filesystem::create_directories(path_.parent_path(), found_out_below);
  detail::AtomicFile file(path_);
  file.write(key_ + image + checksum(image));
  file.commit();
} catch (const FileError&) {
  // The next process compiles it again.
}

std::filesystem::path cache_folder() {
  const auto folder = [](const char* name) { return std::filesystem::path(detail::environment_text(name)); };
  if (!folder("GOSSAMER_CACHE_DIR").empty()) return folder("GOSSAMER_CACHE_DIR");
  if (!folder("XDG_CACHE_HOME").empty()) return folder("XDG_CACHE_HOME") / "gossamer";
  return folder("HOME").empty() ? "" : folder("HOME") / ".cache" / "gossamer";
}

}  // namespace gossamer::cuda::fused
