// A pass of the entry-split kernel: a block's thread groups take equal chunks of some rows' entries, wherever
// the rows begin. The sums meet in shared memory, and go from there to C in whichever layout it has.
#pragma once

#include "cuda/spmm/arguments.cuh"
#include "cuda/spmm/group_sums.cuh"

namespace gossamer::cuda {

template <class V, class I, GroupPanel kPanel>
class SplitPass {
 public:
  using Lane = GroupFragment<V, kPanel>;

  static constexpr int kLanes = lanes_for(kPanel);
  static constexpr int kBlocksPerSm =
      kPanel == GroupPanel::wide ? kWideSplitBlocksPerSm : kNarrowSplitBlocksPerSm;
  static constexpr int kThreads = group_threads(kPanel, false, kIsLean<V, I>) / kBlocksPerSm;
  static constexpr int kGroups = kThreads / kLanes;

  /// Dynamic shared memory holds the entries of a round, a partial sum for each group, and the sums of the
  /// rows.
  static constexpr int shared_bytes(int rows) {
    return sizeof(Shared) + (kGroups + rows) * kPitch * kVectorBytes;
  }

  /// The first and last rows may have other entries too. `offsets` is shared memory for rows + 1.
  __device__ SplitPass(const RowProduct<V, I>& p, int panel, I first_row, int rows, I first_entry,
                       int entries, int* offsets)
      : p_(p),
        first_column_(panel * kLanes * Lane::kSize),
        first_row_(first_row),
        rows_(rows),
        first_entry_(first_entry),
        entries_(entries),
        offsets_(offsets) {}

  /// The whole block takes part.
  __device__ void sum_chunks() const {
    Shared& shared = *shared_memory<Shared>();
    const int member = lane_id() % kLanes;
    const int group_index = threadIdx.x / kLanes;
    int entry = group_index * chunk();
    const int end = min(entry + chunk(), entries_);
    HeldEntry<V, I> ahead{};
    const auto fetch = [&](int first) {
      if (first + member < end) ahead.load(p_.a, first_entry_ + first + member);
    };
    fetch(entry);
    load_offsets();

    const bool has_entries = entry < end;
    int row = has_entries ? lower_bound(offsets_, 1, rows_, entry + 1) - 1 : 0;
    int row_end = has_entries ? offsets_[row + 1] : INT32_MAX;
    const Lane fragment(p_.b, p_.width, first_column_, member, kLanes);
    GroupSums<Lane> group{};
    Values& sums = group.sums[0];
    const auto add_batch = [&](int batch) {
      if (__all_sync(kAllLanes, entry + kGroupLoads <= min(row_end, end)))
        return group.add_batch(shared, batch, kGroupLoads, group.loaded[0]);
      const Batch<V> values = shared.values(batch);
#pragma unroll
      for (int k = 0; k < kGroupLoads; ++k) {
        if (entry + k >= end) continue;
        if (entry + k >= row_end) {
          put(kGroups + row, member, sums);
          sums = {};
          do {
            row_end = offsets_[++row + 1];
          } while (row_end <= entry + k);
        }
        sums.add(values.elements[k], group.loaded[0][k]);
      }
    };
#pragma unroll 1
    while (__any_sync(kAllLanes, entry < end)) {
      shared.put(ahead, p_.a.conjugated);
#pragma unroll
      for (int k = 0; k < kLanes / kGroupLoads; ++k, entry += kGroupLoads) {
        if (k > 0 && !__any_sync(kAllLanes, entry < end)) break;
        group.load(fragment, shared.columns(first_batch(kLanes) + k), end - entry);
        if (k == 0) fetch(entry + kLanes);
        add_batch(first_batch(kLanes) + k);
      }
    }
    if (has_entries) put(row_end <= end ? kGroups + row : group_index, member, sums);
    __syncthreads();
  }

  /// Adds each row's partial sums in order. Row `partial_row`, if the pass has it, goes to `carry_out` and
  /// not to C.
  __device__ void write(I partial_row, V* carry_out) const {
    const Epilogue<V> epilogue = p_.scaling.get();
    const bool down_columns = p_.c.column_stride != 1;
    const unsigned length = chunk();
#pragma unroll 1
    for (unsigned item = threadIdx.x; item < ceil_div(rows_, kWarpSize) * kWarpSize * kLanes;
         item += kThreads) {
      const int row = down_columns ? item / (kLanes * kWarpSize) * kWarpSize + lane_id() : item / kLanes;
      const int member = (down_columns ? item / kWarpSize : item) % kLanes;
      if (row >= rows_) continue;
      const unsigned begin = offsets_[row];
      const unsigned end = offsets_[row + 1];
      Values sums{};
      if (begin < end) {
        sums = get(kGroups + row, member);
#pragma unroll 1
        for (unsigned group = begin / length; (group + 1) * length < end; ++group) sums += get(group, member);
      }
      const Lane fragment(p_.b, p_.width, first_column_, member, kLanes);
      if (first_row_ + row == partial_row) {
        fragment.copy(sums, carry_out, 1);
      } else {
        fragment.store(sums, epilogue, p_.c, p_.c_has_vector_rows, first_row_ + row);
      }
    }
  }

 private:
  using Values = typename Lane::Values;
  using Shared = SharedEntries<V, I, kThreads>;

  /// In vectors. The padding keeps lanes that go down a column in different banks.
  static constexpr int kPitch = Lane::kLoads * kLanes + 1;

  __device__ int chunk() const {
    return ceil_div(entries_, kGroups * kGroupLoads) * kGroupLoads;
  }

  /// They count from the first entry. The barrier also keeps the last pass's sums until they are written.
  __device__ void load_offsets() const {
#pragma unroll 1
    for (int row = threadIdx.x; row <= rows_; row += kThreads) {
      const I offset = load_constant(p_.row_offsets + first_row_ + row) - p_.a.base - first_entry_;
      offsets_[row] = static_cast<int>(min(max(offset, I{0}), I{entries_}));
    }
    __syncthreads();
  }

  __device__ static uint4* vectors_of(int sum, int member) {
    return shared_memory<uint4>() + sizeof(Shared) / kVectorBytes + sum * kPitch + member;
  }

  __device__ static void put(int sum, int member, const Values& sums) {
    uint4 vectors[Lane::kLoads];
    memcpy(vectors, &sums, sizeof(sums));
#pragma unroll
    for (int k = 0; k < Lane::kLoads; ++k) vectors_of(sum, member)[k * kLanes] = vectors[k];
  }

  __device__ static Values get(int sum, int member) {
    uint4 vectors[Lane::kLoads];
#pragma unroll
    for (int k = 0; k < Lane::kLoads; ++k) vectors[k] = vectors_of(sum, member)[k * kLanes];
    Values sums;
    memcpy(&sums, vectors, sizeof(sums));
    return sums;
  }

  const RowProduct<V, I>& p_;
  int first_column_;
  I first_row_;
  int rows_;
  I first_entry_;
  int entries_;
  int* offsets_;
};

}  // namespace gossamer::cuda
