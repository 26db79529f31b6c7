//===- Page.h - An explanation as JSON and as HTML --------------*- C++ -*-===//

#ifndef HEDDLE_INTERPRETER_EXPLAIN_PAGE_H
#define HEDDLE_INTERPRETER_EXPLAIN_PAGE_H

#include "interpreter/Explain/Recorder.h"

namespace heddle {

/// Everything that the page shows; docs/explain.md lists the keys.
llvm::json::Value toJson(const Explanation &explanation,
                         const Workspace &workspace,
                         llvm::StringRef payloadName);

/// Writes one page that needs nothing else.
void printPage(const llvm::json::Value &data, llvm::raw_ostream &os);

} // namespace heddle

#endif // HEDDLE_INTERPRETER_EXPLAIN_PAGE_H
