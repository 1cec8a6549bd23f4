#include "operands.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

namespace gossamer::test {
namespace {

template <class Function>
auto with_type(DataType type, const Function& function) {
  if (type == DataType::int8) return function(std::int8_t{});
  if (type == DataType::int32) return function(std::int32_t{});
  if (type == DataType::int64) return function(std::int64_t{});
  if (type == DataType::float16) return function(Float16{});
  if (type == DataType::bfloat16) return function(BFloat16{});
  if (type == DataType::float32) return function(float{});
  return function(double{});
}

template <class T>
using Between = std::conditional_t<std::is_class_v<T>, float, T>;

std::int64_t size_of(DataType type) {
  return with_type(type, [](auto element) { return std::int64_t{sizeof(element)}; });
}

void encode(DataType type, double value, std::byte* to) {
  with_type(type, [&]<class T>(T) {
    const auto element = static_cast<T>(static_cast<Between<T>>(value));
    std::memcpy(to, &element, sizeof(T));
  });
}

double decode(DataType type, const std::byte* from) {
  return with_type(type, [&]<class T>(T element) {
    std::memcpy(&element, from, sizeof(T));
    return static_cast<double>(static_cast<Between<T>>(element));
  });
}

template <class Visit>
void for_each_cell(const BatchOutput& x, const Visit& visit) {
  std::size_t cell = 0;
  for (std::int64_t member = 0; member < x.batch; ++member) {
    for (std::int64_t i = 0; i < x.rows; ++i) {
      for (std::int64_t j = 0; j < x.cols; ++j)
        visit(cell++, member * x.batch_stride + i * x.row_stride + j * x.column_stride);
    }
  }
}

Indices shuffled(std::int64_t count, Random& random) {
  Indices order(count);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  return order;
}

}  // namespace

DataType sum_type(DataType type) {
  return size_of(type) == 2 ? DataType::float32 : type;
}

double rounded_to(DataType type, double value) {
  std::byte bytes[8];
  encode(type, value, bytes);
  return decode(type, bytes);
}

double unit_roundoff(DataType type) {
  if (type == DataType::float16) return 0x1p-11;
  if (type == DataType::bfloat16) return 0x1p-8;
  return type == DataType::float32 ? 0x1p-24 : 0x1p-53;
}

Cells random_cells(std::int64_t batch, std::int64_t rows, std::int64_t cols, Values values, DataType type,
                   Random& random) {
  Cells cells(batch, rows, cols);
  const Numbers numbers = random_values(std::ssize(cells.numbers), {}, values, random);
  for (std::size_t k = 0; k < numbers.size(); ++k) cells.numbers[k] = rounded_to(type, numbers[k].real());
  return cells;
}

Storage random_storage(Random& random) {
  return random.pick({Storage::members_apart, Storage::members_apart, Storage::interleaved,
                      Storage::interleaved, Storage::column_major, Storage::unaligned,
                      Storage::rows_reversed});
}

Batch::Batch(const Cells& cells, DataType type, Storage storage) : bytes_(context(), 0) {
  view_ = {row_major_view<float>(nullptr, cells.rows, cells.cols), cells.batch, cells.rows * cells.cols};
  view_.type = type;
  if (storage == Storage::interleaved) {
    view_.batch_stride = cells.cols;
    view_.row_stride = cells.batch * cells.cols;
  } else if (storage == Storage::column_major) {
    view_.row_stride = 1;
    view_.column_stride = cells.rows;
  } else if (storage == Storage::unaligned) {
    first_ = 1;
  } else if (storage == Storage::rows_reversed && !cells.numbers.empty()) {
    view_.row_stride = -cells.cols;
    first_ = (cells.rows - 1) * cells.cols;
  }
  const std::int64_t size = size_of(type);
  std::vector<std::byte> host((std::ssize(cells.numbers) + (storage == Storage::unaligned ? 1 : 0)) * size);
  for_each_cell(view_, [&](std::size_t cell, std::int64_t offset) {
    encode(type, cells.numbers[cell], host.data() + (first_ + offset) * size);
  });
  bytes_ = Array<std::byte>(context(), host);
  view_.data = bytes_.data() + first_ * size;
}

Cells Batch::read() const {
  Cells cells(view_.batch, view_.rows, view_.cols);
  const std::vector<std::byte> host = bytes_.to_vector();
  const std::int64_t size = size_of(view_.type);
  for_each_cell(view_, [&](std::size_t cell, std::int64_t offset) {
    cells.numbers[cell] = decode(view_.type, host.data() + (first_ + offset) * size);
  });
  return cells;
}

Graph::Graph(HostCsr pattern, Random& random) : host(std::move(pattern)), positions(host.nnz()) {
  view = {host.rows, host.cols, host.nnz(), random.pick({DataType::int32, DataType::int64})};
  view.base = random.pick({0, 1});
  const auto upload = [&](const Indices& indices, int base) {
    const std::int64_t size = size_of(view.index_type);
    std::vector<std::byte> bytes(std::ssize(indices) * size);
    for (std::int64_t k = 0; k < std::ssize(indices); ++k)
      encode(view.index_type, static_cast<double>(indices[k] + base), bytes.data() + k * size);
    return arrays.emplace_back(context(), bytes).data();
  };
  view.row_offsets = upload(host.offsets, view.base);
  view.column_indices = upload(host.columns, view.base);
  std::iota(positions.begin(), positions.end(), 0);
  if (random.one_in(2)) view.positions = upload(positions = shuffled(host.nnz(), random), 0);
  if (random.one_in(2)) view.row_order = upload(shuffled(host.rows, random), 0);
  transposed = transposed_pattern(context(), view);
  if (random.one_in(2)) return;
  view = plans.emplace_back(planned_pattern(context(), view)).view;
  transposed.view = plans.emplace_back(planned_pattern(context(), transposed.view)).view;
}

HostCsr random_pattern(Random& random) {
  if (random.one_in(12))
    return with_row_lengths(power_law_lengths(random.between(300, 1100), 300, random), 40, Order::scrambled,
                            random);
  const std::int64_t rows = random.between(1, 24);
  Indices lengths = uniform_lengths(rows, 0, random.pick({0, 1, 3, 3, 9, 9, 70}), random);
  if (random.one_in(2)) lengths.back() = random.pick({17, 32, 33, 64, 65, 128, 129, 255, 256, 300, 700});
  if (random.one_in(4)) lengths.front() = random.pick({128, 129, 256, 400});
  random.shuffle(lengths);
  return with_row_lengths(lengths, random.pick({1, 2, 7, 30}), Order::scrambled, random);
}

void expect_close(const Cells& found, const Cells& expected, DataType type, double slack) {
  ASSERT_EQ(found.numbers.size(), expected.numbers.size());
  for (std::size_t k = 0; k < found.numbers.size(); ++k) {
    const double wanted = expected.numbers[k];
    const double got = found.numbers[k];
    if (got == rounded_to(type, wanted) || (std::isnan(wanted) && std::isnan(got))) continue;
    const double bound = slack == 0 ? 0 : slack + unit_roundoff(type) * std::abs(wanted);
    ASSERT_LE(std::abs(got - wanted), bound) << "cell " << k << " is " << got << " and not " << wanted;
  }
}

}  // namespace gossamer::test
