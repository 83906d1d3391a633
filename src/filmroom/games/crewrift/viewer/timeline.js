// The timeline: the win chance, meetings, a mark for each event, and the chosen seat's modes. Dragging scrubs.

import { clamp, html, paintOf, svg } from "./dom.js";

// A meeting can outlast all the play around it, so on this axis it takes at most so many ticks.
const WIDEST_MEETING = 200;
const [MARKS_HEIGHT, MODES_HEIGHT] = [18, 16];
const WIDEST_MARK = 20;
const MARK_SHAPES = {
  kill: "M-6,-6 H6 L0,6 Z",
  ejection: "M-5,-5 H5 V5 H-5 Z",
  leave: "M-6,-2.5 H0 V-6 L6,0 L0,6 V2.5 H-6 Z",
  disconnect: "M-6,-3 L-3,-6 L0,-3 L3,-6 L6,-3 L3,0 L6,3 L3,6 L0,3 L-3,6 L-6,3 L-3,0 Z",
  reconnect: "M-2,-6 H2 V-2 H6 V2 H2 V6 H-2 V2 H-6 V-2 H-2 Z",
};
MARK_SHAPES.timed_out = MARK_SHAPES.no_show = MARK_SHAPES.disconnect;
const MODE_PAINTS = ["#2f5d8a", "#7a5230", "#3c6e4f", "#6b4483", "#85404d", "#2d6d70", "#6c6a2c"];

/** Follows the straight lines through `knots` from their column `from` to the other one. */
function along(knots, from, value) {
  const next = knots.findIndex((knot) => knot[from] >= value);
  if (next <= 0) return knots.at(next)[1 - from];
  const [a, b] = [knots[next - 1], knots[next]];
  return a[1 - from] + ((value - a[from]) / (b[from] - a[from])) * (b[1 - from] - a[1 - from]);
}

/** Moves rising places apart until they are `gap` from each other, and within `0` to `width`. */
function spread(places, gap, width) {
  const moved = [];
  for (const place of places) moved.push(Math.max(place, (moved.at(-1) ?? -gap / 2) + gap));
  for (let at = moved.length - 1; at >= 0; at--) {
    moved[at] = Math.min(moved[at], (moved[at + 1] ?? width + gap / 2) - gap);
  }
  return moved;
}

export class Timeline {
  constructor(element, episode, story, seek) {
    Object.assign(this, { element, episode, marked: story.entries.filter(({ kind }) => kind in MARK_SHAPES) });
    this.knots = [[episode.firstTick, 0]];
    const extend = (tick, widest = Infinity) => {
      const [lastTick, length] = this.knots.at(-1);
      this.knots.push([tick, length + Math.min(tick - lastTick, widest)]);
    };
    for (const meeting of episode.meetings) {
      extend(meeting.tick);
      extend(meeting.end, WIDEST_MEETING);
    }
    extend(episode.lastTick);
    this.length = this.knots.at(-1)[1] || 1;

    element.classList.toggle("flat", !episode.chance.points.length);
    element.setAttribute("aria-valuemin", episode.firstTick);
    element.setAttribute("aria-valuemax", episode.lastTick);
    const scrub = ({ clientX }) => {
      const { left, width } = element.getBoundingClientRect();
      seek(Math.round(along(this.knots, 1, clamp((clientX - left) / width, 0, 1) * this.length)));
    };
    element.addEventListener("pointerdown", (event) => {
      const mark = event.target.closest("[data-tick]");
      if (mark) return seek(Number(mark.dataset.tick));
      element.setPointerCapture(event.pointerId);
      scrub(event);
    });
    element.addEventListener("pointermove", (event) => {
      if (element.hasPointerCapture(event.pointerId)) scrub(event);
    });
  }

  draw({ tick, seat }) {
    const key = [this.element.clientWidth, this.element.clientHeight, seat].join();
    if (key !== this.key) this.#build(seat);
    this.key = key;
    this.playhead.setAttribute("transform", `translate(${this.#x(tick)})`);
    this.element.setAttribute("aria-valuenow", tick);
  }

