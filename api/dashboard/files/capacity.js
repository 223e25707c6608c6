// What fits, what may fail, when room runs out, and what is promised.
import { ask, get, getAll, path } from "./api.js";
import { el, fill } from "./dom.js";
import { amounts, counted, moment, whole } from "./format.js";
import { actionForm, bar, card, empty, entered, field, given, hint, link, notice, questionForm, withQuery } from "./parts.js";
import { table } from "./table.js";

const MOST_LISTED = 50;
const MOST_STRANDED = 5;

/** @type {() => HTMLElement} */
function fitsCard() {
  const answer = el("div");
  const form = questionForm([
    field("VCPU", "VCPU", { type: "number", min: 1, value: 4, required: true }),
    field("MEMORY_MB", "MEMORY_MB", { type: "number", min: 1 }), field("Class", "class", { size: 12 }),
    field("Zone", "zone", { size: 12 }), field("While one may fail", "survive", { size: 16, placeholder: "node, zone, rack" }),
  ], "Count", answer, async () => {
    const room = await ask("v1/capacity", {
      workload: { resources: given(form, ["VCPU", "MEMORY_MB"], Number), ...given(form, ["class", "zone"], String) }, ...given(form, ["survive"], String),
    });
    fill(answer, notice("", `${room.lower_bound ? "At least " : ""}${whole(room.fits)} more fit. The limit is ${room.limited_by}.`),
      room.uncovered?.length > 0 && notice("bad", `Even now, a failure of these could not be absorbed: ${room.uncovered.slice(0, MOST_LISTED).join(", ")}`),
      room.note && hint(room.note));
  });
  return card("What fits", form, answer);
}

/** @type {(report: any) => import("./dom.js").Content} */
function failoverParts({ holds, scope, uncovered, unchecked }) {
  const rows = uncovered.slice(0, MOST_LISTED).map((/** @type {any} */ each) => [
    scope === "node" ? link("nodes", each.domain) : each.domain, whole(each.stranded.length),
    each.stranded.slice(0, MOST_STRANDED).flatMap((/** @type {string} */ name) => [link("workloads", name), " "])]);
  return [holds ? notice("good", `Any one ${scope} may fail.`)
    : notice("bad", `The rest could not take in the workloads of ${counted(uncovered.length, scope)}.`),
  unchecked > 0 && hint(`For ${whole(unchecked)}, only the amounts were checked.`),
  !holds && table(["Fails", "Stranded", "Such as"], rows)];
}

/** @type {(forecasts: any[]) => HTMLElement} */
const forecastTable = (forecasts) => (forecasts.length === 0 ? empty("There are no nodes yet.")
  : table(["Zone", "Resource", "", "Used", "Reserved", "Runs out"], forecasts.map((each) => [
    each.zone ?? "–", each.resource, bar((each.used + each.held) / each.capacity), `${whole(each.used)} of ${whole(each.capacity)}`,
    whole(each.held), each.runs_out ? `${each.runs_out} (${each.earliest} to ${each.latest ?? "never"})` : each.status])));

/** @type {(reservations: any[]) => HTMLElement} */
const reservationTable = (reservations) => (reservations.length === 0 ? empty("No room is reserved.")
  : table(["Name", "State", "Each", "Drawn", "Held", "From", "Until"], reservations.map((each) => [
    each.name, el("span", { class: !each.honoured && "bad" }, each.state), amounts(each.workload.resources ?? {}),
    `${whole(each.drawn)} of ${whole(each.count)}`, whole(each.held), moment(each.start), each.end ? moment(each.end) : "–"])));

/** @type {(query: URLSearchParams) => import("./parts.js").View} */
export function capacityView(query) {
  const scope = query.get("scope") ?? "node";
  const [failover, forecast, promised] = [el("div"), el("div"), el("div")];
  const choice = actionForm(field("Of a node, zone or label", "scope", { value: scope }), "Check", failover, async (form) => {
    location.hash = withQuery("capacity", query, { scope: entered(form, "scope") });
  });
  return {
    title: "Capacity",
    content: [card("When it runs out", forecast), fitsCard(), card("Failover", choice, failover), card("Reservations", promised)],
    async refresh() {
      const [report, { forecasts }, reservations] = await Promise.all([
        get(path`v1/capacity/failover?time_limit=1&scope=${scope}`).catch((error) => (error.status === 400 ? error : Promise.reject(error))),
        get("v1/capacity/forecast"), getAll("v1/reservations", "reservations")]);
      fill(failover, report instanceof Error ? notice("bad", report.message) : failoverParts(report));
      fill(forecast, forecastTable(forecasts));
      fill(promised, reservationTable(reservations));
    },
  };
}
