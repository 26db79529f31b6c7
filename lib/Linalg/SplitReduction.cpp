//===- SplitReduction.cpp - Sharing K among blocks ------------------------===//

#include "Analysis/Aliasing.h"
#include "Analysis/Contraction.h"
#include "Analysis/HostWork.h"
#include "Linalg/Steps.h"
#include "Linalg/Views.h"
#include "Support/ModuleTarget.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::divideCeilSigned;
using llvm::formatv;

/// The K of each part: whole tiles, and at least a block for each
/// multiprocessor unless the parts are given.
static int64_t choosePartDepth(LinalgOp op, LoopRoles roles,
                               SplitOptions options, const Chip &chip) {
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  int64_t steps = divideCeilSigned(sizes[roles.depth], options.depth);
  if (options.parts)
    return divideCeilSigned(steps, options.parts) * options.depth;
  int64_t wanted = chip.multiprocessors;
  for (int loop : llvm::seq<int>(sizes.size()))
    if (loop != roles.depth && ShapedType::isStatic(sizes[loop]))
      wanted = divideCeilSigned(
          wanted,
          divideCeilSigned(sizes[loop], loop == roles.row   ? options.tile.row
                                        : loop == roles.col ? options.tile.col
                                                            : 1));
  // Equal parts need no test for the end of K, and are worth a few more blocks.
  int64_t most = std::max<int64_t>(steps / wanted, 1);
  for (int64_t each = most; 2 * each > most; --each)
    if (steps % each == 0)
      return each * options.depth;
  return most * options.depth;
}

/// Adds up `parts`, whose first dimension counts them, into `op`'s output.
static void createSum(ImplicitLocOpBuilder &b, LinalgOp op, Value parts) {
  unsigned rank = cast<MemRefType>(parts.getType()).getRank();
  AffineMap all = b.getMultiDimIdentityMap(rank);
  SmallVector kinds(rank, utils::IteratorType::parallel);
  kinds.front() = utils::IteratorType::reduction;
  auto sum = linalg::GenericOp::create(
      b, parts, op.getDpsInits(), ArrayRef{all, all.dropResult(0)}, kinds,
      [&](OpBuilder &builder, Location loc, ValueRange scalars) {
        OperationName add = op.getBlock()
                                ->getTerminator()
                                ->getOperand(0)
                                .getDefiningOp()
                                ->getName();
        linalg::YieldOp::create(builder, loc,
                                builder
                                    .create(loc, add.getIdentifier(), scalars,
                                            scalars.front().getType())
                                    ->getResult(0));
      });
  sum->setAttr(kPartsAttr, b.getUnitAttr());
}

static Operation *split(RewriterBase &rewriter, LinalgOp op, unsigned depthLoop,
                        int64_t partDepth, bool isAtomic) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto extents = llvm::map_to_vector(op.createLoopRanges(b, b.getLoc()),
                                     [](Range range) { return range.size; });
  assertSizesAgree(b, op, extents);
  int64_t depth = op.getStaticLoopRanges()[depthLoop];
  SmallVector<NewLoop> loops = {
      {{depthLoop, b.getIndexAttr(divideCeilSigned(depth, partDepth)),
        partDepth}}};
  AffineMap out = op.getIndexingMapsArray().back();
  for (unsigned dim : llvm::seq(out.getNumResults()))
    loops.push_back(
        {{out.getDimPosition(dim), extents[out.getDimPosition(dim)]}});

  Value output = op.getDpsInits().front(), parts;
  Type type = getElementTypeOrSelf(output);
  if (isAtomic)
    parts = createView(b, {output, out}, loops, /*adds=*/true).first;
  else
    parts = memref::AllocOp::create(
        b,
        llvm::map_to_vector(
            loops, [](const NewLoop &loop) { return loop.front().extent; }),
        type);
  loops.push_back({{depthLoop, b.getIndexAttr(partDepth)}});

  SmallVector<std::pair<Value, AffineMap>> operands;
  for (OpOperand *input : op.getDpsInputOperands()) {
    IndexedBuffer indexed{input->get(), op.getMatchingIndexingMap(input)};
    if (auto dim = indexed.map.getResultPosition(b.getAffineDimExpr(depthLoop));
        dim && depth % partDepth)
      indexed.guarded.push_back(*dim);
    operands.push_back(createView(b, indexed, loops));
  }
  operands.emplace_back(
      parts,
      b.getMultiDimIdentityMap(loops.size()).dropResult(std::ssize(loops) - 1));
  linalg::FillOp::create(
      b, Value(arith::ConstantOp::create(b, b.getZeroAttr(type))), parts);
  Operation *product = rebuildOnLoops(
      b, op, llvm::to_vector(llvm::seq(op.getNumLoops())), loops, 1, operands);
  if (!isAtomic) {
    createSum(b, op, parts);
    b.setInsertionPoint(&op->getBlock()->back());
    memref::DeallocOp::create(b, parts);
  }
  replaceWithSuccessor(rewriter, op, product);
  eraseDeadOps(rewriter, product->getParentOp());
  return product;
}

