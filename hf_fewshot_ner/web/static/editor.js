// The passage that is being labelled: its selection, its marks and their history.
import { markedText, outerFirst } from "./marks.js";

export class Editor {
  types = [];
  isNested = false;
  passage = null;
  entities = [];
  #history = [];
  #anchor = null; // the selection runs from this word to the cursor's
  #cursor = null;

  /** `activeType` returns the type that a click or a drag gives. */
  constructor(node, activeType) {
    this.node = node;
    this.activeType = activeType;
    node.addEventListener("pointerdown", (event) => this.#press(event));
  }

  show(passage, entities = passage?.entities ?? []) {
    this.passage = passage;
    this.entities = entities;
    this.#history = [];
    this.#anchor = this.#cursor = null;
    this.draw();
  }

  draw() {
    const { text = "", words = [] } = this.passage ?? {};
    this.node.replaceChildren(markedText(text, this.entities, this.types, words));
    this.#drawSelection();
  }

  /** `step` is to the right on the screen, so it is reversed in right-to-left text. */
  move(step, extend) {
    if (!this.passage?.words.length) return;
    const forwards = getComputedStyle(this.node).direction === "rtl" ? -step : step;
    const last = this.passage.words.length - 1;
    const start = forwards > 0 ? 0 : last;
    this.#cursor = this.#cursor === null ? start : Math.min(Math.max(this.#cursor + forwards, 0), last);
    if (!extend || this.#anchor === null) this.#anchor = this.#cursor;
    this.#drawSelection();
    this.node.querySelector(`[data-word="${this.#cursor}"]`).scrollIntoView({ block: "nearest" });
  }

  /** Select the next or the previous entity. */
  jump(step) {
    const here = this.#selection()?.start ?? (step > 0 ? -1 : Infinity);
    const entity = step > 0 ? this.entities.find((each) => each.start > here) : this.entities.findLast((each) => each.start < here);
    if (!entity) return;
    this.#anchor = this.passage.words.findIndex(([, end]) => end > entity.start);
    this.#cursor = this.passage.words.findLastIndex(([start]) => start < entity.end);
    this.#drawSelection();
  }

  /** Mark the selection. One word inside an entity stands for that entity, unless entities may be nested. */
  mark(type) {
    const selection = this.#selection();
    if (!selection) return;
    const holder = !this.isNested && this.#anchor === this.#cursor ? this.#entityAt(selection) : null;
    const marked = { ...(holder ?? selection), type };
    this.#change([...this.entities.filter((other) => this.#canStay(other, marked)), marked]);
  }

  remove() {
    const selection = this.#selection();
    if (!selection) return;
    const holder = this.#entityAt(selection);
    this.#change(this.entities.filter((other) => (holder ? other !== holder : !overlap(other, selection))));
  }

  /** Returns whether there was a change to undo. */
  undo() {
    if (!this.#history.length) return false;
    this.entities = this.#history.pop();
    this.draw();
    return true;
  }

  rename(oldName, name) {
    const renamed = (entities) => entities.map((each) => (each.type === oldName ? { ...each, type: name } : each));
    this.entities = renamed(this.entities);
    this.#history = this.#history.map(renamed);
  }

  #press(event) {
    if (event.button !== 0) return;
    if (event.target.matches(".name")) return this.#cycleType(event.target.parentNode.dataset.entity);
    if (!event.target.dataset.word) return;
    this.#anchor = this.#cursor = Number(event.target.dataset.word);
    this.#drawSelection();
    const dragging = new AbortController();
    const drag = ({ clientX, clientY }) => {
      const word = document.elementFromPoint(clientX, clientY)?.dataset.word;
      this.#cursor = word ? Number(word) : this.#cursor;
      this.#drawSelection();
    };
    const release = () => {
      dragging.abort();
      const isOnEntity = this.#anchor === this.#cursor && this.#entityAt(this.#selection());
      if (isOnEntity) this.remove();
      else this.mark(this.activeType());
    };
    addEventListener("pointermove", drag, { signal: dragging.signal });
    addEventListener("pointerup", release, { signal: dragging.signal });
    addEventListener("pointercancel", () => dragging.abort(), { signal: dragging.signal });
  }

  #cycleType(index) {
    const entity = this.entities[index];
    const type = this.types[(this.types.indexOf(entity.type) + 1) % this.types.length];
    this.#change(this.entities.map((other) => (other === entity ? { ...entity, type } : other)));
  }

  #change(entities) {
    entities.sort(outerFirst);
    if (JSON.stringify(entities) === JSON.stringify(this.entities)) return;
    this.#history.push(this.entities);
    this.entities = entities;
    this.draw();
  }

  #canStay(other, marked) {
    const isNesting = holds(other, marked) !== holds(marked, other);
    return !overlap(other, marked) || (this.isNested && isNesting);
  }

  #entityAt(range) {
    return this.entities.findLast((entity) => holds(entity, range));
  }

  #selection() {
    if (this.#cursor === null) return null;
    const { words } = this.passage;
    return { start: words[Math.min(this.#anchor, this.#cursor)][0], end: words[Math.max(this.#anchor, this.#cursor)][1] };
  }

  #drawSelection() {
    const selection = this.#selection();
    for (const node of this.node.querySelectorAll(".word")) {
      const [start, end] = this.passage.words[node.dataset.word];
      node.classList.toggle("selected", selection !== null && holds(selection, { start, end }));
    }
  }
}

const overlap = (left, right) => left.start < right.end && right.start < left.end;
const holds = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;
