//===- Doctor.cpp - heddle doctor -----------------------------------------===//

#include "Amd/CodeGen/Toolchain.h"
#include "Nvidia/CodeGen/Toolchain.h"
#include "Runtime/Driver.h"
#include "Simulator/Host/Program.h"
#include "interpreter/Flags.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"

using namespace heddle;
using namespace llvm;

static Expected<std::string> findCatalog() {
  Catalog catalog;
  if (Error error = catalog.add(getDriver().catalogFolder, /*isUsers=*/false))
    return error;
  return getDriver().catalogFolder;
}

static Expected<std::string> findPrintLibraries() {
  for (StringRef path : sim::getPrintLibraries())
    if (!sys::fs::exists(path))
      return createStringError(
          path + " was not found; install MLIR's runner libraries");
  return sim::getPrintLibraries().front().str();
}

static Expected<std::string> findDriver(bool isCuda) {
  if (Error error = catchFailure([&] { runtime::openDriverLibrary(isCuda); }))
    return error;
  return "loaded";
}

static Error diagnose(const Arguments &) {
  auto print = [](StringRef name, StringRef cost, Expected<std::string> found) {
    if (found)
      outs() << formatv("found    {0,-16} {1}\n", name, *found);
    else
      outs() << formatv("missing  {0,-16} without it, {1}\n{2,26}{3}\n", name,
                        cost, "", toString(found.takeError()));
  };
  print("MLIR", "", LLVM_VERSION_STRING);
  print("catalogue", "no command but this one works", findCatalog());
  print("ptxas", "there is no cubin, NVIDIA bundle, or limit on registers",
        findPtxas());
  print("libdevice", "NVIDIA kernels have only the common maths functions",
        findLibdevice());
  print("ocml", "AMD kernels have only the common maths functions", findOcml());
  print("ld.lld", "there is no hsaco or AMD bundle", findLinker());
  print("runner libraries", "simulated host code cannot print",
        findPrintLibraries());
  print("CUDA driver", "NVIDIA kernels run only on the simulator",
        findDriver(/*isCuda=*/true));
  print("HIP runtime", "AMD kernels run only on the simulator",
        findDriver(/*isCuda=*/false));
  return Error::success();
}

Command heddle::getDoctorCommand() {
  return {
      "doctor", "", "List the tools found, and what each missing one costs.",
      "",       {}, diagnose};
}
