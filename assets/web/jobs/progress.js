/** Any job as it runs: what it waits for, what it has cost, and how to cancel or resume it. */

/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
import { get, post } from "../core/api.js";
import { action, field, form, numberIn, numberInput, submit } from "../core/controls.js";
import {
  box,
  el,
  figures,
  fill,
  hint,
  note,
  row,
  text,
  update,
  warning,
  warnings,
} from "../core/dom.js";
import { LABELS } from "../core/errors.js";
import { count, counted, dotted, duration, percent, usd } from "../core/format.js";
import { failIn } from "../core/loading.js";
import { poll, turns } from "../core/poll.js";

/** @type {Record<Api["Status"], string>} */
export const STATUS = {
  queued: "Waiting to start",
  running: "Running",
  paused: "Paused",
  succeeded: "Finished",
  failed: "Failed",
  cancelled: "Cancelled",
};

/** A suggested cap leaves room for retries, and for what calls in flight reserve. */
const HEADROOM = 1.5;

/** @type {(status: Api["Status"]) => boolean} */
export const isActive = (status) => status === "queued" || status === "running";

/** @type {(status: Api["Status"]) => boolean} */
const canResume = (status) => status === "paused" || status === "cancelled";

/** @type {(job: Api["Job"]) => boolean} */
export const asksModel = ({ spec }) => spec.predictors.some((predictor) => "model" in predictor);

/** @type {(job: { spec: Api["JobSpec"] }) => boolean} */
export const isUnpriced = ({ spec }) =>
  spec.predictors.some((one) => "model" in one && !one.model.price);

/** @type {(job: Api["Job"]) => Child} */
function reasonOf({ reason, status, max_cost_usd: cap, max_calls: calls }) {
  if (!reason) return null;
  const { code, message, fix } = reason;
  if (code === "cost_cap" || code === "call_cap") {
    const limit = code === "cost_cap" ? usd(cap) : counted(calls ?? 0, "call");
    return warning(`It stopped at your limit of ${limit}. Resume it with a higher one.`);
  }
  return (isActive(status) ? note : warning)(message, el("br"), fix);
}

/** @type {(job: Api["Job"]) => Child[]} */
function spending(job) {
  const { cost_to_finish_usd: more, calls_to_finish: moreCalls } = job;
  const isOpen = isActive(job.status) || canResume(job.status);
  const unconfirmed = job.unconfirmed_cost_usd;
  return [
    figures([
      !isUnpriced(job) && [usd(job.cost_usd), `spent of ${usd(job.max_cost_usd)}`],
      unconfirmed > 0 && [usd(unconfirmed), "unconfirmed"],
      isOpen && typeof more === "number" && [usd(more), "more to finish"],
      [count(job.calls), job.retries ? `calls, ${count(job.retries)} of them repeats` : "calls"],
      isOpen && typeof moreCalls === "number" && [count(moreCalls), "more calls to finish"],
    ]),
    unconfirmed > 0 &&
      hint("Unconfirmed is the most that calls with no bill may have cost. It counts as spent."),
  ];
}

/** @type {(job: Api["Job"]) => HTMLElement} */
function headline({ kind, status, reason, progress, seconds_left: left }) {
  const { done, failed, total } = progress;
  const detail = dotted([
    kind === "training"
      ? percent(done / total)
      : `${count(done + failed)} of ${counted(total, "answer")}`,
    failed > 0 && `${count(failed)} without a score`,
    typeof left === "number" && `about ${duration(left)} left`,
  ]);
  const word = isActive(status) && reason ? "Waiting" : STATUS[status];
  return text(el("b", {}, word), " ", el("span", { className: "soft" }, detail));
}

/** @type {(job: Api["Job"], resumed: () => void) => HTMLElement} */
function resumeForm(job, resumed) {
  const spent = job.cost_usd + job.unconfirmed_cost_usd;
  const enough = Math.ceil(100 * (spent + HEADROOM * (job.cost_to_finish_usd ?? 0))) / 100;
  const enoughCalls = Math.ceil(job.calls + HEADROOM * (job.calls_to_finish ?? 0));
  // Only the limit that stopped it is raised for the user.
  const code = job.reason?.code;
  const cap = numberInput(0, Math.max(job.max_cost_usd, code === "cost_cap" ? enough : 0), "any");
  const calls = numberInput(0, code === "call_cap" ? enoughCalls : job.max_calls);
  const resume = async () => {
    await post(`jobs/${job.id}/resume`, {
      max_cost_usd: numberIn(cap),
      max_calls: numberIn(calls),
    });
    resumed();
  };
  return form(
    resume,
    box(
      "row caps",
      asksModel(job) && field(LABELS.max_cost_usd, cap),
      typeof job.max_calls === "number" && field(LABELS.max_calls, calls),
      submit("Resume"),
    ),
  );
}

/**
 * @param {AbortSignal} signal
 * @param {string} id
 * @param {(job: Api["Job"]) => void} onRead Called with every reading of the job.
 * @returns {HTMLElement}
 */
export function jobProgress(signal, id, onRead) {
  const bar = el("progress", { ariaLabel: "Progress" });
  const [top, reason, rest] = [el("div"), el("div", { ariaLive: "polite" }), el("div")];
  const [resuming, messages] = [el("div"), el("div")];
  const cancel = row(action("Cancel", messages, () => post(`jobs/${id}/cancel`).then(follow)));
  cancel.hidden = true;
  const nextTurn = turns(signal);
  /** @type {string | undefined} */
  let drawnFor;

  /** @type {(job: Api["Job"]) => number | void} */
  function show(job) {
    const { status, progress } = job;
    bar.value = progress.total && (progress.done + progress.failed) / progress.total;
    bar.hidden = status === "succeeded";
    update(top, headline(job));
    update(reason, reasonOf(job));
    update(rest, ...(asksModel(job) ? spending(job) : []), ...warnings(job.warnings));
    cancel.hidden = !isActive(status);
    // Drawn only on a change, so that neither a click nor what was typed is lost.
    const state = [status, job.max_cost_usd, job.max_calls].join();
    if (state !== drawnFor) fill(resuming, canResume(status) && resumeForm(job, follow));
    drawnFor = state;
    onRead(job);
    // Someone else may resume it.
    return isActive(status) ? 500 : canResume(status) ? 3000 : undefined;
  }
  function follow() {
    poll(nextTurn(), () => get(`jobs/${id}`), show).catch(failIn(messages));
  }
  follow();
  return box("job", top, bar, cancel, messages, reason, rest, resuming);
}
