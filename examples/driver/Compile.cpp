//===- Compile.cpp - Verifies a payload, and prints its assembly ----------===//

#include "Driver/Driver.h"

/// Prints the errors of a call, and returns whether it succeeded.
static bool report(const heddle::Outcome &outcome) {
  for (const heddle::Message &message : outcome.messages)
    if (message.kind == heddle::Message::Kind::Error)
      llvm::errs() << message.rendered;
  return static_cast<bool>(outcome);
}

static void report(const heddle::sim::Verdict &verdict) {
  llvm::outs() << "// verdict: " << verdict.getName() << "\n";
  for (const heddle::sim::Hazard &hazard : verdict.report.hazards)
    llvm::errs() << hazard.location << ": " << hazard.message << "\n";
  for (const std::string &reason :
       llvm::concat<const std::string>(verdict.mismatches, verdict.doubts))
    llvm::errs() << reason << "\n";
}

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: compile PAYLOAD CHIP\n";
    return 2;
  }
  heddle::SourceText payload =
      llvm::ExitOnError("error: ")(heddle::SourceText::read(argv[1]));
  heddle::Driver driver{.catalogFolder = CATALOG};
  heddle::CompileOptions options{.schedule = "auto", .target = argv[2]};

  heddle::VerifyResult checked = driver.verify(payload, options);
  if (checked.verdict)
    report(*checked.verdict);
  if (!report(checked))
    return 1;

  heddle::CompileResult compiled =
      driver.compile(payload, options, heddle::Emit::Assembly);
  if (!report(compiled))
    return 1;
  for (const heddle::AppliedSchedule &schedule : compiled.schedules)
    llvm::outs() << "// @" << schedule.function << ": " << schedule.name
                 << "\n";
  llvm::outs() << compiled.code.value_or("");
}
