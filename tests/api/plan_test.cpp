// Plans for products with a dense result.
#include <gmock/gmock.h>

#include "dense_product.hpp"
#include "gossamer/gossamer.hpp"
#include "support/fixtures.hpp"

namespace gossamer::test {
namespace {

using testing::HasSubstr;

template <class Operand>
std::vector<double> times_vector(const Context& where, const Operand& a, const Array<double>& x) {
  Array<double> y(where, x.size());
  multiply(where, a, x, y);
  return y.to_vector();
}

TEST(Plan, FollowsValuesThatAreEqualAndThenAreNot) {
  const Context where = context().with_kernel("cached_x");
  Random random(2);
  HostCsr host = with_values(stencil(30, 30, 30, false), {}, Values::whole, random);
  const auto other = upload<double>(where, host);
  std::fill(host.values.begin(), host.values.end(), 3);
  const auto equal = upload<double>(where, host);
  host.values.back() = 4;
  const auto nearly = upload<double>(where, host);
  const Array x(where, converted<double>(random_values(host.cols, {}, Values::whole, random)));

  for (const bool is_transposed : {false, true}) {
    for (const bool constant : {false, true}) {
      const auto form = [&](const CsrMatrix<double>& a) {
        return SparseOperand<double, int>{a.view(), is_transposed};
      };
      const auto first = plan(where, form(equal), {.constant_values = constant});
      auto moving = first;
      for (const CsrMatrix<double>* a : {&nearly, &other, &equal, &other}) {
        moving.update_values(where, a->values().data());
        EXPECT_EQ(times_vector(where, moving, x), times_vector(where, form(*a), x));
      }
      EXPECT_EQ(times_vector(where, first, x), times_vector(where, form(equal), x));
    }
  }
}

TEST(Plan, TakesUpConstantValuesThatChangedInPlace) {
  const Array offsets(context(), std::vector{0, 1, 2});
  const Array columns(context(), std::vector{1, 0});
  Array values(context(), std::vector{1.0, 2.0});
  const Array x(context(), std::vector{1.0, 10.0});
  const CsrView<double> a{2, 2, 2, offsets.data(), columns.data(), values.data()};
  auto planned = plan(context(), transposed(a), {.constant_values = true});
  multiply(context(), a, x, values, {.alpha = 0, .beta = 3});
  planned.update_values(context());
  EXPECT_EQ(times_vector(context(), planned, x), (std::vector{60.0, 3.0}));
}

TEST(Plan, HintsLeaveOutAnalysisThatWouldNotPay) {
  Random random(3);
  const auto a =
      upload<double>(context(), with_values(stencil(60, 60, 60, false), {}, Values::whole, random));
  const auto bytes_of = [&](PlanOptions options) {
    const std::size_t before = context().memory_use().current;
    const auto planned = plan(context(), a, options);
    return context().memory_use().current - before;
  };
  EXPECT_GT(bytes_of({}), 0U);
  EXPECT_GT(bytes_of({.width = 1, .products = 100}), 0U);
  // At an odd width, a GPU gains nothing from a schedule of such short rows.
  EXPECT_EQ(bytes_of({.width = 63}), 0U);
  EXPECT_EQ(bytes_of({.products = 2}), 0U);
  EXPECT_THROW(bytes_of({.width = -1}), InvalidArgument);
}

TEST(Plan, ExplainsTheChoiceThatAProductMakes) {
  Random random(4);
  const auto a =
      upload<double>(context(), with_values(stencil(60, 60, 60, false), {}, Values::whole, random));
  const auto planned = plan(context(), a, {.constant_values = true, .products = 1000});
  EXPECT_THAT(planned.explain(), HasSubstr(context().backend() == Backend::cpu ? "spmv: sell, because"
                                                                               : "spmv: cached_x, because"));
  if (context().backend() == Backend::cuda) {
    EXPECT_THAT(plan(context(), a, {.constant_values = true, .products = 20}).explain(),
                HasSubstr("spmv: merge_path, because"));
  }
  for (const std::int64_t width : {1, 2, 20}) {
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      const DenseMatrix<double> b(a.cols(), width, Array(context(), std::vector<double>(a.cols() * width)),
                                  layout);
      DenseMatrix<double> c(context(), a.rows(), width, layout);
      const KernelLog log;
      multiply(context(), planned, b, c);
      EXPECT_EQ(planned.explain(width, layout), log.text());
    }
  }
  EXPECT_THROW(planned.explain(0), InvalidArgument);
}

}  // namespace
}  // namespace gossamer::test
