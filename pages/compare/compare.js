// Every panel is drawn here from frames that came once. Only a slow method's stages are asked for later.
const part = (name) => element.querySelector(name);
const [viewer, slider] = [".rivals", "input"].map(part);
const make = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const stageOf = (day) => Math.min(scene.stages.length - 1, Math.floor((day * scene.stages.length) / slider.max));
const nearest = (values, to) => values.reduce((best, v, i) => (Math.abs(v - to) < Math.abs(values[best] - to) ? i : best), 0);
let scene = null;
let latest = 0;

// Nothing, while a slow method's stage is on its way.
function frameOn(panel, day) {
  if (panel.course) return panel.course.on(day);
  return panel.frames[panel.steps ? stageOf(day) : panel.days ? nearest(panel.days, day) : 0];
}

function paint(canvas, panel, day) {
  const frame = frameOn(panel, day);
  const { width, height } = frame ?? scene.photo;
  Object.assign(canvas, { width, height }).classList.toggle("waiting", !frame);
  canvas.getContext("2d").drawImage(frame ?? scene.photo, 0, 0);
}

function paintCourse(panel) {
  const context = panel.strip.getContext("2d");
  context.imageSmoothingQuality = "high";
  for (let day = 0; day <= slider.max; day++) {
    const frame = frameOn(panel, day);
    if (frame) context.drawImage(frame, frame.width * 0.375, frame.height * 0.375, frame.width / 4, frame.height / 4, day, 0, 1, 1);
  }
  panel.cells.forEach((cell, stage) => paint(cell, panel, (slider.max * (stage + 0.5)) / scene.stages.length));
}

function caption(panel, day) {
  if (panel.method === "photo") return "";
  if (panel.days) {
    const calendar = panel.calendar[nearest(panel.days, day)];
    return calendar === null ? "its nearest photo" : `calendar day ${calendar}`;
  }
  const done = panel.frames.filter(Boolean).length;
  const time = panel.ms >= 1000 ? `${(panel.ms / 1000).toFixed(1)} s` : `${Math.round(panel.ms)} ms`;
  return panel.failure ?? (done < panel.frames.length ? `${done} of ${panel.frames.length} stages…` : time);
}

function draw() {
  if (!scene) return;
  const day = slider.valueAsNumber;
  for (const panel of scene.panels.filter((panel) => panel.frames)) {
    paint(panel.picture, panel, day);
    panel.caption.textContent = caption(panel, day);
  }
  part("output").textContent = `Day ${day}, ${scene.stages[stageOf(day)]}`;
  slider.setAttribute("aria-valuetext", part("output").textContent);
  viewer.style.setProperty("--day", day / slider.max);
}

function train(task) {
  window.trainTask = task;
  [...document.querySelectorAll("[role=tab], .overflow-dropdown button")].find((tab) => tab.textContent.trim() === "Train")?.click();
  window.scrollTo({ top: 0 });
}

function figure(panel) {
  const name = make("b", { textContent: panel.name });
  if (!panel.frames) {
    const task = panel.method === "paper" ? "compare" : panel.method;
    const offer = make("button", { type: "button", className: "quiet", textContent: "Train them", onclick: () => train(task) });
    offer.setAttribute("aria-label", `Train ${panel.name}`);
    return make("figure", {}, make("div", { className: "missing" }, "No weights for this crop.", offer), make("figcaption", {}, name));
  }
  panel.picture = make("canvas", { className: "picture", role: "img", ariaLabel: panel.name });
  panel.strip = make("canvas", { width: 57, height: 1 });
  panel.caption = make("span");
  panel.cells = scene.stages.map(() => make("canvas"));
  const course = make("div", { className: "course" }, panel.strip);
  const made = make("figure", {}, panel.picture, course, make("figcaption", {}, name, panel.caption));
  made.dataset.method = panel.method;
  return made;
}

// The stage under the slider comes first.
function askForMore() {
  const slow = scene.panels.find((panel) => panel.frames?.includes(null) && !panel.failure);
  const missing = slow?.frames.flatMap((frame, stage) => (frame ? [] : [stage])) ?? [];
  viewer.dataset.pending = missing.length;
  scene.slow = slow;
  if (slow) trigger("submit", { method: slow.method, stage: missing[nearest(missing, stageOf(slider.valueAsNumber))] });
}

async function add(data) {
  const [frame] = await Promise.all((data.frames ?? []).map(decode));
  if (data.key !== scene?.key || scene.slow?.method !== data.method || scene.slow.frames[data.stage]) return;
  Object.assign(scene.slow, { ms: data.ms, failure: data.message });
  if (frame) scene.slow.frames[data.stage] = frame;
  paintCourse(scene.slow);
  draw();
  askForMore();
}

async function show(data) {
  const ticket = ++latest;
  data = JSON.parse(JSON.stringify(data)); // a copy: the original is watched by Gradio
  data.photo = await decode(data.photo);
  for (const panel of data.panels ?? []) {
    panel.frames &&= await Promise.all(panel.frames.map(decode));
    panel.course &&= await openCourse(panel.course);
  }
  if (ticket !== latest) return;
  scene = data.panels ? data : null;
  part(".message").textContent = data.message ?? "";
  if (scene) {
    part(".panels").replaceChildren(...scene.panels.map(figure));
    const drawn = scene.panels.filter((panel) => panel.frames);
    const label = (text) => make("span", { textContent: text });
    const rows = drawn.filter((panel) => panel.method !== "photo").flatMap((panel) => [label(panel.name), ...panel.cells]);
    part(".stage-grid").replaceChildren(label(""), ...scene.stages.map(label), ...rows);
    viewer.style.setProperty("--stages", scene.stages.length);
    drawn.forEach(paintCourse);
    draw();
    askForMore();
  }
  viewer.dataset.state = scene ? "ready" : "empty";
  viewer.dataset.shown = ticket;
}

part("details").open = innerWidth > 640; // on a phone it would push the upload button far down
slider.addEventListener("input", draw);
window.compareViewer = { show, add, train };
// While another tab is open, this one has no width.
let open = false;
new ResizeObserver(() => {
  if (!open && viewer.clientWidth) trigger("input");
  open = viewer.clientWidth > 0;
}).observe(viewer);
