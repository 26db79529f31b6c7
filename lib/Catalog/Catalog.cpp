//===- Catalog.cpp - Named schedules, and where each applies --------------===//

#include "Catalog/Catalog.h"

#include "Catalog/Fields.h"
#include "Support/TextFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace heddle;
using llvm::ArrayRef;
using llvm::createStringError;
using llvm::StringRef;

/// An empty list stands for every chip.
static bool includes(ArrayRef<std::string> chips, const Chip &chip) {
  return chips.empty() || llvm::is_contained(chips, chip.name);
}

bool Bounds::admit(const LayerSignature &signature, bool assumesLarge) const {
  for (const auto &[name, bound] : least)
    if (signature.measures.contains(name) ? signature.measures.at(name) < bound
                                          : !assumesLarge)
      return false;
  return llvm::all_of(most, [&](const auto &bound) {
    return signature.measures.contains(bound.first) &&
           signature.measures.at(bound.first) <= bound.second;
  });
}

bool TypeRule::runsOn(const Chip &chip) const {
  return includes(targets, chip);
}

bool TypeRule::matches(const LayerSignature &signature,
                       const Chip &chip) const {
  return runsOn(chip) && llvm::is_contained(inputs, signature.lhs) &&
         llvm::is_contained(inputs, signature.rhs) &&
         accumulator == signature.accumulator &&
         bounds.admit(signature, /*assumesLarge=*/false);
}

bool CatalogEntry::runsOn(const Chip &chip) const {
  return includes(targets, chip);
}

Settings CatalogEntry::addPresets(Settings settings,
                                  ArrayRef<LayerSignature> signatures,
                                  const Chip &chip) const {
  for (const TypeRule &rule : types)
    if (llvm::any_of(signatures, [&](const LayerSignature &p) {
          return rule.matches(p, chip);
        }))
      settings.insert(rule.preset.begin(), rule.preset.end());
  return settings;
}

static Bounds readBounds(const yaml::Mapping &map) {
  Bounds bounds;
  for (auto [key, numbers] :
       {std::pair<StringRef, decltype(Bounds::least) *>("least", &bounds.least),
        {"most", &bounds.most}}) {
    yaml::Mapping measures(map[key], key == "least" ? "'least'" : "'most'",
                           LayerSignature::kMeasures);
    for (const std::string &measure : measures.keys)
      (*numbers)[measure] = measures.getNumber(measure);
  }
  return bounds;
}

static TypeRule readRule(const YAML::Node &node) {
  yaml::Mapping map(node, "a rule of types",
                    {"inputs", "accumulator", "needs", "k_major", "targets",
                     "least", "most", "preset"});
  TypeRule rule{map.getTexts("inputs"),    map.getText("accumulator"),
                map.getText("needs", ""),  map.getFlag("k_major", false),
                readChips(map, "targets"), readBounds(map)};
  if (rule.inputs.empty())
    yaml::fail(node, "a rule of types needs the key 'inputs'");
  rule.preset = yaml::readSettings(map["preset"], "a preset");
  return rule;
}

template <typename Enum>
static Enum readChoice(const yaml::Mapping &map, StringRef key,
                       ArrayRef<StringRef> names) {
  const auto *found = llvm::find(names, map.getText(key, names.front()));
  if (found == names.end())
    yaml::fail(map[key], "'" + key + "' takes " + llvm::join(names, ", "));
  return static_cast<Enum>(found - names.begin());
}

static Traits readTraits(const YAML::Node &node) {
  yaml::Mapping map(node, "'tuning'",
                    {"unit", "copies", "percent", "persistent", "stream_k",
                     "fixed", "tiles"});
  Traits traits{
      readChoice<Traits::Unit>(map, "unit", {"warp", "warpgroup", "scalar"}),
      readChoice<Traits::Copies>(map, "copies",
                                 {"async", "registers", "producer"}),
      map.getNumber("percent", Traits().percent, 1),
      map.getFlag("persistent", false),
      map.getFlag("stream_k", false),
      map.getTexts("fixed")};
  for (const YAML::Node &tile : map.getList("tiles")) {
    if (!tile.IsSequence() || tile.size() != 3)
      yaml::fail(tile, "a tile is [tile_m, tile_n, warps]");
    traits.tiles.push_back({{"tile_m", tile[0].Scalar()},
                            {"tile_n", tile[1].Scalar()},
                            {"warps", tile[2].Scalar()}});
  }
  return traits;
}

static void readEntry(const YAML::Node &node, CatalogEntry &entry) {
  yaml::Mapping file(node, "a catalogue entry",
                     {"purpose", "library", "priority", "targets", "kinds",
                      "types", "least", "most", "dynamic", "defaults_only",
                      "auto_targets", "tuning"});
  entry.purpose = file.getText("purpose");
  entry.isLibrary = file.getFlag("library", false);
  entry.priority = file.getNumber("priority", 0, INT64_MIN);
  entry.targets = readChips(file, "targets");
  entry.autoTargets = readChips(file, "auto_targets");
  entry.takesUnknownSizes = file.getFlag("dynamic", true);
  entry.needsDefaults = file.getFlag("defaults_only", false);
  entry.bounds = readBounds(file);
  entry.traits = readTraits(file["tuning"]);
  entry.kinds = readKinds(file, "kinds");
  if (entry.kinds.empty())
    entry.kinds = {"matmul"};
  for (const YAML::Node &rule : file.getList("types"))
    entry.types.push_back(readRule(rule));
}

