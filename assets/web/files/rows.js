/** A file's first rows, as they were read. */

/** @import { Api } from "../core/api.js" */
import { el, figure, table } from "../core/dom.js";
import { capital, count, day, percent } from "../core/format.js";

const ROWS = 5;

/** @type {(value?: number | null) => string} */
const number = (value) => (typeof value === "number" ? count(value) : "");

/** @type {(dataset: Api["Dataset"]) => HTMLElement} */
export function firstRows({ audit: { outcome }, first_rows: all }) {
  const rows = (all ?? []).slice(0, ROWS);
  /** @type {[name: string, cell: (row: Api["PreviewRow"]) => string | null | undefined][]} */
  const columns = [
    ["Row", (row) => String(row.row)],
    ["Test", (row) => row.test_id],
    ["Headline", (row) => row.text],
    ["Date", (row) => row.date && day(row.date)],
    ["List", (row) => row.list],
    ["Impressions", (row) => number(row.impressions)],
    [
      capital(outcome?.name ?? "clicks"),
      (row) => (outcome?.form === "rate" ? percent(row.value, 2) : number(row.clicks ?? row.value)),
    ],
  ];
  const used = columns.filter(([, cell]) => rows.some(cell));
  /** @type {(name: string, words: string) => HTMLElement} */
  const draw = (name, words) =>
    name === "Headline" ? el("span", { className: "headline" }, words) : figure(words);
  return table(
    "The first rows, as they were read",
    used.map(([name]) => name),
    rows.map((row) => used.map(([name, cell]) => draw(name, cell(row) ?? ""))),
    "scrolling",
  );
}
