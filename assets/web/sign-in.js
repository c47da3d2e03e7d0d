/** Signing in, once the service asks for a key. */

import { field, form, submit } from "./core/controls.js";
import { box, el, heading, row, soft } from "./core/dom.js";
import { Mistake, failure } from "./core/errors.js";
import { apiKey } from "./core/memory.js";

/** @type {(signedIn: () => void) => HTMLElement[]} */
export function signInParts(signedIn) {
  const key = el("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
    // Nothing else can be sent in a header.
    pattern: " *[!-~]+ *",
  });
  const signIn = async () => {
    apiKey.set(key.value.trim());
    signedIn();
  };
  return [
    heading("Sign in"),
    box(
      "card",
      soft(
        "This service needs an API key. Whoever runs it can make one with ",
        el("code", {}, "copycast keys create"),
        ". It is kept until you sign out or close this tab.",
      ),
      apiKey.get() && failure(new Mistake("That key was not accepted. It may have been revoked.")),
      form(signIn, row(field("API key", key), submit("Sign in"))),
    ),
  ];
}
