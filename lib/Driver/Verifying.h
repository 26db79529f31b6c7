//===- Verifying.h - Scheduling a payload, and checking it ------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_VERIFYING_H
#define HEDDLE_DRIVER_VERIFYING_H

#include "Driver/Workspace.h"

namespace heddle {

/// Sets the verdict and the broken step of `result`. A verdict other than ok is
/// a ReportedError.
llvm::Error verifyPayload(Workspace &workspace, const SourceText &source,
                          const CompileOptions &options,
                          const CheckOptions &check, VerifyResult &result);

} // namespace heddle

#endif // HEDDLE_DRIVER_VERIFYING_H
