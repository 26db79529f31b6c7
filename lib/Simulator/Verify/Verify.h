//===- Verify.h - A scheduled program against its original ------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_VERIFY_H
#define HEDDLE_SIMULATOR_VERIFY_VERIFY_H

#include "Simulator/Host/Program.h"
#include "Simulator/Verdict.h"
#include "Simulator/Verify/Values.h"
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

/// One function to check.
struct VerifyTask {
  /// The unscheduled function, which tells sizes, data and tolerances.
  mlir::func::FuncOp original;
  const Program &subject;
  /// Compiles a module that is derived from the original's. If it is null, only
  /// hazards are looked for.
  llvm::function_ref<llvm::Expected<Program>(mlir::ModuleOp)> compile;
  /// The significant bits that a knob asked the subject to round some value to.
  int roundedBits = 53;
  /// The user's own arguments, in place of random ones.
  std::optional<std::vector<Values>> inputs;
  /// The user's own outputs: the results, and then the memrefs that are
  /// written.
  size_t expectedCount = 0;
  llvm::function_ref<llvm::Expected<Values>(size_t, mlir::Type element)>
      readExpected;
};

llvm::Expected<Verdict> verify(const VerifyTask &task,
                               const VerifyOptions &options);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_VERIFY_H
