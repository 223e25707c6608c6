// What happened, newest first, and who asked.
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { moment } from "./format.js";
import { nodeNamed } from "./lookup.js";
import { actionForm, card, empty, entered, errorNotice, field, link, withQuery } from "./parts.js";
import { table } from "./table.js";

const FILTERS = { workload: "Workload", node: "Node", kind: "Kind" };
const MOST_EVENTS = 200;

/** @type {(event: any) => import("./dom.js").Content[]} */
const eventRow = ({ time, kind, workload, subject, node, from, by, why, detail, request_id: request }) => [
  moment(time), kind.replaceAll("_", " "), workload ? link("workloads", workload) : subject ?? "–",
  [from && `${from} → `, node ? link("nodes", node) : "–"], by,
  [why.startsWith("POST /v1/schedule") ? link("decisions", request, why) : why, detail && `: ${detail}`]];

/** A node that is gone still has its events, so a part of a name is tried only when the whole has none.
 * @type {(query: URLSearchParams) => Promise<any[]>} */
async function eventsFor(query) {
  const { events } = await get(`v1/events?last=${MOST_EVENTS}&${query}`);
  const typed = query.get("node");
  const node = events.length === 0 && typed && !query.has("before") ? await nodeNamed(typed) : typed;
  return node === typed ? events : eventsFor(new URLSearchParams({ ...Object.fromEntries(query), node: node ?? "" }));
}

/** @type {(query: URLSearchParams) => import("./parts.js").View} */
export function eventList(query) {
  const list = el("div");
  const search = actionForm(Object.entries(FILTERS).map(([name, label]) => field(label, name, { value: query.get(name) })),
    "Find", list, async (form) => {
      location.hash = withQuery("events", query, { ...Object.fromEntries(Object.keys(FILTERS).map((name) => [name, entered(form, name)])), before: "" });
    });
  return {
    title: "Events",
    content: card("", search, list),
    async refresh() {
      const events = await eventsFor(query).catch((error) => (error.status === 400 || error.status === undefined ? error : Promise.reject(error)));
      if (events instanceof Error) return fill(list, errorNotice(events));
      const older = events.length === MOST_EVENTS && withQuery("events", query, { before: String(events[0].id) });
      return fill(list, events.length === 0 ? empty("No such event is kept.")
        : table(["Time", "Event", "Of", "Node", "By", "Why"], events.reverse().map(eventRow)),
      el("div", { class: "controls" }, query.has("before") && el("a", { href: withQuery("events", query, { before: "" }) }, "The newest"),
        older && el("a", { href: older }, "Older events")));
    },
  };
}
