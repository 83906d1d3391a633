// Questions about an episode at a tick, answered from its scene.

const FATES = { kill: "killed", ejection: "ejected", leave: "left" };

/** The last `[tick, value]` of an ordered series that is not after `tick`, if there is one. */
export function latest(series, tick) {
  let [low, high] = [0, series.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (series[middle][0] <= tick) low = middle + 1;
    else high = middle;
  }
  return series[low - 1];
}

function summed(steps) {
  let total = 0;
  return steps.map((step) => (total += step));
}

export class Episode {
  constructor(scene) {
    Object.assign(this, scene);
    this.stretches = this.seats.map(({ slot }) =>
      this.tracks
        .filter((track) => track.slot === slot)
        .map((track) => [track.start, { x: summed(track.dx), y: summed(track.dy) }]),
    );
    this.kills = this.eventsOf("kill");
    this.endings = this.eventsOf(...Object.keys(FATES));
    this.connections = this.eventsOf("disconnect", "reconnect");
  }

  eventsOf(...kinds) {
    return this.events.filter(({ kind }) => kinds.includes(kind));
  }

  /** The events of a kind by one seat, up to a tick. */
  deeds(kind, slot, tick) {
    return this.events.filter((e) => e.kind === kind && e.slot === slot && e.tick <= tick);
  }

  /** Where a seat is. During a meeting, that is where it last stood. */
  placeOf(slot, tick) {
    const found = latest(this.stretches[slot], tick);
    if (!found) return null;
    const [start, { x, y }] = found;
    const step = Math.min(tick - start, x.length - 1);
    return { x: x[step], y: y[step] };
  }

  /** What has befallen a seat, of "killed", "ejected" and "left". A ghost can still leave. */
  fatesOf(slot, tick) {
    return this.endings
      .filter((e) => e.tick <= tick && (e.kind === "kill" ? e.target : e.slot) === slot)
      .map(({ kind }) => FATES[kind]);
  }

  /** Why a seat is out of the game, or null while it is in. */
  fateOf(slot, tick) {
    return this.seats[slot].absence ?? this.fatesOf(slot, tick).at(-1) ?? null;
  }

  /** A player who has lost its connection stays on the map, and can be killed or ejected. */
  isDisconnected(slot, tick) {
    return this.connections.findLast((e) => e.slot === slot && e.tick <= tick)?.kind === "disconnect";
  }

  meetingAt(tick) {
    // A game, or a replay, that ends in a meeting stays on that meeting.
    return this.meetings.find((m) => m.tick <= tick && (tick < m.end || m.end >= this.lastTick));
  }

  /** The kills whose bodies lie on the map. The end of a meeting clears them. */
  bodiesAt(tick) {
    const cleared = this.meetings.findLast((m) => m.end <= tick && m.end < this.lastTick)?.end ?? -1;
    return this.kills.filter((kill) => cleared < kill.tick && kill.tick <= tick);
  }

  /** The slots of the living players, or of the bodies, that the game shows to a living seat. */
  seenBy(slot, tick, bodies = false) {
    return this.sightings
      .filter(([observer, , isBody, start, end]) =>
        observer === slot && Boolean(isBody) === bodies && start <= tick && tick < end)
      .map(([, target]) => target);
  }

  /** The last entry in one of a seat's logged series, as `{ tick, value }`. */
  belief(slot, series, tick) {
    const entry = latest(this.beliefs[slot]?.[series] ?? [], tick);
    return entry && { tick: entry[0], value: entry[1] };
  }

  chanceAt(tick) {
    return latest(this.chance.points, tick)?.[1] ?? null;
  }
}
