// While photos are on their way, the server still holds the lot before them, so downloads wait.
const mark = (uploading) => document.body.classList.toggle("grade-uploading", uploading);
document.addEventListener(
  "change",
  (event) => event.target.closest?.("#grade-tab") && event.target.files?.length && mark(true),
  true,
);
document.addEventListener(
  "click",
  (event) => event.target.closest?.(".grade-uploading .grade-download") && event.stopPropagation(),
  true,
);
// An upload that fails fires no event of Gradio's.
new PerformanceObserver((done) => {
  if (done.getEntries().some((request) => /\/upload(\?|$)/.test(request.name) && request.responseStatus !== 200)) mark(false);
}).observe({ type: "resource" });
