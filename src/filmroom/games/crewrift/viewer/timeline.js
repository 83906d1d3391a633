// The timeline: the win chance, meetings and kills, and the chosen seat's modes. Dragging scrubs.

import { clamp, nameOf, paintOf, svg } from "./dom.js";

// A meeting can outlast all the play around it, so on this axis it takes at most so many ticks.
const WIDEST_MEETING = 200;
const [MARKS_HEIGHT, MODES_HEIGHT] = [14, 16];
const MODE_PAINTS = ["#2f5d8a", "#7a5230", "#3c6e4f", "#6b4483", "#85404d", "#2d6d70", "#6c6a2c"];

/** Follows the straight lines through `knots` from their column `from` to the other one. */
function along(knots, from, value) {
  const next = knots.findIndex((knot) => knot[from] >= value);
  if (next <= 0) return knots.at(next)[1 - from];
  const [a, b] = [knots[next - 1], knots[next]];
  return a[1 - from] + ((value - a[from]) / (b[from] - a[from])) * (b[1 - from] - a[1 - from]);
}

export class Timeline {
  constructor(element, episode, seek) {
    Object.assign(this, { element, episode });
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
        ...this.episode.kills.map((kill) => this.#kill(kill)),
        ...this.#modes(modes),
        this.playhead,
      ),
    );
  }

  #curve() {
    const { points, side } = this.episode.chance;
    if (!points.length) return [];
    // A meeting's result comes at its end, so the line holds level until then.
    const corners = points.flatMap(([tick, chance], place) => {
      const [earlier, held] = points[place - 1] ?? [];
      const isMeeting = this.episode.meetings.some((m) => m.tick === earlier && m.end === tick);
      return isMeeting ? [[tick, held], [tick, chance]] : [[tick, chance]];
    });
    const line = corners.map(([tick, chance]) => `${this.#x(tick)},${this.#y(chance)}`).join(" ");
    const end = this.#x(points.at(-1)[0]);
    return [
      svg("polygon", { class: "area", points: `0,${this.bottom} ${line} ${end},${this.bottom}` }),
      svg("line", { class: "even", x2: this.width, y1: this.#y(0.5), y2: this.#y(0.5) }),
      svg("polyline", { class: "curve", points: line }),
      svg("text", { x: 6, y: MARKS_HEIGHT + 13 }, `${side} win chance`),
    ];
  }

  #meeting({ number, tick, end, ejected }, ground) {
    const [left, right] = [this.#x(tick), this.#x(end)];
    const words = right - left > 64 ? `meeting ${number}` : `M${number}`;
    const seat = this.episode.seats[ejected];
    const mark = { class: "mark", x: right - 4.5, y: 2, width: 9, height: 9, "data-tick": end };
    return svg("g", {},
      svg("rect", { class: "meeting", x: left, width: right - left, ...ground }),
      right - left > 20 && svg("text", { x: left + 4, y: this.bottom - 4 }, words),
      seat && svg("rect", { ...mark, fill: paintOf(seat) }, svg("title", {}, `${nameOf(seat)} was ejected`)),
    );
  }

  #kill({ tick, slot, target }) {
    const [killer, victim] = [this.episode.seats[slot], this.episode.seats[target]];
    return svg("g", { class: "kill", transform: `translate(${this.#x(tick)})` },
      svg("line", { y1: MARKS_HEIGHT, y2: this.bottom }),
      svg("path", { class: "mark", d: "M-6,1 H6 L0,13 Z", fill: paintOf(victim), "data-tick": tick },
        svg("title", {}, `${nameOf(killer)} killed ${nameOf(victim)}`)),
    );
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
