//===- Sizes.cpp - One value for each dynamic size ------------------------===//
//
// An export works each size out again at every reshape, with tests for -1 and
// for broadcasting. Only once those are gone can fusion see that two ops have
// the same loops.
//
//===----------------------------------------------------------------------===//

#include "Analysis/HostWork.h"
#include "Linalg/Legalize/Legalize.h"
#include "Linalg/Legalize/SymbolicSizes.h"
#include "Support/Rewrite.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle;
using Unknown = SymbolicSizes::Unknown;

namespace {
class SizeSimplifier {
public:
  explicit SizeSimplifier(func::FuncOp function)
      : function(function), start(ImplicitLocOpBuilder::atBlockBegin(
                                function.getLoc(), &function.front())) {}

  bool run();

private:
  bool isOfArguments(const Polynomial &size) const;
  Value build(const Polynomial &size);
  bool joinSizes(cf::AssertOp op, SymbolicSizes &before);
  void simplify(Value integer);
  void rewrite(tensor::ReshapeOp op);

  func::FuncOp function;
  ImplicitLocOpBuilder start;
  SymbolicSizes sizes;
  std::map<decltype(Polynomial::terms), Value> built;
  /// For each size of an argument, an earlier one that it must equal.
  DenseMap<std::pair<Value, int64_t>, std::pair<Value, int64_t>> leaders;
  bool hasChanged = false;
};
} // namespace

bool SizeSimplifier::isOfArguments(const Polynomial &size) const {
  return llvm::all_of(size.terms, [&](const auto &term) {
    return llvm::all_of(term.first, [&](unsigned number) {
      auto [value, dim] = sizes.getUnknown(number);
      return dim >= 0 && isa<BlockArgument>(value) &&
             value.getParentBlock()->getParentOp() == function;
    });
  });
}

Value SizeSimplifier::build(const Polynomial &size) {
  Value &sum = built[size.terms];
  if (sum)
    return sum;
  sum = arith::ConstantIndexOp::create(start, 0);
  for (const auto &[product, factor] : size.terms) {
    Value term = arith::ConstantIndexOp::create(start, factor);
    for (unsigned number : product) {
      auto [tensor, dim] = sizes.getUnknown(number);
      term = start.createOrFold<arith::MulIOp>(
          tensor::DimOp::create(start, tensor, dim), term);
    }
    sum = start.createOrFold<arith::AddIOp>(term, sum);
  }
  return sum;
}

/// If `op` says that two arguments share a size, it moves to the start, and the
/// rest of the function may then use either for both.
bool SizeSimplifier::joinSizes(cf::AssertOp op, SymbolicSizes &before) {
  auto test = op.getArg().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return false;
  SmallVector<std::pair<Value, int64_t>, 2> sides;
  Polynomial gap = before.get(test.getLhs()) - before.get(test.getRhs());
  if (gap.terms.size() != 2 ||
      gap.terms.begin()->second != -gap.terms.rbegin()->second)
    return false;
  for (const Polynomial::Product &side : llvm::make_first_range(gap.terms)) {
    if (side.size() != 1)
      return false;
    auto [tensor, dim] = before.getUnknown(side.front());
    if (dim < 0 || !llvm::is_contained(function.getArguments(), tensor))
      return false;
    sides.emplace_back(tensor, dim);
    while (leaders.contains(sides.back()))
      sides.back() = leaders[sides.back()];
  }
  if (sides[0] == sides[1])
    return false;
  std::ranges::sort(sides, {}, [](auto side) {
    return std::pair(cast<BlockArgument>(side.first).getArgNumber(),
                     side.second);
  });
  leaders[sides[1]] = sides[0];
  auto values = llvm::map_to_vector(sides, [&](auto side) -> Value {
    return tensor::DimOp::create(start, side.first, side.second);
  });
  cf::AssertOp::create(start, op.getLoc(),
                       arith::CmpIOp::create(start, arith::CmpIPredicate::eq,
                                             values[0], values[1]),
                       op.getMsg());
  return true;
}

void SizeSimplifier::simplify(Value integer) {
  Type type = integer.getType();
  if (matchPattern(integer, m_Constant()) ||
      (!type.isIndex() && !type.isInteger(64) && !type.isInteger(1)))
    return;
  Polynomial size = sizes.get(integer);
  if (!isOfArguments(size))
    return;
  Value simple = build(size);
  if (!type.isIndex())
    simple = start.createOrFold<arith::IndexCastOp>(type, simple);
  integer.replaceAllUsesWith(simple);
  // Asking an argument for its size is as simple as can be already.
  auto dim = integer.getDefiningOp<tensor::DimOp>();
  hasChanged |= !dim || !isa<BlockArgument>(dim.getSource());
}

