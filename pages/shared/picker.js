// Dropped, pasted and webcam photos all go through the upload button, undecoded.
const [note, dialog, video] = [".input-note", "dialog", "video"].map((name) => element.querySelector(name));
const hint = note.textContent;

function send(files) {
  if (!files.length) return;
  const input = element.closest(".photo-input").querySelector("input[type=file]");
  const chosen = new DataTransfer();
  for (const file of input.multiple ? files : [files[0]]) chosen.items.add(file);
  input.files = chosen.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

// Gradio's button shows nothing while a photo crosses a slow network.
function busy(uploading) {
  note.textContent = uploading ? "Uploading…" : hint;
}
element.closest(".photo-input").addEventListener("change", (event) => busy(event.target.files?.length), true);
new PerformanceObserver((done) => {
  if (done.getEntries().some((request) => /\/upload(\?|$)/.test(request.name))) busy(false);
}).observe({ type: "resource" });

const actions = {
  async paste() {
    note.textContent = "Copy a photo, then press Ctrl+V or ⌘V.";
    for (const item of await navigator.clipboard.read().catch(() => [])) {
      const type = item.types.find((name) => name.startsWith("image/"));
      if (type) return send([new File([await item.getType(type)], `pasted.${type.slice(6)}`)]);
    }
  },
  async camera() {
    try {
      const wanted = { facingMode: "environment", width: { ideal: 1920 } };
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: wanted });
      dialog.showModal();
    } catch {
      note.textContent = "No camera is available. Allow it in the browser, on localhost or over HTTPS.";
    }
  },
  shoot() {
    if (!video.videoWidth) return;
    const still = Object.assign(document.createElement("canvas"), { width: video.videoWidth, height: video.videoHeight });
    still.getContext("2d").drawImage(video, 0, 0);
    still.toBlob((blob) => send([new File([blob], "webcam.jpg")]), "image/jpeg", 0.95);
    dialog.close();
  },
  close: () => dialog.close(),
};

element.addEventListener("click", (event) => actions[event.target.dataset.do]?.());
dialog.addEventListener("close", () => video.srcObject.getTracks().forEach((track) => track.stop()));

// The whole page takes a photo, for whichever tab is showing.
for (const name of ["paste", "dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    const data = event.clipboardData ?? event.dataTransfer;
    if (!element.checkVisibility() || !data.types.includes("Files")) return;
    event.preventDefault();
    if (name !== "dragover") send([...data.files]);
  });
}
element.dataset.ready = "";
