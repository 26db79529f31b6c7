//===- BlockPlan.cpp - Where a block's ops lie in its tiles ---------------===//

#include "Linalg/ToTiles/BlockPlan.h"

#include "Analysis/Aliasing.h"
#include "Analysis/HostWork.h"
#include "Linalg/NewKernel.h"
#include "Linalg/TileSizes.h"
#include "Support/Passes.h"
#include "Support/Refusal.h"

using namespace mlir;
using namespace heddle;
using linalg::LinalgOp;
using llvm::formatv;

static std::optional<Contraction> matchProduct(Operation *op,
                                               scf::ForallOp grid) {
  // In a grid of rows, only a product that `fuse` has brought has more loops.
  if (!isContraction(op) ||
      (grid->hasAttr(kRowsAttr) &&
       cast<LinalgOp>(op).getNumLoops() <= findRoot(grid).getNumLoops()))
    return std::nullopt;
  return llvm::cantFail(matchContraction(cast<LinalgOp>(op)));
}

/// The loop that indexes each dimension of `operand`; -1 for a constant.
static SmallVector<int> getIndexingLoops(OpOperand &operand) {
  return llvm::map_to_vector(
      getIndexingMap(operand).getResults(), [](AffineExpr index) {
        auto dim = dyn_cast<AffineDimExpr>(index);
        return dim ? static_cast<int>(dim.getPosition()) : -1;
      });
}

BlockPlan::Loops BlockPlan::describeLoops(Operation *op) const {
  Loops loops(getIndexingMap(op->getOpOperands().back()).getNumDims());
  // An op's loops are as long as the operands that they index.
  for (OpOperand *operand : getBufferOperands(op))
    for (auto [loop, size] :
         llvm::zip(getIndexingLoops(*operand), windows.at(operand).sizes))
      if (loop >= 0 && !loops[loop].extent)
        loops[loop].extent = size;
  if (auto step = dyn_cast<tile::SoftmaxStepOp>(op))
    loops[step.getDimension()].reduces = true;
  else
    for (auto [loop, kind] :
         llvm::zip(loops, cast<LinalgOp>(op).getIteratorTypesArray()))
      loop.reduces = kind == utils::IteratorType::reduction;
  return loops;
}

llvm::Error BlockPlan::placeRoot(LinalgOp root,
                                 ArrayRef<std::optional<int64_t>> given) {
  bool isProduct = matchProduct(root, grid).has_value();
  llvm::Expected<LoopRoles> roles = getLoopRoles(root, !isProduct);
  if (!roles)
    return roles.takeError();
  llvm::Expected<std::array<int64_t, 3>> sizes =
      findTileSizes(grid, root, given);
  if (!sizes)
    return sizes.takeError();

  Loops loops = describeLoops(root);
  for (Loop &loop : loops)
    loop.size = 1;
  for (auto [role, number, size] : llvm::enumerate(
           std::array{roles->row, roles->col, roles->depth}, *sizes)) {
    if (number < 0)
      continue;
    Loop &loop = loops[number];
    std::optional<int64_t> largest = getLargest(loop.extent);
    if (!size && !largest)
      return refuse(
          root,
          formatv("this op's {0} has no known bound, so it is no tile",
                  "MNK"[role]),
          {role < 2 ? "tile_to_blocks cuts M and N" : "tile_reduction cuts K"});
    // Only the rows of another reduction are padded here.
    loop.size = size ? size : isProduct || !loop.reduces ? *largest : 0;
    loop.side = role < 2 ? static_cast<int>(role) : -1;
  }
  // A reduction of several terms at a time needs a side for those.
  if (!isProduct && roles->depth >= 0 && loops[roles->depth].size != 1 &&
      getLargest(loops[roles->depth].extent) != 1)
    for (Loop &loop : loops) {
      loop.side = -1;
      loop.size = !loop.reduces && getLargest(loop.extent) == 1 ? 1 : loop.size;
    }
  // A matrix instruction may need rows that a matrix-vector product lacks.
  return place(root, loops,
               isProduct ? Coord{std::max<int64_t>((*sizes)[0], 1),
                                 std::max<int64_t>((*sizes)[1], 1)}
                         : Coord{1, 1});
}

int BlockPlan::getCloseness(Operation *op) const {
  int closeness = 0;
  for (OpOperand *operand : getBufferOperands(op))
    for (const TileView &view : llvm::make_second_range(views))
      if (view.window.buffer == windows.at(operand).buffer)
        closeness =
            std::max(closeness, 1 + written.contains(view.window.buffer));
  return closeness;
}

