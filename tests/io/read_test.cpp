// What the reader accepts, and the values it gives.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/file_test.hpp"
#include "support/differences.hpp"

namespace gossamer::test {
namespace {

using Read = FileTest;
using namespace std::complex_literals;
using testing::ElementsAre;

TEST_F(Read, SortsRowsAndKeepsListedZeros) {
  const HostCsr a = read_text(banner() + "3 4 4\n3 4 1.5\n1 2 0\n3 1 -2\n1 1 7\n");
  EXPECT_EQ(differences(a, {3, 4, {0, 2, 2, 4}, {0, 1, 0, 3}, {7, 0, -2, 1.5}}), "");
}

TEST_F(Read, SumsDuplicatesInFileOrder) {
  const HostCsr a =
      read_text(banner() + "2 2 7\n1 2 1e16\n1 1 1\n1 2 -1e16\n1 1 1e16\n2 1 5\n1 2 1\n1 1 -1e16\n");
  EXPECT_EQ(differences(a, {2, 2, {0, 2, 3}, {0, 1, 0}, {0, 1, 5}}), "");
}

TEST_F(Read, ExpandsEitherTriangle) {
  EXPECT_THAT(read_cells(banner("coordinate complex symmetric") + "2 2 2\n2 1 1 2\n2 2 3 0\n"),
              ElementsAre(0., 1. + 2i, 1. + 2i, 3.));
  EXPECT_THAT(read_cells(banner("coordinate complex hermitian") + "2 2 2\n1 2 1 2\n2 2 3 0\n"),
              ElementsAre(0., 1. + 2i, 1. - 2i, 3.));
  EXPECT_THAT(read_cells(banner("coordinate integer skew-symmetric") + "2 2 2\n2 1 -4\n1 1 0\n"),
              ElementsAre(0., 4., -4., 0.));
  EXPECT_THAT(read_cells(banner("coordinate pattern symmetric") + "3 3 2\n2 1\n2 3\n"),
              ElementsAre(0., 1., 0., 1., 0., 1., 0., 1., 0.));
}

TEST_F(Read, TakesArraysDownTheirColumns) {
  EXPECT_THAT(read_cells(banner("array real general") + "2 3\n1\n2\n3\n4\n5\n6\n"),
              ElementsAre(1., 3., 5., 2., 4., 6.));
  EXPECT_THAT(read_cells(banner("array complex hermitian") + "2 2\n1 0\n2 3\n4 0\n"),
              ElementsAre(1., 2. - 3i, 2. + 3i, 4.));
  EXPECT_THAT(read_cells(banner("array real skew-symmetric") + "3 3\n1\n2\n3\n"),
              ElementsAre(0., -1., -2., 1., 0., -3., 2., 3., 0.));
  const HostCsr sparse = read_text(banner("array integer general") + "2 2\n0\n2\n3\n0\n");
  EXPECT_EQ(differences(sparse, {2, 2, {0, 1, 2}, {1, 0}, {3, 2}}), "");
}

TEST_F(Read, TakesEmptyShapes) {
  EXPECT_EQ(differences(read_text(banner() + "0 5 0\n"), {0, 5}), "");
  EXPECT_EQ(differences(read_text(banner("array real general") + "2 0\n"), {2, 0, {0, 0, 0}}), "");
  EXPECT_THAT(read_cells(banner("array real general") + "0 9000000000000000000\n"), ElementsAre());
}

TEST_F(Read, TakesFilesAsTheyAreSaved) {
  const std::string body = "2 2 2\n1 2 1.5\n2 1 -3\n";
  for (const std::string& text : std::vector<std::string>{
           "%%MatrixMarket matrix coordinate real general\r\n%\r\n\r\n2 2 2\r\n1 2 1.5\r\n2 1 -3\r\n\r\n",
           "%%MatrixMarket matrix coordinate real general\r% note\r2 2 2\r1 2 1.5\r2 1 -3\r",
           "%%MatrixMarket\u00a0matrix coordinate real general\n2 2 2\n1\u00a02\u00a0 1.5\n2 1 -3\n",
           "\xEF\xBB\xBF" + banner() + body,
           "\n \n  %MatrixMarket\tmatrix  coordinate double general \n" + body,
           "%%MATRIXMARKET MATRIX Coordinate REAL General\n" + body,
           banner("coordinate real general from a mesh") + "% caf\xE9\n" + body,
           banner() + "2 2 2 % sizes\n\n\t1\t2\t1.5% first\n% between\n 2 1 -3",
           banner() + "2.0 2 2\n1.000000e+00 +2 +1.5\n000000000000000000002 1 -3.\n",
           banner() + "%" + std::string((1 << 20) - 1, '-') + "\n" + body,
       }) {
    EXPECT_EQ(differences(read_text(text), {2, 2, {0, 1, 2}, {1, 0}, {1.5, -3}}), "") << text.substr(0, 99);
  }
}

TEST_F(Read, TakesNumbersAsTheyAreSpelt) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::pair<std::string, double> numbers[] = {
      {"1.5D+02", 150},
      {"-.5d-1", -0.05},
      {"0.25+101", 0.25e101},
      {"1.5-300", 1.5e-300},
      {"+Inf", kInfinity},
      {"-Infinity", -kInfinity},
      {"1e-999", 0},
      {"5e-324", 5e-324},
      {"0." + std::string(5000, '3'), 1.0 / 3},
      {"1" + std::string(5000, '0') + "e-5000", 1},
      {"9007199254740993." + std::string(5000, '0') + "1", 9007199254740994.0},
  };
  for (const auto& [text, value] : numbers) {
    EXPECT_THAT(read_cells(banner("array real general") + "1 1\n" + text), ElementsAre(value))
        << text.substr(0, 30);
  }
  EXPECT_TRUE(is_nan(read_cells(banner("array real general") + "1 1\nNaN").at(0)));
}

TEST_F(Read, RoundsOnceToTheTypeAskedFor) {
  // Just above halfway between two floats. By way of a double, it would round down.
  EXPECT_THAT(read_text<float>(banner() + "1 2 2\n1 1 1.00000005960464477539062501\n1 2 1e-60\n").values,
              ElementsAre(1 + 0x1p-23, 0.));
}

TEST_F(Read, KeepsIntegersExactOrRefusesThem) {
  using testing::HasSubstr;
  const std::string one = banner("coordinate integer general") + "1 1 1\n1 1 ";
  EXPECT_THAT(read_cells(banner("array integer general") +
                         "5 1\n9007199254740994\n-18446744073709551616\n4.0\n-7\n+1.2D+2"),
              ElementsAre(0x1p53 + 2, -0x1p64, 4., -7., 120.));
  for (const char* number :
       {"9007199254740993", "-9007199254740993", "18446744073709551615", "1e23", "9007199254740993.0"}) {
    EXPECT_THAT(refusal<double>(one + number), HasSubstr("cannot be held exactly in a double")) << number;
  }
  EXPECT_THAT(refusal<float>(one + "16777217"), HasSubstr("read the file as double"));
  EXPECT_THAT(refusal<double>(one + "3.00000000000000000001"), HasSubstr("is not an integer"));
  const std::string twice = banner("coordinate integer general") + "1 1 2\n1 1 1\n1 1 ";
  EXPECT_THAT(refusal<double>(twice + "9007199254740992"), HasSubstr("duplicate entries in column 1"));
  EXPECT_THAT(refusal<float>(twice + "16777216"), HasSubstr("a float cannot hold exactly"));
  EXPECT_THAT(read_text<double>(twice + "16777216").values, ElementsAre(16777217.));
}

TEST_F(Read, TakesOtherProgramsBanners) {
  EXPECT_THAT(read_cells(banner("coordinate float general") + "1 2 1\n1 2 1.5\n"), ElementsAre(0., 1.5));
  EXPECT_THAT(read_cells(banner("coordinate pattern general") + "1 3 3\n1 1 0.5\n1 2\n1 3 0 -2\n"),
              ElementsAre(1., 1., 1.));
  for (const char* rest :
       {"coordinate real general\n3 2\n3 7\n1 5\n", "array integer\n3\n5\n0\n7\n",
        "array real general\n3 1\n5\n0\n7\n", "coordinate real general\n3 1 2\n1 1 5\n3 1 7\n"}) {
    const std::string text = std::string("%%MatrixMarket vector ") + rest;
    EXPECT_THAT(read_cells(text), ElementsAre(5., 0., 7.)) << rest;
    EXPECT_EQ(read_text(text).cols, 1);
  }
}

TEST_F(Read, TakesUtf16AndUtf32AfterAByteOrderMark) {
  const auto bytes_of = [](auto text, bool swapped) {
    std::string bytes(reinterpret_cast<const char*>(text.data()), text.size() * sizeof text[0]);
    for (auto unit = bytes.begin(); swapped && unit != bytes.end(); unit += sizeof text[0])
      std::reverse(unit, unit + sizeof text[0]);
    return bytes;
  };
  std::u16string text = u"\uFEFF%%MatrixMarket matrix array real general\r\n%";
  for (int k = 0; k < 20000; ++k) text += u"\U0001F600 ";  // Some pair straddles two reads.
  text += u"\r\n1 1\r\n2.5\r\n";
  const std::u32string wide = U"\uFEFF%%MatrixMarket matrix array real general\n1 1\n2.5";
  for (const bool swapped : {false, true}) {
    EXPECT_THAT(read_cells(bytes_of(text, swapped)), ElementsAre(2.5));
    EXPECT_THAT(read_cells(bytes_of(wide, swapped)), ElementsAre(2.5));
    EXPECT_THAT(refusal(bytes_of(text.substr(1), swapped)),
                testing::HasSubstr("UTF-16 without a byte order mark"));
    EXPECT_EQ(refusal(bytes_of(text, swapped) + "x"), "5: the UTF-16 text is truncated or corrupt");
  }
}

TEST_F(Read, GivesTheHeaderWithoutTheBody) {
  const auto header =
      read_matrix_market_header(folder.file("a", banner("array integer symmetric") + "4 4\nx"));
  EXPECT_EQ(header.format, MatrixMarketHeader::Format::array);
  EXPECT_EQ(header.field, MatrixMarketHeader::Field::integer);
  EXPECT_STREQ(to_string(header.symmetry), "symmetric");
  EXPECT_THAT((Indices{header.rows, header.cols, header.entries}), ElementsAre(4, 4, 10));
}

TEST_F(Read, TakesAPipeInOnePass) {
  const std::string text = banner() + "1 1 1\n1 1 8\n";
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], text.data(), text.size()), std::ssize(text));
  close(ends[1]);
  MatrixMarketReader reader("/dev/fd/" + std::to_string(ends[0]));
  close(ends[0]);
  EXPECT_EQ(reader.header().entries, 1);
  EXPECT_THAT(reader.read_sparse<double>().values().to_vector(), ElementsAre(8));
  EXPECT_THROW(reader.read_dense<double>(), InvalidArgument);
}

TEST_F(Read, AsksForWideIndicesAndThenTakesThem) {
  MatrixMarketReader reader(folder.file("a.mtx", banner() + "1 5000000000 1\n1 4999999999 2\n"));
  EXPECT_THAT(message_of<IndexOverflow>([&] { reader.read_sparse<double>(); }),
              testing::EndsWith("a.mtx:2: a 1 x 5000000000 matrix with 1 entries needs 64-bit indices"));
  const auto a = reader.read_sparse<double, std::int64_t>();
  EXPECT_THAT(a.column_indices().to_vector(), ElementsAre(4999999998));
}

}  // namespace
}  // namespace gossamer::test
