//===- Verify.cpp - heddle verify -----------------------------------------===//

#include "Simulator/Verify/Verify.h"
#include "Support/Refusal.h"
#include "Support/TextFile.h"
#include "interpreter/Simulation.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::make_error;

static llvm::Expected<sim::VerifyOptions>
parseOptions(const Arguments &arguments) {
  if (arguments.has("--against") &&
      (arguments.has("--schedule") || arguments.has("--set") ||
       arguments.has("--tuned")))
    return make_error<UsageError>(
        "--against takes a program that is already "
        "scheduled, so it excludes --schedule, --set and --tuned");
  if (arguments.has("--against") && arguments.has("--each-step"))
    return make_error<UsageError>(
        "--each-step follows a schedule, so it excludes --against");
  return parseRunOptions(arguments);
}

namespace {
/// The first step after which the program is wrong.
struct BrokenStep {
  std::string name, location;
  sim::Verdict verdict;
};
} // namespace

/// Schedules `payload`, and checks it after each step until one breaks it.
static Error followSteps(Workspace &workspace, const Arguments &arguments,
                         Payload &payload, ModuleOp original,
                         const sim::VerifyOptions &options,
                         std::optional<BrokenStep> &broken) {
  std::optional<OperationFingerPrint> last;
  auto check = [&](StringRef name, Location location) {
    OperationFingerPrint now(payload.getModule());
    if (broken || std::exchange(last, now) == now)
      return;
    auto verdict =
        verifyModule(original, payload.getModule(), true, arguments, options);
    std::string place = describe(location);
    if (!verdict) {
      llvm::errs() << place << ": note: not checked after " << name << ": "
                   << toDiagnostic(verdict.takeError(), location).str() << "\n";
    } else if (!verdict->isWrong() && !verdict->isOk()) {
      llvm::errs() << place << ": note: inconclusive after " << name << ": "
                   << verdict->doubts.front() << "\n";
    } else if (verdict->isOk()) {
      llvm::errs() << place << ": note: ok "
                   << (name == "no step" ? "before any step"
                                         : ("after " + name).str())
                   << "\n";
    } else {
      llvm::errs() << place << ": error: the program is first wrong after "
                   << name << "\n";
      broken = {name.str(), place, *verdict};
    }
  };
  check("no step", original.getLoc());
  auto after = [&](ArrayRef<Operation *> chain) {
    check(chain.front()->getName().getStringRef(), chain.front()->getLoc());
  };
  payload.hooks.after = after;
  Error error = payload.schedule(workspace, arguments);
  payload.hooks = {};
  return error;
}

static Error verifyIn(Workspace &workspace, const Arguments &arguments,
                      const sim::VerifyOptions &options) {
  auto payload = Payload::read(workspace, arguments, arguments.getOperand());
  if (!payload)
    return payload.takeError();
  OwningOpRef<ModuleOp> original = payload->getModule().clone();
  bool compares = arguments.has("--against") || payload->hasSchedule(arguments);
  std::optional<BrokenStep> broken;
  if (Error error =
          arguments.has("--against")
              ? Payload::read(workspace, arguments, arguments.get("--against"))
                    .moveInto(*payload)
          : arguments.has("--each-step")
              ? followSteps(workspace, arguments, *payload, *original, options,
                            broken)
              : payload->schedule(workspace, arguments))
    return error;

  llvm::Expected<sim::Verdict> total =
      broken ? broken->verdict
             : verifyModule(*original, payload->getModule(), compares,
                            arguments, options);
  if (!total)
    return total.takeError();
  doubtIfIdle(*total, compares && !arguments.has("--against") &&
                          !arguments.has("--stop-after"));
  printFindings(*total);
  if (arguments.has("--json"))
    printJson(*total, broken ? std::optional(llvm::json::Object{
                                   {"name", toUtf8(broken->name)},
                                   {"location", toUtf8(broken->location)}})
                             : std::nullopt);
  else
    printSummary(*total);
  return total->isOk() ? Error::success() : make_error<ReportedError>();
}

static Error runVerify(const Arguments &arguments) {
  llvm::Expected<sim::VerifyOptions> options = parseOptions(arguments);
  if (!options)
    return options.takeError();
  return Workspace::run(arguments, [&](Workspace &workspace) {
    return verifyIn(workspace, arguments, *options);
  });
}

Command heddle::getVerifyCommand() {
  return {"verify",
          "PAYLOAD",
          "Simulate the scheduled program, and compare it with the original.",
          "matmul.mlir --schedule auto --target sm_80",
          withPayloadFlags(withRunFlags({
              {"--expected", "FILE.npy",
               "with --input: one for each result, then each memref that is "
               "written",
               true},
              {"--against", "FILE", "check this scheduled program instead"},
              {"--each-step", "",
               "check after every step, and name the first that breaks it"},
              {"--json", "", "print one JSON object"},
          })),
          runVerify};
}
