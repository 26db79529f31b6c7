//===- Shapes.cpp - Which dynamic sizes must agree ------------------------===//

#include "Simulator/Host/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace heddle::sim;
using llvm::formatv;

unsigned ShapeClasses::getId(Value value, int dim) {
  unsigned id = ids.try_emplace({value, dim}, ids.size()).first->second;
  classes.grow(ids.size());
  return id;
}

static int getRank(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasRank() ? static_cast<int>(type.getRank()) : 0;
}

static bool isRegrouping(Operation *op) {
  return isa<tensor::ExpandShapeOp, memref::ExpandShapeOp,
             tensor::CollapseShapeOp, memref::CollapseShapeOp>(op);
}

namespace {
/// An expansion or a collapse: each dimension of `folded` is a group of
/// `whole`.
struct Regrouping {
  explicit Regrouping(Operation *op)
      : folded(op->getOperand(0)), whole(op->getResult(0)) {
    if (getRank(folded) > getRank(whole))
      std::swap(folded, whole);
    for (Attribute group : op->getAttrOfType<ArrayAttr>("reassociation"))
      groups.push_back(extractFromIntegerArrayAttr<int>(group));
  }

  Value folded, whole;
  SmallVector<SmallVector<int>> groups;
};
} // namespace

void ShapeClasses::join(Operation *op) {
  auto joinDims = [&](Value a, int dimA, Value b, int dimB) {
    unsigned first = getId(a, dimA);
    classes.join(first, getId(b, dimB));
  };
  auto joinShapes = [&](Value a, Value b) {
    for (int dim : llvm::seq(std::min(getRank(a), getRank(b))))
      joinDims(a, dim, b, dim);
  };
  // `sizes` are those that the type of the op's result leaves dynamic.
  auto joinSizes = [&](ValueRange sizes) {
    ArrayRef<int64_t> shape = getStaticShape(op->getResult(0).getType());
    auto size = sizes.begin();
    for (auto [dim, extent] : llvm::enumerate(shape))
      if (ShapedType::isDynamic(extent) &&
          llvm::count_if(shape, ShapedType::isDynamic) == std::ssize(sizes))
        joinDims(op->getResult(0), static_cast<int>(dim), *size++, -1);
  };
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
    for (unsigned loop : llvm::seq(linalgOp.getNumLoops())) {
      SmallVector<std::pair<Value, unsigned>> dims;
      linalgOp.mapIterationSpaceDimToAllOperandDims(loop, dims);
      for (auto [operand, dim] : dims)
        joinDims(operand, static_cast<int>(dim), dims[0].first,
                 static_cast<int>(dims[0].second));
    }
    for (OpResult result : op->getResults())
      joinShapes(result, linalgOp.getTiedOpOperand(result)->get());
  } else if (isa<tensor::CastOp, memref::CastOp, bufferization::ToBufferOp>(
                 op)) {
    joinShapes(op->getResult(0), op->getOperand(0));
  } else if (isRegrouping(op)) {
    // A size passes through where ones are all that is added or dropped.
    auto [folded, whole, groups] = Regrouping(op);
    for (auto [dim, group] : llvm::enumerate(groups)) {
      auto parts = llvm::filter_to_vector(group, [&](int part) {
        return getStaticShape(whole.getType())[part] != 1;
      });
      if (parts.size() == 1)
        joinDims(folded, static_cast<int>(dim), whole, parts.front());
    }
    if (whole == op->getResult(0))
      joinSizes(op->getOperands().drop_front());
  } else if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    joinDims(op->getResult(0), -1, op->getOperand(0), -1);
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    for (Value part : concat.getInputs())
      for (int dim : llvm::seq(getRank(part)))
        if (std::cmp_not_equal(dim, concat.getDim()))
          joinDims(concat, dim, part, dim);
  } else if (op->hasTrait<OpTrait::Elementwise>() && op->getNumResults()) {
    for (Value operand : op->getOperands())
      joinShapes(op->getResult(0), operand);
  } else if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    for (int dim : llvm::seq(getRank(pad)))
      if (!pad.getPaddedDims().test(dim))
        joinDims(pad, dim, pad.getSource(), dim);
  } else if (isa<linalg::SoftmaxOp>(op)) {
    for (Value other : llvm::concat<Value>(op->getOperands(), op->getResults()))
      joinShapes(op->getOperand(0), other);
  } else if (isa<memref::CopyOp>(op)) {
    joinShapes(op->getOperand(0), op->getOperand(1));
  } else if (isa<tensor::DimOp, memref::DimOp>(op)) {
    std::optional<int64_t> dim = getConstantIntValue(op->getOperand(1));
    if (dim && *dim >= 0 && *dim < getRank(op->getOperand(0)))
      joinDims(op->getResult(0), -1, op->getOperand(0), static_cast<int>(*dim));
  } else if (isa<cf::AssertOp>(op)) {
    auto test = op->getOperand(0).getDefiningOp<arith::CmpIOp>();
    if (test && test.getPredicate() == arith::CmpIPredicate::eq)
      joinDims(test.getLhs(), -1, test.getRhs(), -1);
  } else if (isa<tensor::EmptyOp, tensor::GenerateOp, memref::AllocOp>(op)) {
    joinSizes(op->getOperands());
  } else if (auto splat = dyn_cast<tensor::SplatOp>(op)) {
    joinSizes(splat.getDynamicSizes());
  } else if (isa<linalg::PackOp, linalg::UnPackOp>(op)) {
    joinShapes(op->getResult(0), op->getOperand(1));
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (auto [first, carried, next, last] :
         llvm::zip(loop.getInitArgs(), loop.getRegionIterArgs(),
                   loop.getYieldedValues(), loop.getResults())) {
      joinShapes(first, carried);
      for (int dim : llvm::seq(getRank(first)))
        if (unsigned id = getId(next, dim);
            classes.findLeader(id) == getClass(carried, dim))
          joinDims(first, dim, last, dim);
    }
  } else if (auto call = dyn_cast<func::CallOp>(op)) {
    // A callee may take other sizes at its other calls.
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        op, call.getCalleeAttr());
    auto uses = callee.getSymbolUses(callee->getParentOp());
    if (callee.isExternal() || callee->isAncestor(op) || !uses ||
        !llvm::hasSingleElement(*uses) || !followed.insert(callee).second)
      return;
    for (auto [outer, inner] :
         llvm::zip(call.getOperands(), callee.getArguments()))
      joinShapes(outer, inner);
    follow(callee);
    if (auto exit = dyn_cast<func::ReturnOp>(callee.front().getTerminator()))
      for (auto [outer, inner] :
           llvm::zip(call.getResults(), exit.getOperands()))
        joinShapes(outer, inner);
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    joinShapes(insert, insert.getDest());
    auto size = insert.getSizes().begin();
    for (int dim : llvm::seq(getRank(insert.getSource())))
      if (insert.getSourceType().isDynamicDim(dim) &&
          size != insert.getSizes().end())
        joinDims(insert.getSource(), dim, *size++, -1);
  } else if (auto reshape = dyn_cast<tensor::ReshapeOp>(op)) {
    if (auto sizes = reshape.getShape().getDefiningOp<tensor::FromElementsOp>();
        sizes && reshape.getType().hasRank())
      for (auto [dim, size] : llvm::enumerate(sizes.getElements()))
        joinDims(reshape, static_cast<int>(dim), size, -1);
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    joinSizes(slice.getSizes());
  }
}

