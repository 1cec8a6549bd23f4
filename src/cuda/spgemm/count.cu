// The number of entries in each output row.
#include "cuda/spgemm/any_order.cuh"
#include "cuda/spgemm/key_table.cuh"
#include "cuda/spgemm/stages.cuh"

namespace gossamer::cuda {
namespace {

constexpr int kWarps = kGroupBlockThreads / kWarpSize;

template <class I>
struct Attempt {
  /// Empty for all the rows.
  RowList<I> rows;
  RowList<I> left;
  /// A warp takes at most 2 to the power of this many rows at once.
  int max_row_bits;
  /// What a row of average products needs.
  float wanted_slots;
  /// A row may have this many products, and at least twice its slots.
  int budget;
};

/// A lane's count for each of a warp's rows, in equal fields of one word. No field can overflow, since a
/// row's table has its share of the warp's slots.
class RowCounts {
 public:
  __device__ explicit RowCounts(int warp_slots) : slots_(warp_slots) {
    shift_ = __ffs(warp_slots / kBits) - 1;
  }

  __device__ void add(int first_slot, unsigned count) {
    fields_ += std::uint64_t{count} << field_of(first_slot);
  }

  /// Called by the whole warp.
  __device__ unsigned total(int first_slot, int rows) const {
    const std::uint64_t low = __reduce_add_sync(kAllLanes, static_cast<unsigned>(fields_));
    const std::uint64_t high = __reduce_add_sync(kAllLanes, static_cast<unsigned>(fields_ >> kWordBits));
    return static_cast<unsigned>((high << kWordBits | low) >> field_of(first_slot) &
                                 ~std::uint64_t{0} >> (kBits - kBits / rows));
  }

 private:
  static constexpr int kBits = 64;

  __device__ int field_of(int first_slot) const { return (first_slot & (slots_ - 1)) >> shift_; }

