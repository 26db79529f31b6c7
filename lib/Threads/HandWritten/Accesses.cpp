//===- Accesses.cpp - What a kernel's ops read and write ------------------===//

#include "Threads/HandWritten/Accesses.h"
#include "Support/ModuleTarget.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle;

using Accesses = SmallVector<Access>;

static bool isNamed(Operation *op, ArrayRef<StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

bool heddle::isBlockBarrier(Operation *op) {
  return isNamed(op, {"gpu.barrier", "nvvm.barrier0", "nvvm.barrier",
                      "rocdl.barrier", "amdgpu.lds_barrier"}) &&
         !op->getNumOperands();
}

bool heddle::isCollective(Operation *op) {
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  return linalgOp ? linalgOp.hasPureBufferSemantics() : isa<memref::CopyOp>(op);
}

bool heddle::isMeeting(Operation *op) {
  return isBlockBarrier(op) || isCollective(op) ||
         isNamed(op, {"gpu.all_reduce", "nvvm.bar.warp.sync"});
}

/// `shape` runs along the memref's last dimensions.
static Access makeBox(Operation *op, Value memref, bool writes,
                      ValueRange indices, ArrayRef<int64_t> shape = {}) {
  if (shape.size() > indices.size() ||
      !getElementTypeOrSelf(memref).isIntOrIndexOrFloat())
    return {op, memref, writes};
  Access box{op, memref, writes, indices};
  box.extents.assign(indices.size() - shape.size(), 1);
  llvm::append_range(box.extents, shape);
  return box;
}

static std::optional<Accesses> getDeclaredAccesses(Operation *op) {
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>()
               ? std::optional(Accesses())
               : std::nullopt;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  Accesses accesses;
  for (const MemoryEffects::EffectInstance &effect : effects) {
    Value memref = effect.getValue();
    if (isa<MemoryEffects::Allocate>(effect.getEffect()))
      continue;
    if (!memref || !isa<BaseMemRefType>(memref.getType()))
      return std::nullopt;
    accesses.push_back(
        {op, memref, !isa<MemoryEffects::Read>(effect.getEffect())});
  }
  return accesses;
}

std::optional<Accesses> heddle::getAccesses(Operation *op) {
  // These declare effects, or fail to, but touch no memory of the program's.
  if ((isMeeting(op) && !isCollective(op)) ||
      isNamed(op,
              {"cf.assert", "gpu.printf", "gpu.launch", "gpu.func", "func.func",
               "gpu.shuffle", "gpu.subgroup_reduce", "nvvm.shfl.sync",
               "nvvm.mma.sync", "rocdl.readfirstlane",
               "nvgpu.device_async_create_group", "nvgpu.device_async_wait"}))
    return Accesses();
  auto one = [&](auto access, Value memref, bool writes,
                 ArrayRef<int64_t> shape = {}) {
    return Accesses{makeBox(op, memref, writes, access.getIndices(), shape)};
  };
  return TypeSwitch<Operation *, std::optional<Accesses>>(op)
      .Case<memref::LoadOp, memref::StoreOp>([&](auto access) {
        return one(access, access.getMemref(), isa<memref::StoreOp>(op));
      })
      .Case<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
            vector::MaskedStoreOp>([&](auto access) {
        return one(access, access.getBase(), !op->getNumResults(),
                   access.getVectorType().getShape());
      })
      .Case([&](VectorTransferOpInterface transfer) {
        // One that is out of bounds may not even start inside its memref.
        if (!transfer.getPermutationMap().isMinorIdentity() ||
            transfer.hasOutOfBoundsDim() ||
            !isa<MemRefType>(transfer.getShapedType()))
          return getDeclaredAccesses(op);
        return std::optional(one(transfer, transfer.getBase(),
                                 !op->getNumResults(),
                                 transfer.getVectorType().getShape()));
      })
      .Case([&](nvgpu::LdMatrixOp load) {
        constexpr int64_t kRowBytes = 16;
        return one(load, load.getSrcMemref(), false,
                   kRowBytes / getByteWidth(getElementTypeOrSelf(load)));
      })
      .Case([&](nvgpu::DeviceAsyncCopyOp copy) {
        int64_t count = copy.getDstElements().getSExtValue();
        return Accesses{
            makeBox(op, copy.getSrc(), false, copy.getSrcIndices(), count),
            makeBox(op, copy.getDst(), true, copy.getDstIndices(), count)};
      })
      .Case([&](gpu::SubgroupMmaLoadMatrixOp load) {
        auto type = cast<gpu::MMAMatrixType>(load.getType());
        int64_t lines = type.getShape()[load.getTranspose().value_or(false)];
        int64_t length = llvm::product_of(type.getShape()) / lines;
        MemRefType source = load.getSrcMemref().getType();
        bool walksRows = source.getRank() > 1 && source.isStrided() &&
                         load.getLeadDimension() ==
                             source.getStridesAndOffset().first.end()[-2];

        return walksRows ? std::optional(one(load, load.getSrcMemref(), false,
                                             {lines, length}))
                         : getDeclaredAccesses(op);
      })
      .Default(getDeclaredAccesses);
}

Interval Access::getBytes(RangeEvaluator &ranges) const {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type || !type.isStrided() ||
      !type.getElementType().isIntOrIndexOrFloat())
    return {};
  Interval size = Interval::at(getByteWidth(type.getElementType()));
  Interval bytes =
      ranges.getOffsets(memref, indices, extents) + Interval{0, size.max - 1};
  for (auto [extent, stride] :
       llvm::zip(extents, type.getStridesAndOffset().first))
    bytes = bytes + Interval{0, extent - 1} * size *
                        (ShapedType::isDynamic(stride) ? Interval()
                                                       : Interval::at(stride));
  return bytes;
}

