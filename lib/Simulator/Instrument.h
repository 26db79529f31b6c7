//===- Instrument.h - Hardware ops as calls to the machine ------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_INSTRUMENT_H
#define HEDDLE_SIMULATOR_INSTRUMENT_H

#include "Simulator/Machine/Kernel.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace heddle::sim {

/// The functions that instrumented code calls; see Block for what they do.
namespace symbols {
constexpr llvm::StringLiteral kReadSpecial = "heddle_read_special",
                              kAccess = "heddle_access",
                              kCopyAsync = "heddle_copy_async",
                              kCommitGroup = "heddle_commit_group",
                              kWaitForGroups = "heddle_wait_for_groups",
                              kMeetBlock = "heddle_meet_block",
                              kMeetWarp = "heddle_meet_warp";
} // namespace symbols

/// Copies `kernel`, lowered to LLVM with NVVM or ROCDL, into `host` as a
/// function `entryName` that runs one thread on this machine. Refuses any op
/// that the machine does not model.
llvm::Expected<Kernel> instrumentKernel(mlir::LLVM::LLVMFuncOp kernel,
                                        mlir::ModuleOp host,
                                        llvm::StringRef entryName);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_INSTRUMENT_H
