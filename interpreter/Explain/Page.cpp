//===- Page.cpp - An explanation as JSON and as HTML ----------------------===//

#include "interpreter/Explain/Page.h"

#include "Support/TextFile.h"
#include "interpreter/Estimates.h"
#include "interpreter/Flags.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
namespace json = llvm::json;

// Defines kHtml, kStyle, kScript, and kOpDocs as mlir-tblgen writes them.
#include "interpreter/Explain/Embedded.inc"

/// Null for an op that is not Heddle's own.
static json::Value findDocumentation(StringRef name) {
  StringRef section = kOpDocs.split(("### `" + name + "`").str()).second;
  if (section.empty())
    return nullptr;
  auto [summary, rest] = section.split("\n_").second.split("_\n");
  return json::Object{
      {"summary", summary},
      {"description",
       rest.split("\nInterfaces: ").first.split("\nTraits: ").first.trim()}};
}

static json::Object describeCounts(const sim::Report &report) {
  json::Object instructions;
  for (const auto &[name, count] : report.instructions)
    instructions[name] = count;
  json::Object counts{{"blocks_run", report.blocksRun},
                      {"blocks_total", report.blocksTotal},
                      {"bank_conflicts", report.bankConflicts},
                      {"barriers", report.barriers},
                      {"matrix_instructions", report.matrixInstructions},
                      {"instructions", std::move(instructions)}};
  for (const auto &[memory, traffic] :
       {std::pair<std::string, const sim::Traffic *>("global", &report.global),
        {"shared", &report.shared}}) {
    json::Object widths;
    for (auto [bytes, count] : traffic->widths)
      widths[std::to_string(bytes)] = count;
    counts[memory + "_widths"] = std::move(widths);
    counts[memory + "_read_bytes"] = traffic->readBytes;
    counts[memory + "_written_bytes"] = traffic->writtenBytes;
  }
  return counts;
}

static json::Array listFindings(const ExplainedStep &step) {
  if (!step.verdict || !step.isChecked())
    return json::Array{toUtf8(step.obstacle)};
  json::Array findings(llvm::map_range(step.verdict->mismatches, toUtf8));
  for (const sim::Hazard &hazard : step.verdict->report.hazards)
    findings.push_back(
        toUtf8(llvm::formatv("{0}: {1}: {2}", hazard.location,
                             getName(hazard.kind), hazard.message)
                   .str()));
  return findings;
}

/// The start of `diff`, within `maxBytes`, and the number of lines left out.
static std::pair<std::string, size_t> shorten(StringRef diff, size_t maxBytes) {
  // A constant can make one line of megabytes.
  constexpr size_t kMaxLines = 4000, kMaxLineBytes = 600;
  std::string kept;
  for (size_t lines = 0;
       !diff.empty() && lines < kMaxLines && kept.size() < maxBytes; ++lines) {
    auto [line, rest] = diff.split('\n');
    kept += (line.take_front(kMaxLineBytes) +
             (line.size() > kMaxLineBytes ? " ...\n" : "\n"))
                .str();
    diff = rest;
  }
  return {toUtf8(kept), diff.count('\n')};
}

static json::Object describeStep(const ExplainedStep &step,
                                 ArrayRef<StringAttr> files,
                                 size_t maxDiffBytes) {
  json::Array places;
  for (FileLineColLoc place : step.places)
    places.push_back(json::Object{
        {"file", llvm::find(files, place.getFilename()) - files.begin()},
        {"line", place.getLine()}});
  auto [diff, omitted] = shorten(step.diff, maxDiffBytes);
  json::Object object{
      {"name", toUtf8(step.name)},
      {"places", std::move(places)},
      {"diff", std::move(diff)},
      {"diff_lines_omitted", omitted},
      {"remarks", json::Array(llvm::map_range(step.remarks, toUtf8))},
      {"result", !step.isChecked() ? "unchecked"
                 : step.isWrong()  ? "wrong"
                                   : "ok"},
      {"findings", listFindings(step)},
      {"max_error", nullptr},
      {"counts", nullptr}};
  // JSON has no infinity.
  if (step.verdict && step.verdict->maxError)
    object["max_error"] =
        std::min(*step.verdict->maxError, std::numeric_limits<double>::max());
  if (const sim::Report *counts = step.getCounts())
    object["counts"] = describeCounts(*counts);
  return object;
}

