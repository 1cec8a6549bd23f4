#include "cpu/filtered_products/row_blocks.hpp"

#include <memory>

#include "base/type_lists.hpp"
#include "cpu/common/row_partition.hpp"
#include "cpu/runtime/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/filtered_products/row_blocks.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/column_set-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

/// The sums and the factors each stay in L2.
constexpr std::int64_t kMaxVectors = 1 << 14;
/// A term of a whole vector costs about as much as this many of one row.
constexpr double kCostOfVectorTerm = 2.5;
/// So many rows of B with the same columns are added in one pass, as for the unknowns at a node of a mesh.
constexpr int kMaxEqualInputs = 3;
constexpr std::int64_t kMinPolledEntries = 1024;
/// With more groups, fewer cells pass the floor without being among the leaders.
constexpr std::int64_t kGroupsPerLeader = 4;

template <class T, class I>
class RowBlock {
 public:
  HWY_INLINE explicit RowBlock(const RowBlockJob<T, I>& job)
      : a_(job.a), b_(job.b), k_(job.k), rows_(job.rows), scratch_(job.scratch) {}

  HWY_INLINE bool offer_cells() {
    if (!unite_rows()) return false;
    transpose_factors();
    const bool fits = add_terms();
    if (fits) offer_from(find_floor());
    for (std::int64_t place = 1; place <= used_; ++place) scratch_.places[scratch_.columns[place]] = 0;
    std::fill_n(aligned(scratch_.sums), used_ > 0 ? (used_ + 1) * kHeight : 0, portable::no_terms<T>());
    return fits;
  }

 private:
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::int64_t kHeight = kLanes<T>;

  HWY_INLINE std::int64_t length_in_b(I inner) const { return entries_of(b_, inner).size(); }

  /// Lists the columns of the rows in order, and says whether going on will pay.
  HWY_NOINLINE bool unite_rows() {
    const Range entries = entries_of(a_, rows_);
    if (entries.size() == 0 || entries.size() > kMaxVectors * kHeight) return false;
    const I* const columns = a_.column_indices;
    for (std::int64_t row = rows_.begin; row < rows_.end; ++row) {
      const Range own = entries_of(a_, row);
      int descents = 0;
      for (std::int64_t k = own.begin + 1; k < own.end; ++k) descents |= columns[k] <= columns[k - 1] ? 1 : 0;
      if (descents != 0) return false;
    }
    BitmapSet set(scratch_.bitmap);
    std::int64_t terms = 0;
    for (std::int64_t k = entries.begin; k < entries.end; ++k) {
      set.add(columns[k]);
      terms += length_in_b(columns[k]);
    }
    std::vector<I>& inner = scratch_.inner;
    inner.resize(std::max<std::size_t>(inner.size(), entries.size()));
    inputs_ = set.take_list(inner.data(), inner.data() + inner.size(), 0) - inner.data();
    std::int64_t vector_terms = 0;
    for (std::int64_t input = 0; input < inputs_; ++input) vector_terms += length_in_b(inner[input]);
    return inputs_ <= kMaxVectors &&
           kCostOfVectorTerm * static_cast<double>(vector_terms) < static_cast<double>(terms);
  }

  HWY_NOINLINE void transpose_factors() {
    scratch_.factors.assign(inputs_ * kHeight, T(0));
    scratch_.present.assign(inputs_ + 1, 0);  // A mask is loaded from eight bytes.
    T* const factors = scratch_.factors.data();
    std::uint32_t* const present = scratch_.present.data();
    const Places<I> places(scratch_.bitmap, scratch_.inner.data(), inputs_);
    for (std::int64_t lane = 0; lane < rows_.size(); ++lane) {
      const Range entries = entries_of(a_, rows_.begin + lane);
      for (std::int64_t k = entries.begin; k < entries.end; ++k) {
        const std::int64_t input = places.of(a_.column_indices[k]);
        factors[input * kHeight + lane] = a_.values[k];
        present[input] |= 1U << lane;
      }
    }
  }