llvm::Error BlockPlan::placeByNeighbors(Operation *op) {
  Loops loops = describeLoops(op);
  Coord spare{1, 1};
  auto inherit = [&](OpOperand &own, OpOperand &other, bool isWritten) {
    const TileView &view = views.at(&other);
    for (auto [dim, number] : llvm::enumerate(getIndexingLoops(own))) {
      if (number < 0 || loops[number].size ||
          !isSameNumber(windows.at(&own).sizes[dim], view.window.sizes[dim]))
        continue;
      auto side = llvm::find(view.dims, dim) - view.dims.begin();
      loops[number].size = side < 2 ? view.shape[side] : 1;
      loops[number].side = side < 2 ? static_cast<int>(side) : -1;
      loops[number].isHeld = isWritten;
    }
    for (unsigned side : {0, 1})
      if (isWritten && view.dims[side] < 0 &&
          (isOutput(other) || isOneInteger(view.bounds[side])))
        spare[side] = std::max(spare[side], view.shape[side]);
  };
  for (bool isWritten : {true, false})
    for (OpOperand *own : getBufferOperands(op))
      if (Value buffer = windows.at(own).buffer;
          written.contains(buffer) == isWritten)
        for (Operation *placed : llvm::make_first_range(placements))
          for (OpOperand *other : getBufferOperands(placed))
            if (windows.at(other).buffer == buffer)
              inherit(*own, *other, isWritten);
  return place(op, loops, spare);
}

/// Sizes the loops that no step has cut, and checks the others.
llvm::Error BlockPlan::sizeWholeLoops(Operation *op, Loops &loops,
                                      bool isProduct) const {
  // Every matrix instruction divides this, and a thread loads at most so many
  // of the usual elements at once.
  constexpr int64_t kProductUnit = 32, kRun = 8;
  for (auto [number, loop] : llvm::enumerate(loops)) {
    std::optional<int64_t> largest = getLargest(loop.extent);
    if (loop.size && (!largest || *largest > loop.size))
      return refuse(
          op,
          formatv("loop {0} of this op may be longer than its tile of {1}",
                  number, loop.size),
          {"to_tiles finds the sizes if they are left out"});
    if (loop.size)
      continue;
    if (!largest || *largest > tile::kMaxTileSide)
      return refuse(op,
                    formatv("loop {0} of this op may be longer than {1}, so no "
                            "tile can hold it",
                            number, tile::kMaxTileSide),
                    {loop.reduces ? "tile_reduction cuts a reduction"
                                  : "fuse the op into a loop that cuts it"});
    // Threads can only share the power of two that divides a side.
    int64_t across = 1, length = std::max<int64_t>(*largest, 1);
    for (const Loop &other : loops)
      across *= std::max<int64_t>(other.size & -other.size, 1);
    int64_t unit =
        isProduct && (length > 1 || loop.reduces)
            ? kProductUnit
            : std::min<int64_t>(std::bit_ceil<uint64_t>(length),
                                kRun * std::max<int64_t>(threads / across, 1));
    loop.size = static_cast<int64_t>(llvm::alignTo(length, unit));
  }
  return llvm::Error::success();
}

/// Gives a product's row and column each to the loop that needs a side most.
static llvm::Error placeProduct(LinalgOp op, MutableArrayRef<int> wanted,
                                ArrayRef<int64_t> sizes, Placement &placement) {
  Contraction &product = *placement.product;
  placement.depth = product.roles.depth;
  placement.sides = {product.roles.row, product.roles.col};
  for (int loop : llvm::seq<int>(sizes.size())) {
    if (loop == placement.depth || sizes[loop] == 1)
      continue;
    bool inRhs = usesLoop(op, product.factors[1], loop);
    int &role = placement.sides[inRhs];
    if (inRhs == usesLoop(op, product.factors[0], loop) ||
        (role != loop && sizes[role] > 1))
      return refuse(
          op,
          formatv("a block has several steps of loop {0} of this "
                  "product, which its tiles have no side for",
                  loop),
          {"they have one for K, and one for a loop of each factor alone"});
    role = loop;
  }
  if (llvm::any_of(llvm::seq(2), [&](int side) {
        int loop = placement.sides[side];
        return loop >= 0 && wanted[loop] == 1 - side;
      })) {
    std::swap(placement.sides[0], placement.sides[1]);
    std::swap(product.factors[0], product.factors[1]);
  }
  return llvm::Error::success();
}

