//===- Case.h - Checks one case of a suite ----------------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_REGRESS_CASE_H
#define HEDDLE_INTERPRETER_REGRESS_CASE_H

#include "interpreter/Regress/Suite.h"

namespace heddle::regress {

/// Runs in the suite's folder, and says what is wrong on standard error. With
/// `updates`, the golden is written if all else passes.
llvm::Error checkCase(const Case &one, bool updates);

} // namespace heddle::regress

#endif // HEDDLE_INTERPRETER_REGRESS_CASE_H
