/** Typing in a live test's counts. Tools show totals, and the API takes what is new. */

/** @import { Api } from "../core/api.js" */
import { get, post } from "../core/api.js";
import { field, form, numberIn, numberInput, submit } from "../core/controls.js";
import { box, el, row, soft } from "../core/dom.js";
import { Mistake } from "../core/errors.js";
import { capital, count } from "../core/format.js";

/**
 * @param {Api["Experiment"]} test
 * @param {string} outcome Such as "opens".
 * @param {(test: Api["Experiment"]) => void} saved
 * @returns {HTMLFormElement}
 */
export function countsForm({ id, variants }, outcome, saved) {
  const inputs = variants.map(() => ({ impressions: numberInput(0), clicks: numberInput(0) }));

  /** @type {(stored: Api["ExperimentVariant"]) => Api["NewCounts"]} */
  function increment(stored) {
    const { index, text } = stored;
    const impressions = numberIn(inputs[index].impressions) ?? stored.impressions;
    const clicks = numberIn(inputs[index].clicks) ?? stored.clicks;
    if (impressions < stored.impressions || clicks < stored.clicks)
      throw new Mistake(
        `“${text}” already has ${count(stored.impressions)} impressions and ${count(stored.clicks)} ${outcome}. Enter its totals since the test began.`,
      );
    if (clicks > impressions) throw new Mistake(`“${text}” has more ${outcome} than impressions.`);
    return { index, impressions: impressions - stored.impressions, clicks: clicks - stored.clicks };
  }
  async function save() {
    if (!inputs.some(({ impressions, clicks }) => impressions.value || clicks.value))
      throw new Mistake("Enter the totals of at least one headline.");
    // Read again, since a program or another person may have added counts meanwhile.
    /** @type {Api["Experiment"]} */
    const now = await get(`experiments/${id}`);
    const added = now.variants.slice(0, inputs.length).map(increment);
    saved(await post(`experiments/${id}/counts`, { variants: added }));
    self.reset();
  }
  const self = form(
    save,
    soft("Enter each headline’s totals since the test began, as your tool shows them."),
    ...variants.map(({ text }, index) =>
      el(
        "fieldset",
        { className: "counts" },
        el("legend", {}, text),
        box(
          "fields",
          field("Impressions so far", inputs[index].impressions),
          field(`${capital(outcome)} so far`, inputs[index].clicks),
        ),
      ),
    ),
    row(submit("Update the counts")),
  );
  return self;
}
