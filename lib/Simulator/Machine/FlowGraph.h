//===- FlowGraph.h - Which values lead to which -----------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_FLOWGRAPH_H
#define HEDDLE_SIMULATOR_MACHINE_FLOWGRAPH_H

#include "Simulator/Machine/Code.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

#include <vector>

namespace heddle::sim {

/// Edges between slots, whatever the order of the ops that make them.
class FlowGraph {
public:
  explicit FlowGraph(size_t slots) : slots(slots) {}

  void connect(Slot from, Slot to) { edges.emplace_back(from, to); }
  llvm::BitVector reach(std::vector<Slot> work) {
    llvm::sort(edges);
    llvm::BitVector reached(slots);
    while (!work.empty()) {
      Slot slot = work.back();
      work.pop_back();
      if (reached[slot])
        continue;
      reached.set(slot);
      for (auto edge = llvm::lower_bound(edges, std::pair(slot, Slot{0}));
           edge != edges.end() && edge->first == slot; ++edge)
        work.push_back(edge->second);
    }
    return reached;
  }

private:
  size_t slots;
  std::vector<std::pair<Slot, Slot>> edges;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_FLOWGRAPH_H
