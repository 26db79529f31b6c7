//===- MatrixCores.cpp - MFMA and WMMA ------------------------------------===//

#include "Amd/Amd.h"
#include "Threads/Distribute/ProductEmitter.h"
#include "Tile/Steps/LoadMetadata.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace heddle;

namespace {
class MatrixCoreEmitter : public WarpProductEmitter {
  Fragment packInput(ThreadBuilder &b, const MatrixInstruction &row,
                     ArrayRef<Value> scalars) const override;
  Value packMetadata(ThreadBuilder &b, const MatrixInstruction &row,
                     ArrayRef<Value> bytes) const override;
  Fragment emitInstruction(ThreadBuilder &b, const MatrixInstruction &row,
                           ValueRange lhs, ValueRange rhs,
                           ValueRange acc) const override;
};
} // namespace

/// Gives a value for each of the instructions that `row` stands for.
Fragment MatrixCoreEmitter::packInput(ThreadBuilder &b,
                                      const MatrixInstruction &row,
                                      ArrayRef<Value> scalars) const {
  Type element = scalars.front().getType();
  Fragment pieces;
  for (size_t each = scalars.size() / row.getNumInstructions();
       !scalars.empty(); scalars = scalars.drop_front(each))
    pieces.push_back(
        b.pack(ThreadBuilder::getRunType(element, static_cast<int64_t>(each)),
               scalars.take_front(each)));
  return pieces;
}

Value MatrixCoreEmitter::packMetadata(ThreadBuilder &b,
                                      const MatrixInstruction &row,
                                      ArrayRef<Value> bytes) const {
  if (row.metadata == MmaMetadata::Scales)
    return bytes.front();
  return LLVM::BitcastOp::create(
      b, VectorType::get(4, b.getI8Type()),
      orderPositions(b,
                     arith::ExtUIOp::create(b, b.getI32Type(), bytes.front())));
}

Fragment MatrixCoreEmitter::emitInstruction(ThreadBuilder &b,
                                            const MatrixInstruction &row,
                                            ValueRange lhs, ValueRange rhs,
                                            ValueRange acc) const {
  Value sums =
      b.pack(VectorType::get(std::ssize(acc), acc.front().getType()), acc);
  std::array types = {row.lhsType, row.rhsType};
  if (row.isSwapped) {
    std::swap(lhs, rhs);
    std::swap(types[0], types[1]);
  }
  int64_t k = row.getK() / row.getNumInstructions();
  for (auto [first, second] :
       llvm::zip(lhs.take_front(row.getNumInstructions()), rhs)) {
    if (row.metadata == MmaMetadata::Positions)
      sums = amdgpu::SparseMFMAOp::create(b, row.getM(), row.getN(), k, first,
                                          second, sums, lhs.back());
    else if (row.metadata == MmaMetadata::Scales)
      sums = amdgpu::ScaledMFMAOp::create(b, row.getM(), row.getN(), k, first,
                                          second, sums, lhs.back(), rhs.back(),
                                          /*scalesIdxA=*/0, /*scalesIdxB=*/0);
    else if (row.family == MatrixFamily::Mfma)
      sums = amdgpu::MFMAOp::create(b, row.getM(), row.getN(), k, /*blocks=*/1,
                                    first, second, sums, /*cbsz=*/0, /*abid=*/0,
                                    amdgpu::MFMAPermB::none,
                                    row.lhsType == Scalar::TF32);
    else
      sums = amdgpu::WMMAOp::create(
          b, row.getM(), row.getN(), k, first, second, sums,
          /*subwordOffset=*/0, types[0] == Scalar::U8, types[1] == Scalar::U8);
  }
  return b.unpack(sums);
}

void amd::registerMatrixCores() {
  for (MatrixFamily family : {MatrixFamily::Mfma, MatrixFamily::Wmma})
    ProductEmitter::add<MatrixCoreEmitter>(family);
}
