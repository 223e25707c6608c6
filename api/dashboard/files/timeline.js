// What was measured of a workload or a node, hour by hour.
import { get, path } from "./api.js";
import { hourCharts } from "./chart.js";
import { el, fill } from "./dom.js";
import { day, fixed, minute, times, whole } from "./format.js";
import { actionForm, card, empty, errorNotice, hint, link, periodFields, periodIn } from "./parts.js";
import { table } from "./table.js";

/** @typedef {{time: number, node: string | null, cores: number | null, memory_mb: number | null, slowdown: number | null,
 *   wait_measured: boolean, out_of_memory: boolean, top: {workload: string, uuid: string, cores: number}[]}} Hour */
/** @typedef {{name: string, gone: boolean, from: number, to: number, hours: Hour[],
 *   moves: {time: number, workload: string, from: string, to: string | null}[],
 *   changes: {time: number, of: string, before: number, after: number}[]}} Timeline */

const WEEK = 7 * 86_400;
// A longer period lists only its worst hours.
const MOST_HOURS_LISTED = 48;
const WORST_LISTED = 8;
const MOST_NAMED = 3;

/** @type {(hour: Hour) => import("./dom.js").Child[]} */
const busiest = ({ top }) => top.slice(0, MOST_NAMED).flatMap(({ workload, uuid, cores }, at) =>
  [at > 0 && ", ", link("workloads", uuid, workload), ` (${fixed(cores, 1)})`]);

/** @type {(hour: Hour) => string} */
function slowdownIn(hour) {
  if (hour.out_of_memory) return `over ${times(hour.slowdown ?? 1)} (out of memory)`;
  return `${times(hour.slowdown)}${hour.slowdown === null || hour.wait_measured ? "" : " (inferred)"}`;
}

/** @type {(kind: string, hours: Hour[]) => HTMLElement[]} */
function hourTable(kind, hours) {
  const isLong = hours.length > MOST_HOURS_LISTED;
  const severity = (/** @type {Hour} */ hour) => Math.round(100 * (hour.slowdown ?? 0)) + (hour.out_of_memory ? 1e6 : 0);
  const listed = isLong ? [...hours].sort((a, b) => severity(b) - severity(a) || (b.cores ?? 0) - (a.cores ?? 0)).slice(0, WORST_LISTED) : hours;
  const ofNode = kind === "nodes";
  return [el("h3", {}, isLong ? "The slowest and busiest hours" : "Hour by hour"),
    table(["Hour", ...(ofNode ? [] : ["Node"]), "Cores wanted", "Slowdown", "MB in use", `Busiest ${ofNode ? "workloads" : "neighbours"} (cores)`],
      listed.map((hour) => [minute(hour.time), ...(ofNode ? [] : [hour.node === null ? "not known" : link("nodes", hour.node)]), fixed(hour.cores),
        slowdownIn(hour),
        hour.memory_mb === null ? "–" : whole(hour.memory_mb), busiest(hour)]))];
}

/** @type {(timeline: Timeline) => HTMLElement[]} */
function happenings({ moves, changes }) {
  const items = [
    ...moves.map(({ time, workload, from, to }) => ({ time, words: [`${minute(time)}: `, link("workloads", workload),
      to === null ? " was released on " : " moved from ", link("nodes", from), ...(to === null ? [] : [" to ", link("nodes", to)]), "."] })),
    ...changes.map(({ time, of, before, after }) => ({ time, words: [`${day(time)}: its use changed from `,
      of === "cores" ? `${fixed(before)} to ${fixed(after)} cores.` : `${whole(Math.round(before))} to ${whole(Math.round(after))} MB of memory.`] })),
  ].sort((a, b) => b.time - a.time);
  return items.length === 0 ? []
    : [el("h3", {}, "Moves and changes"), el("ul", { class: "findings tall" }, items.map(({ words }) => el("li", {}, words)))];
}

/** The period is in the address, so that it can be sent to someone. `refresh` gives nothing if the period is refused.
 * @type {(kind: "nodes" | "workloads", name: string, query: URLSearchParams) =>
 *   {element: HTMLElement, refresh: () => Promise<Timeline | null>}} */
export function timelineCard(kind, name, query) {
  const body = el("div");
  const form = actionForm(periodFields(query), "Show", body, async () => {
    location.hash = path`#/${kind}/${name}?` + periodIn(form);
  });
  async function refresh() {
    const period = new URLSearchParams([...query].filter(([key]) => key === "from" || key === "to"));
    if (!period.has("from")) period.set("from", String(Number(period.get("to") ?? Math.floor(Date.now() / 1000)) - WEEK));
    /** @type {Timeline | Error} */
    const timeline = await get(path`v1/${kind}/${name}/timeline?` + period).catch((error) => (error.status === 400 ? error : Promise.reject(error)));
    if (timeline instanceof Error) {
      fill(body, errorNotice(timeline));
      return null;
    }
    const { hours } = timeline;
    fill(body, hours.length === 0 ? empty(`Nothing was measured from ${minute(timeline.from)} to ${minute(timeline.to)}.`)
      : [hourCharts(timeline), ...hourTable(kind, hours)],
    hours.some((hour) => hour.slowdown !== null && !hour.wait_measured) &&
      hint("Where no wait was measured, the slowdown is inferred from how full the node was."), happenings(timeline));
    return timeline;
  }
  return { element: card("What was measured", form, body), refresh };
}
