//===- SymbolicSizes.cpp - Dynamic sizes as polynomials -------------------===//

#include "Linalg/Legalize/SymbolicSizes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace heddle;
using Maybe = std::optional<Polynomial>;

Polynomial::Polynomial(int64_t number) {
  if (number)
    terms[{}] = number;
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (const auto &[product, factor] : other.terms) {
    // It wraps, as the integers that it stands for do.
    llvm::AddOverflow(sum.terms[product], factor, sum.terms[product]);
    if (!sum.terms[product])
      sum.terms.erase(product);
  }
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial sum;
  for (const auto &[left, a] : terms) {
    for (const auto &[right, b] : other.terms) {
      Product product;
      std::ranges::merge(left, right, std::back_inserter(product));
      Polynomial term;
      llvm::MulOverflow(a, b, term.terms[product]);
      sum = sum + term;
    }
  }
  return sum;
}

Maybe Polynomial::divide(const Polynomial &divisor) const {
  if (divisor.terms.size() != 1 || divisor.terms.begin()->second < 0)
    return std::nullopt;
  const auto &[part, count] = *divisor.terms.begin();
  Polynomial quotient;
  for (const auto &[product, factor] : terms) {
    if (factor % count || !std::ranges::includes(product, part))
      return std::nullopt;
    Product rest;
    std::ranges::set_difference(product, part, std::back_inserter(rest));
    quotient.terms[rest] = factor / count;
  }
  return quotient;
}

std::optional<int64_t> Polynomial::getNumber() const {
  if (terms.empty())
    return 0;
  if (!terms.rbegin()->first.empty())
    return std::nullopt;
  return terms.begin()->second;
}

/// Small enough to stay cheap, and for its signs to be those of true integers.
static bool isModest(const Polynomial &polynomial) {
  constexpr size_t kMaxTerms = 16, kMaxDegree = 6;
  return polynomial.terms.size() <= kMaxTerms &&
         llvm::all_of(polynomial.terms, [](const auto &term) {
           return term.first.size() <= kMaxDegree &&
                  (term.first.empty() || llvm::isInt<32>(term.second));
         });
}

