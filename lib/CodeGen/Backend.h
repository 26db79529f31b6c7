//===- Backend.h - What code generation asks of a vendor --------*- C++ -*-===//

#ifndef HEDDLE_CODEGEN_BACKEND_H
#define HEDDLE_CODEGEN_BACKEND_H

#include "CodeGen/Resources.h"
#include "Support/Registered.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Target/TargetMachine.h"

namespace heddle {

/// One vendor's way from kernels in MLIR to a binary. The methods are in the
/// order of their use.
class Backend : public Registered<Backend, Vendor> {
public:
  virtual ~Backend() = default;
  static const Backend &of(const Chip &chip) { return get(chip.vendor); }

  /// Whether `op` is of a dialect that only this vendor has.
  virtual bool ownsOp(mlir::Operation *op) const = 0;
  /// Refuses an op that `chip` lacks, and that upstream's lowerings or LLVM
  /// would end the process on.
  virtual llvm::Error checkOp(mlir::Operation *op, const Chip &chip) const = 0;
  /// Lowers the vendor's ops in host code, once launches are outlined.
  virtual llvm::Error lowerHostOps(mlir::ModuleOp module) const {
    return llvm::Error::success();
  }

  /// The intrinsic that computes a math op of f32 as exactly as its flags ask;
  /// empty if there is none.
  virtual llvm::StringRef getMathIntrinsic(mlir::Operation *op) const = 0;
  /// The library's function for a math op of f32 or f64, whose name in C is
  /// `stem`. Empty leaves the op to upstream's conversion.
  virtual std::string getMathFunction(mlir::Operation *op,
                                      llvm::StringRef stem) const = 0;
  /// Whether that function gives +0 for -0, where it should not.
  virtual bool losesSignOfZero(mlir::Operation *op) const { return false; }

  /// Takes all that is left in `kernels` to LLVM's dialects.
  virtual llvm::Error convertToLlvm(mlir::gpu::GPUModuleOp kernels,
                                    const Chip &chip) const = 0;
  /// The last change to those before they are translated to LLVM IR.
  virtual llvm::Error prepareTranslation(mlir::gpu::GPUModuleOp kernels) const {
    return llvm::Error::success();
  }

  virtual llvm::StringRef getTriple() const = 0;
  /// The features of LLVM's back end that the kernels of `module` need.
  virtual llvm::StringRef getFeatures(mlir::ModuleOp module,
                                      const Chip &chip) const {
    return chip.features;
  }

  /// What the names of the maths library's functions start with.
  virtual llvm::StringRef getMathPrefix() const = 0;
  /// The error says what to install.
  virtual llvm::Expected<std::string> findMathLibrary() const = 0;
  /// Defines what the linked `module` leaves open.
  virtual void complete(llvm::Module &module, const Chip &chip) const {}
  /// Adds passes to the end of LLVM's optimiser.
  virtual void addLastPasses(llvm::ModulePassManager &passes) const {}
  /// Makes the changes that the optimiser would undo.
  virtual void tidy(llvm::Function &function,
                    llvm::FunctionAnalysisManager &analyses) const {}

  /// What LLVM must emit for `assemble`.
  virtual llvm::CodeGenFileType getAssemblerInput() const = 0;
  /// What a bundle calls the binary.
  virtual const char *getBinaryFile() const = 0;
  /// Makes the binary. The tool's warnings become diagnostics of `context`.
  virtual llvm::Expected<std::string>
  assemble(llvm::StringRef code, const Chip &chip,
           mlir::MLIRContext *context) const = 0;

  /// Fails if `measure` lacks a tool.
  virtual llvm::Error checkCanMeasure() const { return llvm::Error::success(); }
  /// The registers, stack and static shared memory of each kernel. Unless it
  /// `takesSlowCode`, it fails where `assemble` would.
  virtual llvm::Expected<std::vector<Resources>>
  measure(llvm::StringRef assembly, const Chip &chip,
          bool takesSlowCode) const = 0;
};

} // namespace heddle

#endif // HEDDLE_CODEGEN_BACKEND_H
