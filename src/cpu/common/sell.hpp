// A plan's layout of a real matrix for SpMV: SELL-C-sigma, which is sliced ELLPACK with rows sorted by length
// within windows (Kreutzer and others, 2014). Short rows then cost no branches, and most indices take 16 bits
// or none.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "cpu/common/packing.hpp"
#include "cpu/common/row_product.hpp"
#include "gossamer/array.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cpu {

/// Rows that are summed side by side, a lane to each. Slot k has the k-th entry of every lane. A negative
/// zero marks a lane without an entry, and a stored one becomes positive, which no sum can tell.
struct Slice {
  static constexpr int kLanes = 8;
  /// So that the buffer stays in L1.
  static constexpr int kMaxGatheredSlots = 256;

  enum class Columns : std::uint8_t {
    consecutive,  ///< a slot has one 32-bit index, for its first lane
    near,         ///< each lane has a 16-bit index
    sliding,      ///< as near, and a ninth number first moves the origin on by that much
    far,          ///< each lane has a 32-bit index
    gathered,     ///< as far, with an index for each `run` consecutive columns, and x goes through a buffer
    repeated      ///< no index, since that buffer still holds what the slice needs
  };

  /// In units of 16 bits.
  static constexpr int indices_per_slot(Columns columns) {
    if (columns == Columns::repeated) return 0;
    if (columns == Columns::sliding) return kLanes + 1;
    return columns == Columns::consecutive ? 2 : columns == Columns::near ? kLanes : 2 * kLanes;
  }

  std::int64_t index_count() const {
    return std::int64_t{columns == Columns::gathered ? slots / run : slots} * indices_per_slot(columns);
  }

  std::int32_t origin;  ///< the column that indices count from
  std::uint16_t slots;
  std::uint16_t value_base;  ///< if the values have a Packing
  Columns columns;
  std::uint8_t run;
  std::uint8_t row_count;                  ///< a row on its own takes all the lanes
  bool has_adjacent_rows;                  ///< whether lane k has row rows[0] + k, for every k
  std::array<std::uint16_t, kLanes> rows;  ///< counted from the window's first
};

/// Where a run of rows starts in each array.
struct SliceWindow {
  std::int64_t row = 0;
  std::int64_t slice = 0;
  std::int64_t slot = 0;
  std::int64_t index = 0;
  std::int64_t dictionary = 0;  ///< in slots; neighbouring windows share one
};

/// The column of a lane in one slot, counted from its slice's origin.
template <Slice::Columns Kind>
[[gnu::always_inline]] inline std::uint32_t column_at(const std::uint16_t* indices, int lane) {
  if constexpr (Kind == Slice::Columns::near || Kind == Slice::Columns::sliding) return indices[lane];
  std::uint32_t index = 0;
  std::memcpy(&index, indices + (Kind == Slice::Columns::far ? std::ptrdiff_t{2} * lane : 0), sizeof(index));
  return Kind == Slice::Columns::far ? index : index + lane;
}

/// How far a slot moves its slice's origin, for itself and the later ones.
template <Slice::Columns Kind>
[[gnu::always_inline]] inline std::uint32_t slide_of(const std::uint16_t* indices) {
  return Kind == Slice::Columns::sliding ? indices[Slice::kLanes] : 0;
}

/// Where the values of each slot lie. Slots are dealt to eight runs of memory in turn, since a core gets far
/// more bandwidth from several streams than from one.
class SlotStreams {
 public:
  /// How far ahead each stream is fetched, in bytes.
  static constexpr std::int64_t kLead = 512;

  explicit SlotStreams(std::int64_t slots) : stride_(ceil_div(slots, kStreams)) {
    if (stride_ > kPageSlots) stride_ = ceil_div(stride_, kPageSlots) * kPageSlots + kStaggerSlots;
    for (int slot = 0; slot < std::ssize(steps_); ++slot) steps_[slot] = place_of(slot + 1) - place_of(slot);
  }