/// Cuts both shapes wherever as many elements lie before the cut in each.
static std::array<SmallVector<ReassociationIndices>, 2>
pairDims(const std::array<SmallVector<Polynomial>, 2> &shapes) {
  std::array<SmallVector<ReassociationIndices>, 2> groups;
  std::array<int64_t, 2> next{};
  std::array<Polynomial, 2> products;
  auto isLeft = [&](int side) { return next[side] < std::ssize(shapes[side]); };
  auto take = [&](int side) {
    products[side] = products[side] * shapes[side][next[side]];
    groups[side].back().push_back(next[side]++);
  };
  while (isLeft(0) && isLeft(1)) {
    for (int side : {0, 1}) {
      groups[side].emplace_back();
      products[side] = 1;
      take(side);
    }
    while (products[0] != products[1] && (isLeft(0) || isLeft(1)))
      take(!isLeft(0) || (isLeft(1) && products[0].divide(products[1])));
  }
  for (int side : {0, 1})
    while (isLeft(side) && !groups[side].empty())
      take(side);
  return groups;
}

void SizeSimplifier::rewrite(tensor::ReshapeOp op) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType()),
       to = dyn_cast<RankedTensorType>(op.getType());
  if (!from || !to ||
      (from.getRank() * to.getRank() == 0 &&
       (!from.hasStaticShape() || !to.hasStaticShape())))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<OpFoldResult> wanted;
  std::array<SmallVector<Polynomial>, 2> shapes;
  std::array<Polynomial, 2> counts = {1, 1};
  for (int64_t dim : llvm::seq(from.getRank()))
    counts[0] =
        counts[0] * shapes[0].emplace_back(sizes.getSize(op.getSource(), dim));
  for (auto [dim, size] : llvm::enumerate(to.getShape())) {
    wanted.push_back(b.getIndexAttr(size));
    if (ShapedType::isDynamic(size))
      wanted.back() = getValueOrCreateCastToIndexLike(
          b, b.getLoc(), b.getIndexType(),
          b.createOrFold<tensor::ExtractOp>(
              op.getShape(), Value(arith::ConstantIndexOp::create(
                                 b, static_cast<int64_t>(dim)))));
    counts[1] = counts[1] * shapes[1].emplace_back(sizes.get(wanted.back()));
  }
  if (counts[0] != counts[1]) {
    auto count = [&](ArrayRef<OpFoldResult> shape) {
      Value product = arith::ConstantIndexOp::create(b, 1);
      for (Value size : getValueOrCreateConstantIndexOp(b, b.getLoc(), shape))
        product = b.createOrFold<arith::MulIOp>(size, product);
      return product;
    };
    Value held = count(tensor::getMixedSizes(b, b.getLoc(), op.getSource()));
    cf::AssertOp::create(
        b,
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, held, count(wanted)),
        "a tensor.reshape changes the number of elements");
  }

  auto [merged, split] = pairDims(shapes);
  Value result = op.getSource();
  if (std::ssize(merged) < from.getRank())
    result = tensor::CollapseShapeOp::create(b, result, merged);
  result = b.createOrFold<tensor::CastOp>(
      tensor::CollapseShapeOp::inferCollapsedType(to, split), result);
  if (std::ssize(split) < to.getRank())
    result = tensor::ExpandShapeOp::create(b, to, result, split, wanted);
  op.replaceAllUsesWith(result);
  hasChanged = true;
}

bool SizeSimplifier::run() {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) { ops.push_back(op); });
  SymbolicSizes before;
  for (auto op : llvm::to_vector(function.front().getOps<cf::AssertOp>()))
    hasChanged |= joinSizes(op, before);
  for (auto [size, leader] : leaders) {
    while (leaders.contains(leader))
      leader = leaders.lookup(leader);
    sizes.assume({size.first, size.second},
                 sizes.getSize(leader.first, leader.second));
  }

  for (Operation *op : ops) {
    if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
      rewrite(reshape);
    else if (op->getNumResults() == 1 && !op->getNumRegions())
      simplify(op->getResult(0));
  }
  for (Operation *op : ops)
    if (isa<cf::AssertOp>(op) && matchPattern(op->getOperand(0), m_One()))
      op->erase();
  return hasChanged;
}

bool heddle::simplifySizes(RewriterBase &rewriter, func::FuncOp function) {
  // Kernels and host code on buffers are as their author wants them.
  if (!holdsTensorWork(function))
    return false;
  bool hasChanged = SizeSimplifier(function).run();
  eraseDeadOps(rewriter, function);
  return hasChanged;
}