  #x(tick) {
    return (along(this.knots, 0, tick) / this.length) * this.width;
  }

  #y(chance) {
    return MARKS_HEIGHT + 2 + (1 - chance) * (this.bottom - MARKS_HEIGHT - 4);
  }

  #build(seat) {
    const height = this.element.clientHeight;
    const modes = (height > 3 * MODES_HEIGHT && this.episode.beliefs[seat]?.modes) || [];
    this.width = this.element.clientWidth;
    this.bottom = height - (modes.length ? MODES_HEIGHT : 0);
    this.playhead = svg("line", { class: "playhead", y1: MARKS_HEIGHT, y2: height });
    const ground = { y: MARKS_HEIGHT, height: Math.max(this.bottom - MARKS_HEIGHT, 0) };
    this.element.replaceChildren(
      svg("svg", {},
        svg("rect", { class: "ground", width: this.width, ...ground }),
        ...this.#curve(),
        ...this.episode.meetings.map((meeting) => this.#meeting(meeting, ground)),
        ...this.#marks(),
        ...this.#modes(modes),
        this.playhead,
      ),
    );
  }

  #curve() {
    const { points, side } = this.episode.chance;
    if (!points.length) return [];
    const line = points.map(([tick, chance]) => `${this.#x(tick)},${this.#y(chance)}`).join(" ");
    const end = this.#x(points.at(-1)[0]);
    return [
      svg("polygon", { class: "area", points: `0,${this.bottom} ${line} ${end},${this.bottom}` }),
      svg("line", { class: "even", x2: this.width, y1: this.#y(0.5), y2: this.#y(0.5) }),
      svg("polyline", { class: "curve", points: line }),
      svg("text", { class: "name", x: 6, y: MARKS_HEIGHT + 13 }, `${side} win chance`),
    ];
  }

  #meeting({ number, tick, end }, ground) {
    const [left, right] = [this.#x(tick), this.#x(end)];
    const words = right - left > 64 ? `meeting ${number}` : `M${number}`;
    return svg("g", {},
      svg("rect", { class: "meeting", x: left, width: right - left, ...ground }),
      right - left > 24 && svg("text", { x: left + 4, y: this.bottom - 4 }, words),
    );
  }

  /** Marks that would overlap stand side by side, each with a line to its tick. */
  #marks() {
    const gap = Math.min(WIDEST_MARK, this.width / this.marked.length);
    const places = this.marked.map(({ tick }) => this.#x(tick));
    const middles = spread(places, gap, this.width);
    return this.marked.map(({ tick, kind, slot, target, words }, at) => {
      const [x, middle] = [places[at], middles[at]];
      const fill = paintOf(this.episode.seats[kind === "kill" ? target : slot]);
      const transform = `translate(${middle},7) scale(${Math.min(gap / 14, 1)})`;
      return svg("g", { class: kind },
        svg("path", { class: "stem", d: `M${middle},12 L${x},${MARKS_HEIGHT} V${this.bottom}` }),
        svg("g", { class: "mark", "data-tick": tick },
          svg("title", {}, html("span", {}, ...words()).textContent),
          svg("rect", { x: middle - gap / 2, y: -2, width: gap, height: MARKS_HEIGHT + 2 }),
          svg("path", { d: MARK_SHAPES[kind], fill, transform })),
      );
    });
  }

  #modes(modes) {
    const names = [...new Set(modes.map(([, mode]) => mode))];
    return modes.map(([tick, mode], place) => {
      const [left, right] = [this.#x(tick), this.#x(modes[place + 1]?.[0] ?? Infinity)];
      const fill = MODE_PAINTS[names.indexOf(mode) % MODE_PAINTS.length];
      return right > left && svg("g", { class: "mode" },
        svg("title", {}, mode),
        svg("rect", { x: left, y: this.bottom + 2, width: right - left, height: MODES_HEIGHT - 2, fill }),
        right - left > 6 * mode.length + 6 && svg("text", { x: left + 3, y: this.bottom + 12.5 }, mode),
      );
    });
  }
}
