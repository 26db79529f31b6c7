//===- Assemble.cpp - Running ptxas or ld.lld -----------------------------===//

#include "CodeGen/CodeGen.h"
#include "CodeGen/Toolchain.h"
#include "Support/TemporaryFolder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

Expected<std::string> heddle::assemble(StringRef code, const Chip &chip,
                                       std::string *report) {
  bool isNvidia = chip.vendor == Vendor::Nvidia;
  Expected<std::string> tool = isNvidia ? findPtxas() : findLinker();
  if (!tool)
    return tool.takeError();

  Expected<TemporaryFolder> temporary = TemporaryFolder::create();
  if (!temporary)
    return temporary.takeError();
  StringRef folder = temporary->getPath();
  std::string input =
      (folder + (isNvidia ? "/kernels.ptx" : "/kernels.o")).str();
  std::string output = (folder + "/kernels.bin").str();
  std::string log = (folder + "/log").str();
  if (Error error = writeToOutput(input, [&](raw_ostream &os) {
        os << code;
        return Error::success();
      }))
    return error;

  SmallVector<StringRef> arguments = {*tool, input, "-o", output};
  if (isNvidia)
    arguments.append({"-arch", chip.name});
  else
    arguments.append({"-shared", "--no-undefined"});
  if (isNvidia && report)
    arguments.push_back("--verbose");
  std::string problem;
  int status = sys::ExecuteAndWait(*tool, arguments, std::nullopt,
                                   {StringRef(), log, log}, 0, 0, &problem);
  if (auto messages = MemoryBuffer::getFile(log))
    problem += (*messages)->getBuffer();
  auto binary = MemoryBuffer::getFile(output);
  if (status != 0 || !binary)
    return createStringError(*tool + " failed: " + StringRef(problem).trim());
  // ptxas only mentions these, and then makes a kernel that is far slower than
  // its schedule says.
  for (StringRef line : split(problem, '\n'))
    if ((line.contains("wgmma") && line.contains("serialized")) ||
        (line.contains("setmaxnreg") && line.contains("ignored")))
      return createStringError(line.trim() +
                               (line.contains("insufficient register")
                                    ? "; use a smaller tile or more warps"
                                    : ""));
  if (report)
    *report = problem;
  else
    errs() << problem;
  return (*binary)->getBuffer().str();
}