  std::int64_t size() const { return kStreams * stride_ * Slice::kLanes; }
  [[gnu::always_inline]] std::int64_t place_of(std::uint64_t slot) const {
    return static_cast<std::int64_t>(slot % kStreams * stride_ + slot / kStreams) * Slice::kLanes;
  }

  /// The distances from each slot to the next, for kStreams slots from this one on.
  [[gnu::always_inline]] const std::int64_t* steps_from(std::uint64_t slot) const {
    return &steps_[slot % kStreams];
  }

 private:
  static constexpr int kStreams = Slice::kLanes;
  /// Long streams start at different places in a page, so that they use different sets of L1.
  static constexpr int kPageSlots = 128;
  static constexpr int kStaggerSlots = 14;

  std::int64_t stride_;
  std::array<std::int64_t, std::size_t{2} * kStreams> steps_{};
};

/// A SELL-C-sigma copy with values also serves column-major operands up to this width, a column at a time.
inline constexpr std::int64_t kMaxSellColumns = 8;

struct SellPattern {
  std::vector<SliceWindow> windows;  ///< and one more for the ends
  Array<Slice> slices;
  Array<std::uint16_t> indices;
  std::vector<std::int64_t> long_rows;  ///< left out, since threads have to share them
  int base;                             ///< of the matrix; origins count from 0
};

/// A partition is a run of windows that first gathers the elements of x that it needs. Its indices count in
/// those. The columns before the first partition's are shared: a thread gathers them once, and they come
/// first.
struct LocalColumns {
  /// Where a partition starts.
  struct Partition {
    std::int64_t window = 0;
    std::int64_t column = 0;
  };

  std::vector<Partition> partitions;  ///< and one more for the ends
  Array<std::int32_t> columns;
  std::int64_t widest;  ///< the most columns that a partition has, with the shared ones
};

struct PackedSlots {
  PackedSlots(const Context& context, const SlotStreams& streams, std::size_t windows)
      : slots(context, Packing::kBytes * streams.size() + Packing::kSpareBytes), top_bytes(windows) {}

  Array<std::uint8_t> slots;
  /// For each window, the eighth byte of each lane in the slices whose value_base is 0.
  std::vector<std::vector<std::uint8_t>> top_bytes;
};

/// The place of a row that a copy leaves out.
inline constexpr std::int32_t kNoPlace = -1;

/// The CPU's analysis. Without values, the rows of a slice have one length, and no padding.
template <class T>
struct SellMatrix final : detail::Analysis {
  explicit SellMatrix(SellPattern layout) : pattern(std::move(layout)) {}

  bool holds_values() const override { return values || packed || floats; }

  SellPattern pattern;
  std::optional<Array<T>> values;
  SlotStreams streams{pattern.windows.back().slot};
  /// Either of these takes the place of `values` where doubles fit fewer bytes.
  std::optional<PackedSlots> packed;
  std::optional<Array<float>> floats;
  /// With these, `values` holds dictionaries of the distinct slots, and this is each slot's place in its own.
  std::optional<Array<std::uint16_t>> codes;
  std::optional<LocalColumns> local_columns;
  /// If the copy has its rows in another order, where each row of the matrix is.
  std::optional<Array<std::int32_t>> places;
};

template <class T>
const SellMatrix<T>& as_sell(const Analysis& analysis) {
  return static_cast<const SellMatrix<T>&>(analysis);
}

/// C = alpha A B + beta C, a column at a time, where `sell` was made from `a`. A column's elements are
/// adjacent.
template <class T, class I>
void sell_product(const Executor& executor, const SellMatrix<T>& sell, const CsrView<T, I>& a,
                  const DenseView<const T>& b, const DenseView<T>& c, const Epilogue<T>& epilogue);

/// The kernel for some windows of a real matrix whose values the plan does not hold.
void multiply_in_place(AnyValueAndIndex<RowProduct> product, const SellPattern& a, Range windows);

}  // namespace gossamer::cpu
