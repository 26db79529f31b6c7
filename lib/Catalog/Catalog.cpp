//===- Catalog.cpp - Named schedules, and where each applies --------------===//

#include "Catalog/Catalog.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <yaml-cpp/yaml.h>

using namespace heddle;
using llvm::ArrayRef;
using llvm::createStringError;
using llvm::StringRef;

/// An empty list stands for every chip.
static bool includes(ArrayRef<std::string> chips, const Chip &chip) {
  return chips.empty() || llvm::is_contained(chips, chip.name);
}

bool TypeRule::runsOn(const Chip &chip) const {
  return includes(targets, chip);
}

bool TypeRule::matches(const Problem &problem, const Chip &chip) const {
  auto outputs = problem.measures.find("outputs");
  return runsOn(chip) && llvm::is_contained(inputs, problem.lhs) &&
         llvm::is_contained(inputs, problem.rhs) &&
         accumulator == problem.accumulator &&
         leastOutputs <=
             (outputs == problem.measures.end() ? 0 : outputs->second);
}

bool CatalogEntry::runsOn(const Chip &chip) const {
  return includes(targets, chip);
}

Settings CatalogEntry::addPresets(Settings settings, ArrayRef<Problem> problems,
                                  const Chip &chip) const {
  for (const TypeRule &rule : types)
    if (llvm::any_of(problems,
                     [&](const Problem &p) { return rule.matches(p, chip); }))
      settings.insert(rule.preset.begin(), rule.preset.end());
  return settings;
}

static void checkKeys(const YAML::Node &map, ArrayRef<StringRef> known) {
  for (const auto &item : map)
    if (auto key = item.first.as<std::string>();
        !llvm::is_contained(known, key))
      throw YAML::Exception(item.first.Mark(), "unknown key '" + key +
                                                   "'; the keys are " +
                                                   llvm::join(known, ", "));
}

/// Throws, as yaml-cpp does.
static CatalogEntry readEntry(const std::string &path) {
  using Names = std::vector<std::string>;
  YAML::Node file = YAML::LoadFile(path);
  checkKeys(file, {"purpose", "library", "priority", "targets", "types",
                   "least", "dynamic", "auto_targets"});
  CatalogEntry entry;
  entry.name = llvm::sys::path::stem(path);
  entry.path = StringRef(path).rsplit('.').first.str() + ".mlir";
  entry.purpose = file["purpose"].as<std::string>();
  entry.isLibrary = file["library"] && file["library"].as<bool>();
  entry.priority = file["priority"] ? file["priority"].as<int>() : 0;
  entry.targets = file["targets"] ? file["targets"].as<Names>() : Names();
  entry.autoTargets =
      file["auto_targets"] ? file["auto_targets"].as<Names>() : Names();
  entry.takesUnknownSizes = !file["dynamic"] || file["dynamic"].as<bool>();
  checkKeys(file["least"], Problem::kMeasures);
  for (const auto &item : file["least"])
    entry.least[item.first.as<std::string>()] = item.second.as<int64_t>();
  for (const YAML::Node &node : file["types"]) {
    checkKeys(node, {"inputs", "accumulator", "needs", "k_major", "targets",
                     "least_outputs", "preset"});
    TypeRule &rule = entry.types.emplace_back();
    rule.inputs = node["inputs"].as<Names>();
    rule.accumulator = node["accumulator"].as<std::string>();
    rule.needs = node["needs"].as<std::string>("");
    rule.targets = node["targets"] ? node["targets"].as<Names>() : Names();
    rule.leastOutputs =
        node["least_outputs"] ? node["least_outputs"].as<int64_t>() : 0;
    rule.needsKMajor = node["k_major"] && node["k_major"].as<bool>();
    for (const auto &item : node["preset"])
      rule.preset[item.first.as<std::string>()] = item.second.as<std::string>();
  }
  return entry;
}

llvm::Expected<Catalog> Catalog::load(StringRef folder) {
  Catalog catalog;
  std::error_code error;
  for (llvm::sys::fs::recursive_directory_iterator file(folder, error), end;
       !error && file != end; file.increment(error)) {
    if (!file->path().ends_with(".yaml"))
      continue;
    try {
      catalog.entries.push_back(readEntry(file->path()));
    } catch (const YAML::Exception &problem) {
      return createStringError(file->path() + ": " + problem.what());
    }
  }
  if (error)
    return createStringError("cannot read the catalogue at " + folder + ": " +
                             error.message());
  std::ranges::sort(catalog.entries, {}, &CatalogEntry::name);
  return catalog;
}

llvm::Expected<const CatalogEntry &> Catalog::lookup(StringRef name) const {
  llvm::SmallVector<StringRef> names;
  for (const CatalogEntry &entry : entries) {
    if (entry.name == name)
      return entry;
    if (!entry.isLibrary)
      names.push_back(entry.name);
  }
  return createStringError("the catalogue has no schedule '" + name +
                           "'; it has " + llvm::join(names, ", "));
}

llvm::Expected<const CatalogEntry &> Catalog::choose(const Chip &chip,
                                                     ArrayRef<Problem> problems,
                                                     Settings &settings) const {
  auto isSet = [&](StringRef knob, StringRef word, StringRef digit) {
    auto found = settings.find(knob);
    return found != settings.end() &&
           (found->second == word || found->second == digit);
  };
  auto takes = [&](const CatalogEntry &entry, const Problem &problem) {
    for (const auto &[name, least] : entry.least) {
      auto found = problem.measures.find(name);
      if (found == problem.measures.end() ? !entry.takesUnknownSizes
                                          : found->second < least)
        return false;
    }
    return entry.types.empty() ||
           llvm::any_of(entry.types, [&](const TypeRule &rule) {
             return rule.matches(problem, chip) &&
                    (problem.isKMajor || !rule.needsKMajor) &&
                    (rule.needs.empty() || isSet(rule.needs, "true", "1"));
           });
  };
  const CatalogEntry *best = nullptr;
  for (const CatalogEntry &entry : entries)
    if (!entry.isLibrary && entry.runsOn(chip) &&
        includes(entry.autoTargets, chip) &&
        (!best || entry.priority > best->priority) &&
        llvm::all_of(problems,
                     [&](const Problem &p) { return takes(entry, p); }))
      best = &entry;
  if (!best)
    return createStringError("no schedule in the catalogue applies on " +
                             chip.name);

  for (const CatalogEntry &entry : entries)
    for (const TypeRule &rule : entry.types)
      if (&entry != best && isSet(rule.needs, "false", "0"))
        settings.erase(rule.needs);
  return *best;
}
