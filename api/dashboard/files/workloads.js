// The list of workloads, and one with its samples and change points.
import { get, path } from "./api.js";
import { seriesCharts } from "./chart.js";
import { el, fill } from "./dom.js";
import { clock, counted, fixed, sourced, whole } from "./format.js";
import { actionForm, card, empty, entered, facts, field, hint, link, pager, table, withQuery } from "./parts.js";

/** @typedef {import("./parts.js").View} View */
/** @typedef {{from: number, to: number, levels: Record<string, string>}} Interval */

/** @type {(resources: Record<string, number>) => string} */
const amounts = (resources) => Object.entries(resources).map(([name, amount]) => `${name} ${whole(amount)}`).join(", ");

/** @type {(query: URLSearchParams) => View} */
export function workloadList(query) {
  const list = el("div");
  const filters = ["node", "class"].filter((name) => query.has(name));
  const search = actionForm([
    field("Name or UUID", "name"), field("Node", "node", { value: query.get("node") }),
    field("Class", "class", { value: query.get("class") }),
  ], "Find", list, async (form) => {
    const name = entered(form, "name");
    location.hash = name ? path`#/workloads/${name}`
      : withQuery("workloads", query, { node: entered(form, "node"), class: entered(form, "class"), marker: "" });
  });
  return {
    title: "Workloads",
    content: card("", search, list),
    async refresh() {
      const page = await get(`v1/workloads?limit=100&${query}`);
      const rows = page.workloads.map((/** @type {any} */ each) => [
        link("workloads", each.name), each.class ?? "–", link("nodes", each.node), sourced(each), amounts(each.resources)]);
      fill(list, rows.length > 0 ? table(["Workload", "Class", "Node", "Slowdown", "Resources"], rows)
        : empty(filters.length > 0 ? "No workload matches." : "Nothing runs yet. POST /v1/schedule places a workload."),
      pager("workloads", query, page.next));
    },
  };
}

/** @type {(intervals: Interval[]) => HTMLElement} */
function intervalTable(intervals) {
  const resources = [...new Set(intervals.flatMap(({ levels }) => Object.keys(levels)))];
  return table(["From", "To", ...resources], intervals.map(({ from, to, levels }) =>
    [clock(from), clock(to), ...resources.map((resource) => levels[resource] ?? "–")]));
}

/** @type {(name: string) => View} */
export function workloadView(name) {
  const content = el("div");
  return {
    title: `Workload ${name}`,
    content,
    async refresh() {
      const [workload, series, profile, qoe, demand] = await Promise.all(
        ["", "/telemetry", "/profile", "/qoe", "/demand"].map((part) => get(path`v1/workloads/${name}` + part)));
      const changes = profile.change_points;
      const bound = qoe.better === "lower" ? "at most" : "at least";
      fill(content,
        facts([
          ["Node", link("nodes", workload.node)], ["Moving to", workload.move && link("nodes", workload.move.node)],
          ["Class", workload.class], ["Predicted slowdown", sourced(workload)],
          ["Cores wanted", demand.days > 0 && `${fixed(demand.cores.mean)}, at most ${fixed(demand.cores.peak)}`],
          ["Predicted QoE", qoe.predicted !== null && fixed(qoe.predicted)],
          ["Reported QoE", qoe.observed !== null && fixed(qoe.observed)],
          ["Objective", qoe.objective !== null && `${bound} ${fixed(qoe.objective)}`],
          ["Resources", amounts(workload.resources)],
        ]),
        card("Samples", series.times.length === 0
          ? empty("It has sent no samples lately. Run berth's agent on its host, or POST /v1/telemetry.")
          : [hint(counted(changes.length, "change point"), changes.length > 0 && ", as dashed lines", "."),
            seriesCharts(series, changes)]),
        profile.intervals.length > 0 && card("Levels between the change points", intervalTable(profile.intervals)));
    },
  };
}
