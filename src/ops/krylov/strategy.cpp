#include "ops/krylov/strategy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "gossamer/error.hpp"

namespace gossamer::detail {
namespace {

// Jacobi needs about 3 / relative_row_sum iterations on a Poisson problem. Multigrid costs as much as 150.
constexpr double kLargestRowSumForMultigrid = 0.02;
// A lower one is more than rounding, and says that the matrix is probably indefinite.
constexpr double kLowestRowSumForMultigrid = -1e-6;

// The iterations that Jacobi gets before a costlier preconditioner is set up: about what that one would cost.
constexpr std::int64_t kTrialIterations = 200;
constexpr std::int64_t kSmallTrialIterations = 600;

// With a preconditioner that should make the iterations few.
constexpr std::int64_t kMultigridPatience = 100;
constexpr std::int64_t kIterationsPerPatience = 25;
constexpr int kMaxIluStages = 100;
constexpr std::int64_t kMaxIlutCycle = 60;
constexpr int kMaxIlutStages = 5;
// A complete LU needs one iteration, and a few more where its entries have grown.
constexpr std::int64_t kRefinementIterations = 20;

/// GMRES without restarts is a direct method, and a small system can afford it.
std::int64_t long_cycle(std::int64_t rows) {
  constexpr std::int64_t kMaxRowsWithoutRestart = 1000;
  constexpr std::int64_t kBasisElements = 1 << 23;
  if (rows <= kMaxRowsWithoutRestart) return std::max<std::int64_t>(rows, 1);
  return std::clamp<std::int64_t>(kBasisElements / rows, 30, 200);
}

}  // namespace

std::vector<Recipe> recipes_for(const MatrixTraits& a, std::int64_t max_small_entries) {
  using enum KrylovMethod;
  using enum Preconditioning;
  const bool is_small = a.nnz <= max_small_entries;
  const bool is_like_diffusion = a.has_one_sign() && a.relative_row_sum > kLowestRowSumForMultigrid &&
                                 a.relative_row_sum < kLargestRowSumForMultigrid;
  const std::int64_t trial = is_small ? kSmallTrialIterations : kTrialIterations;
  // On a surface mesh the residual may stay level while information crosses it.
  const auto patience =
      static_cast<std::int64_t>(std::max(400.0, 3 * std::sqrt(static_cast<double>(a.rows))));
  const std::int64_t cycle = long_cycle(a.rows);

  std::vector<Recipe> recipes;
  const auto add = [&](std::optional<KrylovMethod> method, Preconditioning preconditioning,
                       std::int64_t wait) {
    recipes.push_back({method, preconditioning, kIterationsPerPatience * wait, wait, 2, cycle});
  };
  if (a.is_hermitian && a.has_one_sign()) {
    if (is_small || !is_like_diffusion) recipes.push_back({cg, scaling, trial, trial, 1});
    add(cg, amg, kMultigridPatience);
    if (a.diagonal == MatrixTraits::Signs::positive) add(cg, ic0, patience);
  }
  const bool is_general = !a.is_hermitian && a.diagonal != MatrixTraits::Signs::some_zero;
  if (a.is_hermitian) recipes.push_back({minres, scaling, 4 * patience, 2 * patience, 1});
  if (is_general) {
    if (is_small || !is_like_diffusion) recipes.push_back({bicgstab, jacobi, trial / 2, trial / 2, 1});
    if (is_like_diffusion) recipes.push_back({bicgstab, amg, kMultigridPatience, kMultigridPatience / 5, 2});
    recipes.push_back({bicgstab, multicolor_ilu0, patience, patience / 2, 2});
  }
  // The attempts so far have cost about as much as this factorisation will.
  const std::int64_t ilut_cycle = std::min(cycle, kMaxIlutCycle);
  recipes.push_back({gmres, ilut, 2 * ilut_cycle, ilut_cycle / 2 + 1, kMaxIlutStages, ilut_cycle});
  recipes.push_back(
      {gmres, lu, kRefinementIterations, kRefinementIterations / 4, 1, kRefinementIterations / 2});

  // What is left needs little memory, and gets many iterations.
  if (a.is_hermitian) add(minres, scaling, 2 * patience);
  if (is_general) add(bicgstab, multicolor_ilu0, patience / 2);
  // ILU(0) either helps from the start or is unstable, and these iterations are costly.
  recipes.push_back({gmres, ilu0, 2 * cycle, 2 * cycle, kMaxIluStages, cycle});
  add(gmres, scaling, std::max(patience, 2 * cycle));
  add(std::nullopt, none, patience);
  return recipes;
}

std::vector<Recipe> starting_with(const std::string& name, std::vector<Recipe> recipes,
                                  const MatrixTraits& a) {
  if (name.empty()) return recipes;
  std::string known;
  for (auto recipe = recipes.begin(); recipe != recipes.end(); ++recipe) {
    if (recipe->name(a) == name) {
      std::rotate(recipes.begin(), recipe, recipe + 1);
      return recipes;
    }
    const std::string quoted = fmt::format("\"{}\"", recipe->name(a));
    if (known.find(quoted) == std::string::npos) known += (known.empty() ? "" : ", ") + quoted;
  }
  throw InvalidArgument(fmt::format("the method is \"{}\", but those for this matrix are {}", name, known));
}

std::string Recipe::name(const MatrixTraits& a) const {
  if (!method) return "lsqr";
  constexpr std::array kMethods{"cg", "minres", "bicgstab", "gmres"};
  constexpr std::array kPreconditioners{"diagonal scaling", "jacobi", "amg",  "ic0",
                                        "multicolor ilu0",  "ilu0",   "ilut", "lu"};
  const bool is_jacobi = preconditioning == Preconditioning::scaling && a.has_one_sign() && a.is_hermitian;
  return std::string(kMethods.at(static_cast<std::size_t>(*method))) + " with " +
         kPreconditioners.at(static_cast<std::size_t>(is_jacobi ? Preconditioning::jacobi : preconditioning));
}

}  // namespace gossamer::detail
