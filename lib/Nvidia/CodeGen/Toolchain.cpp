//===- Toolchain.cpp - Finding ptxas and libdevice ------------------------===//

#include "Nvidia/CodeGen/Toolchain.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace heddle;
using namespace llvm;

static constexpr StringLiteral kInstallCuda =
    "install the CUDA toolkit, or `pip install nvidia-cuda-nvcc`, and point "
    "CUDA_HOME at it";

/// The folders that may hold a CUDA toolkit, most explicit first.
static SmallVector<std::string> getToolkits() {
  SmallVector<std::string> roots;
  auto addRootOf = [&](StringRef ptxas) {
    SmallString<128> real;
    if (!sys::fs::real_path(ptxas, real))
      roots.emplace_back(sys::path::parent_path(sys::path::parent_path(real)));
  };
  if (std::optional<std::string> ptxas = sys::Process::GetEnv("HEDDLE_PTXAS"))
    addRootOf(*ptxas);
  for (StringRef variable : {"CUDA_HOME", "CUDA_PATH"})
    if (std::optional<std::string> root = sys::Process::GetEnv(variable))
      roots.push_back(*root);
  if (ErrorOr<std::string> ptxas = sys::findProgramByName("ptxas"))
    addRootOf(*ptxas);
  roots.emplace_back("/usr/local/cuda");
  return roots;
}

Expected<std::string> heddle::findPtxas() {
  if (std::optional<std::string> ptxas = sys::Process::GetEnv("HEDDLE_PTXAS")) {
    if (sys::fs::can_execute(*ptxas))
      return *ptxas;
    return createStringError("HEDDLE_PTXAS names '" + *ptxas +
                             "', which is not a program; to get ptxas, " +
                             kInstallCuda);
  }
  for (const std::string &root : getToolkits())
    if (std::string ptxas = root + "/bin/ptxas"; sys::fs::can_execute(ptxas))
      return ptxas;
  if (ErrorOr<std::string> ptxas = sys::findProgramByName("ptxas"))
    return *ptxas;
  return createStringError("a cubin needs ptxas, which was not found; " +
                           kInstallCuda + ". --emit asm works without it");
}

Expected<std::string> heddle::findLibdevice() {
  for (const std::string &root : getToolkits()) {
    std::string library = root + "/nvvm/libdevice/libdevice.10.bc";
    if (sys::fs::exists(library))
      return library;
  }
  return createStringError("libdevice was not found; " + kInstallCuda);
}
