// A matrix in SELL-C-sigma times a few vectors. Each row is summed in the order of the CSR kernel.
#include "cpu/common/sell.hpp"
#include "cpu/common/prefetch.hpp"
#include "cpu/spmv/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmv/sell.cpp"
#include <hwy/foreach_target.h>

#include "cpu/spmv/sell_values-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

using Columns = Slice::Columns;

/// Adds the CSR kernel's partial sums of a row in that kernel's order. The total ends up in the first.
template <class T, class Sum, class Add>
HWY_INLINE void add_partial_sums(Sum (&partial)[Slice::kLanes], const Add& add) {
  constexpr int kWidth = kDotWidth<T>;
#pragma GCC unroll 8
  for (int k = kWidth; k < Slice::kLanes; ++k) add(partial[k % kWidth], partial[k]);
#pragma GCC unroll 2
  for (int half = kWidth / 2; half > 0; half /= 2) {
    for (int k = 0; k < half; ++k) add(partial[k], partial[k + half]);
  }
}

/// As collect(), but by broadcasts and blends, which x86 runs on more ports than it does shuffles. Each run
/// of `Width` lanes gets the numbers from `address(first)` on.
template <int Width, class Tag, class Address>
HWY_INLINE hn::Vec<Tag> load_lanes(Tag tag, const Address& address, int first = 0) {
  if constexpr (Width == 1) {
    return hn::Set(tag, *address(first));
  } else {
    const auto lower = load_lanes<Width / 2>(tag, address, first);
    const auto upper = load_lanes<Width / 2>(tag, address, first + Width / 2);
    if constexpr (Width == 2) {
      return hn::OddEven(upper, lower);
    } else if constexpr (Width == hn::MaxLanes(Tag())) {
      return ConcatUpperLower(tag, upper,
                              lower);  // Unqualified, because the scalar target has no such function.
    } else if constexpr (sizeof(hn::TFromD<Tag>) == sizeof(double)) {
      return hn::OddEvenBlocks(upper, lower);
    } else {
      const hn::Repartition<double, Tag> pairs;
      return hn::BitCast(tag, hn::OddEven(hn::BitCast(pairs, upper), hn::BitCast(pairs, lower)));
    }
  }
}

/// A sum for each lane of a slice.
template <class T>
struct LaneSums {
  static constexpr int kWidth = std::min(kLanes<T>, Slice::kLanes);
  static constexpr int kVectors = Slice::kLanes / kWidth;
  using Tag = hn::CappedTag<T, kWidth>;

  HWY_INLINE explicit LaneSums(T each = 0) {
    for (auto& vector : vectors) vector = hn::Set(Tag(), each);
  }
  HWY_INLINE void scale(T factor) {
    for (auto& vector : vectors) vector = hn::Mul(hn::Set(Tag(), factor), vector);
  }
  HWY_INLINE void store(T* lanes) const {
    for (int v = 0; v < kVectors; ++v) hn::StoreU(vectors[v], Tag(), lanes + v * kWidth);
  }

  hn::Vec<Tag> vectors[kVectors];
};

/// Lays out the elements of x that a slice reads as its values are, and leaves `indices` at the next slice.
template <class T>
HWY_INLINE void gather_inputs(const Slice& slice, const std::uint16_t*& indices, const T* x, T* inputs) {
  using Sums = LaneSums<T>;
  const typename Sums::Tag tag;
  const int run = slice.run;
  for (int slot = 0, slots = slice.slots; slot < slots;
       slot += run, indices += Slice::indices_per_slot(Columns::gathered)) {
    fetch(indices, kStreamLead / 2);
    for (int first = 0; first < Slice::kLanes; first += Sums::kWidth) {
      for (int k = 0; k < run; ++k) {
        hn::Store(load_lanes<Sums::kWidth>(
                      tag, [&](int lane)
                               HWY_ATTR { return x + k + column_at<Columns::far>(indices, first + lane); }),
                  tag, inputs + (slot + k) * Slice::kLanes + first);
      }
    }
  }
}

/// Reads a slice slot by slot, and leaves `values` and `indices` at the next slice. For repeated columns, `x`
/// is what gather_inputs() has written.
template <Columns Kind, class T, class Values>
struct SliceReader {
  using Sums = LaneSums<T>;
  using Tag = typename Sums::Tag;
  static constexpr int kWidth = Sums::kWidth;
  static constexpr int kVectors = Sums::kVectors;

