//===- Driver.h - Compiling and verifying, as a library ---------*- C++ -*-===//

#ifndef HEDDLE_DRIVER_DRIVER_H
#define HEDDLE_DRIVER_DRIVER_H

#include "Driver/Options.h"
#include "Driver/Results.h"
#include "Driver/SourceText.h"

namespace heddle {

class Workspace;

/// It never prints or exits. Each call has an MLIR context of its own, so
/// several threads may use one driver at once.
struct Driver {
  /// Applies the schedule, if there is one, and compiles the payload.
  CompileResult compile(const SourceText &payload,
                        const CompileOptions &options,
                        Emit kind = Emit::Mlir) const;
  /// The same for a copy of `payload`, with its locations.
  CompileResult compile(mlir::ModuleOp payload, const CompileOptions &options,
                        Emit kind = Emit::Mlir) const;

  /// Simulates the scheduled payload, and compares it with the original.
  VerifyResult verify(const SourceText &payload, const CompileOptions &options,
                      const CheckOptions &check = {}) const;

  /// Estimates the time of the scheduled payload, and checks nothing. Its
  /// charts have so many `columns`; 0 gives none.
  EstimateResult estimate(const SourceText &payload,
                          const CompileOptions &options,
                          const CheckOptions &check = {},
                          unsigned columns = 0) const;

  /// For work of other kinds: runs `body` with the libraries and the plugins of
  /// `options`, and makes messages of its diagnostics and its error.
  Outcome run(const CompileOptions &options,
              llvm::function_ref<llvm::Error(Workspace &)> body) const;

  /// The schedules that come with Heddle.
  std::string catalogFolder;
  /// If set, it gets each message at once, and the outcome keeps none.
  Listener listener;
  /// Whether rendered messages have a terminal's colours.
  bool usesColours = false;
  /// MLIR recurses on whatever nests, so each call runs on a thread with a
  /// stack of this size. With 0, it runs on the caller's.
  unsigned stackBytes = kStackBytes;

  static constexpr unsigned kStackBytes = 1U << 29;
};

} // namespace heddle

#endif // HEDDLE_DRIVER_DRIVER_H
