//===- Simulation.h - What run and verify share -----------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_SIMULATION_H
#define HEDDLE_INTERPRETER_SIMULATION_H

#include "Simulator/Verify/Verify.h"
#include "interpreter/Scheduling.h"
#include "interpreter/Verdicts.h"

namespace heddle {

/// `own`, and the flags that say what data to simulate.
std::vector<Flag> withRunFlags(std::vector<Flag> own);
llvm::Expected<sim::VerifyOptions> parseRunOptions(const Arguments &arguments);

/// Compiles a copy of `module`, at whatever level it is, to run `function`.
llvm::Expected<sim::Program> compileForSimulator(mlir::ModuleOp module,
                                                 llvm::StringRef function,
                                                 const Chip &chip);

/// The one that --function names, or else those that nothing in `module` calls.
llvm::Expected<llvm::SmallVector<mlir::func::FuncOp>>
findEntryFunctions(mlir::ModuleOp module, const Arguments &arguments);

/// Reads each --input, as the type of its argument of `function`.
llvm::Expected<std::vector<sim::Values>>
readInputs(const Arguments &arguments, mlir::func::FuncOp function);

/// Checks each entry function of `subject`, against `original` if `compares`,
/// and against any --expected.
llvm::Expected<sim::Verdict> verifyModule(mlir::ModuleOp original,
                                          mlir::ModuleOp subject, bool compares,
                                          const Arguments &arguments,
                                          const sim::VerifyOptions &options);

/// Adds a doubt if `verdict` rests on no kernel, though the program
/// `isScheduled`, or though nothing was compared either.
void doubtIfIdle(sim::Verdict &verdict, bool isScheduled);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_SIMULATION_H
