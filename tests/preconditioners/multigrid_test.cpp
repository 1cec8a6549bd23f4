#include "gossamer/multigrid.hpp"

#include <gmock/gmock.h>

#include "support/differences.hpp"
#include "support/triangles.hpp"
#include "systems.hpp"

namespace gossamer::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

HostCsr grid(std::int64_t nx, std::int64_t ny, std::int64_t nz, double shift) {
  return laplacian(nx * ny * nz, edges_of(stencil(nx, ny, nz, false)), shift);
}

HostOperator cycle_of(const HostCsr& a, const AmgOptions<double>& options = {}) {
  return on_host<double>(amg(context(), upload<double>(context(), a), options));
}

/// D^H A D, for a diagonal D.
HostCsr congruent(HostCsr a, const Numbers& d) {
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
      a.values[k] *= std::conj(d[row]) * d[a.columns[k]];
  }
  return a;
}

TEST(Multigrid, IsHermitianAndQuickInEveryType) {
  for_each_type([]<class T, class I>(T, I, Field field, double) {
    Random random(1);
    // Its near-null vector is the reciprocal of the scales.
    Numbers scales = random_values(900, field, Values::fractions, random);
    Numbers vector;
    for (Number& scale : scales) vector.push_back(1.0 / (scale += scale.real() < 0 ? -0.5 : 0.5));
    const HostCsr a = congruent(grid(30, 30, 1, 1e-2), scales);
    const Array<T> near_null(context(), converted<T>(vector));
    const Multigrid<T> m = amg(context(), upload<T, I>(context(), a), {.near_null_space = near_null});
    ASSERT_GE(m.levels().size(), 3);
    const HostOperator cycle = on_host<T>(m);
    EXPECT_LE(cg_iterations(a, cycle, 1e-6), 10);
    const Numbers x = random_values(a.rows, field, Values::fractions, random);
    const Numbers y = random_values(a.rows, field, Values::fractions, random);
    EXPECT_LT(std::abs(dot(x, cycle(y)) - dot(cycle(x), y)), 1e-5 * dot(x, cycle(x)).real());
  });
}

TEST(Multigrid, EverySmootherAndDegreeConverges) {
  const HostCsr a = grid(9, 9, 9, 1e-3);
  for (const Smoother smoother : {Smoother::chebyshev, Smoother::l1_jacobi}) {
    const auto iterations = [&](int degree) {
      return cg_iterations(a, cycle_of(a, {.smoother = smoother, .degree = degree}));
    };
    EXPECT_LE(iterations(1), 24);
    EXPECT_LE(iterations(0), 13);
    EXPECT_LE(iterations(8), 9);
  }
}

TEST(Multigrid, FollowsAnisotropy) {
  std::vector<Edge> edges = edges_of(stencil(40, 40, 1, false));
  for (Edge& edge : edges) edge.weight = edge.from - edge.to == 1 ? 1e-4 : 1;
  const HostCsr a = laplacian(1600, edges, 1e-6);
  EXPECT_LE(cg_iterations(a, cycle_of(a)), 16);
}

TEST(Multigrid, CopesWithScaledRowsAndWithPenalties) {
  Random random(9);
  HostCsr a = grid(40, 40, 1, 1e-4);
  Numbers scales = random_values(a.rows, {}, Values::fractions, random);
  for (Number& scale : scales) scale = std::pow(10.0, scale.real());
  const HostCsr scaled = congruent(a, scales);
  EXPECT_LE(cg_iterations(scaled, cycle_of(scaled)), 14);

  for (std::int64_t row = 0; row < a.rows; row += 40) a.values[a.offsets[row] + (row == 0 ? 0 : 1)] = 1e12;
  EXPECT_LE(cg_iterations(a, cycle_of(a), 1e-20), 13);
}

TEST(Multigrid, TakesASingularMatrixOfManyComponents) {
  std::vector<Edge> edges = edges_of(stencil(25, 25, 1, false));
  // Paths of up to 11 nodes, of which some have one, and so an empty row.
  Random random(2);
  for (std::int64_t node = 626; node < 2000; ++node) {
    if (node % 11 != 0 && !random.one_in(5))
      edges.push_back({node, node - 1, 0.1 * static_cast<double>(random.between(1, 30))});
  }
  const HostCsr a = laplacian(2000, edges, 0);
  EXPECT_LE(cg_iterations(a, cycle_of(a), 1e-10), 20);
  EXPECT_LE(cg_iterations(a, on_host<float>(amg(context(), upload<float>(context(), a))), 1e-5), 12);
}

