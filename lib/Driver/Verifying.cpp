//===- Verifying.cpp - Scheduling a payload, and checking it --------------===//

#include "Driver/Verifying.h"

#include "Driver/Estimating.h"
#include "Driver/Simulation.h"
#include "Support/Refusal.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;

/// Schedules `payload`, and checks it after each step until one breaks it.
static Error followSteps(Workspace &workspace, Payload &payload,
                         ModuleOp original, const CompileOptions &options,
                         const CheckOptions &check, VerifyResult &result) {
  std::optional<OperationFingerPrint> last;
  auto checkAfter = [&](StringRef name, Location location) {
    OperationFingerPrint now(payload.getModule());
    if (result.brokenStep || std::exchange(last, now) == now)
      return;
    auto verdict = verifyModule(original, payload.getModule(), true,
                                options.function, check);
    std::string place = describe(location);
    using enum Message::Kind;
    if (!verdict) {
      workspace.say(Note, place,
                    "not checked after " + name + ": " +
                        toDiagnostic(verdict.takeError(), location).str());
    } else if (verdict->isOk()) {
      workspace.say(Note, place,
                    name == "no step" ? "ok before any step"
                                      : ("ok after " + name).str());
    } else if (!verdict->isWrong()) {
      workspace.say(Note, place,
                    "inconclusive after " + name + ": " +
                        verdict->doubts.front());
    } else {
      workspace.say(Error, place, "the program is first wrong after " + name);
      result.brokenStep = {name.str(), place};
      result.verdict = *verdict;
    }
  };
  checkAfter("no step", original.getLoc());
  auto after = [&](ArrayRef<Operation *> chain) {
    checkAfter(chain.front()->getName().getStringRef(),
               chain.front()->getLoc());
  };
  payload.hooks.after = after;
  Error error = payload.schedule(workspace, options);
  payload.hooks = {};
  return error;
}

Error heddle::verifyPayload(Workspace &workspace, const SourceText &source,
                            const CompileOptions &options,
                            const CheckOptions &check, VerifyResult &result) {
  bool hasAgainst = !check.against.empty();
  if (hasAgainst && (!options.schedule.empty() || !options.knobs.empty() ||
                     !options.tunedFile.empty()))
    return llvm::make_error<UsageError>(
        "--against takes a program that is already "
        "scheduled, so it excludes --schedule, --set and --tuned");
  if (hasAgainst && check.checksEachStep)
    return llvm::make_error<UsageError>(
        "--each-step follows a schedule, so it excludes --against");

  llvm::Expected<Payload> payload = Payload::parse(workspace, options, source);
  if (!payload)
    return payload.takeError();
  OwningOpRef<ModuleOp> original = payload->getModule().clone();
  bool isScheduled = !hasAgainst && payload->hasSchedule(options);
  if (Error error =
          hasAgainst ? Payload::read(workspace, options, check.against)
                           .moveInto(*payload)
          : check.checksEachStep ? followSteps(workspace, *payload, *original,
                                               options, check, result)
                                 : payload->schedule(workspace, options)) {
    result.verdict.reset();
    return error;
  }

  llvm::Expected<sim::Verdict> verdict =
      result.verdict
          ? *result.verdict
          : verifyModule(*original, payload->getModule(),
                         hasAgainst || isScheduled, options.function, check);
  if (!verdict)
    return verdict.takeError();
  doubtIfIdle(*verdict, isScheduled && !options.trace.stopAfter);
  result.verdict = *verdict;
  if (check.estimates && !verdict->isWrong())
    if (Error error = estimateModule(*original, payload->getModule(),
                                     options.function, check)
                          .moveInto(result.estimate))
      return error;
  return verdict->isOk() ? Error::success() : llvm::make_error<ReportedError>();
}
