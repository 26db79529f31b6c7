//===- Case.cpp - Checks one case of a suite ------------------------------===//

#include "interpreter/Regress/Case.h"
#include "CodeGen/Finish.h"
#include "CodeGen/Resources.h"
#include "Driver/Files.h"
#include "Driver/Simulation.h"
#include "Support/Diff.h"
#include "Support/TextFile.h"
#include "interpreter/Verdicts.h"
#include "llvm/FileCheck/FileCheck.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace heddle;
using namespace heddle::regress;
using llvm::createStringError;
using llvm::Error;

static Error compareWithGolden(const Case &one, StringRef text, bool updates) {
  constexpr size_t kMaxLines = 200;
  llvm::Expected<SourceText> golden = SourceText::read(one.golden);
  if (!golden && !updates)
    return createStringError(toString(golden.takeError()) +
                             "; --update writes the golden");
  std::string diff = golden
                         ? getDiff(golden->getContents().rtrim(), text.rtrim())
                         : toString(golden.takeError());
  if (diff.empty())
    return Error::success();
  if (updates) {
    if (StringRef folder = llvm::sys::path::parent_path(one.golden);
        !folder.empty())
      if (std::error_code code = llvm::sys::fs::create_directories(folder))
        return llvm::createFileError(folder, code);
    return writeFile(one.golden, [&](raw_ostream &os) { os << text; });
  }
  SmallVector<StringRef> lines;
  StringRef(diff).rtrim('\n').split(lines, '\n');
  llvm::errs() << "--- " << one.golden << "\n+++ the output\n"
               << llvm::join(ArrayRef(lines).take_front(kMaxLines), "\n")
               << "\n";
  if (lines.size() > kMaxLines)
    llvm::errs() << "... and " << lines.size() - kMaxLines << " more lines\n";
  return createStringError("the output differs from " + one.golden +
                           "; if that is right, run with --update");
}

static Error matchPatterns(const Case &one, StringRef text) {
  llvm::Expected<SourceText> file = SourceText::read(one.patterns);
  if (!file)
    return file.takeError();
  // Patterns stand in comments, which reading IR leaves as they are.
  llvm::Expected<std::string> patterns =
      cleanText(file->getContents(), Syntax::Plain, one.patterns);
  if (!patterns)
    return patterns.takeError();
  llvm::FileCheck checker{llvm::FileCheckRequest()};
  llvm::SourceMgr files;
  auto add = [&](StringRef contents, StringRef name) {
    llvm::SmallString<0> space;
    StringRef canonical = checker.CanonicalizeFile(
        *llvm::MemoryBuffer::getMemBufferCopy(contents), space);
    unsigned id = files.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBufferCopy(canonical, name), SMLoc());
    return files.getMemoryBuffer(id)->getBuffer();
  };
  if (checker.readCheckFile(files, add(*patterns, one.patterns)) ||
      !checker.checkInput(files, add(text, "the output")))
    return createStringError("the output does not match the patterns in " +
                             one.patterns);
  return Error::success();
}

static Error checkLimit(const Case &one, const std::string &name,
                        int64_t value) {
  auto limit = one.limits.find(name);
  if (limit == one.limits.end() || value <= limit->second)
    return Error::success();
  return createStringError(llvm::formatv("{0} is {1}, over the limit of {2}",
                                         name, value, limit->second));
}

/// A name that is no count's own covers all that begin with it, as mma.sync
/// does.
static Error checkCount(const Case &one, const std::string &name,
                        const std::map<std::string, uint64_t> &counts) {
  std::optional<uint64_t> total;
  for (const auto &[counted, count] : counts)
    if (counts.contains(name) ? counted == name
                              : counted.starts_with(name + "."))
      total = total.value_or(0) + count;
  // Only a limit of 0 can mean that there should be none; any other is a slip.
  if (!total && one.limits.at(name))
    return createStringError(
        "the run has no count named " + name +
        "; `heddle verify --json` lists those that it has");
  return checkLimit(one, name, static_cast<int64_t>(total.value_or(0)));
}

