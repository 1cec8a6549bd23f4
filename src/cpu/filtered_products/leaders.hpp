// The selection of the first k entries of a row.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "portable/filtered_products.hpp"

namespace gossamer::cpu {

/// Up to this k the leaders are kept in order. More are collected, and trimmed when they have doubled.
inline constexpr std::int64_t kMaxOrderedLeaders = 32;

/// Consecutive rows of the result.
template <class T, class I>
struct LeadingRows {
  I* next_length = nullptr;
  std::vector<I> columns;
  std::vector<T> values;
};

template <class T, class I>
struct RankedEntry {
  portable::Rank<T, I> rank;
  T value;
};

/// The first k entries of a row among those that it has been offered.
template <class T, class I>
class Leaders {
 public:
  explicit Leaders(std::int64_t k) : k_(k) {}

  /// No smaller value can be among them.
  T floor() const { return last_.value; }

  void offer(T value, I column) {
    const RankedEntry<T, I> entry{portable::Rank<T, I>::of(value, column), value};
    if (!entry.rank.precedes(last_.rank)) return;
    if (k_ > kMaxOrderedLeaders) {
      entries_.push_back(entry);
      if (std::ssize(entries_) >= 2 * k_) trim();
      return;
    }
    if (std::ssize(entries_) < k_) entries_.push_back(entry);
    auto place = entries_.end() - 1;
    for (; place != entries_.begin() && entry.rank.precedes(place[-1].rank); --place) *place = place[-1];
    *place = entry;
    if (std::ssize(entries_) == k_) last_ = entries_.back();
  }

  /// Appends them as a row, in the order of their columns, and starts afresh.
  void move_to(LeadingRows<T, I>& rows) {
    if (std::ssize(entries_) > k_) trim();
    std::sort(entries_.begin(), entries_.end(),
              [](const auto& x, const auto& y) { return x.rank.column < y.rank.column; });
    for (const RankedEntry<T, I>& entry : entries_) {
      rows.columns.push_back(entry.rank.column);
      rows.values.push_back(entry.value);
    }
    *rows.next_length++ = static_cast<I>(entries_.size());
    entries_.clear();
    last_ = nobody();
  }

 private:
  static RankedEntry<T, I> nobody() {
    return {portable::Rank<T, I>::after_all(), -std::numeric_limits<T>::infinity()};
  }

  void trim() {
    std::nth_element(entries_.begin(), entries_.begin() + (k_ - 1), entries_.end(),
                     [](const auto& x, const auto& y) { return x.rank.precedes(y.rank); });
    entries_.resize(k_);
    last_ = entries_.back();
  }

  std::int64_t k_;
  std::vector<RankedEntry<T, I>> entries_;
  RankedEntry<T, I> last_ = nobody();
};

}  // namespace gossamer::cpu