void ShapeClasses::relateSlice(OffsetSizeAndStrideOpInterface slice,
                               Value whole) {
  for (auto [dim, offset, size, stride] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                       slice.getMixedStrides())) {
    SmallVector<unsigned> terms;
    for (OpFoldResult number : {offset, size, stride}) {
      auto value = dyn_cast<Value>(number);
      if (!value)
        continue;
      terms.push_back(getId(value, -1));
      // A slice that counts from the end needs an end that is far enough.
      if (auto rest = value.getDefiningOp<arith::SubIOp>())
        relations.insert(relations.begin(),
                         {getId(rest.getLhs(), -1),
                          {getId(rest.getRhs(), -1)},
                          [](ArrayRef<int64_t> taken) { return taken[0] + 1; },
                          /*isLowerBound=*/true});
    }
    auto getEnd = [numbers = std::array{offset, size, stride}](
                      ArrayRef<int64_t> dynamic) {
      auto known = llvm::map_to_vector(numbers, [&](OpFoldResult number) {
        return isa<Value>(number) ? dynamic.consume_front()
                                  : *getConstantIntValue(number);
      });
      return known[0] + (known[1] - 1) * known[2] + 1;
    };
    relations.push_back({getId(whole, static_cast<int>(dim)), terms, getEnd,
                         /*isLowerBound=*/true});
  }
}

