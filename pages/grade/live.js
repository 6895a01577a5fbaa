// The video plays by itself, and boxes are drawn over it. One frame at a time is on its way, always the newest.
const [note, dialog, video, canvas, counts] = [".live-note", "dialog", "video", "canvas", ".live-counts"].map((name) =>
  element.querySelector(name),
);
const SIDE = 640;
const STALE = 1000; // milliseconds after which boxes no longer fit the picture
const still = document.createElement("canvas");
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
let current, wipe;

function newestFrame() {
  const scale = Math.min(1, SIDE / Math.max(video.videoWidth, video.videoHeight));
  Object.assign(still, { width: video.videoWidth * scale, height: video.videoHeight * scale });
  still.getContext("2d").drawImage(video, 0, 0, still.width, still.height);
  return still.toDataURL("image/jpeg", 0.9).split(",")[1];
}

function draw(apples) {
  const [width, height] = [video.clientWidth, video.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  function frame(box, colour) {
    const [x0, y0, x1, y1] = box.map((value, n) => (value / 1000) * (n % 2 ? height : width));
    for (const [strokeStyle, lineWidth] of [["black", 4], [colour, 2]]) {
      Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(x0, y0, x1 - x0, y1 - y0);
    }
  }
  for (const apple of apples) {
    frame(apple.box, apple.colour);
    for (const defect of apple.defects) frame(defect, "white");
  }
}

// Grades are written under the picture, where they hide no fruit.
function tell(apples, rate) {
  const grades = [...new Set(apples.map((apple) => apple.grade))].sort().map((grade) => {
    const own = apples.filter((apple) => apple.grade === grade);
    const part = Object.assign(document.createElement("span"), { textContent: `${own.length} ${grade}` });
    part.style.borderColor = own[0].colour;
    return part;
  });
  counts.replaceChildren(...grades, `${apples.length ? "" : "Nothing to mark. "}${rate.toFixed(0)} frames a second`);
}

async function follow(settings) {
  const camera = (current = crypto.randomUUID());
  const times = [];
  while (camera === current) {
    const sent = performance.now();
    const ready = video.videoWidth && !document.hidden;
    const answer = ready ? await server.grade_frame({ camera, settings, frame: newestFrame() }).catch(() => null) : { pause: 0.1 };
    if (camera !== current) return;
    if (answer?.error) {
      note.textContent = answer.error;
      return dialog.close();
    }
    if (!answer) counts.textContent = "The server does not answer. Trying again…";
    if (answer?.apples) {
      const now = performance.now();
      if (times.push(sent) > 20) times.shift();
      if (now - sent < STALE) draw(answer.apples);
      tell(answer.apples, (1000 * times.length) / (now - times[0]));
      clearTimeout(wipe);
      wipe = setTimeout(draw, STALE, []);
    }
    // No camera gives more than 30 new frames a second.
    await pause(Math.max(33, 1000 * (answer?.pause ?? 2)) - (performance.now() - sent));
  }
}

window.gradeLive = async (settings) => {
  if (dialog.open) return;
  note.textContent = "";
  counts.textContent = "Starting…";
  dialog.showModal();
  try {
    const wanted = { facingMode: "environment", width: { ideal: 1280 } };
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: wanted });
  } catch {
    note.textContent = "No camera is available. Allow it in the browser, on localhost or over HTTPS.";
    return dialog.close();
  }
  if (dialog.open) follow(settings);
  else switchOff();
};

function switchOff() {
  current = null;
  video.srcObject?.getTracks().forEach((track) => track.stop());
  draw([]);
}

dialog.addEventListener("close", switchOff);
element.addEventListener("click", (event) => {
  if (event.target.dataset.do === "start") trigger("play");
  if (event.target.dataset.do === "stop") dialog.close();
});
