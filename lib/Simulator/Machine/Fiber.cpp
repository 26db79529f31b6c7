//===- Fiber.cpp - A GPU thread's own stack -------------------------------===//

#include "Simulator/Machine/Fiber.h"

#include <boost/context/detail/fcontext.hpp>

using namespace heddle::sim;
namespace context_api = boost::context::detail;

void Fiber::reset(void (*body)(), const Pages &stacks, unsigned index) {
  // This spreads the stacks across the cache.
  constexpr uint64_t kStagger = 1088;
  start = body;
  uint64_t usable = kStackBytes - index % 32 * kStagger;
  context =
      context_api::make_fcontext(stacks.get() + index * kStackBytes + usable,
                                 usable, [](context_api::transfer_t from) {
                                   auto *previous =
                                       static_cast<Fiber *>(from.data);
                                   previous->context = from.fctx;
                                   previous->target->start();
                                 });
}

void Fiber::switchTo(Fiber &next) {
  target = &next;
  // A fiber's context is known only once it has left, to the one that it woke.
  context_api::transfer_t from = context_api::jump_fcontext(next.context, this);
  static_cast<Fiber *>(from.data)->context = from.fctx;
}
