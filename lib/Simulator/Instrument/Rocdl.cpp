//===- Rocdl.cpp - AMD's instructions as sites ----------------------------===//

#include "Simulator/Instrument/Instrument.h"
#include "Simulator/Instrument/SiteBuilder.h"
#include "Simulator/Machine/Cluster.h"
#include "Simulator/Machine/Elements.h"
#include "Simulator/Machine/WaveUnit.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::sim;
using llvm::formatv;
using Kind = Site::Kind;

// Each rewrite returns false for a form that is not modelled.

static std::optional<Element> lookupAmdElement(StringRef name,
                                               const Chip &chip) {
  bool isFnuz = chip.generation == AmdGeneration::Cdna3;
  return llvm::StringSwitch<std::optional<Element>>(name)
      .Cases({"i8", "iu8"}, Element::S8)
      .Case("i32", Element::S32)
      .Case("xf32", Element::TF32)
      .Case("fp8", isFnuz ? Element::E4M3Fnuz : Element::E4M3)
      .Case("bf8", isFnuz ? Element::E5M2Fnuz : Element::E5M2)
      .Default(lookupElement(name));
}

static Site makeProductSite(Operation *op) {
  Site site{Kind::WaveProduct, ("v_" + op->getName().stripDialect()).str()};
  llvm::replace(site.name, '.', '_');
  return site;
}

/// The forms of 16-bit inputs that gfx942 has.
static bool rewriteSparseProduct(SiteBuilder &b, Operation *op, int side) {
  Element input = op->getName().getStringRef().ends_with("bf16") ? Element::BF16
                                                                 : Element::F16;
  std::optional<int64_t> ignoresSet = getConstantIntValue(op->getOperand(4)),
                         set = getConstantIntValue(op->getOperand(5));
  if (!ignoresSet || !set)
    return false;
  Site site = makeProductSite(op);
  site.mma = {side, 512 / side, input, input, Element::F32};
  site.mma.selector = *ignoresSet & 3 ? 0 : static_cast<int>(*set & 3);
  b.replace(op, site, op->getOperands().take_front(4));
  return true;
}

/// The forms with inputs of 8 bits.
static bool rewriteScaledProduct(SiteBuilder &b, Operation *op, int side) {
  std::array<int64_t, 4> fields;
  for (auto [field, operand] : llvm::zip(fields, std::array{3, 4, 5, 7}))
    field = getConstantIntValue(op->getOperand(operand)).value_or(-1);
  if (std::ranges::min(fields) < 0 || std::max(fields[0], fields[1]) > 1)
    return false;
  Site site = makeProductSite(op);
  site.mma = {side, 2048 / side, fields[0] ? Element::E5M2 : Element::E4M3,
              fields[1] ? Element::E5M2 : Element::E4M3, Element::F32};
  site.mma.scaleBytes = {static_cast<int>(fields[2] & 3),
                         static_cast<int>(fields[3] & 3)};
  b.replace(op, site,
            {op->getOperand(0), op->getOperand(1), op->getOperand(2),
             op->getOperand(6), op->getOperand(8)});
  return true;
}

