//===- ExpandMath.cpp - Maths in the forms that a chip has ----------------===//
//
// Upstream's conversions call some functions with the wrong types, and for AMD
// compute others by formulas that cancel. So every op is rewritten here.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/ExpandMath.h"

#include "CodeGen/Activations.h"
#include "CodeGen/Backend.h"
#include "CodeGen/Powers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;
using Values = SmallVector<Value, 2>;

/// Replaces each op for which `expand` returns values.
static void
replaceEach(Operation *scope,
            function_ref<Values(ImplicitLocOpBuilder &, Operation *)> expand) {
  scope->walk([&](Operation *op) {
    if (!isa_and_present<math::MathDialect>(op->getDialect()) &&
        !isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (Values values = expand(b, op); !values.empty() && values.front()) {
      op->replaceAllUsesWith(values);
      op->erase();
    }
  });
}

static ResultRange rebuild(ImplicitLocOpBuilder &b, Operation *op,
                           ValueRange operands, Type type) {
  return b
      .OpBuilder::create(op->getLoc(), op->getName().getIdentifier(), operands,
                         SmallVector(op->getNumResults(), type), op->getAttrs())
      ->getResults();
}

static Values takeApart(ImplicitLocOpBuilder &b, Operation *op) {
  auto type = dyn_cast<VectorType>(op->getResult(0).getType());
  if (!type || type.isScalable())
    return {};
  Values results(op->getNumResults(),
                 arith::ConstantOp::create(b, b.getZeroAttr(type)));
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  for (int64_t index : llvm::seq(type.getNumElements())) {
    SmallVector<int64_t> place = delinearize(index, strides);
    auto scalars = llvm::map_to_vector(op->getOperands(), [&](Value vector) {
      return b.createOrFold<vector::ExtractOp>(vector, place);
    });
    for (auto [result, scalar] :
         llvm::zip(results, rebuild(b, op, scalars, type.getElementType())))
      result = vector::InsertOp::create(b, scalar, result, place);
  }
  return results;
}

/// The conversions reject the LLVM dialect's own ops for these, but not a call.
static Value callIntrinsic(ImplicitLocOpBuilder &b, StringRef name,
                           ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, operands.front().getType(),
                                       b.getStringAttr(name), operands)
      .getResult(0);
}

static Value countBits(ImplicitLocOpBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  Type type = x.getType();
  if (type.isIndex())
    x = arith::IndexCastOp::create(b, b.getI64Type(), x);
  Value count;
  if (isa<math::CtPopOp>(op))
    count = LLVM::CtPopOp::create(b, x);
  else if (isa<math::CountLeadingZerosOp>(op))
    count = LLVM::CountLeadingZerosOp::create(b, x, /*is_zero_poison=*/false);
  else
    count = LLVM::CountTrailingZerosOp::create(b, x, /*is_zero_poison=*/false);
  return type.isIndex() ? arith::IndexCastOp::create(b, type, count) : count;
}

/// The ops that are a few others.
static Values spellOut(ImplicitLocOpBuilder &b, Operation *op) {
  using namespace arith;
  using enum CmpFPredicate;
  Value x = op->getOperand(0);
  auto compareSize = [&](CmpFPredicate test, auto getNumber) -> Value {
    APFloat number =
        getNumber(cast<FloatType>(x.getType()).getFloatSemantics(), false);
    return CmpFOp::create(
        b, test, math::AbsFOp::create(b, x),
        ConstantOp::create(b, b.getFloatAttr(x.getType(), number)));
  };
  auto isFinite = [&] { return compareSize(OLE, APFloat::getLargest); };
  if (isa<math::SincosOp>(op))
    return {math::SinOp::create(b, x), math::CosOp::create(b, x)};
  return {
      TypeSwitch<Operation *, Value>(op)
          .Case([&](math::IsNaNOp) { return CmpFOp::create(b, UNO, x, x); })
          .Case([&](math::IsInfOp) {
            return compareSize(OGT, APFloat::getLargest);
          })
          .Case([&](math::IsFiniteOp) { return isFinite(); })
          .Case([&](math::IsNormalOp) {
            Value finite = isFinite();
            return AndIOp::create(
                b, finite, compareSize(OGE, APFloat::getSmallestNormalized));
          })
          .Case([&](math::ClampFOp clamp) {
            return MaximumFOp::create(
                b, MinimumFOp::create(b, x, clamp.getMax()), clamp.getMin());
          })
          .Case([&](math::AbsIOp) {
            Value zero = ConstantOp::create(b, b.getZeroAttr(x.getType()));
            return MaxSIOp::create(b, x, SubIOp::create(b, zero, x));
          })
          .Case<math::CtPopOp, math::CountLeadingZerosOp,
                math::CountTrailingZerosOp>(
              [&](Operation *) { return countBits(b, op); })
          .Default(Value())};
}

