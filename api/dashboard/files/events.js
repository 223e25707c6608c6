// What happened, newest first, and who asked.
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { moment } from "./format.js";
import { actionForm, card, empty, entered, field, hint, link, withQuery } from "./parts.js";
import { table } from "./table.js";

const FILTERS = { workload: "Workload", node: "Node", kind: "Kind" };
const MOST_EVENTS = 200;

/** @type {(event: any) => import("./dom.js").Content[]} */
const eventRow = ({ time, kind, workload, subject, node, from, by, why, detail, request_id: request }) => [
  moment(time), kind.replaceAll("_", " "), workload ? link("workloads", workload) : subject ?? "–",
  [from && `${from} → `, node ? link("nodes", node) : "–"], by,
  [why.startsWith("POST /v1/schedule") ? link("decisions", request, why) : why, detail && `: ${detail}`]];

/** @type {(query: URLSearchParams) => import("./parts.js").View} */
export function eventList(query) {
  const list = el("div");
  const search = actionForm(Object.entries(FILTERS).map(([name, label]) => field(label, name, { value: query.get(name) })),
    "Find", list, async (form) => {
      location.hash = withQuery("events", query, Object.fromEntries(Object.keys(FILTERS).map((name) => [name, entered(form, name)])));
    });
  return {
    title: "Events",
    content: card("", search, list),
    async refresh() {
      const { events } = await get(`v1/events?last=${MOST_EVENTS}&${query}`);
      fill(list, events.length === 0 ? empty("No such event is kept.")
        : table(["Time", "Event", "Of", "Node", "By", "Why"], events.reverse().map(eventRow)),
      events.length === MOST_EVENTS && hint(`These are the newest ${MOST_EVENTS}.`));
    },
  };
}