  /// Returns false if the sums take too many vectors.
  HWY_NOINLINE bool add_terms() {
    scratch_.places.resize(b_.cols);
    const I* const inner = scratch_.inner.data();
    for (std::int64_t input = 0; input < inputs_;) {
      const Range entries = entries_of(b_, inner[input]);
      if (entries.size() >= kMinPolledEntries) detail::poll_interrupt();
      if (!reserve(std::min(used_ + entries.size(), b_.cols))) return false;
      int equal = 1;
      while (equal < kMaxEqualInputs && input + equal < inputs_ &&
             have_equal_columns(b_, entries, entries_of(b_, inner[input + equal])))
        ++equal;
      equal == 1 ? add_inputs<1>(input) : equal == 2 ? add_inputs<2>(input) : add_inputs<3>(input);
      input += equal;
    }
    return true;
  }

  /// Vectors that are not in use have no terms.
  HWY_INLINE bool reserve(std::int64_t vectors) {
    if (vectors > kMaxVectors) return false;
    // There is no place 0, and one vector more leaves space for aligning them.
    if (std::ssize(scratch_.columns) < vectors + 2) {
      std::vector<T> sums((2 * vectors + 2) * kHeight, portable::no_terms<T>());
      if (used_ > 0) std::copy_n(aligned(scratch_.sums), (used_ + 1) * kHeight, aligned(sums));
      scratch_.sums = std::move(sums);
      scratch_.columns.resize(2 * vectors + 2);
    }
    return true;
  }

  static HWY_INLINE T* aligned(std::vector<T>& sums) {
    void* first = sums.data();
    std::size_t bytes = sums.size() * sizeof(T);
    return static_cast<T*>(std::align(sizeof(Vector), sizeof(Vector), first, bytes));
  }

  static HWY_INLINE auto mask_of(const std::uint32_t* bits) {
    return hn::LoadMaskBits(Tag(), reinterpret_cast<const std::uint8_t*>(bits));
  }

  template <int Count>
  HWY_INLINE void add_inputs(std::int64_t first) {
    const Tag tag;
    Vector factors[Count];
    hn::Mask<Tag> present[Count];
    const T* values[Count];
    auto any = mask_of(&scratch_.present[first]);
    for (int k = 0; k < Count; ++k) {
      factors[k] = hn::LoadU(tag, &scratch_.factors[(first + k) * kHeight]);
      present[k] = mask_of(&scratch_.present[first + k]);
      any = hn::Or(any, present[k]);
      values[k] = b_.values + b_.row_offsets[scratch_.inner[first + k]];
    }
    const Range entries = entries_of(b_, scratch_.inner[first]);
    const I* const columns = b_.column_indices + entries.begin;
    std::uint16_t* const places = scratch_.places.data();
    I* const listed = scratch_.columns.data();
    T* const sums = aligned(scratch_.sums);
    std::int64_t used = used_;
    for (std::int64_t j = 0; j < entries.size(); ++j) {
      const I column = columns[j];
      std::int64_t place = places[column];
      if (place == 0) {
        place = ++used;
        places[column] = static_cast<std::uint16_t>(place);
        listed[place] = column;
      }
      Vector sum = hn::Load(tag, sums + place * kHeight);
      sum = hn::IfThenElse(any, hn::Add(sum, hn::Zero(tag)), sum);  // From now on it is not -0.
      for (int k = 0; k < Count; ++k)
        sum = hn::IfThenElse(present[k], hn::Add(sum, hn::Mul(factors[k], hn::Set(tag, values[k][j]))), sum);
      hn::Store(sum, tag, sums + place * kHeight);
    }
    used_ = used;
  }

  static HWY_INLINE auto has_terms(Vector sums) {
    const hn::RebindToSigned<Tag> bits;
    const auto empty = hn::Set(bits, portable::bits_of(portable::no_terms<T>()));
    return hn::RebindMask(Tag(), hn::Ne(hn::BitCast(bits, sums), empty));
  }

