//===- AmdInstructions.cpp - The table's MFMA and WMMA rows ---------------===//

#include "Target/MatrixInstruction.h"

#include "llvm/ADT/STLExtras.h"

using namespace heddle;
using enum AmdGeneration;

/// A run of distances along one dimension: from `from` up to, not including,
/// `to`.
static LinearMap getRun(unsigned dim, int64_t from, int64_t to) {
  LinearMap map;
  for (int64_t distance = from; distance < to; distance *= 2)
    map.append(Coord::along(dim, distance));
  return map;
}

static unsigned getBits(std::initializer_list<AmdGeneration> generations) {
  unsigned bits = 0;
  for (AmdGeneration generation : generations)
    bits |= 1U << llvm::to_underlying(generation);
  return bits;
}

/// The lhs in which the first `m` lanes take a row each, and the further groups
/// of `lanes` continue their runs along K.
static RegisterLayout getRowsOfRuns(int64_t m, int64_t k, int64_t lanes) {
  int64_t run = k * m / lanes;
  return {{m, k}, getRun(1, 1, run), getRun(0, 1, m).concat(getRun(1, run, k))};
}

static MatrixInstruction mfma(int64_t m, int64_t k, Scalar lhs, Scalar rhs,
                              Scalar acc, unsigned generations) {
  // A lane has a column, in runs of four rows; of f64, in single rows.
  int64_t run = acc == Scalar::F64 ? 1 : 4, period = run * 64 / m;
  RegisterLayout sums{{m, m},
                      getRun(0, 1, run).concat(getRun(0, period, m)),
                      getRun(1, 1, m).concat(getRun(0, run, period))};
  RegisterLayout input = getRowsOfRuns(m, k, 64);
  return {MatrixFamily::Mfma,    lhs,  rhs,        acc, input,
          input.getTransposed(), sums, generations};
}

/// A lane has the stored half of its 8 along K, and their byte of positions.
static MatrixInstruction sparseMfma(int64_t m, Scalar input) {
  int64_t k = 512 / m;
  MatrixInstruction row =
      mfma(m, k, input, input, Scalar::F32, getBits({Cdna3, Cdna4}));
  row.lhs = getRowsOfRuns(m, k / 2, 64);
  row.metadata = MmaMetadata::Positions;
  row.metadataLayout = getRowsOfRuns(m, k / 8, 64);
  return row;
}

/// A lane has a run of 16 in each half of K, and the scale of one block of 32.
static MatrixInstruction scaledMfma(int64_t m, Scalar lhs, Scalar rhs) {
  int64_t k = 2048 / m;
  MatrixInstruction row = mfma(m, k, lhs, rhs, Scalar::F32, getBits({Cdna4}));
  row.lhs = getRowsOfRuns(m, k / 2, 64);
  row.lhs.shape.col = k;
  row.lhs.registers.append(Coord::along(1, k / 2));
  row.rhs = row.lhs.getTransposed();
  row.metadata = MmaMetadata::Scales;
  row.metadataLayout = getRowsOfRuns(m, k / 32, 64);
  return row;
}

/// Lanes 16 to 31 repeat the inputs, and have the odd rows.
static MatrixInstruction wmmaOfRdna3(Scalar lhs, Scalar rhs, Scalar acc) {
  RegisterLayout input = getRowsOfRuns(16, 16, 16);
  input.lanes.append(0);
  RegisterLayout sums{
      {16, 16}, getRun(0, 2, 16), getRun(1, 1, 16).concat(getRun(0, 1, 2))};
  return {MatrixFamily::Wmma, lhs, rhs, acc, input, input.getTransposed(), sums,
          getBits({Rdna3})};
}

/// Lanes 16 to 31 have the second of every two 8 bytes of K, and the last rows.
static MatrixInstruction wmmaOfRdna4(Scalar lhs, Scalar rhs, Scalar acc,
                                     int64_t bytes) {
  int64_t run = 8 / bytes;
  RegisterLayout input{{16, 16},
                       getRun(1, 1, run).concat(getRun(1, 2 * run, 16)),
                       getRun(0, 1, 16).concat(getRun(1, run, 2 * run))};
  RegisterLayout sums{
      {16, 16}, getRun(0, 1, 8), getRun(1, 1, 16).concat(getRun(0, 8, 16))};
  return {MatrixFamily::Wmma, lhs, rhs, acc, input, input.getTransposed(), sums,
          getBits({Rdna4})};
}

