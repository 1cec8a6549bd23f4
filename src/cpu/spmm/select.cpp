// A sparse matrix times a dense one: brings A into rows, and B into row-major panels, for the microkernel.
#include <bit>

#include "base/kernel_choice.hpp"
#include "cpu/common/prefetch.hpp"
#include "cpu/common/row_product.hpp"
#include "cpu/common/sell.hpp"
#include "cpu/primitives/dense_transpose.hpp"
#include "cpu/runtime/executor.hpp"
#include "cpu/spmm/analysis.hpp"
#include "cpu/spmm/scatter.hpp"
#include "cpu/spmm/tuning.hpp"
#include "kernels/primitives.hpp"
#include "kernels/spmm.hpp"
#include "kernels/spmv.hpp"

namespace gossamer::cpu {
namespace {

template <class T>
DenseView<T> columns_of(DenseView<T> matrix, Range columns) {
  matrix.data += columns.begin * matrix.column_stride;
  matrix.cols = columns.size();
  return matrix;
}

/// Whether B is row-major, outgrows the caches, and has rows of at least a cache line.
template <class T>
bool is_large(const DenseView<const T>& b) {
  const std::int64_t row_bytes = b.cols * std::int64_t{sizeof(T)};
  return b.column_stride == 1 && row_bytes >= kLineBytes && b.rows > kMaxCachedBytesOfB / row_bytes;
}

/// Tiles pad a narrow B, which must not be most of their work.
template <class T>
bool fills_tiled_panel(std::int64_t width) {
  return width > kTiledPanelBytes / 2 / std::int64_t{sizeof(T)};
}

/// Whether most of a sample of entries have a column of the row above, whose row of B is then in L1 already.
template <class I>
bool follows_row_above(const Pattern<I>& a) {
  const std::int64_t samples = std::min(a.rows - 1, kSampledRows);
  std::int64_t balance = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    const Range part = part_of(a.rows - 1, samples, sample);
    const std::int64_t above = part.begin + sample % part.size();
    const Range own = entries_of(a, above + 1);
    if (own.size() == 0) continue;
    const I* const first = a.column_indices + entries_of(a, above).begin;
    const I* const last = first + std::min(entries_of(a, above).size(), kMaxSampledRowEntries);
    balance += std::find(first, last, a.column_indices[own.begin + sample % own.size()]) != last ? 1 : -1;
  }
  return balance > 0;
}

/// B is row-major.
template <class T, class I>
RowProduct<T, I> row_major_product(const SparseOperand<T, I>& a, const DenseView<const T>& b,
                                   const DenseView<T>& c, const Epilogue<T>& epilogue) {
  RowProduct<T, I> product(a, b, c, epilogue);
  product.fetches_b = is_large(b) && !follows_row_above(pattern_of(a.stored));
  const std::int64_t row_bytes = c.cols * std::int64_t{sizeof(T)};
  const bool has_whole_lines =
      c.column_stride == 1 &&
      (reinterpret_cast<std::uintptr_t>(c.data) | row_bytes | c.row_stride * sizeof(T)) % kLineBytes == 0;
  product.bypasses_cache = !is_complex<T> && has_whole_lines && !epilogue.reads_output() &&
                           c.rows >= kMinBypassingBytesOfC / row_bytes;
  return product;
}

/// Splits a column-major B into panels whose rows, once transposed, fill a few cache lines.
template <class T>
class Panels {
 public:
  explicit Panels(const DenseView<const T>& b) : b_(b) {}

  std::int64_t count() const { return ceil_div(b_.cols, kWidth); }
  Range columns(std::int64_t panel) const {
    return {panel * kWidth, std::min((panel + 1) * kWidth, b_.cols)};
  }
  /// A power of two keeps rows from straddling cache lines.
  std::int64_t stride() const { return std::bit_ceil<std::uint64_t>(std::min(b_.cols, kWidth)); }

  void pack(std::int64_t panel, Range rows, T* to) const {
    const DenseView<const T> from = columns_of(b_, columns(panel));
    transpose_dense(from.data + rows.begin, from.column_stride, from.cols, rows.size(), to, stride());
  }

 private:
  static constexpr std::int64_t kWidth = 128 / sizeof(RealOf<T>);