/// The intrinsic for an op that is an instruction or two. Upstream would send
/// it to the vendor's library.
static StringRef getIntrinsic(Operation *op) {
  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Case("math.fma", "llvm.fma")
      .Case("math.absf", "llvm.fabs")
      .Case("math.sqrt", "llvm.sqrt")
      .Case("math.floor", "llvm.floor")
      .Case("math.trunc", "llvm.trunc")
      .Case("math.ceil", "llvm.ceil")
      .Case("math.round", "llvm.round")
      .Case("math.roundeven", "llvm.roundeven")
      .Case("math.copysign", "llvm.copysign")
      .Case("arith.maxnumf", "llvm.maxnum")
      .Case("arith.minnumf", "llvm.minnum")
      .Default("");
}

static Values computeInSingle(ImplicitLocOpBuilder &b, Operation *op) {
  Type type = op->getResult(0).getType();
  if (!isa<Float16Type, BFloat16Type>(type) || !getIntrinsic(op).empty())
    return {};
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return operand.getType() == type
               ? b.createOrFold<arith::ExtFOp>(b.getF32Type(), operand)
               : operand;
  });
  return {arith::TruncFOp::create(
      b, type, rebuild(b, op, operands, b.getF32Type()).front())};
}

static Value useIntrinsic(ImplicitLocOpBuilder &b, Operation *op,
                          const Chip &chip) {
  Type type = op->getResult(0).getType();
  StringRef name = getIntrinsic(op);
  if (name.empty() && type.isF32())
    name = Backend::of(chip).getMathIntrinsic(op);
  return name.empty() || !LLVM::isCompatibleFloatingPointType(type)
             ? Value()
             : callIntrinsic(b, name, op->getOperands());
}

static Value callLibrary(ImplicitLocOpBuilder &b, Operation *op,
                         const Chip &chip, SymbolTable &symbols) {
  Type type = op->getResult(0).getType();
  const Backend &backend = Backend::of(chip);
  std::string name = backend.getMathFunction(
      op, isa<math::PowFOp>(op) ? "pow" : op->getName().stripDialect());
  if ((!type.isF32() && !type.isF64()) || name.empty())
    return {};
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    OpBuilder detached(b.getContext());
    callee = LLVM::LLVMFuncOp::create(
        detached, b.getLoc(), name,
        LLVM::LLVMFunctionType::get(type,
                                    llvm::to_vector(op->getOperandTypes())));
    symbols.insert(callee);
  }
  Value result = LLVM::CallOp::create(b, callee, op->getOperands()).getResult();
  if (backend.losesSignOfZero(op))
    return callIntrinsic(b, "llvm.copysign", {result, op->getOperand(0)});
  return result;
}

bool heddle::mayBeApproximate(Operation *op) {
  auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
  return flags && bitEnumContainsAll(flags.getFastMathFlagsAttr().getValue(),
                                     arith::FastMathFlags::afn);
}

void heddle::simplifyMath(gpu::GPUModuleOp module) {
  replaceEach(module, takeApart);
  replaceEach(module, spellOut);
}

void heddle::expandMath(gpu::GPUModuleOp module, const Chip &chip) {
  replaceEach(module, computeInSingle);
  for (auto expand : {expandPower, expandActivation})
    replaceEach(module, [&](ImplicitLocOpBuilder &b, Operation *op) {
      return Values{expand(b, op)};
    });
  SymbolTable symbols(module);
  replaceEach(module, [&](ImplicitLocOpBuilder &b, Operation *op) {
    Value result = useIntrinsic(b, op, chip);
    return Values{result ? result : callLibrary(b, op, chip, symbols)};
  });
}
