//===- GlobalMemory.cpp - A thread's global accesses ----------------------===//

#include "Transforms/Distribute/GlobalMemory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace heddle;

/// sum + count * stride, leaving no trace of what folds.
static Value addScaled(ThreadBuilder &b, Value sum, Value count, Value stride) {
  if (isZeroInteger(count))
    return sum;
  return b.createOrFold<arith::AddIOp>(
      sum, b.createOrFold<arith::MulIOp>(count, stride));
}

GlobalWindow::GlobalWindow(ThreadBuilder &b, tile::GlobalAccess access,
                           const FlatBuffer &flat, const IRMapping &scalars,
                           const RegisterLayout &layout)
    : b(b), layout(layout), element(access.getTileType().getElementType()),
      minorDim(access.getMinorDim()),
      width(std::min(static_cast<int64_t>(access.getWidth()),
                     layout.getRunLength(minorDim))),
      buffer(flat.buffer), base(flat.offset) {
  if (access.getPredicate())
    predicate = scalars.lookup(access.getPredicate());

  // A width above 1 promises a unit stride, which the type may not show.
  SmallVector<Value> bufferStrides = flat.strides;
  if (access.getWidth() > 1 && access.getDims()[minorDim] >= 0)
    bufferStrides[access.getDims()[minorDim]] = b.getIndex(1);
  for (auto [index, stride] : llvm::zip(access.getIndices(), bufferStrides))
    base = addScaled(b, base, scalars.lookup(index), stride);

  for (unsigned dim : {0, 1}) {
    bounds[dim] = scalars.lookup(access.getBound(dim));
    if (access.getDims()[dim] >= 0)
      strides[dim] = bufferStrides[access.getDims()[dim]];
  }
  std::array<Value, 2> positions = {b.getThreadPosition(layout, 0),
                                    b.getThreadPosition(layout, 1)};
  Value own = b.atStart([&] {
    Value sum = b.getIndex(0);
    for (auto [position, stride] : llvm::zip(positions, strides))
      if (stride)
        sum = addScaled(
            b, sum,
            b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), position),
            stride);
    return sum;
  });
  base = b.createOrFold<arith::AddIOp>(base, own);
}

Value GlobalWindow::getOffset(Coord position) {
  Value offset = base;
  int64_t constant = 0;
  for (unsigned dim : {0, 1}) {
    if (!strides[dim])
      continue;
    if (std::optional<int64_t> stride = getConstantIntValue(strides[dim]))
      constant += position[dim] * *stride;
    else
      offset = addScaled(b, offset, b.getIndex(position[dim]), strides[dim]);
  }
  return b.createOrFold<arith::AddIOp>(offset, b.getIndex(constant));
}

Value GlobalWindow::isInBounds(unsigned dim, int64_t position) {
  if (std::optional<int64_t> bound = getConstantIntValue(bounds[dim])) {
    int64_t farthest = Coord::unpack(layout.getThreads().getOutputMask())[dim];
    if (position + farthest < *bound)
      return {};
    if (position >= *bound)
      return b.getConstant(b.getBoolAttr(false));
  }
  // The room left past the thread's own position is kept under the key -1.
  if (!tests[dim].contains(-1))
    tests[dim][-1] = b.createOrFold<arith::SubIOp>(
        b.createOrFold<arith::IndexCastOp>(b.getI32Type(), bounds[dim]),
        b.getThreadPosition(layout, dim));
  Value room = tests[dim][-1];
  Value &test = tests[dim][position];
  if (!test)
    test = b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sgt, room,
                                         b.getI32(position));
  return test;
}

Value GlobalWindow::isInBounds(Coord position) {
  Value row = isInBounds(0, position.row), col = isInBounds(1, position.col);
  return b.both(b.both(predicate, row), col);
}

static bool isNever(Value condition) {
  return condition && matchPattern(condition, m_Zero());
}

Fragment GlobalWindow::load() {
  Type type = ThreadBuilder::getRunType(element, width);
  Fragment fragment(layout.getNumRegisters());
  // The rows of a bias, say, are all one load if they are all in bounds.
  DenseMap<std::pair<uint32_t, Value>, Fragment> loaded;
  for (const RegisterGroup &group :
       getGroups(layout, getRun(minorDim, width))) {
    Coord source = group.origin;
    for (unsigned dim : {0, 1})
      if (!strides[dim])
        source[dim] = 0;
    Value inBounds = isInBounds(group.origin);
    Fragment &run = loaded[{source.pack(), inBounds}];
    if (run.empty() && isNever(inBounds))
      run.assign(width, b.getConstant(b.getZeroAttr(element)));
    if (run.empty()) {
      Value offset = getOffset(source);
      run = b.unpack(b.when(inBounds, type,
                            [&] { return b.loadRun(type, buffer, offset); }));
    }
    scatter(run, group, fragment);
  }
  return fragment;
}

void GlobalWindow::store(const Fragment &fragment) {
  Type type = ThreadBuilder::getRunType(element, width);
  predicate = b.both(predicate, b.isFirstHolder(layout));
  for (const RegisterGroup &group :
       getGroups(layout, getRun(minorDim, width))) {
    Value inBounds = isInBounds(group.origin);
    if (isNever(inBounds))
      continue;
    b.when(inBounds, nullptr, [&] {
      b.storeRun(b.pack(type, gather(fragment, group)), buffer,
                 getOffset(group.origin));
      return Value();
    });
  }
}
