// bench gui DWELL RESULT, or bench speedscope FILE: times a viewer in Chromium, and prints JSON.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { dragOverTime, LAPTOP, launch, settle, showView } from "./browser.ts";

const SLOW_LINK = {
  offline: false,
  latency: 200,
  downloadThroughput: 125e3,
  uploadThroughput: 125e3,
};
const SPEEDSCOPE_PATIENCE = 10000;

declare const times: { input: number; view: number; whole: number };

/** Notes when the last input came, and when the view itself and anything at all last changed. */
function watchTimes() {
  const noted = { input: 0, view: 0, whole: 0 };
  Object.assign(window, { times: noted });
  for (const type of ["pointerup", "keydown", "change", "wheel"])
    addEventListener(type, () => Object.assign(noted, { input: performance.now() }), true);
  new MutationObserver((changes) => {
    const parts = changes.map(({ target }) =>
      target instanceof Element ? target : target.parentElement,
    );
    const isOfView = parts.some(
      (part) => part?.matches(".column") || part?.closest(".grid-frame, .flame, .timeline, .page"),
    );
    if (parts.every((part) => part?.closest(".tip"))) return;
    requestAnimationFrame(() => {
      noted.whole = performance.now();
      if (isOfView) noted.view = noted.whole;
    });
  }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
}

/** The largest tab's own memory, as the browser's task manager counts it. */
async function tabBytes(browser: Browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const sizes = processInfo
    .filter(({ type }) => type === "renderer")
    .map(({ id }) =>
      Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))?.[1]),
    );
  return 1024 * Math.max(...sizes);
}

type Step = [name: string, act: () => Promise<unknown>];

/** A walk through every view. Each round has other places, so no answer comes from memory. */
function walk(page: Page, round: number): Step[] {
  const view = (title: string): Step => [title, () => showView(page, title)];
  const drag = (from: number, to: number): Step => [
    "Time filter",
    () => dragOverTime(page, from + round / 50, to - round / 50),
  ];
  const choose = (label: string, value: string): Step => [
    `${label} ${value}`,
    () => page.getByLabel(label).selectOption(value),
  ];
  const press = (name: string, key: string): Step => [name, () => page.keyboard.press(key)];
  const click = (name: string, selector: string, nth = 0): Step => [
    name,
    () => page.locator(selector).nth(nth).click(),
  ];
  const zoomFlame = (y: number): Step => [
    "Flame zoom",
    () => page.locator(".flame").click({ position: { x: 40 + 150 * round, y } }),
  ];
  const row = '[role="rowgroup"] > [role="row"]';
  return [
    view("Bottom-up"),
    drag(0.1, 0.6),
    click("Choose a row", row, 2 + round),
    press("Open a row", "ArrowRight"),
    click("Sort", '[role="columnheader"] button'),
    choose("Group by", "module"),
    click("Open a group", ".twisty"),
    choose("Group by", "thread"),
    click("Open a group", ".twisty", round),
    view("Top-down"),
    drag(0.3, 0.95),
    click("Choose a row", row, 5 + round),
    view("Flame graph"),
    zoomFlame(200),
    zoomFlame(280),
    drag(0.02, 0.2),
    view("Caller/callee"),
    click("Choose a row", row, 8 + round),
    view("Source"),
    view("Timeline"),
    click("Thread filter", ".labels button", 1 + round),
    drag(0.4, 0.7),
    click("Timeline zoom", 'text="Zoom to selection"'),
    click("Timeline zoom", '[aria-label="Zoom in"]'),
    click("Timeline zoom", '[aria-label="Zoom in"]'),
    [
      "Timeline scroll",
      () =>
        page
          .locator(".timeline")
          .hover()
          .then(() => page.mouse.wheel(0, 3000 * (round + 1))),
    ],
    click("Timeline zoom", 'text="Whole run"'),
    click("Remove a filter", ".chip button", 1),
    view("Bottom-up"),
    click("Choose a row", row, 1 + round),
    click("Function filter", 'text="Hide"'),
    click("Remove a filter", ".chip button", 1),
    view("Modules"),
    view("Summary"),
    click("Remove a filter", ".chip button"),
  ];
}

async function timeSteps(page: Page, rounds: number[]) {
  const steps = [];
  for (const [name, act] of rounds.flatMap((round) => walk(page, round))) {
    await act();
    await settle(page);
    const { input, view, whole } = await page.evaluate(() => times);
    const since = (time: number) => (time - input) / 1000;
    steps.push({ name, view: since(view > input ? view : whole), whole: since(whole) });
  }
  return steps;
}

async function openPage(browser: Browser, link?: typeof SLOW_LINK) {
  const page = await browser.newPage({ viewport: LAPTOP });
  await page.addInitScript(watchTimes);
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  if (link) await session.send("Network.emulateNetworkConditions", link);
  const traffic = { bytes: 0 };
  session.on("Network.loadingFinished", ({ encodedDataLength }) => {
    traffic.bytes += encodedDataLength;
  });
  return { page, traffic };
}

async function firstView(page: Page, address: string, since: number) {
  await page.goto(address);
  await page.waitForFunction(() => document.querySelector(".hotspots a"));
  const view = (performance.now() - since) / 1000;
  await settle(page);
  return { view, whole: (performance.now() - since) / 1000 };
}

async function timeGui(browser: Browser, dwell: string, result: string) {
  const { page, traffic } = await openPage(browser);
  const since = performance.now();
  const server = spawn(dwell, ["gui", "--no-browser", "--quiet", result]);
  try {
    const address = `${await once(server.stdout, "data")}`.trim();
    const near = { ...(await firstView(page, address, since)), bytes: traffic.bytes };
    const steps = await timeSteps(page, [0, 1]);
    const memory = await tabBytes(browser);
    const slow = await openPage(browser, SLOW_LINK);
    const far = await firstView(slow.page, address, performance.now());
    return {
      near: { ...near, steps },
      far: { ...far, steps: await timeSteps(slow.page, [3]) },
      memory,
    };
  } finally {
    server.kill();
  }
}

async function timeSpeedscope(browser: Browser, file: string) {
  const page = await browser.newPage({ viewport: LAPTOP });
  await page.goto(import.meta.resolve("speedscope/dist/release/index.html"));
  const since = performance.now();
  await page.locator('input[type="file"]').setInputFiles(file);
  try {
    await page.getByText("Left Heavy").waitFor({ timeout: SPEEDSCOPE_PATIENCE });
  } catch {
    return {};
  }
  return { first: (performance.now() - since) / 1000, memory: await tabBytes(browser) };
}

void launch().then(async (browser) => {
  const [viewer, first = "", second = ""] = process.argv.slice(2);
  const timing =
    viewer === "gui" ? timeGui(browser, first, second) : timeSpeedscope(browser, first);
  console.log(JSON.stringify(await timing.finally(() => browser.close())));
});
