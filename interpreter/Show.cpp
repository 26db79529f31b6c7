//===- Show.cpp - heddle show ---------------------------------------------===//

#include "interpreter/Flags.h"
#include "llvm/Support/FormatVariadic.h"

using namespace heddle;
using namespace llvm;

/// The description is in comments, so that the output is itself a schedule.
static Error showIn(Workspace &workspace, StringRef name, bool isFlat) {
  Expected<const CatalogEntry &> entry = workspace.getCatalog().lookup(name);
  if (!entry)
    return entry.takeError();
  auto schedule = workspace.link(*entry);
  if (!schedule)
    return schedule.takeError();
  if (isFlat && entry->isLibrary)
    return createStringError(name +
                             " is a library, so it has no steps of its own");
  Expected<SourceText> text = SourceText::read(entry->path);
  if (!text)
    return text.takeError();

  raw_ostream &os = outs();
  os << "// " << entry->name << ": "
     << join(split(StringRef(entry->purpose).trim(), '\n'), "\n// ")
     << "\n// targets: "
     << (entry->targets.empty() ? "any" : join(entry->targets, ", ")) << "\n";
  for (const TypeRule &rule : entry->types) {
    os << "// types: " << join(rule.inputs, " or ") << " into "
       << rule.accumulator;
    if (!rule.needs.empty())
      os << ", if " << rule.needs << "=true";
    os << (rule.preset.empty() ? "" : ", with");
    for (const auto &[knob, value] : rule.preset)
      os << " " << knob << "=" << value;
    os << "\n";
  }
  for (const Knob &knob : getKnobs(*schedule->module))
    os << formatv("// knob: {0}={1}, of {2}\n", knob.name, knob.value,
                  join(knob.options, " "));
  os << "\n";
  if (!isFlat) {
    os << text->getContents();
    return Error::success();
  }
  flatten(schedule->entry);
  schedule->entry.setSymName(kEntrySequence);
  os << *schedule->module << "\n";
  return Error::success();
}

Command heddle::getShowCommand() {
  return {"show",
          "NAME",
          "Print a schedule's purpose, targets, knobs and source.",
          "matmul_mma_sync > mine.mlir",
          withLibraryFlags(
              {{"--flat", "", "print the steps in place of the includes"}}),
          [](const Arguments &arguments) {
            return runInDriver(arguments, [&](Workspace &workspace, Request &) {
              return showIn(workspace, arguments.getOperand(),
                            arguments.has("--flat"));
            });
          }};
}
