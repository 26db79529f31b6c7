//===- Fiber.cpp - A GPU thread's own stack -------------------------------===//

#include "Simulator/Machine/Fiber.h"

using namespace heddle::sim;

namespace {
/// The stacks belong to the cluster.
struct BorrowedStack {
  void deallocate(boost::context::stack_context &) {}
};
} // namespace

void Fiber::reset(void (*body)(), const Pages &stacks, unsigned index) {
  // This spreads the stacks across the cache.
  constexpr uint64_t kStagger = 1088;
  boost::context::stack_context stack;
  stack.size = kStackBytes - index % 32 * kStagger;
  stack.sp = stacks.get() + index * kStackBytes + stack.size;
  std::construct_at(&context, std::allocator_arg,
                    boost::context::preallocated(stack.sp, stack.size, stack),
                    BorrowedStack(),
                    [this, body](boost::context::fiber &&from) {
                      caller->context = std::move(from);
                      body();
                      return boost::context::fiber();
                    });
}

void Fiber::switchTo(Fiber &next) {
  next.caller = this;
  // A fiber's context is known only once it has left, to the one that it woke.
  boost::context::fiber from = std::move(next.context).resume();
  caller->context = std::move(from);
}
