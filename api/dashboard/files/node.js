// One node: its resources, its workloads, and who slows whom.
import { get, path, post, remove } from "./api.js";
import { demandCharts, seriesCharts } from "./chart.js";
import { heated } from "./colour.js";
import { el, fill } from "./dom.js";
import { fixed, moment, percent, sourced, UTC_OFFSET, wanted, whole } from "./format.js";
import { actionForm, bar, card, empty, facts, hint, link, notice, pairTable, withQuery } from "./parts.js";
import { table } from "./table.js";
import { timelineCard } from "./timeline.js";

/** @typedef {{name: string, resources: Record<string, {used: number, capacity: number}>}} Provider */
/** @typedef {{name: string, class: string | null, vcpus: number, slowdown: number, inflicts: number,
 *   slowdown_source: string, demand: number | null, hurt_most_by: string | null, hurt_by: number, second_home: boolean,
 *   qoe: number | null, qoe_source: string | null, objective: number | null, misses_objective: boolean,
 *   demand_source?: string, demand_at_peak?: number}} Resident */
/** @typedef {{node: import("./fleet.js").NodeSummary, total: number, workloads: Resident[], harm: (number | null)[][]}} Interference */

const MOST_PAIRED = 16;
const MOST_PEAK_MAKERS = 5;
// A neighbour that adds this much gets the darkest colour.
const SEVERE_HARM = 0.5;

/** @type {(excess: number) => string} */
const added = (excess) => `${excess < 0 ? "" : "+"}${Math.abs(excess) < 0.0095 && excess !== 0 ? `${fixed(100 * excess, 1)}%` : percent(excess)}`;

/** @type {(providers: Provider[]) => HTMLElement} */
function resourceTable(providers) {
  const rows = providers.flatMap((provider, at) => Object.entries(provider.resources).map(([name, { used, capacity }]) =>
    [at === 0 ? name : `${name} of ${provider.name}`, bar(used / capacity), `${whole(used)} of ${whole(capacity)}`]));
  return rows.length > 0 ? table(["Resource", "", "Used"], rows) : empty("It has no inventory.");
}

/** @type {(node: string, interference: Interference) => HTMLElement[]} */
function residentTable(node, { total, workloads }) {
  if (total === 0) return [empty("Nothing runs here.")];
  const rows = workloads.map((each) => {
    const qoe = each.qoe === null ? "–" : `${fixed(each.qoe)} (${each.qoe_source})`;
    return [
      [link("workloads", each.name), each.second_home && " (moving)"], each.class ?? "–", each.vcpus, wanted(each.demand, each.demand_source), sourced(each),
      each.slowdown_source === "unknown" ? "–" : added(each.inflicts),
      each.hurt_by >= 0.0005 ? `${each.hurt_most_by} (${added(each.hurt_by)})` : "–",
      each.misses_objective ? el("span", { class: "bad" }, `${qoe}, misses ${fixed(each.objective)}`) : qoe,
      fixed(each.demand_at_peak),
    ];
  });
  const all = el("a", { href: withQuery("workloads", new URLSearchParams(), { node }) }, `all ${whole(total)}`);
  return [table(["Workload", "Class", "VCPUs", "Cores wanted", "Slowdown", "Adds to others", "Hurt most by", "QoE", "Cores at the peak"], rows),
    hint("These are forecasts. “Cores wanted” is the next day's mean, and the peak is the node's busiest hour of the week."),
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

/** @type {(interference: Interference) => HTMLElement | false} */
function peakCard({ node, workloads }) {
  const makers = workloads.filter((each) => each.demand_at_peak).sort((a, b) => (b.demand_at_peak ?? 0) - (a.demand_at_peak ?? 0));
  const peak = (node.demand_peak ?? 0) * node.cores;
  return peak > 0 && makers.length > 0 && card("Who makes its peak",
    hint(`In its busiest hour of the week, ${fixed(peak, 1)} cores are wanted of ${whole(node.cores)}.`),
    table(["Workload", "", "Cores then", "Cores on average"], makers.slice(0, MOST_PEAK_MAKERS).map((each) => [link("workloads", each.name),
      bar((each.demand_at_peak ?? 0) / peak), wanted(each.demand_at_peak, each.demand_source), fixed(each.demand)])));
}

/** @type {(name: string, query: URLSearchParams) => import("./parts.js").View} */
export function nodeView(name, query) {
  const [head, content, trouble, timeline] = [el("div"), el("div"), el("div"), timelineCard("nodes", name, query)];
  const drain = actionForm(hint("Closes it, and plans to move its workloads."), "Drain", trouble, async () => {
    location.hash = path`#/plans/${(await post(path`v1/nodes/${name}/drain`)).id}`;
  }, "admin");
  const reopen = actionForm(null, "Open it again", trouble, async () => {
    await remove(path`v1/nodes/${name}/drain`);
    await view.refresh();
  }, "admin");
  const view = {
    title: `Node ${name}`,
    content: [head, timeline.element, content, card("Maintenance", drain, reopen, trouble)],
    async refresh() {
      const [node, interference, series, demand] = await Promise.all([
        ...["", "/interference", "/telemetry", `/demand?utc_offset=${UTC_OFFSET}`].map((part) => get(path`v1/nodes/${name}` + part)), timeline.refresh()]);
      const { cores, demand_now: now, demand: forecast, last_sample: lastSample } = interference.node;
      const share = (/** @type {number | null} */ part) => part !== null && `${fixed(part * cores, 1)} (${percent(part)})`;
      const labels = Object.entries(node.labels).map((label) => label.join(" = "));
      reopen.hidden = node.enabled;
      fill(head,
        facts([["State", node.enabled ? "enabled" : "disabled"], ["Zone", node.zone],
          ["Type", node.type && link("matrices", node.type)], ["Workloads", whole(interference.total)],
          ["Physical CPUs", cores > 0 && whole(cores) + (node.threads_per_core > 1 ? ` threads on ${whole(cores / node.threads_per_core)} cores` : "")],
          ["Cores wanted now", share(now)], ["Forecast for the next day", share(forecast) || "unknown"],
          [`Mean of ${fixed(demand.days, 0)} days`, demand.days >= 1 && cores > 0 && share(demand.cores.mean / cores)],
          ["History", el("a", { href: path`#/events?node=${name}` }, "events")]]),
        lastSample !== null && now === null && notice("bad", `It has been silent since ${moment(lastSample)}, so berth does not know how it fares now.`));
      fill(content, peakCard(interference),
        card("Resources", resourceTable([node, ...(node.children ?? [])]),
          labels.length > 0 && hint(`Labels: ${labels.join(", ")}`),
          node.traits.length > 0 && hint(`Traits: ${node.traits.join(", ")}`)),
        demand.days > 0 && card("Demand", hint("The means of the workloads that run here now, wherever they ran before."), demandCharts(demand)),
        card("Workloads", residentTable(name, interference)),
        card("Who hurts whom", harmTable(interference)),
        series.times.length > 0 && card("Samples", seriesCharts(series, [])));
    },
  };
  return view;
}
