// Playback: the tick, the speed and the chosen seat, and the controls and links that change them.

import { byId, clamp, html, nameOf, percent, refill } from "./dom.js";
import { hasAddress, Links } from "./links.js";
import { Log } from "./log.js";
import { MeetingCard } from "./meeting.js";
import { keyOf, Panels } from "./panels.js";
import { Stage } from "./stage.js";
import { Story } from "./story.js";
import { Timeline } from "./timeline.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];
const LONGEST_FRAME_SECONDS = 0.25; // a hidden tab gets no frames, and should not leap on return
const SAME_SPOT_PIXELS = 1;
const CAPTION_TICKS = 72;
const UNCAPTIONED = ["chat", "vent", "call", "vote", "tally"];
const LEGEND = "● crew   ◆ imposter   ✕ body   ○ ghost   ▪ task   □ vent";
const VIEW_LEGEND = "   ·   lit: its sight   faded: unseen   dashed: where it last logged them";

export class Player {
  constructor(episode) {
    const seek = (tick) => this.seek(tick);
    const choose = (slot) => this.choose(slot === this.seat ? null : slot);
    Object.assign(this, { episode, seat: null, until: null, zoomed: false, playing: false, links: new Links(this) });
    this.position = episode.firstTick;
    this.stage = new Stage(byId("map"), episode);
    const story = (this.story = new Story(episode));
    // Each part can change how much room is left for those after it.
    this.parts = [
      new Panels(episode, choose), new MeetingCard(episode, story), new Log(episode, story, seek),
      new Timeline(byId("timeline"), episode, story, seek), this.stage,
    ];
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
  go({ tick, seat, until, play = this.playing, compact, zoom = this.zoomed }) {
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
    Object.assign(this, { playing: play, zoomed: zoom });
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
      previous: () => this.seek(this.story.moments.findLast((tick) => tick < this.tick) ?? this.tick),
      next: () => this.seek(this.story.moments.find((tick) => tick > this.tick) ?? this.tick),
      zoom: () => this.go({ zoom: !this.zoomed }),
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
    for (const { slot } of episode.seats) keys[keyOf(slot)] = () => choose(slot);
    for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
    addEventListener("keydown", (event) => {
      const action = keys[event.key.toLowerCase()];
      const isForControl = event.key === " " && event.target.matches?.("button, select");
      if (!action || isForControl || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action(event.shiftKey ? 10 : 1);
    });
    // Space presses the button in focus. After a click, it should still play and pause.
    addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur());
    byId("map").addEventListener("click", (event) => this.#pick(event));
    byId("map").addEventListener("pointermove", ({ offsetX, offsetY }) => {
      const names = this.stage.seatsAt(offsetX, offsetY, this.tick).map((slot) => nameOf(episode.seats[slot]));
      byId("map").title = names.length > 1 ? `${names.join(", ")}. Click again for the next.` : names.join();
      byId("map").style.cursor = names.length ? "pointer" : "";
    });
    new ResizeObserver(() => this.#draw()).observe(byId("map"));
  }

  /** Chooses the nearest player. Clicking the same spot again goes through the rest, and then none. */
  #pick({ offsetX: x, offsetY: y }) {
    const slots = this.stage.seatsAt(x, y, this.tick);
    const isAgain = this.picked && Math.hypot(x - this.picked.x, y - this.picked.y) <= SAME_SPOT_PIXELS;
    this.picked = { x, y };
    const next = isAgain || slots[0] === this.seat ? slots.indexOf(this.seat) + 1 : 0;
    if (slots.length) this.choose(slots[next] ?? null);
  }

  /** Says on the map what has just happened, since a compact viewer has no log. */
  #caption() {
    const { tick } = this;
    const recent = this.story.entries.filter((entry) =>
      entry.tick <= tick && tick - entry.tick <= CAPTION_TICKS && !UNCAPTIONED.includes(entry.kind));
    const last = recent.at(-1)?.tick;
    byId("caption").hidden = !recent.length;
    refill(byId("caption"), String(last), () =>
      recent.filter((entry) => entry.tick === last).map(({ words }) => html("p", {}, ...words())));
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
    this.#caption();
    for (const part of this.parts) part.draw({ tick, seat, zoomed });
  }
}
