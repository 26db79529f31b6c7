//===- MatrixOps.cpp - A thread's part of a product -----------------------===//

#include "Threads/Distribute/MatrixOps.h"

#include "Support/ModuleTarget.h"
#include "Tile/Steps/LoadMetadata.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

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

/// Packs an lhs or rhs fragment: into one vector with a row per hardware
/// register for nvgpu, into an i32 per register for NVVM, or into a value per
/// instruction for AMD.
static Fragment packInput(ThreadBuilder &b, const MatrixInstruction &row,
                          ArrayRef<Value> scalars) {
  Type element = scalars.front().getType();
  if (row.isAmd()) {
    Fragment pieces;
    for (size_t each = scalars.size() / row.getNumInstructions();
         !scalars.empty(); scalars = scalars.drop_front(each))
      pieces.push_back(
          b.pack(ThreadBuilder::getRunType(element, static_cast<int64_t>(each)),
                 scalars.take_front(each)));
    return pieces;
  }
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

/// A scale as it is, and positions as a word of pairs that an instruction
/// takes.
static Value packMetadata(ThreadBuilder &b, const MatrixInstruction &row,
                          ArrayRef<Value> bytes) {
  if (row.metadata == MmaMetadata::Scales)
    return bytes.front();
  auto type = VectorType::get(4, b.getI8Type());
  if (!row.isAmd())
    return orderPositions(
        b, LLVM::BitcastOp::create(b, b.getI32Type(), b.pack(type, bytes)));
  return LLVM::BitcastOp::create(
      b, type,
      orderPositions(b,
                     arith::ExtUIOp::create(b, b.getI32Type(), bytes.front())));
}

static Fragment emitAmdInstructions(ThreadBuilder &b,
                                    const MatrixInstruction &row,
                                    ValueRange lhs, ValueRange rhs,
                                    ValueRange acc) {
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

/// An operand that has metadata ends with it.
static Fragment emitInstruction(ThreadBuilder &b, const MatrixInstruction &row,
                                ValueRange lhs, ValueRange rhs,
                                ValueRange acc) {
  if (row.isAmd())
    return emitAmdInstructions(b, row, lhs, rhs, acc);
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

Fragment heddle::emitMatrixProduct(ThreadBuilder &b,
                                   const MatrixInstruction &row,
                                   const ProductOperands &operands) {
  std::array<DenseMap<uint32_t, Fragment>, 2> packed;
  auto getInput = [&](unsigned input, Coord origin) -> Fragment {
    Fragment &values = packed[input][origin.pack()];
    if (!values.empty())
      return values;
    // A sparse lhs is stored closed up along K, and so is any metadata.
    auto shrink = [&](int64_t span) {
      Coord stored = origin;
      stored[1 - input] /= span;
      return stored;
    };
    values = packInput(
        b, row,
        gather(operands.fragments[input],
               getGroup(operands.layouts[input],
                        (input ? row.rhs : row.lhs).registers,
                        shrink(input ? 1 : row.getK() / row.lhs.shape.col))));
    if (input < operands.metadataValues.size()) {
      const auto &[fragment, layout] = operands.metadataValues[input];
      values.push_back(packMetadata(
          b, row,
          gather(fragment, getGroup(layout,
                                    (input ? row.metadataLayout.getTransposed()
                                           : row.metadataLayout)
                                        .registers,
                                    shrink(getSpan(row.metadata))))));
    }
    return values;
  };

  Fragment acc = operands.fragments[2];
  auto blocks = getGroups(operands.layouts[2], row.acc.registers);
  for (int64_t k = 0; k < operands.layouts[1].shape.row; k += row.getK()) {
    for (const RegisterGroup &block : blocks) {
      Fragment lhs = getInput(0, {block.origin.row, k});
      Fragment rhs = getInput(1, {k, block.origin.col});
      scatter(emitInstruction(b, row, lhs, rhs, gather(acc, block)), block,
              acc);
    }
  }
  return acc;
}

static Value emitMultiplyAdd(ThreadBuilder &b, Value lhs, Value rhs, Value acc,
                             bool addsWithOr) {
  if (isa<FloatType>(acc.getType()))
    return math::FmaOp::create(b, lhs, rhs, acc);
  Value product = arith::MulIOp::create(b, lhs, rhs);
  if (addsWithOr)
    return arith::OrIOp::create(b, acc, product);
  return arith::AddIOp::create(b, acc, product);
}

Fragment heddle::emitScalarProduct(ThreadBuilder &b,
                                   const ProductOperands &operands,
                                   bool addsWithOr) {
  auto getInput = [&](unsigned input, Coord position) {
    return operands
        .fragments[input][operands.layouts[input].getRegister(position)];
  };
  Fragment acc = operands.fragments[2];
  for (int64_t k : llvm::seq(operands.layouts[0].shape.col)) {
    for (auto [reg, sum] : llvm::enumerate(acc)) {
      Coord at = operands.layouts[2].getPosition(static_cast<int64_t>(reg));
      sum = emitMultiplyAdd(b, getInput(0, {at.row, k}),
                            getInput(1, {k, at.col}), sum, addsWithOr);
    }
  }
  return acc;
}
