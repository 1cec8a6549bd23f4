// The top-k product of a block of consecutive rows, one in each lane of a vector. A row of B that several of
// them select is read once.
#pragma once

#include "cpu/common/column_bitmap.hpp"
#include "cpu/filtered_products/leaders.hpp"
#include "gossamer/views.hpp"

namespace gossamer::cpu {

/// One thread's memory.
template <class T, class I>
struct RowBlockScratch {
  ColumnBitmap bitmap;  ///< of A's columns
  /// For each column of B, which vector of `sums` it has, counted from 1. All are 0 between blocks.
  std::vector<std::uint16_t> places;
  std::vector<I> columns;  ///< the inverse of that
  std::vector<T> sums;
  // The columns that the block has in A, and for each a vector of values and a bit for each row that has one.
  std::vector<I> inner;
  std::vector<T> factors;
  std::vector<std::uint32_t> present;
  std::vector<Leaders<T, I>> leaders;
};

template <class T, class I>
class RowBlocks {
 public:
  RowBlocks(const Executor& executor, int threads, const CsrView<T, I>& a, const CsrView<T, I>& b,
            std::int64_t k);

  std::int64_t height() const { return height_; }

  /// Returns false, with nothing appended, if the rows are unsorted, share too few columns, or have too many.
  bool try_append(int thread, Range rows, LeadingRows<T, I>& result);

 private:
  CsrView<T, I> a_;
  CsrView<T, I> b_;
  std::int64_t k_;
  std::int64_t height_;
  ColumnBitmaps bitmaps_;
  std::vector<RowBlockScratch<T, I>> scratch_;
};

template <class T, class I>
struct RowBlockJob {
  CsrView<T, I> a;
  CsrView<T, I> b;
  std::int64_t k;
  Range rows;
  RowBlockScratch<T, I>& scratch;
};

}  // namespace gossamer::cpu
