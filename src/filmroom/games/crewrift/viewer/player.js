// Playback: the tick, the speed and the chosen seat, and the controls and links that change them.

import { byId, clamp, html, percent } from "./dom.js";
import { hasAddress, Links } from "./links.js";
import { Panels } from "./panels.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];
const LONGEST_FRAME_SECONDS = 0.25; // a hidden tab gets no frames, and should not leap on return
const LEGEND = "● crew   ◆ imposter   ✕ body   ○ ghost   ▪ task   □ vent";
const VIEW_LEGEND = "   ·   lit: its sight   faded: unseen   dashed: where it last logged them";

export class Player {
  constructor(episode) {
    const seek = (tick) => this.seek(tick);
    const choose = (slot) => this.choose(slot === this.seat ? null : slot);
    Object.assign(this, { episode, seat: null, until: null, zoomed: false, playing: false, links: new Links(this) });
    this.position = episode.firstTick;
    this.stage = new Stage(byId("map"), episode);
    this.parts = [new Panels(episode, { seek, choose }), new Timeline(byId("timeline"), episode, seek), this.stage];
    byId("link").hidden = !hasAddress;
    byId("speed").append(...SPEEDS.map((speed) => html("option", { value: speed }, `${speed}×`)));
    byId("speed").value = 2;
    byId("last").textContent = ` of ${episode.lastTick}`;
    this.#listen(choose);
  }

  get tick() {
    return Math.floor(this.position);
  }

  /** Follows a request. What it leaves out stays as it is, and so does a seat that nobody has. */
  go({ tick, seat, until, play = this.playing, compact }) {
    const { firstTick, lastTick, seats } = this.episode;
    if (compact !== undefined) document.body.classList.toggle("compact", compact);
    if (seat === null || seats[seat]) this.seat = seat;
    if (tick !== undefined) this.position = clamp(tick, firstTick, lastTick);
    if (until !== undefined) this.until = until === null ? null : clamp(until, this.tick, lastTick);
    else if (this.until < this.tick) this.until = null;
    if (play !== this.playing) {
      cancelAnimationFrame(this.frame);
      if (play) this.frame = requestAnimationFrame((now) => this.#advance(now, now));
    }
    this.playing = play;
    this.#changed();
  }

  seek(tick) {
    this.go({ tick });
  }

  /** Takes a seat's point of view, or with null everyone's. */
  choose(seat) {
    this.go({ seat });
  }

  togglePlay() {
    const isOver = !this.playing && this.tick >= this.episode.lastTick;
    this.go({ play: !this.playing, tick: isOver ? 0 : undefined });
  }

  #advance(now, before) {
    const { lastTick, ticksPerSecond } = this.episode;
    const seconds = Math.min((now - before) / 1000, LONGEST_FRAME_SECONDS);
    const end = this.until ?? lastTick;
    this.position += seconds * ticksPerSecond * byId("speed").value;
    if (this.position >= end) {
      this.go({ tick: end, until: null, play: false });
      this.links.ended();
    } else {
      this.frame = requestAnimationFrame((next) => this.#advance(next, now));
      this.#changed();
    }
  }

  #listen(choose) {
    const { episode } = this;
    const second = episode.ticksPerSecond;
    const changeSpeed = (step) => {
      byId("speed").selectedIndex = clamp(byId("speed").selectedIndex + step, 0, SPEEDS.length - 1);
    };
    const buttons = {
      play: () => this.togglePlay(),
      previous: () => this.seek(episode.moments.findLast((tick) => tick < this.tick) ?? this.tick),
      next: () => this.seek(episode.moments.find((tick) => tick > this.tick) ?? this.tick),
      zoom: () => {
        this.zoomed = !this.zoomed;
        this.#draw();
      },
      link: () => this.#copyLink(),
    };
    const keys = {
      " ": buttons.play, p: buttons.previous, n: buttons.next, z: buttons.zoom, l: buttons.link,
      arrowleft: (stride) => this.seek(this.tick - stride * second),
      arrowright: (stride) => this.seek(this.tick + stride * second),
      ",": () => this.seek(this.tick - 1),
      ".": () => this.seek(this.tick + 1),
      home: () => this.seek(episode.firstTick),
      end: () => this.seek(episode.lastTick),
      "-": () => changeSpeed(-1),
      "+": () => changeSpeed(1),
      "=": () => changeSpeed(1),
      escape: () => this.choose(null),
    };
    for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
    addEventListener("keydown", (event) => {
      const action = /^\d$/.test(event.key) ? () => choose(Number(event.key)) : keys[event.key.toLowerCase()];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action(event.shiftKey ? 10 : 1);
    });
    byId("map").addEventListener("click", ({ offsetX, offsetY }) => {
      const slot = this.stage.seatAt(offsetX, offsetY, this.tick);
      if (slot !== null) choose(slot);
    });
    new ResizeObserver(() => this.#draw()).observe(byId("map"));
  }

  #changed() {
    this.#draw();
    this.links.update();
  }

  async #copyLink() {
    if (!hasAddress) return;
    this.links.writeAddress();
    try {
      await navigator.clipboard.writeText(location.href);
      byId("link").textContent = "Copied";
    } catch {
      byId("link").textContent = "Copy it from the address bar";
    }
    setTimeout(() => (byId("link").textContent = "Copy link"), 2000);
  }

  #draw() {
    const { episode, tick, seat, zoomed } = this;
    const chance = episode.chanceAt(tick);
    byId("chance").textContent = chance === null ? "" : `${episode.chance.side} win chance ${percent(chance)}`;
    byId("tick").textContent = `tick ${tick}`;
    byId("play").textContent = this.playing ? "Pause" : "Play";
    byId("legend").textContent = seat === null ? LEGEND : LEGEND + VIEW_LEGEND;
    byId("zoom").disabled = seat === null;
    byId("zoom").setAttribute("aria-pressed", zoomed && seat !== null);
    // Last, since the words above can change how much room is left.
    for (const part of this.parts) part.draw({ tick, seat, zoomed });
  }
}
