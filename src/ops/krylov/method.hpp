// A Krylov method for a square system, as the restart loop of iterate.cpp sees it.
#pragma once

#include <memory>

#include "ops/krylov/loop.hpp"

namespace gossamer::detail {

template <class T>
struct System {
  using V = OnDevice<T>;

  Workspace& workspace;
  const LinearOperator<T>& a;
  const KrylovOptions<T>& options;
  std::int64_t rows;
  V* x;
  /// At each start, the residual in the units of the progress. The method may then overwrite it.
  V* r;

  const Context& context() const { return workspace.context(); }
  bool is_preconditioned() const { return options.preconditioner.has_value(); }

  /// M v, which goes to `storage` unless it is v itself.
  const V* precondition(const Context& where, const V* v, V* storage) const {
    if (!options.preconditioner) return v;
    apply(where, *options.preconditioner, v, storage);
    return storage;
  }

  /// The diagonal of a diagonal M, or null.
  const V* diagonal() const {
    return options.preconditioner ? on_device(options.preconditioner->definition().diagonal) : nullptr;
  }

  LoopBody body_of(std::function<void(const Context&)> one) const {
    const auto& m = options.preconditioner;
    const bool is_ours = a.definition().capturable && (!m || m->definition().capturable);
    return {rows, std::move(one), is_ours, is_ours, m && diagonal() == nullptr};
  }
};

class Method {
 public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  /// Queues a fresh start from the system's r. It puts a state with this progress in the workspace.
  virtual void start(const portable::Progress& progress) = 0;
  virtual LoopBody body() = 0;
  /// The most iterations from one start.
  virtual std::int64_t cycle() const { return INT64_MAX; }
  /// Brings x up to date after this many iterations from the last start.
  virtual void finish(std::int64_t /*iterations*/) {}
};

template <class T>
std::unique_ptr<Method> make_method(KrylovMethod method, const System<T>& system);

}  // namespace gossamer::detail
