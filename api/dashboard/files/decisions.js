// Recent decisions and refusals, and one of them explained.
import { get, path } from "./api.js";
import { el, fill } from "./dom.js";
import { placementFigures, refusalFigures } from "./explanation.js";
import { moment, whole } from "./format.js";
import { actionForm, card, empty, entered, facts, field, link, menu, pager, withQuery } from "./parts.js";
import { table } from "./table.js";

/** @typedef {import("./parts.js").View} View */
/** @typedef {{request_id: string, time: number, dry_run: boolean, outcome: string, workloads: number, name: string,
 *   class: string | null, node: string | null}} Summary */

/** @type {(decision: Summary) => import("./dom.js").Content[]} */
const summaryRow = ({ request_id: id, time, dry_run: dryRun, outcome, workloads, name, class: kind, node }) => [
  moment(time), link("decisions", id, (name || "unnamed") + (workloads > 1 ? ` and ${whole(workloads - 1)} more` : "")),
  kind ?? "–", el("span", { class: node === null && "bad" }, outcome, dryRun && " (dry run)"),
  node === null ? "–" : link("nodes", node)];

/** @type {(query: URLSearchParams) => View} */
export function decisionList(query) {
  const list = el("div");
  const search = actionForm([
    menu("Outcome", "outcome", ["any", "placed", "refused"], query.get("outcome") ?? "any"),
    menu("Dry runs", "dry_run", ["false", "true"], query.get("dry_run") ?? "false"),
    field("Part of a name, or request id", "name", { size: 40, value: query.get("name") }),
  ], "Find", list, async (form) => {
    const [name, outcome] = [entered(form, "name"), entered(form, "outcome")];
    location.hash = name.startsWith("req-") ? path`#/decisions/${name}` : withQuery("decisions", query,
      { name, outcome: outcome === "any" ? "" : outcome, dry_run: entered(form, "dry_run"), marker: "" });
  });
  return {
    title: "Decisions",
    content: card("", search, list),
    async refresh() {
      const { decisions, next } = await get(`v1/decisions?limit=50&dry_run=false&${query}`);
      fill(list, decisions.length === 0 ? empty("This server has made no such decision since it started.")
        : table(["Time", "Workload", "Class", "Outcome", "Node"], decisions.map(summaryRow)),
      pager("decisions", query, next));
    },
  };
}

/** @type {(id: string) => Promise<View>} */
export async function decisionView(id) {
  const decision = await get(path`v1/decisions/${id}`);
  const head = facts([["Time", moment(decision.time)], ["Request", decision.request_id]]);
  const asked = decision.request && card("What was asked", el("pre", {}, JSON.stringify(decision.request, null, 2)));
  if (decision.outcome === "refused") {
    return { title: `Refusal of ${decision.workload ?? "an unnamed workload"}`, content: [head, ...refusalFigures(decision), asked] };
  }
  /** @type {(import("./explanation.js").Placement & {name: string})[]} */
  const placements = decision.placements ?? [decision];
  const figures = el("div");
  const draw = (/** @type {string} */ name) => fill(figures, placementFigures(
    placements.find((each) => each.name === name) ?? placements[0], decision.dry_run ? "It would have gone to" : "It went to"));
  const choice = el("form", { hidden: placements.length === 1 },
    menu("Workload", "name", placements.map((each) => each.name)));
  choice.addEventListener("input", () => draw(entered(choice, "name")));
  draw("");
  const subject = placements.length > 1 ? `a batch of ${whole(placements.length)}` : placements[0].name;
  return { title: `Placement of ${subject}`, content: [head, choice, figures, asked] };
}
