// Playback: the tick, the speed and the chosen seat, and the controls and links that change them.

import { byId, clamp, html, percent } from "./dom.js";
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
    Object.assign(this, { episode, seat: null, zoomed: false, playing: false });
    this.position = episode.firstTick;
    this.stage = new Stage(byId("map"), episode);
    this.parts = [new Panels(episode, { seek, choose }), new Timeline(byId("timeline"), episode, seek), this.stage];
    // A page inside a report has no address of its own to link to.
    this.hasAddress = location.protocol !== "about:";
    byId("link").hidden = !this.hasAddress;
    byId("speed").append(...SPEEDS.map((speed) => html("option", { value: speed }, `${speed}×`)));
    byId("speed").value = 2;
    this.#listen(choose);
    this.#open(episode.start ?? {});
  }

  get tick() {
    return Math.floor(this.position);
  }

  seek(tick) {
    this.position = clamp(tick, this.episode.firstTick, this.episode.lastTick);
    this.#changed();
  }

  /** Takes a seat's point of view, or with null everyone's. A slot that nobody has is ignored. */
  choose(slot) {
    if (slot === null || this.episode.seats[slot]) this.seat = slot;
    this.#changed();
  }

  togglePlay() {
    this.playing = !this.playing;
    cancelAnimationFrame(this.frame);
    if (this.playing) {
      if (this.tick >= this.episode.lastTick) this.position = this.episode.firstTick;
      this.frame = requestAnimationFrame((now) => this.#advance(now, now));
    }
    this.#changed();
  }

  #advance(now, before) {
    const { lastTick, ticksPerSecond } = this.episode;
    const seconds = Math.min((now - before) / 1000, LONGEST_FRAME_SECONDS);
    this.position = Math.min(this.position + seconds * ticksPerSecond * byId("speed").value, lastTick);
    if (this.position >= lastTick) return this.togglePlay();
    this.#draw();
    this.frame = requestAnimationFrame((next) => this.#advance(next, now));
  }

  /** Goes where the address says, or else to `start`. */
  #open(start) {
    const asked = new URLSearchParams(location.hash.slice(1));
    const number = (name) => (/^\d+$/.test(asked.get(name)) ? Number(asked.get(name)) : null);
    const { tick, seat } = number("tick") === null ? start : { tick: number("tick") };
    this.seat = null;
    this.position = clamp(tick ?? 0, this.episode.firstTick, this.episode.lastTick);
    this.choose(number("seat") ?? seat ?? null);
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
    addEventListener("hashchange", () => this.#open({}));
    new ResizeObserver(() => this.#draw()).observe(byId("stage"));
  }

  #changed() {
    this.#draw();
    // Browsers limit how often a page may rewrite its address, and scrubbing would pass that.
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => this.#writeAddress(), 150);
  }

  #writeAddress() {
    if (!this.hasAddress) return;
    const seat = this.seat === null ? "" : `&seat=${this.seat}`;
    history.replaceState(null, "", `#tick=${this.tick}${seat}`);
  }

  async #copyLink() {
    if (!this.hasAddress) return;
    this.#writeAddress();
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
    for (const part of this.parts) part.draw({ tick, seat, zoomed });
    const chance = episode.chanceAt(tick);
    byId("chance").textContent = chance === null ? "" : `${episode.chance.side} win chance ${percent(chance)}`;
    byId("clock").textContent = `tick ${tick} of ${episode.lastTick}`;
    byId("play").textContent = this.playing ? "Pause" : "Play";
    byId("legend").textContent = seat === null ? LEGEND : LEGEND + VIEW_LEGEND;
    byId("zoom").disabled = seat === null;
    byId("zoom").setAttribute("aria-pressed", zoomed && seat !== null);
  }
}
