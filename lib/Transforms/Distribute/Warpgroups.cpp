//===- Warpgroups.cpp - A thread's part of a wgmma ------------------------===//

#include "Transforms/Distribute/Warpgroups.h"

#include "Support/ModuleTarget.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace heddle;

/// A descriptor counts addresses in these bytes, and keeps 14 bits of that.
static constexpr int64_t kUnitBytes = 16, kStartMask = (1 << 14) - 1;

/// Packs halves in pairs; the other accumulators fill a register each.
static Fragment toRegisters(ThreadBuilder &b, ArrayRef<Value> scalars) {
  if (!scalars.front().getType().isF16())
    return Fragment(scalars);
  Fragment words;
  for (; !scalars.empty(); scalars = scalars.drop_front(2))
    words.push_back(LLVM::BitcastOp::create(
        b, b.getI32Type(),
        b.pack(VectorType::get(2, b.getF16Type()), scalars.take_front(2))));
  return words;
}

static Fragment fromRegisters(ThreadBuilder &b, Fragment words, Type element) {
  if (!element.isF16())
    return words;
  Fragment scalars;
  for (Value word : words)
    scalars.append(b.unpack(
        LLVM::BitcastOp::create(b, VectorType::get(2, element), word)));
  return scalars;
}

/// LLVM does not know that fences and waits concern these registers, and would
/// move their uses across; it does keep assembly in order.
static Fragment pin(ThreadBuilder &b, Fragment words) {
  for (Value &word : words)
    word = LLVM::InlineAsmOp::create(b, word.getType(), word, "",
                                     word.getType().isF32() ? "=f,0" : "=r,0",
                                     /*has_side_effects=*/true,
                                     /*is_align_stack=*/false,
                                     LLVM::TailCallKind::None, nullptr, nullptr)
               .getRes();
  return words;
}

Fragment heddle::emitWgmmaWait(ThreadBuilder &b, const Fragment &acc) {
  NVVM::WgmmaWaitGroupSyncOp::create(b, 0);
  return fromRegisters(b, pin(b, toRegisters(b, acc)), acc.front().getType());
}

namespace {
/// The descriptors of one operand, for the thread's own warpgroup.
class Descriptors {
public:
  Descriptors(ThreadBuilder &b, tile::WgmmaOp op, unsigned operand,
              WgmmaSource source);

  /// `origin` is in the operand, relative to the warpgroup's part.
  Value get(Coord origin);
  NVVM::MMALayout getMajor() const {
    return layout.minorDim ? NVVM::MMALayout::row : NVVM::MMALayout::col;
  }

private:
  int64_t getUnits(Coord origin) const {
    return layout.getOffset(origin) * elementBytes / kUnitBytes;
  }

  ThreadBuilder &b;
  SharedLayout layout;
  int64_t elementBytes;
  /// Only the low half changes, and no carry leaves its address field.
  Value low, high;
};
} // namespace

Descriptors::Descriptors(ThreadBuilder &b, tile::WgmmaOp op, unsigned operand,
                         WgmmaSource source)
    : b(b) {
  tile::RingOp ring = tile::getRingOp(operand ? op.getRhs() : op.getLhs());
  layout = ring.getLayout();
  elementBytes = getByteWidth(ring.getType().getElementType());
  uint64_t bits = layout.getMatrixDescriptor(1 - operand, elementBytes);
  high = b.getConstant(
      b.getI64IntegerAttr(static_cast<int64_t>(bits >> 32 << 32)));

  // Warpgroups are numbered along the rows of their grid.
  Coord grid = tile::toCoord(op.getGroupGrid()), step;
  step[operand] = getCore(tile::getShape(op))[operand] / grid[operand];
  Value warp = b.getWarp(), address = b.getSharedAddress(0);
  Value first = b.atStart([&] {
    int64_t warpsPerStep = Chip::kWarpsPerWarpgroup * (operand ? 1 : grid.col);
    Value place = b.createOrFold<arith::RemUIOp>(
        b.createOrFold<arith::DivUIOp>(warp, b.getI32(warpsPerStep)),
        b.getI32(grid[operand]));
    Value start = arith::AndIOp::create(
        b, arith::DivUIOp::create(b, address, b.getI32(kUnitBytes)),
        b.getI32(kStartMask));
    return b.addScaled(
        arith::AddIOp::create(
            b, start,
            b.getI32(static_cast<uint32_t>(bits) + source.offset / kUnitBytes)),
        place, getUnits(step));
  });
  low = b.addScaled(first, source.slot, ring.getSlotBytes() / kUnitBytes);
}