  /// Only a slot that may lack entries has to keep x out of its empty lanes. `k` is its place in a group of
  /// slots.
  template <bool IsFull>
  HWY_INLINE void add_next(Sums& sums, int k) {
    const Tag tag;
    const hn::RebindToUnsigned<Tag> bits;
    constexpr std::int64_t kIndexBytes = sizeof(*indices) * Slice::indices_per_slot(Kind);
    const auto slot = values.take(k);
    if (Slice::indices_per_slot(Kind) >= Slice::kLanes &&
        (!IsFull || kIndexBytes * k % kLineBytes < kIndexBytes))
      fetch(indices, kStreamLead / 2);
    x += slide_of<Kind>(indices);
    for (int v = 0; v < kVectors; ++v) {
      const auto factors = values.template load<IsFull>(tag, slot, v * kWidth);
      hn::Vec<Tag> inputs;
      if constexpr (Kind == Columns::consecutive) {
        inputs = hn::LoadU(tag, x + column_at<Kind>(indices, 0) + v * kWidth);
      } else if constexpr (Kind == Columns::repeated) {
        inputs = hn::Load(tag, x + v * kWidth);
      } else {
        inputs = load_lanes<kWidth>(
            tag, [&](int lane) HWY_ATTR { return x + column_at<Kind>(indices, v * kWidth + lane); });
      }
      if constexpr (!IsFull && Kind != Columns::consecutive) {
        const auto empty = hn::Eq(hn::BitCast(bits, factors), hn::BitCast(bits, hn::SignBit(tag)));
        inputs = hn::IfThenZeroElse(hn::RebindMask(tag, empty), inputs);
      }
      sums.vectors[v] = hn::MulAdd(factors, inputs, sums.vectors[v]);
    }
    if constexpr (Kind == Columns::repeated) x += Slice::kLanes;
    indices += Slice::indices_per_slot(Kind);
  }

  /// A lane for each row. All have the same number of whole runs of kLanes entries.
  HWY_INLINE Sums sum_rows() {
    int left = slice.slots;
    Sums partial[Slice::kLanes];
    if (left >= Slice::kLanes) {
      for (; left >= Slice::kLanes; left -= Slice::kLanes) {
#pragma GCC unroll 8
        for (int k = 0; k < Slice::kLanes; ++k) add_next<true>(partial[k], k);
        values.end_group(Slice::kLanes);
      }
      add_partial_sums<T>(partial, [](Sums& to, const Sums& from) HWY_ATTR {
        for (int v = 0; v < kVectors; ++v) to.vectors[v] = hn::Add(to.vectors[v], from.vectors[v]);
      });
    }
    for (int k = 0; k < left; ++k) add_next<false>(partial[0], k);
    values.end_group(left);
    return partial[0];
  }

  /// One row in all the lanes.
  HWY_INLINE T sum_row() {
    const auto is_empty = [](T value) { return value == 0 && std::signbit(value); };
    const bool has_rest =
        slice.slots > 0 && is_empty(values.value(values.ahead(slice.slots - 1), Slice::kLanes - 1));
    Sums sums;
    constexpr int kUnroll = 4;
    int left = slice.slots - (has_rest ? 1 : 0);
    for (; left >= kUnroll; left -= kUnroll) {
#pragma GCC unroll 4
      for (int k = 0; k < kUnroll; ++k) add_next<true>(sums, k);
      values.end_group(kUnroll);
    }
    for (int k = 0; k < left; ++k) add_next<true>(sums, k);
    values.end_group(left);
    T partial[Slice::kLanes];
    sums.store(partial);
    add_partial_sums<T>(partial, [](T& to, T from) { to += from; });
    T sum = partial[0];
    if (!has_rest) return sum;
    const auto rest = values.take(0);
    values.end_group(1);
    x += slide_of<Kind>(indices);
    for (int lane = 0; !is_empty(values.value(rest, lane)); ++lane)
      sum = multiply_add<T>(values.value(rest, lane), x[column_at<Kind>(indices, lane)], sum);
    indices += Slice::indices_per_slot(Kind);
    return sum;
  }

