/** What works for a dataset's readers. */

/** @import { Api } from "./api.js" */
import { get } from "./api.js";
import { card, el, failure, fill, soft } from "./dom.js";

/** @type {(pattern: Api["Pattern"]) => HTMLElement} */
const finding = ({ summary, examples }) =>
  el("p", {}, summary, el("br"), el("small", {}, examples.map((text) => `“${text}”`).join(" · ")));

/** @type {(datasetId: string) => HTMLElement} */
export function patternsCard(datasetId) {
  const place = el("div", {}, soft("Looking…"));
  get(`datasets/${datasetId}/patterns`).then(
    (/** @type {Api["Patterns"]} */ found) =>
      fill(place, soft(found.summary), ...found.patterns.map(finding)),
    (error) => fill(place, failure(error)),
  );
  return card("What works for these readers", place);
}
