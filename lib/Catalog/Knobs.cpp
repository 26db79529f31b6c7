//===- Knobs.cpp - The numbers that a schedule leaves open ----------------===//

#include "Catalog/Knobs.h"

#include "Support/Refusal.h"
#include "Support/TextFile.h"
#include "mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <yaml-cpp/yaml.h>

using namespace mlir;
using namespace heddle;
using llvm::formatv;
using transform::tune::AlternativesOp;
using transform::tune::KnobOp;

static std::string toText(Attribute value) {
  if (auto text = dyn_cast<StringAttr>(value))
    return text.str();
  std::string text;
  llvm::raw_string_ostream os(text);
  value.print(os, /*elideType=*/true);
  return text;
}

static Knob toKnob(KnobOp op) {
  Knob knob{op.getName().str(),
            op.getSelected() ? toText(*op.getSelected()) : ""};
  if (auto options = dyn_cast<ArrayAttr>(op.getOptions()))
    llvm::append_range(knob.options, llvm::map_range(options, toText));
  return knob;
}

/// A choice among regions is a knob whose values are their numbers.
static Knob toKnob(AlternativesOp op) {
  IntegerAttr selected = op.getSelectedRegionAttrAttr();
  Knob knob{op.getName().str(), selected ? toText(selected) : ""};
  for (unsigned region : llvm::seq(op->getNumRegions()))
    knob.options.push_back(std::to_string(region));
  return knob;
}

std::vector<Knob> heddle::getKnobs(ModuleOp schedule) {
  std::vector<Knob> knobs;
  llvm::StringSet<> seen;
  schedule.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<KnobOp, AlternativesOp>([&](auto knob) {
      if (seen.insert(StringRef(knob.getName())).second)
        knobs.push_back(toKnob(knob));
    });
  });
  return knobs;
}

std::optional<bool> heddle::parseFlag(StringRef text) {
  bool flag = text == "1";
  if (flag || text == "0" ||
      YAML::convert<bool>::decode(YAML::Node(text.str()), flag))
    return flag;
  return std::nullopt;
}

static llvm::Expected<Attribute> findOption(KnobOp op, StringRef text) {
  int64_t number = 0;
  bool isNumber = !text.getAsInteger(10, number);
  auto options = dyn_cast<ArrayAttr>(op.getOptions());
  if (!options) {
    Builder builder(op.getContext());
    // A word such as "n" is a boolean only for a knob that holds one.
    if (std::optional<bool> flag = parseFlag(text);
        flag && (text == "true" || text == "false" ||
                 isa_and_present<BoolAttr>(op.getSelectedAttr())))
      return builder.getBoolAttr(*flag);
    if (!isNumber && llvm::all_of(text.ltrim('-'), llvm::isDigit))
      return refuse(op, formatv("{0} cannot be {1}, which is over 64 bits",
                                op.getName(), text));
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
    auto real = dyn_cast<FloatAttr>(option);
    double wanted = 0;
    if (toText(option) == text ||
        (real && llvm::to_float(text, wanted) &&
         real == FloatAttr::get(real.getType(), wanted)) ||
        (flag && parseFlag(text) == flag.getValue()))
      return option;
    auto integer = dyn_cast<IntegerAttr>(option);
    if (isNumber && integer && !flag &&
        (!nearest || getDistance(integer) < getDistance(nearest)))
      nearest = integer;
  }
  SmallVector<std::string> notes = {"it takes " +
                                    llvm::join(toKnob(op).options, ", ")};
  if (nearest)
    notes.push_back(
        formatv("{0}={1} is the nearest", op.getName(), toText(nearest)));
  return refuse(op, formatv("{0} cannot be {1}", op.getName(), text), notes);
}

static llvm::Error select(KnobOp op, StringRef text) {
  llvm::Expected<Attribute> value = findOption(op, text);
  if (value)
    op.setSelectedAttr(*value);
  return value.takeError();
}

static llvm::Error select(AlternativesOp op, StringRef text) {
  unsigned region = 0;
  if (text.getAsInteger(10, region) || region >= op->getNumRegions())
    return refuse(op, formatv("{0} cannot be {1}", op.getName(), text),
                  {"it takes " + llvm::join(toKnob(op).options, ", ")});
  op.getSelectedRegionParamMutable().clear();
  op.setSelectedRegionAttrAttr(
      Builder(op.getContext()).getI64IntegerAttr(region));
  return llvm::Error::success();
}

llvm::Error heddle::setKnobs(ModuleOp schedule, const Settings &settings) {
  std::vector<Knob> knobs = getKnobs(schedule);
  auto names = llvm::map_to_vector(
      knobs, [](const Knob &knob) { return StringRef(knob.name); });
  for (const std::string &name : llvm::make_first_range(settings))
    if (!llvm::is_contained(names, name))
      return llvm::createStringError(
          "this schedule has no knob '" + name + "'; it has " +
          (names.empty() ? "none" : llvm::join(names, ", ")) +
          suggest(name, names));
  SmallVector<Operation *> ops;
  schedule.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    if (llvm::Error error =
            TypeSwitch<Operation *, llvm::Error>(op)
                .Case<KnobOp, AlternativesOp>([&](auto knob) -> llvm::Error {
                  auto found = settings.find(StringRef(knob.getName()));
                  return found == settings.end() ? llvm::Error::success()
                                                 : select(knob, found->second);
                })
                .Default([](Operation *) -> llvm::Error {
                  return llvm::Error::success();
                }))
      return error;
  return llvm::Error::success();
}

static llvm::Error expandRange(KnobOp op, DictionaryAttr range) {
  constexpr size_t kMaxOptions = 4096;
  std::map<StringRef, int64_t> given;
  for (NamedAttribute entry : range) {
    auto number = dyn_cast<IntegerAttr>(entry.getValue());
    if (!llvm::is_contained({"min", "max", "step", "factor"},
                            entry.getName().getValue()) ||
        !number || !number.getType().isSignlessInteger(64))
      return refuse(op, "a range has the integers min and max, and may have a "
                        "step or a factor");
    given[entry.getName()] = number.getInt();
  }
  bool multiplies = given.contains("factor");
  if (!given.contains("min") || !given.contains("max") ||
      given["min"] > given["max"])
    return refuse(op, "a range needs a min, and a max that is not below it");
  if (multiplies && given.contains("step"))
    return refuse(op, "a range has a step or a factor, and not both");
  int64_t step = given.try_emplace("step", 1).first->second;
  if (step < 1 || (multiplies && (given["factor"] < 2 || given["min"] < 1)))
    return refuse(op, "this range never reaches its max");
  SmallVector<int64_t> options;
  for (std::optional<int64_t> next = given["min"];
       next && *next <= given["max"];
       next = multiplies ? llvm::checkedMul(*next, given["factor"])
                         : llvm::checkedAdd(*next, step)) {
    if (options.size() == kMaxOptions)
      return refuse(op,
                    formatv("a range has at most {0} options", kMaxOptions));
    options.push_back(*next);
  }
  op.setOptionsAttr(Builder(op.getContext()).getI64ArrayAttr(options));
  return llvm::Error::success();
}

llvm::Error heddle::expandRanges(ModuleOp schedule) {
  SmallVector<KnobOp> knobs;
  schedule.walk([&](KnobOp op) { knobs.push_back(op); });
  for (KnobOp op : knobs)
    if (auto range = dyn_cast_if_present<DictionaryAttr>(op.getOptionsAttr()))
      if (llvm::Error error = expandRange(op, range))
        return error;
  return llvm::Error::success();
}
