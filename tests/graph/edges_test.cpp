// Patterns from lists of edges, against a stable sort on the host.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "gossamer/error.hpp"
#include "operands.hpp"

namespace gossamer::test {
namespace {

std::vector<double> download(const void* indices, std::int64_t count) {
  std::vector<std::int32_t> numbers(count);
  detail::copy_to_host(context(), numbers.data(), indices, numbers.size() * sizeof(std::int32_t));
  return {numbers.begin(), numbers.end()};
}

TEST(PatternFromEdges, KeepsTheOrderOfTheEdgesWithinEachRow) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::int64_t rows = random.pick({1, 7, 3000});
    const std::int64_t cols = random.pick({1, 40});
    const std::int64_t count = random.pick({0, 1, 33, 5000});
    Cells edges(1, 2, count);
    std::vector<double> offsets(rows + 1);
    for (std::int64_t k = 0; k < count; ++k) {
      const std::int64_t target = random.between(0, rows - 1);
      edges.at(0, 0, k) = static_cast<double>(random.between(0, cols - 1));
      edges.at(0, 1, k) = static_cast<double>(target);
      ++offsets[target + 1];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    Indices positions(count);
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::stable_sort(positions, {}, [&](std::int64_t k) { return edges.at(0, 1, k); });
    std::vector<double> columns;
    for (const std::int64_t k : positions) columns.push_back(edges.at(0, 0, k));

    const Batch given(edges, random.pick({DataType::int32, DataType::int64}), random_storage(random));
    const OwnedPattern a = pattern_from_edges(context(), rows, cols, given.view());
    ASSERT_EQ(a.view.index_type, DataType::int32);
    EXPECT_EQ(download(a.view.row_offsets, rows + 1), offsets);
    EXPECT_EQ(download(a.view.column_indices, count), columns);
    EXPECT_THAT(download(a.view.positions, count), testing::ElementsAreArray(positions));
  }
}

TEST(PatternFromEdges, WidensItsIndicesAndNamesTheFirstBadEdge) {
  Cells edges(1, 2, 3);
  edges.numbers = {0, 0x1p32, 1, 1, 0, -1};
  const Batch given(edges, DataType::int64);
  const auto refuses = [](const char* words) {
    return testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(words));
  };
  constexpr std::int64_t kWide = std::int64_t{1} << 33;
  EXPECT_THAT([&] { pattern_from_edges(context(), 2, 2, given.view()); },
              refuses("edge 1 has the source 4294967296, but shape (2, 2) has 2 sources"));
  EXPECT_THAT([&] { pattern_from_edges(context(), 2, kWide, given.view()); },
              refuses("edge 2 has the target -1"));
  EXPECT_THAT([&] { pattern_from_edges(context(), 0, 0, given.view()); }, refuses("edge 0"));
  BatchInput valid = given.view();
  valid.cols = 2;
  EXPECT_EQ(pattern_from_edges(context(), 2, kWide, valid).view.index_type, DataType::int64);
  valid.rows = 1;
  EXPECT_THAT([&] { pattern_from_edges(context(), 2, kWide, valid); }, refuses("2 rows"));
}

}  // namespace
}  // namespace gossamer::test
