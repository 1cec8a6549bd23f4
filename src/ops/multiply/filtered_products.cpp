// The masked and the top-k product: bring the operands into the form that the kernels take, and choose one.
#include "gossamer/filtered_products.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/checks.hpp"
#include "base/kernel_choice.hpp"
#include "gossamer/convert.hpp"
#include "gossamer/error.hpp"
#include "gossamer/restructure.hpp"
#include "kernels/cellwise/kernels.hpp"
#include "kernels/filtered_products.hpp"
#include "ops/convert/arrays.hpp"
#include "ops/convert/used_columns.hpp"
#include "ops/for_each-inl.hpp"
#include "portable/filtered_products.hpp"

namespace gossamer::detail {
namespace {

/// Non-transposed CSR from 0. It is a copy only where the operand is not like that.
template <class T, class I>
struct Rows {
  Rows(const Context& context, const SparseOperand<T, I>& a) : view(a.stored) {
    if (a.transposed || (a.conjugated && is_complex<T>) || a.stored.base != 0)
      adopt(gossamer::to_csr(context, a));
  }

  void make_canonical(const Context& context) { adopt(gossamer::sum_duplicates(context, view)); }
  void adopt(CsrMatrix<T, I> matrix) { view = copy.emplace(std::move(matrix)).view(); }

  CsrView<T, I> view;
  std::optional<CsrMatrix<T, I>> copy;
};

template <class T, class I>
SparseOperand<T, I> as_stored(SparseOperand<T, I> a) {
  a.transposed = false;
  return a;
}

/// A pattern that is given more than once, as in a count of triangles, is read once.
template <class I>
std::vector<bool> are_canonical(const Context& context, const std::vector<Pattern<I>>& patterns) {
  expr::RangeQuery<float, I> query;
  std::vector<std::ptrdiff_t> places;
  for (const Pattern<I>& pattern : patterns) {
    const auto known =
        std::find_if(query.patterns.begin(), query.patterns.end(), [&](const Pattern<I>& other) {
          return other.row_offsets == pattern.row_offsets && other.column_indices == pattern.column_indices &&
                 other.rows == pattern.rows;
        });
    places.push_back(known - query.patterns.begin());
    if (known == query.patterns.end()) query.patterns.push_back(pattern);
  }
  const expr::RangeAnalysis found =
      dispatch(context, [&](const auto& executor) { return analyze_ranges(executor, query); });
  std::vector<bool> canonical(places.size());
  for (std::size_t k = 0; k < places.size(); ++k) canonical[k] = found.canonical[places[k]];
  return canonical;
}

/// New numbers for the columns that some patterns share, if few of them are in use.
template <class I>
std::optional<UsedColumns<I>> renumber_if_wide(const Context& context,
                                               const std::vector<Pattern<I>>& patterns) {
  constexpr std::int64_t kMinColumns = 1 << 16;
  constexpr std::int64_t kMinColumnsPerEntry = 4;
  std::int64_t entries = 0;
  for (const Pattern<I>& pattern : patterns) entries += pattern.nnz;
  if (patterns[0].cols < kMinColumns || patterns[0].cols / kMinColumnsPerEntry <= entries)
    return std::nullopt;
  return UsedColumns<I>(context, patterns);
}

/// A sorted pattern without duplicates.
template <class I>
class MaskRows {
 public:
  MaskRows(const Context& context, const Mask<I>& mask) : mask_(mask) {
    if (mask.transposed || mask.stored.base != 0) make_canonical(context);
  }

  void make_canonical(const Context& context) {
    Array<float> zeros(context, mask_.stored.nnz);
    scale_dense<float>(context, vector_view(zeros.data(), zeros.size()), 0);
    mask_.stored.values = zeros.data();
    mask_ = {copy_.emplace(gossamer::sum_duplicates(context, mask_)).view()};
  }

  const CsrView<float, I>& view() const { return mask_.stored; }

 private:
  Mask<I> mask_;
  std::optional<CsrMatrix<float, I>> copy_;
};

/// The work of the two masked kernels, in terms.
struct MaskedCosts {
  double by_rows = 0;
  double by_dots = 0;
};

/// Estimates them from a sample of the entries. Only costs() waits for the device.
template <class I>
class CostEstimate {
 public:
  /// Either of B's offsets may be null.
  CostEstimate(const Context& context, const Pattern<I>& a, const Pattern<I>& mask, std::int64_t b_nnz,
               const I* b_row_offsets, const I* b_column_offsets)
      : a_nnz_(a.nnz), mask_nnz_(mask.nnz), sums_(context, 2 * kSums) {
    const Scratch<float> costs(context.executor(), 2 * kSamples);
    run_functor(context, costs.size(),
                portable::SampleCosts<I>{a, mask, b_nnz, b_row_offsets, b_column_offsets, costs.data()});
    run_functor(context, sums_.size(), portable::SumCosts{costs.data(), sums_.data()});
  }

