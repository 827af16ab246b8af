// The server's own page: a box to try any text in.
import { byId } from "./dom.js";
import { reporting, request } from "./server.js";
import { connectTrial } from "./trial.js";

let types = [];
connectTrial("./", () => types);
reporting(async () => {
  types = (await request("GET", "health")).entity_types;
  byId("summary").textContent = types.join(", ");
})();
