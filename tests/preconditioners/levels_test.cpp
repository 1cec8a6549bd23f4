// A GPU has two ways to find the levels of a triangle. Every value is exact.
#include "gossamer/solve.hpp"
#include "support/reference.hpp"
#include "support/triangles.hpp"
#include "systems.hpp"

namespace gossamer::test {
namespace {

/// Each cell within `band` of the diagonal is stored with a chance of one in `rarity`.
HostCsr banded_pattern(std::int64_t rows, std::int64_t band, int rarity, Random& random) {
  HostCsr a{.cols = rows};
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = std::max<std::int64_t>(row - band, 0); column < rows && column <= row + band;
         ++column) {
      if (column == row || random.one_in(rarity)) a.columns.push_back(column);
    }
    a.end_row();
  }
  return a;
}

template <class I>
void expect_solves(const Context& forced, const HostCsr& a, Random& random) {
  const auto stored = upload<double, I>(forced, scrambled(a, random));
  const Numbers x = random_values(a.rows, {}, Values::whole, random);
  for (const bool is_upper : {false, true}) {
    Array<double> b(forced, converted<double>(product(triangle_of(a, is_upper), x)));
    const auto vector = vector_view(b.data(), b.size());
    solve_triangular(forced, is_upper ? upper(stored) : lower(stored), vector, vector);
    EXPECT_EQ(converted<Number>(b.to_vector()), x);
  }
}

TEST(Levels, EitherKernelOrdersSmallTrianglesOfAnyRowLength) {
  Random random(1);
  for (const auto& [rows, band, rarity] :
       {std::tuple(1, 0, 1), std::tuple(1000, 1, 1), std::tuple(700, 90, 20), std::tuple(333, 50, 2),
        std::tuple(301, 300, 1)}) {
    const HostCsr a = with_pivots(banded_pattern(rows, band, rarity, random), {}, false, random);
    for (const char* kernel : {"sync_free", "topological"}) {
      SCOPED_TRACE(testing::Message() << kernel << ", " << rows << " rows");
      expect_solves<std::int32_t>(context().with_kernel(kernel), a, random);
      expect_solves<std::int64_t>(context().with_kernel(kernel), a, random);
    }
  }
}

}  // namespace
}  // namespace gossamer::test
