//===- LibraryCall.cpp - Leaving a matmul to cuBLAS or rocBLAS ------------===//

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Analysis/HostWork.h"
#include "Linalg/Views.h"
#include "Support/ModuleTarget.h"
#include "Support/Refusal.h"
#include "Support/RuntimeCalls.h"
#include "Threads/Distribute/Outline.h"
#include "Threads/Steps.h"
#include "Tile/IR/TileOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::formatv;

namespace {
/// An operand as a column-major matrix.
struct Columns {
  Value memref;
  /// The loops along a column and across them, and the dimension of the latter.
  unsigned along, across, acrossDim;
};
} // namespace

static llvm::Expected<Columns> findColumns(LinalgOp op, OpOperand &operand) {
  auto type = cast<MemRefType>(operand.get().getType());
  AffineMap map = op.getMatchingIndexingMap(&operand);
  if (type.getRank() == 2 && map.isProjectedPermutation() &&
      !operand.get().getDefiningOp<tile::UnfoldOp>()) {
    SmallVector<int64_t> strides = type.getStridesAndOffset().first;
    for (unsigned dim : {1, 0}) {
      int64_t pitch = strides[1 - dim];
      if (strides[dim] == 1 &&
          (ShapedType::isDynamic(pitch) ||
           pitch >= std::max<int64_t>(type.getDimSize(dim), 1)))
        return Columns{operand.get(), map.getDimPosition(dim),
                       map.getDimPosition(1 - dim), 1 - dim};
    }
  }
  return refuse(op, formatv("operand {0} is no matrix with a stride of 1 along "
                            "its rows or its columns",
                            operand.getOperandNumber()));
}

/// The fill of zeros that is the last op before `op` to use its output.
static linalg::FillOp findZeroing(LinalgOp op) {
  for (Operation *earlier = op->getPrevNode(); earlier;
       earlier = earlier->getPrevNode()) {
    auto fill = dyn_cast<linalg::FillOp>(earlier);
    if (fill && fill.output() == op.getDpsInits().front() &&
        matchPattern(fill.value(), m_PosZeroFloat()))
      return fill;
    if (mayConflict(earlier, op))
      break;
  }
  return {};
}

static void replaceByCall(RewriterBase &rewriter, LinalgOp op, GemmCall call,
                          std::array<Columns, 3> operands, unsigned depth) {
  linalg::FillOp zeroing = findZeroing(op);
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto extents = llvm::map_to_vector(op.createLoopRanges(b, b.getLoc()),
                                     [](Range range) { return range.size; });
  assertSizesAgree(b, op, extents);
  auto getIndex = [&](int64_t number) {
    return arith::ConstantIndexOp::create(b, number);
  };
  for (auto [matrix, operand] : llvm::zip(call.matrices, operands)) {
    auto metadata = memref::ExtractStridedMetadataOp::create(b, operand.memref);
    // Even an empty matrix needs a pitch of 1.
    matrix = {
        memref::ExtractAlignedPointerAsIndexOp::create(b, operand.memref),
        toIndex(b, multiply(b, metadata.getConstifiedMixedOffset(),
                            b.getIndexAttr(getByteWidth(
                                getElementTypeOrSelf(operand.memref))))),
        b.createOrFold<arith::MaxSIOp>(
            toIndex(b, metadata.getConstifiedMixedStrides()[operand.acrossDim]),
            getIndex(1))};
  }
  call.m = toIndex(b, extents[operands[2].along]);
  call.n = toIndex(b, extents[operands[2].across]);
  call.k = toIndex(b, extents[depth]);
  call.transposesA = getIndex(operands[0].along == depth);
  call.transposesB = getIndex(operands[1].along != depth);
  call.beta = getIndex(!zeroing);
  call.create(b);

  Operation *host = op->getParentOp();
  rewriter.eraseOp(op);
  if (zeroing)
    rewriter.eraseOp(zeroing);
  eraseDeadOps(rewriter, host);
  llvm::SetVector<Value> roots;
  for (const Columns &operand : operands)
    roots.insert(getRootBuffer(operand.memref));
  for (Value root : roots)
    placeOnDevice(rewriter, root);
}

PlannedRewrite heddle::planLibraryCall(LinalgOp op) {
  if (llvm::Error error = checkIsOnBuffers(op))
    return error;
  llvm::Expected<Contraction> contraction = matchContraction(op);
  if (!contraction)
    return contraction.takeError();
  if (llvm::Error error = checkArgumentsApart(op))
    return error;
  LoopRoles roles = contraction->roles;
  if (!isHostWork(op) || !op->getParentOfType<ModuleOp>() ||
      op.getNumLoops() != 3 || roles.row < 0 || roles.col < 0)
    return refuse(
        op,
        "the library takes one product of an M, an N and a K, from host code");
  auto isInput = [](const Factor &factor) {
    return factor.inputs.size() == 1 &&
           llvm::all_of(factor.ops, llvm::IsaPred<arith::ExtFOp>);
  };
  Type lhs = NarrowOperand(contraction->factors[0].value).getType();
  GemmCall call{
      formatv("{0}_{1}", lhs, getElementTypeOrSelf(op.getDpsInits()[0]))};
  if (!llvm::all_of(contraction->factors, isInput) ||
      lhs != NarrowOperand(contraction->factors[1].value).getType() ||
      !GemmCall::takes(call.types))
    return refuse(op, "the library takes two inputs of f16, bf16 or f32 into "
                      "f32, or of f64, as they are");
  if (llvm::any_of(op.getStaticLoopRanges(),
                   [](int64_t size) { return size > INT32_MAX; }))
    return refuse(op, "the library takes sizes below 2^31");

  std::array numbers = {contraction->factors[0].inputs.front(),
                        contraction->factors[1].inputs.front(),
                        static_cast<unsigned>(op.getNumDpsInputs())};
  std::array<Columns, 3> operands;
  for (auto [operand, number] : llvm::zip(operands, numbers))
    if (llvm::Error error =
            findColumns(op, op->getOpOperand(number)).moveInto(operand))
      return error;
  for (const Columns &input : ArrayRef(operands).drop_back())
    if (mayAlias(input.memref, operands[2].memref) ||
        !llvm::is_contained({input.along, input.across},
                            static_cast<unsigned>(roles.depth)))
      return refuse(op, "the library needs inputs that vary along K, and that "
                        "the output cannot overlap");
  return [=](RewriterBase &rewriter) mutable {
    // An earlier call may have moved a buffer to the device.
    for (auto [operand, number] : llvm::zip(operands, numbers))
      operand = llvm::cantFail(findColumns(op, op->getOpOperand(number)));
    // A row-major C is the transpose of a column-major one: B'A'.
    if (std::cmp_not_equal(operands[2].along, roles.row))
      std::swap(operands[0], operands[1]);
    replaceByCall(rewriter, op, call, operands, roles.depth);
    return SmallVector<Operation *>();
  };
}
