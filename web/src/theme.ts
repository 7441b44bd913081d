import { Store } from "./store";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** A browser may refuse a page its storage; the choice then lasts as long as the page. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

let chosen = withStorage((storage) => storage.getItem("theme"));
export const theme = new Store("");

function apply() {
  const name = chosen ?? (systemIsDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

export function switchTheme() {
  const name = theme.value === "dark" ? "light" : "dark";
  chosen = name;
  withStorage((storage) => storage.setItem("theme", name));
  apply();
}

systemIsDark.addEventListener("change", apply);
apply();

const values = new Map<string, string>();

/** A custom property of the style sheet, for a canvas. */
export function styled(name: string) {
  const key = `${theme.value} ${name}`;
  if (!values.has(key))
    values.set(key, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
  return values.get(key) ?? "";
}