  DenseView<const T> b_;
};

/// Each thread packs the rows of B that its band reaches, and uses them while they are in its cache.
/// Does nothing and returns false where the bands overlap too much for that.
template <class T, class I>
bool multiply_in_bands(const Executor& executor, const SparseOperand<T, I>& a, const Panels<T>& panels,
                       const DenseView<T>& c, const Epilogue<T>& epilogue) {
  const CsrView<T, I>& stored = a.stored;
  const std::int64_t items = stored.nnz + stored.rows;
  if (has_long_row(stored.row_offsets, {0, stored.rows})) return false;
  const int threads = threads_for(executor, items * ceil_div(c.cols, 4));
  const bool packs_all = stored.cols * threads * kManyUses <= stored.nnz &&
                         stored.cols * panels.stride() * std::int64_t{sizeof(T)} <= kPackedCacheBytes;
  std::vector<Band> bands;
  if (packs_all) {
    for (int part = 0; part < threads; ++part)
      bands.push_back({balanced_rows(stored.row_offsets, stored.rows, threads, part), {0, stored.cols}});
  } else {
    bands = find_bands(executor, pattern_of(stored), std::max<std::int64_t>(items / kItemsPerBand, threads));
  }
  const std::int64_t limit = stored.cols + stored.cols / 4 + stored.nnz / (packs_all ? kManyUses : 32);
  join_bands(bands, limit, threads);
  if (total_width(bands) > limit) return false;

  std::int64_t widest = 0;
  for (const Band& band : bands) widest = std::max(widest, band.columns.size());
  if (widest * threads > limit) return false;
  const std::int64_t stride = panels.stride();
  const Scratch<T> storage(executor, threads * widest * stride);
  parallel_tasks(threads, std::ssize(bands) * panels.count(), [&](std::int64_t task, int thread) {
    const Band& band = bands[task / panels.count()];
    const std::int64_t panel = task % panels.count();
    T* const packed = storage.data() + thread * widest * stride;
    panels.pack(panel, band.columns, packed);
    const auto output = columns_of(c, panels.columns(panel));
    const auto input = row_major_view(packed - band.columns.begin * stride, stored.cols, output.cols, stride);
    const RowProduct<T, I> product(a, input, output, epilogue);
    spmm_microkernel()(&product, band.rows);
  });
  return true;
}

template <class T, class I>
void multiply_column_major(const Executor& executor, const SparseOperand<T, I>& a,
                           const DenseView<const T>& b, const DenseView<T>& c, const Epilogue<T>& epilogue) {
  const Panels<T> panels(b);
  if (multiply_in_bands(executor, a, panels, c, epilogue)) return;
  const std::int64_t stride = panels.stride();
  const Scratch<T> packed(executor, b.rows * stride);
  for (std::int64_t panel = 0; panel < panels.count(); ++panel) {
    parallel_ranges(executor, b.rows, ceil_div(stride, 4),
                    [&](Range rows) { panels.pack(panel, rows, packed.data() + rows.begin * stride); });
    const auto output = columns_of(c, panels.columns(panel));
    multiply_rows<T, I>(executor,
                        {a, row_major_view(packed.data(), b.rows, output.cols, stride), output, epilogue},
                        spmm_microkernel());
  }
}

template <class T, class I>
void multiply_transposed(const Executor& executor, const SparseOperand<T, I>& a, const DenseView<const T>& b,
                         const DenseView<T>& c, const Scaling<T>& scaling) {
  const std::int64_t nnz = a.stored.nnz;
  const Scratch<I> offsets(executor, a.rows() + 1);
  const Scratch<I> columns(executor, nnz);
  const Scratch<T> values(executor, nnz);
  {
    const Scratch<I> sources(executor, nnz);
    transpose_pattern<I>(executor, pattern_of(a.stored), {offsets.data(), columns.data(), sources.data()});
    gather(executor, a.stored.values, sources.data(), nnz, values.data());
  }
  const CsrView<T, I> rows{a.rows(), a.cols(), nnz, offsets.data(), columns.data(), values.data()};
  spmm<T, I>(executor, {.stored = rows, .conjugated = a.conjugated}, nullptr, b, c, scaling);
}

}  // namespace

