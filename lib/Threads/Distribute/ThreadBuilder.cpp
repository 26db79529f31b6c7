//===- ThreadBuilder.cpp - Building one thread's code ---------------------===//

#include "Threads/Distribute/ThreadBuilder.h"

#include "Layout/SharedLayout.h"
#include "Support/ModuleTarget.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <map>

using namespace mlir;
using namespace heddle;

ThreadBuilder::ThreadBuilder(Location loc, Block *entry, BlockShape block,
                             const Chip &chip)
    : ImplicitLocOpBuilder(loc, loc.getContext()), chip(chip), block(block),
      scopeWarps(block.warps) {
  setInsertionPointToEnd(entry);
  Value id = gpu::ThreadIdOp::create(*this, gpu::Dimension::x,
                                     getIndexAttr(block.getNumThreads()));
  start = arith::IndexCastUIOp::create(*this, getI32Type(), id);
  thread = start->getResult(0);
}

ThreadBuilder::ThreadBuilder(Operation *op, std::array<int64_t, 3> size,
                             const Chip &chip)
    : ImplicitLocOpBuilder(op->getLoc(), op), chip(chip),
      block{chip.lanesPerWarp, llvm::product_of(size) / chip.lanesPerWarp},
      scopeWarps(block.warps) {
  Value id = gpu::ThreadIdOp::create(*this, gpu::Dimension::z);
  for (gpu::Dimension dim : {gpu::Dimension::y, gpu::Dimension::x})
    id = arith::AddIOp::create(
        *this,
        arith::MulIOp::create(*this, id,
                              arith::ConstantIndexOp::create(
                                  *this, size[llvm::to_underlying(dim)])),
        gpu::ThreadIdOp::create(*this, dim));
  start = arith::IndexCastUIOp::create(*this, getI32Type(), id);
  thread = start->getResult(0);
}

Value ThreadBuilder::atStart(function_ref<Value()> build) {
  InsertionGuard guard(*this);
  setInsertionPointAfter(start);
  Value result = build();
  start = &*std::prev(getInsertionPoint());
  return result;
}

Value ThreadBuilder::getConstant(TypedAttr value) {
  Value &constant = constants[value];
  if (!constant) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(start->getBlock());
    constant = arith::ConstantOp::create(*this, value);
  }
  return constant;
}

Value ThreadBuilder::applyToThread(const LinearMap &map, uint32_t flip) {
  auto key = llvm::to_vector_of<int64_t>(map.getBases());
  key.push_back(flip);
  if (Value known = threadValues.lookup(getDenseI64ArrayAttr(key)))
    return known;

  Value unflipped = flip ? applyToThread(map) : Value();
  return threadValues[getDenseI64ArrayAttr(key)] = atStart([&]() -> Value {
           if (flip)
             return createOrFold<arith::XOrIOp>(unflipped, getI32(flip));
           // Bits that move by the same distance share one mask and one shift.
           std::map<int, uint32_t> maskByShift;
           for (auto [from, basis] : llvm::enumerate(map.getBases()))
             for (uint32_t bits = basis; bits; bits &= bits - 1)
               maskByShift[llvm::countr_zero(bits) - static_cast<int>(from)] |=
                   1U << from;
           Value result = getI32(0);
           for (auto [shift, mask] : maskByShift) {
             Value bits = arith::AndIOp::create(*this, thread, getI32(mask));
             bits = shift < 0
                        ? createOrFold<arith::ShRUIOp>(bits, getI32(-shift))
                        : createOrFold<arith::ShLIOp>(bits, getI32(shift));
             result = createOrFold<arith::XOrIOp>(bits, result);
           }
           return result;
         });
}

Value ThreadBuilder::getThreadPosition(const RegisterLayout &layout,
                                       unsigned dim, uint32_t flip) {
  LinearMap threads = layout.getThreads(), along;
  for (uint32_t basis : threads.getBases())
    along.append(Coord::unpack(basis)[dim]);
  return applyToThread(along, flip);
}

Value ThreadBuilder::hasThreadBits(uint32_t bits) {
  return atStart([&] {
    return arith::CmpIOp::create(
        *this, arith::CmpIPredicate::ne,
        arith::AndIOp::create(*this, thread, getI32(bits)), getI32(0));
  });
}

