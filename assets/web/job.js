/** A job as it runs, and what it leaves: metrics, or a trained ranker. */

/** @import { Api } from "./api.js" */
import { Refusal, get, localUrl, pause, post, remove } from "./api.js";
import {
  action,
  card,
  count,
  el,
  failure,
  field,
  fill,
  notes,
  percent,
  row,
  soft,
  table,
  usd,
  words,
} from "./dom.js";

/** @type {(view: HTMLElement, id: string) => Promise<void>} */
export async function jobView(view, id) {
  /** @type {Api["Job"]} */
  const { kind, spec } = await get(`jobs/${id}`);
  const [status, results, messages] = [el("div"), el("div"), el("div")];
  const title = {
    evaluation: "Check on",
    training: "Training on",
    ranking: "A ranking by a model",
  }[kind];
  fill(
    view,
    el("h1", {}, `${title} ${spec.dataset?.name ?? ""}`),
    status,
    results,
    row(
      action("Delete this job", messages, () => remove(`jobs/${id}`, "this job and its answers")),
    ),
    messages,
  );
  await watch(status, id, async () => {
    if (kind === "evaluation") fill(results, metricsCard(id, await get(`jobs/${id}/metrics`)));
    else
      fill(results, soft("Its result is in ", el("a", { href: "#/history" }, "your history"), "."));
  });
}

/** @type {(view: HTMLElement, id: string) => Promise<void>} */
export async function rankerView(view, id) {
  /** @type {Api["Ranker"]} */
  const { name, job_id: jobId, validity } = await get(`rankers/${id}`);
  const [status, results, messages] = [el("div"), el("div"), el("div")];
  fill(
    view,
    el("h1", {}, `Your ranker: ${name}`),
    status,
    results,
    row(action("Delete this ranker", messages, () => remove(`rankers/${id}`, "this ranker"))),
    messages,
  );
  const showValidity = async () => {
    /** @type {Api["Ranker"]} */
    const { validity: found } = await get(`rankers/${id}`);
    if (!found) return;
    fill(status);
    const rows = [
      { name: "This ranker", ...found.ranker },
      ...(found.built_in ? [{ name: "Built-in ranker", ...found.built_in }] : []),
    ];
    fill(
      results,
      card(
        "How it does on tests it never saw",
        el("p", {}, found.summary),
        validityTable(rows),
        row(
          action("Rank with it", messages, async () => (location.hash = `#/with/${id}`), "primary"),
        ),
      ),
    );
  };
  if (validity) await showValidity();
  else if (jobId) await watch(status, jobId, showValidity);
  else
    fill(
      status,
      soft("Its training was deleted before it finished. Train again from the dataset."),
    );
}

/**
 * Shows a job's progress for as long as it runs and `place` is on the page.
 * @param {HTMLElement} place
 * @param {string} id
 * @param {() => Promise<void>} stopped Called whenever the job comes to a stop.
 * @returns {Promise<void>}
 */
async function watch(place, id, stopped) {
  const [bar, figures, messages] = [el("progress", { ariaLabel: "Progress" }), soft(), el("div")];
  const why = el("div");
  let shown = "";
  while (place.isConnected) {
    /** @type {Api["Job"] | undefined} */
    const job = await get(`jobs/${id}`).catch((error) => {
      if (error instanceof Refusal && error.problem.status === 404) throw error;
      fill(messages, failure(error));
    });
    if (job) {
      const { done, failed, total } = job.progress;
      bar.value = (done + failed) / total;
      fill(
        figures,
        `${count(done + failed)} of ${count(total)}`,
        failed > 0 && `, ${count(failed)} without a score`,
        job.calls > 0 && ` · ${count(job.calls)} calls, ${count(job.retries)} retries`,
        job.cost_usd > 0 && `, ${usd(job.cost_usd)}`,
        typeof job.seconds_left === "number" && ` · about ${count(job.seconds_left)} s left`,
      );
      const reasons = job.reason ? [`${job.reason.message} ${job.reason.fix}`] : [];
      fill(why, ...notes(reasons));
      // Redrawn only on a change of status, so that a button keeps the keyboard's focus.
      if (job.status !== shown) {
        const title = job.status[0].toUpperCase() + job.status.slice(1);
        fill(
          place,
          card(
            title,
            bar,
            figures,
            why,
            ...notes(job.warnings),
            controls(job, messages, () => void watch(place, id, stopped)),
            messages,
          ),
        );
        shown = job.status;
      }
      if (!["queued", "running"].includes(job.status)) return stopped();
    }
    await pause(400);
  }
}

/** @type {(job: Api["Job"], messages: HTMLElement, resumed: () => void) => HTMLElement | false} */
function controls(job, messages, resumed) {
  if (["queued", "running"].includes(job.status))
    return row(action("Cancel", messages, () => post(`jobs/${job.id}/cancel`)));
  const cost = el("input", {
    type: "number",
    min: "0",
    step: "any",
    value: String(job.max_cost_usd),
  });
  const calls = el("input", { type: "number", min: "0", value: String(job.max_calls ?? "") });
  const resume = async () => {
    await post(`jobs/${job.id}/resume`, {
      max_cost_usd: Number(cost.value),
      max_calls: calls.value ? Number(calls.value) : null,
    });
    resumed();
  };
  const asksModel = job.spec.predictors.some((predictor) => "model" in predictor);
  return (
    ["paused", "cancelled"].includes(job.status) &&
    row(
      asksModel && field("Spend at most, in dollars", cost),
      asksModel && field("Most calls", calls),
      action("Resume", messages, resume, "primary"),
    )
  );
}

/** @type {(rows: (Api["HeldOut"] & { name: string })[]) => HTMLElement} */
function validityTable(rows) {
  /** @type {(estimate: Api["Estimate"], format: (value: number) => string) => string} */
  const interval = ({ mean, ci95, n, stories }, format) => {
    if (typeof mean !== "number" || !ci95) return "–";
    // From so few tests, an interval would look surer than it is.
    return (stories ?? n) < 30
      ? format(mean)
      : `${format(mean)} (${format(ci95[0])} to ${format(ci95[1])})`;
  };
  return table(
    ["Predictor", "Picks the winner", "Chance", "Order (τ\u2011b)", "Verdict"],
    rows.map((found) => [
      found.name,
      interval(found.top1, percent),
      percent(found.random_top1 ?? null),
      interval(found.kendall_tau_b, (tau) => tau.toFixed(2)),
      words(found.verdict).replace("packages", "tests"),
    ]),
  );
}

/** @type {(id: string, metrics: Api["Metrics"]) => HTMLElement} */
function metricsCard(id, metrics) {
  if (metrics.packages === 0) return soft("No test is finished yet, so there is nothing to show.");
  const messages = el("div");
  /** @type {(resource: string, name: string) => () => Promise<void>} */
  const save = (resource, name) => async () =>
    el("a", { href: await localUrl(`jobs/${id}/${resource}`), download: name }).click();
  const openReport = async () => {
    const url = await localUrl(`jobs/${id}/report`);
    if (!open(url)) location.assign(url);
  };
  return card(
    metrics.partial ? "Results so far" : "Results",
    soft(`Tests scored: ${count(metrics.packages)}. Ranges are 95% intervals.`),
    validityTable(metrics.predictors),
    row(
      action("Open the report", messages, openReport, "primary"),
      action("Save the report", messages, save("report", "copycast-report.html")),
      action("Scores as CSV", messages, save("scores", "copycast-scores.csv")),
      action("Bundle", messages, save("bundle", "copycast-bundle.zip")),
    ),
    messages,
  );
}