llvm::Error BlockPlan::place(Operation *op, Loops loops, Coord spare) {
  Placement placement{.product = matchProduct(op, grid)};
  if (llvm::Error error =
          sizeWholeLoops(op, loops, placement.product.has_value()))
    return error;
  // A product may just as well read an input the other way round.
  auto wanted = llvm::map_to_vector(loops, [&](const Loop &loop) {
    return loop.isHeld || !placement.product ? loop.side : -1;
  });
  if (placement.product) {
    if (llvm::Error error = placeProduct(
            cast<LinalgOp>(op), wanted,
            llvm::map_to_vector(loops, std::mem_fn(&Loop::size)), placement))
      return error;
  } else {
    // Loops of several steps choose first, and of those the ones that have a
    // side in a neighbour. Otherwise results go down, and their terms across.
    bool isStep = isa<tile::SoftmaxStepOp>(op);
    auto isWide = [&](int loop) {
      return loops[loop].size > 1 || (isStep && loops[loop].reduces);
    };
    auto order = llvm::to_vector(llvm::seq<int>(loops.size()));
    std::ranges::sort(order, {}, [&](int loop) {
      return std::tuple(!isWide(loop), !loops[loop].isHeld, wanted[loop] < 0,
                        -loop);
    });
    for (int loop : order) {
      int side = wanted[loop] >= 0 ? wanted[loop]
                                   : loops[loop].reduces || !isReduction(op);
      if (isWide(loop) && placement.sides[side] >= 0)
        side = 1 - side;
      if (isWide(loop) && placement.sides[side] >= 0)
        return refuse(op,
                      "a block has several steps of three of this op's "
                      "loops, and a tile has two sides",
                      {isReduction(op)
                           ? "give tile_reduction [1], or each block "
                             "results along one loop alone"
                           : "give each block one step of the others"});
      if (isWide(loop) || (wanted[loop] >= 0 && !loops[loop].reduces &&
                           !isOneInteger(loops[loop].extent) &&
                           placement.sides[side] < 0 && spare[side] == 1))
        placement.sides[side] = loop;
      if (!isWide(loop) || !loops[loop].reduces)
        continue;
      placement.axis = side;
      if (isStep && side != 1)
        return refuse(op, "this softmax runs down the columns of its tile",
                      {"make its weights the lhs of their product"});
      if (!isStep)
        if (llvm::Error error = Combiner::match(cast<LinalgOp>(op))
                                    .moveInto(placement.combiner))
          return error;
    }
  }
  for (unsigned side : {0, 1}) {
    int loop = placement.sides[side];
    placement.shape[side] = loop < 0 ? spare[side] : loops[loop].size;
    placement.bounds[side] = loop < 0
                                 ? getAsIndexOpFoldResult(op->getContext(), 1)
                                 : loops[loop].extent;
  }
  placements[op] = std::move(placement);
  return addViews(op, loops);
}

llvm::Error BlockPlan::addViews(Operation *op, const Loops &loops) {
  const Placement &placement = placements.find(op)->second;
  if (llvm::Error error = checkTileShape(op, placement.shape))
    return error;
  bool isStep = isa<tile::SoftmaxStepOp>(op);
  for (OpOperand *operand : getBufferOperands(op)) {
    TileView view{
        windows.at(operand), {-1, -1}, placement.bounds, placement.shape};
    std::array<int, 2> walked = placement.sides;
    if (placement.product && !isOutput(*operand)) {
      unsigned side = llvm::is_contained(placement.product->factors[0].inputs,
                                         operand->getOperandNumber());
      walked[side] = placement.depth;
      view.shape[side] = loops[placement.depth].size;
      view.bounds[side] = loops[placement.depth].extent;
    }
    SmallVector<int> indexing = getIndexingLoops(*operand);
    for (unsigned side : {0, 1}) {
      if (walked[side] < 0)
        continue;
      if (const int *found = llvm::find(indexing, walked[side]);
          found != indexing.end()) {
        view.dims[side] = found - indexing.begin();
      } else if ((placement.combiner || isStep) && isOutput(*operand)) {
        view.shape[side] = 1;
        view.bounds[side] = getAsIndexOpFoldResult(op->getContext(), 1);
      } else if (grid->hasAttr(kRowsAttr)) {
        // With no test for each row, one load serves all that a thread has.
        view.bounds[side] =
            getAsIndexOpFoldResult(op->getContext(), view.shape[side]);
      }
    }
    if (llvm::Error error = checkTileShape(op, view.shape))
      return error;
    views[operand] = view;
  }
  return llvm::Error::success();
}

/// Whether the tile of `held` can stand for that of `view`, if need be spread.
static bool canServe(const TileView &held, const TileView &view,
                     bool isWritten) {
  return llvm::all_of(llvm::seq(2), [&](int side) {
    if (held.shape[side] == 1)
      return view.shape[side] == 1 || (view.dims[side] < 0 && !isWritten);
    return held.dims[side] == view.dims[side] &&
           held.shape[side] == view.shape[side] &&
           (view.dims[side] >= 0 || isOneInteger(view.bounds[side]));
  });
}

