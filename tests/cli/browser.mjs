// A headless browser for the tests: browser.mjs chromium|firefox PATH. Each line of input is a JSON
// list, a command and its arguments, and each gets a line in answer.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import MarkdownIt from "markdown-it";
import { chromium, firefox } from "playwright-core";

const MERMAID = new URL("../../node_modules/mermaid/dist/mermaid.min.js", import.meta.url);
const PATIENCE = 120_000;

const [engine, executablePath] = process.argv.slice(2);
const launchers = {
  // Playwright turns the sandbox off unless told otherwise, and only root needs that.
  chromium: (options) =>
    chromium.launch({
      ...options,
      args: ["--disable-gpu", "--disable-quic"],
      chromiumSandbox: process.getuid() !== 0,
    }),
  // This channel drives a stock Firefox, through WebDriver BiDi.
  firefox: (options) => firefox.launch({ ...options, channel: "moz-firefox" }),
};
const browser = await launchers[engine]({ executablePath, timeout: PATIENCE });
const page = await browser.newPage({ offline: engine === "chromium" });
page.setDefaultTimeout(PATIENCE);

// A report must run without errors, and ask for nothing but itself.
const faults = [];
page.on("pageerror", (error) => faults.push(error.stack));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));

async function drawMermaid() {
  const { mermaid } = globalThis;
  for (const code of document.querySelectorAll("code.language-mermaid")) {
    await mermaid.parse(code.textContent);
    code.parentElement.outerHTML = (await mermaid.render("chart", code.textContent)).svg;
  }
}

function travel(steps) {
  history.go(steps);
  return new Promise((done) => addEventListener("popstate", () => done(), { once: true }));
}

const commands = {
  // Shows Markdown as a forge would, with HTML and bare links allowed.
  async markdown(text) {
    await page.goto("about:blank");
    await page.setContent(new MarkdownIt({ html: true, linkify: true }).render(text));
    if (!text.includes("```mermaid")) return;
    await page.addScriptTag({ path: fileURLToPath(MERMAID) });
    await page.evaluate(drawMermaid);
  },
  async goto(url) {
    await page.goto("about:blank");
    await page.goto(url);
  },
  type: (text) => page.keyboard.type(text),
  back: () => page.evaluate(travel, -1),
  forward: () => page.evaluate(travel, 1),
  key: (key) => page.keyboard.press(key),
  mouse: (action, ...values) => page.mouse[action](...values),
  box: (selector) => page.locator(selector).boundingBox(),
  count: (selector) => page.locator(selector).count(),
  texts: (selector) => page.locator(selector).allTextContents(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  let value = null;
  try {
    value = await (commands[name] ? commands[name](...values) : page[name](...values));
  } catch (error) {
    faults.push(error.stack);
  }
  console.log(JSON.stringify({ value: value ?? null, faults: faults.splice(0) }));
}
await browser.close();
