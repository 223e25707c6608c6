// Recent plans, and the form that makes one.
import { ask, get, getAll, path } from "./api.js";
import { el, fill } from "./dom.js";
import { fixed, moment } from "./format.js";
import { card, empty, entered, field, given, hint, link, menu, questionForm } from "./parts.js";
import { purposeOf, stateOf } from "./plan.js";
import { table } from "./table.js";

// Only a plan's own page says whether it still holds, which takes a replay.
const MOST_CHECKED = 5;

/** @type {() => import("./parts.js").View} */
export function planList() {
  const [list, trouble] = [el("div"), el("div")];
  const form = questionForm([
    menu("Goal", "goal", ["slowdown", "balance", "consolidate", "defragment", "repair"]),
    field("Most moves", "max_moves", { type: "number", min: 0, value: 20, required: true }),
    field("Least gain a move", "min_gain", { type: "number", min: 0, step: "any", value: 0.02, required: true }),
    field("Keep room for the failure of one", "survive", { value: "node", size: 12, required: true }),
    field("To defragment: vCPUs", "VCPU", { type: "number", min: 1 }),
    field("and MB of memory", "MEMORY_MB", { type: "number", min: 1 }),
  ], "Make a plan", trouble, async () => {
    const plan = await ask("v1/plans", {
      goal: entered(form, "goal"), max_moves: Number(entered(form, "max_moves")), min_gain: Number(entered(form, "min_gain")),
      survive: entered(form, "survive"),
      ...(entered(form, "goal") === "defragment" && { workload: { resources: given(form, ["VCPU", "MEMORY_MB"], Number) } }),
    });
    location.hash = path`#/plans/${plan.id}`;
  }, "scheduler");
  return {
    title: "Plans",
    content: [card("", form, hint("Making a plan changes nothing. To drain a node, go to its page."), trouble),
      card("Recent plans", list)],
    async refresh() {
      /** @type {import("./plan.js").Plan[]} */
      const plans = await Promise.all((await getAll("v1/plans", "plans")).reverse()
        .map((plan, at) => (at < MOST_CHECKED && !plan.applied ? get(path`v1/plans/${plan.id}`) : plan)));
      fill(list, plans.length === 0 ? empty("There are no plans yet.")
        : table(["Made", "Goal", "Cause", "Mean slowdown", "State"], plans.map((plan) => [
          link("plans", plan.id, moment(plan.time)), purposeOf(plan), plan.cause,
          `${fixed(plan.before, 3)} → ${fixed(plan.after, 3)}`, stateOf(plan)])));
    },
  };
}
