//===- Pictures.cpp - The data that a report draws ------------------------===//

#include "interpreter/Explain/Pictures.h"

#include "Support/ModuleTarget.h"
#include "Support/TextFile.h"
#include "Tile/Analysis/LayoutAssignment.h"

#include "Support/Evaluate.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace heddle;
namespace json = llvm::json;

static json::Array toJson(Coord position) {
  return json::Array{position.row, position.col};
}

/// Runs the kernel's own index arithmetic, so that the order is the real one.
static json::Value drawTiles(tile::KernelOp kernel) {
  constexpr int64_t kMaxBlocks = 4096;
  tile::StoreOp store;
  kernel.walk([&](tile::StoreOp op) { store = op; });
  auto grid = getConstantIntValues(getAsOpFoldResult(kernel.getGrid()));
  if (!store || !grid || !store.getMemref().getType().hasStaticShape())
    return nullptr;

  json::Array blocks;
  int64_t total = llvm::product_of(*grid);
  for (int64_t block = 0; block < std::min(total, kMaxBlocks); ++block) {
    DenseMap<Value, Attribute> known;
    int64_t rest = block;
    // The blocks of a cluster start together.
    for (size_t dim : llvm::reverse(llvm::seq(grid->size()))) {
      known[kernel.getBody()->getArgument(dim)] =
          Builder(kernel).getIndexAttr(rest % (*grid)[dim]);
      rest /= (*grid)[dim];
    }
    Coord origin;
    for (auto [side, dim] : llvm::enumerate(store.getDims())) {
      if (dim < 0)
        continue;
      auto index = dyn_cast_if_present<IntegerAttr>(
          evaluate(store.getIndices()[dim], known));
      if (!index)
        return nullptr;
      origin[side] = index.getInt();
    }
    blocks.push_back(toJson(origin));
  }

  json::Array problem, shape = toJson(tile::getShape(store.getValue()));
  for (int64_t dim : store.getDims())
    problem.push_back(dim < 0 ? 1
                              : store.getMemref().getType().getDimSize(dim));
  // A peeled loop's last part ends where K does.
  std::optional<int64_t> depth, step;
  for (auto loop : kernel.getOps<scf::ForOp>()) {
    depth = getConstantIntValue(loop.getUpperBound());
    step = getConstantIntValue(loop.getStep());
  }
  problem.push_back(step ? depth : std::nullopt);
  shape.push_back(step);
  return json::Object{{"problem", std::move(problem)},
                      {"tile", std::move(shape)},
                      {"blocks", std::move(blocks)},
                      {"blocks_total", total}};
}

static json::Object drawLayout(StringRef title, const RegisterLayout &layout,
                               json::Value instruction) {
  std::vector<int64_t> threads(layout.shape.product()), registers = threads;
  LinearMap ids = layout.getThreads();
  uint32_t repeating = ids.getIgnoredInputs();
  for (int64_t thread : llvm::seq(int64_t{1} << ids.getNumBits())) {
    for (int64_t reg = 0;
         !(thread & repeating) && reg < layout.getNumRegisters(); ++reg) {
      Coord at = layout.getPosition(reg, thread);
      threads[at.row * layout.shape.col + at.col] = thread;
      registers[at.row * layout.shape.col + at.col] = reg;
    }
  }
  return json::Object{{"title", title},
                      {"shape", toJson(layout.shape)},
                      {"instruction", std::move(instruction)},
                      {"copies", 1 << llvm::popcount(repeating)},
                      {"threads", threads},
                      {"registers", registers}};
}

static json::Array drawProduct(Operation *product,
                               const LayoutAssignment &layouts) {
  auto matrix = dyn_cast<tile::MatrixProduct>(product);
  if (tile::multipliesSlots(product))
    return json::Array{drawLayout("C", layouts.get(product->getResult(0)),
                                  toJson(matrix.getInstructionShape()))};
  std::array<json::Value, 3> shapes = {nullptr, nullptr, nullptr};
  if (matrix) {
    const MatrixInstruction &row = matrix.getTableRow();
    shapes = {toJson(row.lhs.shape), toJson(row.rhs.shape),
              toJson(row.acc.shape)};
  }
  auto [lhs, rhs, acc] = layouts.getOperandLayouts(product);
  return json::Array{drawLayout("C", acc, shapes[2]),
                     drawLayout("A", lhs, shapes[0]),
                     drawLayout("B", rhs, shapes[1])};
}

