//===- ProductEmitter.cpp - A thread's part of a product ------------------===//

#include "Threads/Distribute/ProductEmitter.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace heddle;

Fragment WarpProductEmitter::emit(ThreadBuilder &b,
                                  const MatrixInstruction &row,
                                  const ProductOperands &operands) const {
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
    if (input < operands.metadata.size()) {
      const auto &[fragment, layout] = operands.metadata[input];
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
