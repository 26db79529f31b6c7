//===- RunAhead.h - Issues a loop's copies early ----------------*- C++ -*-===//

#ifndef HEDDLE_THREADS_HANDWRITTEN_RUNAHEAD_H
#define HEDDLE_THREADS_HANDWRITTEN_RUNAHEAD_H

#include "Threads/HandWritten/LoopCopies.h"

namespace heddle {

struct Lookahead {
  int64_t depth;
  /// Whether copies are issued at the end of an iteration, once it is over for
  /// all threads, rather than as soon as the one before it is.
  bool issuesLast = false;
  bool peelsEpilogue = false;
};

/// Replaces the loop, and returns its successor.
mlir::Operation *runAhead(mlir::RewriterBase &rewriter,
                          const LoopCopies &copies, Lookahead lookahead);

} // namespace heddle

#endif // HEDDLE_THREADS_HANDWRITTEN_RUNAHEAD_H
