// The map with everyone on it. It always shows the truth; a chosen seat adds its sight and beliefs.

import { clamp, nameOf, paintOf } from "./dom.js";
import { Floor } from "./floor.js";

const MARGIN = 30;
const ZOOMED_HEIGHT = 290;
const TRAIL_TICKS = 60;
const NAME_PIXELS_A_LETTER = 6.4;
const FLASH_TICKS = 36;
const LONGEST_STEP = 12; // a longer one is a vent or the walk home, and leaves no trail
const UNSEEN = 0.38;
const REACH_PIXELS = 14;
const SMALLEST_NAMED_SCALE = 0.42; // below it, the rooms' names would run into each other
const INK = { back: "#0e121a", text: "#e6eaf2", muted: "#a3aec2", task: "#d9b84a", danger: "#ff8a7e", warning: "#ffd479" };

export class Stage {
  constructor(canvas, episode) {
    Object.assign(this, { canvas, episode, floor: new Floor(episode.map) });
    this.pen = canvas.getContext("2d");
  }

  draw({ tick, seat, zoomed }) {
    const { episode, pen } = this;
    const viewer = seat === null ? null : episode.placeOf(seat, tick);
    this.#aim(zoomed ? viewer : null);
    if (!(this.scale > 0)) return;
    this.#picture(this.floor.picture, 0, 0);
    const looking = viewer && !episode.meetingAt(tick) && tick < episode.lastTick;
    const isGhost = looking && episode.fateOf(seat, tick) !== null;
    if (looking) {
      const sight = this.floor.sightFrom(viewer, isGhost);
      this.#picture(sight.picture, sight.x, sight.y);
    }
    this.#furniture();
    this.#flashes(tick);

    // The game's record of who saw whom covers only the living.
    const shown = (slot, isBody) =>
      !looking || isGhost || slot === seat || episode.seenBy(seat, tick, isBody).includes(slot);
    for (const kill of episode.bodiesAt(tick)) {
      pen.globalAlpha = shown(kill.target, true) ? 1 : UNSEEN;
      this.#body(kill);
    }
    for (const player of episode.seats) this.#player(player, tick, shown(player.slot, false));
    pen.globalAlpha = 1;
    this.#names(tick, seat, shown);
    if (looking) this.#believedPlaces(seat, tick);
  }

  /** The slots of the players under a point of the canvas: the nearest first. */
  seatsAt(left, top, tick) {
    const { episode } = this;
    return episode.seats
      .map(({ slot }) => ({ slot, place: episode.placeOf(slot, tick), fate: episode.fateOf(slot, tick) }))
      .filter(({ place, fate }) => place && fate !== "left")
      .map(({ slot, place, fate }) => {
        const [x, y] = this.#onScreen(place);
        return { slot, isGhost: fate !== null, distance: Math.hypot(x - left, y - top) };
      })
      .filter(({ distance }) => distance <= REACH_PIXELS)
      .sort((a, b) => a.distance - b.distance || a.isGhost - b.isGhost)
      .map(({ slot }) => slot);
  }

