#pragma once

#include <array>

#include "base/scalar.hpp"
#include "cuda/runtime/executor.hpp"

namespace gossamer::cuda {

using CacheLine = std::array<char, 128>;

/// An array of allocate_together(), whose pointer becomes null if it is empty.
template <class Element>
struct ScratchPart {
  ScratchPart(Element*& to_set, std::int64_t count)
      : pointer(to_set), lines(ceil_div(count * std::int64_t{sizeof(Element)}, sizeof(CacheLine))) {}

  CacheLine* place_at(CacheLine* start) const {
    pointer = lines > 0 ? reinterpret_cast<Element*>(start) : nullptr;
    return start + lines;
  }

  Element*& pointer;
  std::int64_t lines;
};

/// Several arrays in one allocation, because each would delay the first launch by a microsecond.
template <class... Elements>
Scratch<CacheLine> allocate_together(const Executor& executor, ScratchPart<Elements>... parts) {
  Scratch<CacheLine> scratch(executor, (... + parts.lines));
  CacheLine* next = scratch.data();
  ((next = parts.place_at(next)), ...);
  return scratch;
}

/// A stable sort of the entries by column. There is at least one entry.
template <class T, class I>
void transpose_entries(const Executor& executor, const CsrView<T, I>& a, I* offsets, I* columns, T* values);

/// A transposed operand as non-transposed CSR in scratch, for one product.
template <class T, class I>
class Transposed {
 public:
  Transposed(const Executor& executor, const SparseOperand<T, I>& a)
      : storage_(allocate_together(executor, ScratchPart{values_, a.stored.nnz},
                                   ScratchPart{columns_, a.stored.nnz}, ScratchPart{offsets_, a.rows() + 1})),
        operand_{{a.rows(), a.cols(), a.stored.nnz, offsets_, columns_, values_}, false, a.conjugated} {
    transpose_entries(executor, a.stored, offsets_, columns_, values_);
  }

  const SparseOperand<T, I>& operand() const { return operand_; }

 private:
  T* values_ = nullptr;
  I* columns_ = nullptr;
  I* offsets_ = nullptr;
  Scratch<CacheLine> storage_;
  SparseOperand<T, I> operand_;
};

}  // namespace gossamer::cuda
