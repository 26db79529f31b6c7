//===- TunedFile.cpp - Schedules and knobs, kept by problem ---------------===//

#include "Tuning/TunedFile.h"

#include "Catalog/Fields.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace heddle;
using llvm::formatv;
using llvm::StringRef;

static constexpr llvm::StringLiteral kFormat = "heddle-tuned";

TunedKey TunedKey::get(const Chip &chip, const LayerSignature &signature) {
  TunedKey key{chip.name.str(),   signature.kind.str(),  signature.lhs,
               signature.rhs,     signature.accumulator, {},
               signature.isKMajor};
  for (const auto &[name, size] : signature.measures)
    if (llvm::is_contained(kSizes, name) && (name != "batch" || size != 1))
      key.shape[name] = size;
  return key;
}

std::string TunedKey::describe() const {
  std::string text = kind + " " + lhs + (lhs == rhs ? "" : " by " + rhs);
  for (StringRef name : kSizes)
    if (auto size = shape.find(name.str()); size != shape.end())
      text += formatv(" {0}={1}", name, size->second);
  return text + " on " + target;
}

static TunedEntry readEntry(const YAML::Node &node) {
  yaml::Mapping map(node, "an entry",
                    {"target", "kind", "types", "shape", "k_major", "schedule",
                     "knobs", "found"});
  TunedKey key{map.getText("target"), map.getText("kind", "matmul")};
  // Each is one name; these check that it is known.
  readChips(map, "target");
  readKinds(map, "kind");
  if (!map.has("types"))
    yaml::fail(node, "an entry needs the key 'types'");
  yaml::Mapping types(map["types"], "'types'", {"lhs", "rhs", "accumulator"});
  key.lhs = types.getText("lhs");
  key.rhs = types.getText("rhs");
  key.accumulator = types.getText("accumulator");
  yaml::Mapping shape(map["shape"], "'shape'", TunedKey::kSizes);
  for (const std::string &name : shape.keys)
    if (int64_t size = shape.getNumber(name); name != "batch" || size != 1)
      key.shape[name] = size;
  if (map.has("k_major"))
    key.isKMajor = map.getFlag("k_major", false);
  return {key, map.getText("schedule"),
          yaml::readSettings(map["knobs"], "'knobs'"),
          yaml::readSettings(map["found"], "'found'"), node.Mark().line + 1};
}

llvm::Expected<TunedFile> TunedFile::read(StringRef path) {
  llvm::Expected<std::string> text = yaml::readText(path);
  if (!text)
    return text.takeError();
  return parse(*text, path);
}

llvm::Expected<TunedFile> TunedFile::parse(const std::string &text,
                                           StringRef path) {
  TunedFile file;
  file.path = path;
  auto readAll = [&](const YAML::Node &node) {
    // A later version may have other keys, and that is not what to report.
    yaml::Mapping head(node, "a tuned file");
    if (head.getText("format", kFormat) != kFormat)
      yaml::fail(head["format"], "the format is not " + kFormat);
    if (!head.has("version"))
      yaml::fail(node, "a tuned file needs the key 'version'");
    if (int64_t version = head.getNumber("version", 0, 1); version > kVersion)
      yaml::fail(head["version"],
                 formatv("this file is of version {0}, and this Heddle reads "
                         "up to {1}",
                         version, kVersion));
    yaml::Mapping map(node, "a tuned file", {"format", "version", "entries"});
    if (map["entries"].IsNull())
      return;
    for (const YAML::Node &item : map.getList("entries")) {
      TunedEntry entry = readEntry(item);
      for (const TunedEntry &other : file.entries)
        if (other.key == entry.key)
          yaml::fail(item, formatv("line {0} has an entry for {1} already",
                                   other.line, entry.key.describe()));
      file.entries.push_back(std::move(entry));
    }
  };
  if (llvm::Error error = yaml::parse(text, path, readAll))
    return error;
  for (StringRef line : llvm::split(StringRef(text).rtrim('\n'), '\n'))
    file.lines.push_back(line.str() + "\n");
  return file;
}

