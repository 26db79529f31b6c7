//===- Fiber.h - A GPU thread's own stack -----------------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_FIBER_H
#define HEDDLE_SIMULATOR_MACHINE_FIBER_H

#include "Simulator/Machine/GlobalMemory.h"

namespace heddle::sim {

/// A place to resume at. It wraps Boost.Context's lowest layer, because its
/// fiber class ends an unfinished fiber by throwing through compiled code.
class Fiber {
public:
  static constexpr uint64_t kStackBytes = 1 << 20;

  /// Makes the next switch to this fiber call `body`, which must not return.
  /// `index` only staggers the stacks across the cache.
  void reset(void (*body)(), unsigned index);
  /// Suspends the running code as this fiber, and resumes `next`.
  void switchTo(Fiber &next);
  bool ownsAddress(uint64_t address) const {
    return address - reinterpret_cast<uint64_t>(stack->get()) < kStackBytes;
  }

private:
  std::unique_ptr<Pages> stack;
  void *context = nullptr;
  void (*start)() = nullptr;
  Fiber *target = nullptr;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_FIBER_H
