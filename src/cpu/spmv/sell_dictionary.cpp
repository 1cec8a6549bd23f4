// Codes the values of a matrix in SELL-C-sigma. A code stands for a whole slot, so that one vector load
// decodes it.
#include <atomic>
#include <bit>

#include "cpu/spmv/sell_build.hpp"
#include "cpu/spmv/tuning.hpp"

namespace gossamer::cpu {
namespace {

/// A slot's values as bits, which tell a negative zero from a positive one, and find NaN equal to itself.
template <class T>
using SlotBits = std::array<std::uint64_t, Slice::kLanes * sizeof(T) / sizeof(std::uint64_t)>;

template <class T>
std::uint64_t hash_of(const SlotBits<T>& bits) {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : bits)
    hash = (std::rotl(hash, 23) ^ word ^ word >> 32) * 0x9e3779b97f4a7c15U;
  return hash;
}

/// Writes the codes of these slots, and returns the distinct ones. It gives up if they are too many.
template <class T>
std::optional<std::vector<SlotBits<T>>> find_dictionary(const T* values, const SlotStreams& streams,
                                                        Range slots, std::uint16_t* codes) {
  constexpr std::uint16_t kFree = UINT16_MAX;
  const auto limit = static_cast<std::size_t>(std::min<std::int64_t>(slots.size() / 2 + 1, kFree));
  std::vector<std::uint16_t> table(std::bit_ceil(2 * limit), kFree);
  const int shift = 64 - std::countr_zero(table.size());
  std::vector<SlotBits<T>> dictionary;
  for (std::int64_t slot = slots.begin; slot < slots.end; ++slot) {
    SlotBits<T> bits;
    std::memcpy(bits.data(), values + streams.place_of(slot), sizeof(bits));
    std::size_t place = hash_of<T>(bits) >> shift;
    while (table[place] != kFree && dictionary[table[place]] != bits)
      place = (place + 1) & (table.size() - 1);
    if (table[place] == kFree) {
      if (dictionary.size() == limit) return std::nullopt;
      table[place] = static_cast<std::uint16_t>(dictionary.size());
      dictionary.push_back(bits);
    }
    codes[slot] = table[place];
  }
  return dictionary;
}

template <class T, class Stored>
void encode_slots(const Executor& executor, const Context& context, const Stored* stored,
                  SellMatrix<T>& sell) {
  std::vector<SliceWindow>& windows = sell.pattern.windows;
  const std::int64_t slots = windows.back().slot;
  const int threads = threads_for(executor, slots * Slice::kLanes);
  const std::int64_t count = std::ssize(windows) - 1;
  const std::int64_t parts = std::min(count, ceil_div(slots, kSlotsPerDictionary));
  Array<std::uint16_t> codes(context, slots);
  std::vector<std::vector<SlotBits<Stored>>> dictionaries(parts);
  std::atomic<bool> gave_up = false;
  parallel_tasks(threads, parts, [&](std::int64_t part, int) {
    if (gave_up) return;
    const Range own = part_of(count, parts, part);
    auto found =
        find_dictionary(stored, sell.streams, {windows[own.begin].slot, windows[own.end].slot}, codes.data());
    if (found) {
      dictionaries[part] = std::move(*found);
    } else {
      gave_up = true;
    }
  });
  std::int64_t distinct = 0;
  for (const auto& dictionary : dictionaries) distinct += std::ssize(dictionary);
  if (gave_up || distinct == 0 || distinct * kMinSlotsPerCode > slots) return;

  Array<T> values(context, distinct * Slice::kLanes);
  std::int64_t next = 0;
  for (std::int64_t part = 0; part < parts; ++part) {
    const Range own = part_of(count, parts, part);
    for (std::int64_t window = own.begin; window < own.end; ++window) windows[window].dictionary = next;
    for (const SlotBits<Stored>& bits : dictionaries[part])
      std::ranges::copy(std::bit_cast<std::array<Stored, Slice::kLanes>>(bits),
                        values.data() + next++ * Slice::kLanes);
  }
  sell.values = std::move(values);
  sell.floats.reset();
  sell.codes = std::move(codes);
}

}  // namespace

template <class T>
void encode_values(const Executor& executor, const Context& context, SellMatrix<T>& sell) {
  if (sell.floats) return encode_slots(executor, context, sell.floats->data(), sell);
  encode_slots(executor, context, sell.values.value().data(), sell);
}

template void encode_values(const Executor&, const Context&, SellMatrix<float>&);
template void encode_values(const Executor&, const Context&, SellMatrix<double>&);

}  // namespace gossamer::cpu