static json::Object describeKernel(const Resources &kernel, const Chip &chip) {
  Occupancy occupancy = getOccupancy(chip, kernel);
  return json::Object{{"name", toUtf8(kernel.kernel)},
                      {"threads", kernel.threads},
                      {"registers", kernel.registers},
                      {"stack_bytes", kernel.stackBytes},
                      {"shared_bytes", kernel.sharedBytes},
                      {"resident_blocks", occupancy.blocks},
                      {"resident_warps", occupancy.warps},
                      {"most_warps", occupancy.mostWarps},
                      {"limited_by", occupancy.limit}};
}

json::Value heddle::toJson(const Explanation &explanation,
                           const Workspace &workspace, StringRef payloadName) {
  llvm::SetVector<StringAttr> names;
  size_t changes = 0;
  for (const ExplainedStep &step : explanation.steps) {
    changes += !step.diff.empty();
    for (FileLineColLoc place : llvm::reverse(step.places))
      names.insert(place.getFilename());
  }
  json::Array files, steps, knobs, kernels;
  json::Object docs;
  // A report is for sharing, so it does not say where the tool is installed.
  std::string catalog = getDriver().catalogFolder;
  for (StringAttr name : names) {
    StringRef shown = name.getValue();
    shown.consume_front(catalog);
    files.push_back(json::Object{{"name", toUtf8(shown)},
                                 {"text", toUtf8(workspace.getText(name))}});
  }
  constexpr size_t kAllDiffBytes = 5 << 19;
  size_t spent = 0;
  for (const ExplainedStep &step : explanation.steps) {
    size_t share = (kAllDiffBytes - std::min(spent, kAllDiffBytes)) /
                   std::max<size_t>(changes, 1);
    changes -= !step.diff.empty();
    spent += std::min(share, step.diff.size());
    steps.push_back(describeStep(step, names.getArrayRef(), share));
    if (json::Value doc = findDocumentation(step.name); !doc.getAsNull())
      docs[step.name] = std::move(doc);
  }
  for (const Knob &knob : explanation.knobs)
    knobs.push_back(json::Object{{"name", toUtf8(knob.name)},
                                 {"value", toUtf8(knob.value)}});
  for (const Resources &kernel : explanation.kernels)
    kernels.push_back(describeKernel(kernel, *explanation.chip));
  return json::Object{
      {"payload", toUtf8(payloadName)},
      {"chip", explanation.chip->name},
      {"failure",
       explanation.failure.empty()
           ? json::Value(nullptr)
           : toUtf8(llvm::join(llvm::split(explanation.failure, catalog), ""))},
      {"notes", json::Array(llvm::map_range(explanation.notes, toUtf8))},
      {"knobs", std::move(knobs)},
      {"files", std::move(files)},
      {"docs", std::move(docs)},
      {"steps", std::move(steps)},
      {"estimate",
       explanation.estimate
           ? json::Value(toJson(*explanation.estimate, /*hasLaunches=*/true))
           : nullptr},
      {"kernels", std::move(kernels)},
      {"pictures", json::Array(explanation.pictures)}};
}

void heddle::printPage(const json::Value &data, raw_ostream &os) {
  // With no '<' left, users' text cannot end the script element that holds it.
  std::string text = llvm::formatv("{0}", data);
  std::string escaped = llvm::join(llvm::split(text, '<'), "\\u003c");
  const std::array<std::pair<StringRef, StringRef>, 3> parts = {
      {{"/*STYLE*/", kStyle}, {"/*SCRIPT*/", kScript}, {"/*DATA*/", escaped}}};
  for (StringRef rest = kHtml; !rest.empty();) {
    auto [marker, part] = std::ranges::min(
        parts, {}, [&](const auto &one) { return rest.find(one.first); });
    auto [head, tail] = rest.split(marker);
    os << head << (head.size() < rest.size() ? part : "");
    rest = tail;
  }
}
