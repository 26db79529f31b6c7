//===- Gemm.h - What the vendor's BLAS computes -----------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_GEMM_H
#define HEDDLE_SIMULATOR_MACHINE_GEMM_H

#include "Simulator/Machine/GlobalMemory.h"
#include "Simulator/Machine/Kernel.h"

namespace heddle::sim {

/// C = op(A) op(B) + beta C, of column-major matrices.
struct Gemm {
  Element input, accumulator;
  std::array<uint64_t, 3> addresses, pitches;
  uint64_t m, n, k;
  bool transposesA, transposesB, addsToC;

  /// The rows and columns of a matrix as it is stored.
  std::pair<uint64_t, uint64_t> getShape(unsigned matrix) const;
  /// The bytes from a matrix's first to just past its last.
  uint64_t getSpan(unsigned matrix) const;
  /// Whether the library would take these pitches and sizes.
  bool isLegal() const;
  /// Why it cannot run in `memory`; null if it can.
  const char *check(GlobalMemory &memory) const;
  void run() const;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_GEMM_H
