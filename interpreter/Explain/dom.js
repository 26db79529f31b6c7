// Building elements and wording numbers. Strings only ever become text nodes.

/**
 * @typedef {Node | string | null | false} Child Null and false are left out.
 * @typedef {Record<string, string | number>} Attributes
 */

/**
 * @template {Element} T
 * @param {T} element @param {Attributes} attributes
 */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * Replaces an element's children.
 * @template {Element} T
 * @param {T} element @param {...(Child | Child[])} children
 */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {...(Child | Child[])} children */
function html(tag, attributes = {}, ...children) {
  return fill(setAttributes(document.createElement(tag), attributes), ...children);
}

/** @param {string} tag @param {Attributes} attributes @param {...(Child | Child[])} children */
function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(setAttributes(element, attributes), ...children);
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Attributes} attributes @param {() => void} action @param {...Child} children */
function button(attributes, action, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * Radio buttons, and under them the view of the chosen one.
 * @template T
 * @param {string} label @param {T[]} items
 * @param {(item: T) => string} name @param {(item: T) => Child | Child[]} view
 */
function chooser(label, items, name, view) {
  const shown = html("div", { class: "chosen" }, view(items[0]));
  // Radio buttons are grouped by their form, so the name need not be unique.
  const choices = items.map((item, index) => {
    const input = html("input", { type: "radio", name: "choice", ...(!index && { checked: "" }) });
    input.addEventListener("change", () => fill(shown, view(item)));
    return html("label", {}, input, html("span", {}, name(item)));
  });
  const form = html(
    "form",
    { class: "choices", role: "radiogroup", "aria-label": label },
    html("span", { class: "muted" }, label),
    choices,
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  return html("div", { class: "chooser" }, form, shown);
}

/**
 * A list of named values.
 * @param {string} kind @param {[string, ...Child[]][]} entries
 */
function facts(kind, entries) {
  return html(
    "dl",
    { class: kind },
    entries.map(([name, ...value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))),
  );
}

/** @param {string} text */
function absent(text) {
  return html("p", { class: "absent" }, text);
}

/** @param {number} count */
function range(count) {
  return Array.from({ length: count }, (_, index) => index);
}

/** @param {number} value @param {number} low @param {number} high */
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** @param {number} value */
function formatNumber(value) {
  return value.toLocaleString("en-US", { maximumFractionDigits: 1 });
}

/** @param {number} bytes */
function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, units.length - 1);
  return `${formatNumber(bytes / 1024 ** power)} ${units[power]}`;
}

/** @param {number} count @param {string} noun */
function plural(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} first @param {number} last */
function formatSpan(first, last) {
  return first === last ? `${first}` : `${first}–${last}`;
}
