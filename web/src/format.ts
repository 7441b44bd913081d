import { measure } from "./measure";
import type { Cell, Kind } from "./protocol";

const formats = new Map<number, Intl.NumberFormat>();

export function fixed(value: number, decimals: number) {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const format = formats.get(decimals) ?? new Intl.NumberFormat("en", options);
  formats.set(decimals, format);
  return format.format(value).replace("-", "−");
}

export const seconds = (time: number) =>
  `${fixed(time, !time ? 0 : Math.abs(time) < 1000 ? 3 : 1)} s`;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const quantity = (value: number) =>
  Math.abs(value) < 1e7
    ? fixed(value, Number.isInteger(value) ? 0 : 2)
    : compact.format(value).replace("B", "G").replace("-", "−");
/** Of whatever the samples measure. */
export const amount = (value: number) =>
  measure.isTime ? seconds(value) : quantity(Math.round(value * 1e9));
export const percent = (value: number) => `${fixed(value, 1)}%`;
export const percentOf = (part: number, whole: number) => (whole ? (100 * part) / whole : 0);
export const signed = (text: string, value: number) => (value > 0 ? `+${text}` : text);
export const count = (number: number, noun: string) =>
  `${fixed(number, 0)} ${noun}${number === 1 ? "" : "s"}`;

/** In the unit that suits it. */
export function duration(time: number) {
  const [factor, unit] = time >= 1 ? [1, "s"] : time >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${Number((time * factor).toPrecision(3))} ${unit}`;
}

export function size(bytes: number) {
  return bytes < 2 ** 20 ? `${fixed(bytes / 2 ** 10, 1)} KB` : `${fixed(bytes / 2 ** 20, 1)} MB`;
}

/** Lines and process IDs are numbers that are names. */
export function cellText(cell: Cell | undefined, kind: Kind, isName = false) {
  if (typeof cell !== "number" || isName) return `${cell ?? ""}`;
  if (kind === "amount") return amount(cell);
  if (kind === "time") return seconds(cell);
  return kind === "percent" ? percent(cell) : quantity(cell);
}

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
export const fileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);
export const clamp = (value: number, least: number, most: number) =>
  Math.min(Math.max(value, least), most);
