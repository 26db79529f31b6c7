//===- Kit.cpp - Measuring candidates, here or elsewhere ------------------===//

#include "interpreter/Tune/Kit.h"

#include "Driver/Bundling.h"
#include "Driver/Files.h"
#include "Support/TextFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <set>

using namespace heddle;
using namespace heddle::tune;
using namespace llvm;

static constexpr StringLiteral kScript = R"sh(#!/bin/sh
# Checks and times each candidate on this machine's GPU. A second run goes on
# from where the first stopped. `heddle tune --from-kit` reads what it leaves.
cd "$(dirname "$0")" || exit 1
chmod +x heddle-launch
for layer in */; do
  [ -f "$layer/flags" ] || continue
  set --
  while IFS= read -r flag; do set -- "$@" "$flag"; done <"$layer/flags"
  # With no GPU, or the wrong one, every candidate would fail alike.
  ./heddle-launch "$layer/reference" "$1" "$2" >/dev/null || exit 1
  for entry in "$layer"*/entry.yaml; do
    here=${entry%/*}
    [ -f "$entry" ] && [ ! -f "$here/timing.txt" ] || continue
    if timeout --foreground 120 ./heddle-launch "$here/bundle" "$@" --bench \
      --against "$layer/reference" >"$here/log.txt" 2>&1; then
      mv "$here/log.txt" "$here/timing.txt"
      echo "$here: $(tail -n 1 "$here/timing.txt")" >&2
    else
      echo "error: the launcher's exit status was $?" >>"$here/log.txt"
      echo "$here: $(grep -m 1 error "$here/log.txt")" >&2
    fi
  done
done
)sh";

Error tune::startKit(StringRef kit, ArrayRef<std::string> inputs) {
  for (StringRef name : {"/run.sh", "/heddle-launch"})
    if (Error error = checkIsNoInput((kit + name).str(), inputs))
      return error;
  std::string script = (kit + "/run.sh").str();
  if (sys::fs::exists(script) && !sys::fs::exists(kit + "/heddle-launch"))
    return createStringError("cannot write " + script +
                             ": a file that is no part of a kit is there");
  if (Error error = writeText(kit, "run.sh", kScript))
    return error;
  std::string launcher = getToolFolder() + "/heddle-launch";
  if (std::error_code code =
          sys::fs::copy_file(launcher, kit + "/heddle-launch"))
    return createFileError(launcher, code);
  return Error::success();
}

Error tune::packReference(const Payload &plain, const TuningTask &task,
                          const Search &search, StringRef layer) {
  if (Error error = writeBundle(plain, (layer + "/reference").str(),
                                search.request.listInputs()))
    return error;
  // The plain kernel rounds such a sum after every product.
  bool isRough = StringRef(task.signature.accumulator).ends_with("f16");
  std::string sizes = search.getSizes();
  // The script runs the reference with the first two.
  return writeText(layer, "flags",
                   formatv("--function={0}\n{1}{2}\n--tolerance={3}\n",
                           task.function,
                           sizes.empty() ? "--seed=0" : "--sizes=", sizes,
                           isRough ? "0.125" : "0.016")
                       .str());
}

Error tune::runKit(StringRef kit) {
  std::string script = (kit + "/run.sh").str();
  if (sys::ExecuteAndWait("/bin/sh", {"sh", "--", script}))
    return createStringError(
        "cannot measure on this machine; --pack DIR makes a kit for another, "
        "and --device model needs no GPU");
  return Error::success();
}

/// The folders in `folder` that hold `file`, sorted.
static Expected<std::vector<std::string>> listHolders(StringRef folder,
                                                      StringRef file) {
  std::set<std::string> paths;
  std::error_code code;
  for (sys::fs::directory_iterator item(folder, code), end;
       !code && item != end; item.increment(code))
    if (sys::fs::exists(item->path() + "/" + file))
      paths.insert(item->path());
  if (code)
    return createFileError(folder, code);
  return std::vector(paths.begin(), paths.end());
}

Expected<std::vector<std::string>> tune::listLayers(StringRef kit) {
  auto layers = listHolders(kit, "flags");
  if (layers && layers->empty())
    return createStringError(kit + " is no kit of `heddle tune --pack`");
  return layers;
}

static std::string readLog(const std::string &path) {
  return expectedToOptional(readBytes(path, 1 << 20)).value_or("");
}

/// The microseconds in the launcher's last line; none if it does not say.
static std::optional<double> readTiming(const std::string &candidate) {
  std::string log = readLog(candidate + "/timing.txt");
  auto [before, after] = StringRef(log).rsplit(" ms per call");
  double milliseconds = 0;
  if (after.empty() || !to_float(before.rsplit(' ').second, milliseconds) ||
      !std::isfinite(milliseconds) || milliseconds <= 0)
    return std::nullopt;
  return 1000 * milliseconds;
}

Expected<std::vector<TunedEntry>> tune::readCandidates(StringRef layer,
                                                       bool needsTimings) {
  auto folders = listHolders(layer, kEntryFile);
  if (!folders)
    return folders.takeError();
  // The estimate settles a tie of timings, and the search's order one of both.
  std::multimap<std::array<double, 3>, TunedEntry> ranked;
  for (const std::string &folder : *folders) {
    auto file = TunedFile::read(folder + "/" + kEntryFile.str());
    if (!file)
      return file.takeError();
    for (TunedEntry entry : file->getEntries()) {
      std::optional<double> measured = needsTimings ? readTiming(folder) : 0;
      if (!measured) {
        std::string log = readLog(folder + "/log.txt");
        StringRef why = findFirstError(log);
        errs() << "warning: left out " << describe(entry) << ": "
               << (why.empty() ? "it has not been timed" : why) << "\n";
        continue;
      }
      auto take = [&](const char *name) {
        double number = INFINITY;
        if (auto found = entry.findings.find(name);
            found != entry.findings.end())
          to_float(found->second, number);
        return number;
      };
      std::array place = {*measured, take("estimated_us"), take("order")};
      entry.findings.erase("order");
      if (needsTimings)
        entry.findings = {{"measured_us", formatv("{0:F2}", *measured)}};
      ranked.emplace(place, entry);
    }
  }
  if (ranked.empty())
    return createStringError("no candidate in " + layer +
                             " has a right result and a timing; run.sh gives "
                             "those, on a machine with the GPU");
  auto entries = make_second_range(ranked);
  return std::vector(entries.begin(), entries.end());
}
