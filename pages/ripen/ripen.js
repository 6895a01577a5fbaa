// Scrubbing happens in the browser alone, with days.js.
const part = (name) => element.querySelector(name);
const [viewer, picture, slider, divider] = [".viewer", ".picture", ".day", ".divider"].map(part);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
let scene = null;
let latest = 0;
let playing = 0;
let split = 0.5;
let uploaded = [];
let chosen = null; // the fruit that the filmstrip, the chart and the dates are about. None: all of them
let dates = null;
const subject = () => chosen ?? scene.whole;
const question = () => `${scene.ticket} ${scene.fruits.indexOf(chosen)}`;

function draw(day = slider.valueAsNumber) {
  if (!scene) return;
  const context = picture.getContext("2d", { alpha: false });
  context.drawImage(scene.course.on(day), ...scene.corner);
  const edge = divider.hidden ? 0 : Math.round(split * picture.width);
  if (edge) context.drawImage(scene.photo, 0, 0, edge, picture.height, 0, 0, edge, picture.height);
  const whole = Math.round(day);
  const stage = Math.min(scene.stages.length - 1, Math.floor((whole * scene.stages.length) / slider.max));
  part(".readout b").textContent = `Day ${whole}`;
  part(".readout span").textContent = scene.stages[stage];
  const when = dates?.slider?.[whole];
  part(".readout time").textContent = when ?? "";
  slider.setAttribute("aria-valuetext", [`Day ${whole}`, scene.stages[stage], when].filter(Boolean).join(", "));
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
  Object.assign(part(".marks").style, { width: `${width}px`, height: `${(width * picture.height) / picture.width}px` });
  return width;
}

function thumbnail(day) {
  const { width, height } = scene.course;
  const canvas = make("canvas", { width: 160, height: 160 });
  const [left, top] = scene.corner;
  const [x0, y0, x1, y1] = chosen?.box ?? [left, top, left + width, top + height];
  const scale = 160 / Math.max(x1 - x0, y1 - y0);
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "medium";
  const [x, y] = [80 + (left - (x0 + x1) / 2) * scale, 80 + (top - (y0 + y1) / 2) * scale];
  context.drawImage(scene.course.on(day), x, y, width * scale, height * scale);
  const button = make("button", { type: "button", onclick: () => go(day) });
  button.append(canvas, make("span", { textContent: `Day ${day}` }));
  button.append(make("time", { textContent: dates?.slider?.[day] ?? "" }));
  return button;
}

function fruitButton(fruit, index, ...texts) {
  const button = make("button", { type: "button", onclick: () => choose(fruit === chosen ? null : fruit) });
  button.style.setProperty("--stage", fruit.colour);
  button.append(make("b", { textContent: index + 1 }), ...texts.map((textContent) => make("span", { textContent })));
  return button;
}

function mark(fruit, index) {
  const button = fruitButton(fruit, index, `today: ${fruit.stage}, day ${Math.round(fruit.day)}`);
  const [x0, y0, x1, y1] = fruit.box.map((at, axis) => (100 * at) / (axis % 2 ? picture.height : picture.width));
  Object.assign(button.style, { left: `${x0}%`, top: `${y0}%`, width: `${x1 - x0}%`, height: `${y1 - y0}%` });
  button.classList.toggle("small", x1 - x0 < 18 || scene.fruits.length > 12);
  button.classList.toggle("high", y0 < 8);
  return button;
}

function listed(fruit, index) {
  const item = make("li");
  item.append(fruitButton(fruit, index, `${fruit.stage}, day ${Math.round(fruit.day)}`, ""));
  return item;
}

// All that depends on the chosen fruit or on the dates.
function describe() {
  for (const buttons of [part(".marks").children, document.querySelectorAll(".fruit-list button")]) {
    [...buttons].forEach((button, index) => button.setAttribute("aria-pressed", scene.fruits[index] === chosen));
  }
  document.querySelectorAll(".fruit-list span:last-child").forEach((span, index) => {
    span.textContent = dates?.fruits?.[index] ?? "";
  });
  slider.style.setProperty("--course", `linear-gradient(to right, ${subject().colours.map((rgb) => `rgb(${rgb})`)})`);
  const several = !chosen && scene.fruits.length > 1 ? ` (${scene.fruits.length} fruits)` : "";
  const name = chosen ? `Fruit ${scene.fruits.indexOf(chosen) + 1}` : "This photo";
  part(".own").textContent = `${name}: day ${Math.round(subject().day)}${several}`;
  part(".track").style.setProperty("--own", subject().day / slider.max);
  part(".filmstrip").replaceChildren(...scene.filmstrip.map(thumbnail));
  draw();
}

