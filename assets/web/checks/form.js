/** Setting up a check. `?like=ID` starts from an earlier one, and `&flip=COLUMN` flips a column. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api } from "../core/api.js" */
/** @import { Option } from "../core/controls.js" */
/** @import { ModelSettings } from "../core/memory.js" */
/** @import { Screen } from "../core/route.js" */
/** @import { Plan } from "../predictors/budget.js" */
/** @import { Choice } from "../predictors/choices.js" */
import { audienceIn, loadAudiences, trainedRankers } from "../audiences/audience.js";
import { get, post } from "../core/api.js";
import { field, form, numberIn, numberInput, select, submit, tick } from "../core/controls.js";
import { box, card, details, el, heading, hint, link, row } from "../core/dom.js";
import { LABELS, Mistake } from "../core/errors.js";
import { count, counted } from "../core/format.js";
import { go, to } from "../core/route.js";
import { asksModel } from "../jobs/progress.js";
import { budget } from "../predictors/budget.js";
import {
  BUILT_IN,
  BY_MODEL,
  LENGTH,
  choiceIdOf,
  columnChoice,
  rankerChoice,
} from "../predictors/choices.js";
import { loadCatalogue, modelFields } from "../predictors/model.js";
import { FEWEST_STORIES, RELIABLE, STRICT } from "../predictors/validity.js";

/** @type {Api["Screen"][]} */
const SCREENS = ["reliable", "all", "strict"];

/** @type {(audit: Api["Audit"], earlier?: Api["JobSpec"]) => HTMLSelectElement} */
function screenSelect({ sends, packages, eligible_packages: eligible, reliable, strict }, earlier) {
  /** @type {Option[]} */
  const options = sends > 0 ? [["sends", `Past sends (${count(sends)})`]] : [];
  if (packages > 0 || sends === 0)
    options.push(
      ["reliable", `Tests with a reliable winner (${count(reliable)})`],
      ["all", `All tests that are large enough (${count(eligible)})`],
      ["strict", `Tests with a strict winner (${count(strict)})`],
    );
  if (earlier) return select(options, earlier.history ? "sends" : earlier.screen);
  if (reliable >= FEWEST_STORIES) return select(options, "reliable");
  return select(options, eligible < FEWEST_STORIES && sends > 0 ? "sends" : "all");
}

/** @type {(audiences: Audience[], audience: Audience, columns: string[]) => Record<"free" | "more", Choice[]>} */
function freeChoices(audiences, audience, columns) {
  const own = trainedRankers(audience).map(rankerChoice);
  const others = audiences.filter((other) => other !== audience).flatMap(trainedRankers);
  return {
    free: [
      ...own.slice(0, 1),
      BUILT_IN[0],
      LENGTH,
      ...columns.map((column) => columnChoice(column, false)),
    ],
    more: [
      ...own.slice(1),
      ...BUILT_IN.slice(1),
      ...others.map(rankerChoice),
      ...columns.map((column) => columnChoice(column, true)),
    ],
  };
}

/** @type {(earlier: Api["JobSpec"], flip: string | null) => string[]} */
const choicesOf = ({ predictors }, flip) =>
  predictors.map((one) =>
    choiceIdOf("column" in one && one.column === flip ? { ...one, reversed: !one.reversed } : one),
  );

/** @type {(earlier: Api["JobSpec"]) => Partial<ModelSettings>} */
function settingsOf({ predictors }) {
  const asking = predictors.filter((predictor) => "model" in predictor);
  const [first, panel] = [asking[0], asking.find((one) => one.panel)?.panel];
  return {
    ...(first && { model: `${first.model.provider}/${first.model.name}`, readers: first.audience }),
    ...(panel && { panel: `${panel.name}@${panel.version}` }),
  };
}

/**
 * A job keeps only how many tests it scored, so it had a sample if there are more to be had.
 * @type {(datasetId: string, earlier: Api["JobSpec"], free: Api["PredictorSpec"]) => Promise<number | undefined>}
 */
async function sampleOf(datasetId, { history, screen, planned_packages: planned }, free) {
  const request = { dataset_id: datasetId, predictors: [free], history, screen, dry_run: true };
  /** @type {Api["DryRun"] | undefined} The form's own estimate shows any refusal. */
  const all = await post("jobs", request).catch(() => undefined);
  return planned < (all?.packages ?? Infinity) ? planned : undefined;
}

