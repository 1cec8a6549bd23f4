// csrgemm2: C = alpha A B + beta D in three phases, of which the first chooses the terms.
#include <optional>

#include "hipsparse/arguments.hpp"
#include "hipsparse/handle.hpp"
#include "ops/multiply/spgemm.hpp"
#include "ops/primitives.hpp"

struct csrgemm2Info {
  struct Choice {
    bool product;
    bool addend;
  };

  /// Set while the latest bufferSizeExt has succeeded.
  std::optional<Choice> choice;
};

namespace gossamer::hipsparse {
namespace {

using Choice = csrgemm2Info::Choice;
using Terms = detail::ProductTerms<SparseArguments>;
using Patterns = detail::ProductTerms<detail::Pattern<int>>;

Choice recorded_choice(const csrgemm2Info* info) {
  if (const auto& choice = required(info, "info")->choice) return *choice;
  refuse(HIPSPARSE_STATUS_INVALID_VALUE, "info", "has not been through csrgemm2_bufferSizeExt");
}

/// An operand of a term that is not chosen keeps only its shape, and none of its arguments is examined.
detail::Pattern<int> checked_pattern(const SparseArguments& matrix, bool chosen,
                                     const char* descriptor_name) {
  require_sizes("m, n, k and the counts of entries", matrix.rows, matrix.cols, matrix.nnz);
  if (!chosen) return {matrix.rows, matrix.cols};
  Descriptor::of(matrix.descriptor, descriptor_name).require_general();
  matrix.require_index_arrays();
  return matrix.pattern();
}

Patterns checked_patterns(const Terms& terms, Choice choice) {
  return {checked_pattern(terms.a, choice.product, "descrA"),
          checked_pattern(terms.b, choice.product, "descrB"),
          checked_pattern(terms.d, choice.addend, "descrD")};
}

void check_indices(const Handle& handle, const Patterns& patterns) {
  if (patterns.has_product()) {
    handle.check_indices(patterns.a, "A");
    handle.check_indices(patterns.b, "B");
  }
  if (patterns.has_addend()) handle.check_indices(patterns.d, "D");
}

/// What the last two phases know once they have checked the arguments that they share.
struct Phase {
  Phase(const Handle& handle, const Terms& terms, hipsparseMatDescr_t descriptor, const int* row_offsets,
        const csrgemm2Info* info, const void* buffer)
      : choice(recorded_choice(info)),
        patterns(checked_patterns(terms, choice)),
        base(Descriptor::of(descriptor, "descrC").base),
        empty(terms.a.rows == 0 || terms.b.cols == 0) {
    Descriptor::of(descriptor).require_general();
    require_array(row_offsets, terms.a.rows, "csrRowPtrC");
    if (choice.product && !empty) required(buffer, "pBuffer");
    handle.forbid_capture();
  }

  /// Then C is a copy of D, in D's order.
  bool copies_addend() const { return !choice.product && patterns.has_addend(); }

