//===- SourceText.h - IR that is ready to parse -----------------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_SOURCETEXT_H
#define HEDDLE_DRIVER_SOURCETEXT_H

#include "llvm/Support/Error.h"

namespace heddle {

/// Clean text, within the limits on size and nesting, or else bytecode.
class SourceText {
public:
  /// "-" is standard input.
  static llvm::Expected<SourceText> read(llvm::StringRef path);
  /// Locations call it `name`.
  static llvm::Expected<SourceText> get(llvm::StringRef contents,
                                        llvm::StringRef name);

  llvm::StringRef getContents() const { return contents; }
  llvm::StringRef getName() const { return name; }
  bool isBytecode() const;

  /// The parts between lines of kSplitMarker, with their locations kept. Those
  /// that have only comments are left out, unless all do.
  std::vector<SourceText> split() const;
  static constexpr llvm::StringLiteral kSplitMarker = "// -----";

private:
  SourceText(std::string contents, llvm::StringRef name)
      : contents(std::move(contents)), name(name) {}

  std::string contents, name;
};

} // namespace heddle

#endif // HEDDLE_DRIVER_SOURCETEXT_H
