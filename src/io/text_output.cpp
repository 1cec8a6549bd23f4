#include "io/text_output.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <memory>
#include <new>
#include <vector>

#include "base/atomic_file.hpp"
#include "base/printable.hpp"
#include "gossamer/error.hpp"
#include "io/packing.hpp"
#include "io/parts.hpp"

namespace gossamer::io {
namespace {

constexpr std::int64_t kItemsPerChunk = std::int64_t{1} << 15;

using Sink = Packer::Sink;
/// Gives a file's chunks to a sink in order, and reports the fraction given.
using Chunks = std::function<void(const Sink&, const ProgressCallback&)>;

/// The chunks are packed already if the packing takes chunks, and else they are text.
void write_chunks(const FileDestination& destination, const Packing& packing, const Chunks& chunks,
                  const ProgressCallback& progress) {
  double fraction = 0;
  const detail::Heartbeat heartbeat = [&] {
    if (progress) progress(fraction);
  };
  detail::AtomicFile file(destination, heartbeat);
  const Sink to_file = [&](std::string_view bytes) { file.write(bytes); };
  const ProgressCallback report = [&](double done) {
    fraction = done;
    heartbeat();
  };
  if (packing.packs_chunks()) {
    chunks(to_file, report);
  } else {
    // Tar gives a member's size before its text, which is therefore made twice and never held.
    std::int64_t size = 0;
    if (packing.container == Packing::Container::tar) {
      chunks([&](std::string_view text) { size += std::ssize(text); }, [&](double) { heartbeat(); });
    }
    Packer packer(packing, size, to_file);
    chunks([&](std::string_view text) { packer.write(text); }, report);
    packer.close();
  }
  file.commit();
}

}  // namespace

void write_lines(const Context& context, const FileDestination& destination, const std::string& head,
                 std::int64_t count, const LineFormatter& format, const ProgressCallback& progress) try {
  const Packing packing = destination.stream() != nullptr ? Packing() : Packing::of(destination.path());
  const int threads = detail::threads_for(context.executor(), count);
  const std::int64_t chunks = std::max<std::int64_t>(ceil_div<std::int64_t>(count, kItemsPerChunk), 1);
  std::vector<std::string> batch(static_cast<std::size_t>(detail::tasks_for(threads)));

  const auto make_chunks = [&](const Sink& sink, const ProgressCallback& report) {
    for (std::int64_t first = 0; first < chunks; first += std::ssize(batch)) {
      const std::int64_t tasks = std::min(std::ssize(batch), chunks - first);
      detail::parallel_tasks(threads, tasks, [&](std::int64_t task, int) {
        std::string text = std::move(batch[task]);
        text.assign(first + task == 0 ? std::string_view(head) : std::string_view());
        format(detail::part_of(count, chunks, first + task), text);
        batch[task] = packing.packs_chunks() ? packing.pack(std::move(text)) : std::move(text);
      });
      for (std::int64_t task = 0; task < tasks; ++task) {
        sink(batch[task]);
        report(static_cast<double>(first + task + 1) / static_cast<double>(chunks));
      }
    }
  };
  write_chunks(destination, packing, make_chunks, progress);
} catch (const std::bad_alloc&) {
  throw OutOfMemory(detail::printable(destination.path().native()) +
                    ": out of host memory while writing the file");
}

std::string part_ending(const std::filesystem::path& path) {
  const Packing packing = Packing::of(path);
  return packing.packs_chunks() && packing.compression != nullptr ? path.extension() : "";
}

void join_parts(const std::filesystem::path& path, const std::vector<std::filesystem::path>& parts,
                const ProgressCallback& progress) {
  std::string buffer(std::size_t{1} << 20, '\0');
  const auto copy_parts = [&](const Sink& sink, const ProgressCallback& report) {
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const std::unique_ptr<std::FILE, int (*)(std::FILE*)> part(std::fopen(parts[k].c_str(), "rbe"),
                                                                 std::fclose);
      while (part && std::feof(part.get()) == 0 && std::ferror(part.get()) == 0) {
        sink({buffer.data(), std::fread(buffer.data(), 1, buffer.size(), part.get())});
        report(static_cast<double>(k) / static_cast<double>(parts.size()));
      }
      if (!part || std::ferror(part.get()) != 0) {
        throw FileError(fmt::format("{}: cannot read its part {}", detail::printable(path.native()),
                                    detail::printable(parts[k].native())));
      }
    }
  };
  write_chunks(path, Packing::of(path), copy_parts, progress);
}

}  // namespace gossamer::io
