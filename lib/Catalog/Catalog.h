//===- Catalog.h - Named schedules, and where each applies ------*- C++ -*-===//

#ifndef HEDDLE_CATALOG_CATALOG_H
#define HEDDLE_CATALOG_CATALOG_H

#include "Catalog/Knobs.h"
#include "Target/Chip.h"
#include <memory>

namespace heddle {

/// What `auto` knows of one layer of a function.
struct LayerSignature {
  /// One of kKinds.
  llvm::StringRef kind;
  /// The element types, such as "f16", "u8" and "i32".
  std::string lhs, rhs, accumulator;
  /// Whether K is the contiguous dimension of both inputs.
  bool isKMajor = false;
  /// By the names in kMeasures; those known only at launch are missing.
  std::map<std::string, int64_t> measures;
  /// The same layer as a problem of a more general kind, if it is one.
  std::shared_ptr<LayerSignature> general;

  /// M, N, K, all batches together, the output's elements, and the alignment of
  /// the inputs' rows. Attention has keys too; M counts its queries, N is a
  /// value's width and K a key's, and `computed` counts those of the keys and
  /// the values that are not multiplied as they are stored. `reuse` is 0 if
  /// each element of a product's larger input goes into only one result.
  /// `siblings` is 2 for each product of a gated MLP, and otherwise 1. For a
  /// product, `computed` is 1 if its lhs is, and `functions` counts the maths
  /// functions of its epilogue.
  static constexpr std::array<llvm::StringRef, 11> kMeasures = {
      "m",    "n",        "k",     "batch",    "outputs",  "pitch_bytes",
      "keys", "computed", "reuse", "siblings", "functions"};
  /// A convolution is any product that gathers an input, and a dequantized one
  /// any that computes a factor; it is also "sparse" or "scaled" if an
  /// instruction could do that. A function with none of these has one of the
  /// kinds after "other" for its main work, and is "other" as well.
  static constexpr std::array<llvm::StringRef, 12> kKinds = {
      "matmul",           "convolution", "dequantized", "sparse",
      "scaled",           "attention",   "other",       "row_reduction",
      "column_reduction", "window",      "transpose",   "elementwise"};

  bool hasProduct() const {
    return llvm::find(kKinds, kind) < llvm::find(kKinds, "other");
  }
  /// Whether a schedule for `kinds` is for this.
  bool isAmong(llvm::ArrayRef<std::string> kinds) const {
    return llvm::is_contained(kinds, kind) ||
           (!hasProduct() && llvm::is_contained(kinds, "other"));
  }
};

/// Bounds on a problem's measures, by name.
struct Bounds {
  std::map<std::string, int64_t> least, most;

  /// A measure known only at launch meets no `most`, and a `least` only if
  /// `assumesLarge`.
  bool admit(const LayerSignature &signature, bool assumesLarge) const;
};

struct TypeRule {
  /// Both inputs must be among these.
  std::vector<std::string> inputs;
  std::string accumulator;
  /// A knob that must be true for `auto` to use this rule; may be empty.
  std::string needs;
  /// Whether `auto` uses this rule only for K-major inputs.
  bool needsKMajor = false;
  /// The chips that it holds on; empty for all of the entry's.
  std::vector<std::string> targets;
  /// The problems, known beforehand, that it holds for.
  Bounds bounds;
  /// Knob values that suit these types better than the defaults.
  Settings preset;

  bool runsOn(const Chip &chip) const;
  bool matches(const LayerSignature &signature, const Chip &chip) const;
};

/// What the cost model and a search need to know of a schedule.
struct Traits {
  enum class Unit : uint8_t { Warp, Warpgroup, Scalar };
  enum class Copies : uint8_t { Async, Registers, Producer };

  /// What multiplies, and how tiles reach shared memory.
  Unit unit = Unit::Warp;
  Copies copies = Copies::Async;
  /// The share of the unit's peak that its main loop is taken to reach.
  int64_t percent = 90;
  bool isPersistent = false;
  /// Whether the last wave is shared along K.
  bool isStreamed = false;
  /// The knobs that a search leaves alone.
  std::vector<std::string> fixed;
  /// What `auto` may take in place of the usual tile_m, tile_n and warps.
  std::vector<Settings> tiles;
};

/// A NAME.mlir, as the NAME.yaml beside it describes it.
struct CatalogEntry {
  std::string name, path, purpose;
  /// Whether it holds sequences for schedules to include, rather than being
  /// one.
  bool isLibrary = false;
  /// `auto` takes the highest that applies.
  int64_t priority = 0;
  bool isUsers = false;
  /// Each is empty if there is no restriction.
  std::vector<std::string> targets;
  std::vector<TypeRule> types;
  /// The kinds of problem that it is for.
  std::vector<std::string> kinds;
  /// The chips on which `auto` may pick it; empty for all of its targets.
  std::vector<std::string> autoTargets;
  /// What `auto` asks of a problem's measures, and whether they may be unknown.
  Bounds bounds;
  bool takesUnknownSizes = true;
  /// Whether `auto` passes it over when the user has set a number.
  bool needsDefaults = false;
  Traits traits;

  bool runsOn(const Chip &chip) const;
  /// The presets of the rules that `signatures` match, under `settings`.
  Settings addPresets(Settings settings,
                      llvm::ArrayRef<LayerSignature> signatures,
                      const Chip &chip) const;
};

class Catalog {
public:
  /// Adds the entries under `folder`, in place of any of the same names.
  llvm::Error add(llvm::StringRef folder, bool isUsers);

  /// The .mlir files there that no YAML describes.
  llvm::ArrayRef<std::string> getLooseFiles() const { return looseFiles; }

  /// The NAME.tuned.yaml files there, in the order of adding.
  llvm::ArrayRef<std::string> getTunedFiles() const { return tunedFiles; }

  /// Sorted by name.
  llvm::ArrayRef<CatalogEntry> getEntries() const { return entries; }
  llvm::Expected<const CatalogEntry &> lookup(llvm::StringRef name) const;

  /// The best schedule for `signature`. If a knob that only other schedules ask
  /// for is false, it is taken out of `settings`.
  llvm::Expected<const CatalogEntry &> choose(const Chip &chip,
                                              const LayerSignature &signature,
                                              Settings &settings) const;
  /// All that a search should try, whatever sizes `auto` keeps them for.
  std::vector<const CatalogEntry *>
  findAlternatives(const Chip &chip, const LayerSignature &signature,
                   const Settings &settings) const;

private:
  std::vector<CatalogEntry> entries;
  std::vector<std::string> looseFiles, tunedFiles;
};

} // namespace heddle

#endif // HEDDLE_CATALOG_CATALOG_H