/** @type {Screen} */
export async function newCheckScreen({ signal, id, query }) {
  const like = query.get("like");
  /** @type {Promise<Api["Job"]> | undefined} */
  const reading = like ? get(`jobs/${encodeURIComponent(like)}`) : undefined;
  const [audiences, catalogue, job] = await Promise.all([
    loadAudiences(),
    loadCatalogue(),
    reading,
  ]);
  const [audience, earlier] = [audienceIn(audiences, id), job?.spec];
  const audit = audience.dataset?.audit;
  if (!audit) throw new Mistake("This audience has no data to check on.");

  const { free, more } = freeChoices(audiences, audience, audit.columns?.scores ?? []);
  const start = earlier
    ? choicesOf(earlier, query.get("flip"))
    : [free[0].id, BUILT_IN[0].id, LENGTH.id];
  const boxes = new Map(
    [...free, ...more, ...BY_MODEL].map((choice) => [
      choice,
      el("input", { type: "checkbox", checked: start.includes(choice.id) }),
    ]),
  );
  const ticked = () => [...boxes].filter(([, input]) => input.checked).map(([choice]) => choice);
  /** @type {(choices: Choice[]) => HTMLElement[]} */
  const ticks = (choices) =>
    [...boxes].flatMap(([choice, input]) =>
      choices.includes(choice) ? [tick(input, choice.label)] : [],
    );

  const model = modelFields(catalogue, audience, earlier && settingsOf(earlier));
  const [screen, name] = [screenSelect(audit, earlier), el("input")];
  const sample = numberInput(1, earlier && (await sampleOf(id, earlier, model.specOf(LENGTH))));
  /** @type {(request: object) => Promise<Api["DryRun"]>} */
  const dryRun = (request) => post("jobs", { ...request, dry_run: true });
  const cost = budget(
    signal,
    dryRun,
    () => {
      const choices = ticked();
      const isPaid = choices.some((choice) => "asks" in choice);
      const history = screen.value === "sends";
      if (!sample.validity.valid)
        return `“${LABELS.sample}” must be a whole number from 1, or blank.`;
      const missing = choices.length ? isPaid && model.missing() : "Tick at least one predictor.";
      /** @type {Api["JobRequest"]} */
      const request = {
        dataset_id: id,
        predictors: choices.map(model.specOf),
        history,
        screen: SCREENS.find((known) => known === screen.value),
        sample: numberIn(sample),
      };
      /** @type {(packages: number) => string} */
      const size = (packages) =>
        history ? `${counted(packages, "group")} of sends` : counted(packages, "test");
      /** @type {Plan} */
      const plan = {
        request,
        isPaid,
        scope: ({ packages }) => `Scoring ${size(packages)}`,
        caution: ({ packages }) =>
          isPaid &&
          packages < FEWEST_STORIES &&
          `It takes at least ${size(FEWEST_STORIES)} to judge a predictor, so this check can give no verdict.`,
      };
      return missing || plan;
    },
    job && asksModel(job) ? job : undefined,
  );
  const run = async () => {
    /** @type {Api["Job"]} */
    const started = await post("jobs", {
      ...cost.approved(),
      name: name.value.trim() || undefined,
    });
    go(to.check(started.id));
  };

  /** @type {(legend: string, ...children: HTMLElement[]) => HTMLElement} */
  const group = (legend, ...children) => el("fieldset", {}, el("legend", {}, legend), ...children);
  const others = details("More free predictors", ...ticks(more));
  others.open = more.some((choice) => start.includes(choice.id));
  const hasTests = screen.options.length > 1;
  const self = form(
    run,
    card(
      LABELS.predictors,
      box(
        "fields",
        group("Free", ...ticks(free), others),
        group(
          "Paid for each call",
          ...ticks(BY_MODEL),
          hint("To see whether personas help, tick the first two."),
        ),
      ),
      model.element,
    ),
    card(
      "What to run",
      field(LABELS.screen, screen, hasTests && `${RELIABLE} ${STRICT}`),
      box(
        "fields",
        field(LABELS.sample, sample, "Blank for all. A small sample makes a cheap trial."),
        field(LABELS.name, name, "Optional, to find this check again."),
      ),
      cost.caps,
      row(submit("Run the check")),
      cost.estimate,
    ),
  );
  const changed = () => {
    model.showFor(ticked());
    model.element.hidden &&= catalogue.models.length > 0;
    cost.refresh();
  };
  self.oninput = changed;
  changed();
  return [
    heading("New check", {
      above: link(to.audience(id), audience.name),
      below: "Each predictor is asked about past headlines, and held against what really happened.",
    }),
    self,
  ];
}
