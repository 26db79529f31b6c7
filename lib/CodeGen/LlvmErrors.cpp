//===- LlvmErrors.cpp - LLVM's errors, returned and not fatal -------------===//

#include "CodeGen/LlvmErrors.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/PrettyStackTrace.h"
#include <csetjmp>
#include <mutex>

using namespace llvm;

namespace {
struct Attempt {
  mlir::MLIRContext *warnings;
  /// The first one.
  std::string error;
  std::jmp_buf exit;
};
} // namespace

static thread_local Attempt *current;

static void onDiagnostic(const DiagnosticInfo *info, void *) {
  std::string text;
  raw_string_ostream os(text);
  DiagnosticPrinterRawOStream printer(os);
  info->print(printer);
  if (info->getSeverity() == DS_Warning)
    mlir::emitWarning(mlir::UnknownLoc::get(current->warnings), text);
  else if (info->getSeverity() == DS_Error && current->error.empty())
    current->error = text;
}

/// LLVM's frames are built without exceptions, so this jumps over them.
static void onFatalError(void *, const char *reason, bool) {
  if (!current) {
    errs() << "error: " << reason << "\n";
    return;
  }
  if (current->error.empty())
    current->error = reason;
  std::longjmp(current->exit, 1); // NOLINT(modernize-avoid-setjmp-longjmp)
}

/// Returns false after a fatal error.
static bool runToEnd(function_ref<void()> body) {
  if (setjmp(current->exit)) // NOLINT(modernize-avoid-setjmp-longjmp)
    return false;
  body();
  return true;
}

Error heddle::withLlvmContext(mlir::MLIRContext *warnings,
                              function_ref<Error(LLVMContext &)> body) {
  static std::once_flag once;
  std::call_once(once, [] {
    remove_fatal_error_handler();
    install_fatal_error_handler(onFatalError);
  });
  Attempt attempt{warnings};
  current = &attempt;
  const void *stack = SavePrettyStackState();
  std::optional<Error> result;
  if (!runToEnd([&] {
        LLVMContext context;
        context.setDiagnosticHandlerCallBack(onDiagnostic, nullptr,
                                             /*RespectFilters=*/true);
        result.emplace(body(context));
      }))
    RestorePrettyStackState(stack);
  current = nullptr;
  if (result && attempt.error.empty())
    return std::move(*result);
  if (result)
    consumeError(std::move(*result));
  return createStringError("LLVM cannot compile these kernels: " +
                           StringRef(attempt.error).trim());
}