static bool rewriteProduct(SiteBuilder &b, Operation *op) {
  static const llvm::Regex pattern(
      R"(^(mfma|wmma)\.(f32|f64|i32)\.(16x16|32x32)x([0-9]+)\.?([a-z]+[0-9]+)(\.1k|[._]([a-z]+8))?$)");
  SmallVector<StringRef> parts;
  if (!pattern.match(op->getName().stripDialect(), &parts))
    return false;
  std::optional<Element> lhs = lookupAmdElement(parts[5], b.chip);
  std::optional<Element> rhs =
      parts[7].empty() ? lhs : lookupAmdElement(parts[7], b.chip);
  if (!lhs || !rhs || op->getNumOperands() < 3)
    return false;
  auto isSet = [&](StringRef name) {
    auto flag = op->getAttrOfType<BoolAttr>(name);
    return flag && flag.getValue();
  };
  bool hasSigns = parts[5] == "iu8";
  Site site = makeProductSite(op);
  MmaForm &form = site.mma;
  form = {parts[3] == "16x16" ? 16 : 32,
          std::stoi(parts[4].str()),
          hasSigns && !isSet("signA") ? Element::U8 : *lhs,
          hasSigns && !isSet("signB") ? Element::U8 : *rhs,
          *lookupAmdElement(parts[2], b.chip),
          isSet("clamp")};
  form.unit = parts[1] == "mfma" ? MmaForm::Unit::Mfma
              : b.chip.generation == AmdGeneration::Rdna3
                  ? MmaForm::Unit::WmmaOfRdna3
                  : MmaForm::Unit::WmmaOfRdna4;

  // Forms with several blocks have other sizes, and the modifiers move lanes.
  int64_t lanes = b.chip.lanesPerWarp;
  int64_t inputBytes = int64_t{form.m} * form.k * getBytes(form.a) /
                       (form.unit == MmaForm::Unit::WmmaOfRdna3 ? 16 : lanes);
  auto hasBytes = [&](unsigned operand, int64_t bytes) {
    return std::cmp_equal(
        b.dataLayout.getTypeSize(op->getOperand(operand).getType())
            .getFixedValue(),
        bytes);
  };
  if (!hasBytes(0, inputBytes) || !hasBytes(1, inputBytes) ||
      !hasBytes(2, int64_t{form.m} * form.m * getBytes(form.c) / lanes) ||
      !llvm::all_of(op->getOperands().drop_front(3), isZeroInteger))
    return false;
  b.replace(op, site, op->getOperands().take_front(3));
  return true;
}

static bool rewrite(SiteBuilder &b, ROCDL::ds_read_tr16_b64 op) {
  constexpr uint32_t kBytes = 8;
  b.refineShared(kBytes);
  b.replaceWithWords(op,
                     {.kind = Kind::TransposedRead,
                      .name = "ds_read_b64_tr_b16",
                      .bytes = kBytes,
                      .pieceBytes = kBytes},
                     op.getPtr());
  return true;
}

/// `value` comes first, and `other` is what the kind of move takes besides.
static bool rewriteLaneMove(SiteBuilder &b, Operation *op, const Site &site,
                            Value value, Value other = {}) {
  if (!value.getType().isSignlessIntOrFloat() ||
      value.getType().getIntOrFloatBitWidth() > 64)
    return false;
  b.replaceWithWords(op, site, {value, other ? other : value});
  return true;
}

static bool rewrite(SiteBuilder &b, ROCDL::ReadfirstlaneOp op) {
  return rewriteLaneMove(b, op, {Kind::FirstLane, "v_readfirstlane"},
                         op.getSrc());
}

static bool rewrite(SiteBuilder &b, ROCDL::DsBpermuteOp op) {
  return rewriteLaneMove(b, op, {Kind::Permute, "ds_bpermute"}, op.getSrc(),
                         op.getIndex());
}

static bool rewrite(SiteBuilder &b, ROCDL::DsSwizzleOp op) {
  auto pattern =
      static_cast<uint32_t>(getConstantIntValue(op.getOffset()).value_or(-1));
  return isSwizzlePattern(pattern) &&
         rewriteLaneMove(
             b, op,
             {.kind = Kind::Swizzle, .name = "ds_swizzle", .count = pattern},
             op.getSrc());
}

static bool rewrite(SiteBuilder &b, ROCDL::DPPUpdateOp op) {
  Site site{.kind = Kind::Dpp, .name = "v_mov_dpp", .count = op.getDppCtrl()};
  site.dpp = {op.getRowMask(), op.getBankMask(), op.getBoundCtrl()};
  return isDppControl(site.count, b.chip.lanesPerWarp) &&
         rewriteLaneMove(b, op, site, op.getSrc(), op.getOld());
}

/// Adds to `base` the bits of `mask` for the lanes below the thread's own, of
/// the 32 from `first`.
static bool rewriteBitCount(SiteBuilder &b, Operation *op, unsigned first) {
  Value lane = b.toWord(
      b.call(symbols::kReadSpecial, b.getI32Type(),
             {b.getI32(llvm::to_underlying(Special::LaneId)), b.getI32(0)}));
  Value one = b.toWord(b.getI32(1));
  Value below = LLVM::SubOp::create(b, LLVM::ShlOp::create(b, one, lane), one);
  Value half = LLVM::TruncOp::create(
      b, b.getI32Type(),
      LLVM::LShrOp::create(b, below, b.toWord(b.getI32(first))).getResult());
  Value count = LLVM::CtPopOp::create(
      b, LLVM::AndOp::create(b, half, op->getOperand(0)).getResult());
  op->replaceAllUsesWith(LLVM::AddOp::create(b, count, op->getOperand(1)));
  op->erase();
  return true;
}

