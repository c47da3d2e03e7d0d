/** Typing in a live test's counts. Tools show totals, and the API takes what is new. */

/** @import { Api } from "../core/api.js" */
import { get, post } from "../core/api.js";
import { field, form, numberIn, numberInput, submit } from "../core/controls.js";
import { box, el, hint, row, soft } from "../core/dom.js";
import { Mistake } from "../core/errors.js";
import { capital, count, percent } from "../core/format.js";

/**
 * @param {Api["Experiment"]} test
 * @param {string} outcome Such as "opens".
 * @param {(test: Api["Experiment"]) => void} saved
 * @returns {HTMLFormElement}
 */
export function countsForm({ id, variants }, outcome, saved) {
  const inputs = variants.map(() => ({ impressions: numberInput(0), clicks: numberInput(0) }));

  /** @type {(index: number) => (number | undefined)[]} */
  const totals = (index) => [numberIn(inputs[index].impressions), numberIn(inputs[index].clicks)];
  const rates = variants.map(() => hint());
  /** A slip of one digit is easier to see in the rate. */
  function showRates() {
    for (const [index, rate] of rates.entries()) {
      const [impressions, clicks] = totals(index);
      rate.textContent =
        impressions && clicks !== undefined
          ? `That is a rate of ${percent(clicks / impressions, 2)}.`
          : "";
    }
  }

  /** @type {(stored: Api["ExperimentVariant"]) => Api["NewCounts"]} */
  function increment(stored) {
    const { index, text } = stored;
    const [impressions, clicks] = totals(index);
    if (impressions === undefined && clicks === undefined)
      return { index, impressions: 0, clicks: 0 };
    if (impressions === undefined || clicks === undefined)
      throw new Mistake(
        `“${text}” needs both its impressions and its ${outcome}. Enter 0 if there were none.`,
      );
    if (impressions < stored.impressions || clicks < stored.clicks)
      throw new Mistake(
        `“${text}” already has ${count(stored.impressions)} impressions and ${count(stored.clicks)} ${outcome}. Enter its totals since the test began. ` +
          "Saved counts cannot be lowered: if those were mistyped, delete this live test and start it again.",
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
    showRates();
  }
  const self = form(
    save,
    soft(
      "Enter each headline’s totals since the test began, as your tool shows them. Once saved, they cannot be lowered.",
    ),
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
        rates[index],
      ),
    ),
    row(submit("Update the counts")),
  );
  self.oninput = showRates;
  return self;
}