void ShapeClasses::relate(Operation *op) {
  using Terms = ArrayRef<int64_t>;
  auto getNumbers = [&](ValueRange values) {
    return llvm::map_to_vector(values,
                               [&](Value value) { return getId(value, -1); });
  };
  if (isRegrouping(op)) {
    auto [folded, whole, groups] = Regrouping(op);
    for (auto [dim, group] : llvm::enumerate(groups)) {
      SmallVector<unsigned> parts;
      for (int part : group)
        parts.push_back(getId(whole, part));
      relations.push_back(
          {getId(folded, static_cast<int>(dim)), parts,
           [](Terms terms) { return llvm::product_of(terms); }});
    }
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    auto getLength = [&](Value value) {
      return getId(value, static_cast<int>(concat.getDim()));
    };
    relations.push_back({getLength(concat),
                         llvm::map_to_vector(concat.getInputs(), getLength),
                         [](Terms terms) { return llvm::sum_of(terms); }});
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    relateSlice(slice, slice.getSource());
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    relateSlice(insert, insert.getDest());
  } else if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    for (auto [dim, low, high] :
         llvm::enumerate(pad.getStaticLow(), pad.getStaticHigh()))
      if (ShapedType::isStatic(low) && ShapedType::isStatic(high))
        relations.push_back(
            {getId(pad, static_cast<int>(dim)),
             {getId(pad.getSource(), static_cast<int>(dim))},
             [more = low + high](Terms terms) { return terms[0] + more; }});
  } else if (isa<affine::AffineApplyOp, arith::AddIOp, arith::SubIOp,
                 arith::MulIOp, arith::DivSIOp, arith::DivUIOp,
                 arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(
                 op) &&
             op->getResult(0).getType().isIntOrIndex()) {
    relations.push_back(
        {getId(op->getResult(0), -1), getNumbers(op->getOperands()),
         [op](Terms terms) -> std::optional<int64_t> {
           auto operands =
               llvm::map_to_vector(terms, [&](int64_t term) -> Attribute {
                 return Builder(op).getIntegerAttr(op->getResult(0).getType(),
                                                   term);
               });
           SmallVector<OpFoldResult> results;
           // Folding may change an op in place.
           OwningOpRef<Operation *> copy = op->clone();
           if (failed(copy.get()->fold(operands, results)) || results.empty())
             return std::nullopt;
           // A division by 1, say, folds to its operand.
           for (auto [operand, term] : llvm::zip(op->getOperands(), terms))
             if (results[0] == OpFoldResult(operand))
               return term;
           return getConstantIntValue(results[0]);
         }});
  }
}

void ShapeClasses::follow(func::FuncOp function) {
  function.walk([&](Operation *op) {
    join(op);
    relate(op);
  });
}

ShapeClasses::ShapeClasses(func::FuncOp function)
    : arguments(function.getArguments()) {
  for (Value argument : arguments)
    for (int dim : llvm::seq(getRank(argument)))
      getId(argument, dim);
  followed.insert(function);
  follow(function);

  for (auto [key, id] : ids) {
    auto [value, dim] = key;
    if (std::optional<int64_t> size =
            dim < 0 ? getConstantIntValue(value) : std::nullopt)
      staticSizes[classes.findLeader(id)] = *size;
    if (dim >= 0 && !cast<ShapedType>(value.getType()).isDynamicDim(dim))
      staticSizes[classes.findLeader(id)] =
          getStaticShape(value.getType())[dim];
  }
  for (Value argument : arguments)
    for (int dim : llvm::seq(getRank(argument)))
      if (unsigned id = getClass(argument, dim);
          !staticSizes.contains(id) && !llvm::is_contained(freeClasses, id))
        freeClasses.push_back(id);
}

SmallVector<Shape> ShapeClasses::getShapes(ArrayRef<int64_t> freeSizes) const {
  DenseMap<unsigned, int64_t> sizes = staticSizes;
  for (auto [id, size] : llvm::zip_equal(freeClasses, freeSizes))
    sizes[id] = size;
  SmallVector<Shape> shapes;
  for (Value argument : arguments) {
    Shape &shape = shapes.emplace_back();
    for (int dim : llvm::seq(getRank(argument)))
      shape.push_back(sizes.at(getClass(argument, dim)));
  }
  return shapes;
}

