//===- Verdicts.h - Telling what a simulation found -------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_VERDICTS_H
#define HEDDLE_INTERPRETER_VERDICTS_H

#include "Simulator/Timeline/Estimate.h"
#include "Simulator/Verdict.h"
#include "llvm/Support/JSON.h"

namespace heddle {

/// These write to standard error.
void printHazards(const sim::Report &report);
void printFindings(const sim::Verdict &verdict);

/// These write to standard output. `step` is the first that broke the program.
void printSummary(const sim::Verdict &verdict,
                  const std::optional<sim::Estimate> &estimate = std::nullopt);
void printJson(const sim::Verdict &verdict,
               const std::optional<sim::Estimate> &estimate = std::nullopt,
               std::optional<llvm::json::Object> step = std::nullopt);

/// Every number of that JSON but the error, by its keys with dots between.
std::map<std::string, uint64_t> listCounts(const sim::Report &report);
/// Whether some run could have a count of this name.
bool isCountName(llvm::StringRef name);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_VERDICTS_H
