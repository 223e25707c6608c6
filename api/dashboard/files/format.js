// Numbers and times as the pages show them. A missing value is a dash.

/** @typedef {number | null | undefined} Figure */

/** @type {(value: Figure, digits?: number) => string} */
export const fixed = (value, digits = 2) => (value === null || value === undefined ? "–" : value.toFixed(digits));

/** @type {(value: Figure) => string} */
export const times = (value) => (value === null || value === undefined ? "–" : `${fixed(value)}×`);

/** berth gives an unknown slowdown as 1, which must not look healthy.
 * @type {(of: {slowdown: Figure, slowdown_source: string, demand_source?: string}) => string} */
export const sourced = ({ slowdown, slowdown_source: source, demand_source: demand }) =>
  (source === "unknown" ? "unknown" : `${times(slowdown)} (${source === "demand" && demand === "typical" ? "guessed " : ""}${source})`);

/** @type {(share: Figure) => string} */
export const percent = (share) => (share === null || share === undefined ? "–" : `${Math.round(share * 100)}%`);

/** @type {(value: number) => string} */
export const whole = (value) => value.toLocaleString("en");

/** @type {(value: number) => string} */
export const brief = (value) => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Without the year.
 * @type {(seconds: number) => string} */
export const clock = (seconds) => new Date(seconds * 1000).toLocaleString("en-GB",
  { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit" });

/** @type {(resources: Record<string, number>) => string} */
export const amounts = (resources) => Object.entries(resources).map(([name, amount]) => `${name} ${whole(amount)}`).join(", ");

/** @type {(seconds: number) => string} */
export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/** In the largest unit of which it has two.
 * @type {(seconds: number) => string} */
export function span(seconds) {
  const [size, unit] = /** @type {const} */ ([[86400, "day"], [3600, "hour"], [60, "minute"]]).find(([each]) => seconds >= 1.95 * each) ?? [1, "second"];
  return counted(Math.round(seconds / size), unit);
}

/** Every time on every page is in this zone, which is the browser's. */
export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const UTC_OFFSET = -new Date().getTimezoneOffset() / 60;

/** With the weekday, by which people remember.
 * @type {(seconds: number) => string} */
export const minute = (seconds) => new Date(seconds * 1000).toLocaleString("en-GB",
  { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

/** Of a day that berth counts from midnight in UTC.
 * @type {(seconds: number) => string} */
export const day = (seconds) =>
  new Date(seconds * 1000).toLocaleDateString("en-GB", { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });

/** A guess must not look like a measurement.
 * @type {(cores: Figure, source: string | undefined) => string} */
export const wanted = (cores, source) =>
  fixed(cores) + ({ typical: " (guessed)", node: " (share of its node's)" }[source ?? ""] ?? "");
