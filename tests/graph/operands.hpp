// Batches of any type and layout, with their numbers on the host as doubles.
#pragma once

#include <limits>
#include <vector>

#include "gossamer/graph.hpp"
#include "support/fixtures.hpp"
#include "support/generators.hpp"

namespace gossamer::test {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr DataType kRealTypes[] = {DataType::float16, DataType::bfloat16, DataType::float32,
                                          DataType::float64};

DataType sum_type(DataType type);
double rounded_to(DataType type, double value);
/// The relative error of one rounding.
double unit_roundoff(DataType type);

struct Cells {
  Cells(std::int64_t members, std::int64_t row_count, std::int64_t column_count, double value = 0)
      : batch(members),
        rows(row_count),
        cols(column_count),
        numbers(members * row_count * column_count, value) {}

  /// A batch of 1 serves every member.
  double& at(std::int64_t member, std::int64_t row, std::int64_t column = 0) {
    return numbers[(member % batch * rows + row) * cols + column];
  }
  double at(std::int64_t member, std::int64_t row, std::int64_t column = 0) const {
    return const_cast<Cells&>(*this).at(member, row, column);
  }

  std::int64_t batch;
  std::int64_t rows;
  std::int64_t cols;
  std::vector<double> numbers;
};

/// Numbers that `type` holds exactly.
Cells random_cells(std::int64_t batch, std::int64_t rows, std::int64_t cols, Values values, DataType type,
                   Random& random);

enum class Storage { members_apart, interleaved, column_major, unaligned, rows_reversed };
Storage random_storage(Random& random);

class Batch {
 public:
  Batch(const Cells& cells, DataType type, Storage storage = Storage::members_apart);

  const BatchOutput& view() const { return view_; }
  Cells read() const;

 private:
  BatchOutput view_;
  std::int64_t first_ = 0;
  Array<std::byte> bytes_;
};

/// A pattern on the back end under test, and its transpose.
struct Graph {
  /// With a random base and index type, and perhaps with positions, an order of rows and plans.
  Graph(HostCsr pattern, Random& random);

  HostCsr host;
  Indices positions;
  std::vector<Array<std::byte>> arrays;
  std::vector<OwnedPattern> plans;
  CsrPattern view;
  OwnedPattern transposed;
};

/// Small patterns of every kind: without entries, with short rows, with many rows, and with rows that are cut
/// into segments.
HostCsr random_pattern(Random& random);

/// `found` must be `expected` rounded to `type`, give or take `slack`.
void expect_close(const Cells& found, const Cells& expected, DataType type, double slack = 0);

}  // namespace gossamer::test