const TunedEntry *TunedFile::lookup(const TunedKey &key) const {
  TunedKey forEither = key;
  forEither.isKMajor.reset();
  for (const TunedKey &wanted : {key, forEither})
    if (auto found = std::ranges::find(entries, wanted, &TunedEntry::key);
        found != entries.end())
      return &*found;
  return nullptr;
}

/// Quotes what YAML would not read back as the same text.
static std::string quote(const std::string &text) {
  YAML::Emitter emitter;
  emitter << YAML::Flow << YAML::BeginSeq << text << YAML::EndSeq;
  return StringRef(emitter.c_str()).drop_front().drop_back().str();
}

static std::string print(const TunedEntry &entry, size_t indent) {
  const TunedKey &key = entry.key;
  llvm::SmallVector<std::string> sizes;
  for (StringRef name : TunedKey::kSizes)
    if (auto size = key.shape.find(name.str()); size != key.shape.end())
      sizes.push_back(formatv("{0}: {1}", name, size->second));
  llvm::SmallVector<std::string> rows = {
      "target: " + key.target, "kind: " + key.kind,
      formatv("types: {{lhs: {0}, rhs: {1}, accumulator: {2}}", quote(key.lhs),
              quote(key.rhs), quote(key.accumulator)),
      "shape: {" + llvm::join(sizes, ", ") + "}"};
  if (key.isKMajor)
    rows.push_back(formatv("k_major: {0}", *key.isKMajor));
  rows.push_back("schedule: " + quote(entry.schedule));
  for (auto [title, settings] :
       {std::pair("knobs:", &entry.knobs), {"found:", &entry.findings}}) {
    if (!settings->empty())
      rows.push_back(title);
    for (const auto &[name, value] : *settings)
      rows.push_back("  " + quote(name) + ": " + quote(value));
  }
  std::string margin(indent, ' ');
  return margin + "- " + llvm::join(rows, "\n  " + margin) + "\n";
}

std::string TunedFile::splice(llvm::ArrayRef<TunedEntry> added) const {
  std::vector<std::string> parts = lines;
  if (parts.empty())
    parts.push_back(
        formatv("# For `heddle apply --tuned`. The knobs may be edited.\n"
                "format: {0}\nversion: {1}\nentries:\n",
                kFormat, kVersion));
  size_t indent =
      entries.empty() ? 2 : lines[entries[0].line - 1].find_first_not_of(' ');
  for (const TunedEntry &entry : added) {
    auto old = std::ranges::find(entries, entry.key, &TunedEntry::key);
    if (old == entries.end()) {
      parts.push_back(print(entry, indent));
      continue;
    }
    // Its comments stay, each on a line of its own.
    size_t end = old + 1 == entries.end() ? lines.size() : old[1].line - 1;
    for (size_t line = old->line - 1; line < end; ++line) {
      StringRef text = lines[line];
      if (size_t comment = text.find(" #"); comment != StringRef::npos)
        parts[line] = std::string(indent, ' ') + text.substr(comment + 1).str();
      else if (!text.trim().empty() && !text.starts_with("#"))
        parts[line].clear();
    }
    parts[old->line - 1] += print(entry, indent);
  }
  return llvm::join(parts, "");
}

llvm::Expected<std::string>
TunedFile::merge(llvm::ArrayRef<TunedEntry> added) const {
  std::string text = splice(added);
  std::optional<TunedFile> merged = llvm::expectedToOptional(parse(text, path));
  auto isKept = [&](const TunedEntry &entry) {
    auto found =
        std::ranges::find(merged->entries, entry.key, &TunedEntry::key);
    return found != merged->entries.end() && found->knobs == entry.knobs;
  };
  if (!merged || !llvm::all_of(added, isKept) ||
      !llvm::all_of(entries, [&](const TunedEntry &entry) {
        return isKept(entry) ||
               std::ranges::count(added, entry.key, &TunedEntry::key);
      }))
    return llvm::createStringError(
        "cannot add to " + path +
        ": it must end with 'entries', each starting with \"- \", and one that "
        "is replaced must have no anchor");
  return text;
}
