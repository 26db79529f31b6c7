//===- TunedFile.h - Schedules and knobs, kept by problem -------*- C++ -*-===//

#ifndef HEDDLE_TUNING_TUNEDFILE_H
#define HEDDLE_TUNING_TUNEDFILE_H

#include "Catalog/Catalog.h"

namespace heddle {

/// What an entry holds for.
struct TunedKey {
  std::string target, kind, lhs, rhs, accumulator;
  /// By the names in kSizes. One that is missing is known only at launch, or is
  /// a batch of 1.
  std::map<std::string, int64_t> shape;
  /// Whether K is contiguous in both inputs; none for either.
  std::optional<bool> isKMajor;

  static constexpr std::array<llvm::StringRef, 5> kSizes = {"batch", "m", "n",
                                                            "k", "keys"};

  static TunedKey get(const Chip &chip, const LayerSignature &signature);
  bool operator==(const TunedKey &) const = default;
  /// For example "matmul f16 m=16 n=4096 k=4096 on sm_80".
  std::string describe() const;
};

struct TunedEntry {
  TunedKey key;
  std::string schedule;
  Settings knobs;
  /// What `tune` found, such as "measured_us". Applying an entry reads none.
  Settings findings;
  /// Where it starts, from 1; 0 if it has not been read from a file.
  int line = 0;
};

class TunedFile {
public:
  static constexpr int64_t kVersion = 1;

  static llvm::Expected<TunedFile> read(llvm::StringRef path);

  llvm::ArrayRef<TunedEntry> getEntries() const { return entries; }
  llvm::StringRef getPath() const { return path; }
  /// Null if there is none. One that names the layout comes first.
  const TunedEntry *lookup(const TunedKey &key) const;

  /// The file's text with `added`, each in place of any entry of its key. All
  /// else stays as it is written. Fails if that would not read back.
  llvm::Expected<std::string> merge(llvm::ArrayRef<TunedEntry> added) const;

private:
  static llvm::Expected<TunedFile> parse(const std::string &text,
                                         llvm::StringRef path);
  std::string splice(llvm::ArrayRef<TunedEntry> added) const;

  std::string path;
  std::vector<TunedEntry> entries;
  /// Each with its line feed; none for a new file.
  std::vector<std::string> lines;
};

} // namespace heddle

#endif // HEDDLE_TUNING_TUNEDFILE_H
