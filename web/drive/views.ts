// Drives each view. tests/e2e/test_gui.py makes the results and starts the server.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { dragOverTime, LAPTOP, launch, settle, showView } from "./browser.ts";
import { assertAccessible, assertRows, assertTime, report, rowWith, shownRows } from "./checks.ts";

let browser: Browser;
let page: Page;
const complaints: string[] = [];

before(async () => {
  browser = await launch();
  page = await browser.newPage({ viewport: LAPTOP });
  page.on("pageerror", (error) => complaints.push(`${error}`));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
});
after(() => browser.close());
afterEach(async () => {
  assert.deepEqual(complaints.splice(0), []);
  assert.equal(await page.locator("#x").count(), 0, "a name became markup");
});

async function open(state: string, address = process.env.ADDRESS) {
  await page.goto(`${address}#${state}`);
  await settle(page);
}

async function inAddress(name: string) {
  await page.waitForURL(new RegExp(`[#&]${name}=`));
  return new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name);
}

const textOf = (selector: string) => page.locator(selector).first().textContent();
const button = (name: string) => page.getByRole("button", { name, exact: true });
const rowOf = (text: string) => page.getByRole("row").filter({ hasText: text }).first();

async function press(...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key).then(() => settle(page));
}

async function assertAccessibleInBothThemes() {
  await assertAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await assertAccessible(page, ["color-contrast"]);
  await page.emulateMedia({ colorScheme: "light" });
}

test("it opens on the summary, with long names shortened", async () => {
  await open("");
  const summary = report<{ cpu_seconds: number; elapsed_seconds: number }>("summary");
  assertTime(await textOf('.figures dt:text-is("CPU Time") + dd'), summary.cpu_seconds);
  assertTime(await textOf(".hotspots tbody .number"), report("hotspots")[0]?.["CPU Time"]);
  assert.equal(await textOf(".hotspots tbody td"), "step");
  const bars = await page
    .locator(".histogram li")
    .evaluateAll((all) => all.map((bar) => bar.dataset.tip));
  const covered = bars.reduce((sum, tip) => sum + Number.parseFloat(tip?.split("\n")[1] ?? ""), 0);
  assert(Math.abs(covered - summary.elapsed_seconds) < 0.005);
  await assertAccessibleInBothThemes();
  await page.getByRole("link", { name: "shop::Stock<…>:: count" }).first().hover();
  assert.match((await textOf('[role="tooltip"]')) ?? "", /Stock<std::map<.*>::count/);
});

test("bottom-up works by the keyboard alone, groups, sorts and searches", async () => {
  await press("2");
  assertRows(await shownRows(page, "Bottom-up"), report("hotspots"), "Function");
  await press("g", "ArrowDown", "ArrowRight");
  const callers = report("callstacks");
  for (const name of ["step", "load"]) {
    const stack = callers.find(
      (row) => row.Function === "parse" && `${row["Function Stack"]}`.startsWith(name),
    );
    assertTime(
      rowWith(await shownRows(page, "Bottom-up"), "Function", name)["CPU Time"],
      stack?.["CPU Time"],
    );
  }
  await assertAccessibleInBothThemes();
  await page.getByLabel("Group by").selectOption("thread");
  await page.getByRole("button", { name: "CPU Time" }).click({ clickCount: 2 });
  assertRows(
    await shownRows(page, "Bottom-up"),
    report("hotspots", "--group-by=thread", "--sort-asc=CPU Time"),
    "Thread",
  );
  await press("/", "w", "o", "r", "k", "e");
  await rowOf("worker").locator(".twisty").click();
  assertTime(
    rowWith(await shownRows(page, "Bottom-up"), "Thread", "parse")["CPU Time"],
    report("hotspots")[0]?.["CPU Time"],
  );
});

test("dragging and choosing a lane filter every view, and the address keeps that", async () => {
  await open("view=timeline");
  await assertAccessible(page);
  await dragOverTime(page, 0.1, 0.9);
  const filter = `--time-filter=${await inAddress("time")}`;
  assertRows(await shownRows(page, "Hotspots"), report("hotspots", filter), "Function");
  await page.getByRole("button", { name: "<b id=x>worker" }).click();
  await button("Zoom to selection").click();
  assert.equal(await inAddress("zoom"), await inAddress("time"));
  await showView(page, "Bottom-up");
  await page.reload();
  const both = report("hotspots", filter, "--filter=thread=<b id=x>worker");
  assertRows(await shownRows(page, "Bottom-up"), both, "Function");
  await press("x");
  await button("Filter").click();
  await page.getByLabel("Keep or leave out").selectOption("is not");
  await page.getByRole("combobox", { name: "By", exact: true }).selectOption("function");
  await page.getByLabel("Value").fill("parse");
  await press("Enter");
  assertRows(
    await shownRows(page, "Bottom-up"),
    report("hotspots", "--filter=function!=parse"),
    "Function",
  );
});

