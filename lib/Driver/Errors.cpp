//===- Errors.cpp - The driver's kinds of error ---------------------------===//

#include "Driver/Errors.h"

using namespace heddle;
using namespace llvm;

char UsageError::ID;
char ReportedError::ID;

Error heddle::catchFailure(function_ref<void()> body) {
  try {
    body();
    return Error::success();
  } catch (const std::exception &failure) {
    return createStringError(Twine(failure.what()));
  }
}
