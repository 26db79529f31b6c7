//===- SyncInstructions.cpp - PTX's barriers, fences and exchanges between lanes
//===//

#include "Simulator/Ptx/Translator.h"

using namespace heddle::sim;
using namespace heddle::sim::ptx;
using llvm::StringRef;
using Kind = Site::Kind;

static constexpr Slot kZero = KernelBuilder::kZero;

static Slot isZero(KernelBuilder &b, Slot value) {
  return b.compute(fn::compare, {.detail = kEqual}, 1, value);
}

/// Writes `values` to the one or two registers of `result`.
static void writePair(Translator &t, const Operand &result, Slot value,
                      unsigned bits, Slot predicate) {
  llvm::ArrayRef<Operand> parts = Translator::getParts(result);
  if (parts.empty() || parts.size() > 2)
    t.fail("has one result or two");
  t.write(parts[0], value, bits);
  if (parts.size() > 1)
    t.write(parts[1], predicate, 1);
}

/// The mask of the lanes that meet is the last operand.
static Translator::Slots meetLanes(Translator &t, const Site &site,
                                   Translator::Slots words = {}) {
  if (!t.take("sync"))
    t.refuse();
  words.resize(3, kZero);
  words.push_back(t.read());
  return t.b.execute(site, words, 2);
}

static void translateShuffle(Translator &t) {
  static constexpr std::array kNames = {"shfl.idx", "shfl.up", "shfl.down",
                                        "shfl.bfly"};
  unsigned mode = t.takeIndex({"idx", "up", "down", "bfly"});
  t.take("b32");
  const Operand &result = t.next();
  Slot both = meetLanes(t,
                        {.kind = Kind::Shuffle,
                         .name = kNames[mode],
                         .shuffle = static_cast<Site::ShuffleMode>(mode)},
                        {t.read(), t.read(), t.read()})[0];
  Slot isInRange =
      result.kind == Operand::Kind::List ? t.b.extract(both, 32, 1) : kZero;
  writePair(t, result, t.b.extract(both, 0, 32), 32, isInRange);
}

static void translateVote(Translator &t) {
  static constexpr std::array<Function, 4> kVotes = {
      [](const Inputs &x) { return x.a; },
      [](const Inputs &x) -> Word { return x.a == x.b; },
      [](const Inputs &x) -> Word { return x.a != 0; },
      [](const Inputs &x) -> Word { return !x.a || x.a == x.b; }};
  Function vote = kVotes[t.takeIndex({"ballot", "all", "any", "uni"})];
  Type type = t.takeType();
  const Operand &result = t.next();
  Translator::Slots lanes = meetLanes(t, {Kind::Vote, "vote"}, {t.read(1)});
  t.write(result, t.b.compute(vote, type.bits, lanes[0], lanes[1]), type.bits);
}

static void translateMatch(Translator &t) {
  bool wantsAll = t.takeIndex({"any", "all"});
  const Operand &result = t.next();
  Translator::Slots lanes =
      meetLanes(t, {Kind::Match, "match"}, {t.read(t.takeType())});
  Slot areAll =
      t.b.compute(fn::compare, {.detail = kEqual}, 1, lanes[0], lanes[1]);
  writePair(t, result,
            t.b.compute(fn::select, 32, lanes[0], wantsAll ? kZero : lanes[0],
                        areAll),
            32, areAll);
}

static void translateReduction(Translator &t) {
  Type type = t.takeType();
  Site site{.kind = Kind::Reduce,
            .function = takeReduction(t, type),
            .mode = type.getMode()};
  bool orders = site.function == fn::minimum || site.function == fn::maximum;
  StringRef name =
      site.function == fn::add      ? "add"
      : site.function == fn::bitAnd ? "and"
      : site.function == fn::bitOr  ? "or"
      : site.function == fn::bitXor ? "xor"
      : site.function == fn::minimum || site.function == fn::minimumReal
          ? "min"
          : "max";
  site.name =
      ((orders && !site.mode.isSigned ? "redux.u" : "redux.") + name).str();
  const Operand &result = t.next();
  t.write(result, t.b.extract(meetLanes(t, site, {t.read(type)})[0], 0, 32),
          32);
}

