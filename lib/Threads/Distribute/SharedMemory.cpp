//===- SharedMemory.cpp - A thread's shared accesses ----------------------===//

#include "Threads/Distribute/SharedMemory.h"

#include "Support/ModuleTarget.h"
#include "Threads/Distribute/TargetEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace heddle;

SharedSlot::SharedSlot(ThreadBuilder &b, SharedBuffer buffer, Value start,
                       SharedLayout shared)
    : b(b), buffer(buffer), start(start), shared(std::move(shared)),
      element(getElementTypeOrSelf(buffer.view)),
      elementBytes(getByteWidth(element)) {
  if (getConstantIntValue(start))
    return;
  // With a view of its own, a slot's address is scalar, and each of the
  // thread's addresses in it takes one addition.
  auto type = cast<MemRefType>(buffer.view.getType())
                  .clone({this->shared.getSize()}, element);
  Value shift = b.addScaled(b.getI32(buffer.offset), start, elementBytes);
  this->buffer.view = memref::ViewOp::create(
      b, type, b.getSharedMemory(),
      b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), shift),
      ValueRange());
  this->start = b.getI32(0);
}

Value SharedSlot::getOffset(const SharedAccess &access, Coord position) {
  // The offset is thread ^ constant. Where no thread has a bit, XOR is a sum,
  // which goes into the instruction; only the rest needs a register.
  LinearMap threads = shared.getCoreMap().compose(access.addresses);
  auto constant = static_cast<uint32_t>(shared.getOffset(position));
  uint32_t overlap = shared.padding ? 0 : constant & threads.getOutputMask();
  Value own = b.applyToThread(threads, overlap);
  Value &base = bases[own];
  if (!base) {
    // Panels are a stride apart that need not be a power of two.
    LinearMap panels;
    for (uint32_t basis : access.addresses.getBases())
      panels.append(shared.panel
                        ? Coord::unpack(basis)[shared.minorDim] / shared.panel
                        : 0);
    Value first =
        b.addScaled(start, b.applyToThread(panels), shared.getPanelStride());
    if (shared.padding)
      first = b.addScaled(
          first,
          b.createOrFold<arith::DivUIOp>(
              own, b.getI32(getCore(shared.shape)[shared.minorDim])),
          shared.padding);
    base = b.createOrFold<arith::IndexCastUIOp>(
        b.getIndexType(), b.createOrFold<arith::AddIOp>(own, first));
  }
  return b.createOrFold<arith::AddIOp>(base, b.getIndex(constant - overlap));
}

Fragment SharedSlot::read(const SharedTransfer &transfer, Coord origin) {
  SharedAccess access = planSharedAccess(transfer, shared, elementBytes);
  Fragment fragment(transfer.layout.getNumRegisters());
  for (const RegisterGroup &group :
       getGroups(transfer.layout, access.elements)) {
    Value offset = getOffset(access, origin + group.origin);
    int64_t count = std::ssize(group.registers);
    Value loaded = access.kind == SharedAccess::Kind::Vector
                       ? b.loadRun(ThreadBuilder::getRunType(element, count),
                                   buffer.view, offset)
                       : b.getTarget().emitMatrixRead(
                             b, access.kind, VectorType::get(count, element),
                             buffer.view, offset);
    scatter(b.unpack(loaded), group, fragment);
  }
  return fragment;
}

void SharedSlot::storeMatrices(const SharedAccess &access,
                               ArrayRef<Value> scalars, Coord position) {
  b.getTarget().emitMatrixWrite(b, access.kind, scalars, [&] {
    Value offset = arith::IndexCastOp::create(b, b.getI32Type(),
                                              getOffset(access, position));
    return b.addScaled(b.getSharedAddress(buffer.offset), offset, elementBytes);
  });
}

void SharedSlot::write(const Fragment &fragment,
                       const SharedTransfer &transfer) {
  const RegisterLayout &layout = transfer.layout;
  SharedAccess access = planSharedAccess(transfer, shared, elementBytes);
  if (shared.panel)
    access = swapAwayConflicts(access, layout, shared, elementBytes);
  Value swaps = access.swap ? b.hasThreadBits(access.swappingLanes) : Value();
  Type type = ThreadBuilder::getRunType(element, access.width);
  b.when(b.isFirstHolder(layout), nullptr, [&] {
    for (const RegisterGroup &group : getGroups(layout, access.elements)) {
      Fragment run = gather(fragment, group);
      if (swaps) {
        Coord other = Coord::unpack(group.origin.pack() ^ access.swap);
        for (auto [own, swapped] :
             llvm::zip(run, gather(fragment,
                                   getGroup(layout, access.elements, other))))
          own = arith::SelectOp::create(b, swaps, swapped, own);
      }
      if (access.kind == SharedAccess::Kind::Vector)
        b.storeRun(b.pack(type, run), buffer.view,
                   getOffset(access, group.origin));
      else
        storeMatrices(access, run, group.origin);
    }
    bases.clear();
    return Value();
  });
}

Fragment heddle::exchange(ThreadBuilder &b, const Exchange &plan,
                          SharedBuffer scratch, Banks banks,
                          const Fragment &source,
                          const RegisterLayout &sourceLayout) {
  Fragment result(plan.result.getNumRegisters());
  const RegisterLayout &written = plan.slicing.getSlice();
  SharedSlot slot(b, scratch, b.getI32(0), plan.scratch);
  for (int64_t round : llvm::seq(plan.slicing.getNumRounds())) {
    auto getSlice = [&](const RegisterLayout &slice,
                        const RegisterLayout &whole) {
      RegisterGroup group;
      for (int64_t reg : llvm::seq(slice.getNumRegisters()))
        group.registers.push_back(whole.getRegister(
            plan.slicing.getTilePosition(slice.getPosition(reg), round)));
      return group;
    };
    if (round > 0)
      b.barrier();
    slot.write(gather(source, getSlice(written, sourceLayout)), {written});
    b.barrier();
    scatter(slot.read({plan.read, false, banks}, {}),
            getSlice(plan.read, plan.result), result);
  }
  return result;
}
