//===- Nvvm.cpp - NVIDIA's instructions as sites --------------------------===//

#include "Simulator/Instrument/Instrument.h"
#include "Simulator/Instrument/SiteBuilder.h"
#include "Simulator/Machine/MatrixUnit.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace heddle::sim;
using llvm::formatv;
using Kind = Site::Kind;

static constexpr uint32_t kRowBytes = 16, kMbarrierBytes = 8;

std::optional<Element> heddle::sim::lookupElement(StringRef name) {
  return llvm::StringSwitch<std::optional<Element>>(name)
      .Case("f16", Element::F16)
      .Case("bf16", Element::BF16)
      .Case("tf32", Element::TF32)
      .Case("f32", Element::F32)
      .Case("f64", Element::F64)
      .Case("s8", Element::S8)
      .Case("u8", Element::U8)
      .Case("s32", Element::S32)
      .Case("s4", Element::S4)
      .Case("u4", Element::U4)
      .Case("e4m3", Element::E4M3)
      .Case("e5m2", Element::E5M2)
      .Default(std::nullopt);
}

static Site makeSite(Kind kind, const Twine &name, uint32_t count = 0,
                     uint32_t bytes = 0) {
  return {.kind = kind,
          .name = name.str(),
          .bytes = bytes,
          .pieceBytes = bytes,
          .count = count};
}

// Each of these returns false for a form that is not modelled.

static bool rewrite(SiteBuilder &b, NVVM::CpAsyncOp op) {
  b.refineShared(op.getSize());
  b.kernel.globalGranule = std::min(b.kernel.globalGranule, op.getSize());
  Value site =
      b.addSite(makeSite(Kind::AsyncCopy,
                         formatv("cp.async.{0}.{1}",
                                 stringifyEnum(op.getModifier()), op.getSize()),
                         0, op.getSize()));
  b.call(symbols::kCopyAsync, nullptr,
         {site, b.toWord(op.getDst()), b.toWord(op.getSrc()),
          op.getCpSize() ? op.getCpSize() : b.getI32(op.getSize())});
  op.erase();
  return true;
}

template <typename Op>
static bool rewriteMatrixCopy(SiteBuilder &b, Op op, Kind kind,
                              uint32_t matrices) {
  if (op.getEltType() != NVVM::LdStMatrixEltType::B16)
    return false;
  bool isTransposed = op.getLayout() == NVVM::MMALayout::col;
  Site site = makeSite(kind,
                       formatv("{0}.x{1}{2}", op->getName().stripDialect(),
                               matrices, isTransposed ? ".trans" : ""),
                       matrices, kRowBytes);
  site.isTransposed = isTransposed;
  SmallVector<Value> operands(op->getOperands());
  operands.front() = b.toWord(op.getPtr());
  b.replace(op, site, operands);
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::LdMatrixOp op) {
  return rewriteMatrixCopy(b, op, Kind::LoadMatrix, op.getNum());
}

static bool rewrite(SiteBuilder &b, NVVM::StMatrixOp op) {
  return rewriteMatrixCopy(b, op, Kind::StoreMatrix, op.getSources().size());
}