  MaskedCosts costs() const {
    const std::vector<float> sums = sums_.to_vector();
    const auto total = [](auto first, std::int64_t entries) {
      return std::accumulate(first, first + kSums, 0.0) * static_cast<double>(entries) / kSamples;
    };
    const double dots_factor =
        dispatch(sums_.context(), [](const auto& executor) { return cost_of_dot_term(executor); });
    return {total(sums.begin(), a_nnz_), dots_factor * total(sums.begin() + kSums, mask_nnz_)};
  }

 private:
  static constexpr std::int64_t kSamples = portable::SampleCosts<I>::kSamples;
  static constexpr std::int64_t kSums = kSamples / portable::SumCosts::kLength;

  std::int64_t a_nnz_;
  std::int64_t mask_nnz_;
  Array<float> sums_;
};

/// `stored` is B, or its transpose if `by_columns`. `other` has the offsets of the transpose of that, or is
/// null.
template <class T, class I>
CostEstimate<I> estimate_costs(const Context& context, const Pattern<I>& a, const CsrView<T, I>& stored,
                               bool by_columns, const I* other, const Pattern<I>& mask) {
  return {context,
          a,
          mask,
          stored.nnz,
          by_columns ? other : stored.row_offsets,
          by_columns ? stored.row_offsets : other};
}

/// One kernel takes `stored` as it is, and the other needs it
/// transposed, which has to be worth its cost.
template <class T, class I>
void find_masked_sums(const Context& context, const CsrView<T, I>& a, const CsrView<T, I>& stored,
                      bool by_columns, const Pattern<I>& mask, MaskedCosts costs, T* sums) {
  constexpr double kCostOfTransposing = 8;
  constexpr double kMarginForAverages = 2;
  std::optional<CsrMatrix<T, I>> other;
  const auto transpose = [&] { return gossamer::to_csr(context, transposed(stored)); };
  const double present = by_columns ? costs.by_dots : costs.by_rows;
  const double possible = by_columns ? costs.by_rows : costs.by_dots;
  if (kMarginForAverages * possible + kCostOfTransposing * static_cast<double>(stored.nnz + stored.cols) <
      present) {
    other = transpose();
    costs =
        estimate_costs(context, pattern_of(a), stored, by_columns, other->row_offsets().data(), mask).costs();
  }
  const bool by_dots =
      choose_kernel(context.executor(), "masked_spgemm",
                    {{"masked_dots", true, other ? costs.by_dots < costs.by_rows : by_columns,
                      "a dot product for each entry of the mask is the least work"},
                     {"masked_rows", true, true, "going through the terms of each row is the least work"}}) ==
      "masked_dots";
  if (by_dots != by_columns && !other) other = transpose();
  const CsrView<T, I> b = by_dots != by_columns && other ? other->view() : stored;
  dispatch(context, [&](const auto& executor) {
    by_dots ? masked_by_dots(executor, a, b, mask, sums)
            : masked_by_rows(executor, a, b, mask, costs.by_rows, sums);
  });
}

template <class T, class I>
CsrMatrix<T, I> without_entries(const Context& context, std::int64_t rows, std::int64_t cols) {
  Array<I> offsets(context, rows + 1);
  write_empty_offsets<I>(context, rows, {offsets.data()});
  return {rows, cols, std::move(offsets), {context, 0}, {context, 0}};
}

template <class T, class I>
void check_factors(const Context& context, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  check_sparse(context, a.stored, "A");
  check_sparse(context, b.stored, "B");
  check_inner_sizes({a.rows(), a.cols()}, {b.rows(), b.cols()});
}

}  // namespace

template <class T, class I>
CsrMatrix<T, I> multiply_masked(const Context& context, const SparseOperand<T, I>& a,
                                const SparseOperand<T, I>& b, const Mask<I>& mask, FilterOptions options) {
  check_factors(context, a, b);
  CsrView<float, I> unread = mask.stored;
  const float any_value = 0;
  unread.values = &any_value;
  check_sparse(context, unread, "the mask");
  check_product_shape({a.rows(), a.cols()}, {b.rows(), b.cols()}, {mask.rows(), mask.cols()}, "the mask");
  if (a.stored.nnz == 0 || b.stored.nnz == 0 || mask.stored.nnz == 0)
    return without_entries<T, I>(context, a.rows(), b.cols());

  Rows<T, I> left(context, a);
  Rows<T, I> right(context, as_stored(b));
  MaskRows<I> cells(context, mask);
  // The sample is taken during the wait that follows. Duplicates hardly change it.
  const CostEstimate<I> estimate = estimate_costs<T, I>(context, pattern_of(left.view), right.view,
                                                        b.transposed, nullptr, pattern_of(cells.view()));
  if (!options.canonical) {
    const std::vector<bool> canonical =
        are_canonical<I>(context, {pattern_of(left.view), pattern_of(right.view), pattern_of(cells.view())});
    if (!canonical[0]) left.make_canonical(context);
    if (!canonical[1]) right.make_canonical(context);
    if (!canonical[2]) cells.make_canonical(context);
  }
  // Only the dimension along B's stored rows has no offsets, and so only it can be vast.
  CsrView<float, I> narrow = cells.view();
  const auto used = renumber_if_wide<I>(
      context, {pattern_of(right.view), b.transposed ? pattern_of(left.view) : pattern_of(narrow)});
  if (used) right.view = used->renumber(0, right.view);
  if (used && b.transposed) left.view = used->renumber(1, left.view);
  if (used && !b.transposed) narrow = used->renumber(1, narrow);

  const Scratch<T> sums(context.executor(), narrow.nnz);
  find_masked_sums(context, left.view, right.view, b.transposed, pattern_of(narrow), estimate.costs(),
                   sums.data());
  const Scratch<I> places(context.executor(), narrow.nnz + 1);
  run_functor(context, narrow.nnz, portable::FlagSums<OnDevice<T>, I>{on_device(sums.data()), places.data()});
  const std::int64_t nnz = counts_to_offsets(context, places.data(), narrow.nnz, 0);
  Array<I> offsets(context, a.rows() + 1);
  Array<I> columns(context, nnz);
  Array<T> values(context, nnz);
  gather_at<I, I>(context, places.data(), {narrow.row_offsets}, offsets.size(), offsets.data());
  run_functor(
      context, narrow.nnz,
      portable::KeepSums<OnDevice<T>, I>{places.data(), cells.view().column_indices, on_device(sums.data()),
                                         columns.data(), on_device(values.data())});
  return {a.rows(), b.cols(), std::move(offsets), std::move(columns), std::move(values)};
}

template <class T, class I>
CsrMatrix<T, I> multiply_top_k(const Context& context, const SparseOperand<T, I>& a,
                               const SparseOperand<T, I>& b, std::int64_t k, FilterOptions options) {
  check_factors(context, a, b);
  if (k < 0) throw InvalidArgument(fmt::format("k is {}; it must not be negative", k));
  if (k == 0 || a.stored.nnz == 0 || b.stored.nnz == 0)
    return without_entries<T, I>(context, a.rows(), b.cols());

  Rows<T, I> left(context, a);
  Rows<T, I> right(context, as_stored(b));
  std::vector<Pattern<I>> sharing{pattern_of(right.view)};
  if (b.transposed) sharing.push_back(pattern_of(left.view));
  const auto used = renumber_if_wide(context, sharing);
  if (used) right.view = used->renumber(0, right.view);
  if (used && b.transposed) left.view = used->renumber(1, left.view);
  if (b.transposed) right.adopt(gossamer::to_csr(context, transposed(right.view)));
  if (!options.canonical && !are_canonical<I>(context, {pattern_of(right.view)})[0])
    right.make_canonical(context);

  Array<I> offsets(context, a.rows() + 1);
  Array<I> columns(context, 0);
  Array<T> values(context, 0);
  const AllocateEntries<T, I> allocate = [&](std::int64_t nnz) {
    check_fits<I>(nnz, 0, "entries in the product");
    columns = Array<I>(context, nnz);
    values = Array<T>(context, nnz);
    return EntriesOutput<T, I>{nnz, offsets.data(), columns.data(), values.data()};
  };
  const bool sorted = dispatch(context, [&](const auto& executor) {
    return top_k_product(executor, left.view, right.view, std::min(k, right.view.cols), offsets.data(),
                         allocate);
  });
  if (used && !b.transposed) {
    Array<I> originals(context, columns.size());
    gather_at<I, I>(context, used->originals().data(), {columns.data()}, columns.size(), originals.data());
    columns = std::move(originals);
  }
  CsrMatrix<T, I> result(a.rows(), b.cols(), std::move(offsets), std::move(columns), std::move(values));
  return sorted ? std::move(result) : gossamer::sort(context, result);
}

template <class T, class I>
CsrMatrix<T, I> top_k(const Context& context, const SparseOperand<T, I>& a, std::int64_t k,
                      FilterOptions options) {
  check_sparse(context, a.stored, "A");
  const std::int64_t rows = a.rows();
  check_fits<I>(rows, 0, "rows");
  Array<I> numbers(context, rows + 1);
  Array<T> ones(context, rows);
  write_progression<I>(context, 0, 1, numbers.size(), numbers.data());
  run_functor(context, rows, portable::Fill<T>{Scalar<T>(1), ones.data()});
  return multiply_top_k<T, I>(context, {{rows, rows, rows, numbers.data(), numbers.data(), ones.data()}}, a,
                              k, options);
}

#define INSTANTIATE(T, I)                                                              \
  template CsrMatrix<T, I> multiply_masked(const Context&, const SparseOperand<T, I>&, \
                                           const SparseOperand<T, I>&, const Mask<I>&, FilterOptions);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                           \
  template CsrMatrix<T, I> multiply_top_k(const Context&, const SparseOperand<T, I>&,               \
                                          const SparseOperand<T, I>&, std::int64_t, FilterOptions); \
  template CsrMatrix<T, I> top_k(const Context&, const SparseOperand<T, I>&, std::int64_t, FilterOptions);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
