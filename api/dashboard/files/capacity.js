// What fits, what may fail, and when room runs out.
import { ask, get, path } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, times, whole } from "./format.js";
import { checkZone, hasWorkloadWith, nodeNamed } from "./lookup.js";
import { actionForm, bar, card, empty, entered, errorNotice, field, given, hint, link, links, listed, notice, questionForm, withQuery } from "./parts.js";
import { promisedRoom } from "./reservations.js";
import { longTable, table } from "./table.js";

/** @type {(form: HTMLFormElement) => Promise<object>} */
async function questionIn(form) {
  const [zone, newZone, count] = ["zone", "add_zone", "add_count"].map((name) => entered(form, name));
  if (!count || zone !== newZone) await checkZone(zone);
  if (count && !entered(form, "add_cores")) throw new Error("Say how many cores each new node has.");
  const added = { count: Number(count), ...(newZone && { zone: newZone }), resources: {
    VCPU: { total: Number(entered(form, "add_cores")), allocation_ratio: Number(entered(form, "add_ratio") || 1) },
    ...(entered(form, "add_memory") && { MEMORY_MB: Number(entered(form, "add_memory")) }),
    ...(entered(form, "add_disk") && { DISK_GB: Number(entered(form, "add_disk")) }) } };
  return {
    workload: { resources: given(form, ["VCPU", "MEMORY_MB"], Number), ...given(form, ["class", "zone"], String) },
    ...given(form, ["survive"], String), ...given(form, ["growth"], (percent) => 1 + Number(percent) / 100),
    without: await Promise.all(listed(entered(form, "without")).map(nodeNamed)), add: count ? [added] : [],
  };
}

/** @type {(room: any) => import("./dom.js").Child[]} */
const answerParts = (room) => [
  room.stranded?.length > 0
    ? el("div", { class: "notice bad", role: "status" }, `${counted(room.stranded.length, "workload")} would find no home: `, links("", room.stranded))
    : notice("", `${room.lower_bound ? "At least " : ""}${whole(room.fits)} more fit. The limit is ${room.limited_by}.`),
  room.mean_slowdown && hint(`The predicted mean slowdown would go from ${times(room.mean_slowdown.before)} to ${times(room.mean_slowdown.after)}.`),
  room.uncovered?.length > 0 && el("div", { class: "notice bad" }, "Even without them, a failure of these could not be absorbed: ", links("", room.uncovered)),
  room.note && hint(room.note)];

/** @type {() => {element: HTMLElement, refresh: () => Promise<void>}} */
function fitsCard() {
  const answer = el("div");
  /** @type {(() => Promise<void>) | null} It asks the last question again, so that no count outlives its truth. */
  let count = null;
  const number = (/** @type {string} */ label, /** @type {string} */ name) => field(label, name, { type: "number", min: 1 });
  const form = questionForm([
    field("VCPU", "VCPU", { type: "number", min: 1, value: 4, required: true }), number("MEMORY_MB", "MEMORY_MB"),
    field("Class", "class", { size: 12 }), field("Zone", "zone", { size: 12 }),
    field("While one may fail", "survive", { size: 16, placeholder: "node, zone, rack" }),
    el("fieldset", { class: "whole-row" }, el("legend", {}, "What if"),
      field("These nodes are retired", "without", { placeholder: "names, with commas" }), number("This many are bought", "add_count"),
      number("With cores", "add_cores"), field("CPU allocation ratio", "add_ratio", { type: "number", min: 0.1, step: "any" }),
      number("MB of memory", "add_memory"), number("GB of disk", "add_disk"), field("In the zone", "add_zone", { size: 10 }),
      field("Workloads grow by %", "growth", { type: "number", min: 0, max: 900, step: "any" })),
  ], "Count", answer, async () => {
    count = null;
    const [question, kind] = [await questionIn(form), entered(form, "class")];
    const doubt = kind && !await hasWorkloadWith("class", kind) && hint(`No workload has the class “${kind}” yet.`);
    const own = async () => {
      const room = await ask("v1/capacity", question);
      if (count === null || count === own) fill(answer, answerParts(room), doubt);
    };
    await own();
    count = own;
  });
  form.addEventListener("input", () => {
    if (count) fill(answer);
    count = null;
  });
  return { element: card("What fits", form, answer), refresh: async () => count?.().catch((error) => fill(answer, errorNotice(error))) };
}

/** @type {(report: any) => import("./dom.js").Content} */
const failoverParts = ({ holds, scope, uncovered, unchecked }) => [
  holds ? notice("good", `Any one ${scope} may fail.`) : notice("bad", `The rest could not take in the workloads of ${counted(uncovered.length, scope)}.`),
  unchecked > 0 && hint(`For ${whole(unchecked)}, only the amounts were checked.`),
  !holds && longTable(["Fails", "Stranded", "Which"], uncovered, (/** @type {any} */ each) =>
    [scope === "node" ? link("nodes", each.domain) : each.domain, whole(each.stranded.length), links("workloads", each.stranded)])];

/** @type {(forecast: any) => string} */
function runsOut({ runs_out: date, earliest, latest, status, days_missing: missing, basis }) {
  if (missing) return `${status}: it takes ${counted(missing, "more day")}, or the workloads' creation times`;
  return date ? `${date} (${earliest} to ${latest ?? "never"})${basis === "creation times" ? ", by creation times, which errs early" : ""}` : status;
}

/** @type {(forecasts: any[]) => HTMLElement} */
const forecastTable = (forecasts) => (forecasts.length === 0 ? empty("There are no nodes yet.")
  : table(["Zone", "Resource", "", "Used", "Reserved", "Runs out"], forecasts.map((each) => [
    each.zone ?? "–", each.resource, bar((each.used + each.held) / each.capacity), `${whole(each.used)} of ${whole(each.capacity)}`,
    whole(each.held), runsOut(each)])));

/** @type {(query: URLSearchParams) => import("./parts.js").View} */
export function capacityView(query) {
  const scope = query.get("scope") ?? "node";
  const [failover, forecast, fits, promised] = [el("div"), el("div"), fitsCard(), promisedRoom()];
  const choice = actionForm(field("Of a node, zone or label", "scope", { value: scope }), "Check", failover, async (form) => {
    location.hash = withQuery("capacity", query, { scope: entered(form, "scope") });
  });
  return {
    title: "Capacity",
    content: [card("When it runs out", forecast), fits.element, card("Failover", choice, failover), ...promised.cards],
    async refresh() {
      const [report, { forecasts }] = await Promise.all([
        get(path`v1/capacity/failover?time_limit=1&scope=${scope}`).catch((error) => (error.status === 400 ? error : Promise.reject(error))),
        get("v1/capacity/forecast"), promised.refresh(), fits.refresh()]);
      fill(failover, report instanceof Error ? notice("bad", report.message) : failoverParts(report));
      fill(forecast, forecastTable(forecasts));
    },
  };
}
