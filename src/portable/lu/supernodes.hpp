// As a matrix fills in, its rows come to share their patterns, and an election allows only one pivot among
// them. So each elected row leads a supernode: the rows with its pattern, which take pivots in columns that
// no other supernode uses.
#pragma once

#include "portable/lu/pivots.hpp"

namespace gossamer::portable {

/// Sorting the rows by these keys lists each supernode, with its leader first.
struct FindLeader {
  Election state;
  const int* offsets;
  int rows;
  int* keys;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const auto elected = [&](int entry) { return state.pivot_rows[state.columns[entry]] + 1; };
    const int leader = row.template reduce<int>(elected, Greater{}) - 1;
    bool joins = leader >= 0 && offsets[leader + 1] - offsets[leader] == row.end - row.begin;
    if (joins) {
      const int shift = offsets[leader] - row.begin;
      const auto differs = [&](int entry) {
        return state.columns[entry] != state.columns[entry + shift] ? 1 : 0;
      };
      joins = row.template reduce<int>(differs, Greater{}) == 0;
    }
    if (row.leads()) keys[row.index] = !joins ? 2 * rows : leader == row.index ? 2 * leader : 2 * leader + 1;
  }
};

/// Gauss-Jordan elimination on a copy of a supernode's rows. A row that finds a pivot ends with its row of
/// the inverse of D in the pivots' columns, and that of D\F in the others. Any other row is left for a later
/// round.
template <class W>
struct InvertSupernode {
  Election state;
  const int* offsets;
  int rows;
  const int* sorted_keys;
  const int* sorted_rows;
  Elements<const W> values;
  /// Laid out as the values are.
  Elements<W> results;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const int first = position_of(2 * row.index);
    const int found = position_of(2 * row.index + 2) - first;
    const int count = found < lu_tuning::kMaxSupernodeRows ? found : lu_tuning::kMaxSupernodeRows;
    if (count == 0) return;
    // Members are addressed by the leader's entries.
    const auto shift_of = [&](int member) { return offsets[sorted_rows[first + member]] - row.begin; };
    for (int member = 0; member < count; ++member) {
      const int shift = shift_of(member);
      row.for_each([&](int entry) { results[entry + shift] = values[entry + shift]; });
    }
    const int nominee = state.nominees[row.index];
    const double longest = lu_tuning::kSupernodeSlack * state.counts[state.columns[nominee]];
    for (int member = 0; member < count; ++member) {
      row.sync();
      const int number = sorted_rows[first + member];
      Value<W>* const own = results.data + shift_of(member);
      const auto size_of = [&](int entry) {
        return state.pivot_rows[state.columns[entry]] < 0 ? rough_modulus(own[entry]) : 0;
      };
      const auto may_take = [&](int column) {
        return state.uses[column] == 1 && state.counts[column] <= longest;
      };
      const int pivot = member == 0 ? nominee : choose_pivot(row, state, number, size_of, may_take);
      if (pivot < 0) continue;
      const Value<W> reciprocal = quotient(Value<W>{1}, own[pivot]);
      row.for_each([&](int entry) {
        if (entry != pivot) own[entry] = own[entry] * reciprocal;
      });
      for (int other = 0; other < count; ++other) {
        if (other == member) continue;
        Value<W>* const theirs = results.data + shift_of(other);
        const Value<W> multiplier = theirs[pivot];
        row.for_each([&](int entry) {
          if (entry != pivot) theirs[entry] = theirs[entry] - multiplier * own[entry];
        });
      }
      row.sync();
      row.over(0, count).for_each([&](int other) {
        Value<W>& cell = results[pivot + shift_of(other)];
        cell = other == member ? reciprocal : Value<W>{} - cell * reciprocal;
      });
      if (!row.leads()) continue;
      state.fates[number] = RowFate::pivot;
      state.pivot_rows[state.columns[pivot]] = number;
    }
  }

  /// Of the first key that is not lower.
  GOSSAMER_PORTABLE int position_of(int key) const {
    int begin = 0;
    for (int end = rows; begin < end;) {
      const int middle = begin + (end - begin) / 2;
      if (sorted_keys[middle] < key) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }
};

}  // namespace gossamer::portable
