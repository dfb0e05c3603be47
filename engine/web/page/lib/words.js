export const SIDES = ["left", "right"];
export const otherSide = (side) => (side === "left" ? "right" : "left");
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const count = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

/** Fine enough that two different times never read the same. */
export function milliseconds(us, marginUs = Infinity) {
  return `${marginUs < 2000 ? (us / 1000).toFixed(3) : Math.round(us / 1000)} ms`;
}
