// What the tests and the benchmark share: Debian's Chromium, and a way to tell when a page is done.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";

export const LAPTOP = { width: 1366, height: 768 };

export function launch(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

/** Until no part of the page waits for an answer, in two frames running. */
export function settle(page: Page) {
  return page.evaluate(async () => {
    for (let calm = 0; calm < 2;) {
      await new Promise(requestAnimationFrame);
      const isBusy = document.querySelector('[aria-busy="true"], .working');
      calm = isBusy || !document.querySelector("main") ? 0 : calm + 1;
    }
  });
}

export async function showView(page: Page, title: string) {
  await page.getByRole("navigation").getByRole("link", { name: title, exact: true }).click();
  await settle(page);
}

/** `from` and `to` are shares of the width. */
export async function dragOverTime(page: Page, from: number, to: number) {
  const box = await page.locator(".time-area").boundingBox();
  if (!box) throw new Error("There is no time axis in sight.");
  await page.mouse.move(box.x + from * box.width, box.y + 30);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + 30, { steps: 2 });
  await page.mouse.up();
  await settle(page);
}
