/** Starting a live test from a ranking. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api } from "../core/api.js" */
import { takesLiveTests } from "../audiences/audience.js";
import { post } from "../core/api.js";
import { go, to } from "../core/route.js";

/**
 * A ranker is free to ask again, so its test can take some of the headlines, and their counts. Any
 * other predictor's test is made from the ranking itself, which must have no counts.
 * @type {(ranking: Api["Ranking"]) => Api["Ranked"][]}
 */
export function testable({ predictor, variants, live_test: marked }) {
  const all = variants.filter((variant) => typeof variant.copy_of !== "number");
  if (predictor.kind !== "ranker") return all.some((variant) => variant.counts) ? [] : all;
  const worth = all.filter((variant) => marked?.variants.includes(variant.index));
  return worth.length > 1 ? worth : all;
}

/** @type {(ranking: Api["Ranking"], audience: Audience) => Promise<void>} */
export async function startLiveTest(ranking, audience) {
  const { kind, ranker_id: rankerId, encoder } = ranking.predictor;
  const variants = testable(ranking);
  /** @type {Api["ExperimentRequest"]} */
  const request = {
    dataset_id: takesLiveTests(audience) ? audience.id : undefined,
    ...(kind === "ranker"
      ? {
          variants: variants.map(({ text }) => text),
          predictor: { kind, ranker_id: rankerId, encoder },
        }
      : { ranking_id: ranking.id }),
  };
  /** @type {Api["Experiment"]} */
  const { id } = await post("experiments", request);
  const counts = variants.flatMap(({ counts }, index) => (counts ? [{ index, ...counts }] : []));
  if (counts.length) await post(`experiments/${id}/counts`, { variants: counts });
  go(to.liveTest(id));
}