static bool rewrite(SiteBuilder &b, NVVM::MmaOp op) {
  auto getElement = [](std::optional<NVVM::MMATypes> type) {
    return lookupElement(type ? stringifyEnum(*type) : "");
  };
  std::optional<Element> lhs = getElement(op.getMultiplicandAPtxType());
  std::optional<Element> rhs = getElement(op.getMultiplicandBPtxType());
  std::optional<Element> acc = getElement(op.accumPtxType());
  if (!lhs || !rhs || !acc || op.accumPtxType() != op.resultPtxType())
    return false;
  Site site{Kind::Mma};
  site.mma = {op.getShape().getM(),
              op.getShape().getK(),
              *lhs,
              *rhs,
              *acc,
              op.getIntOverflowBehavior() == NVVM::MMAIntOverflow::satfinite};
  if (!isModelled(site.mma) || op.getLayoutA() != NVVM::MMALayout::row ||
      op.getLayoutB() != NVVM::MMALayout::col)
    return false;
  site.name = formatv("mma.sync.m{0}n8k{1}.{2}.{3}", site.mma.m, site.mma.k,
                      stringifyEnum(op.accumPtxType()),
                      stringifyEnum(*op.getMultiplicandAPtxType()));
  b.replace(op, site, op.getOperands());
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::MmaSpOp op) {
  APInt selector;
  auto input = lookupElement(op.getMultiplicandAPtxType()
                                 ? stringifyEnum(*op.getMultiplicandAPtxType())
                                 : "");
  auto acc = lookupElement(stringifyEnum(op.accumPtxType()));
  if (!input || !acc || op.accumPtxType() != op.resultPtxType() ||
      !matchPattern(op.getSparsitySelector(), m_ConstantInt(&selector)))
    return false;
  Site site{Kind::Mma};
  site.mma = {op.getShape().getM(), op.getShape().getK(), *input, *input, *acc};
  site.mma.selector = static_cast<int>(selector.getLimitedValue(4));
  if (!isModelled(site.mma))
    return false;
  site.name = formatv("mma.sp.sync.m16n8k{0}.{1}.{2}", site.mma.k,
                      stringifyEnum(op.accumPtxType()),
                      stringifyEnum(*op.getMultiplicandAPtxType()));
  b.replace(op, site, op.getOperands().drop_back());
  return true;
}

/// A card's answer may be one unit off in the last place; this one is exact.
static bool rewrite(SiteBuilder &b, NVVM::RcpApproxFtzF32Op op) {
  auto get = [&](float number) {
    return LLVM::ConstantOp::create(b, b.getF32Type(),
                                    b.getF32FloatAttr(number));
  };
  auto flush = [&](Value x) -> Value {
    Value isTiny = LLVM::FCmpOp::create(b, LLVM::FCmpPredicate::olt,
                                        LLVM::FAbsOp::create(b, x),
                                        get(std::numeric_limits<float>::min()));
    return LLVM::SelectOp::create(b, isTiny,
                                  LLVM::CopySignOp::create(b, get(0), x), x);
  };
  op.replaceAllUsesWith(
      flush(LLVM::FDivOp::create(b, get(1), flush(op.getArg()))));
  op.erase();
  return true;
}

static bool rewriteBarrier(SiteBuilder &b, Operation *op, Kind kind, Value id,
                           Value threads) {
  b.kernel.hasPartialOrder |= bool(threads);
  b.replaceWithWords(
      op, makeSite(kind, kind == Kind::Barrier ? "barrier" : "barrier.arrive"),
      {id ? id : b.getI32(0), threads ? threads : b.getI32(0)});
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::Barrier0Op op) {
  return rewriteBarrier(b, op, Kind::Barrier, {}, {});
}

static bool rewrite(SiteBuilder &b, NVVM::BarrierOp op) {
  return !op.getReductionOp() &&
         rewriteBarrier(b, op, Kind::Barrier, op.getBarrierId(),
                        op.getNumberOfThreads());
}

static bool rewrite(SiteBuilder &b, NVVM::BarrierArriveOp op) {
  return rewriteBarrier(b, op, Kind::BarrierArrive, op.getBarrierId(),
                        op.getNumberOfThreads());
}

static bool rewrite(SiteBuilder &b, NVVM::MBarrierInitOp op) {
  b.kernel.hasPartialOrder = true;
  b.refineShared(kMbarrierBytes);
  b.replaceWithWords(
      op, makeSite(Kind::MbarrierInit, "mbarrier.init", 0, kMbarrierBytes),
      {op.getAddr(), op.getCount()}, op.getPredicate());
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::MBarrierInvalOp op) {
  b.replaceWithWords(
      op,
      makeSite(Kind::MbarrierInvalidate, "mbarrier.inval", 0, kMbarrierBytes),
      op.getAddr());
  return true;
}

static bool rewriteArrival(SiteBuilder &b, Operation *op, Value count,
                           Value bytes, Value predicate = {}) {
  b.replaceWithWords(
      op, makeSite(Kind::MbarrierArrive, op->getName().stripDialect()),
      {op->getOperand(0), count, bytes}, predicate);
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::MBarrierArriveOp op) {
  return !op.getRelaxed() &&
         rewriteArrival(b, op, op.getCount() ? op.getCount() : b.getI32(1),
                        b.getI32(0));
}

