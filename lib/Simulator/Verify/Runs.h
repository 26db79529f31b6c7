//===- Runs.h - Running a program on values ---------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERIFY_RUNS_H
#define HEDDLE_SIMULATOR_VERIFY_RUNS_H

#include "Simulator/Host/Program.h"
#include "Simulator/Verify/Values.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/DenseSet.h"

namespace heddle::sim {

struct Output {
  /// For example "result 0" or "argument 2".
  std::string name;
  /// The result or the memref argument, in the original function.
  mlir::Value source;
  Values values;
  /// False for an argument that is as it was.
  bool isWritten = true;
  /// After a sampled launch, the row-major positions that it wrote.
  std::optional<std::vector<int64_t>> positions;
  /// Those of them that its first cluster wrote.
  std::vector<int64_t> firstTile;

  /// The values at the positions of `sampled`, if that has any.
  Values getLike(const Output &sampled) const {
    return sampled.positions ? values.select(*sampled.positions) : values;
  }
};

struct Run {
  /// The results, then the arguments that the caller can see.
  llvm::SmallVector<Output, 0> outputs;
  Report report;
  /// The message of an assertion that ended the host's code.
  std::optional<std::string> failure;

  bool isSampled() const { return report.blocksRun < report.blocksTotal; }
};

/// `original` is the function that `program` was made from.
llvm::Expected<Run> execute(mlir::func::FuncOp original, const Program &program,
                            llvm::ArrayRef<Values> inputs,
                            const RunOptions &options);

/// The patches of a large reduction, by row and column, that hold what a
/// sampled run wrote. Empty if that cannot be traced to patches.
llvm::DenseSet<std::pair<int64_t, int64_t>> findSampledPatches(const Run &run);

/// Whether a sampled run shows that its grid covers the outputs: it wrote their
/// first and last elements, and has a cluster for each tile like its first.
/// With `isBatched`, no tile spans two of an output's matrices.
bool showsCoverage(const Run &run, bool isBatched);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERIFY_RUNS_H
