// Elects pivots that can be eliminated at once, since none has an entry in another's column (Davis and Yew,
// 1990). Each row nominates an entry, and the lower key wins a conflict. Timing decides nothing.
#pragma once

#include "portable/lu/tuning.hpp"
#include "portable/row.hpp"
#include "portable/solve/arithmetic.hpp"

namespace gossamer::portable {

GOSSAMER_PORTABLE inline void count_atomically(int& count) {
#ifdef __CUDA_ARCH__
  atomicAdd(&count, 1);
#else
  std::atomic_ref(count).fetch_add(1, std::memory_order_relaxed);
#endif
}

struct CountColumns {
  const int* columns;
  int* counts;

  GOSSAMER_PORTABLE void operator()(std::int64_t entry) const { count_atomically(counts[columns[entry]]); }
};

/// The default loses to any with a positive merit.
struct Candidate {
  double merit;
  int place;
};

struct Better {
  GOSSAMER_PORTABLE Candidate operator()(Candidate a, Candidate b) const {
    return a.merit > b.merit || (a.merit == b.merit && a.place < b.place) ? a : b;
  }
};

enum class RowFate : int { undecided, kept, pivot, dependent };

struct Election {
  static constexpr int kPassShift = 60;

  const int* columns;
  // By row
  /// The column of its diagonal entry, or -1.
  const int* diagonals;
  RowFate* fates;
  int* nominees;
  /// Markowitz's bound on the fill, and then a scrambled row number, which lets many rows of a grid win.
  std::int64_t* keys;
  // By column
  const int* counts;
  /// The lowest key among the rows that nominate it, and among those that have an entry in it.
  PivotWord* claims;
  PivotWord* touches;
  /// How many elected rows have an entry in it.
  int* uses;
  /// -1 unless it is a pivot's.
  int* pivot_rows;

  /// The keys of a pass are below those of the passes before it.
  GOSSAMER_PORTABLE std::int64_t key_of(int row, int pass) const {
    return keys[row] + (std::int64_t{lu_tuning::kElections - pass} << kPassShift);
  }
};

/// The entry in the shortest column, among a row's large ones that `may_take` allows, or -1. It favours the
/// diagonal, which keeps a symmetric pattern symmetric. `own` is the number of the row that has these sizes.
template <class Group, class Size, class Allowed>
GOSSAMER_IN_GROUP int choose_pivot(const Row<Group>& row, const Election& state, int own, const Size& size_of,
                                   const Allowed& may_take) {
  const auto largest = row.template reduce<double>(size_of, Greater{});
  const auto candidate = [&](int entry) {
    const int column = state.columns[entry];
    const double share = size_of(entry) / largest;
    const double cost = state.counts[column] * (column == state.diagonals[own] ? 1.0 : 2.0) - share / 2;
    return Candidate{share >= lu_tuning::kPivotThreshold && may_take(column) ? 1 / cost : 0, entry};
  };
  const auto best = row.template reduce<Candidate>(candidate, Better{});
  return largest > lu_tuning::kNegligible && best.merit > 0 ? best.place : -1;
}

template <class W>
struct NominatePivot {
  Election state;
  Elements<const W> values;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const int nominee = choose_pivot(
        row, state, row.index, [&](int entry) { return rough_modulus(values[entry]); },
        [](int /*column*/) { return true; });
    if (!row.leads()) return;
    state.fates[row.index] = nominee >= 0 ? RowFate::undecided : RowFate::dependent;
    if (nominee < 0) return;
    state.nominees[row.index] = nominee;
    const double fill = (row.end - row.begin - 1.0) * (state.counts[state.columns[nominee]] - 1.0);
    const auto bounded = static_cast<std::int64_t>(std::fmin(fill, 0x1p28 - 1));
    state.keys[row.index] = (bounded << 32) + priority_of(row.index);
  }
};

/// A row that conflicts with a pivot withdraws, and the others enter their keys.
struct ClaimPivot {
  Election state;
  int pass;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    if (state.fates[row.index] != RowFate::undecided) return;
    const int own = state.columns[state.nominees[row.index]];
    const auto is_taken = [&](int entry) { return state.pivot_rows[state.columns[entry]] >= 0 ? 1 : 0; };
    if (pass > 0 && (row.template reduce<int>(is_taken, Greater{}) != 0 || state.uses[own] > 0)) {
      if (row.leads()) state.fates[row.index] = RowFate::kept;
      return;
    }
    const std::int64_t key = state.key_of(row.index, pass);
    row.for_each([&](int entry) { report_pivot(state.touches + state.columns[entry], key); });
    if (row.leads()) report_pivot(state.claims + own, key);
  }
};

struct ElectPivot {
  Election state;
  int pass;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    if (state.fates[row.index] != RowFate::undecided) return;
    const int own = state.columns[state.nominees[row.index]];
    const auto key = static_cast<PivotWord>(state.key_of(row.index, pass));
    const auto loses = [&](int entry) { return state.claims[state.columns[entry]] < key ? 1 : 0; };
    if (state.touches[own] < key || row.template reduce<int>(loses, Greater{}) != 0) return;
    row.for_each([&](int entry) { count_atomically(state.uses[state.columns[entry]]); });
    if (!row.leads()) return;
    state.fates[row.index] = RowFate::pivot;
    state.pivot_rows[own] = row.index;
  }
};

}  // namespace gossamer::portable