function choose(fruit) {
  chosen = fruit;
  dates &&= { fruits: dates.fruits }; // the slider's were another fruit's
  describe();
  trigger("input");
}

function date(answer) {
  if (!scene || answer?.question !== question()) return;
  dates = answer;
  describe();
}

function openTab(name) {
  const buttons = document.querySelectorAll("button[role=tab], .overflow-dropdown button");
  [...buttons].findLast((button) => button.textContent.trim() === name).click();
}

// Hands the upload to the Grade tab as a paste, once Gradio has drawn that tab.
async function grade() {
  openTab("Grade");
  const ready = () => document.querySelector("#grade-tab .photo-input [data-ready]")?.checkVisibility();
  for (let tries = 0; tries < 300 && !ready(); tries++) await new Promise((done) => setTimeout(done, 100));
  const clipboardData = new DataTransfer();
  for (const file of uploaded) clipboardData.items.add(file);
  document.dispatchEvent(Object.assign(new Event("paste"), { clipboardData }));
}

const offers = {
  insist: ["Ripen it anyway", () => trigger("apply")],
  grade: ["Grade them", grade],
  train: ["Train a new crop", () => openTab("Train")],
};

async function show(data) {
  const ticket = ++latest;
  const [photo, course] = await Promise.all([decode(data.photo), data.course && openCourse(data.course)]);
  if (ticket !== latest) return;
  pause();
  scene?.photo.close();
  scene = course ? { ...data, photo, course, ticket } : null;
  chosen = dates = null;
  Object.assign(picture, { width: photo?.width ?? 4, height: photo?.height ?? 3 });
  if (photo) picture.getContext("2d", { alpha: false }).drawImage(photo, 0, 0);
  part(".tag").textContent = data.label ?? "";
  part(".crop").textContent = data.crop ?? "";
  part(".another").hidden = !data.course?.turning;
  part(".another").textContent = data.seed ? `Another outcome (seed ${data.seed})` : "Another outcome";
  part(".message p").textContent = data.message ?? "";
  [part(".offer").textContent, part(".offer").onclick] = offers[data.offer] ?? ["", null];
  for (const control of viewer.querySelectorAll("button:not(.offer), input")) control.disabled = !scene;
  part(".marks").replaceChildren(...(scene?.fruits.map(mark) ?? []));
  document.querySelector(".fruit-list").replaceChildren(...(scene?.fruits.map(listed) ?? []));
  if (scene) {
    part(".bands").replaceChildren(...scene.stages.map((name) => make("span", { textContent: name, title: name })));
    split = (scene.corner[0] + course.width / 2) / photo.width;
    placeDivider();
    describe();
  }
  // On a phone the examples are a screen below the picture.
  if (ticket > 1 && picture.getBoundingClientRect().top < 0) viewer.scrollIntoView({ behavior: "smooth" });
  viewer.dataset.state = scene ? "ready" : "empty";
  viewer.dataset.shown = ticket;
  trigger("submit");
  trigger("input");
}

slider.addEventListener("input", () => go(slider.value));
part(".play").addEventListener("click", play);
part(".another").addEventListener("click", () => trigger("retry"));
part(".own").addEventListener("click", () => go(subject().day));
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
  if (target.closest("#ripen-upload") && target.files?.length) uploaded = [...target.files];
}, true);
const curve = () => scene && { crop: scene.crop, lab: subject().lab, ownDay: subject().day };
const days = () => scene && {
  question: question(),
  crop: scene.crop,
  own: subject().day,
  fruits: scene.fruits.map((fruit) => fruit.day),
  today: new Date().toLocaleDateString("sv"), // the visitor's, as 2026-05-28
};
window.ripenViewer = { show, curve, days, date, day: () => slider.valueAsNumber };