Polynomial SymbolicSizes::remember(Unknown key, function_ref<Maybe()> find) {
  constexpr int kMaxDepth = 500;
  if (auto found = known.find({key.value, key.dim}); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Maybe result = depth < kMaxDepth ? find() : std::nullopt;
  if (!result || !isModest(*result)) {
    result.emplace().terms[{static_cast<unsigned>(unknowns.size())}] = 1;
    unknowns.push_back(key);
  }
  return known[{key.value, key.dim}] = *result;
}

void SymbolicSizes::assume(Unknown size, const Polynomial &equal) {
  known[{size.value, size.dim}] = equal;
}

Polynomial SymbolicSizes::get(Value integer) {
  return remember({integer, -1}, [&]() -> Maybe {
    Type type = integer.getType();
    Operation *op = integer.getDefiningOp();
    if (!op || (!type.isIndex() && !type.isInteger(64) && !type.isInteger(1)))
      return std::nullopt;
    if (std::optional<int64_t> number = getConstantIntValue(integer))
      return type.isInteger(1) ? *number & 1 : *number;
    return compute(op);
  });
}

Polynomial SymbolicSizes::get(OpFoldResult integer) {
  if (auto value = dyn_cast<Value>(integer))
    return get(value);
  return cast<IntegerAttr>(cast<Attribute>(integer)).getInt();
}

Polynomial SymbolicSizes::getSize(Value tensor, int64_t dim) {
  int64_t size = cast<ShapedType>(tensor.getType()).getDimSize(dim);
  if (ShapedType::isStatic(size))
    return size;
  return remember({tensor, dim}, [&] { return computeSize(tensor, dim); });
}

/// No size is negative, so a difference whose factors share a sign has it too.
std::optional<bool> SymbolicSizes::isLess(const Polynomial &a,
                                          const Polynomial &b) const {
  auto isNotNegative = [&](const Polynomial &difference) {
    return llvm::all_of(difference.terms, [&](const auto &term) {
      return term.second > 0 && llvm::all_of(term.first, [&](unsigned number) {
               return unknowns[number].dim >= 0;
             });
    });
  };
  auto isSmall = [](const Polynomial &side) {
    return llvm::all_of(llvm::make_second_range(side.terms), llvm::isInt<48>);
  };
  if (!isSmall(a) || !isSmall(b))
    return std::nullopt;
  if (isNotNegative(a - b))
    return false;
  return isNotNegative(b - a - 1) ? std::optional(true) : std::nullopt;
}

Maybe SymbolicSizes::evaluate(AffineExpr expression, ValueRange dims,
                              ValueRange symbols) {
  if (auto number = dyn_cast<AffineConstantExpr>(expression))
    return number.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expression))
    return get(dims[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return get(symbols[symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Maybe a = evaluate(binary.getLHS(), dims, symbols),
        b = evaluate(binary.getRHS(), dims, symbols);
  if (!a || !b || binary.getKind() == AffineExprKind::Mod)
    return std::nullopt;
  return binary.getKind() == AffineExprKind::Add   ? *a + *b
         : binary.getKind() == AffineExprKind::Mul ? *a * *b
                                                   : a->divide(*b);
}

Maybe SymbolicSizes::compute(Operation *op) {
  using namespace arith;
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    int64_t index = dim.getConstantIndex().value_or(-1);
    return type && index >= 0 && index < type.getRank()
               ? Maybe(getSize(dim.getSource(), index))
               : std::nullopt;
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluate(apply.getMap().getResult(0), apply.getDimOperands(),
                    apply.getSymbolOperands());
  if (isa<SelectOp>(op)) {
    std::optional<int64_t> holds = get(op->getOperand(0)).getNumber();
    return holds ? Maybe(get(op->getOperand(*holds ? 1 : 2))) : std::nullopt;
  }
  if (!isa<ArithDialect>(op->getDialect()) || !op->getNumOperands())
    return std::nullopt;
  Type type = op->getOperand(0).getType();
  if (type.isInteger(1))
    return isa<ExtUIOp>(op) ? Maybe(get(op->getOperand(0))) : std::nullopt;
  if ((!type.isIndex() && !type.isInteger(64)) ||
      (op->getResult(0).getType().isInteger(1) && !isa<CmpIOp>(op)))
    return std::nullopt;
  Polynomial a = get(op->getOperand(0));
  if (isa<IndexCastOp, IndexCastUIOp>(op))
    return a;
  if (op->getNumOperands() != 2)
    return std::nullopt;
  Polynomial b = get(op->getOperand(1));
  if (isa<AddIOp, SubIOp, MulIOp>(op))
    return isa<AddIOp>(op) ? a + b : isa<SubIOp>(op) ? a - b : a * b;
  if (isa<DivSIOp, FloorDivSIOp, CeilDivSIOp>(op))
    return a.divide(b);

  std::optional<bool> less = isLess(a, b), more = isLess(b, a);
  if (isa<MinSIOp, MaxSIOp>(op) && (less == false || more == false))
    return (less == false) == isa<MaxSIOp>(op) ? a : b;
  auto compare = dyn_cast<CmpIOp>(op);
  if (!compare)
    return std::nullopt;
  using enum CmpIPredicate;
  CmpIPredicate test = compare.getPredicate();
  std::optional<bool> holds;
  if (test == slt || test == sge)
    holds = less;
  else if (test == sgt || test == sle)
    holds = more;
  else if ((test == eq || test == ne) &&
           (a == b || less == true || more == true))
    holds = a == b;
  return holds ? Maybe(*holds != (test == sge || test == sle || test == ne))
               : std::nullopt;
}

Maybe SymbolicSizes::computeSize(Value tensor, int64_t dim) {
  Operation *op = tensor.getDefiningOp();
  if (!op)
    return std::nullopt;
  if (auto styled = dyn_cast<DestinationStyleOpInterface>(op))
    return getSize(styled.getTiedOpOperand(cast<OpResult>(tensor))->get(), dim);
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return get(empty.getMixedSizes()[dim]);
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return get(expand.getMixedOutputShape()[dim]);
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    Polynomial size = 1;
    ReassociationIndices group = collapse.getReassociationIndices()[dim];
    for (int64_t part : group)
      size = size * getSize(collapse.getSrc(), part);
    return size;
  }
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    llvm::SmallBitVector dropped = slice.getDroppedDims();
    for (auto [index, size] : llvm::enumerate(slice.getMixedSizes()))
      if (!dropped[index] && dim-- == 0)
        return get(size);
  }
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    return getSize(pad.getSource(), dim) + get(pad.getMixedLowPad()[dim]) +
           get(pad.getMixedHighPad()[dim]);
  if (auto concat = dyn_cast<tensor::ConcatOp>(op);
      concat && std::cmp_equal(concat.getDim(), dim)) {
    Polynomial size;
    for (Value part : concat.getInputs())
      size = size + getSize(part, dim);
    return size;
  }
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
    if (auto sizes = reshape.getShape().getDefiningOp<tensor::FromElementsOp>())
      return get(sizes->getOperand(dim));
  if ((isa<tensor::CastOp, tensor::ConcatOp>(op) ||
       op->hasTrait<OpTrait::Elementwise>()) &&
      isa<RankedTensorType>(op->getOperand(0).getType()))
    return getSize(op->getOperand(0), dim);
  return std::nullopt;
}
