// The functors of the sparse LU, for explicit instantiation, as in portable/instantiate.hpp.
#pragma once

#include "portable/lu/dense.hpp"
#include "portable/lu/rounds.hpp"
#include "portable/lu/supernodes.hpp"

// clang-format off
#define GOSSAMER_LU_FUNCTORS_OF(INSTANTIATE, N, W) \
  INSTANTIATE(ScaleInDouble<N, W>) INSTANTIATE(ScaleInDouble<W, N>) INSTANTIATE(ScaleInDouble<W, W>) \
  INSTANTIATE(WritePivotRows<W>) INSTANTIATE(WriteKeptRows<W>) INSTANTIATE(FindDenseMultipliers<W>) INSTANTIATE(OrderDenseFactors<W>)
/// Those of run_functor().
#define GOSSAMER_FOR_EACH_LU_FUNCTOR(INSTANTIATE) \
  GOSSAMER_LU_FUNCTORS_OF(INSTANTIATE, float, double) GOSSAMER_LU_FUNCTORS_OF(INSTANTIATE, std::complex<float>, std::complex<double>) \
  INSTANTIATE(CountColumns) INSTANTIATE(CountRoundColumns) INSTANTIATE(NumberDenseColumns)

#define GOSSAMER_LU_ROW_FUNCTORS_OF(INSTANTIATE, W) \
  INSTANTIATE(Equilibrate<W>) INSTANTIATE(NominatePivot<W>) INSTANTIATE(InvertSupernode<W>) INSTANTIATE(SubstituteRound<W>) \
  INSTANTIATE(TakeDensePivot<W>) INSTANTIATE(UpdateDensePanel<W>)
/// Those of for_each_row().
#define GOSSAMER_FOR_EACH_LU_ROW_FUNCTOR(INSTANTIATE) \
  GOSSAMER_LU_ROW_FUNCTORS_OF(INSTANTIATE, double) GOSSAMER_LU_ROW_FUNCTORS_OF(INSTANTIATE, std::complex<double>) \
  INSTANTIATE(ClaimPivot) INSTANTIATE(ElectPivot) INSTANTIATE(FindLeader) INSTANTIATE(CountRound)
// clang-format on
