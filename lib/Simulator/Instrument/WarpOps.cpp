//===- WarpOps.cpp - NVVM's shuffles, votes and WMMA ----------------------===//

#include "Simulator/Instrument/SiteBuilder.h"
#include "Simulator/Machine/Elements.h"
#include "Simulator/Machine/MatrixUnit.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle::sim;
using llvm::formatv;
using Kind = Site::Kind;

/// `mask` is null for the whole warp.
static bool replaceMasked(SiteBuilder &b, Operation *op, const Site &site,
                          Value mask, SmallVector<Value> operands = {}) {
  operands.resize(3, b.getI32(0));
  operands.push_back(mask ? mask : b.getI32(UINT32_MAX));
  b.replaceWithWords(op, site, operands);
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::ShflOp op) {
  using enum Site::ShuffleMode;
  Site site{Kind::Shuffle, ("shfl." + stringifyEnum(op.getKind())).str()};
  site.shuffle = op.getKind() == NVVM::ShflKind::idx    ? Index
                 : op.getKind() == NVVM::ShflKind::up   ? Up
                 : op.getKind() == NVVM::ShflKind::down ? Down
                                                        : Butterfly;
  return replaceMasked(b, op, site, op.getThreadMask(),
                       op.getOperands().drop_front());
}

static bool rewrite(SiteBuilder &b, NVVM::ElectSyncOp op) {
  return replaceMasked(b, op, {Kind::Elect, "elect"}, op.getMembermask());
}

static bool rewrite(SiteBuilder &b, NVVM::SyncWarpOp op) {
  b.kernel.hasPartialOrder = true;
  return replaceMasked(b, op, {Kind::WarpBarrier, "bar.warp.sync"},
                       op.getMask());
}

/// Every kind of vote follows from the ballots for and against.
static bool rewrite(SiteBuilder &b, NVVM::VoteSyncOp op) {
  using enum NVVM::VoteSyncKind;
  Value against = LLVM::XOrOp::create(
      b, op.getPred(), LLVM::ConstantOp::create(b, b.getBoolAttr(true)));
  SmallVector<NVVM::VoteSyncOp> ballots;
  auto count = [&](Value predicate) -> Value {
    return ballots.emplace_back(NVVM::VoteSyncOp::create(
        b, b.getI32Type(), op.getMask(), predicate, ballot));
  };
  auto test = [&](LLVM::ICmpPredicate predicate, Value lanes) -> Value {
    return LLVM::ICmpOp::create(b, predicate, lanes, b.getI32(0));
  };
  Value result = count(op.getKind() == all ? against : op.getPred());
  if (op.getKind() != ballot)
    result = test(op.getKind() == any ? LLVM::ICmpPredicate::ne
                                      : LLVM::ICmpPredicate::eq,
                  result);
  if (op.getKind() == uni)
    result = LLVM::OrOp::create(b, result,
                                test(LLVM::ICmpPredicate::eq, count(against)));
  op.replaceAllUsesWith(result);
  op.erase();
  for (NVVM::VoteSyncOp own : ballots) {
    b.setInsertionPoint(own);
    replaceMasked(b, own, {Kind::Vote, "vote"}, own.getMask(), {own.getPred()});
  }
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::ReduxOp op) {
  static constexpr std::array<StringRef, 8> kNames = {
      "add", "and", "or", "xor", "min", "max", "umin", "umax"};
  const StringRef *name = llvm::find(kNames, stringifyEnum(op.getKind()));
  if (name == kNames.end())
    return false;
  Site site{Kind::Reduce, ("redux." + *name).str()};
  site.reduction = static_cast<Site::Reduction>(name - kNames.begin());
  return replaceMasked(b, op, site, op.getMaskAndClamp(), {op.getVal()});
}

template <typename Op>
static bool rewriteFragmentCopy(SiteBuilder &b, Op op, Kind kind,
                                NVVM::MMAFrag operand, ValueRange data) {
  constexpr uint32_t kPieceBytes = 16;
  std::optional<Element> type = lookupElement(stringifyEnum(op.getEltype()));
  if (!type)
    return false;
  uint32_t rows = operand == NVVM::MMAFrag::b ? op.getK() : op.getM();
  uint32_t columns = operand == NVVM::MMAFrag::a ? op.getK() : op.getN();
  Site site{kind, op->getName().stripDialect().str()};
  site.count =
      countFragmentElements(*type, rows * columns, operand != NVVM::MMAFrag::c);
  site.isTransposed = op.getLayout() == NVVM::MMALayout::col;
  if (site.isTransposed)
    std::swap(rows, columns);
  site.fragment = {rows, columns, static_cast<uint32_t>(getBytes(*type))};
  site.bytes = site.pieceBytes =
      std::min(kPieceBytes, columns * site.fragment.elementBytes);
  b.refineShared(site.bytes);
  b.kernel.globalGranule = std::min(b.kernel.globalGranule, site.bytes);
  SmallVector<Value> operands = {b.toWord(op.getPtr()),
                                 b.toWord(op.getStride())};
  llvm::append_range(operands, data);
  b.replace(op, site, operands);
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::WMMALoadOp op) {
  return rewriteFragmentCopy(b, op, Kind::FragmentLoad, op.getFrag(), {});
}

static bool rewrite(SiteBuilder &b, NVVM::WMMAStoreOp op) {
  return rewriteFragmentCopy(b, op, Kind::FragmentStore, NVVM::MMAFrag::c,
                             op.getArgs());
}

static bool rewrite(SiteBuilder &b, NVVM::WMMAMmaOp op) {
  // The op calls the accumulator's type B's.
  std::optional<Element> input = lookupElement(stringifyEnum(op.getEltypeA()));
  std::optional<Element> acc = lookupElement(stringifyEnum(op.getEltypeB()));
  if (!input || !acc)
    return false;
  Site site{Kind::FragmentMma,
            formatv("wmma.mma.m{0}n{1}k{2}.{3}.{4}", op.getM(), op.getN(),
                    op.getK(), stringifyEnum(op.getEltypeB()),
                    stringifyEnum(op.getEltypeA()))};
  site.mma = {static_cast<int>(op.getM()), static_cast<int>(op.getK()), *input,
              *input, *acc};
  site.mma.n = static_cast<int>(op.getN());
  b.replace(op, site, op.getArgs());
  return true;
}

bool heddle::sim::instrumentWarpOp(SiteBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<NVVM::ShflOp, NVVM::ElectSyncOp, NVVM::SyncWarpOp, NVVM::VoteSyncOp,
            NVVM::ReduxOp, NVVM::WMMALoadOp, NVVM::WMMAStoreOp,
            NVVM::WMMAMmaOp>([&](auto typed) { return rewrite(b, typed); })
      .Default([](Operation *) { return false; });
}
