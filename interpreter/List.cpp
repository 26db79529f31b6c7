//===- List.cpp - heddle list ---------------------------------------------===//

#include "Support/TextFile.h"
#include "interpreter/Flags.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace heddle;
using namespace llvm;

/// Numbers and booleans keep their type.
static json::Value toJson(const std::string &text) {
  int64_t number = 0;
  if (to_integer(text, number, 10))
    return number;
  return text == "true" || text == "false" ? json::Value(text == "true")
                                           : toUtf8(text);
}

static json::Object
describeBounds(const std::map<std::string, int64_t> &bounds) {
  json::Object object;
  for (const auto &[measure, bound] : bounds)
    object[measure] = bound;
  return object;
}

static json::Object describe(const CatalogEntry &entry, mlir::ModuleOp schedule,
                             const Chip *only) {
  json::Array targets;
  for (const Chip &chip : getChips())
    if (entry.runsOn(chip))
      targets.push_back(chip.name);
  json::Object knobs;
  for (const Knob &knob : getKnobs(schedule))
    knobs[toUtf8(knob.name)] =
        json::Object{{"default", toJson(knob.value)},
                     {"options", json::Array(map_range(knob.options, toJson))}};
  json::Array types;
  for (const TypeRule &rule : entry.types) {
    if (only && !rule.runsOn(*only))
      continue;
    json::Object preset;
    for (const auto &[knob, value] : rule.preset)
      preset[toUtf8(knob)] = toJson(value);
    if (!rule.needs.empty())
      preset[toUtf8(rule.needs)] = true;
    types.push_back(
        json::Object{{"inputs", json::Array(map_range(rule.inputs, toUtf8))},
                     {"accumulator", toUtf8(rule.accumulator)},
                     {"k_major", rule.needsKMajor},
                     {"least", describeBounds(rule.bounds.least)},
                     {"most", describeBounds(rule.bounds.most)},
                     {"preset", std::move(preset)}});
  }
  return json::Object{
      {"types", std::move(types)},     {"kinds", entry.kinds},
      {"name", toUtf8(entry.name)},    {"purpose", toUtf8(entry.purpose)},
      {"targets", std::move(targets)}, {"knobs", std::move(knobs)}};
}

static Error listIn(Workspace &workspace, const Arguments &arguments) {
  Expected<const Chip &> chip = lookupChip(arguments.get("--target", "sm_80"));
  if (!chip)
    return chip.takeError();
  json::Array all;
  for (const CatalogEntry &entry : workspace.getCatalog().getEntries()) {
    if (entry.isLibrary || (arguments.has("--target") && !entry.runsOn(*chip)))
      continue;
    if (!arguments.has("--json")) {
      outs() << formatv("{0,-25} {1}\n", entry.name, entry.purpose);
      continue;
    }
    auto schedule = workspace.link(entry);
    if (!schedule)
      return schedule.takeError();
    all.push_back(describe(entry, *schedule->module,
                           arguments.has("--target") ? &*chip : nullptr));
  }
  if (arguments.has("--json"))
    outs() << json::Value(std::move(all)) << "\n";
  return Error::success();
}

Command heddle::getListCommand() {
  return {
      "list",
      "",
      "List the catalogue's schedules.",
      "--target sm_80",
      withLibraryFlags({{"--target", "CHIP", "only those that run on this GPU"},
                        {"--json", "",
                         "print a JSON array, with targets, types and knobs"}}),
      [](const Arguments &arguments) {
        return runInDriver(arguments, [&](Workspace &workspace, Request &) {
          return listIn(workspace, arguments);
        });
      }};
}
