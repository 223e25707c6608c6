// One node: its resources, its workloads, and who slows whom.
import { get, path } from "./api.js";
import { seriesCharts } from "./chart.js";
import { heated } from "./colour.js";
import { el, fill } from "./dom.js";
import { fixed, percent, sourced, whole } from "./format.js";
import { bar, card, empty, facts, hint, link, pairTable, table, withQuery } from "./parts.js";

/** @typedef {{name: string, resources: Record<string, {used: number, capacity: number}>}} Provider */
/** @typedef {{name: string, class: string | null, vcpus: number, slowdown: number, inflicts: number,
 *   slowdown_source: string, demand: number | null,
 *   qoe: number | null, qoe_source: string | null, objective: number | null, misses_objective: boolean}} Resident */
/** @typedef {{total: number, workloads: Resident[], harm: (number | null)[][]}} Interference */

const MOST_PAIRED = 16;
// A neighbour that adds this much gets the darkest colour.
const SEVERE_HARM = 0.5;

/** @type {(excess: number) => string} */
const added = (excess) => `${excess < 0 ? "" : "+"}${percent(excess)}`;

/** @type {(providers: Provider[]) => HTMLElement} */
function resourceTable(providers) {
  const rows = providers.flatMap((provider, at) => Object.entries(provider.resources).map(([name, { used, capacity }]) =>
    [at === 0 ? name : `${name} of ${provider.name}`, bar(used / capacity), `${whole(used)} of ${whole(capacity)}`]));
  return rows.length > 0 ? table(["Resource", "", "Used"], rows) : empty("It has no inventory.");
}

/** @type {(node: string, interference: Interference) => HTMLElement[]} */
function residentTable(node, { total, workloads, harm }) {
  if (total === 0) return [empty("Nothing runs here.")];
  const rows = workloads.map((each, row) => {
    const most = Math.max(...harm[row].map((excess) => excess ?? 0));
    const qoe = each.qoe === null ? "–" : `${fixed(each.qoe)} (${each.qoe_source})`;
    return [
      link("workloads", each.name), each.class ?? "–", each.vcpus, fixed(each.demand), sourced(each),
      added(each.inflicts),
      most >= 0.005 ? `${workloads[harm[row].indexOf(most)].name} (${added(most)})` : "–",
      each.misses_objective ? el("span", { class: "bad" }, `${qoe}, misses ${fixed(each.objective)}`) : qoe,
    ];
  });
  const all = el("a", { href: withQuery("workloads", new URLSearchParams(), { node }) }, `all ${whole(total)}`);
  return [table(["Workload", "Class", "VCPUs", "Cores wanted", "Slowdown", "Adds to others", "Hurt most by", "QoE"], rows),
    ...(total > workloads.length ? [hint(`These are the ${workloads.length} most involved. See `, all, ".")] : [])];
}

/** @type {(interference: Interference) => HTMLElement[]} */
function harmTable({ total, workloads, harm }) {
  if (total < 2) return [empty("It takes two workloads.")];
  if (harm.every((row) => row.every((excess) => !excess))) {
    return [empty("No slowdown is known between these. Samples, a matrix, levels or observations would tell.")];
  }
  const names = workloads.slice(0, MOST_PAIRED).map((each) => each.name);
  return [
    hint("What the column's workload adds to the run time of the row's, as predicted.",
      total > names.length && ` These are the ${names.length} most involved.`),
    pairTable(names, names, (row, column) => {
      const excess = harm[row][column];
      return excess === null ? el("td") : heated(el("td", {}, added(excess)), excess / SEVERE_HARM);
    }),
  ];
}

/** @type {(name: string) => import("./parts.js").View} */
export function nodeView(name) {
  const content = el("div");
  return {
    title: `Node ${name}`,
    content,
    async refresh() {
      const [node, interference, series] = await Promise.all(
        ["", "/interference", "/telemetry"].map((part) => get(path`v1/nodes/${name}` + part)));
      const labels = Object.entries(node.labels).map((label) => label.join(" = "));
      fill(content,
        facts([["State", node.enabled ? "enabled" : "disabled"], ["Zone", node.zone],
          ["Type", node.type && link("matrices", node.type)], ["Workloads", whole(interference.total)]]),
        card("Resources", resourceTable([node, ...(node.children ?? [])]),
          labels.length > 0 && hint(`Labels: ${labels.join(", ")}`),
          node.traits.length > 0 && hint(`Traits: ${node.traits.join(", ")}`)),
        card("Workloads", residentTable(name, interference)),
        card("Who hurts whom", harmTable(interference)),
        series.times.length > 0 && card("Samples", seriesCharts(series, [])));
    },
  };
}
