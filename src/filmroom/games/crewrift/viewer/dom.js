// Making elements. Children that are strings become text nodes, so chat can never become markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const PAINTS = {
  red: "#f0443c", blue: "#3f7bff", green: "#22a352", pink: "#ff8ad0", orange: "#ff9a26",
  yellow: "#f7e13b", purple: "#a468f0", cyan: "#45e0e6", lime: "#9bf04a", brown: "#a8713f",
  beige: "#e8d7b0", navy: "#35489e", teal: "#1d9c94", rose: "#f7b8bf", maroon: "#9c2c48",
  gray: "#8d939e", white: "#ffffff", black: "#23252b", "light blue": "#62c3ff",
  "pale blue": "#c1dcff", "dark brown": "#6e4826", "dark teal": "#16706b", "dark navy": "#27326b",
};

export const byId = (id) => document.getElementById(id);
export const paintOf = (seat) => PAINTS[seat?.colour] ?? PAINTS.gray;
export const nameOf = (seat) => seat?.colour ?? `seat ${seat?.slot ?? "?"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);

export const muted = (...children) => html("span", { class: "muted" }, ...children);

/** The items with commas between. An item may be an array of words. */
export const listed = (items) => items.flatMap((item, place) => (place ? [", ", item] : [item])).flat();

/** A seat's colour, as a dot and a word. The word is red for an imposter. */
export function badge(seat) {
  const dot = html("i", { style: `background: ${paintOf(seat)}` });
  return html("span", { class: seat?.role === "imposter" ? "who imposter" : "who" }, dot, nameOf(seat));
}

/** Rebuilds an element if `key` has changed, and says so. Selected text thus survives playback. */
export function refill(element, key, children) {
  if (element.dataset.key === key) return false;
  element.dataset.key = key;
  element.replaceChildren(...children().filter(Boolean));
  return true;
}
