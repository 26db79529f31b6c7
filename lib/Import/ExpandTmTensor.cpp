//===- ExpandTmTensor.cpp - Scans, sorts and scatters as linalg -----------===//
//
// Each element of a scan or a sort walks its own row. That is quadratic work,
// but all of it parallel, and a scan keeps its order.
//
//===----------------------------------------------------------------------===//

#include "Import/TmTensor.h"
#include "Support/Generate.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::tm_tensor;
using arith::CmpIPredicate;

namespace {
struct Expander : ImplicitLocOpBuilder {
  explicit Expander(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  SmallVector<Value> expand(ScanOp op);
  SmallVector<Value> expandInOnePass(ScanOp op);
  SmallVector<Value> expand(SortOp op);
  SmallVector<Value> expand(ScatterOp op);

  Value getIndex(int64_t number) {
    return arith::ConstantIndexOp::create(*this, number);
  }
  Value createEmpty(Value tensor, Type element) {
    return tensor::EmptyOp::create(
        *this, tensor::getMixedSizes(*this, getLoc(), tensor), element);
  }
  /// The element at `place`, but at `index` along `dim`.
  Value read(Value tensor, ValueRange place, size_t dim, Value index) {
    SmallVector<Value> indices(place);
    indices[dim] = index;
    return tensor::ExtractOp::create(*this, tensor, indices);
  }
  /// Takes `start` through `step`, with each index from `first` to below `end`.
  Value fold(Value first, Value end, Value start,
             function_ref<Value(Value, Value)> step);
  Value toBuffer(Value tensor);
  Value isInOrder(SortOp op, ValueRange place, Value left, Value right);
};
} // namespace

Value Expander::fold(Value first, Value end, Value start,
                     function_ref<Value(Value, Value)> step) {
  auto loop = scf::ForOp::create(*this, first, end, getIndex(1), start);
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(*this,
                       step(loop.getRegionIterArg(0), loop.getInductionVar()));
  return loop.getResult(0);
}

/// A reduction that also stores its totals so far. It needs a total to start
/// from, so this returns nothing unless the scan is of one op with an identity.
SmallVector<Value> Expander::expandInOnePass(ScanOp op) {
  Value input = op.getInputs()[0], totals = op.getOutputs()[1];
  Block &body = op.getBody().front();
  Type element = getElementTypeOrSelf(input);
  Operation *only = body.getTerminator()->getOperand(0).getDefiningOp();
  auto type = cast<ShapedType>(input.getType());
  auto dim = static_cast<int64_t>(op.getDimension());
  // An empty row leaves its total as it was.
  if (!op.getInclusive() ||
      (!op.getResult(1).use_empty() && type.getDimSize(dim) < 1) || !only ||
      only->getNumOperands() != 2 || !element.isIntOrFloat() ||
      (isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 16) ||
      !std::ranges::is_permutation(
          llvm::to_vector(only->getOperands()),
          llvm::to_vector_of<Value>(body.getArguments())))
    return {};
  std::optional<TypedAttr> identity = arith::getNeutralElement(only);
  if (!identity)
    return {};
  Value start = linalg::FillOp::create(
                    *this, Value(arith::ConstantOp::create(*this, *identity)),
                    createEmpty(totals, element))
                    .getResult(0),
        sums = createEmpty(input, element);
  AffineMap all = getMultiDimIdentityMap(type.getRank());
  SmallVector kinds(type.getRank(), utils::IteratorType::parallel);
  kinds[dim] = utils::IteratorType::reduction;
  auto scan = linalg::GenericOp::create(
      *this, TypeRange{start.getType(), sums.getType()}, input,
      ValueRange{start, sums}, ArrayRef{all, all.dropResult(dim), all}, kinds,
      [&](OpBuilder &in, Location loc, ValueRange x) {
        Value total = inlineBody(in, body, {x[1], x[0]});
        linalg::YieldOp::create(in, loc, ValueRange{total, total});
      });
  return {scan.getResult(1), scan.getResult(0)};
}

SmallVector<Value> Expander::expand(ScanOp op) {
  Value input = op.getInputs()[0], totals = op.getOutputs()[1];
  size_t dim = op.getDimension();
  Type element = getElementTypeOrSelf(input);
  if (SmallVector<Value> results = expandInOnePass(op); !results.empty())
    return results;
  Value sums = generate(*this, createEmpty(input, element), [&](ValueRange at) {
    auto add = [&](Value sum, Value index) {
      return inlineBody(*this, op.getBody().front(),
                        {sum, read(input, at, dim, index)});
    };
    if (op.getInclusive()) {
      Value end = arith::AddIOp::create(*this, at[dim], getIndex(1));
      Value first = read(input, at, dim, getIndex(0));
      return fold(getIndex(1), end, first, add);
    }
    SmallVector<Value> row(at);
    row.erase(row.begin() + dim);
    Value first = tensor::ExtractOp::create(*this, totals, row);
    return fold(getIndex(0), at[dim], first, add);
  });
  if (op.getResult(1).use_empty())
    return {sums, totals};

  Value length = createOrFold<tensor::DimOp>(input, dim);
  Value last = createOrFold<arith::SubIOp>(length, getIndex(1));
  return {
      sums, generate(*this, createEmpty(totals, element), [&](ValueRange row) {
        SmallVector<Value> at(row);
        at.insert(at.begin() + dim, last);
        // An empty row leaves its total as it was.
        Value first = createOrFold<arith::MaxSIOp>(last, getIndex(0));
        return fold(first, length,
                    tensor::ExtractOp::create(*this, totals, row),
                    [&](Value, Value) { return read(sums, at, dim, last); });
      })};
}

Value Expander::isInOrder(SortOp op, ValueRange place, Value left,
                          Value right) {
  SmallVector<Value> pairs;
  for (Value tensor : op.getOutputs()) {
    for (Value index : {left, right})
      pairs.push_back(read(tensor, place, op.getDimension(), index));
    Type type = pairs.back().getType();
    if (!isa<FloatType>(type))
      continue;
    // With no order among NaNs, two elements could claim one place. As in
    // PyTorch they are the largest: beside one, a NaN is 1 and a number 0.
    MutableArrayRef<Value> pair = MutableArrayRef(pairs).take_back(2);
    auto hasNan = [&](Value x, Value y) -> Value {
      return arith::CmpFOp::create(*this, arith::CmpFPredicate::UNO, x, y);
    };
    Value either = hasNan(pair[0], pair[1]);
    for (Value &key : pair)
      key = arith::SelectOp::create(
          *this, either, arith::UIToFPOp::create(*this, type, hasNan(key, key)),
          key);
  }
  return inlineBody(*this, op.getBody().front(), pairs);
}

SmallVector<Value> Expander::expand(SortOp op) {
  size_t dim = op.getDimension();
  Value keys = op.getOutputs()[0], zero = getIndex(0),
        length = createOrFold<tensor::DimOp>(keys, dim);
  // An element's rank counts those that go before it. Ties keep their order.
  Value ranks =
      generate(*this, createEmpty(keys, getIndexType()), [&](ValueRange at) {
        return fold(zero, length, zero, [&](Value count, Value other) -> Value {
          Value leads = isInOrder(op, at, other, at[dim]);
          Value isTie =
              arith::CmpIOp::create(*this, CmpIPredicate::eq, leads,
                                    isInOrder(op, at, at[dim], other));
          Value isEarlier =
              arith::CmpIOp::create(*this, CmpIPredicate::ult, other, at[dim]);
          return arith::AddIOp::create(
              *this, count,
              arith::IndexCastUIOp::create(
                  *this, getIndexType(),
                  arith::SelectOp::create(*this, isTie, isEarlier, leads)));
        });
      });
  Value sources =
      generate(*this, createEmpty(keys, getIndexType()), [&](ValueRange at) {
        return fold(zero, length, zero, [&](Value found, Value other) -> Value {
          Value isIt = arith::CmpIOp::create(
              *this, CmpIPredicate::eq, read(ranks, at, dim, other), at[dim]);
          return arith::SelectOp::create(*this, isIt, other, found);
        });
      });
  return llvm::map_to_vector<6>(op.getOutputs(), [&](Value tensor) {
    return generate(*this, createEmpty(tensor, getElementTypeOrSelf(tensor)),
                    [&](ValueRange at) {
                      return read(tensor, at, dim,
                                  read(sources, at, dim, at[dim]));
                    });
  });
}

static MemRefType getBufferType(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  return MemRefType::get(type.getShape(), type.getElementType());
}

Value Expander::toBuffer(Value tensor) {
  return bufferization::ToBufferOp::create(*this, getBufferType(tensor), tensor,
                                           /*read_only=*/true);
}

/// A store at a computed place has no form on tensors, so this works on a copy
/// in a buffer.
SmallVector<Value> Expander::expand(ScatterOp op) {
  Value original = op.getOutputs()[0];
  Value target = memref::AllocOp::create(
      *this, getBufferType(original),
      tensor::createDynamicDimValues(*this, getLoc(), original));
  linalg::CopyOp::create(*this, toBuffer(original), target);
  Value updates = toBuffer(op.getInputs()[0]),
        indices = toBuffer(op.getInputs()[1]);

  // A slice spans the target's last dimensions. Updates that may meet take
  // turns, along the list and along any dimension in which they may be shifted.
  int64_t loops = getBufferType(updates).getRank(),
          rank = getBufferType(target).getRank();
  auto kinds = llvm::map_to_vector(llvm::seq(loops), [&](int64_t loop) {
    bool mayMeet =
        !loop || llvm::is_contained(op.getDimensionMap(), rank - loops + loop);
    return mayMeet && !op.getUniqueIndices() ? utils::IteratorType::reduction
                                             : utils::IteratorType::parallel;
  });
  auto scatter = linalg::GenericOp::create(
      *this, updates, ValueRange(), getMultiDimIdentityMap(loops), kinds,
      [](OpBuilder &, Location, ValueRange) {});
  setInsertionPointToStart(scatter.getBody());
  SmallVector<Value> place(rank, getIndex(0));
  for (int64_t loop : llvm::seq<int64_t>(1, loops))
    place[rank - loops + loop] = linalg::IndexOp::create(*this, loop);
  Value row = linalg::IndexOp::create(*this, 0);
  for (auto [column, dim] : llvm::enumerate(op.getDimensionMap())) {
    Value start = memref::LoadOp::create(
        *this, indices,
        ValueRange{row, getIndex(static_cast<int64_t>(column))});
    place[dim] = createOrFold<arith::AddIOp>(
        arith::IndexCastOp::create(*this, getIndexType(), start), place[dim]);
  }
  for (auto [dim, index] : llvm::enumerate(place))
    assertWithin(*this, index, target, dim, "tm_tensor.scatter");
  Value old = memref::LoadOp::create(*this, target, place);
  memref::StoreOp::create(*this,
                          inlineBody(*this, op.getBody().front(),
                                     {scatter.getBody()->getArgument(0), old}),
                          target, place);
  linalg::YieldOp::create(*this);
  setInsertionPoint(op);
  return {bufferization::ToTensorOp::create(*this, original.getType(), target,
                                            /*restrict=*/true,
                                            /*writable=*/true)};
}

void heddle::expandTmTensorOps(Operation *scope) {
  scope->walk([](Operation *op) {
    TypeSwitch<Operation *>(op).Case<ScanOp, SortOp, ScatterOp>([](auto typed) {
      Expander b(typed);
      SmallVector<Value> values = b.expand(typed);
      for (auto [result, value] : llvm::zip(typed.getResults(), values))
        result.replaceAllUsesWith(
            b.createOrFold<tensor::CastOp>(result.getType(), value));
      typed.erase();
    });
  });
}