DenseMap<unsigned, int64_t>
ShapeClasses::deriveAll(ArrayRef<int64_t> freeSizes) const {
  DenseMap<unsigned, int64_t> sizes = staticSizes;
  for (auto [id, size] : llvm::zip_equal(freeClasses, freeSizes))
    sizes[id] = size;
  // A later op may change a size that an earlier one has used.
  for (const Relation &relation :
       llvm::concat<const Relation>(relations, relations)) {
    SmallVector<int64_t> terms;
    for (unsigned term : relation.terms)
      if (auto known = sizes.find(classes.findLeader(term));
          known != sizes.end())
        terms.push_back(known->second);
    unsigned id = classes.findLeader(relation.result);
    if (terms.size() == relation.terms.size() && !staticSizes.contains(id))
      if (std::optional<int64_t> size = relation.compute(terms);
          size && *size > 0 &&
          (!relation.isLowerBound || sizes.lookup_or(id, *size) < *size))
        sizes[id] = *size;
  }
  return sizes;
}

void ShapeClasses::deriveSizes(MutableArrayRef<int64_t> freeSizes) const {
  DenseMap<unsigned, int64_t> sizes = deriveAll(freeSizes);
  for (auto [id, size] : llvm::zip_equal(freeClasses, freeSizes))
    size = sizes[id];
}

llvm::Error ShapeClasses::check(ArrayRef<Shape> shapes) const {
  for (auto [argument, shape] : llvm::zip_equal(arguments, shapes))
    if (failed(
            verifyCompatibleShape(getStaticShape(argument.getType()), shape)))
      return llvm::createStringError(formatv(
          "argument {0} has type {1}, but its array is {2}",
          argument.getArgNumber(), argument.getType(), toString(shape)));
  for (auto [argument, shape] : llvm::zip_equal(arguments, shapes))
    for (auto [dim, size] : llvm::enumerate(shape))
      if (int64_t needed = getSize(argument, dim, shapes).value_or(size);
          needed != size)
        return llvm::createStringError(
            formatv("argument {0} is {1}, but the other operands need its "
                    "dimension {2} to be {3}",
                    argument.getArgNumber(), toString(shape), dim, needed));
  return llvm::Error::success();
}

std::optional<int64_t> ShapeClasses::getSize(Value value, unsigned dim,
                                             ArrayRef<Shape> shapes) const {
  if (ArrayRef<int64_t> shape = getStaticShape(value.getType());
      dim < shape.size() && ShapedType::isStatic(shape[dim]))
    return shape[dim];
  if (!ids.contains({value, dim}))
    return std::nullopt;
  unsigned id = getClass(value, static_cast<int>(dim));
  if (staticSizes.contains(id))
    return staticSizes.at(id);
  for (auto [argument, shape] : llvm::zip_equal(arguments, shapes))
    for (auto [index, size] : llvm::enumerate(shape))
      if (getClass(argument, static_cast<int>(index)) == id)
        return size;
  return std::nullopt;
}

double ShapeClasses::getLargestVolume(ArrayRef<int64_t> freeSizes) const {
  DenseMap<unsigned, int64_t> sizes = deriveAll(freeSizes);
  DenseMap<Value, double> volumes;
  double largest = 1;
  for (auto [value, dim] : llvm::make_first_range(ids)) {
    if (dim < 0 || !cast<ShapedType>(value.getType()).isDynamicDim(dim))
      continue;
    double &volume = volumes.try_emplace(value, 1).first->second;
    volume *= static_cast<double>(sizes.lookup_or(getClass(value, dim), 1));
    largest = std::max(largest, volume);
  }
  return largest;
}

int64_t ShapeClasses::getExtent(linalg::LinalgOp op, unsigned loop,
                                ArrayRef<Shape> shapes) const {
  SmallVector<std::pair<Value, unsigned>> dims;
  op.mapIterationSpaceDimToAllOperandDims(loop, dims);
  for (auto [operand, dim] : dims)
    if (std::optional<int64_t> size = getSize(operand, dim, shapes))
      return *size;
  return 1;
}

double ShapeClasses::getWork(linalg::LinalgOp op, utils::IteratorType kind,
                             ArrayRef<Shape> shapes) const {
  double work = 1;
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
    if (iterator == kind)
      work *= static_cast<double>(getExtent(op, loop, shapes));
  return work;
}
