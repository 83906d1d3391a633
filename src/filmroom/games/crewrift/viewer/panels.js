// The words around the map: seats, one seat's view, the meeting, and the log of events and chat.

import { badge, byId, clamp, html, nameOf, percent, refill } from "./dom.js";

const VERBS = {
  ejection: " was ejected", leave: " left", disconnect: " lost its connection",
  reconnect: " came back", vent: " vented",
};
const LATEST_LINES = 4;
const muted = (...children) => html("span", { class: "muted" }, ...children);
const listed = (badges) => badges.flatMap((one, place) => (place ? [", ", one] : [one]));

export class Panels {
  constructor(episode, { seek, choose }) {
    this.episode = episode;
    this.seatRows = episode.seats.map((seat) => {
      const label = seat.policy ?? seat.name ?? "";
      const row = html("button", { title: [seat.name, seat.policy, seat.role].filter(Boolean).join(" · ") },
        muted(seat.slot), badge(seat), html("span", { class: "policy" }, label), muted());
      row.addEventListener("click", () => choose(seat.slot));
      return row;
    });
    byId("swing").hidden = !episode.chance.turns.length;
    byId("seats").append(...this.seatRows);
    this.logRows = this.#story().map(({ tick, words, swing }) => {
      const row = html("button", {}, muted(tick), html("span", {}, ...words), swing);
      row.addEventListener("click", () => seek(tick));
      byId("log").append(row);
      return { tick, row };
    });
  }

  draw({ tick, seat }) {
    this.#seats(tick, seat);
    this.#view(tick, seat);
    this.#meeting(tick);
    this.#log(tick);
  }

  #badge(slot) {
    return badge(this.episode.seats[slot]);
  }

  #seats(tick, chosen) {
    const { episode } = this;
    let [done, owed] = [0, 0];
    for (const { slot, role } of episode.seats) {
      const fate = episode.fateOf(slot, tick);
      let status = "";
      if (role === "imposter") {
        const kills = episode.deeds("kill", slot, tick).length;
        status = `${kills} kill${kills === 1 ? "" : "s"}`;
      } else if (role === "crew" && fate !== "left") {
        const tasks = episode.deeds("task_completed", slot, tick).length;
        [done, owed] = [done + tasks, owed + episode.tasksPerPlayer];
        status = `${tasks}/${episode.tasksPerPlayer}`;
      }
      const row = this.seatRows[slot];
      row.lastChild.textContent = [fate, status].filter(Boolean).join(" · ");
      row.classList.toggle("out", fate !== null);
      row.setAttribute("aria-pressed", slot === chosen);
    }
    byId("tasks").textContent = owed ? `${done} of ${owed} tasks done` : "";
  }

  #view(tick, slot) {
    const { episode } = this;
    if (slot === null) {
      const traced = Object.keys(episode.beliefs).map((key) => this.#badge(key));
      return refill(byId("view"), "all", () => [
        html("p", { class: "muted" }, "Choose a seat for its point of view."),
        traced.length && html("p", {}, muted("With a trace: "), ...listed(traced)),
      ]);
    }
    const [mode, intent, suspicions] = ["modes", "intents", "suspicions"].map((series) =>
      episode.belief(slot, series, tick));
    const [players, bodies] = [episode.seenBy(slot, tick), episode.seenBy(slot, tick, true)];
    const absence = episode.fateOf(slot, tick) ?? (episode.meetingAt(tick) && "in a meeting");
    const key = [slot, mode?.value, intent?.value, suspicions?.tick, players, bodies, absence];
    refill(byId("view"), JSON.stringify(key), () => {
      const seat = episode.seats[slot];
      const seen = [
        ...players.map((other) => this.#badge(other)),
        ...bodies.map((other) => html("span", {}, this.#badge(other), "'s body")),
      ];
      const sight = absence ? [muted("Now "), absence] : [muted("Sees "), ...(seen.length ? listed(seen) : ["nobody"])];
      return [
        html("h2", {}, `${nameOf(seat)}'s view`, html("span", { class: seat.role ?? "" }, seat.role)),
        html("p", { id: "sees" }, ...sight),
        mode && html("p", { id: "mode" }, muted("Mode "), mode.value, intent?.value && muted(" · intent "), intent?.value),
        ...this.#suspicions(slot, suspicions),
      ];
    });
  }

  #suspicions(slot, logged) {
    if (!logged) {
      const words = this.episode.beliefs[slot]
        ? "It has logged no suspicions so far."
        : "No trace of this seat is available to you, so its beliefs are unknown.";
      return [html("p", { class: "muted" }, words)];
    }
    const rows = logged.value.map(([suspect, chance]) => {
      const role = this.episode.seats[suspect].role ?? "";
      const bar = html("span", { class: `bar ${role}`, style: `width: ${percent(clamp(chance, 0.01, 1))}` });
      return html("div", { class: "suspicion" },
        this.#badge(suspect), bar, html("span", {}, chance.toFixed(2)), html("span", { class: role }, role));
    });
    return [html("p", { class: "muted" }, `Suspicions at tick ${logged.tick}, beside the truth`), ...rows];
  }

  #call({ caller, body }) {
    return body === null
      ? [this.#badge(caller), " pressed the button"]
      : [this.#badge(caller), " reported ", this.#badge(body), "'s body"];
  }

  #meeting(tick) {
    const { episode } = this;
    const meeting = episode.meetingAt(tick);
    byId("meeting").hidden = !meeting;
    if (!meeting) return;
    const cast = meeting.votes.filter((vote) => vote.tick <= tick);
    const isTallied = meeting.tally !== null && meeting.tally <= tick;
    const said = episode.eventsOf("chat").filter((line) => meeting.tick <= line.tick && line.tick <= tick);
    refill(byId("meeting"), [meeting.number, cast.length, said.length, isTallied].join(), () => {
      const ballots = episode.seats
        .filter(({ slot, role }) => role && !episode.fateOf(slot, meeting.tick))
        .map(({ slot }) => {
          const target = cast.findLast((vote) => vote.slot === slot)?.target;
          const choice = target === undefined ? muted(isTallied ? "did not vote" : "…")
            : target === null ? "skip" : this.#badge(target);
          const cells = [this.#badge(slot), muted("→"), choice].map((cell) => html("td", {}, cell));
          return html("tr", {}, ...cells);
        });
      const ejected = episode.seats[meeting.ejected];
      const result = ejected ? [badge(ejected), ` is ejected: ${ejected.role}`] : ["Nobody is ejected"];
      return [
        html("h2", {}, `Meeting ${meeting.number}`),
        html("p", {}, ...this.#call(meeting)),
        html("table", {}, ...ballots),
        isTallied && html("p", {}, html("strong", {}, ...result)),
        ...said.slice(-LATEST_LINES).map((line) => html("p", {}, this.#badge(line.slot), ...this.#predicate(line))),
      ];
    });
  }

  /** The log's entries in order. Kills and meetings carry their swing in the win chance. */
  #story() {
    const { episode } = this;
    const turns = [...episode.chance.turns];
    const swingAt = (tick) => {
      const place = turns.findIndex((turn) => turn.tick === tick);
      if (place < 0) return null;
      const [{ what, before, after, clear }] = turns.splice(place, 1);
      if (!clear) return null;
      const points = Math.round(100 * (after - before));
      const title = `${what}: ${episode.chance.side} ${percent(before)} to ${percent(after)}`;
      const attributes = { class: points < 0 ? "imposter" : "crew", title };
      return html("span", attributes, points < 0 ? `−${-points}` : `+${points}`);
    };
    const events = episode.eventsOf("kill", "chat", ...Object.keys(VERBS)).map((event) => ({
      tick: event.tick,
      words: [this.#badge(event.slot), ...this.#predicate(event)],
      swing: ["kill", "leave", "ejection"].includes(event.kind) && swingAt(event.tick),
    }));
    const calls = episode.meetings.map((m) => ({ tick: m.tick, words: this.#call(m) }));
    return [...events, ...calls].sort((a, b) => a.tick - b.tick);
  }

  #predicate({ kind, target, room, text }) {
    if (kind === "chat") return [" ", html("q", {}, text)];
    if (kind === "kill") return [" killed ", this.#badge(target), ` in ${room ?? "a corridor"}`];
    return [VERBS[kind]];
  }

  #log(tick) {
    const past = this.logRows.filter((entry) => entry.tick <= tick).length;
    const key = [past, byId("log").clientHeight].join();
    if (key === this.logKey) return;
    this.logKey = key;
    this.logRows.forEach(({ row }, place) => row.classList.toggle("later", place >= past));
    const row = this.logRows[past - 1]?.row;
    byId("log").scrollTop = row ? row.offsetTop + row.offsetHeight - 0.75 * byId("log").clientHeight : 0;
  }
}
