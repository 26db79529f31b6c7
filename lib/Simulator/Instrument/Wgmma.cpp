//===- Wgmma.cpp - wgmma, and the uses of its results ---------------------===//

#include "Simulator/Instrument/Instrument.h"
#include "Simulator/Instrument/SiteBuilder.h"
#include "Simulator/Machine/WarpgroupUnit.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace heddle::sim;
using Wgmma = NVVM::WgmmaMmaAsyncOp;

/// The two descriptors come first, then A's registers, and then the sums.
static constexpr uint64_t kLhsOffset = 16, kRegisterBytes = 4,
                          kAccumulatorOffset = kLhsOffset + kWgmmaLhsBytes;

static std::optional<Site> getSite(Wgmma op, bool hasLhsInRegisters) {
  std::optional<Element> lhs = lookupElement(stringifyEnum(op.getTypeA()));
  std::optional<Element> rhs = lookupElement(stringifyEnum(op.getTypeB()));
  std::optional<Element> acc = lookupElement(stringifyEnum(op.getTypeD()));
  if (!lhs || !rhs || !acc)
    return std::nullopt;
  Site site{.kind = Site::Kind::Wgmma, .bytes = 16, .pieceBytes = 16};
  site.mma = {op.getShape().getM(),
              op.getShape().getK(),
              *lhs,
              *rhs,
              *acc,
              op.getSatfinite() == NVVM::MMAIntOverflow::satfinite,
              op.getShape().getN(),
              {op.getLayoutA() == NVVM::MMALayout::col,
               op.getLayoutB() == NVVM::MMALayout::row},
              op.getScaleD() == NVVM::WGMMAScaleOut::zero,
              op.getScaleA() != op.getScaleB(),
              hasLhsInRegisters};
  site.name = llvm::formatv("wgmma.mma_async.m64n{0}k{1}.{2}.{3}", site.mma.n,
                            site.mma.k, stringifyEnum(op.getTypeD()),
                            stringifyEnum(op.getTypeA()));
  return isWgmmaForm(site.mma) ? std::optional(site) : std::nullopt;
}

/// The ops that compute with the result of `op`, wherever moves have taken it.
static llvm::SetVector<Operation *> findTouches(Wgmma op) {
  llvm::SetVector<Operation *> touches;
  llvm::SetVector<Value> held;
  held.insert(op->getResult(0));
  for (size_t i = 0; i < held.size(); ++i) {
    for (OpOperand &use : held[i].getUses()) {
      Operation *user = use.getOwner();
      if (auto branch = dyn_cast<BranchOpInterface>(user)) {
        if (auto argument =
                branch.getSuccessorBlockArgument(use.getOperandNumber()))
          held.insert(*argument);
      } else if (isa<LLVM::ExtractValueOp, LLVM::InsertValueOp,
                     LLVM::ExtractElementOp, LLVM::InsertElementOp,
                     LLVM::BitcastOp>(user)) {
        held.insert(user->getResult(0));
      } else if (!isa<Wgmma>(user)) {
        touches.insert(user);
      }
    }
  }
  return touches;
}

/// Puts a check before the first of each run of touches.
static void watchResult(SiteBuilder &b, Wgmma op, uint32_t site) {
  llvm::SetVector<Operation *> touches = findTouches(op);
  llvm::SetVector<Block *> blocks;
  for (Operation *touch : touches)
    blocks.insert(touch->getBlock());
  for (Block *block : blocks) {
    bool isChecked = false;
    for (Operation &user : *block) {
      isChecked &= !isa<Wgmma, NVVM::WgmmaFenceAlignedOp>(user);
      if (!touches.contains(&user) || std::exchange(isChecked, true))
        continue;
      b.setInsertionPoint(&user);
      b.setLoc(user.getLoc());
      b.call(symbols::kExecute, nullptr,
             {b.addSite({.kind = Site::Kind::TouchAccumulator, .count = site}),
              LLVM::ZeroOp::create(b, b.getPointerType())});
    }
  }
}

namespace {
/// Moves accumulators through memory a register at a time. Unoptimised code
/// would copy a whole struct for each of its members.
struct AccumulatorSpace {
  SiteBuilder &b;
  Value base;

