//===- Agreement.h - Whether two runs gave the same outputs -----*- C++ -*-===//

#ifndef HEDDLE_RUNTIME_AGREEMENT_H
#define HEDDLE_RUNTIME_AGREEMENT_H

#include "Runtime/Npy.h"

namespace heddle::runtime {

/// Fails, naming an element, unless integers are equal and each float is within
/// its last two places plus `tolerance` times the larger of its own size and
/// its array's root mean square. NaN agrees with NaN.
void checkAgreement(std::span<const NamedArray> actual,
                    std::span<const NamedArray> expected, double tolerance);

} // namespace heddle::runtime

#endif // HEDDLE_RUNTIME_AGREEMENT_H
