// Which methods a Solver tries, and in what order.
#pragma once

#include <optional>
#include <vector>

#include "gossamer/krylov.hpp"
#include "ops/krylov/inspection.hpp"

namespace gossamer::detail {

enum class Preconditioning { scaling, jacobi, amg, ic0, multicolor_ilu0, ilu0, ilut, lu, none };

struct Recipe {
  /// Empty for LSQR.
  std::optional<KrylovMethod> method;
  Preconditioning preconditioning;
  /// The iterations of one stage.
  std::int64_t max_iterations;
  std::int64_t patience;
  /// It gets another stage only if, at the rate of the last, it would converge within those that are left.
  int more_stages = 0;
  std::int64_t restart = 1;

  /// Such as "cg with amg".
  std::string name(const MatrixTraits& a) const;
};

/// From the likely fastest to the sturdiest. `max_small_entries` is that of KrylovTuning.
std::vector<Recipe> recipes_for(const MatrixTraits& a, std::int64_t max_small_entries);
/// Puts the first recipe of this name first, unless that is empty. Throws InvalidArgument if there is none.
std::vector<Recipe> starting_with(const std::string& name, std::vector<Recipe> recipes,
                                  const MatrixTraits& a);

}  // namespace gossamer::detail
