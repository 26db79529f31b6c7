//===- Choosing.cpp - The schedule and the knobs for a layer --------------===//

#include "interpreter/Choosing.h"

using namespace heddle;
using namespace llvm;

Expected<Chooser> Chooser::create(Workspace &workspace,
                                  const Arguments &arguments, const Chip &chip,
                                  const TunedEntry *trial) {
  Chooser chooser(workspace, chip, trial);
  for (StringRef setting : arguments.getAll("--set")) {
    auto [name, value] = setting.split('=');
    if (name.empty() || value.empty())
      return make_error<UsageError>("--set takes KNOB=VALUE, not '" + setting +
                                    "'");
    chooser.settings[name.str()] = value;
  }
  if (arguments.has("--tuned"))
    if (Error error =
            TunedFile::read(arguments.get("--tuned")).moveInto(chooser.file))
      return error;
  for (const std::string &path :
       reverse(workspace.getCatalog().getTunedFiles()))
    if (Error error =
            TunedFile::read(path).moveInto(chooser.shipped.emplace_back()))
      return error;
  return chooser;
}

const TunedEntry *Chooser::findTuned(const Problem &problem,
                                     StringRef schedule) {
  TunedKey key = TunedKey::get(chip, problem);
  if (trial && trial->key == key)
    return trial;
  if (!file || problem.kind == "other")
    return nullptr;
  const TunedEntry *found = file->lookup(key);
  if (found && (schedule.empty() || found->schedule == schedule))
    return found;
  std::string warning =
      found ? formatv("{0}:{1}: warning: this entry is for {2}, and is not "
                      "used for {3}\n",
                      file->getPath(), found->line, found->schedule, schedule)
                  .str()
            : formatv("warning: {0} has no entry for {1}\n", file->getPath(),
                      key.describe())
                  .str();
  if (warnings.insert(warning).second)
    errs() << warning;
  return nullptr;
}

Expected<Choice> Chooser::follow(const TunedEntry &tuned, StringRef path,
                                 const Problem &problem, Settings own) {
  auto blame = [&](Error error) {
    return createStringError(
        formatv("{0}:{1}: {2}", path, tuned.line, toString(std::move(error))));
  };
  auto entry = workspace.getCatalog().lookup(tuned.schedule);
  if (!entry)
    return blame(createStringError(
        toString(entry.takeError()) +
        "\nnote: a schedule in a file needs --schedule FILE too"));
  Expected<Schedule> schedule = workspace.link(*entry);
  if (!schedule)
    return schedule.takeError();
  if (Error error = setKnobs(*schedule->module, tuned.knobs))
    return blame(std::move(error));
  own.insert(tuned.knobs.begin(), tuned.knobs.end());
  return Choice{&*entry, entry->addPresets(own, problem, chip)};
}

Expected<Space> Chooser::getSpace(const CatalogEntry &entry,
                                  const Problem &problem) {
  Expected<Schedule> schedule = workspace.link(entry);
  if (!schedule)
    return schedule.takeError();
  if (Error error =
          setKnobs(*schedule->module, entry.addPresets({}, problem, chip)))
    return error;
  return Space{entry.name, entry.traits, getKnobs(*schedule->module), settings};
}

Expected<Choice> Chooser::choose(const Problem &problem) {
  Settings own = settings;
  const Problem *taken = &problem;
  auto entry = workspace.getCatalog().choose(chip, problem, own);
  if (!entry && problem.general) {
    consumeError(entry.takeError());
    taken = problem.general.get();
    entry = workspace.getCatalog().choose(chip, *taken, own);
  }
  if (!entry)
    return entry.takeError();

  if (const TunedEntry *tuned = findTuned(problem, ""))
    return follow(*tuned, file ? file->getPath() : "", *taken, own);
  // A measurement says nothing of other settings.
  for (const TunedFile &measured : shipped)
    if (const TunedEntry *tuned = measured.lookup(TunedKey::get(chip, problem));
        tuned && settings.empty())
      return follow(*tuned, measured.getPath(), *taken, own);
  if (!entry->traits.tiles.empty()) {
    Expected<Space> space = getSpace(*entry, *taken);
    if (!space)
      return space.takeError();
    own.merge(pickTile(chip, problem, *space));
  }
  return Choice{&*entry, entry->addPresets(own, *taken, chip)};
}

Expected<Choice> Chooser::configure(const CatalogEntry &entry,
                                    ArrayRef<Problem> problems) {
  for (const Problem &problem : problems)
    if (const TunedEntry *tuned = findTuned(problem, entry.name))
      return follow(*tuned, file ? file->getPath() : "", problem, settings);
  return Choice{&entry, entry.addPresets(settings, problems, chip)};
}

Settings Chooser::configure(StringRef name, ArrayRef<Problem> problems) {
  Settings own = settings;
  const TunedEntry *first = nullptr;
  for (const Problem &problem : problems) {
    const TunedEntry *tuned = findTuned(problem, name);
    if (tuned && !first) {
      first = tuned;
      own.insert(tuned->knobs.begin(), tuned->knobs.end());
    } else if (tuned && file && tuned->knobs != first->knobs) {
      errs() << formatv(
          "{0}:{1}: warning: this entry is not used: a schedule in a "
          "file runs once, with the knobs of line {2}\n",
          file->getPath(), tuned->line, first->line);
    }
  }
  return own;
}
