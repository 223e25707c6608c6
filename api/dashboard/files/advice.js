// What to resize, and which allocation ratios the demand would bear.
import { get, path } from "./api.js";
import { el, fill } from "./dom.js";
import { amounts, counted, fixed, whole } from "./format.js";
import { actionForm, card, empty, entered, facts, field, hint, link, menu, pager, withQuery } from "./parts.js";
import { table } from "./table.js";

/** @type {(size: {VCPU: number, MEMORY_MB: number}) => string} */
const inWords = (size) => `${whole(size.VCPU)} vCPUs, ${whole(Math.round(size.MEMORY_MB / 1024))} GB`;

/** @type {(advice: any, query: URLSearchParams) => import("./dom.js").Child[]} */
const sizeParts = (advice, query) => [
  facts([["Idle", whole(advice.counts.idle)], ["Oversized", whole(advice.counts.oversized)], ["Undersized", whole(advice.counts.undersized)],
    ["Resizing would free", inWords(advice.frees)], ["The idle ones hold", inWords(advice.held_by_idle)]]),
  advice.too_little_history > 0 && hint(`Not judged: ${counted(advice.too_little_history, "workload")} with under ${advice.days_needed} days of history.`),
  advice.workloads.length === 0 ? empty("There is no such advice.")
    : table(["Workload", "Verdict", "Has", "Suggested", "Why"], advice.workloads.map((/** @type {any} */ each) =>
      [link("workloads", each.name), each.verdict, amounts(each.resources), amounts(each.suggested), each.reason])),
  pager("advice", query, advice.next)];

/** @type {(pools: any[]) => HTMLElement} */
const ratioTable = (pools) => (pools.length === 0 ? empty("There are no nodes yet.")
  : table(["Zone", "Type", "Nodes measured", "Resource", "Configured", "Claimed now", "Advised"], pools.flatMap((pool) =>
    ["VCPU", "MEMORY_MB"].filter((name) => pool[name].configured !== null).map((name) => [pool.zone ?? "–", pool.type ?? "–",
      `${whole(pool.measured)} of ${whole(pool.nodes)}`, name, fixed(pool[name].configured, 1), fixed(pool[name].claimed, 1),
      pool[name].advised === null ? "no samples" : fixed(pool[name].advised, 1)]))));

/** @type {(query: URLSearchParams) => import("./parts.js").View} */
export function adviceView(query) {
  const [sizes, ratios] = [el("div"), el("div")];
  const limit = query.get("max_slowdown") ?? "1.1";
  const verdict = actionForm(menu("Verdict", "verdict", ["any", "idle", "oversized", "undersized"], query.get("verdict") ?? "any"),
    "Show", sizes, async (form) => {
      location.hash = withQuery("advice", query, { verdict: entered(form, "verdict").replace("any", ""), marker: "" });
    });
  const bound = actionForm(field("Most slowdown", "max_slowdown", { type: "number", min: 1.001, max: 10, step: "any", value: limit, required: true }),
    "Advise", ratios, async (form) => {
      location.hash = withQuery("advice", query, { max_slowdown: entered(form, "max_slowdown") });
    });
  return {
    title: "Advice",
    content: [card("Allocation ratios", bound, ratios,
      hint("The advised ratio is predicted to keep within that slowdown in the week's busiest hour, if more of the same workloads come.")),
    card("Sizes", verdict, sizes)],
    async refresh() {
      const [advice, pools] = await Promise.all([
        get(path`v1/advice/sizes?limit=100&verdict=${query.get("verdict") ?? ""}&marker=${query.get("marker") ?? ""}`),
        get(path`v1/advice/ratios?max_slowdown=${limit}`)]);
      fill(sizes, sizeParts(advice, query));
      fill(ratios, ratioTable(pools.ratios));
    },
  };
}
