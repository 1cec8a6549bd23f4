// What a file's name says of its compression and container, and writing them through libarchive.
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct archive;

namespace gossamer::io {

/// In any letter case.
bool has_ending(const std::filesystem::path& path, const char* ending);

/// The file's name without the endings of compressions and archives: "a.mtx" of "b/a.mtx.tar.gz".
std::filesystem::path unpacked_name(const std::filesystem::path& path);

struct Compression;

/// By default, plain text.
struct Packing {
  enum class Container { none, tar, zip };

  /// Refuses a name that promises something that cannot be written.
  static Packing of(const std::filesystem::path& path);

  /// Whether chunks that are packed apart make a valid file when they are joined.
  bool packs_chunks() const;
  /// One such chunk.
  std::string pack(std::string text) const;

  Container container = Container::none;
  const Compression* compression = nullptr;
  std::string member;
};

/// Packs one text, and hands the bytes to `sink` as they come.
class Packer {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// Only tar needs the text's `size`.
  Packer(const Packing& packing, std::int64_t size, Sink sink);
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  void write(std::string_view text);
  void close();

 private:
  template <class Call>
  void checked(const Call& call);
  /// Takes what libarchive makes.
  void emit(std::string_view bytes);

  Sink sink_;
  bool is_zstd_;
  /// What waits to be compressed as the next frame of zstd.
  std::string unframed_;
  /// False between calls, so that an abandoned text is not completed when the handle is freed.
  bool working_ = false;
  std::exception_ptr sink_failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

}  // namespace gossamer::io