static int64_t getBytes(Scalar scalar) {
  using enum Scalar;
  return scalar == F64                     ? 8
         : scalar == F32 || scalar == TF32 ? 4
         : scalar == F16 || scalar == BF16 ? 2
                                           : 1;
}

/// The instructions as the manuals have them.
static std::vector<MatrixInstruction> getNativeInstructions() {
  using enum Scalar;
  std::vector<MatrixInstruction> rows;
  // The 16x16 form is twice as deep as the 32x32 one.
  auto addMfmas = [&](int64_t k, Scalar lhs, Scalar rhs, Scalar acc,
                      std::initializer_list<AmdGeneration> generations) {
    for (int64_t m : {32, 16})
      rows.push_back(mfma(m, k * 32 / m, lhs, rhs, acc, getBits(generations)));
  };
  addMfmas(16, F16, F16, F32, {Cdna4});
  addMfmas(8, F16, F16, F32, {Cdna1, Cdna2, Cdna3, Cdna4});
  addMfmas(16, BF16, BF16, F32, {Cdna4});
  addMfmas(8, BF16, BF16, F32, {Cdna2, Cdna3, Cdna4});
  addMfmas(4, BF16, BF16, F32, {Cdna1, Cdna2});
  addMfmas(32, S8, S8, S32, {Cdna4});
  addMfmas(16, S8, S8, S32, {Cdna3, Cdna4});
  addMfmas(8, S8, S8, S32, {Cdna1, Cdna2});
  addMfmas(2, F32, F32, F32, {Cdna1, Cdna2, Cdna3, Cdna4});
  addMfmas(4, TF32, TF32, F32, {Cdna3});
  rows.push_back(mfma(16, 4, F64, F64, F64, getBits({Cdna2, Cdna3, Cdna4})));
  for (Scalar type : {F16, BF16})
    rows.insert(rows.end(), {wmmaOfRdna3(type, type, F32),
                             wmmaOfRdna4(type, type, F32, 2)});
  for (int pair = 0; pair < 4; ++pair) {
    auto pick = [&](Scalar first, Scalar second) {
      return std::pair(pair / 2 ? second : first, pair % 2 ? second : first);
    };
    auto [lhs, rhs] = pick(S8, U8);
    rows.insert(rows.end(),
                {wmmaOfRdna3(lhs, rhs, S32), wmmaOfRdna4(lhs, rhs, S32, 1)});
    std::tie(lhs, rhs) = pick(E4M3, E5M2);
    addMfmas(16, lhs, rhs, F32, {Cdna4});
    rows.push_back(wmmaOfRdna4(lhs, rhs, F32, 1));
    std::tie(lhs, rhs) = pick(E4M3Fnuz, E5M2Fnuz);
    addMfmas(16, lhs, rhs, F32, {Cdna3});
  }
  return rows;
}

std::vector<MatrixInstruction> heddle::getAmdInstructions() {
  constexpr int64_t kWidestRead = 16;
  std::vector<MatrixInstruction> rows;
  for (const MatrixInstruction &native : getNativeInstructions()) {
    int64_t held = native.lhs.getNumRegisters();
    for (int64_t packing = kWidestRead / getBytes(native.lhsType) / held;
         packing * held > native.lhs.getRunLength(1); packing /= 2) {
      MatrixInstruction &packed = rows.emplace_back(native);
      packed.packing = packing;
      packed.lhs = getRowsOfRuns(native.getM(), packing * native.getK(),
                                 1 << native.lhs.lanes.getNumBits());
      packed.rhs = packed.lhs.getTransposed();
    }
    rows.push_back(native);
  }
  for (int64_t m : {32, 16})
    for (Scalar lhs : {Scalar::E4M3, Scalar::E5M2})
      for (Scalar rhs : {Scalar::E4M3, Scalar::E5M2})
        rows.push_back(scaledMfma(m, lhs, rhs));
  for (size_t i = 0, count = rows.size(); i < count; ++i) {
    MatrixInstruction swapped = rows[i];
    swapped.isSwapped = true;
    swapped.acc = swapped.acc.getTransposed();
    rows.push_back(swapped);
  }
  // Only the first operand can be sparse, so these have no swapped form.
  for (int64_t m : {32, 16})
    for (Scalar input : {Scalar::F16, Scalar::BF16})
      rows.push_back(sparseMfma(m, input));
  return rows;
}
