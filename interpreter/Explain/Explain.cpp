//===- Explain.cpp - heddle explain ---------------------------------------===//

#include "interpreter/Explain/Page.h"

#include "Driver/Files.h"
#include "interpreter/Estimates.h"
#include "interpreter/Flags.h"
#include "interpreter/Verdicts.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
using llvm::Error;
using llvm::formatv;

/// Three digits and a power of ten, such as "2.10M".
static std::string abbreviate(uint64_t count) {
  if (count < 10000)
    return std::to_string(count);
  auto scaled = static_cast<double>(count) / 1000;
  StringRef units = "kMGTPE";
  while (scaled >= 999.5) {
    scaled /= 1000;
    units = units.drop_front();
  }
  int decimals = scaled < 9.995 ? 2 : scaled < 99.95 ? 1 : 0;
  return formatv("{0}{1}", llvm::format("%.*f", decimals, scaled),
                 units.front());
}

/// The bytes moved, and the mean bytes of one access.
static std::string formatTraffic(const sim::Traffic &traffic) {
  uint64_t bytes = traffic.readBytes + traffic.writtenBytes;
  uint64_t accesses = llvm::sum_of(llvm::make_second_range(traffic.widths));
  return formatv("{0,8}{1,6}", abbreviate(bytes),
                 accesses ? formatv("{0:f1}", static_cast<double>(bytes) /
                                                  static_cast<double>(accesses))
                                .str()
                          : "-");
}

static void printTable(const Explanation &explanation, raw_ostream &os) {
  auto getName = [](const ExplainedStep &step) {
    StringRef name = step.name;
    name.consume_front("transform.");
    name.consume_front("heddle.");
    return name.str();
  };
  size_t width = 0;
  for (const ExplainedStep &step : explanation.steps)
    width = std::max(width, getName(step).size());
  os.indent(width + 12)
      << "global        shared            bank          matrix\n";
  os << "    " << llvm::left_justify("step", width)
     << " result  bytes width   bytes width conflicts barriers instrs\n";
  std::pair<uint64_t, uint64_t> sample;
  for (auto [number, step] : llvm::enumerate(explanation.steps)) {
    if (step.isIdle && step.diff.empty())
      continue;
    os << formatv("{0,3} ", number) << llvm::left_justify(getName(step), width)
       << " ";
    StringRef result = !step.isChecked() ? "-"
                       : step.isWrong()  ? "WRONG"
                                         : "ok";
    const sim::Report *counts = step.getCounts();
    if (counts && !step.diff.empty())
      os << formatv(
          "{0,-5}{1}{2}{3,10}{4,9}{5,7}", result, formatTraffic(counts->global),
          formatTraffic(counts->shared), abbreviate(counts->bankConflicts),
          abbreviate(counts->barriers), abbreviate(counts->matrixInstructions));
    else if (step.diff.empty())
      os << formatv("{0,-8}(no change)", result);
    else
      os << result;
    // Counts over different samples do not compare.
    if (counts && counts->blocksRun < counts->blocksTotal &&
        sample != std::pair(counts->blocksRun, counts->blocksTotal)) {
      sample = {counts->blocksRun, counts->blocksTotal};
      os << formatv("  (from here, {0} of {1} blocks)", sample.first,
                    sample.second);
    }
    os << "\n";
  }
  for (const Resources &kernel : explanation.kernels) {
    os << formatv("{0}: {1} registers, {2} stack bytes, {3} shared bytes\n",
                  kernel.kernel, kernel.registers, kernel.stackBytes,
                  kernel.sharedBytes);
    Occupancy occupancy = getOccupancy(*explanation.chip, kernel);
    if (kernel.threads)
      os << formatv("  a multiprocessor holds {0} block{1} ({2} of {3} warps), "
                    "limited by {4}\n",
                    occupancy.blocks, occupancy.blocks == 1 ? "" : "s",
                    occupancy.warps, occupancy.mostWarps, occupancy.limit);
  }
  if (explanation.estimate)
    os << describe(*explanation.estimate) << "\n";
}

/// Says why steps went unchecked, and what is wrong after the first bad one.
static void printNotes(const Explanation &explanation) {
  for (const std::string &note : explanation.notes)
    llvm::errs() << "note: " << note << "\n";
  StringRef last;
  for (auto [number, step] : llvm::enumerate(explanation.steps)) {
    if (!step.isChecked() && step.obstacle != last)
      llvm::errs() << "note: not checked from step " << number << ": "
                   << step.obstacle << "\n";
    last = step.obstacle;
    if (step.verdict && step.isWrong()) {
      llvm::errs() << "error: the program is first wrong at step " << number
                   << ", " << step.name << "\n";
      sim::Verdict findings = *step.verdict;
      findings.notes.clear();
      printFindings(findings);
      return;
    }
  }
}

static Error explainIn(Workspace &workspace, const Arguments &arguments,
                       Request &request) {
  // Every step is simulated, and the first kernels do scalar arithmetic.
  request.check.run.fullRunWork = 1 << 27;
  request.check.run.refusesLongRuns = true;
  auto payload = Payload::read(workspace, request.options, request.payload);
  if (!payload)
    return payload.takeError();
  if (!payload->hasSchedule(request.options))
    return llvm::make_error<UsageError>(
        "there is no schedule to explain; give --schedule");
  if (Error error = checkIsNoInput(arguments.get("-o"), request.listInputs()))
    return error;
  auto explanation =
      recordSteps(workspace, request.options, *payload, request.check);
  if (!explanation)
    return explanation.takeError();

  printNotes(*explanation);
  llvm::json::Value data =
      toJson(*explanation, workspace, arguments.getOperand());
  if (arguments.has("--json"))
    llvm::outs() << data << "\n";
  else if (arguments.get("-o") != "-")
    printTable(*explanation, llvm::outs());
  if (arguments.has("-o"))
    if (Error error = writeOutput(
            arguments.get("-o"), [&](raw_ostream &os) { printPage(data, os); }))
      return error;
  bool isOk =
      explanation->failure.empty() &&
      llvm::none_of(explanation->steps, std::mem_fn(&ExplainedStep::isWrong));
  return isOk ? Error::success() : llvm::make_error<ReportedError>();
}

static Error explain(const Arguments &arguments) {
  if (arguments.has("--json") && arguments.get("-o") == "-")
    return llvm::make_error<UsageError>(
        "--json and -o - both want standard output");
  return runInDriver(arguments, [&](Workspace &workspace, Request &request) {
    return explainIn(workspace, arguments, request);
  });
}

Command heddle::getExplainCommand() {
  return {
      "explain",
      "PAYLOAD",
      "Show what each step of a schedule does, as a table and a page.",
      "matmul.mlir --schedule auto -o report.html",
      withPayloadFlags(withRunFlags(
          {{"-o", "REPORT.html", "also write a page with diffs and pictures"},
           {"--json", "", "print the page's data instead of the table"}})),
      explain};
}
