//===- TextFile.h - Files as people save them -------------------*- C++ -*-===//

#ifndef HEDDLE_SUPPORT_TEXTFILE_H
#define HEDDLE_SUPPORT_TEXTFILE_H

#include "llvm/Support/Error.h"

namespace heddle {

/// Reads at most `maxBytes`, and refuses a longer file. "-" is standard input.
llvm::Expected<std::string> readBytes(llvm::StringRef path, size_t maxBytes);

/// Plain text has no strings or comments to spare.
enum class Syntax : uint8_t { Mlir, Yaml, Plain };

/// Gives the text that a clean editor would have saved: UTF-8 with no mark,
/// lines that end in LF, and ordinary spaces outside strings and comments.
/// `name` is for errors.
llvm::Expected<std::string> cleanText(llvm::StringRef bytes, Syntax syntax,
                                      llvm::StringRef name);

/// Refuses MLIR text that would exhaust the stack or the time of whatever walks
/// it: by its nesting, or by aliases that multiply.
llvm::Error checkNesting(llvm::StringRef text, llvm::StringRef name);

/// How deep brackets, and so regions, may nest.
constexpr size_t kMaxNesting = 256;

/// `text` as JSON can hold it: files, names and comments need not be UTF-8.
std::string toUtf8(llvm::StringRef text);

/// What to add to an error about `word`: the nearest of `known`, if one is
/// near.
std::string suggest(llvm::StringRef word,
                    llvm::ArrayRef<llvm::StringRef> known);

} // namespace heddle

#endif // HEDDLE_SUPPORT_TEXTFILE_H
