//===- Errors.h - The driver's kinds of error -------------------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_ERRORS_H
#define HEDDLE_DRIVER_ERRORS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace heddle {

/// Options that are wrong, whatever the payload.
class UsageError : public llvm::ErrorInfo<UsageError, llvm::StringError> {
public:
  static char ID;
  explicit UsageError(const llvm::Twine &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
};

/// A failure that has been explained already.
class ReportedError : public llvm::ErrorInfo<ReportedError, llvm::StringError> {
public:
  static char ID;
  ReportedError() : ErrorInfo("", llvm::inconvertibleErrorCode()) {}
};

/// Runs code of the launcher's, which reports failure by throwing.
llvm::Error catchFailure(llvm::function_ref<void()> body);

} // namespace heddle

#endif // HEDDLE_DRIVER_ERRORS_H
