//===- Refusal.cpp - An error with a place and advice ---------------------===//

#include "Support/Refusal.h"

#include "mlir/IR/Operation.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;

char Refusal::ID;

void Refusal::log(raw_ostream &os) const {
  os << summary;
  for (const std::string &note : notes)
    os << "\nnote: " << note;
}

llvm::Error heddle::refuse(Location location, const Twine &message,
                           ArrayRef<std::string> notes) {
  return llvm::make_error<Refusal>(location, message.str(), notes);
}

llvm::Error heddle::refuse(Operation *op, const Twine &message,
                           ArrayRef<std::string> notes) {
  return refuse(op->getLoc(), message, notes);
}

Diagnostic heddle::toDiagnostic(llvm::Error error, Location fallback) {
  Diagnostic diagnostic(fallback, DiagnosticSeverity::Error);
  llvm::handleAllErrors(
      std::move(error),
      [&](const Refusal &refusal) {
        diagnostic = Diagnostic(refusal.location, DiagnosticSeverity::Error);
        diagnostic << Twine(refusal.summary);
        for (const std::string &note : refusal.notes)
          diagnostic.attachNote() << Twine(note);
      },
      [&](const llvm::ErrorInfoBase &other) {
        diagnostic << Twine(other.message());
      });
  return diagnostic;
}

std::string heddle::describe(Location location) {
  auto file = location->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "unknown";
  return llvm::formatv("{0}:{1}:{2}", file.getFilename().getValue(),
                       file.getLine(), file.getColumn());
}
