// A slowdown matrix, with each cell's source. A large one is shown through a window.
import { get, getAll, path } from "./api.js";
import { heated, ramp } from "./colour.js";
import { el, fill } from "./dom.js";
import { fixed, percent, whole } from "./format.js";
import { card, empty, entered, facts, field, hint, link, pairTable } from "./parts.js";

/** @typedef {"measured" | "learned" | "estimated"} Source */
/** @typedef {{node_type: string, classes: string[], slowdown: number[][], source: Source[][], uncertainty: number[][],
 *   neighbour_vcpus?: number}} Matrix */

const WINDOW = { rows: 40, columns: 16 };
// A sign as well as a look, so that the source survives copying and screen readers.
const SIGNS = { measured: "", learned: "*", estimated: "≈" };

/** @type {(matrix: Matrix, row: number, column: number) => HTMLElement} */
function cell({ classes, slowdown, source, uncertainty }, row, column) {
  const [value, from] = [slowdown[row][column], source[row][column]];
  const spread = from === "measured" ? "" : `, ± ${percent(uncertainty[row][column])}`;
  const title = `${classes[row]} beside ${classes[column]}: ${from}${spread}`;
  return heated(el("td", { class: from, title }, SIGNS[from] + fixed(value)), value - 1);
}

/** @type {() => {element: HTMLElement, show: (matrix: Matrix) => void}} */
function matrixWindow() {
  /** @type {Matrix} */
  let matrix;
  /** @type {string[]} */
  let classes = [];
  const shown = el("div");
  const axes = /** @type {const} */ (["rows", "columns"]);
  const form = el("form", { onsubmit: (event) => event.preventDefault() },
    axes.flatMap((axis) => [
      field(`Only ${axis} named`, axis, { type: "search" }),
      field(`Page of ${axis}`, `${axis} page`, { type: "number", min: 1, value: 1 })]));

  /** @type {(axis: "rows" | "columns") => {indexes: number[], words: string}} */
  function cut(axis) {
    const wanted = entered(form, axis).toLowerCase();
    const all = classes.flatMap((name, at) => (name.toLowerCase().includes(wanted) ? [at] : []));
    const page = Math.min(Math.floor(Number(entered(form, `${axis} page`))), Math.ceil(all.length / WINDOW[axis]));
    const from = Math.max(page - 1, 0) * WINDOW[axis];
    const indexes = all.slice(from, from + WINDOW[axis]);
    return { indexes, words: `${axis} ${from + 1} to ${from + indexes.length} of ${whole(all.length)}` };
  }
  function draw() {
    const [rows, columns] = axes.map(cut);
    if (rows.indexes.length === 0 || columns.indexes.length === 0) return fill(shown, empty("No class has such a name."));
    return fill(shown, !form.hidden && hint(`Showing ${rows.words}, and ${columns.words}.`),
      pairTable(rows.indexes.map((at) => classes[at]), columns.indexes.map((at) => classes[at]),
        (row, column) => cell(matrix, rows.indexes[row], columns.indexes[column])));
  }
  form.addEventListener("input", draw);
  return {
    element: el("div", {}, form, shown),
    show(fresh) {
      [matrix, classes] = [fresh, fresh.classes];
      form.hidden = classes.length <= WINDOW.columns;
      draw();
    },
  };
}

/** @type {(nodeType: string) => import("./parts.js").View} */
export function matrixView(nodeType) {
  const [head, legend, cellWindow] = [el("div"), el("div"), matrixWindow()];
  const cellCard = card("", legend, cellWindow.element);
  return {
    title: nodeType ? `Matrix for ${nodeType}` : "Matrix",
    content: [head, cellCard],
    async refresh() {
      const types = (await getAll("v1/matrices", "matrices")).map((each) => each.node_type);
      cellCard.hidden = types.length === 0;
      if (types.length === 0) {
        return fill(head, card("", empty("There is no matrix yet. Upload one, or report observations and berth learns it:",
          `curl -X PUT --data-binary @matrix.csv ${new URL("../v1/matrices/default", import.meta.url)}`)));
      }
      /** @type {Matrix} */
      const matrix = await get(path`v1/matrices/${nodeType || (types.includes("default") ? "default" : types[0])}`);
      const sources = /** @type {Source[]} */ (Object.keys(SIGNS));
      const cells = matrix.source.flat();
      const others = types.filter((type) => type !== matrix.node_type);
      fill(head, facts([["Matrix", matrix.node_type], ["Classes", whole(matrix.classes.length)],
        ["VCPUs of a neighbour", matrix.neighbour_vcpus]]),
      others.length > 0 && el("div", { class: "controls" }, "Other node types:", others.map((type) => link("matrices", type))));
      fill(legend, hint("A cell is the run time of the row's class beside the column's, over its run time alone. ",
        "A node's page adds the wait for a core", matrix.neighbour_vcpus ? ", and scales each cell by the neighbour's VCPUs." : "."),
      el("div", { class: "key" }, ramp("1×", "2× or more"), sources.map((source) => el("span", {},
        el("span", { class: `sample ${source}` }, `${SIGNS[source]}1.20`),
        `${whole(cells.filter((each) => each === source).length)} ${source}`))));
      return cellWindow.show(matrix);
    },
  };
}