  HWY_INLINE Sums sum() {
    if (Kind == Columns::repeated || slice.row_count > 1) return sum_rows();
    return Sums(sum_row());
  }

  const Slice& slice;
  Values& values;
  const std::uint16_t*& indices;
  const T* x;
};

/// `x` is at the slice's origin, and `inputs` is the buffer for gathered columns.
template <class Values, class T>
HWY_INLINE LaneSums<T> sum_slice(const Slice& slice, Values& values, const std::uint16_t*& indices,
                                 const T* x, T* inputs) {
  if (slice.columns == Columns::near)
    return SliceReader<Columns::near, T, Values>{slice, values, indices, x}.sum();
  if (slice.columns == Columns::consecutive)
    return SliceReader<Columns::consecutive, T, Values>{slice, values, indices, x}.sum();
  if (slice.columns == Columns::sliding)
    return SliceReader<Columns::sliding, T, Values>{slice, values, indices, x}.sum();
  if (slice.columns == Columns::far)
    return SliceReader<Columns::far, T, Values>{slice, values, indices, x}.sum();
  if (slice.columns == Columns::gathered) gather_inputs(slice, indices, x, inputs);
  return SliceReader<Columns::repeated, T, Values>{slice, values, indices, inputs}.sum();
}

template <class Values, class T>
HWY_NOINLINE void multiply_window(const SellMatrix<T>& sell, std::int64_t window, const T* x, T* y,
                                  Epilogue<T> epilogue) {
  HWY_ALIGN T inputs[Slice::kMaxGatheredSlots * Slice::kLanes];
  const SellPattern& a = sell.pattern;
  Values values(sell, window);
  const std::uint16_t* indices = a.indices.data() + a.windows[window].index;
  T* const output = y + a.windows[window].row;
  const Slice* const end = a.slices.data() + a.windows[window + 1].slice;
  for (const Slice* slice = a.slices.data() + a.windows[window].slice; slice != end; ++slice) {
    values.start(*slice);
    LaneSums<T> sums = sum_slice(*slice, values, indices, x + slice->origin, inputs);
    T lanes[Slice::kLanes];
    if (slice->row_count < Slice::kLanes || epilogue.reads_output()) {
      sums.store(lanes);
      for (int lane = 0; lane < slice->row_count; ++lane)
        epilogue.apply(lanes[lane], &output[slice->rows[lane]]);
      continue;
    }
    sums.scale(epilogue.alpha);
    if (slice->has_adjacent_rows) {
      sums.store(output + slice->rows[0]);
    } else {
      sums.store(lanes);
      for (int lane = 0; lane < Slice::kLanes; ++lane) output[slice->rows[lane]] = lanes[lane];
    }
  }
}

template <class T>
void multiply_windows(const SellMatrix<T>& sell, Range windows, const T* x, T* y, Epilogue<T> epilogue) {
  auto multiply = sell.codes ? multiply_window<CodedValues<T>, T> : multiply_window<StoredValues<T>, T>;
  if constexpr (std::is_same_v<T, double>) {
    if (sell.packed) multiply = multiply_window<PackedValues, T>;
    if (sell.floats) multiply = multiply_window<FloatValues, T>;
  }
  for (std::int64_t window = windows.begin; window < windows.end; ++window)
    multiply(sell, window, x, y, epilogue);
}

void multiply_float_windows(const SellMatrix<float>& a, Range windows, const float* x, float* y,
                            Epilogue<float> epilogue) {
  multiply_windows(a, windows, x, y, epilogue);
}

