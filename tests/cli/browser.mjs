// Headless Chromium for the tests: browser.mjs CHROMIUM. Each line of input is a JSON list, a
// command and its arguments, and each gets a line in answer.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import MarkdownIt from "markdown-it";
import { chromium } from "playwright-core";

const MERMAID = new URL("../../node_modules/mermaid/dist/mermaid.min.js", import.meta.url);
const PATIENCE = 300_000;

// Playwright turns the sandbox off unless told otherwise, and only root needs that.
const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ["--disable-gpu", "--disable-quic"],
  chromiumSandbox: process.getuid() !== 0,
  timeout: PATIENCE,
});
const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, offline: true });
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

const commands = {
  // Shows Markdown as a forge would, with HTML and bare links allowed.
  async markdown(text) {
    await page.goto("about:blank");
    await page.setContent(new MarkdownIt({ html: true, linkify: true }).render(text));
    if (!text.includes("```mermaid")) return;
    await page.addScriptTag({ path: fileURLToPath(MERMAID) });
    await page.evaluate(drawMermaid);
  },
  goto: async (url) => void (await page.goto(url)),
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