  int slots_;
  int shift_;
  std::uint64_t fields_ = 0;
};

/// With kMasks, half of the warp's slots hold words, and the others their bits.
template <bool kMasks, class I>
__device__ __forceinline__ void count_rows(const OutputRows<I>& job, const InputAnalysis<I>& analysis,
                                           const Attempt<I>& attempt, float wanted_slots,
                                           LaidColumns<I>* batch, I* counts) {
  const int warp_slots = kCountSlots / (kMasks ? 2 : 1);
  // The counts of eight tables of masks would not fit their fields.
  int row_bits = min(attempt.max_row_bits, kMasks ? 2 : 3);
  while (row_bits > 0 && static_cast<float>(warp_slots >> row_bits) < wanted_slots) --row_bits;
  const WholeWarp group(row_bits);
  const int slots = warp_slots >> row_bits;
  // The keys of all the warps come first, and then their bits.
  const int first_of_warp = uniform_warp_id() * warp_slots;
  const int first_slot = first_of_warp + group.own_row() * slots;
  auto* const bits = reinterpret_cast<unsigned*>(shared_memory<I>() + warps_in_block() * warp_slots);
  const AnyOrderWalk<I, kMasks, WholeWarp> walk{job, analysis, group, batch};

  const I* const listed = attempt.rows.rows;
  const std::int64_t count = listed != nullptr ? static_cast<std::int64_t>(*attempt.rows.size) : job.rows;
  for (std::int64_t k = (warp_in_grid() << row_bits) + group.own_row(); group.any(k < count);
       k += std::int64_t{warps_in_grid()} << row_bits) {
    const I row = k >= count ? 0 : listed != nullptr ? listed[k] : static_cast<I>(k);
    __syncwarp();
    fill_shared(shared_memory<I>() + first_of_warp, warp_slots * static_cast<int>(sizeof(I)), -1, lane_id(),
                kWarpSize);
    if (kMasks)
      fill_shared(bits + first_of_warp, warp_slots * static_cast<int>(sizeof(unsigned)), 0, lane_id(),
                  kWarpSize);
    RowCounts found(warp_slots);
    bool fits = k < count;
    unsigned full_rows = 0;
    walk(fits, row, first_slot, {max(attempt.budget, 2 * slots), slots / 4 * 3},
         [&]<int kCount>(Columns<I, kCount> columns) {
           const auto row_of = [&](int u) {
             return (columns.first_slots[u] - first_of_warp) >> (__ffs(slots) - 1);
           };
           if (full_rows != 0) {
#pragma unroll
             for (int u = 0; u < kCount; ++u) columns.exist[u] &= (full_rows >> row_of(u) & 1) == 0;
           }
           typename KeyTable<I>::Probe probes[kCount];
           insert_keys(columns.exist, columns.keys, columns.first_slots, slots, kMaxCountProbes, probes);
           bool placed = true;
#pragma unroll
           for (int u = 0; u < kCount; ++u) {
             placed &= KeyTable<I>::has_placed(columns.keys[u], probes[u]);
             if constexpr (!kMasks) {
               found.add(columns.first_slots[u],
                         columns.exist[u] && probes[u].found == KeyTable<I>::kEmpty ? 1 : 0);
             } else if (columns.exist[u]) {
               found.add(columns.first_slots[u],
                         __popc(columns.bits[u] & ~atomicOr(bits + probes[u].slot, columns.bits[u])));
             }
           }
           if (!group.any(!placed)) return;
#pragma unroll
           for (int u = 0; u < kCount; ++u) {
             if (!KeyTable<I>::has_placed(columns.keys[u], probes[u])) full_rows |= 1U << row_of(u);
           }
           full_rows = __reduce_or_sync(kAllLanes, full_rows);
           fits = (full_rows >> group.own_row() & 1) == 0 && fits;
         });
    const unsigned total = found.total(first_slot, group.rows());
    const bool reports = k < count && group.member() == 0;
    if (reports) counts[row] = static_cast<I>(total);
    attempt.left.append_if(reports && !fits, row);
  }
}

template <class I>
__global__ void __launch_bounds__(kGroupBlockThreads,
                                  resident_blocks(sizeof(I) == 4 ? 10 : 6, kGroupBlockThreads))
    count_by_warps(const __grid_constant__ OutputRows<I> job, InputAnalysis<I> analysis,
                   const __grid_constant__ Attempt<I> attempt, I* counts) {
  __shared__ LaidColumns<I> batches[kWarps][kWarpSize];
  await_previous_kernel();
  float wanted_slots = attempt.wanted_slots;
  if (analysis.rows != nullptr) {
    const InputTotals totals = *analysis.totals;
    const std::int64_t nnz = job.terms[0].matrix.nnz;
    const auto share = [&](unsigned long long part) {
      return static_cast<float>(part) / static_cast<float>(nnz);
    };
    wanted_slots *= 1 - share(totals.repeated_entries);
    if (analysis.masks != nullptr && totals.masks_pay(nnz))
      return count_rows<true>(job, analysis, attempt, wanted_slots * share(totals.masks), batches[warp_id()],
                              counts);
    if (!totals.has_runs(nnz)) analysis = {};
  }
  count_rows<false>(job, analysis, attempt, wanted_slots, batches[warp_id()], counts);
}

template <class I>
__global__ void __launch_bounds__(kMaxGroupThreads, resident_blocks(sizeof(I) == 4 ? 3 : 2, kMaxGroupThreads))
    count_by_blocks(const __grid_constant__ OutputRows<I> job, InputAnalysis<I> analysis, RowList<I> rows,
                    int quads, I* counts) {
  __shared__ int total;
  uint4* const bitmap = shared_memory<uint4>();
  auto* const batch = reinterpret_cast<LaidColumns<I>*>(bitmap + quads);
  for (int k = threadIdx.x; k < quads; k += blockDim.x) bitmap[k] = {};
  rows.await();
  rows.deal_to_blocks(0, [&](I row) {
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    for_each_mask(job, analysis, row, batch, [](I word, unsigned bits) {
      atomicOr(shared_memory<unsigned>() + static_cast<int>(word), bits);
    });
    __syncthreads();
    int found = 0;
    for (int k = threadIdx.x; k < quads; k += blockDim.x) {
      const uint4 words = bitmap[k];
      if ((words.x | words.y | words.z | words.w) == 0) continue;
      found += __popc(words.x) + __popc(words.y) + __popc(words.z) + __popc(words.w);
      bitmap[k] = {};
    }
    found = __reduce_add_sync(kAllLanes, found);
    if (lane_id() == 0) atomicAdd(&total, found);
    __syncthreads();
    if (threadIdx.x == 0) counts[row] = total;
  });
}

template <class I>
__global__ void __launch_bounds__(kBlockThreads, resident_blocks(sizeof(I) == 4 ? 6 : 3))
    count_by_hashing_blocks(const __grid_constant__ OutputRows<I> job, InputAnalysis<I> analysis,
                            RowList<I> rows, I* counts, RowList<I> left) {
  __shared__ LaidColumns<I> batch[kBlockThreads];
  __shared__ int is_full;
  const AnyOrderWalk<I, false, WholeBlock> walk{job, analysis, {}, batch};
  rows.await();
  rows.deal_to_blocks(0, [&](I row) {
    fill_shared(shared_memory(), kLargeCountSlots * static_cast<int>(sizeof(I)), -1, threadIdx.x, blockDim.x);
    if (threadIdx.x == 0) is_full = 0;
    int found = 0;
    bool active = true;
    walk(active, row, 0, {}, [&]<int kCount>(const Columns<I, kCount>& columns) {
      if (WholeWarp::any(lane_id() == 0 && atomicOr(&is_full, 0) != 0)) return;
      typename KeyTable<I>::Probe probes[kCount];
      const int first_slots[kCount]{};
      insert_keys(columns.exist, columns.keys, first_slots, kLargeCountSlots, kMaxCountProbes, probes);
#pragma unroll
      for (int u = 0; u < kCount; ++u) {
        if (!KeyTable<I>::has_placed(columns.keys[u], probes[u])) atomicOr(&is_full, 1);
        found += columns.exist[u] && probes[u].found == KeyTable<I>::kEmpty ? 1 : 0;
      }
    });
    found = __reduce_add_sync(kAllLanes, share_among_warps(__reduce_add_sync(kAllLanes, found), 0));
    if (threadIdx.x == 0) counts[row] = found;
    left.append_if(threadIdx.x == 0 && is_full != 0, row);
  });
}

}  // namespace

template <class I>
void count_in_large_tables(const Executor& executor, const OutputRows<I>& job,
                           const InputAnalysis<I>& analysis, const RowList<I>& rows, I* counts,
                           const RowList<I>& left) {
  launch_resident(
      executor, count_by_hashing_blocks<I>,
      {.blocks = rows.capacity, .shared_bytes = kLargeCountSlots * sizeof(I), .dependent_launch = true}, job,
      analysis, rows, counts, left);
}

template <class I>
void count_in_tables(const Executor& executor, const OutputRows<I>& job, const InputAnalysis<I>& analysis,
                     const RowList<I>& rows, I* counts, const RowList<I>& left) {
  const auto ratio = [](std::int64_t x, std::int64_t y) {
    return static_cast<float>(x) / static_cast<float>(y);
  };
  float products = 0;
  for (int t = 0; t < job.term_count; ++t) {
    const Term<I>& term = job.terms[t];
    products += ratio(term.input_row_count(), job.rows) * ratio(term.matrix.nnz, term.matrix.rows);
  }
  const int sm_count = executor.properties().sm_count;
  // Few rows need whole warps to fill the GPU.
  int min_lanes = rows.rows != nullptr ? kMinLanesOfUnmergedRows : kMinGroupLanes;
  while (min_lanes < kWarpSize && job.rows * min_lanes < std::int64_t{sm_count} * 2048) min_lanes *= 2;
  const Attempt<I> attempt{
      rows, left, __builtin_ctz(kWarpSize / min_lanes),
      std::min(products * kSlotsPerProduct, 2 * static_cast<float>(job.cols)),
      static_cast<int>(std::min<std::int64_t>(job.cols / kColumnsPerProduct, kMaxProductsOfOneWarp))};
  const int warp_bytes = kCountSlots * static_cast<int>(sizeof(I));
  const int warps = std::clamp(kGroupBlockBytes / warp_bytes, 1, kWarps);
  const std::int64_t tasks = rows.rows != nullptr ? rows.capacity : job.rows;
  launch(executor, count_by_warps<I>,
         {.blocks = std::min<std::int64_t>(ceil_div(tasks, warps), kCountBlocksPerSm * sm_count),
          .threads = warps * kWarpSize,
          .shared_bytes = static_cast<std::size_t>(warps * warp_bytes),
          .dependent_launch = true},
         job, analysis, attempt, counts);
}

template <class I>
void count_in_bitmaps(const Executor& executor, const OutputRows<I>& job, const InputAnalysis<I>& analysis,
                      const RowList<I>& rows, I* counts) {
  const auto quads = static_cast<int>(ceil_div(job.cols, 4 * kWordBits));
  // Smaller blocks keep more rows in flight, if there are the rows and the memory for that.
  const bool small =
      job.cols <= kMaxColumnsOfOneAttempt && rows.capacity >= 8 * executor.properties().sm_count;
  const int threads = small ? kMinBitmapThreads : kMaxGroupThreads;
  launch_resident(executor, count_by_blocks<I>,
                  {.blocks = rows.capacity,
                   .threads = threads,
                   .shared_bytes = quads * sizeof(uint4) + threads * sizeof(LaidColumns<I>),
                   .dependent_launch = true},
                  job, analysis, rows, quads, counts);
}

#define INSTANTIATE(I)                                                                                \
  template void count_in_tables(const Executor&, const OutputRows<I>&, const InputAnalysis<I>&,       \
                                const RowList<I>&, I*, const RowList<I>&);                            \
  template void count_in_large_tables(const Executor&, const OutputRows<I>&, const InputAnalysis<I>&, \
                                      const RowList<I>&, I*, const RowList<I>&);                      \
  template void count_in_bitmaps(const Executor&, const OutputRows<I>&, const InputAnalysis<I>&,      \
                                 const RowList<I>&, I*);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
