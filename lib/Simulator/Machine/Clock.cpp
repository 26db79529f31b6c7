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
  heard = Release::join(heard, other.heard);
  fenced = Release::join(fenced, other.fenced);
}

const Release *Release::join(const Release *a, const Release *b) {
  if (!a || !b || a == b)
    return a ? a : b;
  for (auto [whole, part] : {std::pair(a, b), std::pair(b, a)})
    if (whole->earlier[0] == part || whole->earlier[1] == part)
      return whole;
  return &a->all->emplace_back(Release{a->all, {a, b}});
}

bool Release::contains(
    llvm::function_ref<bool(const Release &)> matches) const {
  if (found && matches(*found))
    return true;
  // The first release counts the searches.
  uint64_t now = ++all->front().search;
  for (std::vector<const Release *> work = {this}; !work.empty();) {
    const Release *release = work.back();
    work.pop_back();
    if (!release || std::exchange(release->search, now) == now)
      continue;
    if (release->known && matches(*release)) {
      found = release;
      return true;
    }
    work.insert(work.end(), release->earlier.begin(), release->earlier.end());
  }
  return false;
}

void Arrivals::add(const Clock &clock) {
  if (clock != last)
    times.join(*(last = clock));
}

Clock Arrivals::take() {
  auto result = llvm::makeIntrusiveRefCnt<SharedTimes>();
  static_cast<Times &>(*result) = std::exchange(times, {});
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
