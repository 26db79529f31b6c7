//===- AccessWidth.cpp - How wide a global access may be ------------------===//

#include "Tile/Analysis/AccessWidth.h"

#include "Analysis/Aliasing.h"
#include "Layout/SharedAccess.h"
#include "Support/ModuleTarget.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace heddle;
using Kind = LaunchFact::Kind;

namespace {
/// Proves that numbers are multiples of one power of two.
class MultipleProver {
public:
  MultipleProver(Operation *kernel, int64_t multiple, bool mayAssume)
      : kernel(kernel), multiple(multiple), mayAssume(mayAssume) {}

  bool prove(Value value) { return prove(value, mayAssume, 0); }

  /// `number` is an entry of a memref's type, which `fact` describes.
  bool prove(int64_t number, LaunchFact fact) {
    if (!ShapedType::isDynamic(number))
      return fact.kind == Kind::StrideIsOne ? number == 1
                                            : number % multiple == 0;
    return mayAssume && assume(fact);
  }

  SmallVector<LaunchFact> facts;

private:
  bool prove(Value value, bool assuming, unsigned depth);

  bool assume(LaunchFact fact) {
    if (kernel->isAncestor(fact.subject.getParentBlock()->getParentOp()))
      return false;
    fact.multiple = fact.kind == Kind::StrideIsOne ? 1 : multiple;
    facts.push_back(fact);
    return true;
  }

  Operation *kernel;
  int64_t multiple;
  bool mayAssume;
};
} // namespace

bool MultipleProver::prove(Value value, bool assuming, unsigned depth) {
  // Shared subexpressions would otherwise make the search exponential.
  constexpr unsigned kMaxDepth = 12;
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant % multiple == 0;
  if (depth == kMaxDepth)
    return false;
  if (assuming &&
      (prove(value, false, depth) || assume({Kind::ValueIsMultiple, value})))
    return true;

  auto holds = [&](Value term) { return prove(term, assuming, depth + 1); };
  if (scf::ForOp loop = getLoopCountedBy(value))
    return holds(loop.getLowerBound()) && holds(loop.getStep());
  Operation *op = value.getDefiningOp();
  if (auto quotient = dyn_cast_if_present<arith::DivSIOp>(op)) {
    int64_t divisor = getConstantIntValue(quotient.getRhs()).value_or(0);
    return divisor > 0 && divisor <= tile::kMaxTileSide &&
           llvm::isPowerOf2_64(divisor) &&
           MultipleProver(kernel, multiple * divisor, /*mayAssume=*/false)
               .prove(quotient.getLhs(), false, depth + 1);
  }
  if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MinSIOp,
                      arith::MaxSIOp, arith::IndexCastOp>(op))
    return llvm::all_of(op->getOperands(), holds);
  return isa_and_present<arith::MulIOp>(op) &&
         llvm::any_of(op->getOperands(), holds);
}

bool heddle::isMultiple(Value index, int64_t powerOfTwo,
                        tile::KernelOp kernel) {
  return MultipleProver(kernel, powerOfTwo, /*mayAssume=*/false).prove(index);
}

/// Whether the pointer under `memref`, before its offset, is aligned.
static bool hasAlignedBase(Value memref) {
  Value root = getRootBuffer(memref);
  // memref.view alone moves the pointer instead of the offset.
  for (; memref != root; memref = getViewSource(memref))
    if (memref.getDefiningOp<memref::ViewOp>())
      return false;
  if (auto get = root.getDefiningOp<memref::GetGlobalOp>()) {
    auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
        get, get.getNameAttr());
    return global && global.getAlignment().value_or(0) >= kMaxAccessBytes;
  }
  return isDistinctBuffer(root);
}

/// Whether runs of `width` along `minor` of `view` are contiguous and aligned,
/// and exist wholly or not at all.
static bool proveRuns(MultipleProver &prover, tile::UnfoldOp view,
                      int64_t minor, int64_t width) {
  int64_t last = *view.getDigitsOf(minor).rbegin();
  bool holds =
      !view.getAdds() && isOneInteger(view.getStrides()[last]) &&
      prover.prove(view.getOffset()) &&
      prover.prove(view.getSource().getType().getStridesAndOffset().second,
                   {Kind::OffsetIsMultiple, view.getSource()}) &&
      (view.getDigits()[minor] == 1 || prover.prove(view.getExtents()[last]));
  for (auto [digit, stride] : llvm::enumerate(view.getStrides()))
    holds = holds &&
            (std::cmp_equal(digit, last) ||
             isOneInteger(view.getExtents()[digit]) || prover.prove(stride));
  for (auto [factors, limit] :
       llvm::zip(view.getGuardFactors(), view.getLimits()))
    holds = holds &&
            (!factors[last] || (factors[last] == 1 && prover.prove(limit) &&
                                llvm::count_if(factors, [&](int64_t factor) {
                                  return factor % width;
                                }) == 1));
  return holds;
}

AccessWidth heddle::proveAccessWidth(tile::GlobalAccess access,
                                     ProofOptions options) {
  Value memref = access.getMemref();
  MemRefType type = access.getMemref().getType();
  auto [strides, offset] = type.getStridesAndOffset();
  ArrayRef<int64_t> dims = access.getDims();

  tile::UnfoldOp view = tile::getUnfoldOp(access);
  for (int64_t dim = 0; view && dim < type.getRank(); ++dim) {
    // A last digit that stands still is as good as no stride at all.
    int64_t stride =
        getConstantIntValue(view.getStrides()[*view.getDigitsOf(dim).rbegin()])
            .value_or(ShapedType::kDynamic);
    strides[dim] = stride ? stride : INT64_MAX;
  }

  // The smallest stride is minor. Of unknown ones, guess the innermost.
  auto getRank = [&](unsigned tileDim) {
    int64_t dim = dims[tileDim];
    if (dim < 0)
      return std::tuple(true, INT64_MAX, dim);
    int64_t stride = strides[dim];
    return std::tuple(type.getDimSize(dim) == 1,
                      ShapedType::isDynamic(stride) ? 2 : std::abs(stride),
                      -dim);
  };
  AccessWidth result;
  result.minorDim = getRank(0) < getRank(1) ? 0 : 1;
  int64_t minor = dims[result.minorDim];

  Type element = access.getTileType().getElementType();
  int64_t bytes = getByteWidth(element);
  if (minor < 0 || !hasAlignedBase(memref) || !fillsItsBytes(element))
    return result;

  Coord core = getCore(tile::toCoord(access.getTileType().getShape()));
  for (int64_t width = std::min(kMaxAccessBytes / bytes, core[result.minorDim]);
       width > 1; width /= 2) {
    MultipleProver prover(access->getParentOfType<tile::KernelOp>(), width,
                          options.mayAssume);
    bool holds =
        (view ? proveRuns(prover, view, minor, width)
              : prover.prove(strides[minor],
                             {Kind::StrideIsOne, memref, minor}) &&
                    prover.prove(offset, {Kind::OffsetIsMultiple, memref})) &&
        prover.prove(access.getIndices()[minor]) &&
        (options.ignoresBound ||
         prover.prove(access.getBound(result.minorDim)));
    for (int64_t dim = 0; holds && !view && dim < type.getRank(); ++dim)
      holds = dim == minor || type.getDimSize(dim) == 1 ||
              prover.prove(strides[dim], {Kind::StrideIsMultiple, memref, dim});
    if (holds)
      return {result.minorDim, width, prover.facts};
  }
  return result;
}
