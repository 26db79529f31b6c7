//===- Verify.h - A scheduled program against its original ------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_H
#define HEDDLE_SIMULATOR_VERIFY_H

#include "Simulator/Program.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace heddle::sim {

struct VerifyOptions {
  uint64_t seed = 0;
  /// The function's free dynamic sizes. If empty, an aligned and an odd set are
  /// both tried, so that each variant of a kernel runs.
  llvm::SmallVector<int64_t> dynamicSizes;
  bool runsAllBlocks = false;
  bool isSerial = false;
  /// The multiply-accumulates up to which every block runs.
  double fullRunWork = 1 << 30;
  /// Whether to refuse a program of more than 1024^3 that has no blocks to
  /// sample.
  bool refusesLongRuns = false;
};

struct Verdict {
  /// Absent if nothing was compared.
  std::optional<double> maxError;
  std::vector<std::string> mismatches;
  /// What the reader should know of how the check was made.
  std::vector<std::string> notes;
  Report report;

  bool isOk() const { return mismatches.empty() && report.hazards.empty(); }
  void merge(const Verdict &other);
};

/// Runs `subject`, and `reference` if there is one, on the same random data.
/// `original` is the unscheduled function, which tells sizes and tolerances.
llvm::Expected<Verdict> verify(mlir::func::FuncOp original,
                               const Program &subject, const Program *reference,
                               const VerifyOptions &options);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_H
