//===- Registered.h - Interfaces that are implemented higher up -*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_REGISTERED_H
#define HEDDLE_SUPPORT_REGISTERED_H

#include "llvm/Support/ErrorHandling.h"
#include <map>
#include <memory>

namespace heddle {

/// The base of an interface that has one implementation for each `Key`. They
/// are added once, by registerVendors, and only read from then on.
template <typename Interface, typename Key>
class Registered {
public:
  using Table = std::map<Key, std::unique_ptr<const Interface>>;

  template <typename Implementation>
  static void add(Key key) {
    getTable()[key] = std::make_unique<Implementation>();
  }

  static const Interface &get(Key key) {
    auto found = getTable().find(key);
    if (found == getTable().end())
      llvm::reportFatalUsageError(
          "heddle::registerVendors has not been called");
    return *found->second;
  }
  static const Table &getAll() { return getTable(); }

private:
  Registered() = default;
  friend Interface;

  static Table &getTable() {
    static Table table;
    return table;
  }
};

} // namespace heddle

#endif // HEDDLE_SUPPORT_REGISTERED_H