static void translateClusterBarrier(Translator &t) {
  Site site{.releases = true};
  t.take("aligned");
  t.takeOrdering(site);
  bool waits = t.takeIndex({"arrive", "wait"});
  site.kind = waits ? Kind::ClusterWait : Kind::ClusterArrive;
  site.name = waits ? "barrier.cluster.wait" : "barrier.cluster.arrive";
  t.b.execute(site);
}

static void translateBarrier(Translator &t) {
  if (t.take("cluster")) {
    translateClusterBarrier(t);
    return;
  }
  if (t.take("warp")) {
    meetLanes(t, {Kind::WarpBarrier, "bar.warp.sync"});
    return;
  }
  enum Form : uint8_t { Sync, Arrive, Reduce };
  t.take("cta");
  unsigned form = t.takeIndex({"sync", "arrive", "red"});
  Site site{form == Arrive ? Kind::BarrierArrive : Kind::Barrier,
            form == Arrive ? "barrier.arrive" : "barrier"};
  if (!t.take("aligned") && t.getName() != "bar")
    site.alignment = Site::Alignment::None;
  if (form != Reduce) {
    t.b.execute(site, {t.read(), t.hasOperand() ? t.read() : kZero, kZero});
    return;
  }
  const Operand &result = t.next();
  Translator::Slots words = {t.read(), t.read()};
  words.insert(words.begin() + 1 + t.hasOperand(),
               t.hasOperand() ? t.read(1) : kZero);
  Translator::Slots votes = t.b.execute(site, words, 2);
  unsigned reduction = t.takeIndex({"popc", "and", "or"});
  t.write(result,
          reduction == 0
              ? votes[0]
              : isZero(t.b, reduction == 1 ? votes[1] : isZero(t.b, votes[0])),
          t.takeType().bits);
}

static void translateArrival(Translator &t, Site site, Space space) {
  KernelBuilder &b = t.b;
  bool expects = t.take("expect_tx"), isCounted = t.take("noComplete");
  site.kind = Kind::MbarrierArrive;
  site.name = expects     ? "mbarrier.arrive.expect_tx"
              : isCounted ? "mbarrier.arrive.nocomplete"
                          : "mbarrier.arrive";
  // The token is the phase, whose low bit is the parity to wait on.
  const Operand &token = t.next();
  Slot address = t.readGeneric(t.next(), space), one = b.getConstant(1);
  Slot number = expects || t.hasOperand() ? t.read() : one;
  t.write(token,
          b.execute(site,
                    {address, expects ? one : number, expects ? number : kZero},
                    1)[0],
          64);
}

static void translateMbarrier(Translator &t) {
  constexpr uint32_t kBytes = 8;
  KernelBuilder &b = t.b;
  Space space = t.takeSpace();
  Site site{.space = Space::Shared, .releases = true};
  t.takeOrdering(site);
  site.isAtomic = false;
  t.take("b64");
  StringRef action =
      t.takeAny({"arrive", "arrive_drop", "init", "inval", "expect_tx",
                 "complete_tx", "try_wait", "test_wait"});
  site.name = ("mbarrier." + action).str();
  if (action.starts_with("arrive")) {
    site.drops = action == "arrive_drop";
    translateArrival(t, site, space);
  } else if (action == "init" || action == "inval") {
    site.kind =
        action == "init" ? Kind::MbarrierInit : Kind::MbarrierInvalidate;
    site.bytes = site.pieceBytes = kBytes;
    b.execute(site, {t.readGeneric(t.next(), space),
                     action == "init" ? t.read() : kZero});
  } else if (action.ends_with("_tx")) {
    site.kind = Kind::MbarrierArrive;
    Slot address = t.readGeneric(t.next(), space), bytes = t.read();
    b.execute(site, {address, kZero,
                     action == "expect_tx"
                         ? bytes
                         : b.compute(fn::subtract, 64, kZero, bytes)});
  } else if (action.ends_with("_wait")) {
    site.kind = action == "try_wait" ? Kind::MbarrierWait : Kind::MbarrierTest;
    t.take("parity");
    const Operand &result = t.next();
    t.write(result,
            b.execute(site, {t.readGeneric(t.next(), space), t.read(64)}, 1)[0],
            1);
    // How long to try for changes only how often the loop around it runs.
    if (site.kind == Kind::MbarrierWait && t.hasOperand())
      t.read();
  } else {
    t.refuse();
  }
}

