/** A live test: the shares to show, the counts so far, and the decision. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { Screen } from "../core/route.js" */
import { loadAudiences, outcomeName, train, trainedRankers } from "../audiences/audience.js";
import { get, post, remove } from "../core/api.js";
import { action, button, deleteButton, openDialog, submit } from "../core/controls.js";
import {
  badge,
  card,
  details,
  el,
  figure,
  fill,
  heading,
  hint,
  link,
  row,
  soft,
  table,
  text,
  update,
} from "../core/dom.js";
import { capital, chance, count, moment, percent } from "../core/format.js";
import { failIn } from "../core/loading.js";
import { poll, turns } from "../core/poll.js";
import { go, to } from "../core/route.js";
import { nameOf } from "../predictors/choices.js";
import { withRange } from "../predictors/validity.js";
import { countsForm } from "./counts.js";
import { belongsTo, stateOf } from "./list.js";

/** A program may be posting counts too. */
const REFRESH_MS = 3000;

/** @type {(test: Api["Experiment"], outcome: string) => HTMLElement} */
function standings(test, outcome) {
  const { variants, winner, impressions_needed: needed } = test;
  const isRunning = test.decision === "continue";
  /** @type {(variant: Api["ExperimentVariant"]) => Child[]} */
  const line = ({ index, text: headline, impressions, clicks, ...odds }) => [
    el("span", {}, headline, " ", index === winner && badge("Use this")),
    ...(isRunning ? [el("b", {}, figure(percent(odds.share)))] : []),
    figure(count(impressions)),
    withRange(count(clicks), impressions > 0 && percent(clicks / impressions, 2)),
    withRange(
      chance(odds.win_probability),
      typeof odds.predicted_win_probability === "number" &&
        `predicted ${chance(odds.predicted_win_probability)}`,
    ),
  ];
  const shares = isRunning ? ["Show to"] : [];
  const allShown = new Set(variants.map(({ impressions }) => impressions > 0)).size === 1;
  return card(
    stateOf(test),
    text(
      needed && allShown
        ? `Keep going, for about ${count(needed)} more impressions.`
        : test.summary,
    ),
    table(
      "The headlines",
      ["Headline", ...shares, "Impressions", capital(outcome), "To win"],
      variants.map(line),
    ),
    isRunning &&
      hint(
        "Show each headline to its share of readers, in your own tool; an even split works too. " +
          "Wait for the decision: “To win” moves by luck, and is no reason to stop.",
      ),
  );
}

/** @type {(test: Api["Experiment"], audience?: Audience) => HTMLElement} */
function nextStep({ package_id: joined, finished_at: finished }, audience) {
  if (!joined || !audience?.dataset)
    return card(
      "What comes next",
      soft(
        "This result trains no ranker. That takes an audience whose results are counts, and counts for two headlines.",
      ),
    );
  const trainedAt = trainedRankers(audience)[0]?.created_at;
  const isLearned = trainedAt && finished && new Date(trainedAt) > new Date(finished);
  const messages = el("div");
  const retrain = () => train(audience).then(() => go(to.audience(audience.id)));
  return card(
    "What comes next",
    text(
      "The result has joined the data of ",
      link(to.audience(audience.id), audience.name),
      isLearned ? ", and its ranker has been trained on it." : ". Retrain to learn from it.",
    ),
    !isLearned && row(action("Retrain", messages, retrain, "primary")),
    messages,
  );
}

/** @type {(id: string) => HTMLElement} */
const forPrograms = (id) =>
  details(
    "Send counts from a program",
    soft("Post what is new since its last post. The answer has the shares and the decision."),
    el(
      "pre",
      {},
      `POST ${new URL(`v1/experiments/${id}/counts`, location.href)}\n` +
        '{"variants": [{"index": 0, "impressions": 500, "clicks": 12}, …]}',
    ),
  );

/** @type {Screen} */
export async function liveTestScreen({ signal, id }) {
  /** @type {() => Promise<Api["Experiment"]>} */
  const read = () => get(`experiments/${id}`);
  const [first, audiences] = await Promise.all([read(), loadAudiences()]);
  const audience = audiences.find((one) => belongsTo(one, first));
  const outcome = outcomeName(audience);
  const [state, next] = [el("div", { ariaLive: "polite" }), el("div")];
  const nextTurn = turns(signal);
  let drawnFor = "";

  const work = () => post(`experiments/${id}/stop`).then(follow);
  const stop = button(
    "Stop the test",
    () =>
      openDialog(
        { title: "Stop the test?", confirm: submit("Stop it"), dismiss: "Keep going", work },
        text(
          "The counts have not decided it, so it ends with a best guess. It cannot be reopened.",
        ),
      ),
    "quiet",
  );
  /** @type {(test: Api["Experiment"]) => number | void} */
  function show(test) {
    const isRunning = test.decision === "continue";
    update(state, standings(test, outcome));
    stop.hidden = !isRunning;
    const shape = [isRunning, test.variants.length].join();
    if (shape !== drawnFor)
      fill(
        next,
        isRunning
          ? card("Counts", countsForm(test, outcome, follow), forPrograms(id))
          : nextStep(test, audience),
      );
    drawnFor = shape;
    if (isRunning) return REFRESH_MS;
  }
  /** @type {(test: Api["Experiment"]) => void} */
  function follow(test) {
    const [turn, wait] = [nextTurn(), show(test)];
    if (wait) poll(turn, read, show, wait).catch(failIn(state));
  }
  follow(first);

  const effects = {
    goes: "This live test, its counts, and its part in the track record.",
    stays:
      "The ranking that it began from, and any result that it has added to an audience’s data.",
  };
  const deletion = deleteButton("Delete this live test", effects, async () => {
    await remove(`experiments/${id}`);
    go(audience ? to.audience(audience.id) : to.history);
  });
  return [
    heading(first.test_id ?? "Live test", {
      above: audience && link(to.audience(audience.id), audience.name),
      below: `Started ${moment(first.created_at)}. Predicted by: ${nameOf(first.predictor)}.`,
    }),
    state,
    next,
    row(stop, deletion),
  ];
}
