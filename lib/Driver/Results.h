//===- Results.h - What a call of the driver gives --------------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_RESULTS_H
#define HEDDLE_DRIVER_RESULTS_H

#include "Catalog/Knobs.h"
#include "Simulator/Timeline/Estimate.h"
#include "Simulator/Verdict.h"
#include <functional>

namespace heddle {

struct Message {
  /// Info is a schedule's name, a model's summary, or a trace of steps.
  enum class Kind : uint8_t { Error, Warning, Note, Info };

  Kind kind;
  /// For example "matmul.mlir:3:8"; empty if it has none.
  std::string location;
  std::string text;
  /// Whole lines for a terminal, with the source and any notes.
  std::string rendered;
};

using Listener = std::function<void(const Message &)>;

/// A schedule that was applied.
struct AppliedSchedule {
  /// Empty if it was applied to the whole module.
  std::string function;
  std::string name;
  Settings knobs;
};

struct Outcome {
  enum class Status : uint8_t { Ok, Failed, BadOptions };

  Status status = Status::Ok;
  /// Empty if the driver has a listener.
  std::vector<Message> messages;
  std::vector<AppliedSchedule> schedules;

  explicit operator bool() const { return status == Status::Ok; }
};

struct CompileResult : Outcome {
  /// The text or the binary. Absent for a bundle, and after an error.
  std::optional<std::string> code;
  /// A bundle's files, by name.
  std::map<std::string, std::string> bundle;
};

/// Its status is Ok only if the verdict is.
struct VerifyResult : Outcome {
  struct Step {
    std::string name, location;
  };

  /// Absent if the check could not be made.
  std::optional<sim::Verdict> verdict;
  /// With `checksEachStep`, the first after which the program is wrong.
  std::optional<Step> brokenStep;
  std::optional<sim::Estimate> estimate;
};

struct EstimateResult : Outcome {
  sim::Estimate estimate;
};

} // namespace heddle

#endif // HEDDLE_DRIVER_RESULTS_H
