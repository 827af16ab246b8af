// Going from passage to passage: accept, skip, undo and go back.
import { byId } from "./dom.js";
import { request, say } from "./server.js";

const LOADING_POLL_MILLISECONDS = 300;
const CONFLICT = 409;

export class Flow {
  #done = []; // what this tab has accepted or skipped, to undo it

  constructor(editor) {
    this.editor = editor;
  }

  async next() {
    const { is_ready: isReady, passage } = await request("GET", "api/next");
    this.#show(passage);
    if (passage) return;
    byId("place").textContent = isReady ? "No passage is left. Save the tagger, or start again with more text." : "Loading the model…";
    if (isReady) return;
    await new Promise((resolve) => setTimeout(resolve, LOADING_POLL_MILLISECONDS));
    await this.next();
  }

  async open(id) {
    this.#show(await request("GET", `api/passages/${id}`));
  }

  async accept() {
    const { passage, entities } = this.editor;
    if (!passage) return;
    const stored = await this.#put(passage, entities, passage.revision);
    this.#done.push({ passage, entities, revision: stored.revision });
    await this.next();
  }

  async skip() {
    const { passage, entities } = this.editor;
    if (!passage) return;
    if (!passage.revision) {
      await request("PUT", `api/skipped/${passage.id}`);
      this.#done.push({ passage, entities, revision: null });
    }
    await this.next();
  }

  /** Undo the last change to this passage or, if there is none, the last answer or skip. */
  async undo() {
    if (this.editor.undo()) return;
    if (!this.#done.length) return say("There is nothing to undo.");
    const { passage, entities, revision } = this.#done.at(-1);
    if (passage.revision) await this.#put(passage, passage.entities, revision);
    else await request("DELETE", `api/answers/${passage.id}?revision=${revision ?? ""}`);
    this.#done.pop();
    this.#show(passage, passage.revision ? passage.entities : entities);
  }

  /** Show the answer before this one. */
  async back() {
    const shown = this.editor.passage;
    const earlier = await request("GET", `api/previous?before=${shown?.revision ? shown.id : ""}`);
    if (earlier) this.#show(earlier);
    else say("There is no earlier answer.");
  }

  /** What was done under a type's old name cannot be undone any more. */
  forget() {
    this.#done = [];
  }

  /** Renaming a type rewrites the stored answers, the shown one too. */
  async renewRevision() {
    const shown = this.editor.passage;
    if (!shown?.revision) return;
    const stored = await request("GET", `api/passages/${shown.id}`);
    if (this.editor.passage === shown) this.editor.passage = stored;
  }

  async #put(passage, entities, revision) {
    const spans = entities.map(({ start, end, type }) => [start, end, type]);
    try {
      return await request("PUT", `api/answers/${passage.id}`, { entities: spans, revision });
    } catch (error) {
      if (error.status === CONFLICT) await this.open(passage.id);
      throw error;
    }
  }

  #show(passage, entities) {
    this.editor.show(passage, entities);
    const kind = passage?.revision ? "Your earlier answer" : passage?.is_random ? "Drawn at random" : "Chosen as useful";
    byId("place").textContent = passage ? [kind, passage.place].filter(Boolean).join(" · ") : "";
    byId("before").textContent = passage?.before.trim() ?? "";
    byId("after").textContent = passage?.after.trim() ?? "";
    byId("reading").scrollTop = 0;
    for (const id of ["accept", "skip"]) byId(id).disabled = !passage;
  }
}