static void translateFence(Translator &t) {
  Site site{.kind = Kind::Fence,
            .name = t.getName().str(),
            .acquires = true,
            .releases = true};
  t.takeOrdering(site);
  if (t.take("mbarrier_init"))
    site.name = "fence.mbarrier_init";
  if (!t.take("proxy")) {
    t.b.execute(site);
    return;
  }
  StringRef proxy = t.takeAny({"async", "alias", "tensormap::generic"});
  if (proxy.empty())
    t.refuse();
  while (proxy.starts_with("tensormap") && t.hasOperand())
    t.next();
  if (t.takeSpace() != Space::Global && proxy == "async")
    t.b.execute({Kind::ProxyFence, "fence.proxy.async"});
  else
    t.b.execute({Kind::Hint, proxy.starts_with("tensormap")
                                 ? "fence.proxy.tensormap"
                                 : "fence.proxy"});
}

static void translateRegisterCount(Translator &t) {
  bool raises = t.takeIndex({"dec", "inc"});
  if (!t.take("sync") || !t.take("aligned") || !t.take("u32"))
    t.refuse();
  t.b.execute({.kind = raises ? Kind::RaiseRegisters : Kind::LowerRegisters,
               .name = raises ? "setmaxnreg.inc" : "setmaxnreg.dec",
               .count = static_cast<uint32_t>(t.readNumber(256))});
}

void ptx::addSyncInstructions(Translator::Handlers &handlers) {
  handlers["shfl"] = translateShuffle;
  handlers["vote"] = translateVote;
  handlers["match"] = translateMatch;
  handlers["redux"] = translateReduction;
  handlers["bar"] = handlers["barrier"] = translateBarrier;
  handlers["mbarrier"] = translateMbarrier;
  handlers["fence"] = handlers["membar"] = translateFence;
  handlers["setmaxnreg"] = translateRegisterCount;
  handlers["elect"] = [](Translator &t) {
    const Operand &result = t.next();
    Translator::Slots elected = meetLanes(t, {Kind::Elect, "elect"});
    writePair(t, result, elected[1], 32, elected[0]);
  };
  handlers["activemask"] = [](Translator &t) {
    t.write(t.next(),
            t.b.execute({Kind::Ballot, "activemask"},
                        {t.b.getConstant(1), kZero}, 1)[0],
            t.takeType());
  };
  handlers["trap"] = handlers["brkpt"] = [](Translator &t) {
    t.b.execute({.kind = Kind::FailAssertion, .message = "trap"}, kZero);
  };
  handlers["nanosleep"] = [](Translator &t) {
    t.read(t.takeType());
    t.b.execute({Kind::Hint, "nanosleep"});
  };
  // ptxas moves nothing across it.
  handlers["pmevent"] = [](Translator &t) {
    t.take("mask");
    t.readNumber(UINT16_MAX);
    t.b.execute({Kind::SchedulingBarrier});
  };
  // One launch runs at a time, so those before this one are over.
  handlers["griddepcontrol"] = [](Translator &t) {
    t.takeIndex({"wait", "launch_dependents"});
    t.b.execute({Kind::Hint, "griddepcontrol"});
  };
}
