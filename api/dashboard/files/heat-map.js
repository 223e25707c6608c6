// A grid of cells on one canvas, so that its cost hardly grows with the fleet. Mouse and arrow keys move one cursor.
import { heatColour, inkOn } from "./colour.js";
import { el, styled } from "./dom.js";

/** @typedef {{name: string, group: string, heat: number | null, marked: boolean}} Cell */
/** @typedef {{top: number, cells: Cell[]}} Row */

const AIMED_HEIGHT = 440;
const SMALLEST_STEP = 4;
const LARGEST_STEP = 46;
const TITLE_HEIGHT = 22;
const MOST_GROUPS = 12;

/** @type {(cells: Cell[]) => [string, Cell[]][]} */
function grouped(cells) {
  const titles = [...new Set(cells.map((cell) => cell.group))].sort();
  if (titles.length < 2 || titles.length > MOST_GROUPS) return [["", cells]];
  return titles.map((title) => [title, cells.filter((cell) => cell.group === title)]);
}

export class HeatMap {
  /** @type {Cell[]} */ #cells = [];
  /** @type {Row[]} */ #rows = [];
  /** @type {string | null} */ #chosen = null;
  #step = LARGEST_STEP;
  #width = 0;
  #canvas = el("canvas");
  #cursor = el("div", { class: "cursor", hidden: true });
  #onPoint;
  #onOpen;

  /** @param {string} label @param {(name: string) => void} onPoint @param {(name: string) => void} onOpen */
  constructor(label, onPoint, onOpen) {
    this.#onPoint = onPoint;
    this.#onOpen = onOpen;
    this.element = el("div", { class: "heat", tabindex: 0, role: "application", "aria-label": label },
      this.#canvas, this.#cursor);
    this.element.addEventListener("focus", () => this.#point(this.#chosen ?? this.#rows[0]?.cells[0].name));
    this.element.addEventListener("keydown", (event) => this.#press(event));
    this.element.addEventListener("mousemove", (event) => this.#point(this.#under(event)));
    this.element.addEventListener("click", (event) => {
      const name = this.#under(event);
      if (name !== undefined) onOpen(name);
    });
    new ResizeObserver(() => this.element.clientWidth !== this.#width && requestAnimationFrame(() => this.#draw()))
      .observe(this.element);
  }

  /** @param {Cell[]} cells */
  show(cells) {
    this.#cells = cells;
    this.#draw();
  }

  /** Fills the rows, and returns the groups' titles with their tops. */
  #layOut() {
    const step = Math.floor(Math.sqrt((this.#width * AIMED_HEIGHT) / Math.max(this.#cells.length, 1)));
    this.#step = Math.min(Math.max(step, SMALLEST_STEP), LARGEST_STEP);
    const columns = Math.max(Math.floor(this.#width / this.#step), 1);
    /** @type {[string, number][]} */
    const titles = [];
    this.#rows = [];
    let top = 0;
    for (const [title, cells] of grouped(this.#cells)) {
      if (title) titles.push([title, top += TITLE_HEIGHT]);
      for (let at = 0; at < cells.length; at += columns, top += this.#step) {
        this.#rows.push({ top, cells: cells.slice(at, at + columns) });
      }
    }
    return { titles, height: top };
  }

  #side() { return this.#step - (this.#step > 16 ? 3 : 1); }

  #draw() {
    this.#width = this.element.clientWidth;
    const pen = this.#canvas.getContext("2d");
    if (this.#width === 0 || !pen) return;
    const { titles, height } = this.#layOut();
    this.#canvas.width = this.#width * devicePixelRatio;
    this.#canvas.height = height * devicePixelRatio;
    styled(this.#canvas, { width: "100%", height: `${height}px` });
    pen.scale(devicePixelRatio, devicePixelRatio);
    const theme = getComputedStyle(this.element);
    pen.font = "12px system-ui, sans-serif";
    pen.fillStyle = theme.getPropertyValue("--quiet");
    for (const [title, top] of titles) pen.fillText(title, 0, top - 6);
    const blank = theme.getPropertyValue("--blank");
    const side = this.#side();
    for (const { top, cells } of this.#rows) {
      cells.forEach(({ heat, marked }, column) => {
        const left = column * this.#step;
        pen.fillStyle = heat === null ? blank : heatColour(heat);
        pen.fillRect(left, top, side, side);
        if (!marked) return;
        const dot = Math.max(Math.round(side / 4), 2);
        pen.fillStyle = inkOn(heat ?? 0);
        pen.fillRect(left + (side - dot) / 2, top + (side - dot) / 2, dot, dot);
      });
    }
    this.#point(this.#chosen ?? undefined);
  }

  /** @param {string | null} name @returns {[number, number]} Its row and column; -1 for both if it is not shown. */
  #find(name) {
    for (const [row, { cells }] of this.#rows.entries()) {
      const column = cells.findIndex((cell) => cell.name === name);
      if (column >= 0) return [row, column];
    }
    return [-1, -1];
  }

  /** @param {MouseEvent} event */
  #under(event) {
    const box = this.#canvas.getBoundingClientRect();
    const y = event.clientY - box.top;
    const row = this.#rows.find(({ top }) => y >= top && y < top + this.#step);
    return row?.cells[Math.floor((event.clientX - box.left) / this.#step)]?.name;
  }

  /** @param {string | undefined} name */
  #point(name) {
    if (name === undefined) return;
    const [row, column] = this.#find(name);
    this.#chosen = row < 0 ? null : name;
    this.#cursor.hidden = row < 0;
    if (row < 0) return;
    const side = `${this.#side()}px`;
    styled(this.#cursor, { left: `${column * this.#step}px`, top: `${this.#rows[row].top}px`, width: side, height: side });
    this.#onPoint(name);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (this.#rows.length === 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const [row, column] = this.#find(this.#chosen).map((at) => Math.max(at, 0));
    const last = this.#rows.length - 1;
    const wrapsBack = column === 0 && row > 0;
    const wrapsOn = column === this.#rows[row].cells.length - 1 && row < last;
    const target = {
      ArrowLeft: wrapsBack ? [row - 1, Infinity] : [row, column - 1],
      ArrowRight: wrapsOn ? [row + 1, 0] : [row, column + 1],
      ArrowUp: [row - 1, column], ArrowDown: [row + 1, column],
      PageUp: [row - 10, column], PageDown: [row + 10, column],
      Home: [0, 0], End: [last, Infinity],
    }[event.key];
    if (event.key === "Enter" && this.#chosen !== null) this.#onOpen(this.#chosen);
    if (!target) return;
    event.preventDefault();
    const { cells } = this.#rows[Math.min(Math.max(target[0], 0), last)];
    this.#point(cells[Math.min(Math.max(target[1], 0), cells.length - 1)].name);
    this.#cursor.scrollIntoView({ block: "nearest" });
  }
}
