export const SIDES = ["left", "right"];
export const count = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;
