#include "cuda/spmv/value_set.cuh"

namespace gossamer::cuda {
namespace {

/// Each block gathers a set of its own first, since all of them meet the same few values.
template <class T>
__global__ void __launch_bounds__(kValueCodes)
    collect_values(const T* values, std::int64_t count, ValueSet<T> all, int* all_size) {
  using Set = ValueSet<T>;
  constexpr int kInFlight = 4;
  __shared__ typename Set::Bits places[kValueCodes];
  __shared__ int size;
  places[threadIdx.x] = Set::kVacant;
  if (threadIdx.x == 0) size = 0;
  __syncthreads();
  for (std::int64_t first = thread_in_grid(); first < count && !Set::is_full(&size);
       first += kInFlight * threads_in_grid()) {
    T loaded[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) loaded[k] = values[min(first + k * threads_in_grid(), count - 1)];
#pragma unroll
    for (const T value : loaded) Set{places}.insert(Set::bits_of(value), &size);
  }
  __syncthreads();
  if (Set::is_full(&size)) {
    if (threadIdx.x == 0) atomicMax(all_size, kValueCodes);
  } else if (places[threadIdx.x] != Set::kVacant) {
    all.insert(places[threadIdx.x], all_size);
  }
}

}  // namespace

template <class T>
ValueTable<T> tabulate_values(const Executor& executor, const Context& context, const T* values,
                              std::int64_t count) {
  Array<T> places(context, kValueCodes);
  const Scratch<int> size(executor, 1);
  executor.set_bytes(places.data(), 0xff, kValueCodes * sizeof(T));
  executor.set_bytes(size.data(), 0, sizeof(int));
  launch_resident(executor, collect_values<T>,
                  {.blocks = ceil_div(count, kValueCodes), .threads = kValueCodes}, values, count,
                  {reinterpret_cast<typename ValueSet<T>::Bits*>(places.data())}, size.data());
  const int distinct = executor.read(size.data());
  if (distinct == 1) return {ValueSource::equal, {context, 0}};
  if (distinct > ValueSet<T>::kMaxValues) return {ValueSource::copy, {context, 0}};
  return {ValueSource::codes, std::move(places)};
}

template ValueTable<float> tabulate_values(const Executor&, const Context&, const float*, std::int64_t);
template ValueTable<double> tabulate_values(const Executor&, const Context&, const double*, std::int64_t);

}  // namespace gossamer::cuda
