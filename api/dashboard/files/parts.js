// The pieces that pages are made of.
import { ApiError, cancelQuestions, may, path } from "./api.js";
import { disclosure, el, fill, styled } from "./dom.js";

/** @typedef {import("./dom.js").Content} Content */
/** A page. `refresh` loads its data, first and again from time to time.
 * @typedef {{title: string, content: Content, refresh?: () => Promise<void>}} View */

/** @type {(kind: string, name: string, text?: string) => HTMLElement} */
export const link = (kind, name, text = name) => el("a", { href: path`#/${kind}/${name}` }, text);

const FEW_NAMES = 5;

/** A few names, with the rest behind a click. They link to pages of that kind, if it is not blank.
 * @type {(kind: string, names: string[]) => HTMLElement} */
export function links(kind, names) {
  const row = (/** @type {string[]} */ some) => some.flatMap((name, at) => [at > 0 && ", ", kind ? link(kind, name) : name]);
  const rest = names.slice(FEW_NAMES);
  return el("span", {}, row(names.slice(0, FEW_NAMES)), rest.length > 0 &&
    disclosure(`${rest.length.toLocaleString("en")} more`, rest.join(), () => row(rest)));
}

/** @type {(title: string, ...contents: Content[]) => HTMLElement} */
export const card = (title, ...contents) => el("section", { class: "card" }, title && el("h2", {}, title), ...contents);

/** @type {(...contents: Content[]) => HTMLElement} */
export const hint = (...contents) => el("p", { class: "quiet" }, ...contents);

/** @type {(message: string, command?: string) => HTMLElement} */
export const empty = (message, command) =>
  el("div", { class: "empty" }, el("p", {}, message), command && el("pre", {}, command));

/** Those that are null or false are left out.
 * @type {(entries: [string, Content][]) => HTMLElement} */
export const facts = (entries) => el("dl", { class: "facts" }, entries
  .filter(([, value]) => value !== null && value !== undefined && value !== false)
  .map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));

/** A table of who (the row) suffers from whom (the column).
 * @type {(rows: string[], columns: string[], cell: (row: number, column: number) => HTMLElement) => HTMLElement} */
export const pairTable = (rows, columns, cell) => el("div", { class: "scroll" }, el("table", { class: "cells" },
  el("thead", {}, el("tr", {}, el("th", {}, "↓ suffers beside →"),
    columns.map((name) => el("th", { scope: "col", title: name },
      el("span", { class: columns.some((each) => each.length > 8) && "upright" }, name))))),
  el("tbody", {}, rows.map((name, row) => el("tr", {}, el("th", { scope: "row", title: name }, name),
    columns.map((_, column) => cell(row, column)))))));

/** @type {(share: number, kind?: string) => HTMLElement} */
export const segment = (share, kind) =>
  styled(el("span", { class: kind }), { width: `${(Math.min(Math.max(share || 0, 0), 1) * 100).toFixed(2)}%` });

/** The figure always stands beside it as text.
 * @type {(share: number) => HTMLElement} */
export const bar = (share) => el("div", { class: "track" }, segment(share, "kept"));

/** @type {(label: string, name: string, attributes?: import("./dom.js").Attributes) => HTMLElement} */
export const field = (label, name, attributes = {}) =>
  el("label", {}, label, el("input", { name, autocomplete: "off", ...attributes }));

/** @type {(label: string, name: string, options: string[], chosen?: string) => HTMLElement} */
export const menu = (label, name, options, chosen) => el("label", {}, label,
  el("select", { name }, options.map((value) => el("option", { value, selected: value === chosen }, value))));

/** @type {(form: HTMLFormElement, name: string) => string} */
export const entered = (form, name) => String(new FormData(form).get(name) ?? "").trim();

/** Those of the fields that are not blank, each as `read` takes it.
 * @type {(form: HTMLFormElement, names: string[], read: (text: string) => unknown) => object} */
export const given = (form, names, read) =>
  Object.fromEntries(names.filter((name) => entered(form, name)).map((name) => [name, read(entered(form, name))]));

