//===- Instrument.h - Hardware ops as calls to the machine ------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_INSTRUMENT_INSTRUMENT_H
#define HEDDLE_SIMULATOR_INSTRUMENT_INSTRUMENT_H

#include "Simulator/Machine/Kernel.h"
#include "Target/Chip.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace heddle::sim {

/// The functions that instrumented code calls; see Cluster for what they do.
namespace symbols {
constexpr llvm::StringLiteral kReadSpecial = "heddle_read_special",
                              kAccess = "heddle_access",
                              kCopyAsync = "heddle_copy_async",
                              kMakeBuffer = "heddle_make_buffer",
                              kAccessBuffer = "heddle_access_buffer",
                              kLoadToShared = "heddle_load_to_shared",
                              kExecute = "heddle_execute";
} // namespace symbols

/// What kExecute is given for an instruction whose predicate is false.
constexpr uint32_t kNoSite = INT32_MAX;

/// Copies `kernel`, lowered to LLVM with NVVM or ROCDL, into `host` as a
/// function `entryName` that runs one thread on this machine. Refuses any op
/// that the machine does not model.
llvm::Expected<Kernel> instrumentKernel(mlir::LLVM::LLVMFuncOp kernel,
                                        mlir::ModuleOp host,
                                        llvm::StringRef entryName,
                                        const Chip &chip);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_INSTRUMENT_INSTRUMENT_H
