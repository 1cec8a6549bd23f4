// Readers for each form that the values of a SellMatrix take. They give one slot after another, in groups of
// at most Slice::kLanes slots. Highway includes this again for each instruction set.
#if defined(GOSSAMER_CPU_SELL_VALUES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GOSSAMER_CPU_SELL_VALUES_INL
#undef GOSSAMER_CPU_SELL_VALUES_INL
#else
#define GOSSAMER_CPU_SELL_VALUES_INL
#endif

#include "cpu/common/sell.hpp"
#include "cpu/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

/// Slots in SlotStreams, with `Units` elements for each lane.
template <class Element, int Units = 1>
struct StreamedSlots {
  StreamedSlots(const SlotStreams& layout, const Element* data, std::int64_t first)
      : streams(layout), position(first), next(data + Units * streams.place_of(position)) {}

  HWY_INLINE const Element* ahead(std::int64_t slots) const {
    return next + Units * (streams.place_of(position + slots) - streams.place_of(position));
  }
  /// `k` counts within a group.
  HWY_INLINE const Element* take(int k) {
    fetch(next, SlotStreams::kLead);
    return std::exchange(next, next + Units * streams.steps_from(position)[k]);
  }
  HWY_INLINE void end_group(int slots) { position += slots; }

  const SlotStreams& streams;
  std::int64_t position;
  const Element* next;
};

/// Decodes a slot of numbers, which may be narrower than the product's.
struct NumberLanes {
  HWY_INLINE static void start(const Slice& /*slice*/) {}
  template <bool IsFull, class Tag, class Stored>
  HWY_INLINE static hn::Vec<Tag> load(Tag tag, const Stored* slot, int first_lane) {
    if constexpr (std::is_same_v<Stored, hn::TFromD<Tag>>) {
      return hn::Load(tag, slot + first_lane);
    } else {
      return hn::PromoteTo(tag, hn::Load(hn::Rebind<Stored, Tag>(), slot + first_lane));
    }
  }
  template <class Stored>
  HWY_INLINE static Stored value(const Stored* slot, int lane) {
    return slot[lane];
  }
};

template <class T>
struct StoredValues : StreamedSlots<T>, NumberLanes {
  StoredValues(const SellMatrix<T>& sell, std::int64_t window)
      : StreamedSlots<T>(sell.streams, sell.values.value().data(), sell.pattern.windows[window].slot) {}
};

struct FloatValues : StreamedSlots<float>, NumberLanes {
  FloatValues(const SellMatrix<double>& sell, std::int64_t window)
      : StreamedSlots(sell.streams, sell.floats.value().data(), sell.pattern.windows[window].slot) {}
};

template <class T>
struct CodedValues : NumberLanes {
  CodedValues(const SellMatrix<T>& sell, std::int64_t window)
      : dictionary(sell.values.value().data() + sell.pattern.windows[window].dictionary * Slice::kLanes),
        codes(sell.codes.value().data() + sell.pattern.windows[window].slot) {}

  HWY_INLINE const T* ahead(std::int64_t slots) const {
    return dictionary + std::int64_t{codes[slots]} * Slice::kLanes;
  }
  HWY_INLINE const T* take(int k) const { return ahead(k); }
  HWY_INLINE void end_group(int slots) { codes += slots; }

  const T* dictionary;
  const std::uint16_t* codes;
};

struct PackedValues : StreamedSlots<std::uint8_t, Packing::kBytes> {
  struct Slot {
    const std::uint8_t* bytes;
    const std::uint8_t* top_bytes;
  };

  PackedValues(const SellMatrix<double>& sell, std::int64_t window)
      : StreamedSlots(sell.streams, sell.packed.value().slots.data(), sell.pattern.windows[window].slot),
        next_top_bytes(sell.packed.value().top_bytes[window].data()) {}

  HWY_INLINE void start(const Slice& slice) { packing = Packing(slice.value_base); }
  HWY_INLINE Slot ahead(std::int64_t slots) const {
    return {StreamedSlots::ahead(slots),
            packing.base == 0 ? next_top_bytes + slots * Slice::kLanes : nullptr};
  }
  HWY_INLINE Slot take(int k) {
    const Slot slot{StreamedSlots::take(k), next_top_bytes};
    if (HWY_UNLIKELY(packing.base == 0)) next_top_bytes += Slice::kLanes;
    return slot;
  }

  template <bool IsFull, class Tag>
  HWY_INLINE hn::Vec<Tag> load(Tag tag, Slot slot, std::ptrdiff_t first_lane) const {
    if constexpr (hn::MaxLanes(Tag()) == 1) {
      return hn::Set(tag, value(slot, first_lane));
    } else {
      // Bytes move only within blocks of 16, so each block first gets the words that hold its two lanes.
      alignas(64) static constexpr std::uint32_t kWords[] = {0, 1, 2, 3,  3,  4,  5,  6,
                                                             7, 8, 9, 10, 10, 11, 12, 13};
      alignas(64) static constexpr auto kBytes = [] {
        std::array<std::uint8_t, 64> sources{};
        for (int k = 0; k < 64; ++k) {
          const int source =
              k / 8 * Packing::kBytes + k % 8 - 4 * static_cast<int>(kWords[k / 16 * std::ptrdiff_t{4}]);
          sources[k] = k % 8 < Packing::kBytes ? source : 0x80;
        }
        return sources;
      }();
      const hn::Repartition<std::uint8_t, Tag> bytes;
      const hn::Repartition<std::uint32_t, Tag> words;
      const hn::RebindToUnsigned<Tag> bits;
      const auto stored = hn::BitCast(words, hn::LoadU(bytes, slot.bytes + first_lane * Packing::kBytes));
      const auto blocks = hn::TableLookupLanes(stored, hn::SetTableIndices(words, kWords));
      const auto distances = hn::BitCast(
          bits, hn::TableLookupBytesOr0(hn::BitCast(bytes, blocks), hn::Load(bytes, kBytes.data())));
      if (HWY_UNLIKELY(packing.base == 0)) {
        const hn::Rebind<std::uint32_t, Tag> halves;
        const auto top = hn::LoadU(hn::Rebind<std::uint8_t, Tag>(), slot.top_bytes + first_lane);
        return hn::BitCast(tag, hn::Or(distances, hn::ShiftLeft<Packing::kBits>(
                                                      hn::PromoteTo(bits, hn::PromoteTo(halves, top)))));
      }
      const auto values = hn::BitCast(tag, hn::Add(distances, hn::Set(bits, packing.base)));
      if constexpr (IsFull) return values;
      return hn::IfThenElse(hn::RebindMask(tag, hn::Eq(distances, hn::Zero(bits))), hn::SignBit(tag), values);
    }
  }
  HWY_INLINE double value(Slot slot, std::ptrdiff_t lane) const {
    return packing.read(slot.bytes, slot.top_bytes, lane);
  }

  const std::uint8_t* next_top_bytes;
  Packing packing{0};
};

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
