//===- Suite.h - A regression suite's file ----------------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_REGRESS_SUITE_H
#define HEDDLE_INTERPRETER_REGRESS_SUITE_H

#include "interpreter/Flags.h"

#include <map>
#include <vector>

namespace heddle::regress {

/// One point of a case's matrix. Its paths are as the suite gives them.
struct Case {
  /// With the point in brackets, if the case has several.
  std::string name;
  Request request;
  /// Each is empty if there is none.
  std::string golden, patterns;
  /// Unless empty, the schedule must fail, with this in an error.
  std::string refusal;
  bool verifies = false;
  /// By the names in kResources, and those of listCounts.
  std::map<std::string, int64_t> limits;
  /// 0 for the command line's.
  int64_t timeoutSeconds = 0;

  static constexpr std::array<llvm::StringRef, 3> kResources = {
      "registers", "stack_bytes", "shared_bytes"};
};

llvm::Expected<std::vector<Case>> readSuite(llvm::StringRef path);

} // namespace heddle::regress

#endif // HEDDLE_INTERPRETER_REGRESS_SUITE_H
