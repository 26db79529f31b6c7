//===- Yaml.h - Strict reading of YAML --------------------------*- C++ -*-===//
//
// These throw, as yaml-cpp does; readYaml turns that into an error.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_CATALOG_YAML_H
#define HEDDLE_CATALOG_YAML_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <yaml-cpp/yaml.h>

namespace heddle::yaml {

/// Calls `read` on the file's one document. An error gives its line and column.
llvm::Error readYaml(llvm::StringRef path,
                     llvm::function_ref<void(const YAML::Node &)> read);
/// The same in two steps: the file's clean text, and then its document.
llvm::Expected<std::string> readText(llvm::StringRef path);
llvm::Error parse(const std::string &text, llvm::StringRef path,
                  llvm::function_ref<void(const YAML::Node &)> read);

[[noreturn]] void fail(const YAML::Node &place, const llvm::Twine &message);

/// A mapping in which no key is repeated or, unless `known` is empty, unknown.
/// One that is absent or null has no keys.
class Mapping {
public:
  Mapping(const YAML::Node &node, llvm::StringRef what,
          llvm::ArrayRef<llvm::StringRef> known = {});

  bool has(llvm::StringRef key) const;
  /// Null if it is absent.
  YAML::Node operator[](llvm::StringRef key) const;

  std::string
  getText(llvm::StringRef key,
          std::optional<llvm::StringRef> otherwise = std::nullopt) const;
  bool getFlag(llvm::StringRef key, bool otherwise) const;
  int64_t getNumber(llvm::StringRef key, int64_t otherwise = 0,
                    int64_t least = 0) const;
  /// One value counts as a list of one.
  std::vector<std::string> getTexts(llvm::StringRef key) const;
  std::vector<YAML::Node> getList(llvm::StringRef key) const;

  /// In the file's order.
  std::vector<std::string> keys;

private:
  YAML::Node node;
  std::string what;
};

} // namespace heddle::yaml

#endif // HEDDLE_CATALOG_YAML_H
