// The learning curve: estimated F1 by the number of answers, with its 95% interval.
import { byId, shape } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [26, 272, 8, 112];
const percent = (share) => Math.round(100 * share);

export function showCurve(points) {
  const last = points.at(-1);
  const most = Math.max(20, last?.answers ?? 0);
  const x = (answers) => LEFT + ((RIGHT - LEFT) * answers) / most;
  const y = (share) => BOTTOM - (BOTTOM - TOP) * share;
  const along = (share) => points.map((point) => `${x(point.answers)},${y(share(point))}`);
  const band = [...along((point) => point.f1_interval[0]), ...along((point) => point.f1_interval[1]).reverse()];

  byId("curve").replaceChildren(
    ...[0, 0.5, 1].flatMap((share) => [
      shape("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) }),
      shape("text", { x: LEFT - 4, y: y(share) + 3, "text-anchor": "end" }, percent(share)),
    ]),
    shape("text", { x: RIGHT, y: BOTTOM + 13, "text-anchor": "end" }, `${most} answers`),
    shape("polygon", { class: "band", points: band.join(" ") }),
    shape("polyline", { class: "estimate", points: along((point) => point.f1).join(" ") }),
    ...points.map((point) => shape("circle", { cx: x(point.answers), cy: y(point.f1), r: 2.5 })),
  );
  byId("estimate").textContent = last
    ? `F1 ${percent(last.f1)}, likely ${last.f1_interval.map(percent).join(" to ")}`
    : "No estimate yet";
}
