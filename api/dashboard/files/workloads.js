// The list of workloads, and one with its samples and change points.
import { ApiError, get, path } from "./api.js";
import { demandCharts, seriesCharts } from "./chart.js";
import { el, fill } from "./dom.js";
import { amounts, clock, counted, fixed, sourced, UTC_OFFSET, wanted } from "./format.js";
import { checkZone, nodeNamed } from "./lookup.js";
import { actionForm, card, empty, entered, errorNotice, facts, field, hint, link, notice, pager, withQuery } from "./parts.js";
import { pagedTable, table } from "./table.js";
import { timelineCard } from "./timeline.js";

/** @typedef {import("./parts.js").View} View */
/** @typedef {{from: number, to: number, levels: Record<string, string>}} Interval */

const FILTERS = { name: "Part of a name, or UUID", node: "Node", zone: "Zone", project: "Project", class: "Class" };
const SORT_KEYS = { Workload: "name", Class: "class", Node: "node", "Cores wanted": "demand", Slowdown: "slowdown", Resources: "vcpus" };

/** @type {(query: URLSearchParams) => View} */
export function workloadList(query) {
  const list = el("div");
  const go = (/** @type {Record<string, string>} */ changes) => {
    location.hash = withQuery("workloads", query, { ...changes, marker: "" });
  };
  const search = actionForm(Object.entries(FILTERS).map(([name, label]) => field(label, name, { value: query.get(name) })),
    "Find", list, async (form) => go(Object.fromEntries(Object.keys(FILTERS).map((name) => [name, entered(form, name)]))));
  const sort = query.get("sort") ?? "name";
  return {
    title: "Workloads",
    content: card("", search, list),
    async refresh() {
      const asked = new URLSearchParams(query);
      try {
        if (asked.has("node")) asked.set("node", await nodeNamed(asked.get("node") ?? ""));
        await checkZone(asked.get("zone") ?? "");
      } catch (error) {
        if (error instanceof ApiError) throw error;
        fill(list, errorNotice(error));
        return;
      }
      const page = await get(`v1/workloads?limit=100&sort=name&${asked}`);
      const rows = page.workloads.map((/** @type {any} */ each) => [link("workloads", each.name), each.class ?? "–",
        link("nodes", each.node), wanted(each.demand, each.demand_source), sourced(each), amounts(each.resources)]);
      const isFiltered = Object.keys(FILTERS).some((name) => query.has(name));
      fill(list, rows.length > 0 ? pagedTable(SORT_KEYS, rows, sort, (key) => go({ sort: key }))
        : empty(isFiltered ? "No workload matches." : "Nothing runs yet. POST /v1/schedule places a workload."),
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

/** @type {(text: string, query: URLSearchParams) => View} */
export function workloadView(text, query) {
  const [head, content, timeline] = [el("div"), el("div"), timelineCard("workloads", text, query)];
  const view = {
    title: `Workload ${text}`,
    content: [head, timeline.element, content],
    async refresh() {
      const past = await timeline.refresh();
      const name = past?.name ?? text;
      view.title = `Workload ${name}`;
      if (past?.gone) {
        fill(head, notice("", "It is gone. Its history is kept for five weeks."));
        fill(content);
        return;
      }
      const [workload, series, profile, qoe, demand] = await Promise.all(
        ["", "/telemetry", "/profile", "/qoe", `/demand?utc_offset=${UTC_OFFSET}`].map((part) => get(path`v1/workloads/${text}` + part)));
      const changes = profile.change_points;
      const bound = qoe.better === "lower" ? "at most" : "at least";
      fill(head,
        facts([
          ["Node", link("nodes", workload.node)], ["Moving to", workload.move && link("nodes", workload.move.node)],
          ["Class", workload.class], ["Predicted slowdown", sourced(workload)],
          ["Cores wanted, forecast", workload.demand !== undefined && wanted(workload.demand, workload.demand_source)],
          [`Mean of ${fixed(demand.days, 0)} days`, demand.days >= 1 && `${fixed(demand.cores.mean)}, at most ${fixed(demand.cores.peak)}`],
          ["Predicted QoE", qoe.predicted !== null && fixed(qoe.predicted)],
          ["Reported QoE", qoe.observed !== null && fixed(qoe.observed)],
          ["Objective", qoe.objective !== null && `${bound} ${fixed(qoe.objective)}`],
          ["Resources", amounts(workload.resources)],
          ["History", el("a", { href: path`#/events?workload=${name}` }, "events")],
        ]));
      fill(content,
        demand.days > 0 && card("Demand", demandCharts(demand)),
        card("Samples", series.times.length === 0
          ? empty("It has sent no samples lately. Run berth's agent on its host, or POST /v1/telemetry.")
          : [hint(counted(changes.length, "change point"), changes.length > 0 && ", as dashed lines", "."),
            seriesCharts(series, changes)]),
        profile.intervals.length > 0 && card("Levels between the change points", intervalTable(profile.intervals)));
    },
  };
  return view;
}
