// Sets that collect a row's columns in any order, and give them back distinct and ascending.
#if defined(GOSSAMER_CPU_COLUMN_SET_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GOSSAMER_CPU_COLUMN_SET_INL
#undef GOSSAMER_CPU_COLUMN_SET_INL
#else
#define GOSSAMER_CPU_COLUMN_SET_INL
#endif

#include <bit>

#include "cpu/common/column_bitmap.hpp"
#include "cpu/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

/// Writes origin + the position of each set bit, and up to three more values, since stopping exactly would
/// cost a mispredicted branch.
template <class I>
HWY_INLINE I* list_bits(std::uint64_t bits, std::int64_t origin, I* list) {
  I* const end = list + std::popcount(bits);
  do {
    for (int k = 0; k < 4; ++k, bits &= bits - 1) list[k] = static_cast<I>(origin + std::countr_zero(bits));
    list += 4;
  } while (bits != 0);
  return end;
}

/// Takes time in proportion to the columns added, whatever the width.
class BitmapSet {
 public:
  HWY_INLINE explicit BitmapSet(const ColumnBitmap& memory) : memory_(memory) {}

  HWY_INLINE void add(std::uint64_t column) { add_word(column / 64, std::uint64_t{1} << (column % 64)); }

  HWY_INLINE void add_word(std::uint64_t word, std::uint64_t bits) {
    const std::uint64_t before = memory_.words[word];
    memory_.words[word] = before | bits;
    memory_.touched[used_] = static_cast<std::int32_t>(word);
    used_ += before == 0 ? 1 : 0;
  }

  HWY_INLINE bool holds_all(std::int64_t cols) const {
    if (used_ * 64 < cols) return false;
    std::int64_t count = 0;
    for (std::int64_t word = 0; word < used_; ++word) count += std::popcount(memory_.words[word]);
    return count == cols;
  }

  /// Empties the set.
  HWY_INLINE std::int64_t take_count() {
    std::int64_t count = 0;
    for (std::int64_t k = 0; k < used_; ++k)
      count += std::popcount(std::exchange(memory_.words[memory_.touched[k]], 0));
    used_ = 0;
    return count;
  }

  /// Empties the set into `list`, adding `shift` to each column. It may write anywhere below `limit`.
  /// Returns the end of the list.
  template <class I>
  HWY_INLINE I* take_list(I* list, const I* limit, std::int64_t shift) {
    std::int32_t few[kFewWords];
    const std::int32_t* const order = used_ <= kFewWords ? rank_words(few) : sort_words(memory_, used_);
    for (std::int64_t k = 0; k < used_; ++k) {
      std::uint64_t bits = std::exchange(memory_.words[order[k]], 0);
      const std::int64_t origin = std::int64_t{order[k]} * 64 + shift;
      if (limit - list >= 64) {
        list = list_bits(bits, origin, list);
      } else {
        for (; bits != 0; bits &= bits - 1) *list++ = static_cast<I>(origin + std::countr_zero(bits));
      }
    }
    used_ = 0;
    return list;
  }

 private:
  static constexpr int kVector = kLanes<std::int32_t>;
  static constexpr int kFewWords = 2 * kVector;

  /// A word's place is the number of words below it, which vectors count without a branch.
  HWY_INLINE const std::int32_t* rank_words(std::int32_t* order) const {
    const hn::ScalableTag<std::int32_t> tag;
    const auto count = static_cast<std::size_t>(used_);
    const auto beyond = hn::Set(tag, INT32_MAX);
    const auto low = hn::IfThenElse(hn::FirstN(tag, count), hn::LoadU(tag, memory_.touched), beyond);
    const auto high = hn::IfThenElse(hn::FirstN(tag, count - std::min<std::size_t>(count, kVector)),
                                     hn::LoadU(tag, memory_.touched + kVector), beyond);
    for (std::size_t k = 0; k < count; ++k) {
      const auto word = hn::Set(tag, memory_.touched[k]);
      order[hn::CountTrue(tag, hn::Lt(low, word)) + hn::CountTrue(tag, hn::Lt(high, word))] =
          memory_.touched[k];
    }
    return order;
  }

