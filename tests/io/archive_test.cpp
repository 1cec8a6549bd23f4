// Compressed files and archives, and those that unpack without end.
#include <archive.h>
#include <archive_entry.h>

#include <sstream>

#include "io/file_test.hpp"

namespace gossamer::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Members = std::vector<std::pair<std::string, std::string>>;
using Setter = int (*)(archive*);

constexpr Setter kTar = archive_write_set_format_gnutar;
constexpr Setter kZip = archive_write_set_format_zip;
constexpr Setter kGzip = archive_write_add_filter_gzip;
constexpr Setter kZstd = archive_write_add_filter_zstd;
constexpr Setter kCompressions[] = {kGzip,
                                    kZstd,
                                    archive_write_add_filter_bzip2,
                                    archive_write_add_filter_xz,
                                    archive_write_add_filter_lz4,
                                    archive_write_add_filter_lzip,
                                    archive_write_add_filter_lzma};

std::string archived(Setter format, const Members& members,
                     Setter compression = archive_write_add_filter_none) {
  std::string bytes;
  archive* writer = archive_write_new();
  format(writer);
  compression(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto append = [](archive*, void* to, const void* more, std::size_t count) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(more), count);
    return static_cast<la_ssize_t>(count);
  };
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const auto& [name, text] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, (name.ends_with('/') ? AE_IFDIR : AE_IFREG) | 0644);
    archive_entry_set_size(entry, std::ssize(text));
    archive_write_header(writer, entry);
    archive_write_data(writer, text.data(), text.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

std::string compressed(Setter compression, const std::string& text) {
  return archived(archive_write_set_format_raw, {{"text", text}}, compression);
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int k = 0; k < times; ++k) all += text;
  return all;
}

std::string holding(int value) {
  return banner() + "1 1 1\n1 1 " + std::to_string(value) + "\n";
}

/// Gives `head` and then `body` for ever, or once if `body` is empty. It cannot seek.
class Pipe : public std::streambuf {
 public:
  explicit Pipe(std::string head, std::string body = "") : head_(std::move(head)), body_(std::move(body)) {
    setg(head_.data(), head_.data(), head_.data() + head_.size());
  }

 private:
  int_type underflow() override {
    setg(body_.data(), body_.data(), body_.data() + body_.size());
    return body_.empty() ? traits_type::eof() : traits_type::to_int_type(body_.front());
  }

  std::string head_;
  std::string body_;
};

class Archive : public FileTest {
 protected:
  /// The one value, or the refusal.
  static std::string outcome(const FileSource& source, const std::string& member = "") try {
    return std::to_string(
        std::lround(read_matrix_market<double>(source, {.member = member}).values().data()[0]));
  } catch (const FileError& error) {
    return error.what();
  }

  /// The same from a file and from a pipe.
  std::string both_ways(const std::string& bytes, const std::string& member = "") const {
    const std::string path = folder.file("download", bytes);
    Pipe pipe(bytes);
    std::istream stream(&pipe);
    EXPECT_EQ(outcome({stream, path}, member), outcome(path, member));
    return outcome(path, member);
  }

  static std::string endless(const std::string& head, const std::string& body) {
    Pipe pipe(head, body);
    std::istream stream(&pipe);
    return outcome(stream);
  }
};

TEST_F(Archive, OpensEveryCompressionWhateverItsName) {
  for (const Setter compression : kCompressions) {
    EXPECT_EQ(both_ways(compressed(compression, holding(7))), "7");
    EXPECT_EQ(both_ways(compressed(kGzip, compressed(compression, holding(8)))), "8");
    EXPECT_EQ(both_ways(archived(kTar, {{"a.mtx", holding(9)}}, compression)), "9");
    EXPECT_THAT(both_ways(compressed(compression, holding(7)).substr(0, 40)), HasSubstr("truncated"));
  }
}