Value ThreadBuilder::isFirstHolder(const RegisterLayout &layout) {
  uint32_t ignored = layout.getThreads().getIgnoredInputs();
  if (!ignored)
    return {};
  Value isLater = hasThreadBits(ignored);
  return atStart([&] {
    return arith::XOrIOp::create(*this, isLater,
                                 getConstant(getBoolAttr(true)));
  });
}

Value ThreadBuilder::addScaled(Value sum, Value count, int64_t scale) {
  if (!scale || isZeroInteger(count))
    return sum;
  return createOrFold<arith::AddIOp>(
      sum, createOrFold<arith::MulIOp>(count, getI32(scale)));
}

Value ThreadBuilder::getSharedMemory() {
  if (sharedMemory)
    return sharedMemory;
  // gpu.dynamic_shared_memory lowers to a static variable. An external global
  // of no size is what becomes `.extern .shared`.
  constexpr StringLiteral kName = "heddle_shared";
  auto type = MemRefType::get(
      0, getI8Type(), AffineMap(),
      gpu::AddressSpaceAttr::get(getContext(), gpu::AddressSpace::Workgroup));
  auto module = start->getParentOfType<gpu::GPUModuleOp>();
  if (!module.lookupSymbol(kName)) {
    auto builder = OpBuilder::atBlockBegin(module.getBody());
    memref::GlobalOp::create(
        builder, getLoc(), kName, StringAttr(), type, Attribute(),
        /*constant=*/false, getI64IntegerAttr(SharedLayout::kPanelAlignment));
  }
  return sharedMemory = atStart(
             [&] { return memref::GetGlobalOp::create(*this, type, kName); });
}

Value ThreadBuilder::getSharedAddress(int64_t offset) {
  if (!sharedAddress) {
    Value bytes = getSharedMemory();
    sharedAddress = atStart([&] {
      return arith::IndexCastUIOp::create(
          *this, getI32Type(),
          memref::ExtractAlignedPointerAsIndexOp::create(*this, bytes));
    });
  }
  return createOrFold<arith::AddIOp>(sharedAddress, getI32(offset));
}

Value ThreadBuilder::toPointer(Value address, unsigned space) {
  return LLVM::IntToPtrOp::create(*this, getType<LLVM::LLVMPointerType>(space),
                                  address);
}

Value ThreadBuilder::both(Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return createOrFold<arith::AndIOp>(a, b);
}

Value ThreadBuilder::when(Value condition, Type type,
                          function_ref<Value()> body) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(*this, type ? TypeRange(type) : TypeRange(),
                                  condition, /*withElseRegion=*/bool(type));
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  Value result = body();
  if (!type)
    return {};
  scf::YieldOp::create(*this, result);
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, getConstant(getZeroAttr(type)));
  return branch.getResult(0);
}

/// The vector that `rows` are all the rows of, in order; null if there is none.
static Value getWhole(ArrayRef<Value> rows, VectorType type) {
  auto first = rows.front().getDefiningOp<vector::ExtractOp>();
  if (!first || first.getSourceVectorType() != type)
    return {};
  for (auto [index, row] : llvm::enumerate(rows)) {
    auto extract = row.getDefiningOp<vector::ExtractOp>();
    if (!extract || extract.getSource() != first.getSource() ||
        extract.getStaticPosition().front() != static_cast<int64_t>(index))
      return {};
  }
  return first.getSource();
}

// Two-dimensional vectors go row by row, since only that lowers directly.
Value ThreadBuilder::pack(Type type, ValueRange scalars) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return scalars.front();
  if (vector.getRank() == 1) {
    auto source = scalars.front().getDefiningOp<vector::ToElementsOp>();
    if (source && llvm::equal(source.getResults(), scalars))
      return source.getSource();
    return vector::FromElementsOp::create(*this, type, scalars);
  }
  int64_t width = vector.getDimSize(1);
  SmallVector<Value> rows;
  for (; !scalars.empty(); scalars = scalars.drop_front(width))
    rows.push_back(pack(VectorType::get(width, vector.getElementType()),
                        scalars.take_front(width)));
  if (Value whole = getWhole(rows, vector))
    return whole;
  Value packed = getConstant(getZeroAttr(type));
  for (auto [index, row] : llvm::enumerate(rows))
    packed = vector::InsertOp::create(*this, row, packed,
                                      static_cast<int64_t>(index));
  return packed;
}

