//===- SiteBuilder.h - Building calls to the machine ------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_INSTRUMENT_SITEBUILDER_H
#define HEDDLE_SIMULATOR_INSTRUMENT_SITEBUILDER_H

#include "Simulator/Machine/Kernel.h"
#include "Target/Chip.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "llvm/Support/Error.h"

namespace heddle::sim {

/// Builds the calls that stand for a kernel's instructions, and lists their
/// sites in the kernel.
class SiteBuilder : public mlir::ImplicitLocOpBuilder {
public:
  SiteBuilder(mlir::Location loc, mlir::ModuleOp host, const Chip &chip)
      : ImplicitLocOpBuilder(loc, host.getContext()), chip(chip), host(host) {}

  /// Returns the site's number.
  mlir::Value addSite(Site site);
  mlir::Value call(llvm::StringRef name, mlir::Type result,
                   mlir::ValueRange operands);
  /// Replaces `op` by an execution of `site`, unless `predicate` is false.
  /// `operands` lie end to end; a result is read from their start.
  void replace(mlir::Operation *op, Site site, mlir::ValueRange operands = {},
               mlir::Value predicate = {});
  /// The same, with each operand widened to a word.
  void replaceWithWords(mlir::Operation *op, Site site,
                        mlir::ValueRange operands, mlir::Value predicate = {});

  /// Reserves memory of the thread's own, at the start of its function.
  mlir::Value allocate(uint64_t bytes);
  mlir::Value getI32(uint64_t value);
  mlir::Value toWord(mlir::Value value);
  mlir::Value advance(mlir::Value base, uint64_t bytes);
  mlir::Type getPointerType() {
    return mlir::LLVM::LLVMPointerType::get(getContext());
  }
  /// Notes that shared memory is accessed in pieces of `bytes`.
  void refineShared(uint32_t bytes) {
    kernel.sharedGranule = std::min(kernel.sharedGranule, bytes);
  }

  const Chip &chip;
  Kernel kernel;
  mlir::DataLayout dataLayout;

private:
  mlir::ModuleOp host;
  /// Where a thread leaves the operands of an instruction.
  mlir::Value operandSpace;
};

llvm::Error refuseUnmodelled(mlir::Operation *op);

/// Replaces an op of the NVVM dialect, other than a wgmma or a register's read.
llvm::Error instrumentNvvm(SiteBuilder &b, mlir::Operation *op);
/// Replaces an NVVM op of a warp's lanes: a shuffle, a vote, a reduction, or
/// one of WMMA's. Returns false for any other, or a form that is not modelled.
bool instrumentWarpOp(SiteBuilder &b, mlir::Operation *op);

void scalarizeMaskedAccesses(SiteBuilder &b, mlir::Region &body);

/// Inlines every call of a function that has a body.
llvm::Error inlineCalls(mlir::LLVM::LLVMFuncOp kernel);

/// Replaces a call of the vendor's library: maths, printf or an assertion.
/// `module` holds the constants that it may name.
llvm::Error instrumentCall(SiteBuilder &b, mlir::LLVM::CallOp op,
                           mlir::Operation *module);

/// The same for ROCDL, and for the fences and assembly that amdgpu lowers to.
llvm::Error instrumentRocdl(SiteBuilder &b, mlir::Operation *op);
/// AMD's pointers into raw buffers have the address space of NVIDIA's clusters.
constexpr unsigned kFatBufferSpace = 7;
/// The registers of A, for each wgmma that has them.
using HeldLhs =
    llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 4>>;
HeldLhs raiseWgmmaAssembly(SiteBuilder &b, mlir::Region &body);
/// Replaces every wgmma of `body`, and watches the uses of their results.
llvm::Error instrumentWgmmas(SiteBuilder &b, mlir::Region &body,
                             const HeldLhs &held);
/// The element that PTX calls `name`.
std::optional<Element> lookupElement(llvm::StringRef name);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_INSTRUMENT_SITEBUILDER_H
