// Plans of moves: making one, seeing what it would change, and applying it.
import { ApiError, get, getAll, path, post } from "./api.js";
import { heated } from "./colour.js";
import { el, fill } from "./dom.js";
import { MEASURES } from "./fleet.js";
import { counted, fixed, moment, whole } from "./format.js";
import { actionForm, bar, card, empty, entered, facts, field, hint, link, listed, table } from "./parts.js";

/** @typedef {import("./parts.js").View} View */
/** @typedef {import("./fleet.js").NodeSummary} NodeSummary */
/** @typedef {{id: string, time: number, cause: string, applied: boolean, chain: string, before: number, after: number,
 *   reason: string, moves: {workload: string, from: string, to: string, gain: number, wave: number, why: string,
 *   state: string}[],
 *   stranded: Record<string, string>}} Plan */
/** @typedef {Record<"before" | "after", {mean_slowdown: number, nodes: NodeSummary[]}>} Preview */

const MOST_MOVES = 500;

/** @type {() => View} */
export function planList() {
  const [list, trouble] = [el("div"), el("div")];
  const form = actionForm([
    field("Most moves", "max_moves", { type: "number", min: 0, value: 20, required: true }),
    field("Least gain a move", "min_gain", { type: "number", min: 0, step: "any", value: 0.02, required: true }),
    field("Nodes to drain", "drain", { placeholder: "node-1, node-2" }),
  ], "Make a plan", trouble, async () => {
    const plan = await post("v1/plans", {
      max_moves: Number(entered(form, "max_moves")), min_gain: Number(entered(form, "min_gain")),
      drain: listed(entered(form, "drain")),
    });
    location.hash = path`#/plans/${plan.id}`;
  });
  return {
    title: "Plans",
    content: [card("", form, hint("Making a plan changes nothing."), trouble), card("Recent plans", list)],
    async refresh() {
      /** @type {Plan[]} */
      const plans = (await getAll("v1/plans", "plans")).reverse();
      fill(list, plans.length === 0 ? empty("There are no plans yet.")
        : table(["Made", "Cause", "Moves", "Mean slowdown", "State"], plans.map((plan) => [
          link("plans", plan.id, moment(plan.time)), plan.cause, whole(plan.moves.length),
          `${fixed(plan.before, 3)} → ${fixed(plan.after, 3)}`, plan.applied ? "applied" : "proposed"])));
    },
  };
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

/** @type {(plan: Plan, apply: () => Promise<void>) => HTMLElement} */
function applyControl(plan, apply) {
  const trouble = el("div");
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  /** @type {HTMLDialogElement} */
  const dialog = el("dialog", { "aria-label": "Apply the plan?" }, el("h2", {}, `Apply ${counted(plan.moves.length, "move")}?`),
    el("p", {}, "berth checks each move again and records it as done. It migrates nothing. If Nova or Kubernetes ",
      "carries out the moves, do not apply the plan here too."),
    actionForm(cancel, "Record the moves", trouble, () => apply().finally(() => dialog.close())));
  return el("div", {},
    el("p", {}, el("button", { type: "button", class: "main", onclick: () => dialog.showModal() }, "Apply")), trouble, dialog);
}

/** @type {(id: string) => Promise<View>} */
export async function planView(id) {
  const content = el("div");

  /** @type {(plan: Plan) => Promise<void>} */
  async function draw(plan) {
    /** @type {Preview | ApiError | null} */
    const answer = plan.applied || plan.moves.length === 0 ? null : await get(path`v1/plans/${id}/preview`).catch((error) => {
      if (error.status !== 409) throw error;
      return error;
    });
    const preview = answer instanceof ApiError ? null : answer;
    const stranded = Object.entries(plan.stranded);
    fill(content,
      facts([["Made", moment(plan.time)], ["Cause", plan.cause], ["Chain", plan.chain], ["Moves", whole(plan.moves.length)]]),
      plan.applied && el("p", { class: "notice good", role: "status" }, "This plan has been applied."),
      answer instanceof ApiError && el("p", { class: "notice bad", role: "status" }, answer.message, " ",
        el("a", { href: "#/plans" }, "Make a new plan")),
      preview && applyControl(plan, async () => draw(await post(path`v1/plans/${id}/apply`))),
      card(preview ? "The fleet now, and after the moves" : "The fleet, when the plan was made",
        preview ? meanTable(preview.before.mean_slowdown, preview.after.mean_slowdown) : meanTable(plan.before, plan.after),
        hint(plan.reason)),
      plan.moves.length > 0 && card("Moves, in order", table(["Workload", "From", "To", "Gain", "Wave", "Why", "State"],
        plan.moves.slice(0, MOST_MOVES).map(({ workload, from, to, gain, wave, why, state }) =>
          [link("workloads", workload), link("nodes", from), link("nodes", to), fixed(gain, 3), whole(wave), why, state])),
      plan.moves.length > MOST_MOVES && hint(`These are the first ${MOST_MOVES}.`)),
      preview && card("Nodes, before and after", nodeTable(preview)),
      stranded.length > 0 && card("Should move, but stays", table(["Workload", "Why"],
        stranded.slice(0, MOST_MOVES).map(([name, why]) => [link("workloads", name), why]))));
  }
  await draw(await get(path`v1/plans/${id}`));
  return { title: "Plan", content };
}
