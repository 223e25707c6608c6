// The first thing on the first page: what is wrong, where, because of whom, and what to do.
import { get, path } from "./api.js";
import { troubles } from "./cloud.js";
import { el } from "./dom.js";
import { counted, percent, times } from "./format.js";
import { card, link } from "./parts.js";

/** @typedef {import("./fleet.js").NodeSummary} NodeSummary */
/** @typedef {import("./dom.js").Child[]} Finding */

const WORRYING_SLOWDOWN = 1.1;
const WORRYING_SHARE = 0.95;
const SUPPLIES = /** @type {const} */ (["memory", "network", "disk"]);
const MOST_NAMED = 3;
const WARNING_MS = 30 * 86_400_000;

/** @type {(place: string, text: string) => HTMLElement} */
const advice = (place, text) => el("a", { href: `#/${place}` }, text);

/** @type {(node: NodeSummary) => Promise<Finding>} */
async function sufferer({ name, demand, scarcest }) {
  /** @type {import("./node.js").Interference} */
  const { workloads } = await get(path`v1/nodes/${name}/interference`);
  const worst = workloads.sort((a, b) => Number(b.misses_objective) - Number(a.misses_objective) || b.slowdown - a.slowdown)[0];
  if (!worst) return [];
  const culprit = workloads.reduce((most, each) => (each.inflicts > most.inflicts ? each : most));
  return ["On ", link("nodes", name), scarcest === "cpu" ? `, where ${percent(demand)} of the CPU is wanted` : scarcest !== null && `, where ${scarcest} is scarcest`, ", ",
    link("workloads", worst.name), worst.slowdown_source === "unknown" ? "" : ` runs ${times(worst.slowdown)} as long`,
    worst.misses_objective && (worst.slowdown_source === "unknown" ? " misses its objective" : " and misses its objective"),
    ...(culprit.inflicts > 0 ? [". The others there suffer most from ", link("workloads", culprit.name)] : []), "."];
}

/** @type {(nodes: NodeSummary[]) => Promise<Finding[]>} */
async function slowed(nodes) {
  const bad = nodes.filter((node) => node.missed_objectives > 0 || (node.worst_slowdown ?? 0) >= WORRYING_SLOWDOWN)
    .sort((a, b) => (b.worst_slowdown ?? 0) - (a.worst_slowdown ?? 0));
  if (bad.length === 0) return [];
  return [...await Promise.all(bad.slice(0, MOST_NAMED).map(sufferer)),
    [`${counted(bad.length, "node")} in all with a workload that is slowed by a tenth or misses its objective. `,
      advice("plans", "Make a plan"), "."]];
}

/** @type {(nodes: NodeSummary[]) => Finding[]} */
const nearlyFull = (nodes) => SUPPLIES.flatMap((supply) => {
  const full = nodes.filter((node) => (node[supply] ?? 0) >= WORRYING_SHARE).sort((a, b) => (b[supply] ?? 0) - (a[supply] ?? 0));
  return full.slice(0, 1).map((node) => [link("nodes", node.name), ` is short of ${supply}: ${percent(node[supply])} is in use`,
    full.length > 1 && `, and ${counted(full.length - 1, "other node")} too`, ". ", advice("plans", "Make a plan"), "."]);
});

/** @type {(nodes: NodeSummary[]) => Promise<Finding[]>} */
async function shortages(nodes) {
  const [failover, { forecasts }, { reservations }] = await Promise.all(
    ["capacity/failover?time_limit=0.2", "capacity/forecast", "reservations"].map((part) => get(`v1/${part}`)));
  const lines = [
    ...(failover.holds || nodes.length < 2 ? [] : [`The rest could not take in the workloads of ${counted(failover.uncovered.length, "node")}.`]),
    ...forecasts.filter((/** @type {any} */ each) => Date.parse(each.runs_out) < Date.now() + WARNING_MS).map(
      (/** @type {any} */ each) => `${each.resource}${each.zone ? ` in ${each.zone}` : ""} runs out on ${each.runs_out}.`),
    ...reservations.filter((/** @type {any} */ each) => !each.honoured).map(
      (/** @type {any} */ each) => `The reservation ${each.name} is short of room.`)];
  return lines.slice(0, MOST_NAMED).map((line) => [line, " ", advice("capacity", "See capacity"), "."]);
}

/** @type {() => Promise<Finding[]>} */
const outOfTouch = async () => troubles(await get("v1/cloud")).map((line) => [line, " ", advice("cloud", "See the cloud"), "."]);

/** @type {(nodes: NodeSummary[]) => Promise<HTMLElement>} */
export async function attention(nodes) {
  const findings = (await Promise.all([outOfTouch(), nearlyFull(nodes), slowed(nodes), shortages(nodes)])).flat();
  const unknown = nodes.reduce((sum, node) => sum + node.unknown, 0);
  if (unknown > 0) findings.push([`The slowdown of ${counted(unknown, "workload")} is unknown. Send their CPU history, or run the agent.`]);
  return findings.length === 0 ? el("p", { class: "notice good" }, "Nothing needs attention.")
    : card("Needs attention", el("ul", { class: "findings" }, findings.map((finding) => el("li", {}, finding))));
}
