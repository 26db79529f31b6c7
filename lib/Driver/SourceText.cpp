//===- SourceText.cpp - IR that is ready to parse -------------------------===//

#include "Driver/SourceText.h"

#include "Support/TextFile.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBufferRef.h"

using namespace heddle;
using namespace llvm;

Expected<SourceText> SourceText::read(StringRef path) {
  constexpr size_t kMaxBytes = 512 << 20;
  Expected<std::string> contents = readBytes(path, kMaxBytes);
  if (!contents)
    return contents.takeError();
  return get(*contents, path == "-" ? "<stdin>" : path);
}

Expected<SourceText> SourceText::get(StringRef contents, StringRef name) {
  if (mlir::isBytecode({contents, name}))
    return SourceText(contents.str(), name);
  Expected<std::string> text = cleanText(contents, Syntax::Mlir, name);
  if (!text)
    return text.takeError();
  if (Error error = checkNesting(*text, name))
    return error;
  return SourceText(std::move(*text), name);
}

bool SourceText::isBytecode() const {
  return mlir::isBytecode({contents, name});
}

std::vector<SourceText> SourceText::split() const {
  if (isBytecode())
    return {*this};
  std::vector<SourceText> parts = {{"", name}};
  size_t linesRead = 0;
  for (StringRef line : llvm::split(contents, '\n')) {
    ++linesRead;
    if (line.trim() == kSplitMarker)
      parts.push_back({std::string(linesRead, '\n'), name});
    else
      parts.back().contents.append(line).append("\n");
  }
  erase_if(parts, [](const SourceText &part) {
    return all_of(llvm::split(part.contents, '\n'), [](StringRef line) {
      return line.trim().empty() || line.trim().starts_with("//");
    });
  });
  return parts.empty() ? std::vector{*this} : parts;
}
