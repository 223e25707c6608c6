// One scale for all heat. It darkens steadily, so it reads without colour vision too.
import { el, styled } from "./dom.js";

const STOPS = [[196, 228, 219], [246, 207, 101], [236, 127, 62], [186, 44, 68], [92, 18, 76]];

/** From 0 to 1; beyond them it stays at the ends.
 * @type {(heat: number) => string} */
export function heatColour(heat) {
  const position = Math.min(Math.max(heat, 0), 1) * (STOPS.length - 1);
  const low = Math.min(Math.floor(position), STOPS.length - 2);
  const mixed = STOPS[low].map((value, at) => Math.round(value + (STOPS[low + 1][at] - value) * (position - low)));
  return `rgb(${mixed.join(",")})`;
}

/** @type {(heat: number) => string} */
export const inkOn = (heat) => (heat > 0.6 ? "#fff" : "#10181f");

/** @type {(cell: HTMLElement, heat: number) => HTMLElement} */
export const heated = (cell, heat) => styled(cell, { backgroundColor: heatColour(heat), color: inkOn(heat) });

/** @type {(low: string, high: string) => HTMLElement} */
export function ramp(low, high) {
  const colours = STOPS.map((_, at) => heatColour(at / (STOPS.length - 1)));
  return el("span", {}, low,
    styled(el("span", { class: "ramp" }), { background: `linear-gradient(to right, ${colours.join(",")})` }), high);
}
