// Shows the page that the address names, keeps it fresh, and asks for a token when berth does.
import { adviceView } from "./advice.js";
import { ApiError, cancelQuestions, get, hasToken, keepRoles, keepToken } from "./api.js";
import { capacityView } from "./capacity.js";
import { cloudView } from "./cloud.js";
import { decisionList, decisionView } from "./decisions.js";
import { el, fill } from "./dom.js";
import { eventList } from "./events.js";
import { fleetView } from "./fleet.js";
import { moment, TIME_ZONE } from "./format.js";
import { maintenanceView } from "./maintenance.js";
import { matrixView } from "./matrix.js";
import { nodeView } from "./node.js";
import { actionForm, card, entered, errorNotice, field, hint } from "./parts.js";
import { placeView } from "./place.js";
import { planView } from "./plan.js";
import { planList } from "./plans.js";
import { reportView } from "./report.js";
import { workloadList, workloadView } from "./workloads.js";

/** @typedef {import("./parts.js").View} View */

/** @type {Map<string, (name: string, query: URLSearchParams) => View | Promise<View>>} */
const PAGES = new Map();
PAGES.set("nodes", (name, query) => (name ? nodeView(name, query) : fleetView()));
PAGES.set("workloads", (name, query) => (name ? workloadView(name, query) : workloadList(query)));
PAGES.set("matrices", matrixView);
PAGES.set("decisions", (id, query) => (id ? decisionView(id) : decisionList(query)));
PAGES.set("place", (_, query) => placeView(query));
PAGES.set("plans", (id) => (id ? planView(id) : planList()));
PAGES.set("maintenance", maintenanceView);
PAGES.set("cloud", cloudView);
PAGES.set("capacity", (_, query) => capacityView(query));
PAGES.set("advice", (_, query) => adviceView(query));
PAGES.set("report", (_, query) => reportView(query));
PAGES.set("events", (_, query) => eventList(query));

// After this long, a server that has not answered is said not to have.
const OVERDUE_MS = 3000;
const LEAST_PAUSE_MS = 4000;
// A large fleet is refreshed more seldom, so that watching it takes little from the server.
const PAUSE_PER_LOAD = 20;

const part = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const main = part("main");
const stale = part("#stale");
const live = /** @type {HTMLInputElement} */ (part("#live"));
// It counts the pages shown, so that a slow answer for an earlier one is dropped.
let visit = 0;

/** @type {() => View} */
function tokenView() {
  const refused = hasToken() && el("p", { class: "notice bad", role: "alert" }, "That token is not valid, or has expired.");
  keepToken(null);
  const input = field("Token", "token", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", size: 44 });
  const form = actionForm(input, "Sign in", el("div"), async () => {
    keepToken(entered(form, "token"));
    await show();
  });
  const advice = hint("Use one from ", el("code", {}, "berth token"), ", or with Keystone from ",
    el("code", {}, "openstack token issue"), ". This tab alone keeps it.");
  return { title: "Sign in", content: card("", refused, form, advice) };
}

/** @type {(error: unknown) => View} */
function errorView(error) {
  const status = error instanceof ApiError ? error.status : 0;
  if (status === 401) return tokenView();
  return {
    title: { 403: "Not allowed", 404: "Not found" }[status] ?? "Something went wrong",
    content: [errorNotice(error), el("button", { type: "button", onclick: () => show() }, "Try again")],
  };
}

/** @type {(refresh: () => Promise<void>, mine: number, tookMs: number) => Promise<void>} */
async function keepFresh(refresh, mine, tookMs) {
  for (let freshAt = Date.now(); ;) {
    await new Promise((wake) => setTimeout(wake, Math.max(LEAST_PAUSE_MS, Math.min(PAUSE_PER_LOAD * tookMs, 60_000))));
    if (mine !== visit) return;
    if (!live.checked || document.hidden) continue;
    const began = Date.now();
    const since = moment(freshAt / 1000);
    const overdue = setTimeout(() => {
      if (mine === visit) Object.assign(stale, { hidden: false, textContent: `This is from ${since}. berth is not answering.` });
    }, OVERDUE_MS + 2 * Math.min(tookMs, OVERDUE_MS));
    const error = await refresh().then(() => null, (failure) => failure);
    clearTimeout(overdue);
    if (mine !== visit) return;
    if (error?.status === 401) return show();
    tookMs = Date.now() - began;
    if (error) stale.textContent = `This is from ${moment(freshAt / 1000)}. ${error.message}`;
    else freshAt = Date.now();
    stale.hidden = !error;
  }
}

/** @type {() => Promise<View>} */
async function load() {
  const [, kind, name, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  for (const tab of document.querySelectorAll("nav a")) {
    if (tab.getAttribute("href") === `#/${kind || "nodes"}`) tab.setAttribute("aria-current", "page");
    else tab.removeAttribute("aria-current");
  }
  const page = PAGES.get(kind || "nodes");
  if (!page) throw new ApiError(404, "The dashboard has no such page.");
  const view = await page(decodeURIComponent(name), new URLSearchParams(query));
  await view.refresh?.();
  return view;
}

/** @type {() => Promise<void>} */
async function show() {
  const mine = ++visit;
  cancelQuestions();
  const began = Date.now();
  main.setAttribute("aria-busy", "true");
  const waiting = setTimeout(() => mine === visit && fill(main, hint("Loading…")), 300);
  const overdue = setTimeout(() => mine === visit && fill(main, hint("Still loading: berth is not answering.")), 2 * OVERDUE_MS);
  const caller = hasToken() ? await get("v1/caller").catch(() => null) : null;
  keepRoles(caller?.roles ?? null);
  const view = await load().catch(errorView);
  [waiting, overdue].forEach(clearTimeout);
  if (mine !== visit) return;
  document.title = `${view.title} · berth`;
  main.replaceChildren();
  fill(main, el("h1", {}, view.title), view.content);
  main.removeAttribute("aria-busy");
  stale.hidden = true;
  part("#sign-out").hidden = !hasToken();
  part("#role").textContent = caller ? `Role: ${caller.roles.join(", ")}` : "";
  const token = main.querySelector("input[type=password]");
  if (token instanceof HTMLElement) token.focus();
  else if (mine > 1) main.focus({ preventScroll: true });
  window.scrollTo(0, 0);
  if (view.refresh) keepFresh(view.refresh, mine, Date.now() - began);
}

part("footer").textContent = `Times are in ${TIME_ZONE}.`;
part("#skip").addEventListener("click", () => main.focus());
part("#sign-out").addEventListener("click", () => {
  keepToken(null);
  show();
});
window.addEventListener("hashchange", show);
show();
