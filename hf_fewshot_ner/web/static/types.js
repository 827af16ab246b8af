// The entity types: the buttons that choose one, the list with their mentions, and the dialog that changes one.
import { byId, element } from "./dom.js";
import { colourOf } from "./marks.js";
import { request } from "./server.js";

export const DIGITS = "1234567890";

export class Types {
  #types = [];
  #activeIndex = 0;
  #edited = null;

  /** `onChoose(name)` follows a click on a type, and `onChange(oldName, name)` a change that the server has stored. */
  constructor(onChoose, onChange) {
    this.onChoose = onChoose;
    byId("add-type").addEventListener("click", () => this.edit(null));
    byId("cancel-type").addEventListener("click", () => byId("type-dialog").close());
    byId("type-form").addEventListener("submit", async (event) => {
      event.preventDefault();
      const change = { old_name: this.#edited, name: byId("type-name").value.trim(), description: byId("type-description").value };
      try {
        await request("POST", "api/types", change);
      } catch (error) {
        byId("type-fault").textContent = error.message;
        return;
      }
      byId("type-dialog").close();
      onChange(change.old_name, change.name);
    });
  }

  get names() {
    return this.#types.map((type) => type.name);
  }

  get active() {
    return this.names[this.#activeIndex];
  }

  update(types) {
    if (JSON.stringify(types) === JSON.stringify(this.#types)) return;
    this.#types = types;
    this.#draw();
  }

  activate(index) {
    this.#activeIndex = (index + this.#types.length) % this.#types.length;
    this.#draw();
  }

  activateNext(step) {
    this.activate(this.#activeIndex + step);
  }

  edit(name) {
    this.#edited = name;
    byId("type-name").value = name ?? "";
    byId("type-description").value = this.#types.find((type) => type.name === name)?.description ?? "";
    byId("type-fault").textContent = "";
    byId("type-dialog").showModal();
  }

  #draw() {
    byId("chips").replaceChildren(...this.#types.map((type, index) => this.#chip(type, index)));
    byId("types").replaceChildren(...this.#types.map((type) => this.#row(type)));
  }

  #chip({ name, description }, index) {
    const attributes = { class: `chip ${colourOf(name, this.names)}`, title: description, "aria-pressed": index === this.#activeIndex };
    const key = index < DIGITS.length ? [" ", element("kbd", {}, DIGITS[index])] : [];
    const button = element("button", attributes, element("bdi", {}, name), ...key);
    button.addEventListener("click", () => {
      this.activate(index);
      this.onChoose(name);
    });
    return button;
  }

  #row({ name, description, mentions }) {
    const attributes = { class: `chip ${colourOf(name, this.names)}`, title: description || "Rename or describe" };
    const button = element("button", attributes, element("bdi", {}, name), element("span", {}, mentions));
    button.addEventListener("click", () => this.edit(name));
    return element("li", {}, button);
  }
}