void multiply_double_windows(const SellMatrix<double>& a, Range windows, const double* x, double* y,
                             Epilogue<double> epilogue) {
  multiply_windows(a, windows, x, y, epilogue);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {

HWY_EXPORT(multiply_float_windows);
HWY_EXPORT(multiply_double_windows);

namespace {

/// Calls `multiply(windows, column)` for runs of windows that cover the matrix, and for each column.
template <class Multiply>
void for_each_run(const Executor& executor, const SellPattern& a, std::int64_t columns,
                  const Multiply& multiply) {
  const std::int64_t count = std::ssize(a.windows) - 1;
  const std::int64_t work = (a.windows.back().slot * Slice::kLanes + a.windows.back().row) * columns;
  const int threads = threads_for(executor, work);
  const std::int64_t parts = std::min(count, tasks_for(threads, work));
  // A run of windows serves all the columns while it is in cache.
  parallel_tasks(threads, parts * columns, [&](std::int64_t task, int) {
    multiply(part_of(count, parts, task / columns), task % columns);
  });
}

template <class T>
void multiply_copy(const SellMatrix<T>& sell, Range windows, const T* x, T* y, const Epilogue<T>& epilogue) {
  if constexpr (std::is_same_v<T, float>) {
    HWY_DYNAMIC_DISPATCH(multiply_float_windows)(sell, windows, x, y, epilogue);
  } else {
    HWY_DYNAMIC_DISPATCH(multiply_double_windows)(sell, windows, x, y, epilogue);
  }
}

template <class T>
void multiply_gathered(const Executor& executor, const SellMatrix<T>& sell, const T* x, T* y,
                       const Epilogue<T>& epilogue) {
  const LocalColumns& local = sell.local_columns.value();
  const int threads = threads_for(executor, sell.pattern.windows.back().slot * Slice::kLanes);
  const Scratch<T> buffers(executor, threads * local.widest);
  const std::int64_t shared = local.partitions.front().column;
  const auto gather = [&](std::int64_t begin, std::int64_t end, T* to) {
    std::transform(local.columns.data() + begin, local.columns.data() + end, to,
                   [x](std::int32_t column) { return x[column]; });
  };
  std::vector<char> has_shared(threads);
  parallel_tasks(threads, std::ssize(local.partitions) - 1, [&](std::int64_t partition, int thread) {
    const LocalColumns::Partition first = local.partitions[partition];
    const LocalColumns::Partition next = local.partitions[partition + 1];
    T* const gathered = buffers.data() + thread * local.widest;
    if (std::exchange(has_shared[thread], 1) == 0) gather(0, shared, gathered);
    gather(first.column, next.column, gathered + shared);
    multiply_copy(sell, {first.window, next.window}, gathered, y, epilogue);
  });
}

/// The sums get their order by scattered reads, since scattered writes would make threads share cache lines.
template <class T>
void multiply_reordered(const Executor& executor, const SellMatrix<T>& sell, const T* x, T* y,
                        const Epilogue<T>& epilogue) {
  const Array<std::int32_t>& places = sell.places.value();
  const Scratch<T> sums(executor, places.size());
  multiply_gathered<T>(executor, sell, x, sums.data(), {1, 0});
  parallel_ranges(executor, places.size(), kWorkPerPermutedElement, [&](Range rows) {
    const Epilogue<T> local = epilogue;  // A local copy cannot alias the output.
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      if (places.data()[row] != kNoPlace) local.apply(sums.data()[places.data()[row]], y + row);
    }
  });
}

}  // namespace

template <class T, class I>
void sell_product(const Executor& executor, const SellMatrix<T>& sell, const CsrView<T, I>& a,
                  const DenseView<const T>& b, const DenseView<T>& c, const Epilogue<T>& epilogue) {
  const auto x = [&](std::int64_t column) { return b.data + column * b.column_stride; };
  const auto y = [&](std::int64_t column) { return c.data + column * c.column_stride; };
  const auto by_rows = [&](std::int64_t column) {
    return RowProduct<T, I>({a}, vector_view(x(column), a.cols), vector_view(y(column), a.rows), epilogue);
  };
  if (sell.local_columns) {
    const auto multiply = sell.places ? multiply_reordered<T> : multiply_gathered<T>;
    for (std::int64_t column = 0; column < c.cols; ++column)
      multiply(executor, sell, x(column), y(column), epilogue);
  } else {
    for_each_run(executor, sell.pattern, c.cols, [&](Range windows, std::int64_t column) {
      if (sell.holds_values()) return multiply_copy(sell, windows, x(column), y(column), epilogue);
      const RowProduct<T, I> product = by_rows(column);
      multiply_in_place(&product, sell.pattern, windows);
    });
  }
  for (std::int64_t column = 0; column < c.cols; ++column)
    multiply_long_rows<T, I>(executor, by_rows(column), dot_kernel(), sell.pattern.long_rows);
}

#define INSTANTIATE(T, I)                                                                 \
  template void sell_product(const Executor&, const SellMatrix<T>&, const CsrView<T, I>&, \
                             const DenseView<const T>&, const DenseView<T>&, const Epilogue<T>&);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
#endif
