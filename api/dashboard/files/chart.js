// A small line chart for each metric of a series, with change points across it.
import { el, svg } from "./dom.js";
import { brief, clock, counted, minute } from "./format.js";

/** @typedef {{times: number[], metrics: Record<string, (number | null)[]>}} Series */

const BOX = { width: 400, height: 130, left: 38, right: 394, top: 8, bottom: 110 };

/** To one significant digit.
 * @type {(value: number) => number} */
function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.ceil(value / unit) * unit;
}

/** @type {(name: string, times: number[], values: (number | null)[], changes: number[]) => HTMLElement} */
function chart(name, times, values, changes) {
  const known = values.flatMap((value, at) => (value === null ? [] : [[times[at], value]]));
  const [first, last] = [times[0], times[times.length - 1]];
  const low = known.reduce((least, [, value]) => Math.min(least, value), 0);
  const high = roundedUp(known.reduce((most, [, value]) => Math.max(most, value), 0) || 1);
  const x = (/** @type {number} */ time) => BOX.left + ((time - first) / (last - first || 1)) * (BOX.right - BOX.left);
  const y = (/** @type {number} */ value) => BOX.bottom - ((value - low) / (high - low)) * (BOX.bottom - BOX.top);
  const points = known.map(([time, value]) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`);
  const latest = known.length > 0 ? brief(known[known.length - 1][1]) : "–";
  const label = `${name}: ${counted(known.length, "sample")}, the last ${latest}; ${counted(changes.length, "change point")}`;
  return el("figure", {},
    el("figcaption", {}, name, el("span", { class: "quiet" }, ` ${latest}`)),
    svg("svg", { viewBox: `0 0 ${BOX.width} ${BOX.height}`, role: "img", "aria-label": label },
      [low, high].flatMap((value) => [
        svg("line", { class: "axis", x1: BOX.left, x2: BOX.right, y1: y(value), y2: y(value) }),
        svg("text", { x: BOX.left - 5, y: y(value) + 4, "text-anchor": "end" }, brief(value))]),
      svg("text", { x: BOX.left, y: BOX.height - 4 }, clock(first)),
      svg("text", { x: BOX.right, y: BOX.height - 4, "text-anchor": "end" }, clock(last)),
      // The first point comes twice, so that a lone sample shows as a dot.
      svg("polyline", { class: "series", points: [...points.slice(0, 1), ...points].join(" ") }),
      changes.map((time) => svg("line", { class: "change", x1: x(time), x2: x(time), y1: BOX.top, y2: BOX.bottom },
        svg("title", {}, `Change point at ${clock(time)}`)))));
}

/** @type {(series: Series, changes: number[]) => HTMLElement} */
export const seriesCharts = ({ times, metrics }, changes) =>
  el("div", { class: "charts" }, Object.entries(metrics).map(([name, values]) => chart(name, times, values, changes)));

/** @type {(title: string, labels: string[], values: (number | null)[]) => HTMLElement} */
function columns(title, labels, values) {
  const high = roundedUp(Math.max(...values.map((value) => value ?? 0)) || 1);
  const step = (BOX.right - BOX.left) / values.length;
  const words = values.map((value, at) => `${labels[at]}: ${value === null ? "no samples" : brief(value)}`);
  return el("figure", {}, el("figcaption", {}, title),
    svg("svg", { viewBox: `0 0 ${BOX.width} ${BOX.height}`, role: "img", "aria-label": `${title}. ${words.join(", ")}` },
      svg("line", { class: "axis", x1: BOX.left, x2: BOX.right, y1: BOX.top, y2: BOX.top }),
      svg("text", { x: BOX.left - 5, y: BOX.top + 4, "text-anchor": "end" }, brief(high)),
      values.flatMap((value, at) => {
        const [x, height] = [BOX.left + at * step, ((value ?? 0) / high) * (BOX.bottom - BOX.top)];
        return [
          svg("rect", { class: "column", x: x + 1, y: BOX.bottom - height, width: step - 2, height }, svg("title", {}, words[at])),
          value === null && svg("text", { class: "unmeasured", x: x + step / 2, y: BOX.bottom - 4, "text-anchor": "middle" }, "?"),
          at % Math.ceil(values.length / 8) === 0 && svg("text", { x: x + step / 2, y: BOX.height - 4, "text-anchor": "middle" }, labels[at])];
      })));
}

/** @typedef {{by_hour: (number | null)[], by_weekday: (number | null)[]}} Use */

/** @type {(demand: Use & {memory_mb: Use, network: Use, disk: Use}) => HTMLElement} */
export function demandCharts(demand) {
  const hours = demand.by_hour.map((_, hour) => `${hour}:00`);
  const others = { "MB of memory in use": demand.memory_mb, "Network bytes a second": demand.network, "Disk bytes a second": demand.disk };
  return el("div", { class: "charts" },
    columns("Cores wanted, by hour", hours, demand.by_hour),
    columns("Cores wanted, by weekday", ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], demand.by_weekday),
    Object.entries(others).filter(([, use]) => use.by_hour.some((value) => value !== null)).map(
      ([title, use]) => columns(`${title}, by hour`, hours, use.by_hour)));
}

/** @typedef {import("./timeline.js").Timeline} Timeline */

/** A bar for each hour that was measured, rising from `low`.
 * @type {(title: string, timeline: Timeline, key: "cores" | "slowdown" | "memory_mb", low: number) => HTMLElement | false} */
function hourChart(title, { from, to, hours, moves, changes }, key, low) {
  const known = hours.flatMap((hour) => (hour[key] === null ? [] : [[hour.time, hour[key] ?? 0]]));
  if (known.length === 0) return false;
  const [peakTime, peak] = known.reduce((most, each) => (each[1] > most[1] ? each : most));
  const high = low + roundedUp(Math.max(peak - low, 0.1));
  const [first, last] = [Math.floor(from / 3600) * 3600, Math.ceil(to / 3600) * 3600];
  const x = (/** @type {number} */ time) => (BOX.left + (Math.max(time - first, 0) / (last - first)) * (BOX.right - BOX.left)).toFixed(2);
  const y = (/** @type {number} */ value) => BOX.bottom - ((value - low) / (high - low)) * (BOX.bottom - BOX.top);
  const bars = known.map(([time, value]) => `M${x(time)} ${BOX.bottom}V${(y(value) - 0.6).toFixed(1)}H${x(time + 3600)}V${BOX.bottom}Z`);
  const mark = (/** @type {string} */ kind, /** @type {number} */ time, /** @type {string} */ words) =>
    svg("line", { class: kind, x1: x(time), x2: x(time), y1: BOX.top, y2: BOX.bottom }, svg("title", {}, words));
  const summary = ` at most ${brief(peak)}, on ${minute(peakTime)}`;
  return el("figure", {}, el("figcaption", {}, title, el("span", { class: "quiet peak" }, summary)),
    svg("svg", { viewBox: `0 0 ${BOX.width} ${BOX.height}`, role: "img", "aria-label": title + summary },
      [low, high].flatMap((value) => [
        svg("line", { class: "axis", x1: BOX.left, x2: BOX.right, y1: y(value), y2: y(value) }),
        svg("text", { x: BOX.left - 5, y: y(value) + 4, "text-anchor": "end" }, brief(value))]),
      svg("text", { x: BOX.left, y: BOX.height - 4 }, minute(first)),
      svg("text", { x: BOX.right, y: BOX.height - 4, "text-anchor": "end" }, minute(last)),
      svg("path", { class: "hours", d: bars.join("") }),
      moves.map((move) => mark("move", move.time, `${move.workload} ${move.to === null ? "was released" : "moved"}`)),
      changes.filter((change) => change.of === key).map((change) => mark("shift", change.time, "Its use changed"))));
}

/** @type {(timeline: Timeline) => HTMLElement} */
export const hourCharts = (timeline) => el("div", { class: "charts" }, hourChart("Cores wanted", timeline, "cores", 0),
  hourChart("Slowdown", timeline, "slowdown", 1), hourChart("MB of memory in use", timeline, "memory_mb", 0));