  #aim(centre) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const { left, top, right, bottom } = this.floor.bounds;
    const whole = Math.min(width / (right - left + 2 * MARGIN), height / (bottom - top + 3 * MARGIN));
    this.scale = centre ? Math.max(height / ZOOMED_HEIGHT, whole) : whole;
    const middle = centre ?? { x: (left + right) / 2, y: (top + bottom) / 2 };
    this.origin = [width / 2 - middle.x * this.scale, height / 2 - middle.y * this.scale];
    this.width = width;
    this.radius = clamp(7 * this.scale, 4, 10);
    // Setting the size also clears the canvas.
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, { textAlign: "center", lineJoin: "round", lineCap: "round" });
  }

  #onScreen({ x, y }) {
    return [this.origin[0] + x * this.scale, this.origin[1] + y * this.scale];
  }

  #picture(image, x, y) {
    const size = [image.width * this.scale, image.height * this.scale];
    this.pen.drawImage(image, ...this.#onScreen({ x, y }), ...size);
  }

  /** Draws the path that `trace` makes around a place on the map. */
  #shape(place, { fill, stroke, width = 1.5, dash = [] }, trace) {
    const { pen } = this;
    pen.beginPath();
    trace(...this.#onScreen(place));
    if (fill) Object.assign(pen, { fillStyle: fill }).fill();
    pen.setLineDash(dash);
    if (stroke) Object.assign(pen, { strokeStyle: stroke, lineWidth: width }).stroke();
    pen.setLineDash([]);
  }

  #circle(place, radius, style) {
    this.#shape(place, style, (x, y) => this.pen.arc(x, y, radius, 0, 2 * Math.PI));
  }

  #square([x, y], half, style) {
    this.#shape({ x, y }, style, (left, top) => this.pen.rect(left - half, top - half, 2 * half, 2 * half));
  }

  #text(words, x, y, colour, weight = 400) {
    const font = `${weight} 11px system-ui, sans-serif`;
    Object.assign(this.pen, { font, fillStyle: colour, strokeStyle: INK.back, lineWidth: 3 });
    // Something at the edge keeps its name on the canvas.
    const half = (NAME_PIXELS_A_LETTER * words.length) / 2;
    const middle = x > 0 && x < this.width ? clamp(x, half, this.width - half) : x;
    this.pen.strokeText(words, middle, y);
    this.pen.fillText(words, middle, y);
  }

  #furniture() {
    const { tasks, vents, button } = this.episode.map;
    for (const task of tasks) this.#square(task, 0.36 * this.radius, { fill: `${INK.task}b0` });
    for (const vent of vents) this.#square(vent, 0.6 * this.radius, { stroke: INK.muted });
    this.#circle({ x: button[0], y: button[1] }, 0.7 * this.radius, { stroke: INK.muted });
    for (const room of this.scale < SMALLEST_NAMED_SCALE ? [] : this.floor.names) {
      const [x, y] = this.#onScreen(room);
      this.#text(room.name, x, y - 5, INK.muted);
    }
  }

  /** Marks what has just happened: a ring for a kill or a task, and a line for a vent. */
  #flashes(tick) {
    for (const event of this.episode.eventsOf("kill", "vent", "task_completed")) {
      const age = (tick - event.tick) / FLASH_TICKS;
      if (age < 0 || age > 1) continue;
      const target = { x: event.targetX, y: event.targetY };
      this.pen.globalAlpha = 1 - age;
      if (event.kind === "vent") {
        this.#shape(event, { stroke: INK.danger, dash: [5, 5] }, (x, y) => {
          this.pen.moveTo(x, y);
          this.pen.lineTo(...this.#onScreen(target));
        });
      } else if (event.kind === "kill") {
        this.#circle(target, this.radius * (2.4 + 2 * age), { stroke: INK.danger, width: 2.5 });
      } else {
        this.#circle(event, this.radius * (1.4 + age), { stroke: INK.task });
      }
    }
    this.pen.globalAlpha = 1;
  }

  #body(kill) {
    const { pen, radius } = this;
    const cross = (x, y) => {
      for (const lean of [-radius, radius]) {
        pen.moveTo(x - 0.8 * radius, y - 0.8 * lean);
        pen.lineTo(x + 0.8 * radius, y + 0.8 * lean);
      }
    };
    const place = { x: kill.targetX, y: kill.targetY };
    this.#shape(place, { stroke: "#fff", width: 6 }, cross);
    this.#shape(place, { stroke: paintOf(this.episode.seats[kill.target]), width: 3.5 }, cross);
  }

  #player(player, tick, isShown) {
    const { episode, pen, radius } = this;
    const [place, fate] = [episode.placeOf(player.slot, tick), episode.fateOf(player.slot, tick)];
    if (!place || fate === "left") return;
    const paint = paintOf(player);
    if (fate) {
      pen.globalAlpha = 0.5;
      this.#circle(place, 0.7 * radius, { stroke: paint });
      return;
    }
    pen.globalAlpha = isShown ? 0.5 : 0.2;
    this.#trail(player.slot, tick, place, paint);
    pen.globalAlpha = isShown ? 1 : UNSEEN;
    const [style, isImposter] = [{ fill: paint, stroke: "#fff" }, player.role === "imposter"];
    if (isImposter) {
      this.#shape(place, style, (x, y) => {
        for (const [dx, dy] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) {
          pen.lineTo(x + 1.35 * radius * dx, y + 1.35 * radius * dy);
        }
        pen.closePath();
      });
    } else {
      this.#circle(place, radius, style);
    }
    if (episode.isDisconnected(player.slot, tick)) this.#circle(place, 1.8 * radius, { stroke: INK.warning, width: 2 });
  }

  /** Names the living. In a crowd, the chosen seat and the disconnected come first. */
  #names(tick, seat, shown) {
    const { episode } = this;
    const rankOf = ({ slot }) => (slot === seat ? 0 : episode.isDisconnected(slot, tick) ? 1 : 2);
    this.labels = [];
    for (const player of episode.seats.toSorted((a, b) => rankOf(a) - rankOf(b))) {
      const place = episode.placeOf(player.slot, tick);
      if (!place || episode.fateOf(player.slot, tick)) continue;
      if (episode.isDisconnected(player.slot, tick)) {
        this.#label(`${nameOf(player)} (disconnected)`, place, INK.warning);
      } else {
        const colour = player.role === "imposter" ? INK.danger : INK.text;
        this.#label(nameOf(player), place, shown(player.slot, false) ? colour : INK.muted);
      }
    }
  }

  /** Writes a name above a player, or else below. In a crowd it is left out. */
  #label(name, place, colour) {
    const [x, middle] = this.#onScreen(place);
    const half = (NAME_PIXELS_A_LETTER * name.length) / 2;
    const y = [middle - this.radius - 6, middle + this.radius + 14].find((row) =>
      this.labels.every(([left, top, reach]) => Math.abs(left - x) > half + reach + 4 || Math.abs(top - row) > 11));
    if (y === undefined) return;
    this.labels.push([x, y, half]);
    this.#text(name, x, y, colour, 600);
  }

  #trail(slot, tick, place, paint) {
    this.#shape(place, { stroke: paint, width: 2 }, (x, y) => {
      this.pen.moveTo(x, y);
      for (let back = 1, later = place; back <= TRAIL_TICKS; back++) {
        const earlier = this.episode.placeOf(slot, tick - back);
        if (!earlier || Math.hypot(earlier.x - later.x, earlier.y - later.y) > LONGEST_STEP) break;
        this.pen.lineTo(...this.#onScreen((later = earlier)));
      }
    });
  }

  #believedPlaces(seat, tick) {
    for (const [slot, x, y] of this.episode.belief(seat, "places", tick)?.value ?? []) {
      const style = { stroke: paintOf(this.episode.seats[slot]), dash: [3, 4] };
      this.#circle({ x, y }, this.radius + 4, style);
    }
  }
}
