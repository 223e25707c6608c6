// Room that is promised: reservations, and workloads that wait for their victims.
import { get, getAll, may, path, put, remove } from "./api.js";
import { el, fill } from "./dom.js";
import { amounts, moment, whole } from "./format.js";
import { checkZone } from "./lookup.js";
import { actionForm, card, empty, entered, field, given, link, links, secondsOf } from "./parts.js";
import { table } from "./table.js";

/** @type {(waiting: any[]) => HTMLElement} */
const preemptionTable = (waiting) => (waiting.length === 0 ? empty("No workload waits for a victim.")
  : table(["Workload", "Each", "Node", "Waits for", "Until"], waiting.map(({ workload, uuid, node, victims, expires_at: until }) => [
    workload.name ?? uuid, amounts(workload.resources ?? {}), link("nodes", node),
    links("workloads", victims.map((/** @type {any} */ each) => each.name ?? each.uuid)), moment(until)])));

/** @type {() => {cards: HTMLElement[], refresh: () => Promise<void>}} */
export function promisedRoom() {
  const [list, waiting, trouble] = [el("div"), el("div"), el("div")];
  const form = actionForm([
    field("Name", "name", { required: true, size: 14 }), field("How many", "count", { type: "number", min: 1, value: 1, required: true }),
    field("VCPU each", "VCPU", { type: "number", min: 1, required: true }), field("MEMORY_MB each", "MEMORY_MB", { type: "number", min: 1 }),
    field("Project", "project", { size: 12 }), field("Zone", "zone", { size: 12 }),
    field("From", "start", { type: "datetime-local" }), field("Until", "end", { type: "datetime-local" }),
  ], "Reserve", trouble, async () => {
    const target = path`v1/reservations/${entered(form, "name")}`;
    await checkZone(entered(form, "zone"));
    if (await get(target).catch(() => null)) throw new Error("There is a reservation of that name already. Cancel it first, or choose another name.");
    await put(target, { ...given(form, ["count"], Number), ...given(form, ["start", "end"], secondsOf),
      workload: { resources: given(form, ["VCPU", "MEMORY_MB"], Number), ...given(form, ["project", "zone"], String) } });
    form.reset();
    fill(trouble);
    await refresh();
  }, "admin");

  /** @type {(name: string) => HTMLElement | false} */
  const cancelButton = (name) => may("admin") && el("button", { type: "button", "aria-label": `Cancel ${name}`, onclick: () =>
    remove(path`v1/reservations/${name}`).then(refresh, (error) => fill(trouble, el("p", { class: "notice bad", role: "alert" }, error.message))) }, "Give back");

  async function refresh() {
    const [reservations, preemptions] = await Promise.all([getAll("v1/reservations", "reservations"), getAll("v1/preemptions", "preemptions")]);
    fill(list, reservations.length === 0 ? empty("No room is reserved.")
      : table(["Name", "State", "Each", "Project", "Drawn", "Held", "From", "Until", ""], reservations.map((each) => [
        each.name, el("span", { class: !each.honoured && "bad" }, each.state), amounts(each.workload.resources ?? {}), each.project ?? "any",
        `${whole(each.drawn)} of ${whole(each.count)}`, whole(each.held), moment(each.start), each.end ? moment(each.end) : "–", cancelButton(each.name)])));
    fill(waiting, preemptionTable(preemptions));
  }
  return { cards: [card("Reservations", list, form, trouble), card("Pre-emptions", waiting)], refresh };
}
