//===- AmdTables.h - The names of AMD's layout tables -----------*- C++ -*-===//

#ifndef HEDDLE_TEST_UNIT_AMDTABLES_H
#define HEDDLE_TEST_UNIT_AMDTABLES_H

#include "Target/Chip.h"
#include "test/unit/VendorTables.h"
#include "llvm/Support/Regex.h"

#include <filesystem>

namespace heddle::test {

/// One instruction of one chip, with its types as the mnemonic spells them.
struct AmdTable {
  const Chip &chip;
  std::string name, input, accumulator;
  int side, depth;
};

inline std::vector<AmdTable> listAmdTables() {
  llvm::Regex pattern("_(.[0-9]+)_([0-9]+)x[0-9]+x([0-9]+)_?([a-z]+[0-9]+)");
  std::filesystem::path root = std::getenv("HEDDLE_LAYOUT_TABLES");
  std::vector<AmdTable> tables;
  for (const Chip &chip : getChips()) {
    std::filesystem::path folder = root / chip.name.str();
    if (chip.vendor != Vendor::Amd || !std::filesystem::exists(folder))
      continue;
    for (const auto &file : std::filesystem::directory_iterator(folder)) {
      std::string name = chip.name.str() + "/" + file.path().stem().string();
      llvm::SmallVector<llvm::StringRef> parts;
      EXPECT_TRUE(pattern.match(name, &parts)) << name;
      parts.resize(5, "0");
      tables.push_back({chip, name, parts[4].str(), parts[1].str(),
                        std::stoi(parts[2].str()), std::stoi(parts[3].str())});
    }
  }
  EXPECT_EQ(tables.size(), 48U);
  return tables;
}

} // namespace heddle::test

#endif // HEDDLE_TEST_UNIT_AMDTABLES_H