test("top-down opens its busiest path, and caller/callee has both sides", async () => {
  await open("view=top-down");
  const tree = report("top-down");
  const inclusive = (name: string) =>
    tree.find((row) => row["Function Stack"] === name)?.["Inclusive Time"];
  for (const name of ["step", "load", "parse"])
    assertTime(
      rowWith(await shownRows(page, "Function"), "Function", name)["Total Time"],
      inclusive(name),
    );
  await assertAccessible(page);
  await showView(page, "Caller/callee");
  assertTime(
    rowWith(await shownRows(page, "Callers"), "Callers", "load")["Total Time"],
    inclusive("load"),
  );
  await page.getByLabel("Callers").getByText("step").dblclick();
  assertTime((await shownRows(page, "Callees"))[0]?.["Total Time"], inclusive("parse"));
  await assertAccessible(page);
});

test("the flame graph searches and zooms", async () => {
  await open("view=flame&search=STEP");
  const step = rowWith(report("top-down"), "Function Stack", "step");
  assertTime(await textOf('.toolbar [role="status"]'), step["Inclusive Time"]);
  const position = { x: 5, y: 19 * Number(step.Depth) + 9 };
  await page.locator(".flame").click({ position });
  await settle(page);
  assert.equal(await inAddress("function"), "step");
  await page.locator(".flame").hover({ position: { x: 880, y: position.y } });
  assert.match((await textOf('[role="tooltip"]')) ?? "", /^step/);
  await press("ArrowDown");
  assert.match((await textOf(".flame [aria-live]")) ?? "", /^parse/);
  await assertAccessible(page);
  await press("Escape");
  assert.equal(await button("Zoom out").count(), 0);
});

test("source and assembly have the time of each line, and the loops", async () => {
  await open("view=bottom-up");
  await rowOf("Stock").dblclick();
  const object = "--source-object=function=count";
  const hottest = (...options: string[]) =>
    report("hotspots", object, "--sort-desc=CPU Time", ...options)[0] ?? {};
  const timeIn = (row: Record<string, string>) => row["CPU Time"] ?? row["Self Time"];
  assertTime(
    timeIn(rowWith(await shownRows(page, "Source"), "Source", "<img id=x")),
    hottest()["CPU Time"],
  );
  const instruction = hottest("--group-by=address");
  assertTime(
    timeIn(rowWith(await shownRows(page, "Assembly"), "Address", `${instruction.Address}`)),
    instruction["CPU Time"],
  );
  assert.match(
    (await textOf(".loops button")) ?? "",
    new RegExp(`line ${hottest()["Source Line"]}`),
  );
  assert(await page.locator(".bracket.first").count());
  await assertAccessibleInBothThemes();
});

test("a comparison has the report's change, and tells it from noise", async () => {
  await open("result=result2&view=compare");
  await page.getByLabel("Baseline").selectOption("result1");
  const [change = {}] = report("hotspots", "-r", "result1", "-r", "result2");
  const rows = await shownRows(page, "Changes");
  assertTime(rows[0]?.Change, -Number(change["Difference:CPU Time"]));
  assert.equal(rows[0]?.Significant, "slower");
  assert.equal(rowWith(rows, "Function", "parse").Significant, "within noise");
  await page.locator(".flame").focus();
  await press("ArrowDown");
  assert.match((await textOf(".flame [aria-live]")) ?? "", /Change .* ± /);
  await assertAccessible(page);
});

async function tipAt(share: number, row: string) {
  const area = await page.locator(".time-area").boundingBox();
  const label = await page.locator(".labels > *").filter({ hasText: row }).first().boundingBox();
  assert(area && label);
  await page.mouse.move(area.x + share * area.width, label.y + label.height / 2);
  return (await textOf('[role="tooltip"]')) ?? "";
}

