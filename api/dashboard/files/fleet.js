// Every node as a cell of a heat map, and the worst of them by name.
import { getAll, path } from "./api.js";
import { attention } from "./attention.js";
import { ramp } from "./colour.js";
import { el, fill } from "./dom.js";
import { counted, fixed, moment, percent, times, whole } from "./format.js";
import { HeatMap } from "./heat-map.js";
import { card, empty, entered, facts, field, hint, link } from "./parts.js";
import { table } from "./table.js";

/** @typedef {{name: string, zone: string | null, enabled: boolean, workloads: number, use: number,
 *   mean_slowdown: number | null, worst_slowdown: number | null, worst_qoe: number | null,
 *   points_lost: number | null, missed_objectives: number, slowdown_source: string,
 *   memory: number | null, network: number | null, disk: number | null, scarcest: string | null,
 *   demand: number | null, busiest: string | null, second_homes: number, unknown: number, guessed: number,
 *   demand_now: number | null, demand_peak: number | null, cores: number, last_sample: number | null, is_silent?: boolean}} NodeSummary */
/** @typedef {{title: string, ends: [string, string], blank: string, heat: (node: NodeSummary) => number | null,
 *   text: (node: NodeSummary) => string}} Measure */

/** @type {(node: NodeSummary) => string} */
const worstSlowdown = (node) =>
  (node.workloads > 0 && node.slowdown_source === "unknown" ? "unknown" : times(node.worst_slowdown) + (isGuessed(node) ? " (guessed)" : ""));

/** Whether most of its demand is taken from other workloads of the same size.
 * @type {(node: NodeSummary) => boolean} */
const isGuessed = (node) => node.slowdown_source === "demand" && 2 * node.guessed > node.workloads;

// A node is silent once the rest of the fleet has reported for this long without it.
const SILENT_AFTER = 2 * 3600;

/** What samples said of a silent node no longer shows how it fares.
 * @type {(nodes: NodeSummary[]) => NodeSummary[]} */
function withSilenceMarked(nodes) {
  const newest = nodes.reduce((most, node) => Math.max(most, node.last_sample ?? 0), 0);
  return nodes.map((node) => (node.last_sample === null || node.workloads === 0 || node.last_sample >= newest - SILENT_AFTER ? node : {
    ...node, is_silent: true, demand: null, demand_peak: null, memory: null, network: null, disk: null, scarcest: null,
    ...(!["matrix", "levels", "model"].includes(node.slowdown_source) &&
      { slowdown_source: "unknown", unknown: node.workloads, mean_slowdown: 1, worst_slowdown: 1 }),
  }));
}

/** @type {(node: NodeSummary) => number | null} */
const presentDemand = (node) => node.demand_now ?? node.demand;

/** The scales are fixed, so that a colour means the same from day to day.
 * @type {Record<string, Measure>} */
export const MEASURES = {
  Use: {
    title: "Use of the fullest resource", ends: ["0%", "100%"], blank: "",
    heat: (node) => node.use, text: (node) => percent(node.use),
  },
  Slowdown: {
    title: "Worst predicted slowdown", ends: ["1×", "2× or more"], blank: "no workloads, silent, or not known",
    heat: (node) => (node.worst_slowdown === null || node.slowdown_source === "unknown" ? null : node.worst_slowdown - 1),
    text: worstSlowdown,
  },
  QoE: {
    title: "Worst QoE", ends: ["as good as alone", "3 points worse"], blank: "not known",
    heat: (node) => (node.points_lost === null ? null : Math.max(node.points_lost / 3, node.missed_objectives && 0.6)),
    text: (node) => fixed(node.worst_qoe),
  },
  Demand: {
    title: "Cores wanted, forecast for the next day", ends: ["0%", "100% or more"], blank: "no samples, or silent",
    heat: (node) => node.demand, text: (node) => percent(node.demand) + (isGuessed(node) ? " (guessed)" : ""),
  },
  Memory: {
    title: "Physical memory in use", ends: ["0%", "100% or more"], blank: "no samples, or silent",
    heat: (node) => node.memory, text: (node) => percent(node.memory),
  },
};
/** @type {Record<string, Measure>} */
const COLOURINGS = { ...MEASURES, "CPU now": {
  title: "Cores wanted in the last three hours", ends: ["0%", "100% or more"], blank: "no sample so new",
  heat: (node) => node.demand_now, text: (node) => percent(node.demand_now),
} };
const WORST_LISTED = 12;
// They outlast a visit to a node.
const chosen = { measure: "Slowdown", filter: "" };

/** @type {(node: NodeSummary) => string} */
const inWords = (node) => [
  `${node.name}${node.enabled ? "" : " (disabled)"}: ${counted(node.workloads, "workload")}`,
  `use ${percent(node.use)}`, `worst slowdown ${worstSlowdown(node)}`, `worst QoE ${fixed(node.worst_qoe)}`,
  ...(node.is_silent ? [`silent since ${moment(node.last_sample ?? 0)}`] : []),
  ...(node.demand_now !== null ? [`CPU wanted now ${percent(node.demand_now)}`] : []),
  ...(node.demand !== null ? [`CPU forecast ${percent(node.demand)}`] : []),
  ...(node.memory !== null ? [`memory in use ${percent(node.memory)}`] : []),
  ...(node.scarcest !== null ? [`scarcest: ${node.scarcest}`] : []),
  ...(node.missed_objectives > 0 ? [`${node.missed_objectives} missing the objective`] : []),
].join(", ");