Fragment ThreadBuilder::unpack(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  if (!vector)
    return {value};
  if (vector.getRank() == 1)
    return Fragment(vector::ToElementsOp::create(*this, value).getResults());
  Fragment scalars;
  for (int64_t row : llvm::seq(vector.getDimSize(0)))
    scalars.append(unpack(vector::ExtractOp::create(*this, value, row)));
  return scalars;
}

Type ThreadBuilder::getRunType(Type element, int64_t width) {
  return width == 1 ? element : VectorType::get(width, element);
}

static llvm::Align getRunAlignment(VectorType type) {
  return llvm::Align(type.getNumElements() *
                     getByteWidth(type.getElementType()));
}

Value ThreadBuilder::loadRun(Type type, Value buffer, Value offset) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return memref::LoadOp::create(*this, buffer, offset);
  if (fillsItsBytes(vector.getElementType()))
    return vector::LoadOp::create(*this, vector, buffer, offset,
                                  /*nontemporal=*/false,
                                  getRunAlignment(vector));
  Fragment scalars;
  for (int64_t i : llvm::seq(vector.getNumElements()))
    scalars.push_back(
        loadRun(vector.getElementType(), buffer,
                createOrFold<arith::AddIOp>(offset, getIndex(i))));
  return pack(type, scalars);
}

void ThreadBuilder::storeRun(Value run, Value buffer, Value offset) {
  auto vector = dyn_cast<VectorType>(run.getType());
  if (vector && fillsItsBytes(vector.getElementType())) {
    vector::StoreOp::create(*this, run, buffer, offset, /*nontemporal=*/false,
                            getRunAlignment(vector));
    return;
  }
  for (auto [i, scalar] : llvm::enumerate(unpack(run)))
    memref::StoreOp::create(*this, scalar, buffer,
                            createOrFold<arith::AddIOp>(offset, getIndex(i)));
}

RegisterGroup heddle::getGroup(const RegisterLayout &layout,
                               const LinearMap &elements, Coord origin) {
  RegisterGroup group{origin};
  for (uint32_t element = 0; element < 1U << elements.getNumBits(); ++element)
    group.registers.push_back(
        layout.getRegister(origin + Coord::unpack(elements(element))));
  return group;
}

SmallVector<RegisterGroup> heddle::getGroups(const RegisterLayout &layout,
                                             const LinearMap &elements) {
  SmallVector<RegisterGroup> groups;
  for (int64_t reg : llvm::seq(layout.getNumRegisters())) {
    Coord position = layout.getPosition(reg);
    if (!(position.pack() & elements.getOutputMask()))
      groups.push_back(getGroup(layout, elements, position));
  }
  return groups;
}

LinearMap heddle::getRun(unsigned dim, int64_t width) {
  LinearMap run;
  for (int64_t distance = 1; distance < width; distance *= 2)
    run.append(Coord::along(dim, distance));
  return run;
}

Fragment heddle::gather(const Fragment &fragment, const RegisterGroup &group) {
  return llvm::map_to_vector<0>(group.registers,
                                [&](int64_t reg) { return fragment[reg]; });
}

void heddle::scatter(const Fragment &values, const RegisterGroup &group,
                     Fragment &fragment) {
  for (auto [reg, value] : llvm::zip_equal(group.registers, values))
    fragment[reg] = value;
}

Value ThreadBuilder::withBits(Value value, Type type) {
  Type own = value.getType();
  if (own == type)
    return value;
  auto asInteger = [&](Type scalar) -> Type {
    return getIntegerType(scalar.getIntOrFloatBitWidth());
  };
  if (isa<FloatType>(own))
    return withBits(createOrFold<arith::BitcastOp>(asInteger(own), value),
                    type);
  if (isa<FloatType>(type))
    return createOrFold<arith::BitcastOp>(type,
                                          withBits(value, asInteger(type)));
  if (own.isIndex() || type.isIndex())
    return createOrFold<arith::IndexCastUIOp>(type, value);
  return own.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth()
             ? createOrFold<arith::ExtUIOp>(type, value)
             : createOrFold<arith::TruncIOp>(type, value);
}
