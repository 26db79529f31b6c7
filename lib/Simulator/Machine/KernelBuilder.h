//===- KernelBuilder.h - Putting a kernel together --------------*- C++ -*-===//

#ifndef HEDDLE_SIMULATOR_MACHINE_KERNELBUILDER_H
#define HEDDLE_SIMULATOR_MACHINE_KERNELBUILDER_H

#include "Simulator/Machine/Arithmetic.h"
#include "Simulator/Machine/Kernel.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

#include <map>
#include <stdexcept>
#include <unordered_map>

namespace heddle::sim {

/// Why code cannot be loaded. The front ends throw it, and catch it themselves.
struct LoadFailure : std::runtime_error {
  LoadFailure(const std::string &location, const llvm::Twine &message)
      : runtime_error((location + ": " + message).str()) {}
};

/// Allocates a module's variable, as zeros.
GlobalVariable makeGlobalVariable(uint64_t bytes, bool isWritten);

/// Lays `slots` end to end, with `bytes` of each, after those of `pieces`.
void appendPieces(std::vector<Piece> &pieces, llvm::ArrayRef<Slot> slots,
                  unsigned bytes);

/// The function of the C library that stands for one of libdevice or ocml that
/// was not linked, by its name without prefix or type; null if there is none.
Function findLibraryFunction(llvm::StringRef name);

class KernelBuilder {
public:
  using Label = uint32_t;
  static constexpr size_t kMaxOps = 1 << 22, kMaxSites = 1 << 20,
                          kMaxSlots = 1 << 21, kMaxLocalBytes = 512 << 10,
                          kMaxConstantBytes = 128 << 10,
                          kMaxGlobalBytes = 1 << 30, kMaxCallDepth = 64;
  /// It holds zero.
  static constexpr Slot kZero = 0;

  KernelBuilder(llvm::StringRef name, std::string location);
  /// Works out what follows from the code, such as what the kernel may write.
  Kernel finish();

  /// Of what is added from now on.
  void setLocation(const std::string &location);
  const std::string &getLocation() const { return locations.back(); }
  [[noreturn]] void fail(const llvm::Twine &message) const {
    throw LoadFailure(getLocation(), message);
  }

  // Each returns a slot with the address, in the variable's own space.
  Slot addParameter(uint64_t bytes, uint64_t alignment);
  Slot addConstants(llvm::ArrayRef<std::byte> bytes, uint64_t alignment);
  Slot addLocal(uint64_t bytes, uint64_t alignment);
  /// With no bytes, this is the dynamic memory, of which there is one.
  Slot addShared(uint64_t bytes, uint64_t alignment);
  Slot addGlobal(const GlobalVariable &variable);

  /// Starts an instruction, to which the next ops belong.
  void begin(Cost cost);

  Slot addRegister();
  Slot getConstant(Word value);
  /// The value of a slot from getConstant.
  std::optional<Word> findConstant(Slot slot) const;

  /// Each returns a new slot, with a result of `bits`.
  Slot compute(Function function, Mode mode, unsigned bits, Slot a,
               Slot b = kZero, Slot c = kZero);
  Slot compute(Function function, unsigned bits, Slot a, Slot b = kZero,
               Slot c = kZero) {
    return compute(function, {static_cast<uint8_t>(bits)}, bits, a, b, c);
  }
  Slot extract(Slot from, unsigned first, unsigned bits);
  /// Joins `parts` of `bits` each, the lowest first.
  Slot pack(llvm::ArrayRef<Slot> parts, unsigned bits);
  Slot readSpecial(Special special, unsigned dim = 0);
  void move(Slot to, Slot from);
  /// As move, for a `from` that nothing else will read.
  void take(Slot to, Slot from);

  Label makeLabel();
  void place(Label label) { labels[label] = kernel.code.size(); }
  void jump(Label label) { add({.code = Op::Code::Jump, .number = label}); }
  void jumpIf(Slot condition, bool value, Label label);
  void exit() { add({Op::Code::Exit}); }

  /// A load, a store or an update, at the sum of two slots.
  void access(Site site, Slot address, Slot offset = kZero);
  /// Any other instruction.
  void execute(Site site);
  /// The same, for one that takes words. Returns `results` of them.
  llvm::SmallVector<Slot> execute(Site site, llvm::ArrayRef<Slot> words,
                                  unsigned results = 0);

  Kernel kernel;

private:
  void add(const Op &op);
  uint32_t addSite(Site site);
  void placeSharedVariables();
  /// Adds a Settle before each use of what may be a wgmma's result.
  void watchAccumulators();
  void findWrittenParameters();
  void excuseFirstGuesses();
  void excuseUnusedBytes();
  void surveySites();

  std::vector<std::string> locations;
  /// For each op, its entry in `locations`.
  std::vector<uint32_t> opLocations;
  std::vector<uint32_t> labels;
  /// Whether the latest instruction has its site.
  bool hasSite = false;
  std::unordered_map<Word, Slot> constantSlots;
  std::vector<Slot> parameterSlots;
  struct Shared {
    Slot slot;
    uint64_t bytes, alignment;
  };
  std::vector<Shared> shared;
  std::optional<Shared> dynamicShared;
};

} // namespace heddle::sim

#endif // HEDDLE_SIMULATOR_MACHINE_KERNELBUILDER_H
