//===- Yaml.cpp - Strict reading of YAML ----------------------------------===//

#include "Catalog/Yaml.h"
#include "Support/TextFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>

using namespace heddle;
using namespace heddle::yaml;
using llvm::StringRef;

namespace {

/// Refuses a file's second document, which loading the first would ignore.
struct SingleDocument : YAML::EventHandler {
  using Place = const YAML::Mark &;
  using Text = const std::string &;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(const YAML::Mark &mark) override {
    if (std::exchange(hasStarted, true))
      throw YAML::Exception(
          mark, "a second document starts here, and would be ignored");
  }
  void OnDocumentEnd() override {}
  void OnNull(Place, YAML::anchor_t) override {}
  void OnAlias(Place, YAML::anchor_t) override {}
  void OnScalar(Place, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Place, Text, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Place, Text, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}

  bool hasStarted = false;
};

} // namespace

llvm::Expected<std::string> yaml::readText(StringRef path) {
  constexpr size_t kMaxBytes = 4 << 20;
  llvm::Expected<std::string> bytes = readBytes(path, kMaxBytes);
  if (!bytes)
    return bytes;
  return cleanText(*bytes, Syntax::Yaml, path);
}

llvm::Error yaml::readYaml(StringRef path,
                           llvm::function_ref<void(const YAML::Node &)> read) {
  llvm::Expected<std::string> text = readText(path);
  return text ? parse(*text, path, read) : text.takeError();
}

llvm::Error yaml::parse(const std::string &text, StringRef path,
                        llvm::function_ref<void(const YAML::Node &)> read) {
  auto failAt = [&](const YAML::Mark &mark, StringRef message) {
    return llvm::createStringError(
        llvm::formatv("{0}:{1}:{2}: {3}", path, std::max(mark.line, 0) + 1,
                      std::max(mark.column, 0) + 1, message));
  };
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    SingleDocument handler;
    if (parser.HandleNextDocument(handler))
      parser.HandleNextDocument(handler);
    read(YAML::Load(text));
  } catch (const YAML::DeepRecursion &problem) {
    return failAt(problem.mark, "this nests too deep");
  } catch (const YAML::Exception &problem) {
    return failAt(problem.mark, problem.msg);
  }
  return llvm::Error::success();
}

void yaml::fail(const YAML::Node &place, const llvm::Twine &message) {
  throw YAML::Exception(place.Mark(), message.str());
}

Mapping::Mapping(const YAML::Node &node, StringRef what,
                 llvm::ArrayRef<StringRef> known)
    : node(node), what(what) {
  if (!node.IsMap() && !node.IsNull())
    fail(node, what + " must be a mapping of keys to values");
  llvm::StringSet<> seen;
  for (const auto &item : node) {
    const std::string &key = keys.emplace_back(item.first.Scalar());
    if (!seen.insert(key).second)
      fail(item.first, "the key '" + key + "' is repeated in " + what);
    if (!item.first.IsScalar() ||
        (!known.empty() && !llvm::is_contained(known, key)))
      fail(item.first, "unknown key '" + key + "' in " + what +
                           ", which takes " + llvm::join(known, ", ") +
                           suggest(key, known));
  }
}

bool Mapping::has(StringRef key) const { return llvm::is_contained(keys, key); }

YAML::Node Mapping::operator[](StringRef key) const {
  return has(key) ? node[key.str()] : YAML::Node();
}

std::string Mapping::getText(StringRef key,
                             std::optional<StringRef> otherwise) const {
  if (!has(key) && otherwise)
    return otherwise->str();
  if (!has(key))
    fail(node, what + " needs the key '" + key + "'");
  YAML::Node value = (*this)[key];
  if (!value.IsScalar() || value.Scalar().empty() ||
      StringRef(value.Scalar()).contains('\0'))
    fail(value, "'" + key + "' takes one value");
  return value.Scalar();
}

bool Mapping::getFlag(StringRef key, bool otherwise) const {
  if (has(key) && !YAML::convert<bool>::decode((*this)[key], otherwise))
    fail((*this)[key], "'" + key + "' takes true or false");
  return otherwise;
}

int64_t Mapping::getNumber(StringRef key, int64_t otherwise,
                           int64_t least) const {
  if (has(key) &&
      (!llvm::to_integer(getText(key), otherwise, 10) || otherwise < least))
    fail((*this)[key], "'" + key + "' takes a whole number, from " +
                           llvm::Twine(least) + " on");
  return otherwise;
}

std::vector<std::string> Mapping::getTexts(StringRef key) const {
  if (!(*this)[key].IsSequence())
    return has(key) ? std::vector{getText(key)} : std::vector<std::string>();
  std::vector<std::string> texts;
  for (const YAML::Node &item : getList(key)) {
    if (!item.IsScalar() || item.Scalar().empty())
      fail(item, "'" + key + "' takes a value, or a list of values");
    texts.push_back(item.Scalar());
  }
  if (texts.empty())
    fail((*this)[key], "the list for '" + key + "' is empty");
  return texts;
}

std::vector<YAML::Node> Mapping::getList(StringRef key) const {
  YAML::Node list = (*this)[key];
  if (has(key) && !list.IsSequence())
    fail(list, "'" + key + "' takes a list");
  std::vector<YAML::Node> items;
  for (const YAML::Node &item : list)
    items.push_back(item);
  return items;
}
