//===- Oracle.cpp - What a function should give ---------------------------===//

#include "Simulator/Verify/Oracle.h"

#include "Simulator/Verify/Guards.h"
#include "Simulator/Verify/Twin.h"
#include "Support/Passes.h"

using namespace mlir;
using namespace heddle::sim;

llvm::Expected<Oracle> Oracle::create(const VerifyTask &task) {
  OwningOpRef<ModuleOp> guarded =
      task.original->getParentOfType<ModuleOp>().clone();
  addGuards(*guarded);
  llvm::Expected<Program> reference = task.compile(*guarded);
  if (!reference)
    return reference.takeError();
  return Oracle(task, std::move(*reference));
}

bool Oracle::hasTwin() {
  if (std::exchange(wasTwinTried, true))
    return twin.has_value();
  if (OwningOpRef<ModuleOp> module =
          createTwin(task.original->getParentOfType<ModuleOp>())) {
    addGuards(*module);
    // One that calls a function of f32, say, has no twin.
    if (std::optional<Program> program =
            llvm::expectedToOptional(task.compile(*module)))
      twin.emplace(std::move(*program));
  }
  return twin.has_value();
}

llvm::Expected<Run> Oracle::runExactly(ArrayRef<Values> inputs,
                                       const RunOptions &options) {
  if (!hasTwin())
    return run(inputs, options);
  return execute(task.original, *twin,
                 llvm::map_to_vector<0>(inputs, widenForTwin), options);
}

llvm::Expected<Run> Oracle::runSkewed(ArrayRef<Values> inputs,
                                      const RunOptions &options, int bits,
                                      bool startsLarge) {
  std::optional<Program> &program = skewed[startsLarge];
  if (!program) {
    OwningOpRef<ModuleOp> module =
        task.original->getParentOfType<ModuleOp>().clone();
    // A named op takes its body from its name.
    if (llvm::Error error = runPasses(*module, "linalg-generalize-named-ops"))
      return error;
    skewSums(*module, bits, startsLarge);
    addGuards(*module);
    llvm::Expected<Program> made = task.compile(*module);
    if (!made)
      return made.takeError();
    return execute(task.original, program.emplace(std::move(*made)), inputs,
                   options);
  }
  return execute(task.original, *program, inputs, options);
}
