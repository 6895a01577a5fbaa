// Scrubbing happens here alone: a day is a blend of the two key frames around it.
const part = (name) => element.querySelector(name);
const [viewer, picture, slider, divider] = [".viewer", ".picture", ".day", ".divider"].map(part);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
let scene = null;
let latest = 0;
let playing = 0;
let split = 0.5;
let uploaded = null;

function paint(context, day, x, y, width, height) {
  const place = day / scene.keyDays[1];
  const before = Math.floor(place);
  context.drawImage(scene.frames[before], x, y, width, height);
  if (place === before) return;
  context.globalAlpha = place - before;
  context.drawImage(scene.frames[before + 1], x, y, width, height);
  context.globalAlpha = 1;
}

function draw(day = slider.valueAsNumber) {
  if (!scene) return;
  const context = picture.getContext("2d", { alpha: false });
  paint(context, day, ...scene.corner, scene.frames[0].width, scene.frames[0].height);
  const edge = divider.hidden ? 0 : Math.round(split * picture.width);
  if (edge) context.drawImage(scene.photo, 0, 0, edge, picture.height, 0, 0, edge, picture.height);
  const whole = Math.round(day);
  const stage = Math.min(scene.stages.length - 1, Math.floor((whole * scene.stages.length) / slider.max));
  part(".readout b").textContent = `Day ${whole}`;
  part(".readout span").textContent = scene.stages[stage];
  slider.setAttribute("aria-valuetext", `Day ${whole}, ${scene.stages[stage]}`);
}

function go(day) {
  pause();
  slider.value = day;
  draw();
}

function pause() {
  if (!playing) return;
  playing = cancelAnimationFrame(playing);
  part(".play").textContent = "Play";
}

function play() {
  if (playing) return go(slider.value);
  const from = slider.value === slider.max ? 0 : slider.valueAsNumber;
  const began = performance.now();
  part(".play").textContent = "Pause";
  (function tick() {
    const day = from + (performance.now() - began) / 80;
    if (day >= slider.max) return go(slider.max);
    slider.value = day;
    draw(day);
    playing = requestAnimationFrame(tick);
  })();
}

function placeDivider() {
  // The canvas is letterboxed inside its element.
  const width = Math.min(picture.clientWidth, (picture.clientHeight * picture.width) / picture.height);
  divider.style.left = `calc(50% + ${(split - 0.5) * width}px)`;
  return width;
}

function thumbnail(day) {
  const { width, height } = scene.frames[0];
  const canvas = make("canvas", { width: 160, height: 160 });
  const scale = 160 / Math.max(width, height);
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "medium";
  paint(context, day, 80 - (width * scale) / 2, 80 - (height * scale) / 2, width * scale, height * scale);
  const button = make("button", { type: "button", onclick: () => go(day) });
  button.append(canvas, make("span", { textContent: `Day ${day}` }));
  return button;
}

function openTab(name) {
  const buttons = document.querySelectorAll("button[role=tab], .overflow-dropdown button");
  [...buttons].findLast((button) => button.textContent.trim() === name).click();
}

// Hands the upload to the Grade tab as a paste, once Gradio has drawn that tab.
async function grade() {
  openTab("Grade");
  const ready = () => document.querySelector(".photo-input:has(input[multiple]) [data-ready]")?.checkVisibility();
  for (let tries = 0; tries < 300 && !ready(); tries++) await new Promise((done) => setTimeout(done, 100));
  const clipboardData = new DataTransfer();
  clipboardData.items.add(uploaded);
  document.dispatchEvent(Object.assign(new Event("paste"), { clipboardData }));
}

const offers = {
  insist: ["Ripen it anyway", () => trigger("apply")],
  grade: ["Grade them", grade],
  train: ["Train a new crop", () => openTab("Train")],
};

async function show(data) {
  const ticket = ++latest;
  const decode = async (url) => createImageBitmap(await (await fetch(url)).blob());
  const [photo, ...frames] = await Promise.all([data.photo, ...(data.frames ?? [])].filter(Boolean).map(decode));
  if (ticket !== latest) return;
  pause();
  for (const old of scene ? [scene.photo, ...scene.frames] : []) old.close();
  scene = frames.length ? { ...data, photo, frames } : null;
  Object.assign(picture, { width: photo?.width ?? 4, height: photo?.height ?? 3 });
  if (photo) picture.getContext("2d", { alpha: false }).drawImage(photo, 0, 0);
  part(".tag").textContent = data.label ?? "";
  part(".crop").textContent = data.crop ?? "";
  part(".message p").textContent = data.message ?? "";
  [part(".offer").textContent, part(".offer").onclick] = offers[data.offer] ?? ["", null];
  for (const control of viewer.querySelectorAll("button:not(.offer), input")) control.disabled = !scene;
  if (scene) {
    const colours = scene.colours.map((rgb) => `rgb(${rgb})`);
    slider.style.setProperty("--course", `linear-gradient(to right, ${colours})`);
    part(".bands").replaceChildren(...scene.stages.map((name) => make("span", { textContent: name, title: name })));
    const several = scene.fruits > 1 ? ` (${scene.fruits} fruits)` : "";
    part(".own").textContent = `This photo: day ${Math.round(scene.ownDay)}${several}`;
    part(".track").style.setProperty("--own", scene.ownDay / slider.max);
    part(".filmstrip").replaceChildren(...scene.filmstrip.map(thumbnail));
    split = (scene.corner[0] + frames[0].width / 2) / photo.width;
    placeDivider();
    draw();
  }
  // On a phone the examples are a screen below the picture.
  if (ticket > 1 && picture.getBoundingClientRect().top < 0) viewer.scrollIntoView({ behavior: "smooth" });
  viewer.dataset.state = scene ? "ready" : "empty";
  viewer.dataset.shown = ticket;
  trigger("input");
}

slider.addEventListener("input", () => go(slider.value));
part(".play").addEventListener("click", play);
part(".own").addEventListener("click", () => go(scene.ownDay));
part(".compare").addEventListener("click", (event) => {
  divider.hidden = !divider.hidden;
  event.target.setAttribute("aria-pressed", !divider.hidden);
  placeDivider();
  draw();
});
for (const name of ["pointerdown", "pointermove"]) {
  picture.addEventListener(name, (event) => {
    if (divider.hidden || !event.buttons) return;
    split = Math.min(1, Math.max(0, 0.5 + (event.offsetX - picture.clientWidth / 2) / placeDivider()));
    placeDivider();
    draw();
  });
}
// Arrow keys work without first clicking the slider, unless another control needs them.
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const busy = event.altKey || event.metaKey || event.target.closest("input, textarea, [role=tab]");
  if (step && scene && !busy && viewer.checkVisibility()) go(slider.valueAsNumber + step);
});
new ResizeObserver(placeDivider).observe(picture);
document.addEventListener("change", ({ target }) => {
  if (target.closest("#ripen-upload") && target.files?.length) [uploaded] = target.files;
}, true);
const curve = () => scene && { crop: scene.crop, lab: scene.lab, ownDay: scene.ownDay };
window.ripenViewer = { show, curve, day: () => slider.valueAsNumber };
