/** Past rankings, live tests and checks, of all audiences. */

/** @import { Api } from "./core/api.js" */
/** @import { Screen } from "./core/route.js" */
import { checkList } from "./checks/list.js";
import { card, heading } from "./core/dom.js";
import { dotted, moment } from "./core/format.js";
import { item, pagedList } from "./core/loading.js";
import { to } from "./core/route.js";
import { STATUS } from "./jobs/progress.js";
import { liveTestList } from "./live/list.js";
import { nameOf } from "./predictors/choices.js";

/** @type {(ranking: Api["Ranking"]) => HTMLElement} */
const rankingItem = ({ id, status, variants, asked, predictor, created_at: created }) =>
  item(
    to.ranking(id),
    (variants[0] ?? asked?.[0])?.text ?? "A ranking",
    dotted([status !== "succeeded" && STATUS[status], nameOf(predictor), moment(created)]),
  );

/** @type {Screen} */
export const historyScreen = async ({ signal }) => [
  heading("History"),
  card("Rankings", pagedList(signal, "rankings", "None yet. Rank some headlines.", rankingItem)),
  card("Live tests", liveTestList(signal)),
  card("Checks", checkList(signal)),
];