PlannedRewrite heddle::planSplitReduction(LinalgOp op, SplitOptions options) {
  llvm::Expected<const Chip &> chip = getTarget(op);
  if (!chip)
    return chip.takeError();
  if (llvm::Error error = checkIsOnBuffers(op))
    return error;
  llvm::Expected<Contraction> contraction = matchContraction(op);
  if (!contraction)
    return contraction.takeError();
  if (options.depth > tile::kMaxTileSide)
    return refuse(op, formatv("a K tile cannot be {0}; it is at most {1}",
                              options.depth, tile::kMaxTileSide));
  if (std::ranges::min({options.tile.row, options.tile.col, options.depth}) <
          1 ||
      options.parts < 0)
    return refuse(
        op,
        formatv("K cannot be split into {0} parts for {1}x{2}x{3} tiles",
                options.parts, options.tile.row, options.tile.col,
                options.depth),
        {"0 parts gives each multiprocessor a block"});
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  int64_t depth = sizes[contraction->roles.depth];
  if (ShapedType::isDynamic(depth) || llvm::is_contained(sizes, 0))
    return refuse(op, "only a product whose K is static, and that is not "
                      "empty, can be split");
  Value output = op.getDpsInits().front();
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        return operand.getDefiningOp<tile::UnfoldOp>() &&
               (operand != output || options.isAtomic);
      }))
    return refuse(op,
                  "this product's operands have no strides to split along K",
                  {"that is so of a convolution, and of a product already "
                   "split unevenly"});
  if (llvm::any_of(op.getDpsInputs(), [&](Value input) {
        return isa<MemRefType>(input.getType()) && mayAlias(input, output);
      }))
    return refuse(op, "this op's output may overlap another of its operands, "
                      "so its blocks would race");
  if (Type type = getElementTypeOrSelf(output);
      options.isAtomic && !tile::canAddAtomically(type))
    return refuse(
        op, formatv("sums of {0} cannot be added atomically", type),
        {"f32, f64, i32 and i64 can; without atomics, any type works"});

  int64_t partDepth = choosePartDepth(op, contraction->roles, options, *chip);
  if (partDepth >= depth)
    return keep(op);
  // Past the end of K, a factor that is only a cast is zero, and so the
  // product.
  auto isZeroPastEnd = [&](const Factor &factor) {
    return factor.isCast() && usesLoop(op, factor, contraction->roles.depth);
  };
  if (depth % partDepth && llvm::none_of(contraction->factors, isZeroPastEnd))
    return refuse(op, formatv("a K of {0} is no multiple of {1}, and neither "
                              "factor would be zero past its end",
                              depth, partDepth));
  return [=, loop = contraction->roles.depth](RewriterBase &rewriter) {
    return SmallVector<Operation *>{
        split(rewriter, op, loop, partDepth, options.isAtomic)};
  };
}
