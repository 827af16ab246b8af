// The labelling page: joins its parts to the keyboard and the buttons.
import { showCurve } from "./curve.js";
import { byId, element } from "./dom.js";
import { Editor } from "./editor.js";
import { Flow } from "./flow.js";
import { markedText } from "./marks.js";
import { orderedRequests, reporting, request, say } from "./server.js";
import { connectTrial } from "./trial.js";
import { DIGITS, Types } from "./types.js";

const POLL_MILLISECONDS = 1500;

const types = new Types(focusPassage, reporting(afterTypeChange));
const editor = new Editor(byId("passage"), () => types.active);
const flow = new Flow(editor);
const tryAgain = connectTrial("api/try", () => types.names);
const requestState = orderedRequests();
const requestAnswers = orderedRequests();
let isBusy = false;
let shownState = {};

function focusPassage() {
  byId("passage").focus({ preventScroll: true });
}

/** One step at a time, so that a held key cannot answer a passage that nobody has seen. */
function step(action) {
  return reporting(async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      await action();
    } finally {
      isBusy = false;
    }
    await refresh();
  });
}

/** Only a step that the user asks for may move the focus: in a box, the next letters would become commands. */
function userStep(action) {
  return step(() => {
    focusPassage();
    return action();
  });
}

async function refresh() {
  const state = await requestState("GET", "api/state");
  if (!state) return;
  const earlier = shownState;
  shownState = state;
  types.update(state.types);
  editor.isNested = state.is_nested;
  if (JSON.stringify(editor.types) !== JSON.stringify(types.names)) {
    editor.types = types.names;
    editor.draw();
  }
  const learning = state.is_learning ? " · learning…" : "";
  byId("summary").textContent = `${state.answers} answered · ${state.left} left · saved in ${state.output}${learning}`;
  byId("random-every").textContent = state.random_every;
  showCurve(state.curve);
  if (earlier.version !== state.version) await listAnswers();
  if (earlier.learned_version !== state.learned_version) await tryAgain();
}

async function listAnswers() {
  const search = byId("search").value;
  const found = await requestAnswers("GET", `api/answers?search=${encodeURIComponent(search)}`);
  if (!found) return;
  const { total, answers } = found;
  byId("answers").replaceChildren(...answers.map(answerButton));
  byId("found").textContent = total > answers.length ? `The latest ${answers.length} of ${total}.` : "";
}

function answerButton({ id, text, entities }) {
  const button = element("button", { class: "marked", dir: "auto" }, markedText(text, entities, types.names));
  button.addEventListener("click", userStep(() => flow.open(id).then(() => scrollTo(0, 0))));
  return button;
}

async function afterTypeChange(oldName, name) {
  focusPassage();
  if (oldName !== null && oldName !== name) {
    editor.rename(oldName, name);
    flow.forget();
    await flow.renewRevision();
  }
  await refresh();
}

async function save() {
  say("Saving…");
  const { folder } = await request("POST", "api/save");
  say(`The tagger is saved in ${folder}.`);
}

const steps = Object.fromEntries(["accept", "skip", "undo", "back"].map((name) => [name, userStep(() => flow[name]())]));
const keys = {
  Enter: steps.accept,
  s: steps.skip,
  u: steps.undo,
  b: steps.back,
  " ": () => editor.mark(types.active),
  Backspace: () => editor.remove(),
  Delete: () => editor.remove(),
  ArrowLeft: (event) => editor.move(-1, event.shiftKey),
  ArrowRight: (event) => editor.move(1, event.shiftKey),
  ArrowUp: () => editor.jump(-1),
  ArrowDown: () => editor.jump(1),
  "[": () => types.activateNext(-1),
  "]": () => types.activateNext(1),
  a: () => types.edit(null),
  e: () => types.edit(types.active),
  "/": () => byId("search").focus(),
  t: () => byId("trial").focus(),
};

function markWithType(index) {
  if (index >= types.names.length) return;
  types.activate(index);
  editor.mark(types.active);
}

function actionFor(event) {
  const isTyping = event.target.closest("input, textarea");
  const pressesButton = event.target.closest("button") && ["Enter", " "].includes(event.key);
  if (byId("type-dialog").open || event.ctrlKey || event.metaKey || event.altKey || pressesButton) return null;
  if (event.key === "Escape") return focusPassage;
  if (isTyping || (event.repeat && !event.key.startsWith("Arrow"))) return null;
  // By its place on the keyboard, since some layouts need Shift for a digit.
  const digit = DIGITS.indexOf(event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? "none");
  return keys[event.key] ?? (digit >= 0 ? () => markWithType(digit) : null);
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action(event);
});
for (const [id, action] of Object.entries(steps)) byId(id).addEventListener("click", action);
byId("save").addEventListener("click", reporting(save));
byId("search").addEventListener("input", reporting(listAnswers));

const start = step(() => flow.next());
await reporting(refresh)();
setInterval(reporting(async () => {
  await refresh();
  if (!editor.passage && shownState.left) await start();
}), POLL_MILLISECONDS);
await start();
