//===- Fields.cpp - What several kinds of YAML file hold ------------------===//

#include "Catalog/Fields.h"

#include "Catalog/Catalog.h"
#include "llvm/ADT/StringExtras.h"

using namespace heddle;
using llvm::StringRef;

std::vector<std::string> yaml::readChips(const Mapping &map, StringRef key) {
  std::vector<std::string> names = map.getTexts(key);
  for (const std::string &name : names)
    if (llvm::Error error = lookupChip(name).takeError())
      fail(map[key], toString(std::move(error)));
  return names;
}

std::vector<std::string> yaml::readKinds(const Mapping &map, StringRef key) {
  std::vector<std::string> kinds = map.getTexts(key);
  for (const std::string &kind : kinds)
    if (!llvm::is_contained(LayerSignature::kKinds, kind))
      fail(map[key], "unknown kind '" + kind + "'; the kinds are " +
                         llvm::join(LayerSignature::kKinds, ", "));
  return kinds;
}

Settings yaml::readSettings(const YAML::Node &node, StringRef what) {
  Mapping map(node, what);
  Settings settings;
  for (const std::string &name : map.keys)
    settings[name] = map.getText(name);
  return settings;
}
