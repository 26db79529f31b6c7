//===- Problems.cpp - What `auto` chooses a schedule by -------------------===//

#include "interpreter/Problems.h"

#include "Analysis/Contraction.h"
#include "Support/ModuleTarget.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;

static void measureSizes(LinalgOp op, LoopRoles roles, Problem &problem) {
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  for (auto [name, loop] : {std::pair("m", roles.row), {"n", roles.col}})
    if (int64_t size = loop < 0 ? 1 : sizes[loop]; !ShapedType::isDynamic(size))
      problem.measures[name] = size;
  auto output = cast<ShapedType>(op.getDpsInits()[0].getType());
  if (output.hasStaticShape())
    problem.measures["outputs"] = output.getNumElements();
}

/// An input's rows run along its dimension of stride one, if it has one.
static void measureRows(LinalgOp op, LoopRoles roles, Problem &problem) {
  constexpr int64_t kEnough = 128;
  int64_t alignment = kEnough;
  bool isKnown = problem.isKMajor = true;
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto type = cast<ShapedType>(input->get().getType());
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref)
      memref = MemRefType::get(type.getShape(), type.getElementType());
    SmallVector<int64_t> strides;
    int64_t offset = 0;
    if (failed(memref.getStridesAndOffset(strides, offset)))
      strides.clear();
    auto minor = llvm::find(llvm::reverse(strides), 1);
    int64_t dim = strides.rend() - minor - 1;
    problem.isKMajor &=
        dim >= 0 &&
        op.getMatchingIndexingMap(input).getResult(dim).isFunctionOfDim(
            roles.depth);
    if (dim < 0)
      strides = {1};
    else if (strides.size() == 1)
      strides = {type.getDimSize(0)};
    else
      strides.erase(strides.begin() + dim);
    for (int64_t pitch : strides) {
      if (ShapedType::isDynamic(pitch))
        isKnown = false;
      else
        alignment = std::gcd(
            alignment, pitch % kEnough * getByteWidth(type.getElementType()));
    }
  }
  if (isKnown || alignment < 16)
    problem.measures["pitch_bytes"] = alignment;
}

llvm::Expected<SmallVector<Problem>>
heddle::findProblems(func::FuncOp function) {
  SmallVector<LinalgOp> reductions;
  function.walk([&](LinalgOp op) {
    if (op.getNumReductionLoops() && !op->getParentOfType<gpu::LaunchOp>())
      reductions.push_back(op);
  });
  SmallVector<Problem> problems;
  for (LinalgOp op : reductions) {
    llvm::Expected<Contraction> contraction = matchContraction(op);
    if (!contraction)
      return contraction.takeError();
    problems.push_back(
        {getInputTypeName(op, *contraction, 0),
         getInputTypeName(op, *contraction, 1),
         llvm::formatv("{0}", getElementTypeOrSelf(op.getDpsInits()[0]))});
    measureSizes(op, contraction->roles, problems.back());
    measureRows(op, contraction->roles, problems.back());
  }
  return problems;
}
