// One plan: what it would change, how far it has come, and whether it helped.
import { get, may, path, post } from "./api.js";
import { heated } from "./colour.js";
import { el, fill } from "./dom.js";
import { MEASURES } from "./fleet.js";
import { brief, counted, fixed, moment, percent, whole } from "./format.js";
import { actionForm, bar, card, facts, hint, link, links, notice } from "./parts.js";
import { longTable, table } from "./table.js";

/** @typedef {import("./fleet.js").NodeSummary} NodeSummary */
/** @typedef {Record<"before" | "after", {load: number | null, mean_load: number | null, wait: number | null}>} Change */
/** @typedef {{id: string, time: number, cause: string, applied: boolean, chain: string, before: number, after: number,
 *   goal: string, gain: number, reason: string, drained?: string[], switch_off?: string[], stale?: boolean, stale_reason?: string,
 *   moves: {workload: string, from: string, to: string, gain: number, wave: number, why: string, state: string,
 *   reason?: string, detail?: string}[], claimed_elsewhere: boolean, uncovered: string[], timed_out: boolean,
 *   state: string, approved_by?: string, waits_for?: string, taken_up: boolean, score?: {name: string, before: number, after: number},
 *   stranded: Record<string, string>, outcome?: {hours: number, whole: boolean, measured?: Change, predicted?: Change}}} Plan */
/** @typedef {Record<"before" | "after", {mean_slowdown: number, nodes: NodeSummary[]}>} Preview */

const MOST_MOVES = 500;

/** @type {(plan: Plan, state: string) => number} */
const movesIn = (plan, state) => plan.moves.filter((move) => move.state === state).length;

/** @type {(plan: Plan) => string} */
export function purposeOf({ goal, drained }) {
  if (!drained?.length) return goal;
  const more = drained.length > 3 ? ` and ${whole(drained.length - 3)} more` : "";
  return `drain of ${drained.slice(0, 3).join(", ")}${more}${goal === "drain" ? "" : `, then ${goal}`}`;
}

/** @type {(plan: Plan) => string} */
export function stateOf(plan) {
  const staying = Object.keys(plan.stranded).length;
  const done = `${movesIn(plan, "done")} of ${counted(plan.moves.length, "move")}`;
  const progress = !plan.taken_up && movesIn(plan, "done") > 0 ? `not applied, but ${done} made by other means` : `${done} done`;
  return [
    plan.state === "cancelled" ? "cancelled" : plan.stale && "stale", plan.moves.length > 0 ? progress : "no moves",
    ...["running", "failed", "skipped"].map((state) => movesIn(plan, state) > 0 && `${movesIn(plan, state)} ${state}`),
    staying > 0 && `${counted(staying, "workload")} cannot move`,
    plan.stale === undefined && movesIn(plan, "waiting") > 0 && "not checked lately",
  ].filter(Boolean).join(", ");
}

/** @type {(before: number, after: number) => HTMLElement} */
function meanTable(before, after) {
  const most = Math.max(before, after) - 1;
  return table(["", "Time lost to neighbours", "Mean slowdown"], [
    ["Before", bar((before - 1) / most), fixed(before, 3)], ["After", bar((after - 1) / most), fixed(after, 3)]]);
}

/** @type {(preview: Preview) => HTMLElement} */
function nodeTable({ before, after }) {
  const measures = Object.values(MEASURES);
  return table(["Node", "Workloads", ...measures.map(({ title }) => title)], before.nodes.map((was, at) => {
    const will = after.nodes[at];
    return [link("nodes", was.name), `${was.workloads} → ${will.workloads}`, ...measures.map(({ heat, text }) => {
      const [from, to] = [was, will].map((node) => {
        const chip = el("span", { class: "sample" }, text(node));
        return heat(node) === null ? chip : heated(chip, heat(node) ?? 0);
      });
      return [from, " → ", to];
    })];
  }));
}

/** @type {(outcome: NonNullable<Plan["outcome"]>) => HTMLElement} */
function outcomeCard({ hours, whole: isWhole, measured, predicted }) {
  /** @type {(change: Change | undefined, figure: "load" | "mean_load" | "wait") => string} */
  const shift = (change, figure) => (change && change.before[figure] !== null && change.after[figure] !== null
    ? `${fixed(change.before[figure], 1)}% → ${fixed(change.after[figure], 1)}%` : "–");
  return card("Did it help?", hint(`On the nodes that it touched, over ${hours < 1 ? "less than an hour" : `${fixed(hours, 1)} hours`}.`),
    table(["", "Measured", "Predicted"], [["Wait for a core", shift(measured, "wait"), shift(predicted, "wait")],
      ["Load of the busiest node", shift(measured, "load"), shift(predicted, "load")],
      ["Mean load of these nodes", shift(measured, "mean_load"), shift(predicted, "mean_load")]]),
    !isWhole && hint("Only some of the moves were made, so the prediction for all of them is left out."));
}

/** A button that asks once more before it acts.
 * @type {(words: {verb: string, question: string, effect: string, yes: string}, role: "admin" | "scheduler",
 *   act: () => Promise<void>) => {button: HTMLElement, rest: HTMLElement[]}} */
