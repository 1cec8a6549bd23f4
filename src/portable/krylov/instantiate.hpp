// The passes that each back end compiles, inside its own namespace.
#pragma once

#include "portable/krylov/bicgstab.hpp"
#include "portable/krylov/cg.hpp"
#include "portable/krylov/gmres.hpp"
#include "portable/krylov/inspection.hpp"
#include "portable/krylov/lsqr.hpp"
#include "portable/krylov/minres.hpp"
#include "portable/krylov/vectors.hpp"

#define GOSSAMER_INSTANTIATE_PASS(...) \
  template void run_pass(const Executor&, std::int64_t, const portable::__VA_ARGS__&, const Reduction&);

#define GOSSAMER_INSTANTIATE_PASSES_OF(V)                 \
  GOSSAMER_INSTANTIATE_PASS(Combination<V>)               \
  GOSSAMER_INSTANTIATE_PASS(DiagonalProduct<V>)           \
  GOSSAMER_INSTANTIATE_PASS(Difference<V>)                \
  GOSSAMER_INSTANTIATE_PASS(CgCurvature<V>)               \
  GOSSAMER_INSTANTIATE_PASS(CgResidual<V, false>)         \
  GOSSAMER_INSTANTIATE_PASS(CgResidual<V, true>)          \
  GOSSAMER_INSTANTIATE_PASS(CgProjection<V>)              \
  GOSSAMER_INSTANTIATE_PASS(CgDirection<V>)               \
  GOSSAMER_INSTANTIATE_PASS(BicgstabAlpha<V>)             \
  GOSSAMER_INSTANTIATE_PASS(BicgstabHalfStep<V>)          \
  GOSSAMER_INSTANTIATE_PASS(BicgstabOmega<V>)             \
  GOSSAMER_INSTANTIATE_PASS(BicgstabUpdate<V>)            \
  GOSSAMER_INSTANTIATE_PASS(BicgstabDirection<V>)         \
  GOSSAMER_INSTANTIATE_PASS(MinresAlpha<V>)               \
  GOSSAMER_INSTANTIATE_PASS(MinresLanczos<V>)             \
  GOSSAMER_INSTANTIATE_PASS(MinresBeta<V>)                \
  GOSSAMER_INSTANTIATE_PASS(MinresUpdate<V>)              \
  GOSSAMER_INSTANTIATE_PASS(GmresProject<V>)              \
  GOSSAMER_INSTANTIATE_PASS(GmresSubtract<V>)             \
  GOSSAMER_INSTANTIATE_PASS(GmresNormalize<V>)            \
  GOSSAMER_INSTANTIATE_PASS(GmresCoefficients<V>)         \
  GOSSAMER_INSTANTIATE_PASS(LsqrLeft<V>)                  \
  GOSSAMER_INSTANTIATE_PASS(LsqrRight<V>)                 \
  GOSSAMER_INSTANTIATE_PASS(LsqrUpdate<V>)                \
  GOSSAMER_INSTANTIATE_PASS(InspectRows<V, std::int32_t>) \
  GOSSAMER_INSTANTIATE_PASS(InspectRows<V, std::int64_t>) \
  GOSSAMER_INSTANTIATE_PASS(MakeProbes<V>)                \
  GOSSAMER_INSTANTIATE_PASS(CompareProbes<V>)             \
  GOSSAMER_INSTANTIATE_PASS(ScaledSquares<V>)             \
  GOSSAMER_INSTANTIATE_PASS(InnerProduct<V>)

#define GOSSAMER_INSTANTIATE_PASSES()                    \
  GOSSAMER_INSTANTIATE_PASS(CountLongRows<std::int32_t>) \
  GOSSAMER_INSTANTIATE_PASS(CountLongRows<std::int64_t>) \
  GOSSAMER_INSTANTIATE_PASSES_OF(float)                  \
  GOSSAMER_INSTANTIATE_PASSES_OF(double)                 \
  GOSSAMER_INSTANTIATE_PASSES_OF(Complex<float>)         \
  GOSSAMER_INSTANTIATE_PASSES_OF(Complex<double>)
