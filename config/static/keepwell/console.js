// Conveniences only: every page works without this file.
"use strict";
document.body.classList.add("scripted");

// On the document, since htmx brings this button in when an erasure finishes.
document.addEventListener("click", (event) => event.target.closest("[data-print]") && window.print());

// A second click changes nothing more, but its answer would replace the first, which may show a secret once.
const DOUBLE_CLICK_MS = 3000;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (event.timeStamp - sentAt.get(event.target) < DOUBLE_CLICK_MS) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});

// htmx says nothing when a request gets no answer.
const offline = Object.assign(document.createElement("p"), {
  className: "notice bad",
  role: "alert",
  textContent: "Keepwell did not answer, so this page may be out of date.",
});
document.addEventListener("htmx:sendError", () => offline.isConnected || document.querySelector("main").prepend(offline));
document.addEventListener("htmx:afterOnLoad", () => offline.remove());

// The review queue by keyboard. Letters act only while a candidate has the focus, and can be switched off.
const cards = [...document.querySelectorAll(".candidate")];
const lastPlace = Number(sessionStorage.getItem("review-place"));
sessionStorage.removeItem("review-place");
if (cards.length) {
  const boxes = cards.map((card) => card.querySelector("[type=checkbox]"));
  document.querySelector("[data-select-all]").addEventListener("click", () => {
    const checked = !boxes.every((box) => box.checked);
    boxes.forEach((box) => (box.checked = checked));
  });

  const shortcuts = document.querySelector("[data-shortcuts]");
  shortcuts.checked = localStorage.getItem("review-shortcuts") !== "false";
  shortcuts.addEventListener("change", () => localStorage.setItem("review-shortcuts", shortcuts.checked));

  // After a decision, go on with the candidate that took its place. After a refusal, stay where it can be read.
  const refusedText = document.querySelector("textarea[aria-invalid]");
  const place = document.querySelector("main > [role=alert]") ? 0 : Math.min(lastPlace, cards.length - 1);
  if (refusedText) refusedText.focus();
  else if (shortcuts.checked) cards[place].focus({ preventScroll: place === 0 });

  cards.forEach((card, index) => {
    const editor = card.querySelector("details");
    editor?.querySelector("summary").addEventListener("click", (event) => {
      // At once: the toggle event comes late enough for the first letters typed to act as shortcuts.
      event.preventDefault();
      editor.open = !editor.open;
      if (editor.open) editor.querySelector("textarea").focus();
    });
    card.addEventListener("submit", () => sessionStorage.setItem("review-place", index));
    card.addEventListener("keydown", (event) => {
      if (event.target.matches("textarea")) {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
        if (event.key === "Escape") {
          editor.open = false;
          card.focus();
        }
        return;
      }
      if (!shortcuts.checked || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
      // By Shift and not by case, so that Caps Lock turns no decision into one for all.
      const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
      const step = { j: 1, k: -1 }[key];
      const control = (event.shiftKey ? document : card).querySelector(`[data-key="${key}"]`);
      if (step || control) event.preventDefault();
      if (step) cards[index + step]?.focus();
      else if (!event.repeat) control?.click();
    });
  });
}
