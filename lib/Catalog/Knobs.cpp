//===- Knobs.cpp - The numbers that a schedule leaves open ----------------===//

#include "Catalog/Knobs.h"

#include "Support/Refusal.h"
#include "mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace heddle;
using llvm::formatv;
using transform::tune::KnobOp;

static std::string toText(Attribute value) {
  if (auto text = dyn_cast<StringAttr>(value))
    return text.str();
  std::string text;
  llvm::raw_string_ostream os(text);
  value.print(os, /*elideType=*/true);
  return text;
}

static Knob describe(KnobOp op) {
  Knob knob{op.getName().str(),
            op.getSelected() ? toText(*op.getSelected()) : ""};
  if (auto options = dyn_cast<ArrayAttr>(op.getOptions()))
    llvm::append_range(knob.options, llvm::map_range(options, toText));
  return knob;
}

std::vector<Knob> heddle::getKnobs(ModuleOp schedule) {
  std::vector<Knob> knobs;
  llvm::StringSet<> seen;
  schedule.walk([&](KnobOp op) {
    if (seen.insert(op.getName()).second)
      knobs.push_back(describe(op));
  });
  return knobs;
}

static llvm::Expected<Attribute> findOption(KnobOp op, StringRef text) {
  int64_t number = 0;
  bool isNumber = !text.getAsInteger(10, number);
  auto options = dyn_cast<ArrayAttr>(op.getOptions());
  if (!options) {
    Builder builder(op.getContext());
    return isNumber ? Attribute(builder.getI64IntegerAttr(number))
                    : builder.getStringAttr(text);
  }

  IntegerAttr nearest;
  auto getDistance = [&](IntegerAttr option) {
    return std::abs(option.getValue().signedRoundToDouble() -
                    static_cast<double>(number));
  };
  for (Attribute option : options) {
    auto flag = dyn_cast<BoolAttr>(option);
    if (toText(option) == text ||
        (flag && isNumber && number == flag.getValue()))
      return option;
    auto integer = dyn_cast<IntegerAttr>(option);
    if (isNumber && integer && !flag &&
        (!nearest || getDistance(integer) < getDistance(nearest)))
      nearest = integer;
  }
  SmallVector<std::string> notes = {"it takes " +
                                    llvm::join(describe(op).options, ", ")};
  if (nearest)
    notes.push_back(
        formatv("{0}={1} is the nearest", op.getName(), toText(nearest)));
  return refuse(op, formatv("{0} cannot be {1}", op.getName(), text), notes);
}

llvm::Error heddle::setKnobs(ModuleOp schedule, const Settings &settings) {
  SmallVector<KnobOp> ops;
  schedule.walk([&](KnobOp op) { ops.push_back(op); });
  for (const auto &[name, text] : settings) {
    bool isKnown = false;
    for (KnobOp op : ops) {
      if (op.getName() != name)
        continue;
      llvm::Expected<Attribute> value = findOption(op, text);
      if (!value)
        return value.takeError();
      op.setSelectedAttr(*value);
      isKnown = true;
    }
    if (isKnown)
      continue;
    auto names = llvm::map_to_vector(
        getKnobs(schedule), [](const Knob &knob) { return knob.name; });
    return llvm::createStringError(
        "this schedule has no knob '" + name + "'; it has " +
        (names.empty() ? "none" : llvm::join(names, ", ")));
  }
  return llvm::Error::success();
}
