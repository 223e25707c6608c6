// Why a decision went as it did: what each filter removed, and what each node would cost.
import { el, styled } from "./dom.js";
import { counted, fixed, sourced, whole } from "./format.js";
import { card, empty, hint, link, segment } from "./parts.js";
import { table } from "./table.js";

/** @typedef {{filter: string, removed: number, left: number}} Step */
/** @typedef {{node: string, cost: number, weighers: Record<string, number>}} Option */
/** @typedef {{node: string, slowdown: number, slowdown_source: string, best_effort?: boolean, notes?: string[],
 *   explain: {chain: string, funnel: Step[], nodes: Option[]}}} Placement */
/** @typedef {{detail: string, funnel: Step[], nearest: {node: string, filter: string, reason: string} | null}} Refusal */

const MOST_OPTIONS = 10;
const TERM_COLOURS = ["#2a78c2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7dd6", "#8d99a6"];

/** @type {(steps: Step[]) => HTMLElement} */
function funnel(steps) {
  if (steps.length === 0) return card("Filters", empty("The chain has no filters."));
  const all = steps[0].left + steps[0].removed;
  return card("Filters", hint(`${counted(all, "node")} considered.`),
    table(["Filter", "", "Removed", "Left"], steps.map(({ filter, removed, left }) => [
      filter, el("div", { class: "track" }, segment(left / all, "kept"), segment(removed / all, "removed")),
      whole(removed), whole(left)])));
}

/** @type {(all: Option[]) => HTMLElement} */
function costs(all) {
  const options = all.slice(0, MOST_OPTIONS);
  if (options.length === 0) return card("Costs", empty("No node was weighed: the workload was placed already."));
  const terms = [...new Set(options.flatMap(({ weighers }) => Object.keys(weighers)))];
  const painted = (/** @type {HTMLElement} */ element, /** @type {string} */ term) =>
    styled(element, { background: TERM_COLOURS[terms.indexOf(term) % TERM_COLOURS.length] });
  /** @type {(option: Option, sign: number) => [string, number][]} */
  const side = ({ weighers }, sign) => Object.entries(weighers).filter(([, cost]) => cost * sign > 0);
  const reach = (/** @type {number} */ sign) =>
    Math.max(...options.map((option) => side(option, sign).reduce((sum, [, cost]) => sum + cost * sign, 0)));
  /** @type {(option: Option, sign: number) => HTMLElement} */
  function stack(option, sign) {
    const half = segment(reach(sign) / (reach(1) + reach(-1)), sign > 0 ? "above" : "below");
    half.append(...side(option, sign).map(([term, cost]) => painted(segment((cost * sign) / reach(sign)), term)));
    return half;
  }
  const rows = options.map((option) => {
    const words = Object.entries(option.weighers).map(([term, cost]) => `${term} ${fixed(cost, 3)}`).join(", ");
    return [link("nodes", option.node),
      el("div", { class: "track signed", role: "img", title: words, "aria-label": words }, stack(option, -1), stack(option, 1)),
      fixed(option.cost, 3)];
  });
  return card("Costs", hint("The least wins. 0.1 is one workload running 10% longer."),
    el("div", { class: "key" }, terms.map((term) => el("span", {}, painted(el("span", { class: "swatch" }), term), term))),
    table(["Node", "", "Cost"], rows),
    el("details", {}, el("summary", {}, "Each weigher's cost"), table(["Node", ...terms],
      options.map(({ node, weighers }) => [node, ...terms.map((term) => fixed(weighers[term] ?? 0, 3))]))));
}

/** @type {(placement: Placement, verb: string) => HTMLElement[]} */
export const placementFigures = ({ node, best_effort: bestEffort, notes = [], explain, ...predicted }, verb) => [
  el("p", { class: "notice good", role: "status" }, `${verb} `, link("nodes", node),
    `, by the chain ${explain.chain}. Predicted slowdown: ${sourced(predicted)}.`,
    bestEffort && " No node passed every filter, and this one misses by least."),
  ...notes.map((note) => hint(note)),
  el("div", { class: "halves" }, funnel(explain.funnel), costs(explain.nodes)),
];

/** @type {(refusal: Refusal) => HTMLElement[]} */
export const refusalFigures = ({ detail, funnel: steps, nearest }) => [
  el("p", { class: "notice bad", role: "status" }, detail),
  el("div", { class: "halves" }, funnel(steps), nearest && card("The nearest miss",
    el("p", {}, link("nodes", nearest.node), ` ${nearest.reason}.`), hint(`The filter ${nearest.filter} removed it.`))),
];