  /// No leader is below the k-th greatest of the maxima of some groups of cells.
  HWY_NOINLINE Vector find_floor() {
    const Tag tag;
    const Vector lowest = hn::Set(tag, -std::numeric_limits<T>::infinity());
    if (k_ > kMaxOrderedLeaders) return lowest;
    const T* const sums = aligned(scratch_.sums);
    Vector greatest[kMaxOrderedLeaders];
    for (std::int64_t rank = 0; rank < k_; ++rank) greatest[rank] = lowest;
    const std::int64_t groups = std::min(kGroupsPerLeader * k_, used_);
    for (std::int64_t group = 1; group <= groups; ++group) {
      Vector best = lowest;
      for (std::int64_t place = group; place <= used_; place += groups) {
        const Vector sum = hn::Load(tag, sums + place * kHeight);
        best = hn::IfThenElse(hn::And(has_terms(sum), hn::Gt(sum, best)), sum, best);
      }
      for (std::int64_t rank = 0; rank < k_; ++rank) {
        const Vector before = greatest[rank];
        greatest[rank] = hn::Max(before, best);
        best = hn::Min(before, best);
      }
    }
    return greatest[k_ - 1];
  }

  HWY_NOINLINE void offer_from(Vector floor) {
    const Tag tag;
    const T* const all_sums = aligned(scratch_.sums);
    while (std::ssize(scratch_.leaders) < kHeight) scratch_.leaders.emplace_back(k_);
    for (std::int64_t place = 1; place <= used_; ++place) {
      const T* const sums = all_sums + place * kHeight;
      const Vector sum = hn::Load(tag, sums);
      std::uint64_t lanes = 0;
      hn::StoreMaskBits(tag, hn::AndNot(hn::Lt(sum, floor), has_terms(sum)),
                        reinterpret_cast<std::uint8_t*>(&lanes));
      for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        scratch_.leaders[lane].offer(sums[lane], scratch_.columns[place]);
      }
    }
  }

  CsrView<T, I> a_;
  CsrView<T, I> b_;
  std::int64_t k_;
  Range rows_;
  RowBlockScratch<T, I>& scratch_;
  std::int64_t inputs_ = 0;  ///< rows of B
  std::int64_t used_ = 0;    ///< vectors of sums
};

using AnyRowBlockJob =
    std::variant<const RowBlockJob<float, std::int32_t>*, const RowBlockJob<float, std::int64_t>*,
                 const RowBlockJob<double, std::int32_t>*, const RowBlockJob<double, std::int64_t>*>;

template <class T, class I>
bool offer_block(const RowBlockJob<T, I>& job) {
  return RowBlock<T, I>(job).offer_cells();
}

bool offer_any_block(AnyRowBlockJob job) {
  return std::visit([](const auto* typed) { return offer_block(*typed); }, job);
}

int lanes_of_size(std::size_t size) {
  return size == sizeof(float) ? kLanes<float> : kLanes<double>;
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {
namespace {

HWY_EXPORT(offer_any_block);
HWY_EXPORT(lanes_of_size);

}  // namespace

template <class T, class I>
RowBlocks<T, I>::RowBlocks(const Executor& executor, int threads, const CsrView<T, I>& a,
                           const CsrView<T, I>& b, std::int64_t k)
    : a_(a),
      b_(b),
      k_(k),
      height_(HWY_DYNAMIC_DISPATCH(lanes_of_size)(sizeof(T))),
      bitmaps_(executor, threads, a.cols, scratch_per_thread(a.nnz + b.nnz, threads)),
      scratch_(threads) {}

template <class T, class I>
bool RowBlocks<T, I>::try_append(int thread, Range rows, LeadingRows<T, I>& result) {
  if (!bitmaps_.exist()) return false;
  RowBlockScratch<T, I>& scratch = scratch_[thread];
  scratch.bitmap = bitmaps_.of(thread);
  const RowBlockJob<T, I> job{a_, b_, k_, rows, scratch};
  if (!HWY_DYNAMIC_DISPATCH(offer_any_block)(&job)) return false;
  for (std::int64_t lane = 0; lane < rows.size(); ++lane) scratch.leaders[lane].move_to(result);
  return true;
}

#define INSTANTIATE(T, I) template class RowBlocks<T, I>;
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
#endif
