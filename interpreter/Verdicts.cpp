//===- Verdicts.cpp - Telling what a simulation found ---------------------===//

#include "interpreter/Verdicts.h"

#include "Support/TextFile.h"
#include "interpreter/Estimates.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace heddle;
using llvm::formatv;
namespace json = llvm::json;

void heddle::printHazards(const sim::Report &report) {
  for (const sim::Hazard &hazard : report.hazards)
    llvm::errs() << hazard.location << ": error: " << getName(hazard.kind)
                 << ": " << hazard.message << "\n";
}

void heddle::printFindings(const sim::Verdict &verdict) {
  for (const std::string &note : verdict.notes)
    llvm::errs() << "note: " << note << "\n";
  printHazards(verdict.report);
  for (const std::string &mismatch : verdict.mismatches)
    llvm::errs() << "error: mismatch: " << mismatch << "\n";
  for (const std::string &doubt : verdict.doubts)
    llvm::errs() << (verdict.isWrong() ? "note: " : "error: inconclusive: ")
                 << doubt << "\n";
}

void heddle::printSummary(const sim::Verdict &verdict,
                          const std::optional<sim::Estimate> &estimate) {
  const sim::Report &report = verdict.report;
  llvm::raw_ostream &os = llvm::outs();
  os << (verdict.isWrong() ? "FAILED" : verdict.getName()) << ": ";
  if (verdict.maxError)
    os << llvm::format("largest error %.3g", *verdict.maxError);
  else
    os << "nothing compared";
  os << formatv(", {0} hazard{1}, {2} bank conflicts, {3} of {4} blocks run\n",
                report.hazards.size(), report.hazards.size() == 1 ? "" : "s",
                report.bankConflicts, report.blocksRun, report.blocksTotal);
  for (const auto &[name, count] : report.instructions)
    os << formatv("{0,12}  {1}\n", count, name);
  if (estimate)
    os << describe(*estimate) << "\n";
}

static std::array<std::pair<const char *, uint64_t>, 4>
getTotals(const sim::Report &report) {
  return {{{"bank_conflicts", report.bankConflicts},
           {"launches", report.launches},
           {"blocks_run", report.blocksRun},
           {"blocks_total", report.blocksTotal}}};
}

std::map<std::string, uint64_t> heddle::listCounts(const sim::Report &report) {
  std::map<std::string, uint64_t> counts;
  for (auto [name, count] : getTotals(report))
    counts[name] = count;
  for (const auto &[name, count] : report.instructions)
    counts["instructions." + name] = count;
  for (const auto &[name, bytes] : report.traffic) {
    counts["traffic." + name + ".read"] = bytes.read;
    counts["traffic." + name + ".written"] = bytes.written;
  }
  return counts;
}

bool heddle::isCountName(llvm::StringRef name) {
  return listCounts({}).contains(name.str()) ||
         llvm::Regex(
             R"(^(instructions\..+|traffic\.((arg|result)[0-9]+|scratch|constants)\.(read|written))$)")
             .match(name);
}

void heddle::printJson(const sim::Verdict &verdict,
                       const std::optional<sim::Estimate> &estimate,
                       std::optional<json::Object> step) {
  const sim::Report &report = verdict.report;
  json::OStream out(llvm::outs());
  out.object([&] {
    out.attribute("ok", verdict.isOk());
    out.attribute("verdict", verdict.getName());
    out.attributeArray("reasons", [&] {
      for (const std::string &reason :
           verdict.isWrong() ? verdict.mismatches : verdict.doubts)
        out.value(toUtf8(reason));
    });
    // JSON has no infinity.
    out.attribute("max_error", verdict.maxError
                                   ? json::Value(std::min(
                                         *verdict.maxError,
                                         std::numeric_limits<double>::max()))
                                   : nullptr);
    out.attributeArray("hazards", [&] {
      for (const sim::Hazard &hazard : report.hazards)
        out.value(json::Object{{"kind", llvm::StringRef(getName(hazard.kind))},
                               {"location", toUtf8(hazard.location)},
                               {"message", toUtf8(hazard.message)}});
    });
    if (estimate)
      out.attribute("estimate", toJson(*estimate, /*hasLaunches=*/false));
    if (step)
      out.attribute("step", std::move(*step));
    for (auto [name, count] : getTotals(report))
      out.attribute(name, count);
    out.attributeObject("traffic", [&] {
      for (const auto &[name, bytes] : report.traffic)
        out.attribute(name, json::Object{{"read", bytes.read},
                                         {"written", bytes.written}});
    });
    out.attributeObject("instructions", [&] {
      for (const auto &[name, count] : report.instructions)
        out.attribute(name, count);
    });
  });
  llvm::outs() << "\n";
}
