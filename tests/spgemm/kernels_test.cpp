// Every SpGEMM kernel, in every phase, on the kinds of pattern that have paths of their own. Values use all
// their bits, so a sum in the wrong order shows.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "gossamer/kernel_log.hpp"
#include "ops/multiply/spgemm.hpp"
#include "support/differences.hpp"
#include "support/fixtures.hpp"
#include "support/generators.hpp"
#include "support/reference.hpp"

namespace gossamer::test {
namespace {

struct Factors {
  HostCsr a;
  HostCsr b;
};

/// Each node becomes between `fewest` and `most` unknowns, whose rows are equal.
HostCsr with_unknowns(const HostCsr& nodes, int fewest, int most, Random& random) {
  Indices first{0};
  for (std::int64_t node = 0; node < nodes.rows; ++node)
    first.push_back(first.back() + random.between(fewest, most));
  HostCsr a{.cols = first.back()};
  for (std::int64_t node = 0; node < nodes.rows; ++node) {
    for (std::int64_t row = first[node]; row < first[node + 1]; ++row) {
      for (std::int64_t k = nodes.offsets[node]; k < nodes.offsets[node + 1]; ++k) {
        for (std::int64_t column = first[nodes.columns[k]]; column < first[nodes.columns[k] + 1]; ++column)
          a.columns.push_back(column);
      }
      a.end_row();
    }
  }
  return a;
}

HostCsr sorted(const Indices& lengths, std::int64_t cols, Random& random) {
  return with_row_lengths(lengths, cols, Order::sorted, random);
}

Factors square(const HostCsr& a) {
  return {a, a};
}

/// Output rows of every size from nothing to a few thousand entries.
Factors ladder(std::int64_t cols, Order order, Random& random) {
  return {
      with_row_lengths(joined({lengths_around_powers_of_two(64), uniform_lengths(20, 0, 30, random), {300}}),
                       400, order, random),
      with_row_lengths(
          joined({uniform_lengths(200, 0, 8, random), uniform_lengths(197, 0, 40, random), {130, 300, 600}}),
          cols, order, random)};
}

template <class T, class I>
struct Operand {
  Operand(const HostCsr& host, int first_index) : base(first_index), matrix(upload<T, I>(context(), host)) {
    const auto shifted = [&](Indices indices) {
      for (std::int64_t& index : indices) index += base;
      return Array(context(), converted<I>(indices));
    };
    offsets = shifted(host.offsets);
    columns = shifted(host.columns);
  }

  CsrView<T, I> view() const {
    return {matrix.rows(),   matrix.cols(),          matrix.nnz(), offsets->data(),
            columns->data(), matrix.values().data(), base};
  }

  int base;
  CsrMatrix<T, I> matrix;
  std::optional<Array<I>> offsets;
  std::optional<Array<I>> columns;
};

/// The kernels that the calls chose.
template <class T, class I>
std::string check_as(const Factors& factors, bool with_addend, const std::vector<const char*>& kernels,
                     Random& random) {
  const Field field{sizeof(RealOf<T>) == sizeof(float), is_complex<T>};
  const auto valued = [&](const HostCsr& pattern) {
    return with_values(pattern, field, Values::fractions, random);
  };
  const HostCsr a = valued(factors.a);
  const HostCsr b = valued(factors.b);
  const HostCsr d = valued(sorted(uniform_lengths(a.rows, 0, with_addend ? 9 : 0, random), b.cols, random));
  const Scaling<T> scaling{T(3), T(-5)};
  const HostCsr expected = reference::multiply(field, a, b, &d, 3, -5);
  const auto base = [&] { return random.pick({0, 1}); };
  const Operand<T, I> on_a(a, base());
  const Operand<T, I> on_b(b, base());
  const Operand<T, I> on_d(d, base());
  const detail::ProductTerms<CsrView<T, I>> terms{on_a.view(), on_b.view(), on_d.view()};

  const KernelLog log;
  for (const char* kernel : kernels) {
    SCOPED_TRACE(kernel);
    const Context forced = context().with_kernel(kernel);
    const int c_base = base();
    Array<I> offsets(context(), a.rows + 1);
    const std::int64_t nnz = detail::product_offsets<I>(forced, pattern_of(terms), {offsets.data(), c_base});
    EXPECT_EQ(nnz, expected.nnz());
    if (nnz != expected.nnz()) continue;
    Array<I> columns(context(), nnz);
    const auto expect_right = [&](const char* phase, const auto& compute) {
      Array<T> values(context(), std::vector<T>(nnz, T(NAN)));
      compute(values.data());
      HostCsr c{a.rows, b.cols, converted<std::int64_t>(offsets.to_vector()),
                converted<std::int64_t>(columns.to_vector()), converted<Number>(values.to_vector())};
      for (Indices* indices : {&c.offsets, &c.columns}) {
        for (std::int64_t& index : *indices) index -= c_base;
      }
      EXPECT_EQ(differences(c, expected), "") << phase;
    };
    expect_right("entries", [&](T* values) {
      detail::product_entries<T, I>(forced, terms, scaling,
                                    {nnz, offsets.data(), columns.data(), values, c_base});
    });
    const detail::Pattern<I> c{a.rows, b.cols, nnz, offsets.data(), columns.data(), c_base};
    expect_right("values", [&](T* values) {
      detail::product_values<T, I>(forced, terms, scaling, c, values, nullptr);
    });
    if (const auto analysis = detail::analyze_product(forced, terms, c)) {
      expect_right("planned values", [&](T* values) {
        detail::product_values<T, I>(context(), terms, scaling, c, values, analysis.get());
      });
    }
  }
  return log.text();
}

class Spgemm : public testing::Test {
 protected:
  /// The kernels are among those that run on each back end, where only the format of a GPU's plan is forced.
  void check(const Factors& factors, const char* gpu_kernel = "", const char* cpu_kernel = "") {
    const bool on_gpu = context().backend() == Backend::cuda;
    const char* const forced = on_gpu ? "thread_groups" : "marked_rows";
    std::vector<const char*> formats{""};
    if (on_gpu) formats.insert(formats.end(), {"kept_slots", "term_lists"});
    const std::string chosen = check_as<double, std::int32_t>(factors, false, formats, random);
    EXPECT_THAT(chosen, testing::HasSubstr(on_gpu ? gpu_kernel : cpu_kernel));
    check_as<float, std::int32_t>(factors, true, {forced, on_gpu ? "split_rows" : "general"}, random);
    check_as<std::complex<double>, std::int64_t>(factors, true, {forced}, random);
    if (on_gpu)
      check_as<std::complex<float>, std::int64_t>(factors, false, {"kept_slots", "term_lists"}, random);
  }

