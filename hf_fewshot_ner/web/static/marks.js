// Show a text with its entities. Offsets count code points, and JavaScript's strings do not.
import { element } from "./dom.js";

const COLOURS = 8;

export const colourOf = (type, types) => `colour-${types.indexOf(type) % COLOURS}`;
export const outerFirst = (left, right) => left.start - right.start || right.end - left.end;

/** With `words`, each is an element that knows its index. A mark knows its entity's. */
export function markedText(text, entities, types, words = []) {
  const characters = Array.from(text);
  const root = document.createDocumentFragment();
  const open = [{ node: root, end: characters.length }];
  let done = 0;
  let word = 0;

  function writeUpTo(end) {
    const { node } = open.at(-1);
    while (done < end) {
      while (word < words.length && words[word][1] <= done) word += 1;
      const [wordStart, wordEnd] = words[word] ?? [end, end];
      const isWord = wordStart <= done;
      const stop = Math.min(isWord ? wordEnd : wordStart, end);
      const piece = characters.slice(done, stop).join("");
      node.append(isWord ? element("span", { class: "word", "data-word": word }, piece) : piece);
      done = stop;
    }
  }

  function closeUpTo(start) {
    while (open.length > 1 && open.at(-1).end <= start) {
      writeUpTo(open.at(-1).end);
      open.pop();
    }
    writeUpTo(start);
  }

  entities.forEach((entity, index) => {
    closeUpTo(entity.start);
    const name = element("bdi", { class: "name" }, entity.type);
    const title = entity.score === undefined ? entity.type : `${entity.type}: ${entity.score.toFixed(2)}`;
    const node = element("mark", { class: colourOf(entity.type, types), "data-entity": index, title }, name);
    open.at(-1).node.append(node);
    open.push({ node, end: entity.end });
  });
  closeUpTo(characters.length);
  return root;
}
