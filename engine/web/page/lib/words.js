export const SIDES = ["left", "right"];