/** @type {(nodes: NodeSummary[]) => HTMLElement} */
function totals(nodes) {
  const sum = (/** @type {(node: NodeSummary) => number} */ of) => nodes.reduce((total, node) => total + of(node), 0);
  const known = sum((node) => node.workloads - node.unknown);
  // Each that is unknown counts as 1 in its node's mean.
  const slowdown = sum((node) => (node.mean_slowdown ?? 0) * node.workloads - node.unknown) / known;
  const measured = sum((node) => Number(node.demand !== null));
  const missed = sum((node) => node.missed_objectives);
  return facts([
    ["Nodes", whole(nodes.length)],
    ["Workloads", whole(sum((node) => node.workloads - node.second_homes))],
    ["Mean share claimed", nodes.length > 0 && percent(sum((node) => node.use) / nodes.length)],
    ["Mean CPU wanted, forecast", measured > 0 ? percent(sum((node) => node.demand ?? 0) / measured) : "unknown"],
    ["Mean slowdown", known > 0 ? times(slowdown) : "unknown"],
    ["Missing their QoE objective", el("span", { class: missed > 0 && "bad" }, whole(missed))],
  ]);
}

/** @type {(nodes: NodeSummary[], measure: Measure) => HTMLElement} */
function worstOf(nodes, measure) {
  const worst = nodes.filter((node) => measure.heat(node) !== null)
    .sort((a, b) => (measure.heat(b) ?? 0) - (measure.heat(a) ?? 0)).slice(0, WORST_LISTED);
  return card(measure.title, worst.length === 0 ? empty("No node has such a figure.")
    : table(["Node", chosen.measure], worst.map((node) => [link("nodes", node.name), measure.text(node)])));
}

/** @type {(nodes: NodeSummary[]) => HTMLElement | false} */
function hottestOf(nodes) {
  const hottest = nodes.filter((node) => node.demand !== null).sort((a, b) => (presentDemand(b) ?? 0) - (presentDemand(a) ?? 0)).slice(0, 5);
  return hottest.length > 0 && card("Most CPU wanted", table(["Node", "Now", "Busiest", "Forecast"], hottest.map((node) =>
    [link("nodes", node.name), percent(node.demand_now), node.busiest ? link("workloads", node.busiest) : "–", MEASURES.Demand.text(node)])),
  hint("Now is the last three hours. The forecast is the next day's mean."));
}

/** @type {(nodes: NodeSummary[]) => HTMLElement | false} */
function fullestOf(nodes) {
  const fullest = nodes.filter((node) => node.memory !== null).sort((a, b) => (b.memory ?? 0) - (a.memory ?? 0)).slice(0, 5);
  return fullest.length > 0 && card("Most memory in use", table(["Node", "Memory", "Scarcest"], fullest.map((node) =>
    [link("nodes", node.name), percent(node.memory), node.scarcest])));
}

/** @type {() => import("./parts.js").View} */
export function fleetView() {
  /** @type {Map<string, NodeSummary>} */
  let nodes = new Map();
  const [findings, top, key, side] = [el("div"), el("div"), el("div", { class: "key" }), el("div")];
  const readout = el("p", { class: "readout", "aria-live": "polite" }, "Point at a node or use the arrow keys; Enter opens it.");
  const noMatch = hint("No node's name or zone has that text.");
  const map = new HeatMap("Nodes. The arrow keys move between them, and Enter opens one.", (name) => {
    const node = nodes.get(name);
    if (node && readout.textContent !== inWords(node)) readout.textContent = inWords(node);
  }, (name) => { location.hash = path`#/nodes/${name}`; });
  const controls = el("form", { onsubmit: (event) => event.preventDefault() },
    el("fieldset", {}, el("legend", {}, "Colour by"), Object.keys(COLOURINGS).map((value) =>
      el("label", { class: "choice" },
        el("input", { type: "radio", name: "measure", value, checked: value === chosen.measure }), value))),
    field("Name or zone", "filter", { type: "search", value: chosen.filter }));
  const fleet = el("div", { class: "with-side" }, card("", controls, key, readout, map.element, noMatch), side);
  const nothing = card("", empty("There are no nodes yet. Register some, and they appear here:",
    `curl --data-binary @nodes.csv ${new URL("../v1/nodes", import.meta.url)}`));

  function draw() {
    const measure = COLOURINGS[chosen.measure];
    const wanted = chosen.filter.toLowerCase();
    const shown = [...nodes.values()].filter((node) => `${node.name}\n${node.zone ?? ""}`.toLowerCase().includes(wanted));
    fleet.hidden = top.hidden = nodes.size === 0;
    nothing.hidden = nodes.size > 0;
    noMatch.hidden = shown.length > 0;
    fill(top, totals(shown));
    fill(key, ramp(...measure.ends), measure.blank && el("span", {}, el("span", { class: "swatch" }), measure.blank),
      el("span", {}, "▪ a workload misses its QoE objective"));
    fill(side, hottestOf(shown), fullestOf(shown), worstOf(shown, measure));
    map.show(shown.map((node) => ({
      name: node.name, group: node.zone === null ? "no zone" : `zone ${node.zone}`,
      heat: measure.heat(node), marked: node.missed_objectives > 0,
    })));
  }
  controls.addEventListener("input", () => {
    Object.assign(chosen, { measure: entered(controls, "measure"), filter: entered(controls, "filter") });
    draw();
  });
  return {
    title: "Fleet",
    content: [findings, top, fleet, nothing],
    async refresh() {
      nodes = new Map(withSilenceMarked(await getAll("v1/overview", "nodes")).map((node) => [node.name, node]));
      draw();
      fill(findings, nodes.size > 0 && await attention([...nodes.values()]));
    },
  };
}
