// Every panel is drawn here from frames that came once. Only a slow method's stages are asked for later.
const part = (name) => element.querySelector(name);
const [viewer, slider] = [".rivals", "input"].map(part);
const make = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const decode = async (url) => url && createImageBitmap(await (await fetch(url)).blob());
const stageOf = (day) => Math.min(scene.stages.length - 1, Math.floor((day * scene.stages.length) / slider.max));
const nearest = (values, to) => values.reduce((best, v, i) => (Math.abs(v - to) < Math.abs(values[best] - to) ? i : best), 0);
let scene = null;
let latest = 0;

// The frames that make up a day, each with its opacity.
function layers(panel, day) {
  if (panel.days) return [[panel.frames[nearest(panel.days, day)], 1]];
  if (panel.steps) return [[panel.frames[stageOf(day)], 1]];
  const place = day / scene.keyDays[1];
  return [[panel.frames[Math.floor(place)], 1], [panel.frames[Math.ceil(place)], place % 1]];
}

function paint(canvas, panel, day) {
  const shown = layers(panel, day);
  const { width, height } = shown[0][0] ?? scene.photo;
  Object.assign(canvas, { width, height }).classList.toggle("waiting", !shown[0][0]);
  const context = canvas.getContext("2d");
  for (const [frame, opacity] of shown) {
    context.globalAlpha = opacity;
    context.drawImage(frame ?? scene.photo, 0, 0);
  }
}

function paintCourse(panel) {
  const context = panel.course.getContext("2d");
  context.imageSmoothingQuality = "high";
  for (let day = 0; day <= slider.max; day++) {
    for (const [frame, opacity] of layers(panel, day).filter(([frame]) => frame)) {
      context.globalAlpha = opacity;
      context.drawImage(frame, frame.width * 0.375, frame.height * 0.375, frame.width / 4, frame.height / 4, day, 0, 1, 1);
    }
  }
  panel.cells.forEach((cell, stage) => paint(cell, panel, (slider.max * (stage + 0.5)) / scene.stages.length));
}

function caption(panel, day) {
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
  panel.course = make("canvas", { width: 57, height: 1 });
  panel.caption = make("span");
  panel.cells = scene.stages.map(() => make("canvas"));
  const course = make("div", { className: "course" }, panel.course);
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
  for (const panel of data.panels ?? []) panel.frames &&= await Promise.all(panel.frames.map(decode));
  if (ticket !== latest) return;
  scene = data.panels ? data : null;
  part(".message").textContent = data.message ?? "";
  if (scene) {
    part(".panels").replaceChildren(...scene.panels.map(figure));
    const drawn = scene.panels.filter((panel) => panel.frames);
    const label = (text) => make("span", { textContent: text });
    const rows = drawn.flatMap((panel) => [label(panel.name), ...panel.cells]);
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
new IntersectionObserver(([entry], observer) => {
  if (!entry.isIntersecting) return;
  observer.disconnect();
  trigger("input");
}).observe(viewer);