// Such rows go to a warp or a block of a GPU.
TEST(Multigrid, StaysSparseWithHubsAndRandomEdges) {
  constexpr std::int64_t kNodes = 2500;
  Random random(3);
  std::vector<Edge> hubs = edges_of(stencil(50, 50, 1, false));
  std::vector<Edge> expander;
  for (std::int64_t node = 2; node < kNodes; ++node) {
    hubs.push_back({node, 0, 1e-3});
    if (node % 9 == 0) hubs.push_back({node, 1});
    for (int k = 0; k < 5; ++k) expander.push_back({node, random.between(0, node - 1)});
  }
  for (const HostCsr& a : {laplacian(kNodes, hubs, 1e-6), laplacian(kNodes, expander, 1e-6)}) {
    const Multigrid<double> m = amg(context(), upload<double>(context(), a));
    std::int64_t entries = 0;
    for (const MultigridLevel& level : m.levels()) entries += level.nnz;
    EXPECT_LT(entries, 2 * a.nnz());
    EXPECT_LE(cg_iterations(a, on_host<double>(m)), 16);
  }
}

TEST(Multigrid, UsesRigidMotions) {
  // A plane truss of bars along the sides and diagonals of a grid's squares, held by weak springs.
  constexpr std::int64_t kLength = 60;
  const HostCsr nodes = stencil(kLength, 6, 1, true);
  HostCsr a = unblocked(nodes, 2);
  a.values.assign(a.nnz(), 0);
  const auto cell = [&](std::int64_t row, std::int64_t column) -> Number& {
    return a
        .values[std::find(a.columns.begin() + a.offsets[row], a.columns.end(), column) - a.columns.begin()];
  };
  const auto place = [](std::int64_t node, int axis) {
    const std::int64_t coordinate = axis == 0 ? node % kLength : node / kLength;
    return static_cast<double>(coordinate);
  };
  for (const Edge& bar : edges_of(nodes)) {
    for (const auto& [own, other] : {std::pair(bar.from, bar.to), std::pair(bar.to, bar.from)}) {
      for (int k = 0; k < 4; ++k) {
        const int i = k / 2;
        const int j = k % 2;
        const double stiffness = (place(own, i) - place(other, i)) * (place(own, j) - place(other, j));
        cell(2 * own + i, 2 * own + j) += stiffness + (i == j ? 1e-8 : 0);
        cell(2 * own + i, 2 * other + j) -= stiffness;
      }
    }
  }
  // The last motion depends on the others.
  std::vector<double> motions;
  for (std::int64_t node = 0; node < nodes.rows; ++node)
    motions.insert(motions.end(), {1, 0, -place(node, 1), 1, 0, 1, place(node, 0), 1});
  const Array<double> given(context(), motions);
  const int iterations = cg_iterations(a, cycle_of(a, {row_major_view(given.data(), a.rows, 4), 2}));
  EXPECT_LE(iterations, 15);
  EXPECT_GT(cg_iterations(a, cycle_of(a, {.block_size = 2})), iterations + 5);
}

TEST(Multigrid, ReadsTheBlockSizeFromThePattern) {
  Random random(8);
  for (const int size : {1, 2, 3, 6}) {
    const HostCsr a = dominant(unblocked(stencil(12, 10, 1, true), size), {}, random);
    EXPECT_EQ(amg(context(), upload<float>(context(), a)).block_size(), size);
  }
}

TEST(Multigrid, ConvergesByItselfWithStrongConvection) {
  HostCsr a = grid(30, 30, 1, 0);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
      a.values[k] = a.columns[k] == row ? 24 : a.columns[k] < row ? -11 : -1;
  }
  const HostOperator cycle = cycle_of(a);
  const Numbers ones(a.rows, 1);
  Numbers error = ones;
  for (int iteration = 0; iteration < 20; ++iteration) {
    const Numbers correction = cycle(product(a, error));
    for (std::int64_t k = 0; k < a.rows; ++k) error[k] -= correction[k];
  }
  EXPECT_LT(std::abs(dot(error, error)), 1e-12);
}

TEST(Multigrid, SmallAndUncoupledMatrices) {
  Random random(4);
  for (const std::int64_t rows : {0, 1, 2, 50, 96}) {
    const HostCsr a = rows == 0 ? HostCsr{} : dominant(stencil(rows, 1, 1, false), {}, random);
    const Numbers x = random_values(rows, {}, Values::fractions, random);
    EXPECT_LT(distance(cycle_of(a)(product(a, x)), x), 1e-13) << rows;
  }
  const HostCsr diagonal = laplacian(300, {}, 7);
  EXPECT_EQ(cg_iterations(diagonal, cycle_of(diagonal)), 1);
}