TEST_F(Archive, GivesTheMatrixAsSuiteSparseShipsIt) {
  const Members::value_type matrix{"name/name.mtx", holding(1)};
  const Members::value_type right_side{"name/name_b.mtx", holding(2)};
  for (const Members& members : {Members{{"name/", ""}, matrix, right_side}, Members{right_side, matrix}}) {
    for (const std::string& bytes : {archived(kTar, members, kGzip), archived(kZip, members)}) {
      EXPECT_EQ(both_ways(bytes), "1");
      EXPECT_EQ(both_ways(bytes, "name/name_b.mtx"), "2");
      EXPECT_EQ(both_ways(bytes, "name_b.mtx"), "2");
    }
  }
}

TEST_F(Archive, GivesItsOnlyMatrix) {
  const Members members{{"README", "text"},
                        {"__MACOSX/._matrix.mtx", "attributes"},
                        {"counts/matrix.mtx.gz", compressed(kGzip, holding(3))},
                        {"counts/barcodes.tsv", "AC"}};
  EXPECT_EQ(both_ways(archived(kTar, members)), "3");
  EXPECT_EQ(both_ways(archived(kZip, members)), "3");
  EXPECT_EQ(both_ways(archived(kZip, {{"no ending", holding(4)}})), "4");
  EXPECT_EQ(outcome(folder.file("a.7z", archived(archive_write_set_format_7zip, members))), "3");
  EXPECT_EQ(outcome(folder.file("b.zip", archived(kZip, {{"a.mtx", holding(1)}, {"b.mtx", holding(2)}}))),
            "2");
}

TEST_F(Archive, ListsItsMembersWhereTheChoiceIsUnclear) {
  const std::string two = archived(kTar, {{"a/a.mtx", holding(1)}, {"\x1b/\x1b.mtx", holding(2)}}, kGzip);
  EXPECT_THAT(both_ways(two), AllOf(HasSubstr("unclear"), HasSubstr("it holds a/a.mtx, \\x1b/\\x1b.mtx;")));
  EXPECT_THAT(both_ways(two, "b.mtx"), HasSubstr("no member named \"b.mtx\"; it holds a/a.mtx"));
  EXPECT_THAT(both_ways(archived(kZip, {{"x.mtx", ""}, {"y.mtx", ""}})), HasSubstr("it holds x.mtx, y.mtx;"));
  EXPECT_THAT(both_ways(archived(kTar, {})), HasSubstr("holds no files"));
  EXPECT_THAT(both_ways(holding(1), "a.mtx"), HasSubstr("not an archive"));
  EXPECT_THAT(both_ways(archived(kZip, {{"x.mtx", banner() + "x"}})), HasSubstr("download/x.mtx:2: "));
}

TEST_F(Archive, IsRefusedWhenAChecksumFails) {
  std::string tar = archived(kTar, {{"a/a.mtx", holding(1)}, {"a/notes", std::string(100000, 'x')}}, kGzip);
  tar[tar.size() - 6] ^= 1;
  EXPECT_THAT(both_ways(tar), HasSubstr("the gzip data is corrupt"));
  const auto stored_zip = [](archive* writer) {
    return kZip(writer) + archive_write_zip_set_compression_store(writer);
  };
  std::string zip = archived(stored_zip, {{"a.mtx", holding(1234)}});
  zip[zip.find("1234")] = '9';
  EXPECT_THAT(outcome(folder.file("a.zip", zip)), HasSubstr("the zip data is truncated or corrupt"));
}

TEST_F(Archive, NeverGivesAWrongValueWhenItIsCutOrDamaged) {
  std::vector<std::string> files{archived(kZip, {{"a.mtx", holding(1234)}})};
  for (const Setter compression : {kGzip, archive_write_add_filter_bzip2, archive_write_add_filter_lz4}) {
    files.push_back(compressed(compression, holding(1234)));
  }
  for (const std::string& whole : files) {
    for (std::size_t k = 0; k < whole.size(); ++k) {
      std::string damaged = whole;
      damaged[k] ^= 4;
      for (const std::string& bytes : {damaged, whole.substr(0, k)}) {
        std::istringstream stream(bytes);
        EXPECT_THAT(outcome(stream), testing::AnyOf("1234", testing::StartsWith("<stream>"))) << k;
      }
    }
  }
}