Effects::Effects(Operation *op) {
  op->walk([&](Operation *inner) {
    std::optional<Accesses> own = getAccesses(inner);
    if (own)
      llvm::append_range(accesses, *own);
    else
      unknown = inner;
    if (!own || isMeeting(inner))
      meeting = inner;
    countsGroups |=
        isa<nvgpu::DeviceAsyncCreateGroupOp, nvgpu::DeviceAsyncWaitOp>(inner);
  });
}

const Access *Effects::findConflict(const Access &access) const {
  const Access *found = llvm::find_if(accesses, [&](const Access &other) {
    return (access.writes || other.writes) && mayOverlap(access, other);
  });
  return found == accesses.end() ? nullptr : found;
}

bool heddle::mayOverlap(const Access &a, const Access &b) {
  if (!mayShareBuffer(a.memref, b.memref))
    return false;
  llvm::SetVector<Value> rootsA = getRoots(a.memref),
                         rootsB = getRoots(b.memref);
  if (rootsA.size() != 1 || rootsB.size() != 1 ||
      !isSameBuffer(rootsA.front(), rootsB.front()))
    return true;
  RangeEvaluator ranges(a.op);
  return a.getBytes(ranges).meets(b.getBytes(ranges));
}

/// The memref that `access` is a box of once subviews of unit stride are folded
/// in, with the terms of each index.
static Value foldWindows(const Access &access, IndexLifter &lifter,
                         SmallVectorImpl<AffineExpr> &indices,
                         SmallVectorImpl<int64_t> &extents) {
  Value memref = access.memref;
  for (Value index : access.indices)
    indices.push_back(lifter.lift(index));
  extents.assign(access.extents);
  while (auto window = memref.getDefiningOp<memref::SubViewOp>()) {
    if (!window.hasUnitStride())
      break;
    llvm::SmallBitVector dropped = window.getDroppedDims();
    for (auto [dim, offset] : llvm::enumerate(window.getMixedOffsets())) {
      if (dropped[dim]) {
        indices.insert(&indices.begin()[dim],
                       getAffineConstantExpr(0, memref.getContext()));
        extents.insert(&extents.begin()[dim], 1);
      }
      std::optional<int64_t> constant = getConstantIntValue(offset);
      indices[dim] = constant ? indices[dim] + *constant
                              : indices[dim] + lifter.lift(cast<Value>(offset));
    }
    memref = window.getSource();
  }
  return memref;
}

bool heddle::areApartInThread(const Access &a, const Access &b) {
  if (a.indices.empty() || b.indices.empty())
    return false;
  IndexLifter lifter;
  SmallVector<AffineExpr> indicesA, indicesB;
  SmallVector<int64_t> extentsA, extentsB;
  if (!isSameBuffer(foldWindows(a, lifter, indicesA, extentsA),
                    foldWindows(b, lifter, indicesB, extentsB)))
    return false;
  return llvm::any_of(
      llvm::zip(indicesA, indicesB, extentsA, extentsB), [&](auto dim) {
        auto [indexA, indexB, extentA, extentB] = dim;
        std::optional<int64_t> gap = lifter.getConstant(indexB - indexA);
        return gap && (*gap >= extentA || -*gap >= extentB);
      });
}
