// Rolling maintenance: the rounds that it would take, and those that are under way.
import { ask, get, getAll, path, post, remove } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, moment, whole } from "./format.js";
import { checkZone } from "./lookup.js";
import { actionForm, card, entered, field, given, hint, link, questionForm } from "./parts.js";
import { table } from "./table.js";

/** @typedef {{nodes: string[], moves: object[], plan?: string}} Round */
/** @typedef {{id: string, time: number, state: string, pending: string[], out: string[], done: string[],
 *   left: Record<string, string>, rounds: Round[], copied_mb: number, seconds: number, approved_by?: string}} Maintenance */

/** @type {(maintenance: Maintenance) => HTMLElement[]} */
const leftOut = ({ left }) => Object.entries(left).map(([node, why]) => el("p", { class: "notice bad" }, link("nodes", node), ` is left out: ${why}.`));

/** @type {() => import("./parts.js").View} */
export function maintenanceView() {
  const [present, foreseen, trouble] = [el("div"), el("div"), el("div")];

  /** @type {(verb: string, action: () => Promise<unknown>) => HTMLElement} */
  const button = (verb, action) => actionForm(null, verb, trouble, async () => {
    await action();
    fill(trouble);
    await view.refresh();
  }, "admin");

  /** @type {(maintenance: Maintenance) => HTMLElement} */
  function progress(maintenance) {
    const { id, time, state, pending, out, done, rounds } = maintenance;
    const plan = state === "running" && rounds.at(-1)?.plan;
    return card(`Begun on ${moment(time)}: ${state}`,
      el("p", {}, `${counted(done.length, "node")} done, and ${whole(pending.length)} to come. `, plan && link("plans", plan, "This round's plan")),
      leftOut(maintenance),
      plan && table(["Closed", ""], out.map((node) =>
        [link("nodes", node), button("It is back", () => post(path`v1/maintenance/${id}/nodes/${node}/done`))])),
      plan && (maintenance.approved_by ? hint(`The executor runs each round, as approved by ${maintenance.approved_by}.`)
        : button("Approve every round", () => post(path`v1/maintenance/${id}/approve`))),
      plan && button("Call it off", () => remove(path`v1/maintenance/${id}`)));
  }

  const form = questionForm([
    field("Zone", "zone", { placeholder: "all", size: 12 }),
    field("Most nodes at once", "max_at_once", { type: "number", min: 1, value: 1, required: true }),
    field("Keep room for the failure of one", "survive", { value: "node", size: 12, required: true }),
  ], "Show the rounds", foreseen, async () => {
    const body = { max_at_once: Number(entered(form, "max_at_once")), ...given(form, ["zone", "survive"], String) };
    await checkZone(entered(form, "zone"));
    /** @type {Maintenance} */
    const plan = await ask("v1/maintenance?dry_run=true", body);
    fill(foreseen, el("p", {}, `These rounds copy ${whole(Math.round(plan.copied_mb / 1024))} GB, in about ${counted(Math.ceil(plan.seconds / 60), "minute")}.`),
      leftOut(plan), table(["Round", "Moves", "Nodes"], plan.rounds.map((round, at) => [at + 1, round.moves.length, round.nodes.join(", ")])),
      button("Start", () => post("v1/maintenance", body).then(() => fill(foreseen))));
  }, "admin");
  const view = {
    title: "Maintenance",
    content: [trouble, present, card("Empty every node once", form, hint("Showing the rounds changes nothing."), foreseen)],
    async refresh() {
      fill(present, (await Promise.all((await getAll("v1/maintenance", "maintenance")).reverse().slice(0, 3)
        .map(({ id }) => get(path`v1/maintenance/${id}`)))).map(progress));
    },
  };
  return view;
}