static bool rewrite(SiteBuilder &b, ROCDL::MakeBufferRsrcOp op) {
  if (!isZeroInteger(op.getStride()))
    return false;
  Value word = b.call(symbols::kMakeBuffer, b.getI64Type(),
                      {b.toWord(op.getBase()), op.getNumRecords()});
  op->replaceAllUsesWith(LLVM::IntToPtrOp::create(b, op.getType(), word));
  op.erase();
  return true;
}

template <typename Op>
static Value getBufferPlace(SiteBuilder &b, Op op, Kind kind, Type type) {
  // The intrinsics promise only a word's alignment.
  Site site{kind, kind == Kind::Load ? "ld" : "st"};
  site.bytes = b.dataLayout.getTypeSize(type);
  site.pieceBytes = std::min(site.bytes, 4U);
  site.isBuffer = true;
  b.kernel.globalGranule = std::min(b.kernel.globalGranule, site.pieceBytes);
  return b.call(
      symbols::kAccessBuffer, b.getPointerType(),
      {b.addSite(site),
       LLVM::AddOp::create(b, b.toWord(op.getRsrc()), b.toWord(op.getOffset())),
       op.getSoffset()});
}

static bool rewrite(SiteBuilder &b, ROCDL::RawPtrBufferLoadOp op) {
  op->replaceAllUsesWith(LLVM::LoadOp::create(
      b, op.getType(), getBufferPlace(b, op, Kind::Load, op.getType()), 1));
  op.erase();
  return true;
}

static bool rewrite(SiteBuilder &b, ROCDL::RawPtrBufferStoreOp op) {
  LLVM::StoreOp::create(
      b, op.getVdata(),
      getBufferPlace(b, op, Kind::Store, op.getVdata().getType()), 1);
  op.erase();
  return true;
}

template <typename Op>
static bool rewriteLdsLoad(SiteBuilder &b, Op op) {
  uint32_t bytes = op.getSize();
  if (bytes != 4 && bytes != 16)
    return false;
  b.refineShared(bytes);
  b.kernel.globalGranule = std::min(b.kernel.globalGranule, 4U);
  auto advance = [&](Value pointer) -> Value {
    return LLVM::AddOp::create(b, b.toWord(pointer),
                               b.toWord(b.getI32(op.getOffset())));
  };
  // The destination is the first lane's.
  Value own = advance(op.getLdsPtr());
  Operation *first = LLVM::FreezeOp::create(b, own);
  bool isBuffer =
      op.getGlobalPtr().getType().getAddressSpace() == kFatBufferSpace;
  Site site{.kind = Kind::AsyncCopy,
            .name = formatv("{0}_load_lds.b{1}", isBuffer ? "buffer" : "global",
                            8 * bytes),
            .bytes = bytes,
            .pieceBytes = bytes};
  b.call(symbols::kLoadToShared, nullptr,
         {b.addSite(site), first->getResult(0), advance(op.getGlobalPtr()),
          b.getI32(isBuffer)});
  op.erase();
  b.setInsertionPoint(first);
  b.replace(first, {Kind::FirstLane}, {own, own});
  return true;
}

static void replaceByWait(SiteBuilder &b, Operation *op,
                          std::optional<uint32_t> loads, bool coversShared) {
  Site site{.kind = Kind::CounterWait,
            .name = "s_waitcnt",
            .count = loads.value_or(INT32_MAX)};
  site.coversShared = coversShared;
  b.replace(op, site);
}

static bool rewrite(SiteBuilder &b, ROCDL::SWaitcntOp op) {
  // A count with all bits set waits for nothing.
  uint32_t bits = op.getBitfield();
  uint32_t loads = b.chip.isCdna() ? (bits & 0xF) | (bits >> 14 & 3) << 4
                                   : bits >> 10 & 0x3F;
  uint32_t shared = b.chip.isCdna() ? bits >> 8 & 0xF : bits >> 4 & 0x3F;
  replaceByWait(b, op, loads, shared == 0);
  return true;
}

