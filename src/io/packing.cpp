#include "io/packing.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <cxxabi.h>
#include <fmt/core.h>
#include <strings.h>
#include <zstd.h>

#include <cerrno>
#include <new>
#include <utility>

#include "base/printable.hpp"
#include "base/utf8_locale.hpp"
#include "gossamer/error.hpp"

namespace gossamer::io {

struct Compression {
  const char* ending;
  const char* tar_ending;
  /// Null for zstd, to which libarchive would add no checksum.
  int (*add)(archive*);
  /// Digits barely shrink further at the usual levels, which take far longer.
  const char* options;
};

namespace {

namespace fs = std::filesystem;

constexpr Compression kCompressions[] = {
    {".gz", ".tgz", archive_write_add_filter_gzip, "compression-level=3,!timestamp"},
    {".bz2", ".tbz2", archive_write_add_filter_bzip2, ""},
    {".xz", ".txz", archive_write_add_filter_xz, "compression-level=1"},
    {".zst", ".tzst", nullptr, ""},
    {".lz4", ".tlz4", archive_write_add_filter_lz4, ""},
    {".lz", ".tlz", archive_write_add_filter_lzip, "compression-level=1"}};

constexpr std::pair<const char*, const char*> kOtherSpellings[] = {
    {".gzip", ".gz"}, {".bgz", ".gz"}, {".bzip2", ".bz2"}, {".tbz", ".tbz2"}, {".zstd", ".zst"}};

/// Among them is .lzma, which has no place for a checksum, so damage could read as other values.
constexpr const char* kUnwritable[] = {".7z", ".rar", ".Z", ".br", ".lzo", ".lzma", ".tlzma", ".npz", ".npy"};

constexpr std::size_t kZstdFrameBytes = std::size_t{4} << 20;

std::string zstd_frame(std::string_view text) {
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0)
    throw FileError(fmt::format("cannot pack the file: {}", ZSTD_getErrorName(size)));
  frame.resize(size);
  return frame;
}

/// Takes the endings off `name`.
Packing packing_in(fs::path& name) {
  Packing packing;
  for (const auto& [spelling, usual] : kOtherSpellings) {
    if (has_ending(name, spelling)) name.replace_extension(usual);
  }
  for (const Compression& compression : kCompressions) {
    const bool with_tar = has_ending(name, compression.tar_ending);
    if (!with_tar && !has_ending(name, compression.ending)) continue;
    packing.compression = &compression;
    name.replace_extension(with_tar ? ".tar" : "");
    break;
  }
  if (has_ending(name, ".tar")) packing.container = Packing::Container::tar;
  if (has_ending(name, ".zip")) packing.container = Packing::Container::zip;
  if (packing.container != Packing::Container::none) name.replace_extension();
  return packing;
}

}  // namespace

bool has_ending(const fs::path& path, const char* ending) {
  return strcasecmp(path.extension().c_str(), ending) == 0;
}

fs::path unpacked_name(const fs::path& path) {
  fs::path name = path.filename();
  if (has_ending(name, ".7z") || has_ending(name, ".tlzma")) return name.stem();
  if (has_ending(name, ".lzma")) name.replace_extension();
  packing_in(name);
  return name;
}

Packing Packing::of(const fs::path& path) {
  for (const char* ending : kUnwritable) {
    if (!has_ending(path, ending)) continue;
    throw FileError(fmt::format(
        "{}: Matrix Market text cannot be written as {}; end the name in .mtx, .gz, .bz2, .xz, .zst or .zip",
        detail::printable(path.native()), ending));
  }
  fs::path name = path.filename();
  Packing packing = packing_in(name);
  packing.member = name.native() + (has_ending(name, ".mtx") ? "" : ".mtx");
  return packing;
}

bool Packing::packs_chunks() const {
  return container == Container::none;
}

std::string Packing::pack(std::string text) const {
  if (compression == nullptr || text.empty()) return text;
  std::string bytes;
  Packer packer(*this, std::ssize(text), [&](std::string_view more) { bytes += more; });
  packer.write(text);
  packer.close();
  return bytes;
}

template <class Call>
void Packer::checked(const Call& call) {
  working_ = true;
  const bool succeeded = call(handle_.get());
  working_ = false;
  if (sink_failure_) std::rethrow_exception(sink_failure_);
  if (succeeded) return;
  if (archive_errno(handle_.get()) == ENOMEM) throw std::bad_alloc();
  const char* reason = archive_error_string(handle_.get());
  throw FileError(fmt::format("cannot pack the file: {}",
                              reason != nullptr ? detail::printable(reason) : "libarchive failed"));
}

Packer::Packer(const Packing& packing, std::int64_t size, Sink sink)
    : sink_(std::move(sink)),
      is_zstd_(packing.compression != nullptr && packing.compression->add == nullptr),
      handle_(archive_write_new(), archive_write_free) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  if (!handle_ || !entry) throw std::bad_alloc();
  if (const Compression* compression = is_zstd_ ? nullptr : packing.compression) {
    checked([&](archive* a) {
      // A libarchive that lacks the codec answers with a warning, and would start an outside program.
      return compression->add(a) == ARCHIVE_OK &&
             archive_write_set_options(a, compression->options) == ARCHIVE_OK;
    });
  }
  const auto set_format = packing.container == Packing::Container::tar   ? archive_write_set_format_gnutar
                          : packing.container == Packing::Container::zip ? archive_write_set_format_zip
                                                                         : archive_write_set_format_raw;
  const auto to_sink = [](archive*, void* data, const void* bytes, std::size_t count) -> la_ssize_t {
    auto& self = *static_cast<Packer*>(data);
    if (!self.working_ || self.sink_failure_) return ARCHIVE_FATAL;
    try {
      self.emit({static_cast<const char*>(bytes), count});
      return static_cast<la_ssize_t>(count);
    } catch (const abi::__forced_unwind&) {
      throw;  // The thread is being ended.
    } catch (...) {
      self.sink_failure_ = std::current_exception();  // It cannot pass through C.
      return ARCHIVE_FATAL;
    }
  };
  const detail::Utf8Locale locale;
  archive_entry_set_pathname(entry.get(), packing.member.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  if (packing.container == Packing::Container::tar) archive_entry_set_size(entry.get(), size);
  checked([&](archive* a) {
    return set_format(a) == ARCHIVE_OK && archive_write_set_bytes_in_last_block(a, 1) == ARCHIVE_OK &&
           archive_write_open(a, this, nullptr, to_sink, nullptr) == ARCHIVE_OK &&
           archive_write_header(a, entry.get()) >= ARCHIVE_WARN;
  });
}

void Packer::emit(std::string_view bytes) {
  if (!is_zstd_) return sink_(bytes);
  unframed_ += bytes;
  if (unframed_.size() >= kZstdFrameBytes) sink_(zstd_frame(std::exchange(unframed_, {})));
}

void Packer::write(std::string_view text) {
  if (text.empty()) return;
  checked([&](archive* a) { return archive_write_data(a, text.data(), text.size()) == std::ssize(text); });
}

void Packer::close() {
  checked([](archive* a) { return archive_write_close(a) == ARCHIVE_OK; });
  if (!unframed_.empty()) sink_(zstd_frame(unframed_));
}

}  // namespace gossamer::io
