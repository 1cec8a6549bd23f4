// Preprocessing is seen only in the kernel that the product then takes.
#include <gmock/gmock.h>

#include "gossamer/kernel_log.hpp"
#include "hipsparse/generic_client.hpp"
#include "support/fixtures.hpp"

namespace gossamer::test {
namespace {

TEST(Preprocess, SpmmOfEachFormatReachesAPlannedKernel) {
  if (context().backend() != Backend::cuda)
    GTEST_SKIP() << "the CPU plans only for operands beyond its cache";
  constexpr std::int64_t kSize = 8000;
  constexpr std::int64_t kWidth = 128;
  GenericTrial t(0);
  t.type = HIP_R_32F;
  t.field = {.single = true};
  t.on_device = false;
  ok(hipsparseSetPointerMode(t.handle, HIPSPARSE_POINTER_MODE_HOST));
  const HostCsr pattern = with_row_lengths(Indices(kSize, 20), kSize, Order::sorted, t.random);
  const AnyArray cells[] = {{t.type, Numbers(kSize * kWidth)}, {t.type, Numbers(kSize * kWidth)}};
  Described dense[2];
  for (const int k : {0, 1}) {
    void* made = nullptr;
    ok(hipsparseCreateDnMat(&made, kSize, kWidth, kWidth, cells[k].data(), t.type, HIPSPARSE_ORDER_ROW));
    dense[k] = {made, hipsparseDestroyDnMat};
  }
  for (const hipsparseFormat_t format : {HIPSPARSE_FORMAT_CSR, HIPSPARSE_FORMAT_CSC, HIPSPARSE_FORMAT_COO}) {
    SCOPED_TRACE(format);
    HostCsr matrix = pattern;
    matrix.values = t.values(matrix.nnz());
    const GenericSparse a(t, matrix, format);
    const auto kernels_of = [&](auto step) {
      const KernelLog log;
      const float one = 1;
      ok(step(t.handle, kNonTransposed, kNonTransposed, &one, a.get(), dense[0].get(), &one, dense[1].get(),
              t.type, HIPSPARSE_SPMM_ALG_DEFAULT, nullptr));
      return log.text();
    };
    const auto is_planned = testing::HasSubstr("row_groups, because the plan");
    EXPECT_THAT(kernels_of(hipsparseSpMM), testing::Not(is_planned));
    kernels_of(hipsparseSpMM_preprocess);
    EXPECT_THAT(kernels_of(hipsparseSpMM), is_planned);
  }
}

}  // namespace
}  // namespace gossamer::test
