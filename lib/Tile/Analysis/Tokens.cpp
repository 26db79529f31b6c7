//===- Tokens.cpp - What a wait for a product leaves in flight ------------===//

#include "Tile/Analysis/Tokens.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace heddle;

/// Those between the product of `token` and `op`, on the way that has fewest.
/// `depth` stops a token that a loop only passes round.
static int64_t countSince(Value token, Operation *op, unsigned depth = 0) {
  constexpr int64_t kNever = INT32_MAX;
  constexpr unsigned kMaxDepth = 8;
  if (token.getDefiningOp<tile::ReadyOp>() || depth == kMaxDepth)
    return kNever;
  Operation *source = token.getDefiningOp();
  int64_t count = 0;
  for (op = token.getParentBlock()->findAncestorOpInBlock(*op)->getPrevNode();
       op != source; op = op->getPrevNode())
    if (auto product = dyn_cast<tile::MatrixProduct>(op))
      count += product.isAsynchronous();
  auto loop = dyn_cast<scf::ForOp>(
      source ? source : token.getParentBlock()->getParentOp());
  if (!loop)
    return count;
  unsigned place = source ? cast<OpResult>(token).getResultNumber()
                          : cast<BlockArgument>(token).getArgNumber() - 1;
  return std::min(
      kNever,
      count + std::min(countSince(loop.getInitArgs()[place], loop, depth + 1),
                       countSince(loop.getYieldedValues()[place],
                                  loop.getBody()->getTerminator(), depth + 1)));
}

std::optional<int64_t> heddle::countLaterProducts(tile::ProductWaitOp wait) {
  int64_t count = countSince(wait.getToken(), wait);
  return count < INT32_MAX ? std::optional(count) : std::nullopt;
}
