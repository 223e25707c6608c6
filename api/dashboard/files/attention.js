// The first thing on the first page: what is wrong, where, because of whom, and what to do.
import { get, path } from "./api.js";
import { troubles } from "./cloud.js";
import { el } from "./dom.js";
import { counted, moment, percent, span, times } from "./format.js";
import { card, link, links } from "./parts.js";

/** @typedef {import("./fleet.js").NodeSummary} NodeSummary */
/** @typedef {import("./dom.js").Child[]} Finding */

const WORRYING_SLOWDOWN = 1.1;
const ALIKE = 0.02;
const WORRYING_SHARE = 0.95;
const SUPPLIES = /** @type {const} */ (["memory", "network", "disk"]);
const MOST_NAMED = 3;
const WARNING_MS = 30 * 86_400_000;

/** @type {(place: string, text: string) => HTMLElement} */
const advice = (place, text) => el("a", { href: `#/${place}` }, text);

/** @type {(node: NodeSummary) => Promise<Finding>} */
async function sufferer({ name, demand, demand_now: now, scarcest, guessed }) {
  /** @type {import("./node.js").Interference} */
  const { workloads } = await get(path`v1/nodes/${name}/interference`);
  const [first] = workloads.sort((a, b) => Number(b.misses_objective) - Number(a.misses_objective) || b.slowdown - a.slowdown);
  if (!first) return [];
  // Of those that are slowed alike, the victim is the one that adds least to the others.
  const worst = workloads.filter((each) => each.misses_objective === first.misses_objective && each.slowdown > first.slowdown - ALIKE)
    .reduce((least, each) => (each.inflicts < least.inflicts ? each : least), first);
  const load = now !== null && guessed === 0 ? `${percent(now)} of the CPU is wanted now`
    : `${percent(demand)} of the CPU is ${guessed > 0 ? "partly guessed" : "forecast"} to be wanted`;
  const isGuess = worst.slowdown_source === "demand" && worst.demand_source === "typical";
  return ["On ", link("nodes", name), scarcest === "cpu" ? `, where ${load}` : scarcest !== null && `, where ${scarcest} is scarcest`, ", ",
    link("workloads", worst.name), worst.slowdown_source === "unknown" ? "" : ` is ${isGuess ? "guessed" : "predicted"} to run ${times(worst.slowdown)} as long`,
    worst.misses_objective && (worst.slowdown_source === "unknown" ? " misses its objective" : " and misses its objective"),
    ...(worst.hurt_most_by !== null ? [". It suffers most from ", link("workloads", worst.hurt_most_by)] : []), "."];
}

/** @type {(nodes: NodeSummary[]) => Finding[]} */
function unheard(nodes) {
  const newest = nodes.reduce((most, node) => Math.max(most, node.last_sample ?? 0), 0);
  const silent = nodes.filter((node) => node.is_silent).sort((a, b) => (a.last_sample ?? 0) - (b.last_sample ?? 0));
  return [
    ...(newest > 0 && nodes.every((node) => node.demand_now === null)
      ? [[`The newest sample is from ${moment(newest)}, so the figures here are forecasts from history alone.`]] : []),
    ...(silent.length > 0 ? [[`${counted(silent.length, "node")} ${silent.length > 1 ? "have been silent for up to" : "has been silent for"} `,
      `${span(Date.now() / 1000 - (silent[0].last_sample ?? 0))}: `, links("nodes", silent.map((node) => node.name))]] : [])];
}

/** A forecast takes some hours to follow a new load.
 * @type {(nodes: NodeSummary[]) => Finding[]} */
function busyNow(nodes) {
  const busy = nodes.filter((node) => (node.demand_now ?? 0) >= WORRYING_SHARE && (node.worst_slowdown ?? 0) < WORRYING_SLOWDOWN)
    .sort((a, b) => (b.demand_now ?? 0) - (a.demand_now ?? 0));
  return busy.slice(0, 1).map((node) => [link("nodes", node.name), ` has had ${percent(node.demand_now)} of its CPU wanted in the last three hours`,
    busy.length > 1 && `, and ${counted(busy.length - 1, "other node")} over ${percent(WORRYING_SHARE)}`, "."]);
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
  const findings = (await Promise.all([outOfTouch(), unheard(nodes), busyNow(nodes), nearlyFull(nodes), slowed(nodes), shortages(nodes)])).flat();
  const unknown = nodes.reduce((sum, node) => sum + (node.is_silent ? 0 : node.unknown), 0);
  if (unknown > 0) findings.push([`The slowdown of ${counted(unknown, "workload")} is unknown. Send their CPU history, or run the agent.`]);
  const guessed = nodes.reduce((sum, node) => sum + (node.demand === null ? 0 : node.guessed), 0);
  const doubt = guessed > 0 && `The demand of ${counted(guessed, "workload")} without samples is guessed from others of the same size.`;
  if (doubt && findings.length > 0) findings.push([doubt]);
  return findings.length === 0 ? el("p", { class: "notice good" }, "Nothing needs attention. ", doubt)
    : card("Needs attention", el("ul", { class: "findings" }, findings.map((finding) => el("li", {}, finding))));
}
