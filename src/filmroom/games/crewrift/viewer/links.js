// How the viewer is told where to go, and says where it is: its address, and the page that frames it.
// Both give a request, `{ tick, seat, until, play }`, in which a field may be missing.

// Browsers limit how often a page may rewrite its address, and playing or scrubbing would pass that.
const ADDRESS_MILLISECONDS = 350;
const POSITION_MILLISECONDS = 50;
const isFramed = parent !== window;
const isWhole = (value) => Number.isInteger(value) && value >= 0;

/** A page inside a report has no address of its own. */
export const hasAddress = location.protocol !== "about:";

/** The request in an address's fragment, with `compact` and `zoom`. What it leaves out comes from `start`. */
export function requestIn(address, start = {}) {
  const asked = new URLSearchParams(new URL(address).hash.slice(1));
  const number = (name) => (/^\d+$/.test(asked.get(name)) ? Number(asked.get(name)) : undefined);
  const flag = (name) => (asked.has(name) ? asked.get(name) === "1" : Boolean(start[name]));
  // An address with a tick names a whole moment, so the page's own seat does not apply to it.
  const { tick, seat, until } = number("tick") === undefined ? start : { tick: number("tick") };
  return {
    tick: tick ?? 0,
    seat: number("seat") ?? seat ?? null,
    until: number("until") ?? until ?? null,
    play: flag("play"),
    compact: flag("compact"),
    zoom: asked.has("zoom") ? flag("zoom") : undefined,
  };
}

/** Calls `go` with each request that comes from a new fragment or from the parent page. */
export function onRequest(go) {
  addEventListener("hashchange", ({ newURL }) => go(requestIn(newURL)));
  addEventListener("message", ({ source, data }) => {
    if (!isFramed || source !== parent || data?.type !== "filmroom:seek") return;
    const wholeOrNull = (value) => (value === null || isWhole(value) ? value : undefined);
    go({
      tick: wholeOrNull(data.tick) ?? undefined,
      seat: wholeOrNull(data.seat),
      until: wholeOrNull(data.until),
      play: data.play === undefined ? undefined : Boolean(data.play),
    });
  });
}

/** Keeps the address and the parent page up to date with a player. */
export class Links {
  #postedAt = -Infinity;

  constructor(player) {
    this.player = player;
  }

  update() {
    this.addressTimer ??= setTimeout(() => this.writeAddress(), ADDRESS_MILLISECONDS);
    const { tick, seat, playing } = this.player;
    const last = this.posted ?? {};
    const isDue = !playing || performance.now() - this.#postedAt >= POSITION_MILLISECONDS;
    if (seat === last.seat && playing === last.playing && (tick === last.tick || !isDue)) return;
    [this.posted, this.#postedAt] = [{ tick, seat, playing }, performance.now()];
    this.#post({ type: "filmroom:position", ...this.posted });
  }

  ended() {
    this.#post({ type: "filmroom:ended" });
  }

  /** Leaves out `play`, so that an address opens on its moment. Keeps what is not the player's. */
  writeAddress() {
    clearTimeout(this.addressTimer);
    this.addressTimer = null;
    if (!hasAddress) return;
    const { tick, seat, until } = this.player;
    const own = { tick, seat, until, play: null };
    const others = [...new URLSearchParams(location.hash.slice(1))].filter(([name]) => !(name in own));
    const fields = [...Object.entries(own).filter(([, value]) => value !== null), ...others];
    history.replaceState(null, "", `#${new URLSearchParams(fields)}`);
  }

  #post(message) {
    // A parent that is a file has no origin to name, and a message holds nothing private.
    if (isFramed) parent.postMessage(message, "*");
  }
}
