// Tables that sort by any column: in the page, or on the server where the page holds only some of the rows.
import { disclosure, el, fill } from "./dom.js";

/** @typedef {import("./dom.js").Content} Content */
/** @typedef {{head: string, descends: boolean}} Order */

const COLLATOR = new Intl.Collator("en", { numeric: true });
/** By a table's heads, so that an order outlasts a refresh.
 * @type {Map<string, Order>} */
const orders = new Map();

/** @type {(cell: Element) => number} */
const figureIn = (cell) => Number(/^[+-]?[\d,]*\.?\d+(?![\d:-]| \p{Lu})/u.exec(cell.textContent ?? "")?.[0].replaceAll(",", "") ??
  Date.parse(/^(?:\p{Lu}\w+,? )?(\d+ \p{Lu}.*:\d\d)$/u.exec(cell.textContent ?? "")?.[1].replace("Sept", "Sep") ?? ""));

/** Cells with no figure come last either way.
 * @type {(rows: HTMLTableRowElement[], column: number, descends: boolean) => HTMLTableRowElement[]} */
const sorted = (rows, column, descends) => rows
  .map((row) => ({ row, figure: figureIn(row.cells[column]), text: row.cells[column].textContent ?? "" }))
  .sort((a, b) => Number(Number.isNaN(a.figure)) - Number(Number.isNaN(b.figure)) ||
    (a.figure - b.figure || COLLATOR.compare(a.text, b.text)) * (descends ? -1 : 1))
  .map(({ row }) => row);

/** @type {(head: string, order: Order | undefined, onclick?: () => void) => HTMLElement} */
const heading = (head, order, onclick) => el(head ? "th" : "td",
  { "aria-sort": order?.head === head && (order.descends ? "descending" : "ascending") },
  head && onclick ? el("button", { type: "button", onclick }, head) : head);

/** @type {(rows: Content[][]) => HTMLTableRowElement[]} */
const linesOf = (rows) => rows.map((row) => el("tr", {}, row.map((cell) => {
  const element = el("td", {}, cell);
  // On a narrow screen a sentence would otherwise stand one word to a line.
  const { length } = element.textContent ?? "";
  if (length > 40) element.className = "prose";
  else if (length <= 24) element.className = "brief";
  return element;
})));

/** @type {(heads: string[], rows: Content[][]) => HTMLElement} */
export function table(heads, rows) {
  const [top, body, lines, key] = [el("tr"), el("tbody"), linesOf(rows), heads.join()];
  function draw() {
    const order = orders.get(key);
    fill(top, heads.map((head) => heading(head, order, rows.length < 3 ? undefined : () => {
      orders.set(key, { head, descends: order?.head === head && !order.descends });
      draw();
    })));
    body.replaceChildren(...(order ? sorted(lines, heads.indexOf(order.head), order.descends) : lines));
  }
  draw();
  return el("div", { class: "scroll" }, el("table", {}, el("thead", {}, top), body));
}

const FIRST_ROWS = 50;

/** The first rows, with the rest behind a click.
 * @type {<T>(heads: string[], items: T[], row: (item: T) => Content[], first?: number) => HTMLElement} */
export const longTable = (heads, items, row, first = FIRST_ROWS) => el("div", {}, table(heads, items.slice(0, first).map(row)),
  items.length > first && disclosure(`${(items.length - first).toLocaleString("en")} more`, heads.join(), () => table(heads, items.slice(first).map(row))));

/** `keys` are the server's, by head; `sort` is the one in force.
 * @type {(keys: Record<string, string>, rows: Content[][], sort: string, choose: (sort: string) => void) => HTMLElement} */
export function pagedTable(keys, rows, sort, choose) {
  const order = { head: Object.keys(keys).find((head) => keys[head] === sort.replace(/^-/, "")) ?? "", descends: sort[0] === "-" };
  const heads = Object.entries(keys).map(([head, key]) => heading(head, order, () => choose(sort === key ? `-${key}` : key)));
  return el("div", { class: "scroll" }, el("table", {}, el("thead", {}, el("tr", {}, heads)), el("tbody", {}, linesOf(rows))));
}
