// A matrix in tiles times a row-major B, a panel of B's columns at a time.
#include "cpu/spmm/tiled.hpp"

#include "cpu/common/prefetch.hpp"
#include "cpu/spmm/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmm/tiled.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

/// `panel` and `sums` have rows of kTiledPanelBytes. `c` has the panel's columns only.
template <class T>
void multiply_block(const TiledMatrix<T>& a, std::int64_t block, const T* panel, T* sums, DenseView<T> c,
                    Epilogue<T> epilogue) {
  constexpr std::int64_t kWidth = kTiledPanelBytes / sizeof(T);
  constexpr std::int64_t kPerLine = kLineBytes / sizeof(T);
  using Sums = Fragment<T, kLanes<T>, kWidth / kLanes<T>>;
  const Range rows{a.blocks[block].row, a.blocks[block + 1].row};
  std::fill_n(sums, rows.size() * kWidth, T(0));
  const std::uint16_t* columns = a.columns.data() + a.blocks[block].entry;
  const T* values = a.values.data() + a.blocks[block].entry;
  const std::int64_t* const firsts = a.first_segments.data() + block * a.tiles_per_block;
  for (std::int64_t tile = 0; tile < a.tiles_per_block; ++tile) {
    const T* const b = panel + tile * kTileColumns * kWidth;
    const auto* segment = a.segments.data() + firsts[tile];
    const auto* const end = a.segments.data() + firsts[tile + 1];
    // Meanwhile the next tile's rows of B are fetched, a few lines with each segment, if it will use most.
    const bool is_next_used =
        tile + 1 < a.tiles_per_block && firsts[tile + 2] - firsts[tile + 1] > kTileColumns / 4;
    const T* ahead = b + kTileColumns * kWidth;
    const T* const stop = ahead + (is_next_used ? kTileColumns * kWidth : 0);
    const std::int64_t lines = ceil_div(kTileColumns * kWidth / kPerLine, end - segment + 1);
    for (; segment != end; ++segment) {
      for (std::int64_t line = 0; line < lines && ahead < stop; ++line, ahead += kPerLine) fetch_to_l2(ahead);
      fetch_to_l2(values, kStreamLead);
      fetch_to_l2(columns, kStreamLead / 2);
      T* const own = sums + segment->row * kWidth;
      Sums row(kWidth);
      for (int v = 0; v < kWidth / kLanes<T>; ++v)
        row.sums[v] = hn::LoadU(typename Sums::Tag(), own + row.start(v));
      for (const T* const last = values + segment->length; values != last;)
        row.add(*values++, b + *columns++ * kWidth);
      row.store(own);
    }
  }
  for (std::int64_t row = rows.begin; row < rows.end; ++row, sums += kWidth) {
    if (std::ranges::binary_search(a.long_rows, row)) continue;
    T* const output = c.data + row * c.row_stride;
    for (std::int64_t j = 0; j < c.cols; ++j) {
      const T sum = epilogue.alpha * sums[j];
      output[j] = epilogue.reads_output() ? multiply_add(epilogue.beta, output[j], sum) : sum;
    }
  }
}

void multiply_float_block(const TiledMatrix<float>& a, std::int64_t block, const float* panel, float* sums,
                          DenseView<float> c, Epilogue<float> epilogue) {
  multiply_block(a, block, panel, sums, c, epilogue);
}

void multiply_double_block(const TiledMatrix<double>& a, std::int64_t block, const double* panel,
                           double* sums, DenseView<double> c, Epilogue<double> epilogue) {
  multiply_block(a, block, panel, sums, c, epilogue);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {

HWY_EXPORT(multiply_float_block);
HWY_EXPORT(multiply_double_block);

template <class T>
void multiply_tiled(const Executor& executor, const TiledMatrix<T>& a, const DenseView<const T>& b,
                    const DenseView<T>& c, const Epilogue<T>& epilogue) {
  constexpr std::int64_t kWidth = kTiledPanelBytes / sizeof(T);
  const int threads = threads_for(executor, a.values.size() * kWidth / 4);
  const Scratch<T> sums(executor, threads * kMaxBlockRows * kWidth);
  // In place, a wider B would fill only some of the cache's sets, and a shifted one would straddle lines.
  const bool is_packed = b.cols == kWidth && b.row_stride == kWidth &&
                         reinterpret_cast<std::uintptr_t>(b.data) % kLineBytes == 0;
  const Scratch<T> packed(executor, is_packed ? 0 : b.rows * kWidth);
  const T* const panel = is_packed ? b.data : packed.data();
  for (std::int64_t left = 0; left < c.cols; left += kWidth) {
    const auto output = row_major_view(c.data + left, c.rows, std::min(kWidth, c.cols - left), c.row_stride);
    parallel_ranges(executor, is_packed ? 0 : b.rows, kWidth / 4, [&](Range rows) {
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        T* const to = packed.data() + row * kWidth;
        std::fill(std::copy_n(b.data + row * b.row_stride + left, output.cols, to), to + kWidth, T(0));
      }
    });
    parallel_tasks(threads, std::ssize(a.blocks) - 1, [&](std::int64_t block, int thread) {
      T* const own = sums.data() + thread * kMaxBlockRows * kWidth;
      if constexpr (std::is_same_v<T, float>) {
        HWY_DYNAMIC_DISPATCH(multiply_float_block)(a, block, panel, own, output, epilogue);
      } else {
        HWY_DYNAMIC_DISPATCH(multiply_double_block)(a, block, panel, own, output, epilogue);
      }
    });
  }
}

#define INSTANTIATE(T)                                                                            \
  template void multiply_tiled(const Executor&, const TiledMatrix<T>&, const DenseView<const T>&, \
                               const DenseView<T>&, const Epilogue<T>&);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace gossamer::cpu
#endif