static bool rewrite(SiteBuilder &b, NVVM::MBarrierArriveExpectTxOp op) {
  return !op.getRelaxed() &&
         rewriteArrival(b, op, b.getI32(1), op.getTxcount(), op.getPredicate());
}

static bool rewrite(SiteBuilder &b, NVVM::MBarrierExpectTxOp op) {
  return rewriteArrival(b, op, b.getI32(0), op.getTxcount());
}

/// A try_wait may block for as long as it likes, so here it never gives up.
static bool rewriteWait(SiteBuilder &b, Operation *op) {
  b.replaceWithWords(op, makeSite(Kind::MbarrierWait, "mbarrier.try_wait"),
                     op->getOperands().take_front(2));
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::MBarrierTryWaitParityOp op) {
  return rewriteWait(b, op);
}

// An arrival's token is its phase, whose low bit is the parity to wait on.
static bool rewrite(SiteBuilder &b, NVVM::MBarrierTryWaitOp op) {
  return !op.getRelaxed() && rewriteWait(b, op);
}

static bool rewrite(SiteBuilder &b, NVVM::MBarrierTestWaitOp op) {
  if (op.getRelaxed())
    return false;
  b.replaceWithWords(op, makeSite(Kind::MbarrierTest, "mbarrier.test_wait"),
                     op->getOperands());
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::MBarrierArriveNocompleteOp op) {
  return rewriteArrival(b, op, op.getCount(), b.getI32(0));
}

static bool rewrite(SiteBuilder &b, NVVM::MapaOp op) {
  Value tag = LLVM::ShlOp::create(
      b, b.toWord(LLVM::AddOp::create(b, op.getB(), b.getI32(1))),
      b.toWord(b.getI32(SharedVariable::kRankShift)));
  op.replaceAllUsesWith(
      LLVM::IntToPtrOp::create(
          b, op.getType(),
          LLVM::OrOp::create(b, b.toWord(op.getA()), tag).getResult())
          .getResult());
  op.erase();
  return true;
}

static bool rewrite(SiteBuilder &b, NVVM::FenceProxyOp op) {
  bool coversShared = op.getKind() == NVVM::ProxyKind::async ||
                      op.getKind() == NVVM::ProxyKind::async_shared;
  b.replace(op, coversShared ? makeSite(Kind::ProxyFence, "fence.proxy.async")
                             : makeSite(Kind::Hint, "fence.proxy"));
  return true;
}

static bool rewrite(SiteBuilder &b,
                    NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp op) {
  if (op.getMode() != NVVM::TMALoadMode::TILE || op.getGroup() ||
      !op.getIm2colOffsets().empty())
    return false;
  Value mask = op.getMulticastMask();
  Site site =
      makeSite(Kind::TensorLoad,
               formatv("cp.async.bulk.tensor.{0}d.load{1}",
                       op.getCoordinates().size(), mask ? ".multicast" : ""),
               op.getCoordinates().size(), kRowBytes);
  site.isMulticast = bool(mask);
  SmallVector<Value> operands = {op.getTmaDescriptor(), op.getDstMem(),
                                 op.getMbar(), mask ? mask : b.getI32(0)};
  llvm::append_range(operands, op.getCoordinates());
  b.replaceWithWords(op, site, operands, op.getPredicate());
  return true;
}

static bool rewrite(SiteBuilder &b,
                    NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp op) {
  if (op.getMode() != NVVM::TMAStoreMode::TILE)
    return false;
  size_t rank = op.getCoordinates().size();
  SmallVector<Value> operands = {op.getTmaDescriptor(), op.getSrcMem()};
  llvm::append_range(operands, op.getCoordinates());
  b.kernel.hasPartialOrder = true;
  b.replaceWithWords(op,
                     makeSite(Kind::TensorStore,
                              formatv("cp.async.bulk.tensor.{0}d.store", rank),
                              rank, kRowBytes),
                     operands, op.getPredicate());
  return true;
}

