/** An audience's ranker: its training, how good it is, and its earlier versions. */

/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { Audience } from "./audience.js" */
import { remove } from "../core/api.js";
import { deleteButton, field, form, select, submit } from "../core/controls.js";
import { card, details, el, hint, note, row, soft, text } from "../core/dom.js";
import { LABELS } from "../core/errors.js";
import { dotted, moment } from "../core/format.js";
import { go, to } from "../core/route.js";
import { STATUS, isActive, jobProgress } from "../jobs/progress.js";
import { ENCODERS, ENCODER_NAMES } from "../predictors/encoders.js";
import { validityParts } from "../predictors/validity.js";
import { rankerName, sendsAndTests, train, trainedRankers } from "./audience.js";

/** @type {(audience: Audience, ranker: Api["Ranker"], found: Api["Assessment"]) => Child[]} */
function assessment({ dataset }, ranker, found) {
  const [sends, tests] = [found.trained_on_sends ?? 0, found.trained_on_tests];
  const rows = [
    { name: rankerName(ranker), ...found.ranker },
    ...(found.built_in ? [{ name: "Built-in ranker", ...found.built_in }] : []),
  ];
  const isJudged = found.ranker.verdict !== "too_few_packages";
  return [
    text(found.summary),
    ...(isJudged ? validityParts(rows, found.judged_on === "later_sends") : []),
    hint(
      `${rankerName(ranker)} was trained on ${sendsAndTests(sends, tests)}, ${moment(ranker.created_at)}.`,
    ),
    !dataset && note("The data that it learned from has been deleted. It still ranks."),
  ];
}

/** @type {(audience: Audience) => HTMLElement} */
function trainingForm(audience) {
  const last = audience.rankers[0]?.encoder;
  const encoder = select(
    [
      ["", last ? "The same as before" : "By the language of the headlines"],
      ...ENCODER_NAMES.map(
        (name) => /** @type {[string, string]} */ ([name, ENCODERS[name].label]),
      ),
    ],
    "",
  );
  const start = async () => {
    const chosen = ENCODER_NAMES.find((name) => name === encoder.value);
    await train(audience, chosen);
    go(to.audience(audience.id));
  };
  return form(
    start,
    row(field(LABELS.encoder, encoder), last ? submit("Retrain", "") : submit("Train a ranker")),
  );
}

/** @type {(audience: Audience, ranker: Api["Ranker"]) => HTMLElement} */
function version(audience, ranker) {
  const effects = {
    goes: `${rankerName(ranker)}. Programs that name this version will be refused.`,
    stays: "The audience’s data, its other versions, and the rankings and checks made with it.",
  };
  const isLast = !audience.dataset && audience.rankers.length === 1;
  return el(
    "li",
    {},
    el("span", {}, rankerName(ranker)),
    el(
      "small",
      {},
      dotted([
        ranker.status !== "succeeded" && STATUS[ranker.status],
        ENCODERS[ranker.encoder].name,
        moment(ranker.created_at),
      ]),
    ),
    deleteButton(`Delete version ${ranker.version}`, effects, async () => {
      await remove(`rankers/${ranker.id}`);
      go(isLast ? to.audiences : to.audience(audience.id));
    }),
  );
}

/** @type {(signal: AbortSignal, audience: Audience) => HTMLElement} */
export function rankerCard(signal, audience) {
  const [[newest], [trained]] = [audience.rankers, trainedRankers(audience)];
  const unfinished = newest !== trained && newest.job_id;
  const isTraining = unfinished && isActive(newest.status);
  /** @type {(job: Api["Job"]) => void} */
  const whenDone = ({ status }) => {
    const hasStopped = isTraining && !isActive(status);
    if (status === "succeeded" || hasStopped) go(to.audience(audience.id));
  };
  const versions = el(
    "ul",
    { className: "items" },
    ...audience.rankers.map((ranker) => version(audience, ranker)),
  );
  const training = audience.dataset && !isTraining && trainingForm(audience);
  return card(
    "Its ranker",
    unfinished && el("h3", {}, `Training ${rankerName(newest)}`),
    unfinished && jobProgress(signal, unfinished, whenDone),
    ...(trained?.validity ? assessment(audience, trained, trained.validity) : []),
    !newest && soft("None yet. Training is free, and says whether it has learned anything."),
    !newest && training,
    newest && details("Versions and retraining", versions, training),
  );
}
