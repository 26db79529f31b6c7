//===- Clock.cpp - Vector clocks, for happens-before ----------------------===//

#include "Simulator/Machine/Clock.h"

#include <algorithm>
#include <utility>

using namespace heddle::sim;

void Times::raise(Agent agent, uint32_t time) {
  if (values.size() <= agent)
    values.resize(agent + 1);
  values[agent] = std::max(values[agent], time);
}

void Times::join(const Times &other) {
  if (values.size() < other.values.size())
    values.resize(other.values.size());
  for (size_t agent = 0; agent < other.values.size(); ++agent)
    values[agent] = std::max(values[agent], other.values[agent]);
}

void Arrivals::add(const Clock &clock) {
  if (clock != last)
    times.join(*(last = clock));
}

Clock Arrivals::take() {
  auto result = llvm::makeIntrusiveRefCnt<SharedTimes>();
  result->values = std::exchange(times.values, {});
  last = nullptr;
  return result;
}

void Signal::addTo(Clock &known) {
  if (!clock || known == after)
    return;
  if (known != before) {
    Arrivals both;
    both.add(known);
    both.add(clock);
    before = known;
    after = both.take();
  }
  known = after;
}

void Queue::finish(uint32_t groups, Clock &known) {
  if ((*known)[agent] >= groups)
    return;
  if (std::exchange(signalled, groups) != groups) {
    Arrivals finished;
    finished.add(agent, groups);
    signal = Signal(finished.take());
  }
  signal.addTo(known);
}
