// Solves a system from a Matrix Market file, first with no method named, and then with CG and multigrid.
#include <gossamer/gossamer.hpp>
#include <iostream>

namespace gs = gossamer;

int main(int argc, char** argv) try {
  if (argc != 2) throw gs::InvalidArgument("usage: solve MATRIX.mtx");
  const auto context = gs::Context::automatic();
  const auto a = gs::read_matrix_market<double>(argv[1]).to(context);
  const gs::Array b(context, std::vector(a.rows(), 1.0));
  gs::Array<double> x(context, a.rows());

  std::cout << gs::solve(context, a, b, x, {.rtol = 1e-8}).text();

  const gs::Convergence run = gs::cg(context, a, b, x, {.rtol = 1e-8, .preconditioner = gs::amg(context, a)});
  std::cout << "cg with amg: " << gs::name_of(run.stop) << " after " << run.iterations << " iterations\n";
  return run.converged() ? 0 : 1;
} catch (const gs::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
