// How far behind its cloud berth is, and what the executor does.
import { get, post, put } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, span, whole } from "./format.js";
import { actionForm, card, facts, hint, notice } from "./parts.js";
import { table } from "./table.js";

/** @typedef {{name: string, up: boolean, lag: number | null, interval: number, requests: number, unsettled: number,
 *   problem?: string, warning?: string}} Source */
/** @typedef {{mirrored: boolean, sources: Source[], executor: {mode: string, enabled: boolean, running: number,
 *   halted?: string, paused?: string}}} Cloud */

/** @type {Record<string, string>} */
const TITLES = { mirror: "Placement", nova: "Nova" };

/** One sentence for each thing that is wrong.
 * @type {(cloud: Cloud) => string[]} */
export const troubles = ({ sources, executor }) => [
  ...sources.flatMap(({ name, problem, warning }) => [
    ...(problem ? [`berth cannot read ${TITLES[name]}: ${problem}`] : []), ...(warning ? [`${TITLES[name]}: ${warning}.`] : [])]),
  ...(executor.halted ? [`The executor has stopped itself. ${executor.halted}`] : []),
  ...(executor.paused ? [`No move starts, as ${executor.paused}.`] : [])];

/** @type {() => import("./parts.js").View} */
export function cloudView() {
  const [head, sources, executor, trouble] = [el("div"), el("div"), el("div"), el("div")];
  /** @type {(verb: string, action: () => Promise<unknown>) => HTMLElement} */
  const button = (verb, action) => actionForm(null, verb, trouble, () => action().then(refresh), "admin");
  const read = button("Read now", () => post("v1/cloud/sync"));
  const stop = button("Throw the stop switch", () => put("v1/rebalancer", { enabled: false }));
  const resume = button("Release the stop switch", () => put("v1/rebalancer", { enabled: true }));

  async function refresh() {
    /** @type {Cloud} */
    const cloud = await get("v1/cloud");
    fill(head, troubles(cloud).map((line) => notice("bad", line)));
    fill(sources, cloud.sources.length === 0 ? hint("berth follows no OpenStack cloud. The sections [mirror] and [nova] of its configuration turn that on.")
      : table(["Service", "State", "Behind by", "Requests in the last round", "Left for the next"], cloud.sources.map((source) =>
        [TITLES[source.name], source.up ? "up" : source.problem ? "failing" : "being read", source.lag === null ? "never read" : span(source.lag),
          whole(source.requests), whole(source.unsettled)])),
    cloud.mirrored && hint("berth mirrors Placement, and only ever reads it."));
    fill(executor, facts([["Mode", cloud.executor.mode], ["Running", counted(cloud.executor.running, "move")],
      ["Stop switch", cloud.executor.enabled ? "released" : "thrown"]]));
    read.hidden = cloud.sources.length === 0;
    stop.hidden = !cloud.executor.enabled;
    resume.hidden = cloud.executor.enabled;
  }
  return { title: "Cloud", content: [head, trouble, card("What berth reads", sources, read), card("The executor", executor, stop, resume)], refresh };
}
