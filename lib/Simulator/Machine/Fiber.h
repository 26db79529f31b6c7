//===- Fiber.h - A GPU thread's own stack -----------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_FIBER_H
#define HEDDLE_SIMULATOR_MACHINE_FIBER_H

#include "Simulator/Machine/GlobalMemory.h"

namespace heddle::sim {

/// A place to resume at. It wraps Boost.Context's lowest layer, which switches
/// from fiber to fiber and drops an unfinished one at no cost.
class Fiber {
public:
  static constexpr uint64_t kStackBytes = 256 << 10;

  /// Makes the next switch to this fiber call `body`, which must not return.
  /// Its stack is the `index`th of `stacks`.
  void reset(void (*body)(), const Pages &stacks, unsigned index);
  /// Suspends the running code as this fiber, and resumes `next`.
  void switchTo(Fiber &next);

private:
  void *context = nullptr;
  void (*start)() = nullptr;
  Fiber *target = nullptr;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_FIBER_H