/// The site of an instruction whose operands, if any, change nothing.
static std::optional<Site> getPlainSite(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Site>>(op)
      .Case([](NVVM::CpAsyncCommitGroupOp) {
        return makeSite(Kind::AsyncCommit, "cp.async.commit_group");
      })
      .Case([](NVVM::CpAsyncWaitGroupOp wait) {
        return makeSite(Kind::AsyncWait, "cp.async.wait_group", wait.getN());
      })
      .Case([](NVVM::CpAsyncBulkCommitGroupOp) {
        return makeSite(Kind::BulkCommit, "cp.async.bulk.commit_group");
      })
      .Case([](NVVM::CpAsyncBulkWaitGroupOp wait) {
        Site site = makeSite(Kind::BulkWait, "cp.async.bulk.wait_group",
                             wait.getGroup());
        site.awaitsReadsOnly = bool(wait.getReadAttr());
        return site;
      })
      .Case([](NVVM::WgmmaFenceAlignedOp) {
        return makeSite(Kind::WgmmaFence, "wgmma.fence");
      })
      .Case([](NVVM::WgmmaGroupSyncAlignedOp) {
        return makeSite(Kind::WgmmaCommit, "wgmma.commit_group");
      })
      .Case([](NVVM::WgmmaWaitGroupSyncOp wait) {
        return makeSite(Kind::WgmmaWait, "wgmma.wait_group", wait.getGroup());
      })
      .Case<NVVM::ClusterArriveOp, NVVM::ClusterArriveRelaxedOp>([](auto) {
        return makeSite(Kind::ClusterArrive, "barrier.cluster.arrive");
      })
      .Case([](NVVM::ClusterWaitOp) {
        return makeSite(Kind::ClusterWait, "barrier.cluster.wait");
      })
      .Case([](NVVM::SetMaxRegisterOp set) {
        return set.getAction() == NVVM::SetMaxRegisterAction::increase
                   ? makeSite(Kind::RaiseRegisters, "setmaxnreg.inc",
                              set.getRegCount())
                   : makeSite(Kind::LowerRegisters, "setmaxnreg.dec",
                              set.getRegCount());
      })
      .Case([](NVVM::FenceMbarrierInitOp) {
        return makeSite(Kind::Hint, "fence.mbarrier_init");
      })
      .Case<NVVM::FenceProxyAcquireOp, NVVM::FenceProxyReleaseOp>(
          [](auto) { return makeSite(Kind::Hint, "fence.proxy.tensormap"); })
      .Case([](NVVM::MembarOp) { return makeSite(Kind::Hint, "membar"); })
      .Case([](NVVM::PrefetchOp prefetch) {
        return makeSite(Kind::Hint, prefetch.getTensormap()
                                        ? "prefetch.tensormap"
                                        : "prefetch");
      })
      .Default([](Operation *) { return std::nullopt; });
}

llvm::Error heddle::sim::instrumentNvvm(SiteBuilder &b, Operation *op) {
  if (std::optional<Site> site = getPlainSite(op)) {
    b.kernel.hasPartialOrder |= site->kind == Kind::ClusterWait;
    b.replace(op, *site);
    return llvm::Error::success();
  }
  bool isDone =
      TypeSwitch<Operation *, bool>(op)
          .Case<NVVM::CpAsyncOp, NVVM::LdMatrixOp, NVVM::StMatrixOp,
                NVVM::MmaOp, NVVM::MmaSpOp, NVVM::RcpApproxFtzF32Op,
                NVVM::MBarrierTestWaitOp, NVVM::MBarrierArriveNocompleteOp,
                NVVM::Barrier0Op, NVVM::BarrierOp, NVVM::BarrierArriveOp,
                NVVM::MBarrierInitOp, NVVM::MBarrierInvalOp,
                NVVM::MBarrierArriveOp, NVVM::MBarrierArriveExpectTxOp,
                NVVM::MBarrierExpectTxOp, NVVM::MBarrierTryWaitParityOp,
                NVVM::MBarrierTryWaitOp, NVVM::MapaOp, NVVM::FenceProxyOp,
                NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp,
                NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp>(
              [&](auto typed) { return rewrite(b, typed); })
          .Default([&](Operation *) { return instrumentWarpOp(b, op); });
  return isDone ? llvm::Error::success() : refuseUnmodelled(op);
}
