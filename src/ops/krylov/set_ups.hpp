// A Solver's matrix, and the preconditioners that it has made so far.
#pragma once

#include <map>
#include <variant>

#include "ops/krylov/strategy.hpp"
#include "ops/lu/lu.hpp"

namespace gossamer::detail {

template <class T>
struct SetUp {
  /// The preconditioner, or for LSQR the matrix with its adjoint.
  std::optional<LinearOperator<T>> made;
  /// Why there is none.
  std::string failure;
  /// Only of a sparse LU.
  std::optional<LuFindings> lu;
};

template <class T>
class SetUps {
 public:
  /// A is square and valid. `owner` keeps its arrays, if they are a copy.
  template <class I>
  SetUps(const Context& context, const CsrView<T, I>& a, std::shared_ptr<const void> owner);

  const LinearOperator<T>& product() const { return product_; }
  const MatrixTraits& traits() const { return found_.traits; }
  const T* row_scales() const { return found_.row_scales.data(); }

  /// The first call for a kind makes it.
  const SetUp<T>& get(const Context& context, Preconditioning kind);
  /// Those of a copy of A whose rows are multiplied by row_scales().
  SetUps with_scaled_rows(const Context& context) const;

 private:
  LinearOperator<T> scaling() const;
  template <class I>
  SetUp<T> make(const Context& context, const CsrView<T, I>& a, Preconditioning kind) const;

  std::shared_ptr<const void> owner_;
  std::variant<CsrView<T, std::int32_t>, CsrView<T, std::int64_t>> matrix_;
  LinearOperator<T> product_;
  Inspection<T> found_;
  std::map<Preconditioning, SetUp<T>> made_;
};

}  // namespace gossamer::detail
