/** How well predictors did on real results, and what the terms mean. */

/** @import { Api } from "../core/api.js" */
import { el, figure, hint, table } from "../core/dom.js";
import { decimal, percent } from "../core/format.js";

export const RELIABLE =
  "A winner is reliable when its lead over the runner-up is too large to be put down to luck.";
export const STRICT = "A strict winner beats every other headline, by a harder test.";
export const TAU =
  "τ\u2011b says how well the whole order matches the real one: 1 is perfect, 0 is chance, and −1 is backwards.";

/** From fewer stories, an interval would look surer than it is. */
export const FEWEST_STORIES = 30;

/** @type {(value: string, range?: string | false | null) => HTMLElement} */
export const withRange = (value, range) =>
  el("span", { className: "ranged" }, figure(value), " ", range && el("small", {}, figure(range)));

/** @type {(found: Api["Estimate"], format: (value: number) => string) => HTMLElement} */
const estimate = ({ mean, ci95, n, stories }, format) =>
  withRange(
    typeof mean === "number" ? format(mean) : "–",
    (stories ?? n) >= FEWEST_STORIES && ci95 && `${format(ci95[0])} to ${format(ci95[1])}`,
  );

/** @type {Record<Api["Finding"], string>} */
const FINDINGS = {
  works: "Works",
  orders_only: "Orders well; its pick may be chance",
  slight: "Too weak to matter",
  not_shown: "Not shown to beat chance",
  reversed: "Looks reversed",
  too_few_packages: "Too few to tell",
};

/** @typedef {Api["HeldOut"] & { name: string, finding?: Api["Finding"] }} Row */

/** @type {(rows: Row[], isHistory?: boolean) => HTMLElement[]} */
export const validityParts = (rows, isHistory) => [
  table(
    "How well each predicts",
    [
      ...["Predictor", "Picks the best", "Chance", "Order (τ\u2011b)"],
      ...(rows.some(({ finding }) => finding) ? ["Finding"] : []),
    ],
    rows.map((found) => [
      found.name,
      estimate(found.top1, percent),
      figure(percent(found.random_top1)),
      estimate(found.kendall_tau_b, decimal),
      ...(found.finding ? [FINDINGS[found.finding]] : []),
    ]),
  ),
  hint(
    isHistory && "Each pick is among three or four sends that went out close together. ",
    `Ranges are 95% intervals. ${TAU}`,
  ),
];
