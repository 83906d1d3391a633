// The list of seats, and the chosen seat's view.

import { badge, byId, clamp, counted, html, listed, muted, nameOf, percent, refill } from "./dom.js";

/** The key that chooses a seat: 0 to 9, and then A to F. */
export const keyOf = (slot) => slot.toString(16);

export class Panels {
  constructor(episode, choose) {
    this.episode = episode;
    this.seatRows = episode.seats.map((seat) => {
      const key = keyOf(seat.slot).toUpperCase();
      const label = seat.absence === "empty" ? "" : seat.policy ?? seat.name ?? "";
      const title = [label && seat.name, label && seat.policy, seat.role, `key ${key}`].filter(Boolean).join(" · ");
      const row = html("button", { title, "aria-keyshortcuts": key },
        muted(seat.slot), badge(seat), html("span", { class: "policy" }, label), muted());
      row.addEventListener("click", () => choose(seat.slot));
      return row;
    });
    byId("seats").append(...this.seatRows);
  }

  draw({ tick, seat }) {
    this.#seats(tick, seat);
    this.#view(tick, seat);
  }

  #badge(slot) {
    return badge(this.episode.seats[slot]);
  }

  #seats(tick, chosen) {
    const { episode } = this;
    let [done, owed] = [0, 0];
    for (const { slot, role, absence } of episode.seats) {
      const fate = episode.fateOf(slot, tick);
      let score = "";
      if (role === "imposter") {
        score = counted(episode.deeds("kill", slot, tick).length, "kill");
      } else if (role === "crew" && fate !== "left") {
        const tasks = episode.deeds("task_completed", slot, tick).length;
        [done, owed] = [done + tasks, owed + episode.tasksPerPlayer];
        score = `${tasks}/${episode.tasksPerPlayer}`;
      }
      const isDisconnected = fate !== "left" && episode.isDisconnected(slot, tick);
      const status = [absence, ...episode.fatesOf(slot, tick), isDisconnected && "disconnected", score];
      const [row, words] = [this.seatRows[slot], status.filter(Boolean).join(" · ")];
      refill(row.lastChild, words, () => [words]);
      row.lastChild.className = isDisconnected || absence === "never connected" ? "warning" : "muted";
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
    const absence = episode.fateOf(slot, tick) ?? (episode.meetingAt(tick) && "in a meeting") ??
      (episode.placeOf(slot, tick) ? null : "in the lobby");
    const key = [slot, mode?.value, intent?.value, suspicions?.tick, players, bodies, absence];
    refill(byId("view"), JSON.stringify(key), () => {
      const seat = episode.seats[slot];
      const seen = [
        ...players.map((other) => this.#badge(other)),
        ...bodies.map((other) => html("span", {}, this.#badge(other), "'s body")),
      ];
      const sight = absence ? [muted("Status "), absence] : [muted("Sees "), ...(seen.length ? listed(seen) : ["nobody"])];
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
}
