//===- MmaSync.cpp - mma.sync and mma.sp ----------------------------------===//

#include "Nvidia/Nvidia.h"
#include "Threads/Distribute/ProductEmitter.h"
#include "Tile/Steps/LoadMetadata.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace heddle;

/// nvgpu.mma.sync does not lower bf16, and saturates where linalg wraps.
static bool needsNvvm(const MatrixInstruction &row) {
  return row.lhsType == Scalar::BF16 || row.accType == Scalar::S32 ||
         row.metadata != MmaMetadata::None;
}

static NVVM::MMATypes getPtxType(Scalar scalar) {
  return *NVVM::symbolizeMMATypes(getName(scalar));
}

namespace {
class MmaSyncEmitter : public WarpProductEmitter {
  Fragment packInput(ThreadBuilder &b, const MatrixInstruction &row,
                     ArrayRef<Value> scalars) const override;
  Value packMetadata(ThreadBuilder &b, const MatrixInstruction &row,
                     ArrayRef<Value> bytes) const override;
  Fragment emitInstruction(ThreadBuilder &b, const MatrixInstruction &row,
                           ValueRange lhs, ValueRange rhs,
                           ValueRange acc) const override;
};
} // namespace

/// Gives one vector with a row for each hardware register for nvgpu, or a value
/// for each register for NVVM.
Fragment MmaSyncEmitter::packInput(ThreadBuilder &b,
                                   const MatrixInstruction &row,
                                   ArrayRef<Value> scalars) const {
  Type element = scalars.front().getType();
  int64_t perRegister =
      std::max<int64_t>(32 / element.getIntOrFloatBitWidth(), 1);
  int64_t registers = static_cast<int64_t>(scalars.size()) / perRegister;
  if (!needsNvvm(row))
    return {
        b.pack(VectorType::get({registers, perRegister}, element), scalars)};
  Fragment words;
  for (int64_t reg : llvm::seq(registers)) {
    Value run = b.pack(VectorType::get(perRegister, element),
                       scalars.slice(reg * perRegister, perRegister));
    words.push_back(element.isF16()
                        ? run
                        : LLVM::BitcastOp::create(b, b.getI32Type(), run));
  }
  return words;
}

Value MmaSyncEmitter::packMetadata(ThreadBuilder &b,
                                   const MatrixInstruction &row,
                                   ArrayRef<Value> bytes) const {
  return orderPositions(
      b,
      LLVM::BitcastOp::create(
          b, b.getI32Type(), b.pack(VectorType::get(4, b.getI8Type()), bytes)));
}

Fragment MmaSyncEmitter::emitInstruction(ThreadBuilder &b,
                                         const MatrixInstruction &row,
                                         ValueRange lhs, ValueRange rhs,
                                         ValueRange acc) const {
  std::array shape = {row.getM(), row.getN(), row.getK()};
  auto count = static_cast<int64_t>(acc.size());
  if (!needsNvvm(row))
    return b.unpack(nvgpu::MmaSyncOp::create(
        b, lhs.front(), rhs.front(),
        b.pack(VectorType::get({count / 2, 2}, acc.front().getType()), acc),
        shape, row.lhsType == Scalar::TF32));

  std::optional<NVVM::MMAIntOverflow> overflow;
  if (row.accType == Scalar::S32)
    overflow = NVVM::MMAIntOverflow::wrapped;
  Type sums = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               llvm::to_vector(acc.getTypes()));
  std::array types = {getPtxType(row.lhsType), getPtxType(row.rhsType)};
  Value result;
  if (row.metadata == MmaMetadata::Positions) {
    result = NVVM::MmaSpOp::create(b, sums, lhs.drop_back(), rhs, acc,
                                   lhs.back(), /*sparsitySelector=*/b.getI32(0),
                                   shape, overflow, types);
    result.getDefiningOp<NVVM::MmaSpOp>().setOrderedMetadata(true);
  } else {
    result = NVVM::MmaOp::create(
        b, sums, lhs, rhs, acc, shape, /*b1Op=*/std::nullopt, overflow, types,
        std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  }
  return llvm::map_to_vector<0>(llvm::seq(count), [&](int64_t i) -> Value {
    return LLVM::ExtractValueOp::create(b, result, i);
  });
}

void nvidia::registerMmaSync() {
  ProductEmitter::add<MmaSyncEmitter>(MatrixFamily::MmaSync);
}
