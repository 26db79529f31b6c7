// Puts the page together.

/** @param {Explanation} report */
function verdict({ steps, failure }) {
  const wrong = steps.findIndex((step) => step.result === "wrong");
  const right = steps.slice(1).filter((step) => step.result === "ok").length;
  const total = Math.max(0, steps.length - 1);
  /** @param {string} kind @param {string} text */
  const badge = (kind, text) => html("span", { class: `badge ${kind}` }, text);
  return html(
    "p",
    { class: "verdict" },
    failure !== null && badge("wrong", `✕ Stopped after ${plural(total, "step")}`),
    wrong >= 0 && badge("wrong", `✕ First wrong at step ${wrong}`),
    badge(
      right && wrong < 0 ? "ok" : "unchecked",
      `${right} of ${plural(total, "step")} checked and right`,
    ),
  );
}

/** @param {Explanation} report */
function showSummary(report) {
  const payload = report.payload === "-" ? "Standard input" : report.payload;
  document.title = `${payload} on ${report.chip} · Heddle`;
  fill(byId("title"), payload, html("span", { class: "muted" }, " on "), report.chip);
  fill(
    byId("summary"),
    verdict(report),
    report.knobs.length > 0 &&
      facts(
        "knobs",
        report.knobs.map(({ name, value }) => [name, value]),
      ),
    report.failure !== null &&
      html("pre", { id: "failure", class: "message wrong" }, report.failure),
  );
  fill(
    byId("notes"),
    report.notes.length > 0 && [
      html("h2", {}, "How this was checked"),
      html(
        "ul",
        {},
        report.notes.map((note) => html("li", {}, note)),
      ),
    ],
  );
}

/**
 * The step that the address names, or else where things went wrong, or else the first change.
 * @param {Explanation} report
 */
function startingStep({ steps, failure }) {
  const named = Number(/^#step-(\d+)$/.exec(location.hash)?.[1]);
  if (steps[named]) return named;
  const wrong = steps.findIndex((step) => step.result === "wrong");
  if (wrong >= 0) return wrong;
  if (failure !== null) return steps.length - 1;
  return Math.max(
    0,
    steps.findIndex((step, index) => index && step.diff),
  );
}

/** @param {Explanation} report */
function showSteps(report) {
  /** @param {number} index */
  const choose = (index) => {
    source.mark(index);
    table.mark(index);
    detail.show(index);
  };
  /** @param {number} index */
  const chooseAndReveal = (index) => {
    choose(index);
    source.reveal(report.steps[index].places[0]);
  };
  const source = new SourceView(byId("source"), report, choose);
  const detail = new StepView(byId("step"), report, chooseAndReveal, (place) =>
    source.reveal(place),
  );
  const table = stepsTable(report.steps, (index) => {
    chooseAndReveal(index);
    byId("step").focus({ preventScroll: true });
    byId("step").scrollIntoView({ block: "nearest" });
  });
  byId("step").tabIndex = -1;
  byId("steps").append(table.element);
  if (!report.steps.length) return;
  chooseAndReveal(startingStep(report));
  addEventListener("hashchange", () => {
    if (location.hash.startsWith("#step-")) chooseAndReveal(startingStep(report));
  });
}

/** @param {Picture[]} pictures */
function drawPictures(pictures) {
  if (!pictures.length)
    return [
      absent("There is nothing to draw: pictures come from the kernels that to_tiles makes."),
    ];
  /** @param {Picture} picture */
  const figures = (picture) =>
    [tilesFigure, layoutsFigure, banksFigure, pipelineFigure].map((draw) => draw(picture));
  return [
    html(
      "p",
      { class: "lead" },
      "Drawn from the kernel's own layouts and stage table. Point at a picture, or reach it with ",
      html("kbd", {}, "Tab"),
      " and use the arrow keys; ",
      html("kbd", {}, "Shift"),
      " moves by eight.",
    ),
    chooser("Kernel", pictures, (picture) => picture.kernel, figures),
  ];
}

document.addEventListener("DOMContentLoaded", () => {
  /** @type {Explanation} */
  const report = JSON.parse(byId("data").textContent ?? "");
  showSummary(report);
  showSteps(report);
  byId("pictures").append(...drawPictures(report.pictures));
  byId("timeline").append(...drawEstimate(report.estimate));
  byId("resources").append(
    ...(report.kernels.length
      ? report.kernels.map(kernelCard)
      : [absent("No kernel was compiled to a binary, so its resources are not known.")]),
  );
});
