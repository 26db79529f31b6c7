//===- Fields.h - What several kinds of YAML file hold ----------*- C++ -*-===//
//
// These throw, as those of Yaml.h do.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_CATALOG_FIELDS_H
#define HEDDLE_CATALOG_FIELDS_H

#include "Catalog/Knobs.h"
#include "Catalog/Yaml.h"

namespace heddle::yaml {

/// Each refuses a name that it does not know. An absent key gives none.
std::vector<std::string> readChips(const Mapping &map, llvm::StringRef key);
std::vector<std::string> readKinds(const Mapping &map, llvm::StringRef key);

/// A mapping of any names, each to one value.
Settings readSettings(const YAML::Node &node, llvm::StringRef what);

} // namespace heddle::yaml

#endif // HEDDLE_CATALOG_FIELDS_H