  Choice choice;
  Patterns patterns;
  int base;
  bool empty;
};

void choose_terms(hipsparseHandle_t handle, const Terms& terms, const void* alpha, const void* beta,
                  csrgemm2Info* info, std::size_t* bytes) {
  required(info, "info")->choice.reset();
  const Handle& owner = Handle::of(handle);
  require(alpha != nullptr || beta != nullptr, "alpha and beta", "are both NULL");
  const Choice choice{
      .product = alpha != nullptr && terms.a.cols != 0 && terms.a.nnz != 0 && terms.b.nnz != 0,
      .addend = beta != nullptr && terms.d.nnz != 0};
  const Patterns patterns = checked_patterns(terms, choice);
  required(bytes, "pBufferSizeInBytes");
  check_indices(owner, patterns);
  *bytes = choice.product ? kTokenBufferBytes : 0;
  info->choice = choice;
}

void count_entries(const Handle& handle, const Phase& phase, int* row_offsets, int* total) {
  required(total, "nnzTotalDevHostPtr");
  check_indices(handle, phase.patterns);
  if (!phase.copies_addend()) {
    const detail::OffsetsOutput<int> c{row_offsets, phase.base};
    return handle.store(detail::product_offsets(handle.context(), phase.patterns, c), total);
  }
  const detail::Pattern<int>& d = phase.patterns.d;
  detail::copy_shifted(handle.context(), d.row_offsets, d.rows + 1, phase.base - d.base, row_offsets);
  handle.store(d.nnz, total);
}

/// C's columns alone. The kernels find them while they compute values, so they get zeros to work on.
void fill_columns(const Handle& handle, const Phase& phase, std::int64_t nnz, const int* row_offsets,
                  int* column_indices) {
  const Context& context = handle.context();
  const Patterns& patterns = phase.patterns;
  Array<float> zeros(context, std::max({patterns.a.nnz, patterns.b.nnz, patterns.d.nnz}));
  detail::scale_dense<float>(context, vector_view(zeros.data(), zeros.size()), 0.0F);
  Array<float> unused_values(context, nnz);
  const auto view = [&](const detail::Pattern<int>& pattern) {
    return with_values<float>(pattern, zeros.data());
  };
  detail::product_entries<float, int>(context, {view(patterns.a), view(patterns.b), view(patterns.d)}, {},
                                      {nnz, row_offsets, column_indices, unused_values.data(), phase.base});
}

template <class T>
struct Values {
  const T* alpha;
  const T* a;
  const T* b;
  const T* beta;
  const T* d;
};

template <class T>
void fill_entries(const Handle& handle, const Phase& phase, const Values<T>& inputs, T* values,
                  const int* row_offsets, int* column_indices) {
  const Patterns& patterns = phase.patterns;
  Scaling<T> scaling;
  if (phase.choice.product) scaling.alpha = handle.scalar(inputs.alpha, "alpha");
  if (phase.choice.addend) scaling.beta = handle.scalar(inputs.beta, "beta");
  const bool pattern_only = values == nullptr;
  if (!pattern_only) {
    require_array(inputs.a, patterns.a.nnz, "csrValA");
    require_array(inputs.b, patterns.b.nnz, "csrValB");
    require_array(inputs.d, patterns.d.nnz, "csrValD");
  }
  if (phase.empty || (!patterns.has_product() && !patterns.has_addend())) return;
  check_indices(handle, patterns);

  const detail::Pattern<int>& d = patterns.d;
  const std::int64_t nnz =
      phase.copies_addend() ? d.nnz : handle.read_entry_count(row_offsets, patterns.a.rows, phase.base);
  require_array(column_indices, nnz, "csrColIndC");
  if (!phase.copies_addend()) {
    if (pattern_only) return fill_columns(handle, phase, nnz, row_offsets, column_indices);
    return detail::product_entries<T, int>(
        handle.context(),
        {with_values(patterns.a, inputs.a), with_values(patterns.b, inputs.b), with_values(d, inputs.d)},
        scaling, {nnz, row_offsets, column_indices, values, phase.base});
  }
  require(column_indices != d.column_indices || phase.base == d.base, "C and D",
          "share their columns but not their index base");
  detail::copy_shifted(handle.context(), d.column_indices, nnz, phase.base - d.base, column_indices);
  if (!pattern_only) detail::copy_scaled(handle.context(), inputs.d, nnz, scaling.beta, values);
}

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

// All three phases give these arguments the same names.
#define TERMS                                                                                     \
  Terms {                                                                                         \
    {m, k, nnzA, descrA, csrRowPtrA, csrColIndA}, {k, n, nnzB, descrB, csrRowPtrB, csrColIndB}, { \
      m, n, nnzD, descrD, csrRowPtrD, csrColIndD                                                  \
    }                                                                                             \
  }

hipsparseStatus_t hipsparseCreateCsrgemm2Info(csrgemm2Info_t* info) {
  return guarded(__func__, [&] {
    required(info, "info");
    *info = new csrgemm2Info;
  });
}

hipsparseStatus_t hipsparseDestroyCsrgemm2Info(csrgemm2Info_t info) {
  delete info;
  return HIPSPARSE_STATUS_SUCCESS;
}

hipsparseStatus_t hipsparseXcsrgemm2Nnz(hipsparseHandle_t handle, int m, int n, int k,
                                        hipsparseMatDescr_t descrA, int nnzA, const int* csrRowPtrA,
                                        const int* csrColIndA, hipsparseMatDescr_t descrB, int nnzB,
                                        const int* csrRowPtrB, const int* csrColIndB,
                                        hipsparseMatDescr_t descrD, int nnzD, const int* csrRowPtrD,
                                        const int* csrColIndD, hipsparseMatDescr_t descrC, int* csrRowPtrC,
                                        int* nnzTotalDevHostPtr, csrgemm2Info_t info, void* pBuffer) {
  return guarded(__func__, [&] {
    const Handle& owner = Handle::of(handle);
    count_entries(owner, {owner, TERMS, descrC, csrRowPtrC, info, pBuffer}, csrRowPtrC, nnzTotalDevHostPtr);
  });
}

#define INSTANTIATE(X, T)                                                                                  \
  GOSSAMER_HIPSPARSE_CSRGEMM2_BUFFERSIZEEXT(X, T) {                                                        \
    return guarded(__func__, [&] { choose_terms(handle, TERMS, alpha, beta, info, pBufferSizeInBytes); }); \
  }                                                                                                        \
  GOSSAMER_HIPSPARSE_CSRGEMM2(X, T) {                                                                      \
    return guarded(__func__, [&] {                                                                         \
      const Handle& owner = Handle::of(handle);                                                            \
      fill_entries(owner, {owner, TERMS, descrC, csrRowPtrC, info, pBuffer},                               \
                   {native(alpha), native(csrValA), native(csrValB), native(beta), native(csrValD)},       \
                   native(csrValC), csrRowPtrC, csrColIndC);                                               \
    });                                                                                                    \
  }
GOSSAMER_HIPSPARSE_FOR_EACH_TYPE(INSTANTIATE)
