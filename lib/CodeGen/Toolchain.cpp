//===- Toolchain.cpp - The vendors' tools and libraries -------------------===//

#include "CodeGen/Toolchain.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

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

Expected<std::string> heddle::findOcml() {
  std::string rocm = sys::Process::GetEnv("ROCM_PATH").value_or("/opt/rocm");
  SmallVector<std::string> folders = {
      rocm + "/amdgcn/bitcode", "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
      "/usr/lib/aarch64-linux-gnu/amdgcn/bitcode"};
  if (auto folder = sys::Process::GetEnv("HIP_DEVICE_LIB_PATH"))
    folders = {*folder};
  for (const std::string &folder : folders)
    if (std::string library = folder + "/ocml.bc"; sys::fs::exists(library))
      return library;
  return createStringError(
      "ROCm's device libraries were not found; install rocm-device-libs, and "
      "if need be point HIP_DEVICE_LIB_PATH at the folder of ocml.bc");
}

Expected<std::string> heddle::findLinker() {
  if (auto linker = sys::findProgramByName("ld.lld", {HEDDLE_LLVM_TOOLS}))
    return *linker;
  if (auto linker = sys::findProgramByName("ld.lld"))
    return *linker;
  return createStringError(
      "an hsaco needs ld.lld, which was not found; install "
      "lld-22. --emit asm works without it");
}
