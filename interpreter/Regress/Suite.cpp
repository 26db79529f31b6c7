//===- Suite.cpp - A regression suite's file ------------------------------===//

#include "interpreter/Regress/Suite.h"
#include "Catalog/Fields.h"
#include "interpreter/Verdicts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"
#include <filesystem>

using namespace heddle;
using namespace heddle::regress;
using llvm::StringRef;

static constexpr int64_t kVersion = 1;
static constexpr size_t kMaxCases = 100000;

namespace {

/// The target or a knob, with one value or several to try in turn.
struct Axis {
  /// Empty for the target.
  std::string knob;
  std::vector<std::string> values;
};

} // namespace

/// Suites come from Windows too, and no path may be taken for standard input.
static std::string toPath(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path == "-" ? "./" + path : path;
}

static std::vector<std::string> readPaths(const yaml::Mapping &map,
                                          StringRef key) {
  std::vector<std::string> paths = map.getTexts(key);
  std::ranges::transform(paths, paths.begin(), toPath);
  return paths;
}

static Request readRequest(const yaml::Mapping &map) {
  Request request{toPath(map.getText("payload")),
                  {.schedule = toPath(map.getText("schedule", "")),
                   .tunedFile = toPath(map.getText("tuned", "")),
                   .function = map.getText("function", ""),
                   .libraries = readPaths(map, "library")},
                  {.run = {.isSerial = true},
                   .inputs = readPaths(map, "inputs"),
                   .expected = readPaths(map, "expected")}};
  // A bare name would be looked for among the system's libraries.
  for (const std::string &plugin : readPaths(map, "plugin"))
    request.options.plugins.push_back(std::filesystem::path(".") / plugin);
  if (map.has("stop_after"))
    request.options.trace.stopAfter = map.getNumber("stop_after");
  for (const std::string &sizes : map.getTexts("sizes"))
    for (StringRef word : llvm::split(sizes, ','))
      if (int64_t &size = request.check.run.dynamicSizes.emplace_back();
          word.getAsInteger(10, size) || size < 0)
        yaml::fail(map["sizes"], "'sizes' takes sizes such as [200, 328, 136]");
  if (map.has("sizes") && map.has("inputs"))
    yaml::fail(map["sizes"],
               "'inputs' have sizes of their own, so they exclude 'sizes'");
  return request;
}

static Case readFixedPart(const yaml::Mapping &map) {
  Case fixed{map.getText("name"), readRequest(map),
             toPath(map.getText("golden", "")),
             toPath(map.getText("check", "")), map.getText("refuses", "")};
  if (map.has("refuses") && fixed.refusal.empty())
    yaml::fail(map["refuses"], "'refuses' takes some words of the error");
  for (StringRef key :
       {"golden", "check", "verify", "inputs", "expected", "sizes", "limits"})
    if (map.has("refuses") && map.has(key))
      yaml::fail(map[key],
                 "a case that 'refuses' has no result, so it excludes '" + key +
                     "'");
  fixed.verifies = map.getFlag(
      "verify", map.has("inputs") || map.has("expected") || map.has("sizes"));
  yaml::Mapping limits(map["limits"], "'limits'");
  for (const std::string &limit : limits.keys) {
    if (!llvm::is_contained(Case::kResources, limit) && !isCountName(limit))
      yaml::fail(limits[limit],
                 "unknown key '" + limit + "' in 'limits'; it takes " +
                     llvm::join(Case::kResources, ", ") +
                     ", and the counts of `heddle verify --json`, such as "
                     "bank_conflicts, launches and traffic.arg0.read");
    fixed.limits[limit] = limits.getNumber(limit);
  }
  if (!fixed.verifies && map.has("expected"))
    yaml::fail(map["verify"], "'expected' needs 'verify'");
  fixed.timeoutSeconds = map.getNumber("timeout", 0, 1);
  return fixed;
}

