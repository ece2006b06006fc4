// Conveniences only: every page works without this file.
"use strict";
document.body.classList.add("scripted");

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => window.print());
}

// The review queue by keyboard. Letters act only while a candidate has the focus.
const cards = [...document.querySelectorAll(".candidate")];
if (cards.length) {
  const boxes = cards.map((card) => card.querySelector("[type=checkbox]"));
  const selectAll = document.querySelector("[data-select-all]");
  selectAll.hidden = false;
  selectAll.addEventListener("click", () => {
    const checked = !boxes.every((box) => box.checked);
    boxes.forEach((box) => (box.checked = checked));
  });

  // After a decision, go on with the candidate that took its place.
  const place = Math.min(Number(sessionStorage.getItem("review-place")), cards.length - 1);
  sessionStorage.removeItem("review-place");
  cards[place].focus({ preventScroll: place === 0 });

  cards.forEach((card, index) => {
    const editor = card.querySelector("details");
    editor?.addEventListener("toggle", () => editor.open && editor.querySelector("textarea").focus());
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
      if (event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
      const step = { j: 1, k: -1 }[event.key];
      const control = `[data-key="${event.key}"]`;
      event.preventDefault();
      if (step) cards[index + step]?.focus();
      else if (!event.repeat) (card.querySelector(control) ?? document.querySelector(`#bulk ${control}`))?.click();
    });
  });
}
