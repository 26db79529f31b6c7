//===- RunTool.cpp - Running an assembler or a linker ---------------------===//

#include "CodeGen/RunTool.h"

#include "Support/TemporaryFolder.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace heddle;
using namespace llvm;

void ToolOutput::warn(mlir::MLIRContext *context) const {
  if (StringRef text = StringRef(log).trim(); !text.empty())
    mlir::emitWarning(mlir::UnknownLoc::get(context), text);
}

Expected<ToolOutput> heddle::runTool(StringRef tool, StringRef code,
                                     StringRef inputName,
                                     ArrayRef<StringRef> flags) {
  Expected<TemporaryFolder> temporary = TemporaryFolder::create();
  if (!temporary)
    return temporary.takeError();
  StringRef folder = temporary->getPath();
  std::string input = (folder + "/" + inputName).str();
  std::string output = (folder + "/kernels.bin").str();
  std::string log = (folder + "/log").str();
  if (Error error = writeToOutput(input, [&](raw_ostream &os) {
        os << code;
        return Error::success();
      }))
    return error;
  SmallVector<StringRef> arguments = {tool, input, "-o", output};
  append_range(arguments, flags);
  std::string said;
  int status = sys::ExecuteAndWait(tool, arguments, std::nullopt,
                                   {StringRef(), log, log}, 0, 0, &said);
  if (auto messages = MemoryBuffer::getFile(log))
    said += (*messages)->getBuffer();
  auto binary = MemoryBuffer::getFile(output);
  if (status != 0 || !binary)
    return createStringError(tool + " failed: " + StringRef(said).trim());
  return ToolOutput{(*binary)->getBuffer().str(), said};
}
