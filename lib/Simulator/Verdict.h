//===- Verdict.h - What a check concludes -----------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_VERDICT_H
#define HEDDLE_SIMULATOR_VERDICT_H

#include "Simulator/Machine/Report.h"
#include "llvm/ADT/STLExtras.h"

#include <optional>

namespace heddle::sim {

struct Verdict {
  /// Absent if nothing was compared.
  std::optional<double> maxError;
  std::vector<std::string> mismatches;
  /// Why the check could have passed a wrong program.
  std::vector<std::string> doubts;
  /// What the reader should know of how the check was made.
  std::vector<std::string> notes;
  Report report;
  /// Whether an array has no elements, so that no kernel may need to run.
  bool isEmpty = false;

  bool isWrong() const {
    return !mismatches.empty() || !report.hazards.empty();
  }
  bool isOk() const { return !isWrong() && doubts.empty(); }
  const char *getName() const {
    return isWrong() ? "wrong" : isOk() ? "ok" : "inconclusive";
  }

  void merge(const Verdict &other) {
    if (other.maxError)
      maxError = std::max(maxError.value_or(0), *other.maxError);
    for (auto list : {&Verdict::mismatches, &Verdict::doubts, &Verdict::notes})
      for (const std::string &text : other.*list)
        if (!llvm::is_contained(this->*list, text))
          (this->*list).push_back(text);
    report.merge(other.report);
    isEmpty |= other.isEmpty;
  }
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_VERDICT_H