function confirmed({ verb, question, effect, yes }, role, act) {
  const trouble = el("div");
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  /** @type {HTMLDialogElement} */
  const dialog = el("dialog", { "aria-label": question, oncancel: (event) => cancel.hidden && event.preventDefault() },
    el("h2", {}, question), el("p", {}, effect),
    actionForm(cancel, yes, trouble, async () => {
      cancel.hidden = true; // Once it is sent, it cannot be called back.
      await act().finally(() => {
        cancel.hidden = false;
        dialog.close();
      });
    }));
  const button = el("p", {}, may(role) && el("button", { type: "button", class: "main", onclick: () => dialog.showModal() }, verb));
  return { button, rest: [trouble, dialog] };
}

/** @type {(id: string) => import("./parts.js").View} */
export function planView(id) {
  const [head, body] = [el("div"), el("div")];
  const acting = (/** @type {string} */ action) => () => post(path`v1/plans/${id}/${action}`).then(refresh);
  const control = confirmed({ verb: "Apply", question: "Apply the plan?", yes: "Record the moves",
    effect: "berth checks each move again and records it as done. It migrates nothing." }, "scheduler", acting("apply"));
  const approval = confirmed({ verb: "Approve", question: "Approve the plan?", yes: "Migrate the workloads",
    effect: "The executor checks each move again, and has the cloud make it." }, "admin", acting("approve"));

  const trouble = el("div");
  const stop = actionForm(null, "Stop the rest", trouble, acting("cancel"), "scheduler");
  const undo = actionForm(null, "Plan to undo it", trouble, async () => {
    location.hash = path`#/plans/${(await post(path`v1/plans/${id}/undo`)).id}`;
  }, "scheduler");

  async function refresh() {
    /** @type {Plan} */
    const plan = await get(path`v1/plans/${id}`);
    const isFresh = !plan.stale && plan.moves.length > 0 && movesIn(plan, "waiting") === plan.moves.length;
    /** @type {Preview | null} */
    const preview = isFresh ? await get(path`v1/plans/${id}/preview`)
      .catch((error) => (error.status === 409 ? null : Promise.reject(error))) : null;
    const stranded = Object.entries(plan.stranded);
    const emptied = await Promise.all((plan.drained ?? []).slice(0, 20).map((name) => get(path`v1/nodes/${name}`).catch(() => null)));
    const occupied = movesIn(plan, "waiting") > 0 ? [] : emptied.filter((node) => node?.workload_count > 0 && !node.enabled);
    stop.hidden = !may("scheduler") || plan.state === "cancelled" || movesIn(plan, "waiting") + movesIn(plan, "running") === 0 || (plan.state === "stale" && !plan.taken_up);
    undo.hidden = !may("scheduler") || !plan.taken_up || movesIn(plan, "done") === 0 || movesIn(plan, "waiting") + movesIn(plan, "running") > 0;
    control.button.hidden = !preview || plan.claimed_elsewhere || plan.state !== "proposed";
    approval.button.hidden = plan.state !== "proposed" || !plan.claimed_elsewhere;
    fill(head,
      facts([["Goal", purposeOf(plan)], ["State", stateOf(plan)], ["Made", moment(plan.time)], ["Cause", plan.cause], ["Chain", plan.chain],
        ["Approved by", plan.approved_by]]),
      plan.waits_for && notice("", `It waits, as ${plan.waits_for}.`),
      plan.applied && notice(occupied.length > 0 ? "" : "good", "This plan has been applied."),
      occupied.map((node) => notice("bad", link("nodes", node.name), ` is not empty: it still runs ${counted(node.workload_count, "workload")}.`)),
      plan.claimed_elsewhere && plan.state === "proposed" && notice("", "Nova or Kubernetes owns these claims, so an executor must make the moves."),
      plan.uncovered.length > 0 && el("div", { class: "notice bad" }, "After these moves, a failure of these could not be absorbed: ", links("", plan.uncovered)),
      plan.stale && plan.state !== "cancelled" && notice("bad", plan.stale_reason, " ", el("a", { href: "#/plans" }, "Make a new plan")),
      stranded.length > 0 && card("Should move, but stays", longTable(["Workload", "Why"], stranded, ([name, why]) => [link("workloads", name), why])));
    // A gain is a fall in cost, which neither a drain nor a goal with a score of its own seeks.
    const { score } = plan;
    const showsGain = !score && plan.gain > 0 && !plan.drained?.length;
    fill(body, plan.outcome && outcomeCard(plan.outcome),
      card(preview ? "The fleet now, and after the moves" : "The fleet, when the plan was made",
        score && el("p", {}, `The goal's own score, ${score.name.replaceAll("_", " ")}, goes from ${brief(score.before)} to ${brief(score.after)}.`),
        preview ? meanTable(preview.before.mean_slowdown, preview.after.mean_slowdown) : meanTable(plan.before, plan.after),
        hint(plan.reason), !!plan.switch_off?.length && el("p", {}, `Can then be switched off: ${plan.switch_off.join(", ")}`)),
      plan.moves.length > 0 && card("Moves, in order", longTable(["Workload", "From", "To", ...(showsGain ? ["Share of the gain"] : []), "Wave", "Why", "State"], plan.moves,
        ({ workload, from, to, gain, wave, why, reason, state, detail }) => [link("workloads", workload), link("nodes", from), link("nodes", to),
          ...(showsGain ? [percent(gain / plan.gain)] : []), whole(wave), reason ?? why, el("span", { class: state === "failed" && "bad" }, detail ? `${state}: ${detail}` : state)], MOST_MOVES)),
      preview && card("Nodes, before and after", nodeTable(preview)));
  }
  return { title: "Plan", content: [head, control.button, ...control.rest, approval.button, ...approval.rest, stop, undo, trouble, body], refresh };
}