  static HWY_NOINLINE const std::int32_t* sort_words(ColumnBitmap memory, std::int64_t count) {
    std::int32_t* const touched = memory.touched;
    std::int32_t lowest = touched[0];
    std::int32_t highest = lowest;
    for (std::int64_t k = 0; k < count; ++k) {
      lowest = std::min(lowest, touched[k]);
      highest = std::max(highest, touched[k]);
    }
    constexpr std::int64_t kScansPerComparisonSort = 32;
    if ((highest - lowest) / 64 > kScansPerComparisonSort * count) {
      std::sort(touched, touched + count);
      return touched;
    }
    for (std::int64_t k = 0; k < count; ++k) {
      const auto word = static_cast<std::uint32_t>(touched[k]);
      memory.summary[word / 64] |= std::uint64_t{1} << (word % 64);
    }
    std::int32_t* next = touched;
    for (std::int64_t group = lowest / 64; group <= highest / 64; ++group) {
      next = list_bits(std::exchange(memory.summary[group], 0), group * 64, next);
    }
    return touched;
  }

  ColumnBitmap memory_;
  std::int64_t used_ = 0;
};

/// The same for a matrix that is too wide for a bitmap. Its memory follows the number of distinct columns.
class SortingSet {
 public:
  HWY_INLINE explicit SortingSet(const ColumnBitmap& /*absent*/) {}

  HWY_INLINE void add(std::uint64_t column) {
    if (columns_.size() == 2 * distinct_ + kBatch) merge();
    columns_.push_back(column);
  }

  HWY_INLINE bool holds_all(std::int64_t cols) const { return distinct_ == static_cast<std::size_t>(cols); }

  HWY_INLINE std::int64_t take_count() {
    merge();
    columns_.clear();
    return static_cast<std::int64_t>(std::exchange(distinct_, 0));
  }

  template <class I>
  HWY_INLINE void take_list(I* list, const I* /*limit*/, std::int64_t shift) {
    merge();
    for (const std::uint64_t column : columns_) *list++ = static_cast<I>(column + shift);
    columns_.clear();
    distinct_ = 0;
  }

 private:
  static constexpr std::size_t kBatch = 1024;

  HWY_NOINLINE void merge() {
    std::sort(columns_.begin(), columns_.end());
    columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
    distinct_ = columns_.size();
  }

  std::vector<std::uint64_t> columns_;
  std::size_t distinct_ = 0;
};

/// Finds a column's place in an ascending list: by counting bits, or without a bitmap by bisection.
template <class I>
class Places {
 public:
  HWY_INLINE Places(const ColumnBitmap& memory, const I* list, std::int64_t count)
      : memory_(memory), list_(list), count_(count) {
    if (memory.words == nullptr) return;
    for (std::int64_t k = count - 1; k >= 0; --k) {
      const auto column = static_cast<std::uint64_t>(list[k]);
      memory.words[column / 64] |= std::uint64_t{1} << (column % 64);
      memory.ranks[column / 64] = static_cast<std::int32_t>(k);
    }
  }
  Places(const Places&) = delete;
  Places& operator=(const Places&) = delete;

  HWY_INLINE ~Places() {
    if (memory_.words == nullptr) return;
    for (std::int64_t k = 0; k < count_; ++k) memory_.words[static_cast<std::uint64_t>(list_[k]) / 64] = 0;
  }

  HWY_INLINE std::int64_t of(std::int64_t column) const {
    if (memory_.words == nullptr) return std::lower_bound(list_, list_ + count_, column) - list_;
    const auto bit = static_cast<std::uint64_t>(column);
    return memory_.ranks[bit / 64] +
           std::popcount(memory_.words[bit / 64] & ((std::uint64_t{1} << (bit % 64)) - 1));
  }

 private:
  ColumnBitmap memory_;
  const I* list_;
  std::int64_t count_;
};

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