static bool rewriteBarrier(SiteBuilder &b, Operation *op, bool coversShared) {
  Site site{Kind::Barrier, "barrier"};
  site.coversShared = coversShared;
  b.replaceWithWords(op, site, {b.getI32(0), b.getI32(0)});
  return true;
}

static bool rewriteOther(SiteBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](ROCDL::BarrierOp) { return rewriteBarrier(b, op, true); })
      .Case([&](ROCDL::SBarrierOp) { return rewriteBarrier(b, op, false); })
      .Case([&](LLVM::InlineAsmOp assembly) {
        // What amdgpu.lds_barrier becomes on gfx908.
        return assembly.getAsmString().ends_with("WATCHES\ns_barrier") &&
               rewriteBarrier(b, op, false);
      })
      .Case([&](ROCDL::BarrierSignalOp) {
        // Only a split barrier whose halves are together.
        if (!isa_and_present<ROCDL::BarrierWaitOp>(op->getNextNode()))
          return false;
        return rewriteBarrier(b, op, false);
      })
      .Case([&](LLVM::FenceOp fence) {
        replaceByWait(b, op, std::nullopt,
                      fence.getOrdering() != LLVM::AtomicOrdering::acquire);
        return true;
      })
      .Case([&](ROCDL::WaitDscntOp wait) {
        replaceByWait(b, op, std::nullopt, wait.getCount() == 0);
        return true;
      })
      .Case([&](ROCDL::MbcntLoOp) { return rewriteBitCount(b, op, 0); })
      .Case([&](ROCDL::MbcntHiOp) { return rewriteBitCount(b, op, 32); })
      // Where there is a loadcnt, nothing loads straight to LDS.
      .Case<ROCDL::SchedBarrier, ROCDL::SchedGroupBarrier, ROCDL::IglpOpt,
            ROCDL::SetPrioOp, ROCDL::BarrierWaitOp, ROCDL::WaitLoadcntOp>(
          [&](auto) {
            op->erase();
            return true;
          })
      .Case<ROCDL::Permlane16SwapOp, ROCDL::Permlane32SwapOp>([&](auto swap) {
        uint32_t lanes = isa<ROCDL::Permlane16SwapOp>(op) ? 16 : 32;
        if (!swap.getSrc().getType().isInteger(32))
          return false;
        b.replaceWithWords(op,
                           {.kind = Kind::SwapRows,
                            .name = formatv("v_permlane{0}_swap", lanes),
                            .count = lanes},
                           {swap.getOld(), swap.getSrc()});
        return true;
      })
      .Case<ROCDL::smfmac_f32_16x16x32_f16, ROCDL::smfmac_f32_16x16x32_bf16>(
          [&](auto) { return rewriteSparseProduct(b, op, 16); })
      .Case<ROCDL::smfmac_f32_32x32x16_f16, ROCDL::smfmac_f32_32x32x16_bf16>(
          [&](auto) { return rewriteSparseProduct(b, op, 32); })
      .Case([&](ROCDL::mfma_scale_f32_16x16x128_f8f6f4) {
        return rewriteScaledProduct(b, op, 16);
      })
      .Case([&](ROCDL::mfma_scale_f32_32x32x64_f8f6f4) {
        return rewriteScaledProduct(b, op, 32);
      })
      .Default([&](Operation *) { return rewriteProduct(b, op); });
}

llvm::Error sim::instrumentRocdl(SiteBuilder &b, Operation *op) {
  bool isDone =
      TypeSwitch<Operation *, bool>(op)
          .Case<ROCDL::ds_read_tr16_b64, ROCDL::ReadfirstlaneOp,
                ROCDL::DsBpermuteOp, ROCDL::DsSwizzleOp, ROCDL::DPPUpdateOp,
                ROCDL::MakeBufferRsrcOp, ROCDL::RawPtrBufferLoadOp,
                ROCDL::RawPtrBufferStoreOp, ROCDL::SWaitcntOp>(
              [&](auto typed) { return rewrite(b, typed); })
          .Case<ROCDL::LoadToLDSOp, ROCDL::GlobalLoadLDSOp>(
              [&](auto typed) { return rewriteLdsLoad(b, typed); })
          .Default([&](Operation *) { return rewriteOther(b, op); });
  return isDone ? llvm::Error::success() : refuseUnmodelled(op);
}