template <class T, class I>
std::shared_ptr<const Analysis> analyze_spmm(const Executor& executor, const PlanInput<T, I>& input,
                                             const std::shared_ptr<const Analysis>& of_spmv) {
  const std::int64_t width = input.options.width;
  if (width == 1) return nullptr;
  const auto analysis = std::make_shared<SpmmAnalysis<T, I>>();
  if (of_spmv && of_spmv->holds_values()) analysis->sell = of_spmv;
  // Without a hint, most plans serve vectors, and those gain less than clustering costs.
  const bool outgrows_cache =
      width > 0 && input.a.cols > kMaxCachedBytesOfB / std::int64_t{sizeof(T)} / width;
  if (!outgrows_cache || input.is_brief()) return analysis;
  const CsrView<T, I>& a = input.a;
  if (const I* order = input.row_order()) {
    analysis->clusters.emplace(executor, input.context, pattern_of(a), order);
  } else if constexpr (!is_complex<T>) {
    if (input.options.constant_values && fills_tiled_panel<T>(width) &&
        is_dense_enough_for_tiles(executor, a.rows, a.cols, a.nnz) && !follows_row_above(pattern_of(a)) &&
        input.column_reuse() < kMaxTiledReuse)
      analysis->tiles = build_tiles(executor, input.context, a);
  }
  return analysis;
}

template <class T, class I>
std::string_view choose_spmm(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                             const DenseView<const T>& b, const DenseView<T>& c) {
  const std::int64_t nnz = a.stored.nnz;
  const bool has_columns = b.row_stride == 1 && c.row_stride == 1;
  const auto* plan = static_cast<const SpmmAnalysis<T, I>*>(analysis);
  const bool has_sell = plan != nullptr && plan->sell;
  return detail::choose_kernel(
      executor, "spmm",
      {{"sell", has_sell && has_columns,
        c.cols <= kMaxSellColumns && nnz * (c.cols - kMicrokernelCost) <= kTransposeCost * (b.rows + c.rows),
        "the plan's copy serves a few columns for less than it costs to transpose them"},
       {"by_column", has_columns, (a.transposed && c.cols <= kMaxScatteredColumns) || nnz < a.cols() / 2,
        "a change of layout would cost more than it saves"},
       {"clustered", plan != nullptr && plan->clusters && b.column_stride == 1 && c.column_stride == 1, true,
        "the plan has found an order in which rows share rows of B"},
       {"tiled", plan != nullptr && plan->tiles && is_large(b) && c.column_stride == 1,
        fills_tiled_panel<T>(c.cols),
        "the plan has a copy of the matrix in tiles, each of which finds its rows of B in cache"},
       {"scatter", a.transposed && !is_complex<T>,
        c.column_stride == 1 && c.cols * std::int64_t{sizeof(T)} <= kMaxScatteredRowBytes,
        "adding each row into the result costs less than transposing the matrix"},
       {"row_split", true, true, "a row of the result stays in vector registers"}});
}

template <class T, class I>
void spmm(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
          const DenseView<const T>& b, const DenseView<T>& c, const Scaling<T>& scaling) {
  const Epilogue<T> epilogue(scaling);
  if (epilogue.changes_nothing()) return;
  const std::string_view kernel = choose_spmm(executor, a, analysis, b, c);
  const auto* plan = static_cast<const SpmmAnalysis<T, I>*>(analysis);
  if constexpr (!is_complex<T>) {
    if (kernel == "sell") return sell_product(executor, as_sell<T>(*plan->sell), a.stored, b, c, epilogue);
    if (kernel == "scatter") return spmm_scatter(executor, a.stored, b, c, epilogue);
    if (kernel == "tiled") {
      multiply_tiled(executor, *plan->tiles, b, c, epilogue);
      return multiply_long_rows(executor, row_major_product(a, b, c, epilogue), spmm_microkernel(),
                                plan->tiles->long_rows);
    }
  }
  if (kernel == "clustered") {
    multiply_clustered(executor, *plan->clusters, row_major_product(a, b, c, epilogue));
  } else if (kernel == "by_column") {
    for (std::int64_t j = 0; j < c.cols; ++j)
      spmv(executor, a, nullptr, b.data + j * b.column_stride, c.data + j * c.column_stride, scaling);
  } else if (a.transposed) {
    multiply_transposed(executor, a, b, c, scaling);
  } else if (b.column_stride == 1) {
    multiply_rows(executor, row_major_product(a, b, c, epilogue), spmm_microkernel());
  } else {
    multiply_column_major(executor, a, b, c, epilogue);
  }
}

#define INSTANTIATE(T, I)                                                                             \
  template std::shared_ptr<const Analysis> analyze_spmm(const Executor&, const PlanInput<T, I>&,      \
                                                        const std::shared_ptr<const Analysis>&);      \
  template std::string_view choose_spmm(const Executor&, const SparseOperand<T, I>&, const Analysis*, \
                                        const DenseView<const T>&, const DenseView<T>&);              \
  template void spmm(const Executor&, const SparseOperand<T, I>&, const Analysis*,                    \
                     const DenseView<const T>&, const DenseView<T>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
