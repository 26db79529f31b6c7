//===- Reorder.h - The order that an assembler might choose -----*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_TIMELINE_REORDER_H
#define HEDDLE_SIMULATOR_TIMELINE_REORDER_H

#include "Simulator/Timeline/Operations.h"

#include <map>

namespace heddle::sim {

/// A warp issues in order, so what it must wait for depends on the assembler's
/// order and not on the source's. This stands in for the assembler: a list
/// scheduler, on each stretch of code between branches.
class Reorderer {
public:
  explicit Reorderer(llvm::ArrayRef<Operation> operations)
      : operations(operations) {}

  void reorder(std::vector<Trace::Step> &steps);

private:
  void reorderRegion(llvm::MutableArrayRef<Trace::Step> steps);
  /// Returns places in `region`, which lists instructions.
  std::vector<uint32_t> schedule(llvm::ArrayRef<uint32_t> region) const;

  llvm::ArrayRef<Operation> operations;
  std::map<std::vector<uint32_t>, std::vector<uint32_t>> orders;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_TIMELINE_REORDER_H
