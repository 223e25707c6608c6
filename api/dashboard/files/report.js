// The report on a period, to read here or to save and mail.
import { get, path } from "./api.js";
import { el, fill } from "./dom.js";
import { TIME_ZONE } from "./format.js";
import { actionForm, card, hint, periodFields, periodIn } from "./parts.js";
import { table } from "./table.js";

/** @typedef {{title: string, basis: string, paragraphs: string[], heads: string[], rows: string[][]}} Section */

/** @type {(query: URLSearchParams) => import("./parts.js").View} */
export function reportView(query) {
  const result = el("div");
  let saved = "";
  const form = actionForm(periodFields(query), "Make the report", result, async () => {
    fill(result, hint("Working…"));
    /** @type {{title: string, subtitle: string, sections: Section[], html: string}} */
    const report = await get(path`v1/report?timezone=${TIME_ZONE}&` + periodIn(form));
    URL.revokeObjectURL(saved);
    saved = URL.createObjectURL(new Blob([report.html], { type: "text/html" }));
    fill(result, card(report.title, el("p", {}, report.subtitle), el("a", { href: saved, download: "berth-report.html" }, "Save it as one page")),
      report.sections.map(({ title, basis, paragraphs, heads, rows }) =>
        card(title, hint(`${basis}.`), paragraphs.map((text) => el("p", {}, text)), rows.length > 0 && table(heads, rows))));
  });
  return { title: "Report", content: [card("", form, hint("Without dates it covers the last week.")), result] };
}
