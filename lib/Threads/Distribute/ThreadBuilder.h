//===- ThreadBuilder.h - Building one thread's code -------------*- C++ -*-===//

#ifndef HEDDLE_THREADS_DISTRIBUTE_THREADBUILDER_H
#define HEDDLE_THREADS_DISTRIBUTE_THREADBUILDER_H

#include "Layout/RegisterLayout.h"
#include "Target/Chip.h"
#include "mlir/IR/Builders.h"

namespace heddle {

/// One thread's part of a tile: a scalar for each register of its layout.
using Fragment = llvm::SmallVector<mlir::Value, 0>;

class TargetEmitter;

/// A builder for the body of a kernel. What depends on the thread alone is
/// computed once, at the kernel's start, and so never inside a loop.
class ThreadBuilder : public mlir::ImplicitLocOpBuilder {
public:
  ThreadBuilder(mlir::Location loc, mlir::Block *entry, BlockShape block,
                const Chip &chip);
  /// Builds before `op`, in a hand-written kernel whose blocks have `size`.
  ThreadBuilder(mlir::Operation *op, std::array<int64_t, 3> size,
                const Chip &chip);

  mlir::Value getConstant(mlir::TypedAttr value);
  mlir::Value getI32(int64_t value) {
    return getConstant(getI32IntegerAttr(static_cast<int32_t>(value)));
  }
  mlir::Value getIndex(int64_t value) {
    return getConstant(getIndexAttr(value));
  }

  /// map(thread) ^ flip, as an i32.
  mlir::Value applyToThread(const LinearMap &map, uint32_t flip = 0);
  /// The thread's part of a position along `dim`, as an i32.
  mlir::Value getThreadPosition(const RegisterLayout &layout, unsigned dim,
                                uint32_t flip = 0);
  /// Whether the thread's index has any of `bits`.
  mlir::Value hasThreadBits(uint32_t bits);
  /// Whether no lower thread holds the same data. Null if that is always so.
  mlir::Value isFirstHolder(const RegisterLayout &layout);

  /// sum + count * scale, of i32s.
  mlir::Value addScaled(mlir::Value sum, mlir::Value count, int64_t scale);
  /// A conjunction in which null means true.
  mlir::Value both(mlir::Value a, mlir::Value b);
  /// Runs `body` if `condition`, which may be null, holds. If `body` returns a
  /// value, so does this; it is zero where the condition fails.
  mlir::Value when(mlir::Value condition, mlir::Type type,
                   llvm::function_ref<mlir::Value()> body);

  /// Makes a value of `type`, a vector or one scalar, and takes one apart.
  mlir::Value pack(mlir::Type type, mlir::ValueRange scalars);
  Fragment unpack(mlir::Value value);

  /// The bits of a scalar as another type, cut or padded with zeros.
  mlir::Value withBits(mlir::Value value, mlir::Type type);

  /// The type in which `width` elements move together.
  static mlir::Type getRunType(mlir::Type element, int64_t width);
  /// Accesses to a flat buffer, aligned to their size.
  mlir::Value loadRun(mlir::Type type, mlir::Value buffer, mlir::Value offset);
  void storeRun(mlir::Value run, mlir::Value buffer, mlir::Value offset);

  /// Runs `build` at the kernel's start.
  mlir::Value atStart(llvm::function_ref<mlir::Value()> build);

  /// The block's dynamic shared memory, as bytes.
  mlir::Value getSharedMemory();
  /// The i32 address that is `offset` bytes into it.
  mlir::Value getSharedAddress(int64_t offset);
  static constexpr unsigned kSharedSpace = 3, kClusterSpace = 7;
  mlir::Value toPointer(mlir::Value address, unsigned space = kSharedSpace);

  // ThreadScope.cpp. The scope is the warps that run the code being built; its
  // leader is one thread of its first warp.
  void setScope(int64_t first, int64_t warps) {
    scopeStart = first;
    scopeWarps = warps;
  }
  /// Its place among the block's scopes of its size.
  int64_t getScopeNumber() const { return scopeStart / scopeWarps; }
  int64_t getScopeWarps() const { return scopeWarps; }
  bool isWholeBlock() const { return scopeWarps == block.warps; }
  const Chip &getChip() const { return chip; }
  const TargetEmitter &getTarget() const;
  /// It need order only shared memory, unless asked.
  void barrier(bool ordersGlobal = false);
  /// Says that the kernel counts its loads to LDS, so no barrier waits for
  /// them.
  void keepLoadsInFlight() { keepsLoads = true; }
  bool keepsLoadsInFlight() const { return keepsLoads; }
  /// The warp's index, which the assembler knows to be the same in every lane.
  mlir::Value getWarp();
  void inLeadingWarp(llvm::function_ref<void()> body);
  void asLeader(llvm::function_ref<void()> body);

private:
  /// Goes on in `branch` if only scalars have been computed since it.
  bool reopen(mlir::Operation *branch);

  const Chip &chip;
  BlockShape block;
  bool keepsLoads = false;
  int64_t scopeStart = 0, scopeWarps;
  mlir::Value thread, warp, sharedMemory, sharedAddress;
  /// The latest branches of inLeadingWarp and asLeader.
  mlir::Operation *leadingWarpBranch = nullptr, *leaderBranch = nullptr;
  /// The last op of the kernel's start.
  mlir::Operation *start;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  llvm::DenseMap<mlir::Attribute, mlir::Value> threadValues;
};

/// The registers that one instruction covers, and the position of the first.
struct RegisterGroup {
  Coord origin;
  llvm::SmallVector<int64_t> registers;
};

/// The registers of `layout` at `origin` plus each output of `elements`.
RegisterGroup getGroup(const RegisterLayout &layout, const LinearMap &elements,
                       Coord origin);
/// Divides all of the registers of `layout` into such groups.
llvm::SmallVector<RegisterGroup> getGroups(const RegisterLayout &layout,
                                           const LinearMap &elements);
/// The `elements` of a run of `width` along `dim`.
LinearMap getRun(unsigned dim, int64_t width);

Fragment gather(const Fragment &fragment, const RegisterGroup &group);
void scatter(const Fragment &values, const RegisterGroup &group,
             Fragment &fragment);

} // namespace heddle

#endif // HEDDLE_THREADS_DISTRIBUTE_THREADBUILDER_H
