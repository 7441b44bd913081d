// The truth that the page is held against: the command line's figures, and axe.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { settle } from "./browser.ts";

type Figures = Record<string, string | number>;

export function report<T = Figures[]>(type: string, ...options: string[]): T {
  const result = options.includes("-r") ? [] : ["-r", "result1"];
  const words = ["report", type, "--format=json", "--quiet", ...result, ...options];
  return JSON.parse(execFileSync(process.env.DWELL ?? "", words, { encoding: "utf8" }));
}

export function rowWith<T extends object>(rows: T[], column: keyof T, text: string): T {
  const row = rows.find((each) => `${each[column]}`.includes(text));
  assert(row, `no row has ${text} in ${JSON.stringify(rows)}`);
  return row;
}

/** The rows in sight, by heading. A name is given whole. */
export async function shownRows(page: Page, label: string) {
  await settle(page);
  return page.locator(`.grid[aria-label^="${label}"]`).evaluate((grid) => {
    const [headings = [], ...rows] = [...grid.querySelectorAll('[role="row"]')].map((row) =>
      [...row.children].map(
        (cell) => cell.querySelector<HTMLElement>(".name")?.dataset.tip ?? cell.textContent ?? "",
      ),
    );
    const titles = headings.map((text) => text.replace(/ [↑↓]$/, ""));
    return rows.map((cells) => Object.fromEntries(cells.map((text, i) => [titles[i] ?? "", text])));
  });
}

/** Seconds are shown to three decimals. */
export function assertTime(shown: string | null | undefined, expected: unknown) {
  const time = Number.parseFloat(shown?.replace("−", "-") ?? "");
  assert(Math.abs(time - Number(expected)) < 0.00051, `${shown} is shown for ${expected}`);
}

/** The first rows have the report's names and times, in its order. */
export function assertRows(
  shown: Record<string, string>[],
  expected: Figures[],
  name: string,
  time = "CPU Time",
) {
  assert(expected.length > 0);
  for (const [i, row] of expected.slice(0, 3).entries()) {
    assert.equal(shown[i]?.[name], `${row[name]}`);
    assertTime(shown[i]?.[time], row[time]);
  }
}

export async function assertAccessible(page: Page, rules?: string[]) {
  await settle(page);
  if (await page.evaluate("!window.axe")) await page.evaluate(axe.source);
  const options = { resultTypes: ["violations"], runOnly: rules };
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run(${JSON.stringify(options)})`);
  const found = violations.map(
    ({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`,
  );
  assert.deepEqual(found, []);
}
