/** All audiences. */

/** @import { Screen } from "../core/route.js" */
/** @import { Audience } from "./audience.js" */
import { badge, el, heading, hint, link, soft } from "../core/dom.js";
import { percent } from "../core/format.js";
import { to } from "../core/route.js";
import { STATUS } from "../jobs/progress.js";
import {
  UPWORTHY,
  loadAudiences,
  rememberedAudience,
  sendsAndTests,
  trainedRankers,
} from "./audience.js";

/** @type {(audience: Audience) => [data: string, ranker: string]} */
function describe(audience) {
  if (audience === UPWORTHY) return ["For when you have no results yet", "The built-in ranker"];
  const audit = audience.dataset?.audit;
  const data = audit ? sendsAndTests(audit.sends, audit.packages) : "Its data has been deleted";
  const [[newest], [trained]] = [audience.rankers, trainedRankers(audience)];
  if (!trained?.validity)
    return [data, newest ? `Training: ${STATUS[newest.status].toLowerCase()}` : "No ranker yet"];
  const { ranker, random_top1: random } = trained.validity;
  return [
    data,
    ranker.verdict === "too_few_packages"
      ? "Too few results to judge its ranker"
      : `Its ranker picks the best ${percent(ranker.top1.mean)} of the time; chance is ${percent(random)}`,
  ];
}

/** @type {Screen} */
export async function audiencesScreen() {
  const audiences = await loadAudiences();
  const chosen = rememberedAudience(audiences);
  /** @type {(audience: Audience) => HTMLElement} */
  const tile = (audience) => {
    const [data, ranker] = describe(audience);
    return el(
      "li",
      { className: "card" },
      el("h2", {}, link(to.audience(audience.id), audience.name)),
      soft(data),
      hint(ranker),
      audience === chosen && badge("Writing for"),
    );
  };
  return [
    heading("Audiences", {
      below: "Each has its past results, a ranker trained on them, and its live tests.",
      actions: [link(to.newAudience, "Add an audience", "button primary")],
    }),
    el("ul", { className: "tiles" }, ...audiences.map(tile)),
  ];
}
