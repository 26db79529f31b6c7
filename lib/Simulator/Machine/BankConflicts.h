//===- BankConflicts.h - The cost of a shared access ------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_BANKCONFLICTS_H
#define HEDDLE_SIMULATOR_MACHINE_BANKCONFLICTS_H

#include "Target/Chip.h"

#include <span>

namespace heddle::sim {

/// The cycles beyond the least that one instruction takes on `chip`.
/// `addresses` has one entry per lane; 0 marks a lane that takes no part.
uint64_t countBankConflicts(const Chip &chip,
                            std::span<const uint32_t> addresses,
                            uint32_t bytesPerLane, bool writes);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_BANKCONFLICTS_H