static json::Array drawOffsets(const SharedLayout &layout, int64_t bytes) {
  json::Array offsets;
  for (int64_t row : llvm::seq(layout.shape.row))
    for (int64_t col : llvm::seq(layout.shape.col))
      offsets.push_back(layout.getOffset({row, col}) * bytes);
  return offsets;
}

static json::Object drawRing(tile::RingOp ring,
                             const LayoutAssignment &layouts) {
  SharedLayout after = ring.getLayout(), before = after;
  before.swizzle = {};
  int64_t bytes = getByteWidth(ring.getType().getElementType());

  // By title, so that the reads come first and each kind comes once.
  std::map<StringRef, json::Object> accesses;
  for (Operation *user : ring->getUsers()) {
    std::optional<SharedTransfer> transfer = layouts.getRingTransfer(user);
    if (!transfer)
      continue;
    SharedAccess access = planSharedAccess(*transfer, after, bytes);
    LinearMap group = getLaneGroup(access, bytes);
    json::Array lanes;
    for (uint32_t member : llvm::seq(1U << group.getNumBits()))
      lanes.push_back(json::Object{
          {"lane", group(member)},
          {"at", toJson(Coord::unpack(access.addresses(group(member))))}});
    using enum SharedAccess::Kind;
    StringRef title = !isa<tile::ReadOp>(user) ? "write"
                      : access.kind == Matrix || access.kind == MatrixTransposed
                          ? "ldmatrix"
                          : "read";
    accesses[title] = json::Object{
        {"title", title},
        {"elements", access.width},
        {"lanes", std::move(lanes)},
        {"cycles_before", getConflictDegree(access, before, bytes)},
        {"cycles_after", getConflictDegree(access, after, bytes)}};
  }
  json::Array drawn;
  for (json::Object &access : llvm::make_second_range(accesses))
    drawn.push_back(std::move(access));
  return json::Object{{"label", toUtf8(ring.getLabel())},
                      {"shape", toJson(after.shape)},
                      {"element_bytes", bytes},
                      {"minor_dim", after.minorDim},
                      {"banks", getLineBytes(layouts.getBanks()) / 4},
                      {"before", drawOffsets(before, bytes)},
                      {"after", drawOffsets(after, bytes)},
                      {"accesses", std::move(drawn)}};
}

json::Object heddle::drawKernel(tile::KernelOp kernel) {
  json::Array held, rings;
  int64_t lanes = 32;
  if (auto layouts =
          llvm::expectedToOptional(LayoutAssignment::compute(kernel))) {
    lanes = layouts->getBlock().lanes;
    kernel.walk([&](Operation *op) {
      if (held.empty() && isTileProduct(op))
        held = drawProduct(op, *layouts);
    });
    for (auto ring : kernel.getOps<tile::RingOp>())
      rings.push_back(drawRing(ring, *layouts));
  }
  return json::Object{{"kernel", toUtf8(kernel.getLabel())},
                      {"lanes", lanes},
                      {"warps", kernel.getWarps()},
                      {"tiles", drawTiles(kernel)},
                      {"layouts", std::move(held)},
                      {"rings", std::move(rings)},
                      {"pipeline", nullptr}};
}

json::Object heddle::drawPipeline(const StageTable &table) {
  json::Array rows;
  for (StageRow row : table.rows)
    rows.push_back(json::Object{
        {"label", toUtf8(tile::getRingOp(row.copy.getRing()).getLabel())},
        {"engine", row.engine->getName()},
        {"slots", row.getNumSlots()},
        {"issue_lead", row.issueLead},
        {"fill_lead", row.fillLead}});
  return json::Object{{"stages", table.stages},
                      {"overlapped", table.overlapped != nullptr},
                      {"rows", std::move(rows)}};
}
