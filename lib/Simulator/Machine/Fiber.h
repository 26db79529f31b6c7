//===- Fiber.h - A GPU thread's own stack -----------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_FIBER_H
#define HEDDLE_SIMULATOR_MACHINE_FIBER_H

#include "Simulator/Machine/GlobalMemory.h"

#include <boost/context/fiber.hpp>

namespace heddle::sim {

/// A place to resume at.
class Fiber {
public:
  static constexpr uint64_t kStackBytes = 256 << 10;

  Fiber() : context() {}
  ~Fiber() {} // NOLINT(modernize-use-equals-default)

  /// Makes the next switch to this fiber call `body`, which must not return.
  /// Its stack is the `index`th of `stacks`.
  void reset(void (*body)(), const Pages &stacks, unsigned index);
  /// Suspends the running code as this fiber, and resumes `next`.
  void switchTo(Fiber &next);

private:
  /// It is never destroyed, which would unwind an unfinished thread's stack by
  /// an exception. Nothing there owns anything.
  union {
    boost::context::fiber context;
  };
  /// The fiber that last switched to this one.
  Fiber *caller = nullptr;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_FIBER_H
