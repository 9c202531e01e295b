export const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Return the display name of `type`. The label set B, I, O has a single type, which is empty. */
export const formatType = (type) => type || "Entity";
