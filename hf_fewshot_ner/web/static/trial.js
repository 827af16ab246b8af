// The box that tags whatever is typed into it.
import { byId } from "./dom.js";
import { markedText } from "./marks.js";
import { orderedRequests, reporting } from "./server.js";

const PAUSE_MILLISECONDS = 250;

/** Returns a function that tags the text again. */
export function connectTrial(path, currentTypes) {
  const box = byId("trial");
  const requestTags = orderedRequests();
  let timer;
  const tag = reporting(async () => {
    const text = box.value;
    const found = text.trim() ? await requestTags("POST", path, { inputs: text }) : [];
    if (!found || text !== box.value) return;
    const entities = found.map((entity) => ({ ...entity, type: entity.entity_group }));
    byId("tried").replaceChildren(markedText(text, entities, currentTypes()));
  });
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(tag, PAUSE_MILLISECONDS);
  });
  return tag;
}
