/** The estimate and the caps. Nothing paid starts unless the estimate on screen is for it. */

/** @import { Api } from "../core/api.js" */
import { field, numberIn, numberInput } from "../core/controls.js";
import { box, el, fill, soft, text, warning, warnings } from "../core/dom.js";
import { LABELS, Mistake } from "../core/errors.js";
import { count, counted, usd } from "../core/format.js";
import { failIn } from "../core/loading.js";
import { poll, turns } from "../core/poll.js";
import { isUnpriced } from "../jobs/progress.js";

const DEFAULT_CAP_USD = 5;
const TYPING_MS = 250;

/**
 * `request` has no caps, since they do not change the cost. `scope` says what the estimate covers.
 * @typedef {{ request: object, isPaid: boolean, scope: (estimate: Api["DryRun"]) => string, caution?: (estimate: Api["DryRun"]) => string | false }} Plan
 */

/** @type {(estimate: Api["DryRun"]) => (string | HTMLElement)[]} */
function price({ calls, reused_calls: reused, cost_usd: cost }) {
  const saved = reused ? ` ${counted(reused, "answer is", "answers are")} already stored.` : "";
  if (calls === 0) return [` is free.${saved}`];
  return [
    ` takes ${counted(calls, "model call")}, and `,
    el("b", {}, typeof cost === "number" ? `costs about ${usd(cost)}` : "its price is not known"),
    `.${saved}`,
  ];
}

/**
 * @param {AbortSignal} signal
 * @param {(request: object) => Promise<Api["DryRun"]>} dryRun
 * @param {() => Plan | string} plan A string says what is missing.
 * @param {Api["Job"]} [earlier] Its caps are the ones to start from.
 */
export function budget(signal, dryRun, plan, earlier) {
  const cap = numberInput(0, earlier?.max_cost_usd ?? DEFAULT_CAP_USD, "any");
  const calls = numberInput(1, earlier?.max_calls);
  const [capField, callsField] = [field(LABELS.max_cost_usd, cap), field(LABELS.max_calls, calls)];
  const caps = box("fields caps", capField, callsField);
  const [cost, overCap] = [el("div", { ariaLive: "polite" }), el("div")];
  caps.hidden = callsField.hidden = true;
  const nextTurn = turns(signal);
  /** @type {string | undefined} */
  let asked;
  /** @type {Api["DryRun"] | undefined} */
  let shown;

  function warnOfCaps() {
    const isOver =
      (shown?.cost_usd ?? 0) > (numberIn(cap) ?? Infinity) ||
      (!callsField.hidden && (shown?.calls ?? 0) > (numberIn(calls) ?? Infinity));
    const words = "That is over your limit, so it will pause there. You can then raise the limit.";
    fill(overCap, isOver && warning(words));
  }

  /** Call it whenever the plan may have changed. */
  function refresh({ force = false } = {}) {
    const now = plan();
    const key = JSON.stringify(now);
    if (key === asked && !force) return warnOfCaps();
    [asked, shown] = [key, undefined];
    const turn = nextTurn();
    warnOfCaps();
    if (typeof now === "string") return fill(cost, soft(now));
    caps.hidden = !now.isPaid;
    fill(cost, soft("Working out the cost…"));
    /** @type {(estimate: Api["DryRun"]) => void} */
    const show = (estimate) => {
      shown = estimate;
      // Dollars cannot limit a model with no price.
      [capField.hidden, callsField.hidden] = [isUnpriced(shown), !isUnpriced(shown)];
      const caution = now.caution?.(estimate);
      fill(
        cost,
        text(now.scope(estimate), ...price(estimate)),
        caution && warning(caution),
        ...warnings(estimate.warnings),
      );
      warnOfCaps();
    };
    // Without some cap on calls, a model with no price would be refused, and its calls not counted.
    const read = () => dryRun({ ...now.request, max_calls: 1 });
    poll(turn, read, show, TYPING_MS).catch(failIn(cost));
  }

  return {
    caps,
    estimate: box("estimate", cost, overCap),
    refresh,
    /** The request with its caps. It throws if the user has not been shown what that costs. */
    approved() {
      const now = plan();
      if (typeof now === "string") throw new Mistake(now);
      if (!now.isPaid) return now.request;
      if (!shown || JSON.stringify(now) !== asked) {
        refresh({ force: true });
        throw new Mistake(
          "Nothing was started, as its cost was not on screen. Press again once it is.",
        );
      }
      const limit = isUnpriced(shown) ? calls : cap;
      if (!limit.value) {
        limit.focus();
        throw new Mistake(
          limit === cap
            ? `Fill in “${LABELS.max_cost_usd}”.`
            : `This model has no known price, so fill in “${LABELS.max_calls}”. It takes ${count(shown.calls)}, and a few more if some are repeated.`,
        );
      }
      const most = isUnpriced(shown) ? numberIn(calls) : undefined;
      return { ...now.request, max_cost_usd: numberIn(cap), max_calls: most };
    },
  };
}
