// A row of a matrix as the functors of for_each_row() see it: shared among a group of threads.
#pragma once

#include "portable/coloring.hpp"
#include "portable/precision.hpp"

namespace gossamer::portable {

struct Rows {
  std::int64_t count;
  /// Counted from 0. If it is null, the entries of every row go from 0 up to `length`.
  const int* offsets;
  /// The mean, rounded up.
  std::int64_t length;

  static Rows of(const Pattern<int>& a) {
    return {a.rows, a.row_offsets, a.rows == 0 ? 0 : ceil_div(a.nnz, a.rows)};
  }

  GOSSAMER_PORTABLE int begin(std::int64_t row) const { return offsets != nullptr ? offsets[row] : 0; }
  GOSSAMER_PORTABLE int end(std::int64_t row) const {
    return offsets != nullptr ? offsets[row + 1] : static_cast<int>(length);
  }
};

/// A functor that says that it needs few registers, so that a GPU can keep more rows in flight.
template <class Functor>
concept LightFunctor = Functor::kIsLight;

struct Plus {
  template <class V>
  GOSSAMER_PORTABLE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Greater {
  template <class V>
  GOSSAMER_PORTABLE V operator()(V a, V b) const {
    return a < b ? b : a;
  }
};

template <class Stored>
struct LoadedEntry {
  int column;
  Stored value;
};

template <class Stored, class V>
struct LoadedTerm {
  Stored stored;
  V given;
};

/// The back end's Group offers the following. All its lanes must reach the last two together.
///
///   lane(), size()        this thread's number in the group, and their count
///   kInFlight             how many entries a lane should load before it uses the first
///   send_loads()          keeps later loads behind those, where that is more than one
///   sync()                makes each lane's writes visible to the others
///   combine(value, join)  gives every lane the join of all their values, which must be commutative
template <class Group>
struct Row : Group {
  int index;
  int begin;
  int end;

  GOSSAMER_IN_GROUP bool leads() const { return this->lane() == 0; }
  /// The same group at work on other entries.
  GOSSAMER_IN_GROUP Row over(int first, int last) const { return {*this, index, first, last}; }

  /// Calls visit(entry) for this lane's share of the entries.
  template <class Visit>
  GOSSAMER_IN_GROUP void for_each(const Visit& visit) const {
    for (int left = end - begin - this->lane(); left > 0; left -= this->size()) visit(end - left);
  }

  /// Accumulates add(result, gather(load(entry))) over this lane's share. Neither `load` nor `gather` may
  /// write.
  template <class V, class Load, class Gather, class Add>
  GOSSAMER_IN_GROUP V accumulate(const Load& load, const Gather& gather, const Add& add) const {
    constexpr int kBatch = Group::kInFlight;
    V result{};
    if constexpr (kBatch == 1) {
      for_each([&](int entry) { result = add(result, gather(load(entry))); });
    } else {
      const int size = this->size();
      for (int left = end - begin - this->lane(); left > 0; left -= kBatch * size) {
        // Past the end a lane repeats an entry, since a branch would make each load wait for the last.
        decltype(load(0)) loaded[kBatch];
        decltype(gather(load(0))) gathered[kBatch];
        for (int k = 0; k < kBatch; ++k) loaded[k] = load(end - left + (k * size < left ? k * size : 0));
        this->send_loads();
        for (int k = 0; k < kBatch; ++k) gathered[k] = gather(loaded[k]);
        this->send_loads();
        for (int k = 0; k < kBatch; ++k) {
          const V more = add(result, gathered[k]);
          result = k * size < left ? more : result;
        }
      }
    }
    return result;
  }

  /// Joins term(load(entry)) over the row, for every lane. V{} must be the identity.
  template <class V, class Load, class Term, class Join>
  GOSSAMER_IN_GROUP V reduce(const Load& load, const Term& term, const Join& join) const {
    return this->combine(accumulate<V>(load, term, join), join);
  }

  /// The same of term(entry).
  template <class V, class Term, class Join>
  GOSSAMER_IN_GROUP V reduce(const Term& term, const Join& join) const {
    return reduce<V>([](int entry) { return entry; }, term, join);
  }

  /// The row times the vector x, in the precision of x.
  template <class Stored, class V>
  GOSSAMER_IN_GROUP V product(const int* columns, const Stored* values, const V* x) const {
    const auto load = [&](int entry) { return LoadedEntry<Stored>{columns[entry], values[entry]}; };
    const auto gather = [&](LoadedEntry<Stored> entry) {
      return LoadedTerm<Stored, V>{entry.value, x[entry.column]};
    };
    const auto add = [](V sum, LoadedTerm<Stored, V> term) {
      return add_product(sum, converted<V>(term.stored), term.given);
    };
    return this->combine(accumulate<V>(load, gather, add), Plus{});
  }
};

}  // namespace gossamer::portable