Value Descriptors::get(Coord origin) {
  Value moved = b.createOrFold<arith::AddIOp>(low, b.getI32(getUnits(origin)));
  return arith::OrIOp::create(
      b, arith::ExtUIOp::create(b, b.getI64Type(), moved), high);
}

static NVVM::WGMMATypes getPtxType(Scalar scalar) {
  return *NVVM::symbolizeWGMMATypes(getName(scalar));
}

/// The registers of each instruction, in the order that it takes them.
static SmallVector<RegisterGroup>
getInstructionGroups(tile::WgmmaOp op, const RegisterLayout &layout) {
  int64_t width = op.getInstructionShape().col;
  SmallVector<RegisterGroup> groups;
  std::map<std::pair<int64_t, int64_t>, RegisterGroup> narrowest;
  for (const RegisterGroup &group :
       getGroups(layout, op.getTableRow().acc.registers))
    narrowest[{group.origin.row, group.origin.col}] = group;
  for (const RegisterGroup &group : llvm::make_second_range(narrowest)) {
    if (group.origin.col % width == 0)
      groups.push_back({group.origin});
    groups.back().registers.append(group.registers);
  }
  return groups;
}

Fragment heddle::emitWgmma(ThreadBuilder &b, tile::WgmmaOp op,
                           std::array<WgmmaSource, 2> sources,
                           const Fragment &acc, const RegisterLayout &layout) {
  const MatrixInstruction &row = op.getTableRow();
  Descriptors lhs(b, op, 0, sources[0]), rhs(b, op, 1, sources[1]);
  SmallVector<RegisterGroup> groups = getInstructionGroups(op, layout);
  auto sums = llvm::map_to_vector(groups, [&](const RegisterGroup &group) {
    Fragment words = toRegisters(b, gather(acc, group));
    if (!op.getInFlight())
      words = pin(b, words);
    Value packed = LLVM::PoisonOp::create(
        b, LLVM::LLVMStructType::getLiteral(
               b.getContext(), llvm::to_vector(ValueRange(words).getTypes())));
    for (auto [index, word] : llvm::enumerate(words))
      packed = LLVM::InsertValueOp::create(
          b, packed, word, ArrayRef{static_cast<int64_t>(index)});
    return packed;
  });

  auto shape = b.getAttr<NVVM::MMAShapeAttr>(
      row.getM(), op.getInstructionShape().col, row.getK());
  NVVM::WgmmaFenceAlignedOp::create(b);
  for (int64_t k = 0; k < op.getLhs().getType().getDimSize(2); k += row.getK())
    for (auto [group, sum] : llvm::zip(groups, sums))
      sum = NVVM::WgmmaMmaAsyncOp::create(
          b, sum.getType(), sum, lhs.get({group.origin.row, k}),
          rhs.get({k, group.origin.col}), shape, getPtxType(row.lhsType),
          getPtxType(row.rhsType), getPtxType(row.accType),
          NVVM::WGMMAScaleOut::one, NVVM::WGMMAScaleIn::one,
          NVVM::WGMMAScaleIn::one, lhs.getMajor(), rhs.getMajor(),
          /*satfinite=*/nullptr);
  NVVM::WgmmaGroupSyncAlignedOp::create(b);
  NVVM::WgmmaWaitGroupSyncOp::create(b, op.getInFlight());

  Fragment result(acc.size());
  for (auto [group, sum] : llvm::zip(groups, sums)) {
    Fragment words;
    for (int64_t index : llvm::seq(
             std::ssize(cast<LLVM::LLVMStructType>(sum.getType()).getBody())))
      words.push_back(LLVM::ExtractValueOp::create(b, sum, index));
    scatter(fromRegisters(b, op.getInFlight() ? words : pin(b, words),
                          acc.front().getType()),
            group, result);
  }
  return result;
}
