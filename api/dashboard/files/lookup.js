// Checks what was typed against the fleet, so that a slip does not get a confident answer.
import { get, path } from "./api.js";
import { counted } from "./format.js";

const MOST_OFFERED = 8;

/** The node of that name, or the only one whose name has that part. Throws if there is none, or several.
 * @type {(text: string) => Promise<string>} */
export async function nodeNamed(text) {
  const exact = await get(path`v1/nodes/${text}`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  if (exact) return exact.name;
  const { nodes, next } = await get(path`v1/nodes?name=${text}&limit=${MOST_OFFERED}`);
  if (nodes.length === 1) return nodes[0].name;
  const names = nodes.map((/** @type {{name: string}} */ node) => node.name).join(", ");
  throw new Error(nodes.length === 0 ? `No node's name has “${text}”.`
    : `${next === null ? counted(nodes.length, "node") : "Many nodes"} have “${text}” in their names: ${names}${next === null ? "" : " and more"}.`);
}

/** Throws unless some node is in the zone. A blank passes.
 * @type {(zone: string) => Promise<void>} */
export async function checkZone(zone) {
  if (!zone || (await get(path`v1/nodes?zone=${zone}&limit=1`)).nodes.length > 0) return;
  const { forecasts } = await get("v1/capacity/forecast");
  const zones = [...new Set(forecasts.flatMap((/** @type {{zone: string | null}} */ each) => each.zone ?? []))];
  throw new Error(`No node is in the zone “${zone}”. ${zones.length > 0 ? `The zones are: ${zones.slice(0, 20).join(", ")}.` : "No node has a zone."}`);
}

/** @type {(key: "group" | "class" | "project", value: string) => Promise<boolean>} */
export const hasWorkloadWith = async (key, value) => (await get(path`v1/workloads?limit=1&${key}=${value}`)).workloads.length > 0;
