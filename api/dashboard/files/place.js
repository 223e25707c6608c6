// "Where would this go?": a dry run, explained.
import { ApiError, ask, get, getAll, path } from "./api.js";
import { el, fill } from "./dom.js";
import { placementFigures, refusalFigures } from "./explanation.js";
import { checkZone, hasWorkloadWith } from "./lookup.js";
import { card, entered, field, given, hint, keepInAddress, listed, menu, notice, questionForm } from "./parts.js";

const RESOURCES = ["VCPU", "MEMORY_MB", "DISK_GB"];
// The filter that heeds each field.
const FILTERS = { zone: "zone", required: "traits", group: "affinity", max_slowdown: "complementarity", min_qoe: "qoe_threshold" };

/** @type {(item: string) => [string, number]} */
function otherResource(item) {
  const [, name, amount] = /^(\w+)\s*[=:]\s*(\d+)$/.exec(item) ?? [];
  if (!name) throw new Error(`Other resources: write “${item}” as NAME=AMOUNT, such as VGPU=1.`);
  return [name.toUpperCase(), Number(amount)];
}

/** @type {(form: HTMLFormElement) => object} */
function workloadIn(form) {
  return {
    resources: { ...given(form, RESOURCES, Number), ...Object.fromEntries(listed(entered(form, "other")).map(otherResource)) },
    ...given(form, ["class", "zone"], String), ...given(form, ["max_slowdown", "min_qoe"], Number), ...given(form, ["required"], listed),
    ...given(form, ["group"], (name) => ({ name, policy: entered(form, "policy"), ...given(form, ["scope"], String) })),
  };
}

/** @type {(form: HTMLFormElement, chain: {name: string, filters: string[]}, classes: Set<string>) => HTMLElement[]} */
const doubts = (form, chain, classes) => [
  ...Object.entries(FILTERS).filter(([name, filter]) => entered(form, name) && !chain.filters.includes(filter))
    .map(([name, filter]) => `The chain ${chain.name} lacks the filter ${filter}, so it ignores “${name}”.`),
  ...(entered(form, "class") && !classes.has(entered(form, "class")) ? ["No matrix or entry knows that class."] : []),
].map((doubt) => notice("", doubt));

/** @type {(query: URLSearchParams) => Promise<import("./parts.js").View>} */
export async function placeView(query) {
  const [{ chains }, matrices, declared] = await Promise.all(
    [get("v1/chains"), getAll("v1/matrices", "matrices"), getAll("v1/classes", "classes")]);
  const classes = new Set([...matrices.flatMap((each) => each.classes), ...declared.map((each) => each.name)]);
  const result = el("div");
  const form = questionForm([
    field("Class", "class", { list: "classes" }),
    el("datalist", { id: "classes" }, [...classes].sort().map((value) => el("option", { value }))),
    ...RESOURCES.map((name) => field(name, name, { type: "number", min: 1, value: name === "VCPU" && 2 })),
    field("Other resources", "other", { placeholder: "VGPU=1" }),
    field("Zone", "zone", { size: 12 }),
    field("Traits", "required", { placeholder: "HW_CPU_X86_AVX2, !CUSTOM_OLD", size: 34 }),
    field("Group", "group", { size: 12 }),
    menu("Its policy", "policy", ["anti-affinity", "affinity", "soft-anti-affinity", "soft-affinity"]),
    field("Its scope", "scope", { size: 8, placeholder: "node" }),
    field("Most slowdown", "max_slowdown", { type: "number", min: 1, step: "any" }),
    field("Least QoE", "min_qoe", { type: "number", min: 0, step: "any" }),
    menu("Chain", "chain", chains.map((/** @type {{name: string}} */ chain) => chain.name), "default"),
  ], "Ask", result, async () => {
    const warnings = doubts(form, chains.find((/** @type {{name: string}} */ each) => each.name === entered(form, "chain")), classes);
    await checkZone(entered(form, "zone"));
    const group = entered(form, "group");
    if (group && !await hasWorkloadWith("group", group)) warnings.push(notice("", `No workload is in the group “${group}”, so this would be its first.`));
    try {
      const target = path`v1/schedule?dry_run=true&explain=true&chain=${entered(form, "chain")}`;
      fill(result, warnings, placementFigures(await ask(target, workloadIn(form)), "It would go to"));
    } catch (error) {
      if (!(error instanceof ApiError) || error.problem?.code !== "berth.no_valid_host") throw error;
      fill(result, warnings, refusalFigures(error.problem));
    }
  }, "scheduler");
  keepInAddress(form, "place", query);
  return { title: "Where would this go?", content: [card("", form, hint("Nothing is claimed.")), result] };
}