static std::vector<Axis> readAxes(const yaml::Mapping &map) {
  std::vector<Axis> axes;
  if (map.has("target"))
    axes.push_back({"", readChips(map, "target")});
  yaml::Mapping knobs(map["set"], "'set'");
  if (knobs.has(""))
    yaml::fail(map["set"], "a knob needs a name");
  for (const std::string &knob : knobs.keys)
    axes.push_back({knob, knobs.getTexts(knob)});
  return axes;
}

/// Puts `point` before the first dot of the file's name.
static std::string getGoldenFor(StringRef path, std::string point) {
  std::ranges::replace_if(
      point,
      [](char c) {
        return !llvm::isAlnum(c) && !StringRef("_-=.").contains(c);
      },
      '_');
  size_t dot =
      path.find('.', path.size() - llvm::sys::path::filename(path).size() + 1);
  return (path.take_front(dot) + "." + point + path.substr(dot)).str();
}

static void expand(const YAML::Node &node, std::vector<Case> &cases) {
  yaml::Mapping map(node, "a case",
                    {"name", "payload", "schedule", "target", "set", "tuned",
                     "library", "plugin", "function", "stop_after", "golden",
                     "check", "verify", "inputs", "expected", "sizes", "limits",
                     "refuses", "timeout"});
  Case fixed = readFixedPart(map);
  std::vector<Axis> axes = readAxes(map);
  size_t count = 1;
  for (const Axis &axis : axes)
    count = std::min(count * axis.values.size(), kMaxCases + 1);
  if (cases.size() + count > kMaxCases)
    yaml::fail(node,
               "a suite may have at most " + llvm::Twine(kMaxCases) + " cases");
  for (size_t index = 0; index < count; ++index) {
    Case &one = cases.emplace_back(fixed);
    std::vector<std::string> point;
    size_t period = count;
    for (const Axis &axis : axes) {
      period /= axis.values.size();
      const std::string &value =
          axis.values[index / period % axis.values.size()];
      CompileOptions &options = one.request.options;
      (axis.knob.empty() ? options.target : options.knobs[axis.knob]) = value;
      if (axis.values.size() > 1)
        point.push_back(axis.knob.empty() ? value : axis.knob + "=" + value);
    }
    if (!point.empty())
      one.name += "[" + llvm::join(point, ",") + "]";
    if (!point.empty() && !one.golden.empty())
      one.golden = getGoldenFor(one.golden, llvm::join(point, "."));
  }
}

static std::string normalize(StringRef path) {
  return std::filesystem::path(path.str()).lexically_normal().string();
}

/// --update writes a golden, so nothing else may be kept in its file.
static void checkGoldens(const YAML::Node &suite, llvm::ArrayRef<Case> cases) {
  llvm::StringSet<> taken;
  for (const Case &one : cases) {
    const auto &[payload, options, check] = one.request;
    std::array paths = {one.patterns, payload, options.schedule};
    for (StringRef path : llvm::concat<const std::string>(
             paths, options.libraries, check.inputs, check.expected))
      taken.insert(normalize(path));
  }
  for (const Case &one : cases)
    if (!one.golden.empty() && !taken.insert(normalize(one.golden)).second)
      yaml::fail(suite, "the golden of '" + one.name + "', " + one.golden +
                            ", is also an input or another case's golden");
}

llvm::Expected<std::vector<Case>> regress::readSuite(StringRef path) {
  std::vector<Case> cases;
  llvm::Error error = yaml::readYaml(path, [&](const YAML::Node &node) {
    yaml::Mapping file(node, "a suite", {"version", "cases"});
    if (file.getNumber("version", kVersion, 1) > kVersion)
      yaml::fail(file["version"], "this Heddle reads suites up to version " +
                                      llvm::Twine(kVersion));
    llvm::StringSet<> names;
    for (const YAML::Node &item : file.getList("cases")) {
      size_t first = cases.size();
      expand(item, cases);
      for (const Case &one : llvm::drop_begin(cases, first))
        if (!names.insert(one.name).second)
          yaml::fail(item, "the name '" + one.name + "' is repeated");
    }
    if (cases.empty())
      yaml::fail(node, "this suite has no cases");
    checkGoldens(node, cases);
  });
  if (error)
    return error;
  return cases;
}
