//===- Chip.cpp - The limits of each GPU ----------------------------------===//

#include "Target/Chip.h"

#include "llvm/ADT/StringExtras.h"

using namespace heddle;
using enum AmdGeneration;

static constexpr Chip kChips[] = {
    {"sm_75", Vendor::Nvidia, 75, "+ptx80", 32, 65536, 255, 65536, 72},
    {"sm_80", Vendor::Nvidia, 80, "+ptx80", 32, 166912, 255, 65536, 108},
    {"sm_86", Vendor::Nvidia, 86, "+ptx80", 32, 101376, 255, 65536, 84},
    {"sm_89", Vendor::Nvidia, 89, "+ptx80", 32, 101376, 255, 65536, 142},
    {"sm_90", Vendor::Nvidia, 90, "+ptx80", 32, 232448, 255, 65536, 132},
    {"sm_90a", Vendor::Nvidia, 90, "+ptx84", 32, 232448, 255, 65536, 132},
    {"sm_120", Vendor::Nvidia, 120, "+ptx87", 32, 101376, 255, 65536, 170},
    {"gfx908", Vendor::Amd, 0, "", 64, 65536, 512, 131072, 120, Cdna1},
    {"gfx90a", Vendor::Amd, 0, "", 64, 65536, 512, 131072, 110, Cdna2},
    {"gfx942", Vendor::Amd, 0, "", 64, 65536, 512, 131072, 304, Cdna3, 8},
    {"gfx950", Vendor::Amd, 0, "", 64, 163840, 512, 131072, 256, Cdna4, 8},
    {"gfx1100", Vendor::Amd, 0, "", 32, 65536, 256, 196608, 96, Rdna3},
    {"gfx1200", Vendor::Amd, 0, "", 32, 65536, 256, 196608, 32, Rdna4},
    {"gfx1201", Vendor::Amd, 0, "", 32, 65536, 256, 196608, 64, Rdna4},
};

llvm::ArrayRef<Chip> heddle::getChips() { return kChips; }

llvm::Expected<const Chip &> heddle::lookupChip(llvm::StringRef name) {
  llvm::SmallVector<llvm::StringRef> names;
  for (const Chip &chip : kChips) {
    if (chip.name == name)
      return chip;
    names.push_back(chip.name);
  }
  return llvm::createStringError("unknown target '" + name +
                                 "'; the targets are " +
                                 llvm::join(names, ", "));
}
