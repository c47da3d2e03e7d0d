/** Paste headlines, and see them ranked. */

/** @import { Api } from "../core/api.js" */
/** @import { Screen } from "../core/route.js" */
import { loadAudiences } from "../audiences/audience.js";
import { get, post } from "../core/api.js";
import { form, submit } from "../core/controls.js";
import { card, el, fill, heading, row, soft } from "../core/dom.js";
import { failIn } from "../core/loading.js";
import { draft, rankedFor } from "../core/memory.js";
import { poll, turns } from "../core/poll.js";
import { to } from "../core/route.js";
import { isActive, jobProgress } from "../jobs/progress.js";
import { failedReplies } from "../jobs/replies.js";
import { downloads } from "../predictors/encoders.js";
import { loadCatalogue } from "../predictors/model.js";
import { rankingFields } from "./form.js";
import { writeLines } from "./lines.js";
import { rankingDeletion, rankingResult } from "./result.js";

/** What was typed, if it was typed here; or else the ranking's own headlines. */
function startingText(/** @type {Api["Ranking"] | undefined} */ ranking) {
  const typed = draft.get();
  if (!ranking || typed?.rankingId === ranking.id) return typed?.text ?? "";
  const ranked = ranking.variants
    .toSorted((a, b) => a.index - b.index)
    .map(({ text, counts }) => ({ text, ...counts }));
  return writeLines(ranked.length ? ranked : (ranking.asked ?? []));
}

/** @type {Screen} */
export async function rankScreen({ signal, id }) {
  /** @type {(id: string) => Promise<Api["Ranking"]>} */
  const read = (rankingId) => get(`rankings/${rankingId}`);
  const [audiences, catalogue, earlier] = await Promise.all([
    loadAudiences(),
    loadCatalogue(),
    id ? read(id) : undefined,
  ]);
  const fields = rankingFields(signal, audiences, catalogue, earlier);
  const { texts } = fields;
  const [output, rank] = [el("div"), submit("Rank")];
  const nextTurn = turns(signal);
  let rankingId = earlier?.id ?? null;
  /** That of the ranking on screen, whatever has been chosen since. */
  let audience = fields.audience();
  const keepDraft = () => draft.set({ text: texts.value, rankingId });

  /** @type {(ranking: Api["Ranking"]) => void} */
  function show(ranking) {
    const turn = nextTurn();
    const { status, job_id: jobId } = ranking;
    // While a model is at work, a second press would pay again.
    rank.disabled = isActive(status);
    if (status === "succeeded" || !jobId)
      return fill(output, rankingResult(turn, ranking, audiences, audience));
    const replies = Object.assign(failedReplies(turn, jobId), { hidden: true });
    /** @type {(job: Api["Job"]) => void} */
    const onRead = (job) => {
      if (rank.disabled && !isActive(job.status)) fields.estimateAgain();
      rank.disabled = isActive(job.status);
      replies.hidden = job.progress.failed + job.retries === 0;
      if (job.status === "succeeded")
        poll(turn, () => read(ranking.id), show).catch(failIn(output));
    };
    const progress = jobProgress(turn, jobId, onRead);
    fill(output, card("Asking the model", progress, replies, row(rankingDeletion(ranking))));
  }

  async function start() {
    const request = fields.approved();
    audience = fields.audience();
    fill(output, soft("Ranking…"), downloads(nextTurn()));
    /** @type {Api["Ranking"]} */
    const ranking = await post("rankings", request).finally(() => {
      nextTurn();
      fill(output);
    });
    if (!ranking.predictor.ranker_id) rankedFor(ranking.id).set(audience.id);
    if (signal.aborted) return;
    rankingId = ranking.id;
    keepDraft();
    history.replaceState(null, "", to.ranking(ranking.id));
    show(ranking);
    output.scrollIntoView({ block: "nearest" });
  }

  const self = form(start, ...fields.parts, row(rank), fields.estimate);
  self.className = "card";
  self.oninput = fields.refresh;
  texts.oninput = keepDraft;
  texts.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) rank.click();
  };
  texts.value = startingText(earlier);
  texts.autofocus = !earlier;
  fields.refresh();
  if (earlier) show(earlier);
  return [heading("Which headline will win?"), self, output];
}
