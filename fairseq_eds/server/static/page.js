const $ = (id) => document.getElementById(id);
const HINT = "Point at a node, or tab to one and use the arrow keys, to see its words and confidence.";

let models = [];
let formats = {};
let latest = 0;

async function call(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  const data = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(data.detail ?? `The server said ${response.status}.`);
  return data;
}

function showError(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
  $("result").hidden = Boolean(message);
  $("status").textContent = "";
}

async function parse() {
  const request = ++latest;
  const model = models.find(({ name }) => name === $("form").elements.model?.value);
  if (!model) return;
  $("sentence").value ||= $("sentence").placeholder;
  $("status").textContent = "Parsing…";
  try {
    const body = { sentences: [$("sentence").value], model: model.name, formats: model.formats };
    const [result] = (await call("api/parse", body)).results;
    if (request !== latest) return;
    if (result.error) throw new Error(`Not parsed: ${result.error}.`);
    showError("");
    showResult(result.formats);
  } catch (error) {
    if (request === latest) showError(error.message);
  }
}

function showResult(found) {
  formats = found;
  const chosen = $("format").value;
  $("format").replaceChildren(...Object.keys(found).map((name) => new Option(name)));
  if (chosen in found) $("format").value = chosen;
  showText();
  $("picture").replaceChildren(new DOMParser().parseFromString(found.svg, "image/svg+xml").documentElement);
  // The picture is one stop for the tab key, however many nodes it has.
  nodes().forEach((node, index) => {
    node.setAttribute("role", "img");
    node.tabIndex = index ? -1 : 0;
  });
  light(null);
}

function showText() {
  $("text").value = formats[$("format").value];
  $("copied").textContent = "";
}

const nodes = () => [...$("picture").querySelectorAll(".node")];
const spans = (part) => part.dataset.spans.split(" ").map((span) => span.split(":").map(Number));

function light(node) {
  for (const part of $("picture").querySelectorAll(".lit")) part.classList.remove("lit");
  $("details").textContent = node?.querySelector("title").textContent ?? HINT;
  if (!node) return;
  node.classList.add("lit");
  for (const word of $("picture").querySelectorAll(".word")) {
    const [[from, to]] = spans(word);
    word.classList.toggle("lit", spans(node).some(([start, end]) => start < to && from < end));
  }
}

function moveFocus(event) {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (!step || !event.target.matches(".node")) return;
  event.preventDefault();
  const all = nodes();
  const next = all[all.indexOf(event.target) + step];
  if (!next) return;
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

async function copy() {
  try {
    await navigator.clipboard.writeText($("text").value);
    $("copied").textContent = "Copied.";
  } catch {
    // Only localhost and HTTPS pages may write to the clipboard.
    $("text").select();
    $("copied").textContent = "Selected. Press Ctrl+C to copy.";
  }
}

function showModels() {
  models.forEach(({ name, framework }, index) => {
    const input = Object.assign(document.createElement("input"), {
      type: "radio", name: "model", value: name, checked: !index,
    });
    const label = document.createElement("label");
    label.append(input, ` ${framework.toUpperCase()} (${name})`);
    $("models").append(label);
  });
}

const ready = call("api/models").then((found) => {
  models = found;
  showModels();
}, (error) => showError(error.message));

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  ready.then(parse);
});
$("models").addEventListener("change", () => $("sentence").value && parse());
for (const kind of ["mouseover", "focusin"]) {
  $("picture").addEventListener(kind, (event) => light(event.target.closest(".node")));
}
for (const kind of ["mouseleave", "focusout"]) $("picture").addEventListener(kind, () => light(null));
$("picture").addEventListener("keydown", moveFocus);
$("format").addEventListener("change", showText);
$("copy").addEventListener("click", copy);