  Random random{1};
};

TEST_F(Spgemm, TinyStencil) {
  check(square(stencil(4, 3, 3, true)), "kept_slots");
}

TEST_F(Spgemm, SmallRowsOfEverySize) {
  for (const std::int64_t cols : {700, 9000}) check(ladder(cols, Order::sorted, random), "thread_groups");
}

// Each width is past another limit of the bitmaps.
TEST_F(Spgemm, SmallRowsOverManyColumns) {
  for (const std::int64_t cols : {200'000, 400'000, 30'000'000})
    check(ladder(cols, Order::sorted, random), "kept_slots");
}

TEST_F(Spgemm, SmallRowsThatAreUnsortedOrHaveDuplicates) {
  for (const std::int64_t cols : {3000, 1'000'000}) check(ladder(cols, Order::scrambled, random));
}

TEST_F(Spgemm, SmallMeshesWithEqualRows) {
  check(square(with_unknowns(stencil(4, 3, 2, true), 3, 3, random)), "kept_slots");
  check(square(with_unknowns(stencil(5, 4, 3, false), 1, 7, random)), "kept_slots");
  check(square(with_unknowns(sorted(uniform_lengths(90, 0, 7, random), 90, random), 2, 2, random)));
}

TEST_F(Spgemm, SmallRowsThatEqualTheOneBeforeButForOneColumn) {
  Factors factors = square(with_unknowns(stencil(4, 3, 2, true), 3, 3, random));
  ++factors.b.cols;
  for (std::int64_t row = 1; row < factors.b.rows; row += 7)
    factors.b.columns[factors.b.offsets[row + 1] - 1] = factors.b.cols - 1;
  check(factors);
}

TEST_F(Spgemm, SmallMultigridProducts) {
  const HostCsr a = stencil(9, 8, 4, true);
  const HostCsr p = sorted(uniform_lengths(a.cols, 1, 7, random), 30, random);
  check({a, p}, "thread_groups", "marked_rows");
  check({sorted(joined({uniform_lengths(20, 10, 60, random), {280}}), a.cols, random), p}, "thread_groups");
}

// On a GPU, the few longer rows skip most classes.
TEST_F(Spgemm, SmallRowsAmongWhichFewAreLong) {
  HostCsr a = sorted(Indices(900, 9), 20, random);
  a.cols = 24;
  for (const std::int64_t row_of_b : {20, 21, 22, 23}) {
    a.columns.insert(a.columns.end(), {3, row_of_b});
    a.end_row();
  }
  check({a, sorted(joined({Indices(10, 1), Indices(10, 0), {60, 200, 700, 5000}}), 9000, random)},
        "thread_groups");
}

TEST_F(Spgemm, SmallRowsOfBWithOneEntry) {
  check({sorted(uniform_lengths(50, 0, 90, random), 500, random), sorted(Indices(500, 1), 300, random)},
        "thread_groups");
}

TEST_F(Spgemm, SmallDiagonalFactorsScale) {
  constexpr std::int64_t kSize = 70;
  HostCsr diagonal{kSize, kSize, Indices(kSize + 1), Indices(kSize)};
  std::iota(diagonal.offsets.begin(), diagonal.offsets.end(), 0);
  std::iota(diagonal.columns.begin(), diagonal.columns.end(), 0);
  HostCsr permutation = diagonal;
  std::swap(permutation.columns[kSize - 2], permutation.columns[kSize - 1]);
  HostCsr uneven = diagonal;
  uneven.offsets[5] = 4;
  const Indices lengths = uniform_lengths(kSize, 0, 30, random);
  const HostCsr canonical = sorted(lengths, kSize, random);
  const HostCsr scrambled = with_row_lengths(lengths, kSize, Order::scrambled, random);

  const auto expect_scaling = [&](const HostCsr& left, const HostCsr& right, bool expected) {
    for (const Factors& factors : {Factors{left, right}, Factors{right, left}}) {
      const std::string chosen = check_as<double, std::int32_t>(factors, false, {"", "general"}, random);
      EXPECT_EQ(chosen.find("scaling") != std::string::npos, expected) << chosen;
      check_as<std::complex<double>, std::int64_t>(factors, false, {""}, random);
      check_as<float, std::int32_t>(factors, true, {""}, random);
    }
  };
  expect_scaling(diagonal, canonical, true);
  expect_scaling(diagonal, scrambled, false);
  expect_scaling(permutation, canonical, false);
  expect_scaling(uneven, canonical, false);
}

TEST_F(Spgemm, SmallRowsMostOfWhichMerge) {
  check(square(sorted(joined({uniform_lengths(300, 2, 6, random), {9, 40, 150}}), 303, random)),
        "thread_groups");
}

// The CPU lists these terms in several batches.
TEST_F(Spgemm, SmallRowsOfManyTerms) {
  for (const Order order : {Order::sorted, Order::scrambled})
    check({sorted({50, 700, 3}, 700, random),
           with_row_lengths(uniform_lengths(700, 0, 25, random), 60, order, random)});
  check({sorted({2, 3}, 3, random), with_row_lengths({5000, 1, 1500}, 60, Order::scrambled, random)});
}

// A block of a GPU holds the sums of fewer columns than the last row has.
TEST_F(Spgemm, LongRows) {
  for (const std::int64_t cols : {40'000, 700'000})
    check({sorted({1, 2, 3, 5, 9, 24}, 24, random),
           sorted(uniform_lengths(24, 1500, 3000, random), cols, random)},
          "thread_groups");
}

// A block takes these input rows in several batches, and lays each end to end.
TEST_F(Spgemm, LongRowsOfShortInputRows) {
  const Indices lengths =
      joined({uniform_lengths(700, 0, 6, random), {900}, Indices(300), uniform_lengths(500, 0, 30, random)});
  const HostCsr a = sorted(joined({{1501, 1024, 129}, Indices(30, 9)}), 1501, random);
  for (const std::int64_t cols : {1000, 20'000}) check({a, sorted(lengths, cols, random)}, "thread_groups");
}

// A batch on a GPU takes only a part of the second input row, and must finish it before it begins the third.
TEST_F(Spgemm, LongInputRowWithDuplicates) {
  for (const std::int64_t cols : {200, 2000}) {
    const HostCsr b = with_row_lengths({50, (1 << 20) + 3000, 900}, cols, Order::scrambled, random);
    check_as<float, std::int32_t>({sorted({3}, 3, random), b}, false, {""}, random);
  }
}

// A plan cuts these output rows into segments, each of which takes a part of every run.
TEST_F(Spgemm, LongRowsOfEqualInputRows) {
  const HostCsr distinct = sorted(uniform_lengths(4, 300, 900, random), 5000, random);
  HostCsr b{.cols = distinct.cols};
  for (const std::int64_t row : {0, 0, 0, 1, 1, 2, 2, 2, 2, 3}) {
    b.columns.insert(b.columns.end(), distinct.columns.begin() + distinct.offsets[row],
                     distinct.columns.begin() + distinct.offsets[row + 1]);
    b.end_row();
  }
  check({sorted(uniform_lengths(12, 7, 10, random), b.rows, random), b}, "kept_slots");
}

// Some entries have more terms than a block takes at once, and the rows of B have duplicates.
TEST_F(Spgemm, SmallProductOfLongRows) {
  check({sorted(joined({{3'000, 0, 1'025}, uniform_lengths(30, 0, 400, random)}), 3'000, random),
         with_row_lengths(uniform_lengths(3'000, 0, 6, random), 3, Order::scrambled, random)},
        "term_lists, because the plan");
}

TEST_F(Spgemm, ManyRows) {
  check(square(stencil(14, 13, 12, true)), "kept_slots", "general");
  check(square(sorted(power_law_lengths(6000, 900, random), 6000, random)));
}

}  // namespace
}  // namespace gossamer::test
