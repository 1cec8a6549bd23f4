// Copies the indices and values of a window into its slices.
#include <utility>

#include "cpu/common/prefetch.hpp"
#include "cpu/spmv/sell_build.hpp"
#include "cpu/spmv/sell_lanes.hpp"

namespace gossamer::cpu {
namespace {

constexpr int kLanes = Slice::kLanes;

/// Writes an `Index` for the first `LaneCount` lanes of a slice. Where a lane has no entry, it is 0.
template <class Index, int LaneCount, class I>
void fill_indices(const Pattern<I>& a, const Slice& slice, const Lanes& lanes, std::uint16_t* indices) {
  const I origin = I{slice.origin} + a.base;
  const int run = slice.run;
  lanes.for_each_slot([&](std::int64_t slot, auto used) {
    if (run > 1 && slot % run != 0) return;
    std::array<Index, LaneCount> own{};
    for (int lane = 0; lane < std::min<int>(used, LaneCount); ++lane)
      own[lane] = static_cast<Index>(a.column_indices[lanes.entry(lane, slot)] - origin);
    std::memcpy(indices, own.data(), sizeof(own));
    indices += sizeof(own) / sizeof(*indices);
  });
}

template <class I>
void fill_sliding_indices(const Pattern<I>& a, const Slice& slice, const Lanes& lanes,
                          std::uint16_t* indices) {
  slide_through(a, slice, lanes, [&](std::int64_t slot, auto used, std::int64_t origin, std::int64_t step) {
    for (int lane = 0; lane < kLanes; ++lane)
      *indices++ =
          lane < used ? static_cast<std::uint16_t>(a.column_indices[lanes.entry(lane, slot)] - origin) : 0;
    *indices++ = static_cast<std::uint16_t>(step);
  });
}

template <class T>
using RowsOfSlice = std::array<std::span<const T>, kLanes>;

template <class T, class I>
RowsOfSlice<T> rows_of(const SellSource<T, I>& a, std::int64_t first_row, const Slice& slice) {
  RowsOfSlice<T> rows;
  for (int lane = 0; lane < slice.row_count; ++lane) rows[lane] = a.values_of(first_row + slice.rows[lane]);
  return rows;
}

/// Calls `write(slot, values)` for every slot.
template <class T, class Write>
void for_each_value(const RowsOfSlice<T>& rows, const Lanes& lanes, const Write& write) {
  std::array<const T*, kLanes> firsts;
  for (int lane = 0; lane < kLanes; ++lane)
    firsts[lane] = lanes.stride == 1 ? rows[lane].data() : rows[0].data() + lane;
  const std::int64_t stride = lanes.stride;
  lanes.for_each_slot([&](std::int64_t slot, auto used) {
    std::array<T, kLanes> values;
    for (int lane = 0; lane < kLanes; ++lane)
      values[lane] = lane < used ? firsts[lane][slot * stride] + T(0) : -T(0);
    write(slot, values);
  });
}

template <class T, class Stored>
void store_values(const RowsOfSlice<T>& rows, const Lanes& lanes, std::int64_t first_slot,
                  const SlotStreams& streams, Stored* slots) {
  for_each_value(rows, lanes, [&](std::int64_t slot, const std::array<T, kLanes>& values) {
    Stored* const to = slots + streams.place_of(first_slot + slot);
    fetch(to, SlotStreams::kLead);
    std::ranges::transform(values, to, [](T value) { return static_cast<Stored>(value); });
  });
}

/// Returns the slice's value_base.
std::uint16_t pack_values(const RowsOfSlice<double>& rows, const Lanes& lanes, std::int64_t first_slot,
                          SellMatrix<double>& sell, std::vector<std::uint8_t>& top_bytes) {
  const std::uint16_t value_base = find_value_base(rows);
  const Packing packing(value_base);
  std::uint8_t* const slots = sell.packed.value().slots.data();
  for_each_value(rows, lanes, [&](std::int64_t slot, const std::array<double, kLanes>& values) {
    std::uint8_t* const to = slots + Packing::kBytes * sell.streams.place_of(first_slot + slot);
    fetch(to, SlotStreams::kLead);
    packing.write(values, to);
    for (int lane = 0; value_base == 0 && lane < kLanes; ++lane)
      top_bytes.push_back(Packing::top_byte(values[lane]));
  });
  return value_base;
}

}  // namespace

template <class T, class I>
void fill_window(const SellSource<T, I>& a, std::int64_t number, const std::vector<Slice>& slices,
                 SellMatrix<T>& sell) {
  if (slices.empty()) return;
  const SliceWindow& window = sell.pattern.windows[number];
  Slice* const first = sell.pattern.slices.data() + window.slice;
  Slice* const end = std::ranges::copy(slices, first).out;
  std::int64_t first_slot = window.slot;
  std::uint16_t* indices = sell.pattern.indices.data() + window.index;
  RowsOfSlice<T> next_rows = rows_of(a, window.row, *first);
  for (Slice* slice = first; slice != end;
       indices += slice->index_count(), first_slot += slice->slots, ++slice) {
    const Lanes lanes(a.pattern, window.row, *slice);
    if (slice->columns == Slice::Columns::near) {
      fill_indices<std::uint16_t, kLanes>(a.pattern, *slice, lanes, indices);
    } else if (slice->columns == Slice::Columns::sliding) {
      fill_sliding_indices(a.pattern, *slice, lanes, indices);
    } else if (slice->columns == Slice::Columns::consecutive) {
      fill_indices<std::uint32_t, 1>(a.pattern, *slice, lanes, indices);
    } else if (slice->columns != Slice::Columns::repeated) {
      fill_indices<std::uint32_t, kLanes>(a.pattern, *slice, lanes, indices);
    }
    if (!sell.holds_values()) continue;
    const RowsOfSlice<T> rows =
        std::exchange(next_rows, rows_of(a, window.row, *std::min(slice + 1, end - 1)));
    // Slices visit the rows out of order, which the processor cannot foresee.
    for (const std::span<const T> row : next_rows) {
      for (std::size_t byte = 0; byte < std::min<std::size_t>(row.size_bytes(), kStreamLead / 4);
           byte += kLineBytes)
        fetch_to_l2(row.data(), static_cast<std::int64_t>(byte));
    }
    if (sell.values) {
      store_values(rows, lanes, first_slot, sell.streams, sell.values->data());
    } else if (sell.floats) {
      store_values(rows, lanes, first_slot, sell.streams, sell.floats->data());
    } else if constexpr (std::is_same_v<T, double>) {
      slice->value_base = pack_values(rows, lanes, first_slot, sell, sell.packed.value().top_bytes[number]);
    }
  }
}

#define INSTANTIATE(T, I) \
  template void fill_window(const SellSource<T, I>&, std::int64_t, const std::vector<Slice>&, SellMatrix<T>&);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
