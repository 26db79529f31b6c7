//===- MatrixUnit.h - Warp-wide matrix instructions -------------*- C++ -*-===//
//
// Written from the PTX ISA's formulas, and not from the compiler's layouts.
//
//===----------------------------------------------------------------------===//

#ifndef HEDDLE_SIMULATOR_MACHINE_MATRIXUNIT_H
#define HEDDLE_SIMULATOR_MACHINE_MATRIXUNIT_H

#include "Simulator/Machine/Kernel.h"

#include <cstddef>

namespace heddle::sim {

/// The lanes of a warp, and of the widest wave.
constexpr int kWarpLanes = 32, kMaxLanes = 64;
using LanePointers = std::array<std::byte *, kMaxLanes>;

/// Whether the PTX ISA has this form, and it is modelled.
bool isModelled(const MmaForm &form);

/// Each lane's registers hold its fragments of A, B and C, end to end. Its
/// fragment of D is written at their start.
void runMma(const MmaForm &form, const LanePointers &registers);

/// The same for mma.sp, where a word of metadata follows C. Returns false if
/// that is invalid.
bool runSparseMma(const MmaForm &form, const LanePointers &registers);

/// The elements of one of WMMA's matrices that each lane holds. Their order is
/// not public; here a lane has a run of the rows, wrapping round at the end.
int countFragmentElements(Element type, int elements, bool isInput);

/// As runMma, for such fragments.
void runFragmentMma(const MmaForm &form, const LanePointers &registers);

/// `rows` holds the address that each lane supplied.
void runLoadMatrix(unsigned matrices, bool isTransposed,
                   const LanePointers &rows, const LanePointers &registers);

/// The same, the other way. A lane's data follows its 8-byte address.
void runStoreMatrix(unsigned matrices, bool isTransposed,
                    const LanePointers &rows, const LanePointers &registers);

/// Each lane gives shfl's three operands as words. It gets 4 bytes of value,
/// and then whether its source lane was in range.
void runShuffle(Site::ShuffleMode mode, const LanePointers &registers);

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_MATRIXUNIT_H