test("a threading result has findings, waits with holders, and who woke whom", async () => {
  await open("result=waited");
  const summary = report<{ findings: unknown[] }>("summary", "-r", "waited");
  assert(summary.findings.length > 0);
  assert((await page.locator(".remark:not(.shortfall)").count()) >= summary.findings.length);
  await showView(page, "Waits");
  const waits = report("waits", "-r", "waited");
  assertRows(await shownRows(page, "Waits"), waits, "Holder", "Wait Time");
  assert(
    (await page.locator(".details .stack").last().textContent())?.includes(`${waits[0]?.Holder}`),
  );
  await assertAccessibleInBothThemes();
  for (const title of ["Threads", "Concurrency", "Critical path"]) {
    await showView(page, title);
    const tips = await page
      .locator('[role="columnheader"] > *')
      .evaluateAll((all) => all.map((each) => [each.textContent, each.dataset.tip]));
    assert(tips.length > 2);
    for (const [heading, tip] of tips)
      assert(!tip?.startsWith(`${heading}.`), `${heading} has no definition`);
  }
  await showView(page, "Timeline");
  const [waiter] = report("waits", "-r", "waited", "--group-by=thread,sync-object");
  const tips = [];
  for (const share of [0.2, 0.35, 0.5, 0.65])
    tips.push(await tipAt(share, /\d+(?=\)$)/.exec(`${waiter?.Thread}`)?.[0] ?? ""));
  assert.match(tips.join(), new RegExp(`for ${waiter?.["Sync Object"]}.*Held by`));
});

test("the timeline has a program's tasks, frames and counters", async () => {
  await open("result=marks&view=timeline");
  const [counter] = report("counters", "-r", "marks");
  assert.equal(
    await textOf(".track:last-of-type"),
    `${counter?.Counter}≤ ${counter?.["Greatest Value"]}`,
  );
  assert.equal(await page.locator(".track").filter({ hasText: "Frames of render" }).count(), 1);
  const tips = [];
  for (const share of [0.1, 0.2, 0.3]) tips.push(await tipAt(share, "a thread"));
  assert.match(tips.join(), /parse: \d/);
});

test("an event can be the measure, and is then shown as a count", async () => {
  await open("result=faults&view=bottom-up&group=module");
  await page.getByLabel("Measure").selectOption("page-faults");
  const [expected] = report("hotspots", "-r", "faults", "--event=page-faults", "--group-by=module");
  assert.equal(
    (await shownRows(page, "Bottom-up"))[0]?.["page-faults"],
    `${expected?.["page-faults"]}`,
  );
  await showView(page, "Summary");
  assert.doesNotMatch((await textOf(".hotspots")) ?? "", /NaN| s\b/);
});

test("a stripped module says why, and gets its names from a folder", async () => {
  await open("result=nameless");
  await page.getByRole("link", { name: "See Modules" }).first().click();
  assertRows(
    await shownRows(page, "Modules"),
    report("modules", "-r", "nameless").slice(0, 1),
    "Module",
  );
  assert.match((await textOf(".tried")) ?? "", /is stripped/);
  await page.getByLabel("Search folder").fill("unstripped");
  await button("Resolve again").click();
  await rowOf("stripped").getByText("names, lines").waitFor();
  await assertAccessible(page);
  await showView(page, "Bottom-up");
  assert.equal((await shownRows(page, "Bottom-up"))[0]?.Function, "parse");
});

test("the project imports, and collects while it is watched, paused and stopped", async () => {
  await open("view=project");
  await page.getByLabel("An archive").fill("sent/mailed.dwell");
  await button("Import").click();
  await page.getByRole("link", { name: "mailed" }).waitFor();
  await page.getByLabel("Program and arguments").fill("./gui_work 60 | wc");
  assert(await button("Start").isDisabled());
  await page.getByLabel("Program and arguments").fill(`./gui_work 60 "it's"`);
  assert.equal(await textOf(".command code"), `dwell collect hotspots -- ./gui_work 60 'it'\\''s'`);
  await button("Start").click();
  await rowOf("running").waitFor();
  await assertAccessible(page);
  await rowOf("running").getByRole("link").click();
  await page.locator(".title").getByText("running").waitFor();
  await page.locator(".hotspots").getByText("parse").first().waitFor();
  await button("Pause").click();
  await page.locator(".controls").getByText("paused").waitFor();
  await button("Stop").click();
  await page.locator(".title").getByText("running").waitFor({ state: "detached" });
  assert(report<{ paused_seconds: number }>("summary", "-r", "r000hs").paused_seconds > 0);
});

test("an exported page has the main views, and asks nobody", async () => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  const file = pathToFileURL("page.html").href;
  await open("view=bottom-up", file);
  assertRows(await shownRows(page, "Bottom-up"), report("hotspots"), "Function");
  await rowOf("parse").locator(".twisty").click();
  assert.equal((await shownRows(page, "Bottom-up"))[1]?.Function, "step");
  for (const title of await page.locator("nav a").allTextContents()) {
    await showView(page, title);
    assert.deepEqual(await page.locator(".problem").allTextContents(), [], title);
    assert(
      await page.locator(".view").locator("tbody tr, [aria-rowindex='2'], canvas").count(),
      title,
    );
  }
  assert.deepEqual(requests, [file]);
});
