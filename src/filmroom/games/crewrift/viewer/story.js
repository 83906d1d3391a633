// What happened in an episode, in words: the entries of the log, of which most are moments to step to.

import { badge, html, listed, muted } from "./dom.js";

const VERBS = {
  leave: " left", disconnect: " lost its connection", reconnect: " came back",
  timed_out: " did not come back in time", vent: " vented",
};
const NOT_MOMENTS = ["chat", "vent"];
const OTHER_CHOICES = { skip: "skip", none: "no vote", void: "void" };

export class Story {
  /** Each entry has a `tick`, a `kind`, a function for its `words`, and perhaps a `swing`. */
  constructor(episode) {
    this.episode = episode;
    const { firstTick, lastTick, meetings, seats } = episode;
    const entries = [
      ...episode.eventsOf("kill", "chat", "ejection", ...Object.keys(VERBS)).map((event) => this.#event(event)),
      ...meetings.flatMap((meeting) => this.#meeting(meeting)),
      ...seats.filter(({ absence }) => absence === "never connected").map((seat) =>
        ({ tick: lastTick, kind: "no_show", slot: seat.slot, words: () => [badge(seat), " never connected"] })),
    ];
    this.entries = entries.sort((a, b) => a.tick - b.tick);
    for (const turn of episode.chance.turns.filter(({ clear }) => clear)) {
      const entry = entries.find(({ tick, kind, slot }) =>
        tick === turn.tick && (kind === "result" || (["kill", "leave", "ejection"].includes(kind) && slot === turn.slot)));
      if (entry) entry.swing = turn;
    }
    const ticks = entries.filter(({ kind, tick }) => !NOT_MOMENTS.includes(kind) && tick > firstTick).map(({ tick }) => tick);
    this.moments = [...new Set([firstTick, ...ticks, lastTick])];
  }

  call({ caller, body }) {
    return body === null
      ? [this.#badge(caller), " pressed the button"]
      : [this.#badge(caller), " reported ", this.#badge(body), "'s body"];
  }

  line({ slot, text }) {
    return [this.#badge(slot), " ", html("q", {}, text)];
  }

  /** What a vote for a player who then left counted as, or null if it counted as it was cast. */
  recount(meeting, vote) {
    const ballot = meeting.ballots.find(({ slot }) => slot === vote.slot);
    if (!ballot) return meeting.ballots.length ? ["not counted"] : null;
    if (ballot.choice === "void") return ["void"];
    return ballot.target === vote.target ? null : ["counted for ", this.#badge(ballot.target)];
  }

  /** The ballots by choice: the players with the most votes first, and then the rest. */
  count({ ballots }) {
    const sizeOf = (test) => ballots.filter(test).length;
    const players = this.episode.seats
      .map((seat) => [badge(seat), sizeOf(({ target }) => target === seat.slot)])
      .sort((a, b) => b[1] - a[1]);
    const others = Object.entries(OTHER_CHOICES).map(([key, word]) => [word, sizeOf(({ choice }) => choice === key)]);
    return listed([...players, ...others].filter(([, size]) => size).map(([choice, size]) => [choice, `\u00a0${size}`]));
  }

  #badge(slot) {
    return badge(this.episode.seats[slot]);
  }

  #event(event) {
    const { kind, slot, tick, target, room, witnesses } = event;
    const words = () => {
      if (kind === "chat") return this.line(event);
      const who = this.#badge(slot);
      if (kind === "ejection") return [who, ` was ejected: ${this.episode.seats[slot].role}`];
      if (kind !== "kill") return [who, VERBS[kind], tick < this.episode.firstTick && " before play"];
      const seen = witnesses.length ? ["seen by ", ...listed(witnesses.map((one) => this.#badge(one)))] : ["unseen"];
      return [who, " killed ", this.#badge(target), ` in ${room ?? "a corridor"}, `, ...seen];
    };
    return { tick, kind, slot, target, words };
  }

  #meeting(meeting) {
    const { tick, tally, end, votes, finished, ejected } = meeting;
    const voted = (vote) => {
      const recount = this.recount(meeting, vote);
      const choice = vote.target === null ? [" voted to skip"] : [" voted for ", this.#badge(vote.target)];
      return [this.#badge(vote.slot), ...choice, recount && muted(" (", ...recount, ")")];
    };
    return [
      { tick, kind: "call", words: () => this.call(meeting) },
      ...votes.map((vote) => ({ tick: vote.tick, kind: "vote", words: () => voted(vote) })),
      tally !== null && { tick: tally, kind: "tally", words: () => ["Tally: ", ...this.count(meeting)] },
      finished && ejected === null && { tick: end, kind: "result", words: () => ["Nobody was ejected"] },
    ].filter(Boolean);
  }
}
