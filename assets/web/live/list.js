/** Lists of live tests, and an audience's track record. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api, Page } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
import { UPWORTHY, takesLiveTests, trainedRankers } from "../audiences/audience.js";
import { get } from "../core/api.js";
import { card, el, figure, hint, table } from "../core/dom.js";
import { count, dotted, moment, percent } from "../core/format.js";
import { item, later, pagedList } from "../core/loading.js";
import { to } from "../core/route.js";
import { nameOf } from "../predictors/choices.js";
import { withRange } from "../predictors/validity.js";

/** @type {(test: Api["Experiment"]) => string} */
export function stateOf({ ended_by: cause }) {
  if (!cause) return "Running";
  return { evidence: "There is a winner", small_gain: "No real difference", stop: "Stopped" }[
    cause
  ];
}

/** @type {(test: Api["Experiment"]) => string} */
export const liveTestName = ({ test_id: name, variants, winner }) =>
  name ?? variants[winner ?? 0].text;

/** @type {(audience: Audience, used: Api["Used"]) => boolean} */
const isOwnPredictor = (audience, { ranker_id: rankerId }) =>
  audience === UPWORTHY ? !rankerId : audience.rankers.some(({ id }) => id === rankerId);

/** A test whose result goes to no dataset belongs to the audience of its predictor. */
export const belongsTo = (
  /** @type {Audience} */ audience,
  /** @type {Api["Experiment"]} */ test,
) => (test.dataset_id ? test.dataset_id === audience.id : isOwnPredictor(audience, test.predictor));

/** @type {(audience?: Audience) => string} */
const filter = (audience) =>
  audience && takesLiveTests(audience) ? `?dataset_id=${audience.id}` : "";

/** @type {(signal: AbortSignal, audience?: Audience) => HTMLElement} */
export function liveTestList(signal, audience) {
  const trainedAt = audience && trainedRankers(audience)[0]?.created_at;
  /** @type {(test: Api["Experiment"]) => boolean} */
  const isUnlearned = ({ package_id: joined, finished_at: finished }) =>
    Boolean(joined && finished && trainedAt && new Date(finished) > new Date(trainedAt));
  return pagedList(
    signal,
    `experiments${filter(audience)}`,
    "None yet. Start one from a ranking that is too close to call.",
    (/** @type {Api["Experiment"]} */ test) =>
      (!audience || belongsTo(audience, test)) &&
      item(
        to.liveTest(test.id),
        liveTestName(test),
        dotted([stateOf(test), isUnlearned(test) && "not trained on yet", moment(test.created_at)]),
      ),
  );
}

/** @type {(audience: Audience) => Promise<Child[]>} */
async function trackRecord(audience) {
  /** @type {Page<Api["TrackRecord"]>} */
  const { data } = await get(`track-records${filter(audience)}`);
  const records = data.filter((one) => filter(audience) || isOwnPredictor(audience, one.predictor));
  if (!records.length) return [];
  /** @type {(record: Api["TrackRecord"]) => Child[]} */
  const line = ({ predictor, finished, with_winner: decided, top1, top1_ci95: range, ...rest }) => [
    // The versions of a ranker count together.
    predictor.ranker_name ?? nameOf(predictor),
    count(finished),
    count(decided),
    withRange(percent(top1), range && `${percent(range[0])} to ${percent(range[1])}`),
    figure(percent(rest.random_top1)),
  ];
  const header = ["Predictor", "Finished", "With a winner", "Had picked it", "Chance"];
  return [
    el("h3", {}, "Track record"),
    table("Track record", header, records.map(line)),
    hint(
      "How often the favourite before a test was its winner, with a 95% interval.",
      audience === UPWORTHY && " This counts these predictors’ tests on every audience.",
    ),
  ];
}

/** @type {(signal: AbortSignal, audience: Audience) => HTMLElement} */
export const liveTestsCard = (signal, audience) =>
  card(
    "Live tests",
    liveTestList(signal, audience),
    later(signal, () => trackRecord(audience)),
  );
