/** Lists of checks. */

/** @import { Api } from "../core/api.js" */
import { dotted, moment } from "../core/format.js";
import { item, pagedList } from "../core/loading.js";
import { to } from "../core/route.js";
import { STATUS } from "../jobs/progress.js";

/** @type {(job: Api["Job"]) => string} */
const checkName = ({ name, spec }) =>
  name ?? spec.predictors.map((predictor) => predictor.name).join(" vs ");

/** @type {(signal: AbortSignal, audienceId?: string) => HTMLElement} */
export const checkList = (signal, audienceId) =>
  pagedList(
    signal,
    `jobs?kind=evaluation${audienceId ? `&dataset_id=${audienceId}` : ""}`,
    audienceId ? "None yet." : "None yet. Start one from an audience’s page.",
    (/** @type {Api["Job"]} */ job) =>
      item(
        to.check(job.id),
        checkName(job),
        dotted([!audienceId && job.spec.dataset?.name, STATUS[job.status], moment(job.created_at)]),
      ),
  );