TEST_F(Archive, IsRefusedWhenItUnpacksWithoutEnd) {
  const auto zstd = [](const std::string& text, int times = 1) {
    return compressed(kZstd, repeated(text, times));
  };
  const auto no_entries = HasSubstr("over 100 times its size");
  EXPECT_THAT(endless(zstd(banner()), zstd("% " + std::string(97, 'c') + "\n", 1000)), no_entries);
  EXPECT_THAT(endless(zstd(holding(1)), zstd(std::string(49, ' ') + "\n", 2000)), no_entries);
  EXPECT_THAT(endless(zstd(banner() + "9 9 2000000000\n"), zstd("1 1 1\n", 100000)), HasSubstr("64 entries"));
  EXPECT_THAT(endless(compressed(kGzip, banner("array real general") + "40000 40000\n"),
                      compressed(kGzip, repeated("0\n", 100000))),
              HasSubstr("64 entries"));
  const std::string member = archived(kTar, {{"notes", ""}}).substr(0, 512);
  EXPECT_THAT(endless("", member), HasSubstr("over 65536 members"));
  EXPECT_THAT(
      endless("", zstd(archived(kTar, {{"zeros", std::string(1 << 20, '\0')}}).substr(0, 512 + (1 << 20)))),
      no_entries);
  // The inner compression never gives a byte.
  const std::string skipped_frame = std::string("\x50\x2a\x4d\x18\0\0\1\0", 8) + std::string(1 << 16, '\0');
  EXPECT_THAT(endless(zstd(zstd(banner())), zstd(skipped_frame, 10)), no_entries);

  std::string nested = holding(1);
  for (int depth = 0; depth < 6; ++depth) nested = compressed(kGzip, nested);
  EXPECT_THAT(both_ways(nested), HasSubstr("packed more than 5 times"));
  EXPECT_THAT(both_ways(archived(kZip, {{"a.zip", archived(kZip, {{"a.mtx", holding(1)}})}})),
              HasSubstr("an archive within an archive"));
}

TEST_F(Archive, MayHoldALargeArrayOfZeros) {
  const std::string bytes =
      compressed(kZstd, banner("array real general") + "5000 1000\n" + repeated("0\n", 5000000));
  EXPECT_EQ(read_text<float>(bytes).nnz(), 0);
}

TEST_F(Archive, IsWrittenAsItsNameSays) {
  const std::pair<const char*, const char*> signatures[] = {{"a.mtx.bz2", "BZh"},
                                                            {"a.GZ", "\x1f\x8b"},
                                                            {"a.mtx.xz", "\xfd\x37zXZ"},
                                                            {"a.zst", "\x28\xb5\x2f\xfd"},
                                                            {"a.lz4", "\x04\x22M"},
                                                            {"a.lz", "LZIP"},
                                                            {"a.tar.zst", "\x28\xb5\x2f\xfd"},
                                                            {"a.zip", "PK"},
                                                            {"a.tar", "a.mtx"},
                                                            {"a.tar.gz", "\x1f\x8b"},
                                                            {"a.tbz", "BZh"}};
  std::vector<double> cells(70000);  // Several chunks.
  for (std::size_t k = 0; k < cells.size(); ++k) cells[k] = static_cast<double>(k % 7);
  for (const auto& [name, signature] : signatures) {
    write_matrix_market(folder / name, vector_view(cells.data(), std::ssize(cells)));
    EXPECT_TRUE(contents(folder / name).starts_with(signature)) << name;
    EXPECT_TRUE(read_dense_matrix_market<double>(folder / name).values().to_vector() == cells) << name;
  }
  EXPECT_EQ(read_matrix_market_header(folder / "a.tar.gz", {.member = "a.mtx"}).rows, 70000);
  EXPECT_THAT(
      message_of<FileError>([&] { write_matrix_market(folder / "a.rar", vector_view(cells.data(), 1)); }),
      HasSubstr("cannot be written as .rar"));
}

TEST_F(Archive, IsReadFromTheMiddleOfAStream) {
  std::istringstream stream("skip" + archived(kZip, {{"notes", ""}, {"x.mtx", holding(5)}}));
  stream.ignore(4);
  EXPECT_THAT(read_matrix_market<double>(stream).values().to_vector(), ElementsAre(5));
}

}  // namespace
}  // namespace gossamer::test
