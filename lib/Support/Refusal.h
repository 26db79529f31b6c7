//===- Refusal.h - An error with a place and advice -------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_REFUSAL_H
#define HEDDLE_SUPPORT_REFUSAL_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace heddle {

/// Why something cannot be done. The message gives the number that broke the
/// rule; the notes give the context, and a change that would work.
class Refusal : public llvm::ErrorInfo<Refusal> {
public:
  static char ID;

  Refusal(mlir::Location location, std::string message,
          llvm::ArrayRef<std::string> notes)
      : location(location), summary(std::move(message)), notes(notes) {}

  void log(llvm::raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  mlir::Location location;
  std::string summary;
  llvm::SmallVector<std::string> notes;
};

llvm::Error refuse(mlir::Location location, const llvm::Twine &message,
                   llvm::ArrayRef<std::string> notes = {});
llvm::Error refuse(mlir::Operation *op, const llvm::Twine &message,
                   llvm::ArrayRef<std::string> notes = {});

/// Converts any error. One that is not a Refusal is placed at `fallback`.
mlir::Diagnostic toDiagnostic(llvm::Error error, mlir::Location fallback);

/// For example "matmul.mlir:3:8".
std::string describe(mlir::Location location);

} // namespace heddle

#endif // HEDDLE_SUPPORT_REFUSAL_H
