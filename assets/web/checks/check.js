/** A check as it runs, with its results so far. */

/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { Screen } from "../core/route.js" */
import { get, remove } from "../core/api.js";
import { deleteButton, downloadButton } from "../core/controls.js";
import {
  card,
  details,
  el,
  heading,
  hint,
  link,
  row,
  soft,
  text,
  update,
  warning,
} from "../core/dom.js";
import { Mistake } from "../core/errors.js";
import { counted, dotted, moment } from "../core/format.js";
import { failIn } from "../core/loading.js";
import { poll, turns } from "../core/poll.js";
import { go, to } from "../core/route.js";
import { asksModel, isActive, jobProgress } from "../jobs/progress.js";
import { failedReplies } from "../jobs/replies.js";
import { RELIABLE, STRICT, validityParts } from "../predictors/validity.js";

/** Figures are resampled thousands of times, so a running check's are not read too often. */
const RESULTS_MS = 3000;

/** @type {Record<Api["Screen"], string>} */
const SCREENS = {
  all: ".",
  reliable: ` with a reliable winner. ${RELIABLE}`,
  strict: ` with a strict winner. ${STRICT}`,
};

/** @type {(job: Api["Job"], more?: Record<string, string>) => string} */
const again = ({ id, spec }, more) =>
  `${to.newCheck(spec.dataset?.id ?? "")}?${new URLSearchParams({ like: id, ...more })}`;

/** @type {(job: Api["Job"], found: Api["Validity"]) => Child[]} */
function cautions(job, { name, looks_reversed: looksReversed, left_out: leftOut }) {
  const predictor = job.spec.predictors.find((one) => one.name === name);
  const column = predictor?.kind === "column" && predictor.column;
  return [
    looksReversed &&
      warning(
        `${name} looks reversed: what it scores lower did better. `,
        column && link(again(job, { flip: column }), "Flip it and check again"),
      ),
    leftOut > 0 && hint(`${name} has no score for ${leftOut} of them.`),
  ];
}

/** @type {(job: Api["Job"], metrics: Api["Metrics"]) => Child[]} */
function results(job, { packages, history, screen, partial, predictors }) {
  if (packages === 0) return [soft("Nothing has been scored in full yet.")];
  const scope = history
    ? `${counted(packages, "group")} of sends.`
    : counted(packages, "test") + SCREENS[screen];
  return [
    soft(partial ? `So far, from a random ${scope}` : `From ${scope}`),
    ...validityParts(predictors, history),
    ...predictors.flatMap((found) => cautions(job, found)),
  ];
}

/** @type {(predictor: Api["Predictor"]) => Child} */
function whatWasAsked(predictor) {
  if (!("model" in predictor)) return null;
  const { name, model, audience, panel, draws, template } = predictor;
  const personas = panel ? ` as each of ${panel.personas.map(({ id }) => id).join(", ")}` : "";
  return el(
    "li",
    {},
    text(
      el("b", {}, name),
      ` asks ${model.provider}/${model.name} about “${audience}”, ${counted(draws, "time")}${personas}.`,
    ),
    details("The prompt", el("pre", {}, template)),
  );
}

/** @type {(job: Api["Job"]) => HTMLElement} */
function deletion(job) {
  const paid = asksModel(job) ? " Asking a model for them again costs again." : "";
  const effects = {
    goes: `This check, its report, its copy of the results, and its answers.${paid}`,
    stays: "The audience, with its data and its rankers.",
  };
  return deleteButton("Delete this check", effects, async () => {
    await remove(`jobs/${job.id}`);
    go(to.history);
  });
}

/** @type {Screen} */
export async function checkScreen({ signal, id }) {
  /** @type {Api["Job"]} */
  const job = await get(`jobs/${id}`);
  const source = job.kind === "evaluation" && job.spec.dataset;
  if (!source) throw new Mistake("This is not the address of a check.");
  const [found, messages, replies] = [el("div"), el("div"), failedReplies(signal, id)];
  const files = row(
    link(to.report(id), "Read the report", "button primary"),
    downloadButton("Scores (CSV)", messages, `jobs/${id}/scores`, "scores.csv"),
    downloadButton("Every answer (CSV)", messages, `jobs/${id}/observations.csv`, "answers.csv"),
    downloadButton("Bundle to verify", messages, `jobs/${id}/bundle`, "bundle.zip"),
  );
  files.hidden = replies.hidden = true;
  const nextTurn = turns(signal);
  /** @type {boolean | undefined} */
  let wasActive;
  /** @type {(metrics: Api["Metrics"]) => number | void} */
  const showResults = (metrics) => {
    update(found, ...results(job, metrics));
    files.hidden = metrics.packages === 0;
    if (wasActive) return RESULTS_MS;
  };
  /** @type {(now: Api["Job"]) => void} */
  const onRead = ({ status, progress, retries }) => {
    replies.hidden = progress.failed + retries === 0;
    if (isActive(status) === wasActive) return;
    wasActive = isActive(status);
    poll(nextTurn(), () => get(`jobs/${id}/metrics`), showResults).catch(failIn(found));
  };
  return [
    heading(job.name ?? "Check", {
      above: link(to.audience(source.id), source.name),
      below: dotted([...job.spec.predictors.map(({ name }) => name), moment(job.created_at)]),
    }),
    card("Progress", jobProgress(signal, id, onRead), replies),
    card("Results", found, files, messages),
    asksModel(job) &&
      card(
        "What the model is asked",
        el("ul", { className: "findings" }, ...job.spec.predictors.map(whatWasAsked)),
      ),
    row(link(again(job), "Run again with changes", "button quiet"), deletion(job)),
  ];
}
