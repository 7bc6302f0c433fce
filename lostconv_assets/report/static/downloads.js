// Saves an export when its link is clicked. On a page opened from disk, a browser ignores the `download`
// attribute and forbids reading files, so each export also comes as a script, which hands over its bytes.
"use strict";

function receiveExport(file, base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = file;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest(".exports a[download]");
  if (!link || location.protocol !== "file:" || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const script = document.createElement("script");
  script.src = `downloads/${link.download}.js`;
  script.onload = () => script.remove();
  script.onerror = () => location.assign(link.href);
  document.head.append(script);
});
