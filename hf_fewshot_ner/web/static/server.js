// Talk to the server, and tell the user what went wrong.
import { byId } from "./dom.js";

const GONE = "The server is gone, so nothing is being saved. Start the same command again to go on.";
const MESSAGE_MILLISECONDS = 7000;
let timer;

export async function request(method, path, body) {
  const content = body === undefined ? {} : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, { method, cache: "no-store", ...content }).catch(() => null);
  if (!response) throw new Error(GONE);
  if (byId("message").textContent === GONE) say("");
  const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** Returns a `request` that gives null if the answer to a later call has overtaken its own. */
export function orderedRequests() {
  let lastSent = 0;
  let lastAnswered = 0;
  return async (...values) => {
    const number = ++lastSent;
    const answer = await request(...values);
    if (number < lastAnswered) return null;
    lastAnswered = number;
    return answer;
  };
}

export function say(text, isFault = false) {
  clearTimeout(timer);
  Object.assign(byId("message"), { textContent: text, hidden: !text, className: isFault ? "fault" : "" });
  if (text && text !== GONE) timer = setTimeout(say, MESSAGE_MILLISECONDS, "");
}

export function reporting(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      say(error.message, true);
    }
  };
}
