//===- Junit.h - A suite's results as JUnit XML -----------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_REGRESS_JUNIT_H
#define HEDDLE_INTERPRETER_REGRESS_JUNIT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

namespace heddle::regress {

struct CaseResult {
  std::string name;
  /// One line, which is empty if the case passed; and all that it printed.
  std::string failure, log;
};

/// Leaves out times, so that the same results give the same bytes.
void writeJunit(llvm::raw_ostream &os, llvm::StringRef suite,
                llvm::ArrayRef<CaseResult> outcomes);

} // namespace heddle::regress

#endif // HEDDLE_INTERPRETER_REGRESS_JUNIT_H
