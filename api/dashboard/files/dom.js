// Builds elements. Strings only ever become text, so nothing that a user named can become markup.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Child | Child[]} Content */
/** @typedef {Record<string, string | number | boolean | EventListener | null | undefined>} Attributes */

/** @type {(contents: Content[]) => (Node | string)[]} */
const nodesOf = (contents) => contents.flat().flatMap((child) =>
  child === null || child === undefined || child === false ? [] : [child instanceof Node ? child : String(child)]);

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Content[]} contents
 */
function dress(element, attributes, contents) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...nodesOf(contents));
  return element;
}

/** @type {<T extends keyof HTMLElementTagNameMap>(tag: T, attributes?: Attributes, ...contents: Content[]) => HTMLElementTagNameMap[T]} */
export const el = (tag, attributes = {}, ...contents) => dress(document.createElement(tag), attributes, contents);

/** @type {(tag: string, attributes: Attributes, ...contents: Content[]) => SVGElement} */
export const svg = (tag, attributes, ...contents) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, contents);

/** The keys of the disclosures that are open, so that a refresh leaves them so.
 * @type {Set<string>} */
const opened = new Set();

/** What it hides is built only once it is opened.
 * @type {(summary: string, key: string, build: () => Content) => HTMLElement} */
export function disclosure(summary, key, build) {
  const element = el("details", { open: opened.has(key) }, el("summary", {}, summary), opened.has(key) && build());
  element.addEventListener("toggle", () => {
    if (element.open) opened.add(key);
    else opened.delete(key);
    if (element.open && element.childNodes.length === 1) dress(element, {}, [build()]);
  });
  return element;
}

/** The page's policy forbids style attributes, but not this.
 * @type {<E extends HTMLElement>(element: E, style: Partial<CSSStyleDeclaration>) => E} */
export function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

/** Replaces the contents. If the keyboard was on something inside, it moves to the new one that says the same.
 * @type {(parent: HTMLElement, ...contents: Content[]) => void} */
export function fill(parent, ...contents) {
  const fresh = nodesOf(contents);
  const unchanged = fresh.length === parent.childNodes.length &&
    fresh.every((node, at) => node instanceof Node && node.isEqualNode(parent.childNodes[at]));
  if (unchanged) return;
  const held = document.activeElement;
  const was = held !== parent && parent.contains(held) ? held : null;
  const scrolled = [...parent.querySelectorAll(".scroll")].map((each) => each.scrollLeft);
  parent.replaceChildren(...fresh);
  parent.querySelectorAll(".scroll").forEach((each, at) => { each.scrollLeft = scrolled[at] ?? 0; });
  if (!was) return;
  const same = [...parent.querySelectorAll(was.tagName)].find((each) => each.textContent === was.textContent);
  if (!same) parent.tabIndex = -1;
  (same instanceof HTMLElement ? same : parent).focus({ preventScroll: true });
}
