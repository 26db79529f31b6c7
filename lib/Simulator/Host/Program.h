//===- Program.h - A function, compiled for the simulator -------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_HOST_PROGRAM_H
#define HEDDLE_SIMULATOR_HOST_PROGRAM_H

#include "Simulator/Host/Array.h"
#include "Simulator/Machine/Device.h"
#include "Simulator/Timeline/Estimator.h"
#include "Target/Chip.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace heddle::sim {

/// Where the print functions of MLIR's runner should be.
llvm::ArrayRef<llvm::StringRef> getPrintLibraries();

struct RunOptions {
  Sampling sampling;
  /// Whether the host must compute the patch at this origin of a large
  /// reduction; null for all of them.
  std::function<bool(int64_t, int64_t)> needsPatch;
  bool isSerial = false;
  /// If set, it gets each launch, and only short ones then run. Results mean
  /// nothing.
  Estimator *estimator = nullptr;
};

struct RunResult {
  llvm::SmallVector<Array> results;
  Report report;
  /// The message of an assertion that ended the host's code, with no results.
  std::optional<std::string> failure;
};

/// Compiles the gpu.modules of a module to what loadKernels reads.
using GenerateCode = llvm::function_ref<llvm::Expected<std::string>(
    mlir::ModuleOp, const Chip &)>;

class Program {
public:
  /// Compiles `function` of `module`, whose kernels must be lowered already.
  /// Unless it `prints`, it writes nothing to standard output or error.
  static llvm::Expected<Program>
  compile(mlir::OwningOpRef<mlir::ModuleOp> module, llvm::StringRef function,
          const Chip &chip, GenerateCode generate, bool prints);
  Program(Program &&) noexcept;
  ~Program();

  /// The function's type as it was given, tensors included.
  mlir::FunctionType getType() const { return type; }
  /// The kernels that the function may launch.
  llvm::ArrayRef<Kernel> getKernels() const { return kernels; }
  llvm::MutableArrayRef<Kernel> getKernels() { return kernels; }
  /// What they were loaded from.
  llvm::StringRef getCode() const { return code; }
  const Chip &getChip() const { return *chip; }

  llvm::Expected<llvm::SmallVector<Array>>
  allocateArguments(GlobalMemory &memory, llvm::ArrayRef<Shape> shapes) const;

  /// Results may point into the program, so it must outlive them.
  llvm::Expected<RunResult> run(GlobalMemory &memory,
                                llvm::ArrayRef<Array> arguments,
                                const RunOptions &options = {}) const;

private:
  explicit Program(const Chip &chip);

  const Chip *chip;
  mlir::FunctionType type;
  std::vector<Kernel> kernels;
  std::string code;
  std::unique_ptr<mlir::ExecutionEngine> engine;
  void (*entry)(void **) = nullptr;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_HOST_PROGRAM_H
