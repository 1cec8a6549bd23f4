// The parts of making a SellMatrix.
#pragma once

#include <span>

#include "cpu/common/sell.hpp"

namespace gossamer::cpu {

/// A has at least one entry, and its columns fit 32 bits.
template <class T, class I>
std::shared_ptr<const SellMatrix<T>> build_sell(const Executor& executor, const Context& context,
                                                const CsrView<T, I>& a, bool with_values);

/// A copy with values and local columns, whose row k is row order[k] unless that is null. A has fewer rows
/// and columns than entries, and those fit 32 bits.
template <class T, class I>
std::shared_ptr<const SellMatrix<T>> build_local_sell(const Executor& executor, const Context& context,
                                                      const CsrView<T, I>& a, const I* order);

struct WindowPlan {
  void add(const Slice& slice) {
    slices.push_back(slice);
    slots += slice.slots;
    indices += slice.index_count();
  }

  std::vector<Slice> slices;
  std::vector<std::int64_t> long_rows;
  std::int64_t slots = 0;
  std::int64_t indices = 0;
};

template <class I>
WindowPlan plan_window(const Pattern<I>& a, Range rows, bool with_values);

/// What a copy is made from. The values need not be in the order of the pattern's rows.
template <class T, class I>
struct SellSource {
  std::span<const T> values_of(std::int64_t row) const {
    const T* const first = values + (first_values[row] - pattern.base);
    return {first, first + entries_of(pattern, row).size()};
  }

  Pattern<I> pattern;
  const T* values;
  const I* first_values;  ///< of each row, counted from the pattern's base
};

/// Writes the slices of the window with this number, their indices, and their values if `sell` has room for
/// those.
template <class T, class I>
void fill_window(const SellSource<T, I>& a, std::int64_t number, const std::vector<Slice>& slices,
                 SellMatrix<T>& sell);

/// Groups the windows into partitions, and replaces each of `columns` by its place in its partition's list.
/// Clustered partitions have too few columns in common to share any.
LocalColumns number_locally(const Executor& executor, const Context& context,
                            const std::vector<SliceWindow>& windows, const std::int32_t* offsets,
                            std::int32_t* columns, std::int64_t cols, bool is_clustered);

/// Estimates how often a partition of the stored rows would use each element that it gathers.
template <class I>
double uses_within_partition(const Executor& executor, const Pattern<I>& a);

/// Replaces the values by codes and dictionaries if few slots differ, as in a stencil or an unweighted graph.
template <class T>
void encode_values(const Executor& executor, const Context& context, SellMatrix<T>& sell);

/// Whether there are many values and each is exactly a float, as counts and ratings are.
bool should_use_floats(const Executor& executor, std::span<const double> values);

/// Whether a sample suggests that a Packing is the shortest form of most values.
bool should_use_packing(std::span<const double> values);

/// The value_base of a slice with these rows.
std::uint16_t find_value_base(std::span<const std::span<const double>> rows);

}  // namespace gossamer::cpu
