//===- PeelMasks.cpp - A loop of its own for the tiles that need a mask ---===//

#include "Tile/Steps/Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace heddle;

/// The test `counter < bound` by which `loop` chooses between whole tiles.
static arith::CmpIOp findMaskTest(scf::ForOp loop) {
  auto choosesTile = [](Operation *user) {
    return isa<arith::SelectOp>(user) &&
           isa<VectorType>(user->getResult(0).getType());
  };
  for (auto test : loop.getOps<arith::CmpIOp>())
    if (test.getPredicate() == arith::CmpIPredicate::slt &&
        !loop.getUnsignedCmp() && test.getLhs() == loop.getInductionVar() &&
        loop.isDefinedOutsideOfLoop(test.getRhs()) && !test->use_empty() &&
        llvm::all_of(test->getUsers(), choosesTile))
      return test;
  return {};
}

static void decide(RewriterBase &rewriter, arith::CmpIOp test, bool holds) {
  for (Operation *select : llvm::to_vector(test->getUsers()))
    rewriter.replaceOp(select, select->getOperand(holds ? 1 : 2));
}

static void peel(RewriterBase &rewriter, arith::CmpIOp test) {
  auto loop = cast<scf::ForOp>(test->getParentOp());
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value lower = loop.getLowerBound(), step = loop.getStep();
  Value end = b.createOrFold<arith::MaxSIOp>(
      b.createOrFold<arith::MinSIOp>(test.getRhs(), loop.getUpperBound()),
      lower);
  Value trips = b.createOrFold<arith::CeilDivUIOp>(
      b.createOrFold<arith::SubIOp>(end, lower), step);
  Value middle = b.createOrFold<arith::AddIOp>(
      b.createOrFold<arith::MulIOp>(trips, step), lower);

  // The original ops run last, so that handles to them stay valid.
  if (!isEqualConstantIntOrValue(middle, lower)) {
    auto first = cast<scf::ForOp>(b.clone(*loop));
    first.setUpperBound(middle);
    decide(rewriter, findMaskTest(first), true);
    loop.setLowerBound(middle);
    loop.getInitArgsMutable().assign(first.getResults());
  }
  decide(rewriter, test, false);
}

PlannedRewrite heddle::planPeelMasks(tile::KernelOp kernel) {
  return [kernel](RewriterBase &rewriter) mutable {
    SmallVector<scf::ForOp> loops;
    kernel.walk([&](scf::ForOp loop) { loops.push_back(loop); });
    for (scf::ForOp loop : loops)
      if (arith::CmpIOp test = findMaskTest(loop))
        peel(rewriter, test);
    eraseDeadOps(rewriter, kernel);
    return SmallVector<Operation *>();
  };
}