llvm::Error BlockPlan::findSlots() {
  SmallVector<OpOperand *> operands;
  for (bool wantsOutputs : {true, false})
    for (Operation *op : getBlockOps(grid))
      for (OpOperand *operand : getBufferOperands(op))
        if (isOutput(*operand) == wantsOutputs)
          operands.push_back(operand);
  for (OpOperand *operand : operands) {
    Operation *op = operand->getOwner();
    const TileView &view = views.at(operand);
    Value buffer = view.window.buffer;
    Block *home = view.window.getHome(grid);
    bool isPrivate = grid->isAncestor(buffer.getParentBlock()->getParentOp());
    Slot *own = nullptr;
    bool hasOthers = false;
    for (Slot &slot : slots) {
      // The tiling steps knew two views to be apart, even if that no longer
      // shows.
      if (slot.view.window.buffer != buffer &&
          (!getRecordedSizes(grid).empty() ||
           !mayAlias(slot.view.window.buffer, buffer)))
        continue;
      if (slot.home == home && slot.view.window == view.window) {
        own = &slot;
        continue;
      }
      // Loops that follow one another can pass it through global memory.
      if (isPrivate || slot.home->getParent()->isAncestor(home->getParent()) ||
          home->getParent()->isAncestor(slot.home->getParent()))
        return refuse(op, "a block must write one fixed window of each buffer, "
                          "and read no other part of it");
      hasOthers = slot.isShared = true;
    }
    if (!own && isPrivate && !isOutput(*operand))
      return refuse(op, "this op reads a buffer that its block never writes");
    if (!own && isOutput(*operand))
      own = &slots.emplace_back(
          Slot{view, home, op->getLoc(), isPrivate,
               hasOthers ||
                   (!isPrivate && !isTemporary(buffer, grid.getOperation()))});
    if (!own)
      continue;
    if (!canServe(own->view, view, isOutput(*operand)) ||
        llvm::any_of(getBufferOperands(op), [&](OpOperand *other) {
          return isOutput(*other) && windows.at(other).buffer == buffer &&
                 getIndexingMap(*other) != getIndexingMap(*operand);
        }))
      return refuse(op, "this op does not work on the same elements as the "
                        "rest of its block");
    slotNumbers[operand] = own - slots.begin();
  }

  for (Operation *op : llvm::make_first_range(placements))
    if (auto structured = dyn_cast<LinalgOp>(op))
      for (Value table : getLookedUp(structured))
        if (grid->isAncestor(table.getParentBlock()->getParentOp()) ||
            llvm::any_of(written,
                         [&](Value buffer) { return mayAlias(buffer, table); }))
          return refuse(
              op, "this op looks up a buffer that its grid makes or writes");
  return llvm::Error::success();
}

llvm::Expected<BlockPlan>
BlockPlan::compute(scf::ForallOp grid, ArrayRef<std::optional<int64_t>> given,
                   int64_t threads) {
  LinalgOp root = findRoot(grid);
  if (!root && holdsOpOf(grid, {"vector."}))
    return refuse(grid, "this grid is vectorized already",
                  {"to_tiles vectorizes linalg ops itself; after upstream's "
                   "vectorize, map the grid to a gpu.launch instead"});
  if (!root)
    return refuse(grid, "this grid holds no structured op");
  BlockPlan plan(grid, threads);
  SmallVector<Operation *> ops = getBlockOps(grid);
  for (Operation *op : ops) {
    if (auto structured = dyn_cast<LinalgOp>(op)) {
      if (llvm::Error error = checkIsOnBuffers(op))
        return error;
      if (llvm::Error error = checkTileForm(structured, LoopForm::Flat))
        return error;
    }
    for (OpOperand *operand : getBufferOperands(op)) {
      if (llvm::Error error =
              Window::get(operand->get(), grid).moveInto(plan.windows[operand]))
        return error;
      if (isOutput(*operand))
        plan.written.insert(plan.windows[operand].buffer);
    }
  }

  if (llvm::Error error = plan.placeRoot(root, given))
    return error;
  llvm::erase(ops, root);
  while (!ops.empty()) {
    Operation **next = std::ranges::max_element(
        ops, {}, [&](Operation *op) { return plan.getCloseness(op); });
    if (llvm::Error error = plan.placeByNeighbors(*next))
      return error;
    ops.erase(next);
  }
  if (llvm::Error error = plan.findSlots())
    return error;
  return plan;
}