llvm::Error Catalog::add(StringRef folder, bool isUsers) {
  std::set<std::string> sources, measured;
  std::error_code code;
  for (llvm::sys::fs::recursive_directory_iterator
           file(folder, code, /*follow_symlinks=*/false),
       end;
       !code && file != end; file.increment(code)) {
    if (llvm::sys::path::filename(file->path()).starts_with("."))
      file.no_push();
    else if (file->path().ends_with(".mlir"))
      sources.insert(file->path());
    else if (file->path().ends_with(".tuned.yaml"))
      measured.insert(file->path());
  }
  if (code)
    return createStringError("cannot read the catalogue at " + folder + ": " +
                             code.message());

  llvm::append_range(tunedFiles, measured);
  std::map<std::string, CatalogEntry> added;
  for (const std::string &source : sources) {
    CatalogEntry entry{llvm::sys::path::stem(source).str(), source};
    std::string description =
        StringRef(source).rsplit('.').first.str() + ".yaml";
    if (!llvm::sys::fs::exists(description)) {
      looseFiles.push_back(source);
      continue;
    }
    if (llvm::Error error =
            yaml::readYaml(description, [&](const YAML::Node &node) {
              readEntry(node, entry);
            }))
      return error;
    entry.isUsers = isUsers;
    if (auto [other, isNew] = added.try_emplace(entry.name, entry); !isNew)
      return createStringError(source + " and " + other->second.path +
                               " have the same name");
  }
  for (CatalogEntry &entry : entries)
    if (auto [other, isNew] = added.try_emplace(entry.name, entry);
        !isNew && entry.isUsers &&
        !llvm::sys::fs::equivalent(entry.path, other->second.path))
      return createStringError(other->second.path + " and " + entry.path +
                               " have the same name");
  entries.clear();
  llvm::append_range(entries, llvm::make_second_range(added));
  return llvm::Error::success();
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
                           "'; it has " + llvm::join(names, ", ") +
                           suggest(name, names));
}

static bool isSet(const Settings &settings, StringRef knob, bool value) {
  auto found = settings.find(knob);
  return found != settings.end() && parseFlag(found->second) == value;
}

/// Whether `entry` is for the chip, and for the problem's kind and types.
static bool suits(const CatalogEntry &entry, const Chip &chip,
                  const LayerSignature &signature, const Settings &settings) {
  if (entry.needsDefaults && llvm::any_of(settings, [](const auto &setting) {
        return setting.second != "true" && setting.second != "false";
      }))
    return false;
  return !entry.isLibrary && entry.runsOn(chip) &&
         includes(entry.autoTargets, chip) && signature.isAmong(entry.kinds) &&
         (entry.types.empty() ||
          llvm::any_of(entry.types, [&](const TypeRule &rule) {
            return rule.matches(signature, chip) &&
                   (signature.isKMajor || !rule.needsKMajor) &&
                   (rule.needs.empty() || isSet(settings, rule.needs, true));
          }));
}

std::vector<const CatalogEntry *>
Catalog::findAlternatives(const Chip &chip, const LayerSignature &signature,
                          const Settings &settings) const {
  std::vector<const CatalogEntry *> found;
  for (const CatalogEntry &entry : entries) {
    // The other bounds are rules of thumb, which a search can do better than.
    Bounds needed = entry.bounds;
    for (auto *bounds : {&needed.least, &needed.most})
      for (const char *size : {"m", "n", "outputs"})
        bounds->erase(size);
    // Those of priority 0 are last resorts, and the cost model knows only
    // one product of tiles.
    if (entry.priority > 0 && !needed.most.contains("reuse") &&
        !needed.least.contains("siblings") &&
        suits(entry, chip, signature, settings) &&
        needed.admit(signature, entry.takesUnknownSizes))
      found.push_back(&entry);
  }
  return found;
}

llvm::Expected<const CatalogEntry &>
Catalog::choose(const Chip &chip, const LayerSignature &signature,
                Settings &settings) const {
  for (const CatalogEntry &entry : entries)
    for (const TypeRule &rule : entry.types)
      if (auto found = settings.find(rule.needs);
          found != settings.end() && !parseFlag(found->second))
        return createStringError(rule.needs + " cannot be " + found->second +
                                 "; it takes true or false");
  const CatalogEntry *best = nullptr;
  for (const CatalogEntry &entry : entries)
    if (suits(entry, chip, signature, settings) &&
        entry.bounds.admit(signature, entry.takesUnknownSizes) &&
        (!best || std::pair(entry.priority, entry.isUsers) >
                      std::pair(best->priority, best->isUsers)))
      best = &entry;
  if (!best)
    return createStringError("no schedule in the catalogue applies on " +
                             chip.name);

  for (const CatalogEntry &entry : entries)
    for (const TypeRule &rule : entry.types)
      if (&entry != best && isSet(settings, rule.needs, false))
        settings.erase(rule.needs);
  return *best;
}
