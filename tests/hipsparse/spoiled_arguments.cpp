// One argument at a time, for the generic API and the legacy calls that share its engines.
#include <gmock/gmock.h>

#include <cstdlib>

#include "hipsparse/calls_by_name.hpp"
#include "hipsparse/generic_client.hpp"

namespace gossamer::test {
namespace {

#define CALL(name, arguments) \
  { #name, call_of(hipsparse##name, arguments) }
#define SPARSE "descr values offsets columns "
#define PRODUCT "handle op op alpha matA matA beta matC type alg gemm "
#define PATTERN "handle op op matA matA matC alg gemm "
#define SUM "handle op op alpha matA beta matA matC type alg geam "

// In an order in which each finds what an earlier one has to leave. A name that starts with _ is not spoiled.
const std::vector<std::pair<std::string, Call>> kCalls = {
    CALL(Daxpyi, "handle one alpha values columns y base"),
    CALL(Ddoti, "handle one values columns x y base"),
    CALL(Dgthr, "handle one x y columns base"),
    CALL(Dgthrz, "handle one y valuesC columns base"),
    CALL(Droti, "handle one valuesC columns y alpha beta base"),
    CALL(Dsctr, "handle one values columns y base"),
    CALL(Dgemvi_bufferSize, "handle op m n one count"),
    CALL(Dgemvi, "handle op m n alpha x ld one values columns beta y base _buffer"),
    CALL(Dgemmi, "handle m n k nnz alpha x ld values offsets columns beta y ldc"),
    CALL(Dbsrmm, "handle dir op opB m n k nnz alpha " SPARSE "one x ld beta y ldc"),
    CALL(Dcsr2hyb, "handle m n " SPARSE "hyb _zero partition"),
    CALL(Dhybmv, "handle op alpha descr hyb x beta y"),
    CALL(Dhyb2csr, "handle descr hyb valuesC offsetsC columnsC"),
    CALL(XcsrgeamNnz,
         "handle m n descr nnz offsets columns descrB nnzB offsetsB columnsB descrC offsetsC count"),
    CALL(Dcsrgeam,
         "handle m n alpha descr nnz values offsets columns beta descrB nnzB valuesB offsetsB columnsB "
         "descrC valuesC offsetsC columnsC"),
    CALL(XcsrgemmNnz,
         "handle op opB m n k descr nnz offsets columns descrB nnzB offsetsB columnsB descrC offsetsC count"),
    CALL(Dcsrgemm,
         "handle op opB m n k descr nnz values offsets columns descrB nnzB valuesB offsetsB columnsB descrC "
         "valuesC offsetsC columnsC"),
    CALL(Xcsr2coo, "handle offsets nnz m columnsC base"),
    CALL(Xcoo2csr, "handle columns nnz m offsetsC base"),
    CALL(Dcsr2csc, "handle m n nnz values offsets columns valuesC columnsC offsetsC action base"),
    CALL(Csr2cscEx2,
         "handle m n nnz values offsets columns valuesC offsetsC columnsC type action base alg buffer"),
    CALL(Dgebsr2gebsc,
         "handle m n nnz values offsets columns one width valuesC columnsC offsetsC action base buffer"),
    CALL(Dbsr2csr, "handle dir m n " SPARSE "one descrC valuesC offsetsC columnsC"),
    CALL(Dgebsr2csr, "handle dir m n " SPARSE "one width descrC valuesC offsetsC columnsC"),
    CALL(Xgebsr2gebsrNnz,
         "handle dir m n nnz descr offsets columns one one descrC offsetsC width width count _buffer"),
    CALL(Dgebsr2gebsr,
         "handle dir m n nnz " SPARSE "one one descrC valuesC offsetsC columnsC width width _buffer"),
    CALL(CreateIdentityPermutation, "handle n columnsC"),
    CALL(Xcsrsort, "handle m n nnz descr offsets columns _null buffer"),
    CALL(Xcscsort, "handle m n nnz descr offsets columns _null buffer"),
    CALL(XcoosortByRow, "handle m n nnz columns columnsC _null buffer"),
    CALL(Dcsru2csr, "handle m n nnz " SPARSE "order buffer"),
    CALL(Dcsr2csru, "handle m n nnz " SPARSE "order buffer"),
    CALL(Dcsr2dense, "handle m n " SPARSE "y ld"),
    CALL(Dcsc2dense, "handle m n descr values columns offsets y ld"),
    CALL(Dnnz, "handle dir m n descr x ld counts count"),
    CALL(Ddense2csr, "handle m n descr x ld counts valuesC offsetsC columnsC"),
    CALL(Dnnz_compress, "handle m descr values offsets counts count limit"),
    CALL(Dcsr2csr_compress,
         "handle m n descr values columns offsets nnz counts valuesC columnsC offsetsC limit"),
    CALL(DpruneDense2csrNnz, "handle m n x ld alpha descr offsetsC count _buffer"),
    CALL(DpruneDense2csr, "handle m n x ld alpha descr valuesC offsetsC columnsC _buffer"),
    CALL(DpruneDense2csrNnzByPercentage, "handle m n x ld limit descr offsetsC count prune buffer"),
    CALL(DpruneDense2csrByPercentage, "handle m n x ld limit descr valuesC offsetsC columnsC prune buffer"),
    CALL(DpruneCsr2csrNnz, "handle m n nnz " SPARSE "alpha descrC offsetsC count _buffer"),
    CALL(DpruneCsr2csr, "handle m n nnz " SPARSE "alpha descrC valuesC offsetsC columnsC _buffer"),
    CALL(DpruneCsr2csrNnzByPercentage, "handle m n nnz " SPARSE "limit descrC offsetsC count prune buffer"),
    CALL(DpruneCsr2csrByPercentage,
         "handle m n nnz " SPARSE "limit descrC valuesC offsetsC columnsC prune buffer"),
    CALL(Dcsrsv2_bufferSize, "handle op m nnz " SPARSE "solve count"),
    CALL(Dcsrsv2_analysis, "handle op m nnz " SPARSE "solve policy buffer"),
    CALL(Dcsrsv2_solve, "handle op m nnz alpha " SPARSE "solve x y policy buffer"),
    CALL(Xcsrsv2_zeroPivot, "handle solve count"),
    CALL(Dcsrsm2_bufferSizeExt, "handle alg op opB m n nnz alpha " SPARSE "y ld solve policy bytes"),
    CALL(Dcsrsm2_analysis, "handle alg op opB m n nnz alpha " SPARSE "y ld solve policy buffer"),
    CALL(Dcsrsm2_solve, "handle alg op opB m n nnz alpha " SPARSE "y ld solve policy buffer"),
    CALL(Dbsrsv2_analysis, "handle dir op m nnz " SPARSE "one solve policy buffer"),
    CALL(Dbsrsv2_solve, "handle dir op m nnz alpha " SPARSE "one solve x y policy buffer"),
    CALL(Dbsrsm2_analysis, "handle dir op opB m n nnz " SPARSE "one solve policy buffer"),
    CALL(Dbsrsm2_solve, "handle dir op opB m n nnz alpha " SPARSE "one solve x ld y ldc policy buffer"),
    CALL(Dcsrilu02_numericBoost, "handle factor _one alpha beta"),
    CALL(Dcsrilu02_bufferSize, "handle m nnz " SPARSE "factor count"),
    CALL(Dcsrilu02_analysis, "handle m nnz " SPARSE "factor policy buffer"),
    CALL(Dcsrilu02, "handle m nnz descr valuesC offsets columns factor policy buffer"),
    CALL(Dcsric02, "handle m nnz descr valuesC offsets columns factor policy buffer"),
    CALL(Dbsric02_analysis, "handle dir m nnz " SPARSE "one factor policy buffer"),
    CALL(Dbsric02, "handle dir m nnz descr valuesC offsets columns one factor policy buffer"),
    CALL(Dbsrilu02, "handle dir m nnz descr valuesC offsets columns one factor policy buffer"),
    CALL(SpSV_bufferSize, "handle op alpha matA vecX vecY type alg spsv bytes"),
    CALL(SpSV_analysis, "handle op alpha matA vecX vecY type alg spsv buffer"),
    CALL(SpSV_solve, "handle op alpha matA vecX vecY type alg spsv"),
    CALL(SpSV_updateMatrix, "handle spsv values alg"),
    CALL(SpSM_analysis, "handle op opB alpha matA denseX denseY type alg spsv buffer"),
    CALL(SpSM_solve, "handle op opB alpha matA denseX denseY type alg spsv _buffer"),
    CALL(Axpby, "handle alpha spVec beta vecY"),
    CALL(Gather, "handle vecX spVec"),
    CALL(Scatter, "handle spVec vecY"),
    CALL(Rot, "handle alpha beta spVec vecY"),
    CALL(SpVV, "handle op spVec vecX y type buffer"),
    CALL(SpMV_bufferSize, "handle op alpha matA vecX beta vecY type alg bytes"),
    CALL(SpMV_preprocess, "handle op alpha matA vecX beta vecY type alg _buffer"),
    CALL(SpMV, "handle op alpha matA vecX beta vecY type alg _buffer"),
    CALL(SpMM_bufferSize, "handle op opB alpha matA denseX beta denseY type alg bytes"),
    CALL(SpMM, "handle op opB alpha matA denseX beta denseY type alg _buffer"),
    CALL(SpGEMM_workEstimation, PRODUCT "bytes _buffer"),
    CALL(SpGEMM_compute, PRODUCT "capacity _second"),
    CALL(SpGEMM_copy, PRODUCT),
    CALL(SpGEMMreuse_nnz, PATTERN "bytes _buffer bytes _buffer bytes buffer"),
    CALL(SpGEMMreuse_copy, PATTERN "bytes _buffer"),
    CALL(SpGEMMreuse_compute, PRODUCT),
    CALL(SpGEAM_bufferSize, SUM "bytes"),
    CALL(SpGEAM_nnz, SUM "_buffer"),
    CALL(SpGEAM, SUM "_buffer"),
    CALL(SDDMM, "handle op opB alpha denseX denseY beta matC type alg _buffer"),
    CALL(SparseToDense, "handle matA denseY alg buffer"),
    CALL(DenseToSparse_bufferSize, "handle denseX matC alg bytes"),
    CALL(DenseToSparse_analysis, "handle denseX matC alg buffer"),
    CALL(DenseToSparse_convert, "handle denseX matC alg buffer"),
};

class SpoiledArguments : public testing::Test {
 protected:
  SpoiledArguments() {
    constexpr auto kInt = HIPSPARSE_INDEX_32I;
    constexpr auto kZero = HIPSPARSE_INDEX_BASE_ZERO;
    for (const std::string matrix : {"", "B"}) {
      good_.insert({{"descr" + matrix, a_.descriptor.get()},
                    {"nnz" + matrix, 3},
                    {"values" + matrix, a_.values.data()},
                    {"offsets" + matrix, a_.offsets.data()},
                    {"columns" + matrix, a_.columns.data()},
                    {"op" + matrix, kNonTransposed}});
    }
    add("hyb", hipsparseCreateHybMat, hipsparseDestroyHybMat);
    add("order", hipsparseCreateCsru2csrInfo, hipsparseDestroyCsru2csrInfo);
    add("prune", hipsparseCreatePruneInfo, hipsparseDestroyPruneInfo);
    add("solve", hipsparseCreateCsrsv2Info, hipsparseDestroyCsrsv2Info);
    add("factor", hipsparseCreateCsrilu02Info, hipsparseDestroyCsrilu02Info);
    add("spsv", hipsparseSpSV_createDescr, hipsparseSpSV_destroyDescr);
    add("gemm", hipsparseSpGEMM_createDescr, hipsparseSpGEMM_destroyDescr);
    add("geam", hipsparseSpGEAM_createDescr, hipsparseSpGEAM_destroyDescr);
    add("spVec", hipsparseCreateSpVec, hipsparseDestroySpVec, 2, 1, a_.columns.data(), values_.data(), kInt,
        kZero, HIP_R_64F);
    add("vecX", hipsparseCreateDnVec, hipsparseDestroyDnVec, 2, x_.data(), HIP_R_64F);
    add("vecY", hipsparseCreateDnVec, hipsparseDestroyDnVec, 2, y_.data(), HIP_R_64F);
    add("denseX", hipsparseCreateDnMat, hipsparseDestroyDnMat, 2, 2, 2, x_.data(), HIP_R_64F,
        HIPSPARSE_ORDER_COL);
    add("denseY", hipsparseCreateDnMat, hipsparseDestroyDnMat, 2, 2, 2, y_.data(), HIP_R_64F,
        HIPSPARSE_ORDER_ROW);
    add("matA", hipsparseCreateCsr, hipsparseDestroySpMat, 2, 2, 3, a_.offsets.data(), a_.columns.data(),
        a_.values.data(), kInt, kInt, kZero, HIP_R_64F);
    add("matC", hipsparseCreateCsr, hipsparseDestroySpMat, 2, 2, 0, offsets_.data(), columns_.data(),
        values_.data(), kInt, kInt, kZero, HIP_R_64F);
  }

  template <class Object, class... Parameters, class Destroy, class... Values>
  void add(const char* name, hipsparseStatus_t (*create)(Object**, Parameters...), Destroy destroy,
           Values... values) {
    Object* object = nullptr;
    ok(create(&object, values...));
    good_[name] = (objects_[name] = {object, destroy}).get();
  }

  hipsparseStatus_t run(const std::string& name, Arguments changes) const {
    changes.insert(good_.begin(), good_.end());
    // The dot products alone put their result in y, which in this pointer mode is on the host.
    if ((name == "Ddoti" || name == "SpVV") && changes["y"] == good_.at("y")) changes["y"] = &dot_;
    return std::map(kCalls.begin(), kCalls.end()).at(name).run(changes);
  }

  std::vector<Numbers> outputs() const {
    return {y_.numbers(),      offsets_.numbers(), columns_.numbers(),
            values_.numbers(), counts_.numbers(),  {dot_, 1.0 * count_, static_cast<double>(bytes_)}};
  }

  void TearDown() override { unsetenv("GOSSAMER_CHECK"); }

  Handle handle_ = make_handle();
  DeviceCsr<double> a_{small_matrix(), 0};
  DeviceArray<double> x_{{1, 2, 3, 4}}, y_{Numbers(4, 1)}, values_{Numbers(4, 1)}, buffer_{Numbers(64)},
      second_{Numbers(128)};
  DeviceArray<int> offsets_{Numbers(3)}, columns_{Numbers(4)}, counts_{Numbers(2)};
  std::map<std::string, std::shared_ptr<void>> objects_;
  double alpha_ = 2, beta_ = 3;
  mutable double dot_ = 0;
  int count_ = 0;
  std::size_t bytes_ = 0, capacity_ = 1024;
  Arguments good_ = {{"handle", handle_.get()},
                     {"m", 2},
                     {"n", 2},
                     {"k", 2},
                     {"ld", 2},
                     {"ldc", 2},
                     {"one", 1},
                     {"width", 1},
                     {"limit", 1},
                     {"base", 0},
                     {"dir", kByRows},
                     {"alg", 0},
                     {"partition", 0},
                     {"action", 1},
                     {"type", HIP_R_64F},
                     {"alpha", &alpha_},
                     {"beta", &beta_},
                     {"x", x_.data()},
                     {"y", y_.data()},
                     {"descrC", a_.descriptor.get()},
                     {"valuesC", values_.data()},
                     {"offsetsC", offsets_.data()},
                     {"columnsC", columns_.data()},
                     {"counts", counts_.data()},
                     {"count", &count_},
                     {"bytes", &bytes_},
                     {"buffer", buffer_.data()},
                     {"_buffer", buffer_.data()},
                     {"capacity", &capacity_},
                     {"_second", second_.data()},
                     {"_null", nullptr},
                     {"policy", 0},
                     {"_one", 1},
                     {"_zero", 0}};
};

TEST_F(SpoiledArguments, EachIsInvalidAndNothingIsWritten) {
  for (const auto& [name, call] : kCalls) {
    for (const std::string& argument : call.names) {
      if (argument[0] == '_') continue;
      const auto before = outputs();
      EXPECT_EQ(run(name, {{argument, good_.at(argument).index() == 1 ? Argument(nullptr) : -1}}), kInvalid)
          << name << ", " << argument;
      EXPECT_EQ(outputs(), before) << name << ", " << argument;
    }
    ASSERT_EQ(run(name, {}), kSuccess) << name;
  }
}

TEST_F(SpoiledArguments, ArgumentsMustFitTogether) {
  add("half", hipsparseCreateDnVec, hipsparseDestroyDnVec, 2, x_.data(), HIP_R_16F);
  add("long", hipsparseCreateDnVec, hipsparseDestroyDnVec, 3, x_.data(), HIP_R_64F);
  EXPECT_EQ(run("SpMV", {{"vecX", good_["half"]}}), kUnsupported);
  EXPECT_EQ(run("SpMV", {{"type", HIP_R_32F}}), kUnsupported);
  EXPECT_EQ(run("SpMV", {{"vecX", good_["long"]}}), kInvalid);
  EXPECT_EQ(run("SpMV", {{"vecX", good_["vecY"]}}), kInvalid);
  EXPECT_EQ(run("Dbsrmm", {{"op", kTransposed}}), kUnsupported);
  EXPECT_EQ(run("Dbsrmm", {{"opB", kAdjoint}}), kUnsupported);
  EXPECT_EQ(run("Dhybmv", {}), kInvalid) << "before csr2hyb";
  EXPECT_EQ(run("Dcsr2csru", {}), kInvalid) << "before csru2csr";
  EXPECT_EQ(run("Ddense2csr", {}), kInvalid) << "with too few counted";
  EXPECT_EQ(run("DpruneCsr2csr", {}), kInvalid) << "with too few counted";
  EXPECT_EQ(run("DpruneCsr2csrNnzByPercentage", {{"limit", 101}}), kInvalid);
}

TEST_F(SpoiledArguments, OnePlaceholderMayStandForEveryArrayUntilTheWorkItself) {
  void* const placeholder = &alpha_;
  add("one", hipsparseCreateCsr, hipsparseDestroySpMat, 2, 2, 3, placeholder, placeholder, placeholder,
      HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO, HIP_R_64F);
  add("vector", hipsparseCreateDnVec, hipsparseDestroyDnVec, 2, placeholder, HIP_R_64F);
  add("byRows", hipsparseCreateDnMat, hipsparseDestroyDnMat, 2, 2, 2, placeholder, HIP_R_64F,
      HIPSPARSE_ORDER_ROW);
  add("byColumns", hipsparseCreateDnMat, hipsparseDestroyDnMat, 2, 2, 2, placeholder, HIP_R_64F,
      HIPSPARSE_ORDER_COL);
  add("spsm", hipsparseSpSM_createDescr, hipsparseSpSM_destroyDescr);
  const auto at = [&](const char* name) { return objects_.at(name).get(); };
  const auto solve = [&](auto step, auto last) {
    return step(handle_.get(), kNonTransposed, kNonTransposed, &alpha_, at("one"), at("byRows"),
                at("byColumns"), HIP_R_64F, HIPSPARSE_SPSM_ALG_DEFAULT,
                static_cast<hipsparseSpSMDescr_t>(at("spsm")), last);
  };
  EXPECT_EQ(hipsparseSpMV_bufferSize(handle_.get(), kNonTransposed, &alpha_, at("one"), at("vector"), &beta_,
                                     at("vector"), HIP_R_64F, HIPSPARSE_SPMV_ALG_DEFAULT, &bytes_),
            kSuccess);
  EXPECT_EQ(hipsparseSpMM_bufferSize(handle_.get(), kNonTransposed, kNonTransposed, &alpha_, at("one"),
                                     at("byRows"), &beta_, at("byRows"), HIP_R_64F,
                                     HIPSPARSE_SPMM_ALG_DEFAULT, &bytes_),
            kSuccess);
  EXPECT_EQ(solve(hipsparseSpSM_bufferSize, &bytes_), kSuccess);
  EXPECT_EQ(solve(hipsparseSpSM_solve, buffer_.data()), kInvalid);
}

TEST_F(SpoiledArguments, GossamerCheckNamesABadIndex) {
  setenv("GOSSAMER_CHECK", "1", /*overwrite=*/1);
  const Handle checking = make_handle();
  a_.columns.assign({0, 1, 2});
  add("coo", hipsparseCreateCoo, hipsparseDestroySpMat, 2, 2, 3, columns_.data(), a_.columns.data(),
      a_.values.data(), HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO, HIP_R_64F);
  for (const char* matrix : {"matA", "coo"}) {
    for (const char* name : {"SpMV", "SpMM", "SpGEMMreuse_nnz", "SparseToDense", "Dbsrmm", "Dcsr2csc",
                             "Xcsrsort", "Dcsr2hyb", "DpruneCsr2csrNnz"}) {
      testing::internal::CaptureStderr();
      EXPECT_EQ(run(name, {{"handle", checking.get()}, {"matA", good_[matrix]}}), kInvalid) << name;
      EXPECT_THAT(testing::internal::GetCapturedStderr(),
                  testing::HasSubstr("A.column_indices[2] is 2, outside 0 to 1"))
          << name;
    }
  }
}

}  // namespace
}  // namespace gossamer::test
