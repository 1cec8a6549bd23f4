// The GPU's SpMM kernels that use thread groups, forced on matrices far smaller than those they are chosen
// for.
#include <gmock/gmock.h>

#include "dense_product.hpp"
#include "expect.hpp"
#include "support/differences.hpp"
#include "support/fixtures.hpp"

namespace gossamer::test {
namespace {

/// Rows of 10 to 14 entries, but for one of `longest`. The columns are too many for one block to take any
/// row.
Specimen nearly_even_rows(std::int64_t longest) {
  Random random(1);
  Indices lengths = uniform_lengths(4'501, 10, 14, random);
  lengths[4'300] = longest;
  return {"nearly even rows", with_row_lengths(lengths, 66'000, Order::scrambled, random)};
}

/// Runs of empty rows that take several passes, around rows that span several windows.
Specimen gaps_and_long_rows() {
  Random random(2);
  const Indices gap(1'500, 0);
  const Indices lengths =
      joined({gap, {30'000, 129, 128}, gap, uniform_lengths(300, 0, 200, random), {9'000}, gap});
  return {"gaps and long rows", with_row_lengths(lengths, 66'000, Order::sorted, random)};
}

class GroupKernel : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override {
    if (context().backend() != Backend::cuda) GTEST_SKIP() << "these are a GPU's kernels";
  }

  /// Makes products whose rows of B take half a group, a group, and more than one wide panel.
  template <class Check>
  void for_each_product(const Specimen& a, Values values, const Check& check) {
    for (const std::int64_t bytes : {48, 128, 288}) {
      for (const Arrangement arrangement : {Arrangement::row_major, Arrangement::column_major}) {
        const Types types = random_types(random);
        const std::int64_t value_bytes =
            std::int64_t{types.field.single ? 4 : 8} * (types.field.complex ? 2 : 1);
        DenseProduct product =
            random_product(a, types, values, bytes / value_bytes - random.between(0, 1), random);
        product.form.transposed = false;
        product.c.arrangement = arrangement;
        product.setup.context = context().with_kernel(GetParam());
        check(product);
      }
    }
  }

  Random random{3};
};

TEST_P(GroupKernel, GivesRightProducts) {
  for (const Specimen& a : {nearly_even_rows(40), nearly_even_rows(20'000), gaps_and_long_rows()})
    for_each_product(a, Values::whole, [](const DenseProduct& product) { expect_right(product); });
}

TEST_P(GroupKernel, GivesTheSameBitsAtAnyAlignment) {
  for_each_product(assorted_rows(), Values::fractions, [&](DenseProduct product) {
    product.setup.shifts = {};
    product.b.padding = product.c.padding = 0;
    const Numbers aligned = product.result();
    product.setup.shifts = random_shifts(random);
    product.b.padding = product.c.padding = 1;
    EXPECT_EQ(bit_differences(product.result(), aligned, product.width), "") << product.describe();
  });
}

INSTANTIATE_TEST_SUITE_P(Each, GroupKernel, testing::Values("entry_split", "even_rows", "row_groups"),
                         [](const auto& each) { return std::string(each.param); });

/// Communities of about `size` nodes, spread over the rows, with some empty rows and one long one.
Specimen communities(std::int64_t size, std::int64_t longest) {
  constexpr std::int64_t kRows = 6'000;
  Random random(size);
  const std::int64_t count = kRows / size;
  HostCsr a{.cols = kRows};
  for (std::int64_t row = 0; row < kRows; ++row) {
    const std::int64_t length = row == 77 ? longest : row % 97 == 0 ? 0 : random.between(12, 20);
    for (std::int64_t k = 0; k < length; ++k)
      a.columns.push_back(random.between(0, size - 1) * count + row % count);
    a.end_row();
  }
  return {"communities", a};
}

using QuickOrder = GroupKernel;

TEST_P(QuickOrder, GivesRightProductsWhetherItFindsOneOrNot) {
  // The longest rows make so many reads of B that its rows are padded, if there is an order.
  for (const Specimen& a : {communities(20, 3'000), communities(150, 30), communities(6'000, 3'000),
                            communities(20, 60'000), communities(6'000, 60'000)})
    for_each_product(a, Values::whole, [](const DenseProduct& product) { expect_right(product); });
}

TEST_P(QuickOrder, IsFoundOnlyAmongCommunitiesAndChangesNoSum) {
  for (const std::int64_t size : {20, 150, 6'000}) {
    const Specimen a = communities(size, 3'000);
    DenseProduct product = random_product(a, {}, Values::fractions, 40, random);
    product.form.transposed = false;
    product.c.arrangement = Arrangement::row_major;
    const auto result_with = [&](std::string_view kernel) {
      product.setup.context = context().with_kernel(kernel);
      return product.result();
    };
    const Numbers usual = result_with("");
    const Numbers in_groups = result_with("row_groups");
    ASSERT_NE(bit_differences(usual, in_groups), "");
    for (int run = 0; run < 3; ++run)
      EXPECT_EQ(bit_differences(result_with(GetParam()), size < 6'000 ? in_groups : usual), "") << size;
  }
}

INSTANTIATE_TEST_SUITE_P(Forced, QuickOrder, testing::Values("quick_order"));

}  // namespace
}  // namespace gossamer::test