static Error simulate(const Case &one, ModuleOp original,
                      const Payload &payload) {
  const CompileOptions &options = one.request.options;
  bool compares = one.verifies && payload.hasSchedule(options);
  auto verdict = verifyModule(original, payload.getModule(), compares,
                              options.function, one.request.check);
  if (!verdict)
    return verdict.takeError();
  doubtIfIdle(*verdict, compares && !options.trace.stopAfter);
  printFindings(*verdict);
  Error errors =
      verdict->isOk()
          ? Error::success()
          : createStringError(verdict->isWrong()
                                  ? "the simulation failed"
                                  : "the simulation is inconclusive");
  std::map<std::string, uint64_t> counts = listCounts(verdict->report);
  for (const std::string &name :
       llvm::make_filter_range(llvm::make_first_range(one.limits), isCountName))
    errors = joinErrors(std::move(errors), checkCount(one, name, counts));
  return errors;
}

static Error checkResources(const Case &one, const Payload &payload) {
  if (Error error = finishLowering(payload.getModule(), *payload.chip))
    return error;
  auto used = measureResources(payload.getModule(), *payload.chip);
  if (!used)
    return used.takeError();
  auto getMost = [&](int64_t Resources::*amount) {
    int64_t most = 0;
    for (const Resources &kernel : *used)
      most = std::max(most, kernel.*amount);
    return most;
  };
  return joinErrors(
      joinErrors(
          checkLimit(one, "registers", getMost(&Resources::registers)),
          checkLimit(one, "stack_bytes", getMost(&Resources::stackBytes))),
      checkLimit(one, "shared_bytes", getMost(&Resources::sharedBytes)));
}

static Error checkIn(Workspace &workspace, const Case &one, bool updates) {
  const CompileOptions &options = one.request.options;
  auto payload = Payload::read(workspace, options, one.request.payload);
  if (!payload)
    return payload.takeError();
  OwningOpRef<ModuleOp> original = payload->getModule().clone();
  if (Error error = payload->schedule(workspace, options))
    return error;
  std::string text;
  llvm::raw_string_ostream(text) << payload->getModule() << "\n";

  // Every check runs, so that one report tells all that is wrong.
  Error errors = Error::success();
  auto note = [&](Error error) {
    errors = joinErrors(std::move(errors), std::move(error));
  };
  auto limits = llvm::make_first_range(one.limits);
  if (!one.patterns.empty())
    note(matchPatterns(one, text));
  if (one.verifies || llvm::any_of(limits, isCountName))
    note(simulate(one, *original, *payload));
  if (!llvm::all_of(limits, isCountName))
    note(checkResources(one, *payload));
  if (!one.golden.empty() && (!updates || !errors))
    note(compareWithGolden(one, text, updates));
  return errors;
}

static Error checkRefusal(const Case &one) {
  const CompileOptions &options = one.request.options;
  Driver driver = getDriver();
  driver.listener = nullptr;
  // An error before the first step is about the case, and not its payload.
  bool hasStarted = false;
  auto onStep = [&](auto &&...) { hasStarted = true; };
  Outcome outcome = driver.run(options, [&](Workspace &workspace) {
    auto payload = Payload::read(workspace, options, one.request.payload);
    if (!payload)
      return payload.takeError();
    payload->hooks.before = onStep;
    return payload->schedule(workspace, options);
  });
  if (outcome)
    return createStringError("the schedule does not refuse");
  if (hasStarted && llvm::any_of(outcome.messages, [&](const Message &message) {
        return message.kind == Message::Kind::Error &&
               StringRef(message.text).contains(one.refusal);
      }))
    return Error::success();
  for (const Message &message : outcome.messages)
    llvm::errs() << message.rendered;
  return createStringError("that is not a refusal with '" + one.refusal + "'");
}

Error regress::checkCase(const Case &one, bool updates) {
  if (!one.refusal.empty())
    return checkRefusal(one);
  return toError(
      getDriver().run(one.request.options, [&](Workspace &workspace) {
        return checkIn(workspace, one, updates);
      }));
}