TEST(Multigrid, BitsDoNotDependOnHowTheMatrixIsStored) {
  Random random(5);
  const HostCsr a = grid(20, 20, 1, 1);
  const Numbers b = random_values(a.rows, {}, Values::fractions, random);
  const Numbers expected = cycle_of(a)(b);
  HostCsr other = scrambled(a, random);
  for (Indices* indices : {&other.offsets, &other.columns}) {
    for (std::int64_t& index : *indices) ++index;
  }
  const auto stored = upload<double, std::int64_t>(context(), other);
  CsrView<double, std::int64_t> view = stored.view();
  view.base = 1;
  EXPECT_EQ(bit_differences(on_host<double>(amg(context(), view))(b), expected), "");
  EXPECT_EQ(bit_differences(on_host<double>(amg(context(), transposed(view)))(b), expected), "");
}

TEST(Multigrid, AdjointOfAnUnsymmetricCycle) {
  using Complex = std::complex<double>;
  constexpr Field kField{.complex = true};
  Random random(6);
  HostCsr a = grid(25, 25, 1, 0.1);
  const Numbers noise = random_values(a.nnz(), kField, Values::fractions, random);
  for (std::int64_t k = 0; k < a.nnz(); ++k) a.values[k] *= 1.0 + 0.05 * noise[k];
  const Multigrid<Complex> m = amg(context(), upload<Complex>(context(), a));
  const Numbers x = random_values(a.rows, kField, Values::fractions, random);
  const Numbers y = random_values(a.rows, kField, Values::fractions, random);
  const Number expected = dot(x, on_host<Complex>(m)(y));
  EXPECT_LT(std::abs(dot(on_host<Complex>(m.adjoint(context()))(x), y) - expected),
            1e-11 * std::abs(expected));
}

TEST(Multigrid, NewValuesKeepTheAggregates) {
  Random random(7);
  const HostCsr a = grid(30, 30, 1, 1e-3);
  const Numbers b = random_values(a.rows, {}, Values::fractions, random);
  for (const int block_size : {1, 2}) {
    const Multigrid<double> first = amg(context(), upload<double>(context(), a), {.block_size = block_size});
    const Numbers expected = on_host<double>(first)(b);
    std::vector<Edge> edges = edges_of(a);
    for (Edge& edge : edges) edge.weight = static_cast<double>(100 + edge.from);
    const HostCsr changed = laplacian(a.rows, edges, 1);
    Multigrid<double> m = first;
    m.update_values(context(), upload<double>(context(), changed));
    EXPECT_LE(cg_iterations(changed, on_host<double>(m)), 14);
    EXPECT_EQ(bit_differences(on_host<double>(first)(b), expected), "");

    m.update_values(context(), upload<double>(context(), a));
    EXPECT_THAT(
        [&] { m.update_values(context(), upload<double>(context(), grid(45, 20, 1, 1))); },
        ThrowsMessage<InvalidArgument>(HasSubstr("row 0 of A, counted from 0, stores other columns")));
    EXPECT_EQ(bit_differences(on_host<double>(m)(b), expected), "");
  }
}

TEST(Multigrid, ACycleAllocatesNothing) {
  const LinearOperator<double> cycle = amg(context(), upload<double>(context(), grid(20, 20, 1, 1)));
  const Array<double> b(context(), std::vector<double>(400, 1));
  Array<double> x(context(), 400);
  context().reset_peak_memory();
  cycle.apply(context(), b, x);
  EXPECT_EQ(context().memory_use().peak, context().memory_use().current);
}

TEST(Multigrid, NamesWhatItRefuses) {
  const HostCsr good = grid(4, 1, 1, 1);
  HostCsr a = good;
  a.values[a.offsets[2] + 1] = 0;
  EXPECT_THAT([&] { cycle_of(a); },
              ThrowsMessage<PivotError>(HasSubstr("row 2 of A, counted from 0, has a zero")));
  a.values[a.offsets[1]] = std::nan("");
  EXPECT_THAT([&] { cycle_of(a); },
              ThrowsMessage<PivotError>(HasSubstr("row 1 of A, counted from 0, holds NaN")));

  const Array<double> vector(context(), std::vector<double>{1, 1, std::nan(""), 1});
  const auto refuses = [&](const AmgOptions<double>& options, const char* message) {
    EXPECT_THAT([&] { cycle_of(good, options); }, ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  };
  refuses({.near_null_space = vector}, "row 2 of the near-null space");
  refuses({.near_null_space = vector_view(vector.data(), 2)}, "must have 4 rows");
  refuses({.block_size = 3}, "divide A's 4 rows");
  refuses({.degree = 9}, "from 1 to 8");
}

}  // namespace
}  // namespace gossamer::test