  Value getRegister(uint64_t index) const {
    return b.advance(base, kAccumulatorOffset + index * kRegisterBytes);
  }
  void store(Value accumulator,
             const DenseMap<Operation *, Value> &spaces) const;
  void replaceResult(Wgmma op) const;
};
} // namespace

void AccumulatorSpace::store(Value accumulator,
                             const DenseMap<Operation *, Value> &spaces) const {
  size_t count =
      cast<LLVM::LLVMStructType>(accumulator.getType()).getBody().size();
  llvm::MapVector<int64_t, Value> members;
  while (auto insert = accumulator.getDefiningOp<LLVM::InsertValueOp>()) {
    members.insert({insert.getPosition().front(), insert.getValue()});
    accumulator = insert.getContainer();
  }
  if (Value source = spaces.lookup(accumulator.getDefiningOp()))
    LLVM::MemcpyOp::create(b, getRegister(0),
                           b.advance(source, kAccumulatorOffset),
                           b.getI32(count * kRegisterBytes), false);
  else if (members.size() < count)
    LLVM::StoreOp::create(b, accumulator, getRegister(0), kRegisterBytes);
  for (auto [index, member] : members)
    LLVM::StoreOp::create(b, member, getRegister(index), kRegisterBytes);
}

void AccumulatorSpace::replaceResult(Wgmma op) const {
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    if (auto extract = dyn_cast<LLVM::ExtractValueOp>(user)) {
      extract.replaceAllUsesWith(
          LLVM::LoadOp::create(b, extract.getType(),
                               getRegister(extract.getPosition().front()),
                               kRegisterBytes)
              .getResult());
      extract.erase();
    }
  }
  if (!op->use_empty())
    op->replaceAllUsesWith(
        LLVM::LoadOp::create(b, op.getType(), getRegister(0), kRegisterBytes));
}

llvm::Error heddle::sim::instrumentWgmmas(SiteBuilder &b, Region &body,
                                          const HeldLhs &held) {
  SmallVector<Wgmma> ops(body.getOps<Wgmma>());
  size_t firstSite = b.kernel.sites.size();
  SmallVector<Value> sites;
  DenseMap<Operation *, Value> spaces;
  for (Wgmma op : ops) {
    std::optional<Site> site = getSite(op, held.contains(op));
    uint64_t bytes = b.dataLayout.getTypeSize(op.getType());
    if (!site ||
        bytes != cast<LLVM::LLVMStructType>(op.getType()).getBody().size() *
                     kRegisterBytes)
      return refuseUnmodelled(op);
    b.setInsertionPoint(op);
    b.setLoc(op.getLoc());
    sites.push_back(b.addSite(*site));
    spaces[op] = b.allocate(kAccumulatorOffset + bytes);
    b.kernel.hasPartialOrder = true;
  }
  for (auto [index, op] : llvm::enumerate(ops))
    watchResult(b, op, firstSite + index);

  for (auto [op, site] : llvm::zip(ops, sites)) {
    b.setInsertionPoint(op);
    b.setLoc(op.getLoc());
    Value space = spaces[op];
    LLVM::StoreOp::create(b, op.getDescriptorA(), space);
    LLVM::StoreOp::create(b, op.getDescriptorB(),
                          b.advance(space, sizeof(uint64_t)));
    for (auto [index, word] : llvm::enumerate(held.lookup(op)))
      LLVM::StoreOp::create(
          b, word, b.advance(space, kLhsOffset + index * kRegisterBytes));
    if (op.getScaleD() == NVVM::WGMMAScaleOut::one)
      AccumulatorSpace{b, space}.store(op.getInouts(), spaces);
    b.call(symbols::kExecute, nullptr, {site, space});
  }
  for (Wgmma op : ops) {
    Operation *packed = op.getInouts().getDefiningOp();
    op->dropAllReferences();
    while (isa_and_present<LLVM::InsertValueOp>(packed) && packed->use_empty())
      std::exchange(packed, packed->getOperand(0).getDefiningOp())->erase();
  }
  for (Wgmma op : ops) {
    b.setInsertionPoint(op);
    AccumulatorSpace{b, spaces[op]}.replaceResult(op);
    op.erase();
  }
  return llvm::Error::success();
}
