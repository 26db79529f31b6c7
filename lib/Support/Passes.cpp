//===- Passes.cpp - Running upstream's passes -----------------------------===//

#include "Support/Passes.h"

#include "Support/Refusal.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

llvm::Error heddle::runPasses(Operation *op, const Twine &pipeline) {
  PassManager passes(op->getName());
  passes.enableVerifier(false);
  std::string problem;
  llvm::raw_string_ostream os(problem);
  if (failed(parsePassPipeline(pipeline.str(), passes, os)))
    return llvm::createStringError(problem);

  Location location = op->getLoc();
  ScopedDiagnosticHandler firstError(op->getContext(), [&](Diagnostic &diag) {
    if (diag.getSeverity() != DiagnosticSeverity::Error)
      return failure();
    if (problem.empty()) {
      location = diag.getLocation();
      problem = diag.str();
    }
    return success();
  });
  if (succeeded(passes.run(op)) && succeeded(verify(op)) && problem.empty())
    return llvm::Error::success();
  return refuse(location, "cannot lower the program: " + problem);
}

bool heddle::holdsOpOf(Operation *scope, ArrayRef<StringRef> prefixes) {
  return scope
      ->walk([&](Operation *op) {
        return WalkResult(failure(llvm::any_of(prefixes, [&](StringRef prefix) {
          return op->getName().getStringRef().starts_with(prefix);
        })));
      })
      .wasInterrupted();
}

std::string heddle::printModule(Operation *module) {
  // A local scope spells maps out where they are used, but leaves out
  // resources.
  bool hasResources = false;
  module->walk([&](Operation *op) {
    op->getAttrDictionary().walk(
        [&](DenseResourceElementsAttr) { hasResources = true; });
  });
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, OpPrintingFlags().useLocalScope(!hasResources));
  return StringRef(text).rtrim('\n').str() + "\n";
}