/** Of what a field for a date and time holds, which is local time.
 * @type {(text: string) => number} */
export const secondsOf = (text) => Math.floor(new Date(text).getTime() / 1000);

/** @type {(query: URLSearchParams) => HTMLElement[]} */
export const periodFields = (query) => Object.entries({ from: "From", to: "To" }).map(([name, label]) => {
  const time = new Date(1000 * Number(query.get(name) ?? NaN));
  const value = !Number.isNaN(time.getTime()) && new Date(time.getTime() - 60_000 * time.getTimezoneOffset()).toISOString().slice(0, 16);
  return field(label, name, { type: "datetime-local", value });
});

/** @type {(form: HTMLFormElement) => URLSearchParams} */
export const periodIn = (form) => new URLSearchParams(Object.entries(given(form, ["from", "to"], secondsOf)));

/** @type {(text: string) => string[]} */
export const listed = (text) => text.split(",").map((item) => item.trim()).filter(Boolean);

/** @type {(error: unknown) => HTMLElement} */
export function errorNotice(error) {
  const request = error instanceof ApiError && error.status >= 500 && error.problem?.request_id;
  return el("p", { class: "notice bad", role: "alert" }, error instanceof Error ? error.message : String(error),
    request && ` Look for ${request} in berth's log.`);
}

/** A form that runs one `action` at a time, and shows in `result` what went wrong. A caller who lacks `role` gets no button.
 * @type {(fields: Content, verb: string, result: HTMLElement, action: (form: HTMLFormElement) => Promise<void>,
 *   role?: "admin" | "scheduler") => HTMLFormElement} */
export function actionForm(fields, verb, result, action, role = undefined) {
  if (role && !may(role)) return el("form", {}, hint(`“${verb}” needs the role ${role}.`));
  const button = el("button", { class: "main" }, verb);
  const form = el("form", {}, fields, button);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    // Not `disabled`, which would drop the keyboard's place.
    if (button.hasAttribute("aria-disabled")) return;
    button.setAttribute("aria-disabled", "true");
    await action(form).catch((error) => fill(result, errorNotice(error)));
    button.removeAttribute("aria-disabled");
  });
  return form;
}

/** The same for an action that only asks, with a button to give up on it meanwhile.
 * @type {typeof actionForm} */
export function questionForm(fields, verb, result, action, role = undefined) {
  const cancel = el("button", { type: "button", hidden: true, onclick: cancelQuestions }, "Cancel");
  const form = actionForm(fields, verb, result, async () => {
    cancel.hidden = false;
    await action(form).finally(() => { cancel.hidden = true; });
  }, role);
  form.append(cancel);
  return form;
}

/** Keeps what is typed in the address, so that Back finds it again.
 * @type {(form: HTMLFormElement, kind: string, query: URLSearchParams) => void} */
export function keepInAddress(form, kind, query) {
  for (const [name, value] of query) {
    const input = form.elements.namedItem(name);
    if (input instanceof HTMLInputElement || input instanceof HTMLSelectElement) input.value = value;
  }
  form.addEventListener("input", () => history.replaceState(null, "",
    `#/${kind}?${new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]))}`));
}

/** @type {(tone: string, ...contents: Content[]) => HTMLElement} */
export const notice = (tone, ...contents) => el("p", { class: `notice ${tone}`, role: "status" }, ...contents);

/** @type {(kind: string, query: URLSearchParams, changes: Record<string, string>) => string} */
export function withQuery(kind, query, changes) {
  const merged = Object.entries({ ...Object.fromEntries(query), ...changes }).filter(([, value]) => value !== "");
  return `#/${kind}?${new URLSearchParams(merged)}`;
}

/** @type {(kind: string, query: URLSearchParams, next: string | null) => HTMLElement} */
export const pager = (kind, query, next) => el("div", { class: "controls" },
  query.has("marker") && el("a", { href: withQuery(kind, query, { marker: "" }) }, "First page"),
  next !== null && el("a", { href: withQuery(kind, query, { marker: next }) }, "Next page"));
