// "Where would this go?": a dry run, explained.
import { ApiError, get, getAll, path, post } from "./api.js";
import { el, fill } from "./dom.js";
import { placementFigures, refusalFigures } from "./explanation.js";
import { actionForm, card, entered, field, hint, listed, menu } from "./parts.js";

const RESOURCES = ["VCPU", "MEMORY_MB", "DISK_GB"];

/** @type {(item: string) => [string, number]} */
function otherResource(item) {
  const [, name, amount] = /^(\w+)\s*[=:]\s*(\d+)$/.exec(item) ?? [];
  if (!name) throw new Error(`Other resources: write “${item}” as NAME=AMOUNT, such as VGPU=1.`);
  return [name.toUpperCase(), Number(amount)];
}

/** What was left blank is left out.
 * @type {(form: HTMLFormElement) => object} */
function workloadIn(form) {
  const given = (/** @type {string[]} */ names, /** @type {(text: string) => unknown} */ read) =>
    Object.fromEntries(names.filter((name) => entered(form, name)).map((name) => [name, read(entered(form, name))]));
  return {
    resources: { ...given(RESOURCES, Number), ...Object.fromEntries(listed(entered(form, "other")).map(otherResource)) },
    ...given(["class", "zone"], String), ...given(["max_slowdown", "min_qoe"], Number), ...given(["required"], listed),
  };
}

/** @type {() => Promise<import("./parts.js").View>} */
export async function placeView() {
  const [{ chains }, matrices, declared] = await Promise.all(
    [get("v1/chains"), getAll("v1/matrices", "matrices"), getAll("v1/classes", "classes")]);
  const classes = new Set([...matrices.flatMap((each) => each.classes), ...declared.map((each) => each.name)]);
  const result = el("div");
  const form = actionForm([
    field("Class", "class", { list: "classes" }),
    el("datalist", { id: "classes" }, [...classes].sort().map((value) => el("option", { value }))),
    ...RESOURCES.map((name) => field(name, name, { type: "number", min: 1, value: name === "VCPU" && 2 })),
    field("Other resources", "other", { placeholder: "VGPU=1" }),
    field("Zone", "zone", { size: 12 }),
    field("Traits", "required", { placeholder: "HW_CPU_X86_AVX2, !CUSTOM_OLD", size: 34 }),
    field("Most slowdown", "max_slowdown", { type: "number", min: 1, step: "any" }),
    field("Least QoE", "min_qoe", { type: "number", min: 0, step: "any" }),
    menu("Chain", "chain", chains.map((/** @type {{name: string}} */ chain) => chain.name), "default"),
  ], "Ask", result, async () => {
    try {
      const target = path`v1/schedule?dry_run=true&explain=true&chain=${entered(form, "chain")}`;
      fill(result, placementFigures(await post(target, workloadIn(form)), "It would go to"));
    } catch (error) {
      if (!(error instanceof ApiError) || error.problem?.code !== "berth.no_valid_host") throw error;
      fill(result, refusalFigures(error.problem));
    }
  });
  return { title: "Where would this go?", content: [card("", form, hint("Nothing is claimed.")), result] };
}
