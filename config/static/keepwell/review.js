// The review queue. Decisions are sent in turn while the page stays, so keys, ticks and edits carry on meanwhile.
import { button, dismiss, element, tell } from "./notices.js";
import { NotSent, parse, request, send } from "./sending.js";

const UNDO_MS = 6000;
const OPEN = ".candidate:not(.deciding, .gone)";
const shortcuts = document.querySelector("[data-shortcuts]");
const question = document.querySelector("#reject-selected");

const cards = (selector = OPEN) => [...document.querySelectorAll(selector)];
const box = (card) => card.querySelector("[type=checkbox]");
const ticked = () => cards().filter((card) => box(card).checked);
const focused = () => document.activeElement.closest(".candidate");
const nameOf = (card) => [card.dataset.isMerge ? "“Merge: " : "“", element("bdi", {}, card.dataset.brief), "”"];
const count = (some) => (some.length === 1 ? nameOf(some[0]) : [`${some.length} candidates`]);

function isEdited(card) {
  const text = card.querySelector("textarea");
  return Boolean(text) && text.value !== card.querySelector("[name=initial-text]").value;
}

// The place and the ticks, by id

function remember() {
  history.replaceState({ place: focused()?.id ?? history.state?.place, ticks: ticked().map((card) => card.id) }, "");
  document.querySelector("[data-selected]").textContent = `${ticked().length} selected`;
}

function isInSight(part) {
  const { top, bottom, height } = part.getBoundingClientRect();
  const barEnds = document.querySelector("#bulk").getBoundingClientRect().bottom;
  return Math.min(bottom, innerHeight) - Math.max(top, barEnds) >= Math.min(height, 20) && height > 0;
}

const isReadable = (card) => [...card.querySelectorAll(".lead, [open] textarea")].some(isInSight);

function goTo(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: card.offsetHeight > innerHeight - 200 ? "start" : "nearest" });
}

const following = (id) => cards().find((card) => card.id > id);
const preceding = (id) => cards().findLast((card) => card.id < id);

function refuseOutOfSight() {
  tell("keys", "wait", ["Nothing was done: that candidate is out of sight."]);
  cards().find(isReadable)?.focus({ preventScroll: true });
}

// Deciding

let turn = Promise.resolve();
let unanswered = 0;
// Rejections that can still be undone.
const held = [];

function fieldsOf(card, action) {
  const fields = new URLSearchParams(new FormData(card.querySelector("form")));
  fields.set("action", action);
  return fields;
}

// At once, and not when the answer comes: by then the pointer may be over a button of the next candidate.
function setAside(some) {
  const current = focused();
  for (const card of some) card.classList.add("deciding");
  if (some.includes(current)) goOnFrom(current.id);
  dismiss("keys");
  remember();
}

function goOnFrom(id) {
  const moreWillCome = document.querySelector("#queue-end [rel=next]");
  goTo(following(id) ?? (moreWillCome ? null : preceding(id)));
}

function putBack(card) {
  card.classList.remove("deciding");
  remember();
}

function decide(some, action) {
  setAside(some);
  if (action === "confirm") tell("done", "wait", ["Approving ", ...count(some), "…"]);
  unanswered += 1;
  turn = turn.then(async () => {
    const done = [];
    const problems = new Map();
    for (const card of some) {
      const problem = await decideOne(card, action);
      if (problem) problems.set(card, problem);
      else done.push(card);
    }
    report(done, problems, action === "confirm" ? "approved" : "rejected");
    if (unanswered === 1) await catchUp();
    unanswered -= 1;
  });
}

async function decideOne(card, action) {
  try {
    const answer = await send(card.querySelector("form").getAttribute("action"), fieldsOf(card, action));
    const { problem, is_waiting } = JSON.parse(answer.text);
    if (!problem) return card.remove();
    putBack(card);
    if (is_waiting) explain(card, problem);
    else markGone(card, problem);
    return [problem];
  } catch (failure) {
    putBack(card);
    if (failure instanceof NotSent) return failure.words;
    return ["Reload the page, and try again."];
  }
}

function report(done, problems, verb) {
  if (done.length) tell("done", "good", [...count(done), ` ${done.length === 1 ? "was" : "were"} ${verb}.`]);
  else dismiss("done");
  for (const card of done) dismiss(card.id);
  for (const [card, words] of problems) tell(card.id, "bad", [...nameOf(card), ` was not ${verb}. `, ...words]);
}

function explain(card, problem) {
  Object.assign(card.querySelector("[data-problem]"), { textContent: problem, hidden: false });
}

// It stays in its place, so that an edit can be copied and no other candidate slips under the next key.
function markGone(card, problem) {
  const keepsText = isEdited(card);
  const hadFocus = focused() === card;
  card.classList.add("gone");
  box(card).disabled = true;
  explain(card, keepsText ? `${problem} Your text was not saved, and is below for you to copy.` : problem);
  const kept = keepsText ? [Object.assign(card.querySelector("textarea"), { readOnly: true, ariaLabel: "Your text" })] : [];
  card.querySelector("footer").replaceChildren(...kept, button("Close", () => close(card)));
  if (hadFocus) card.focus({ preventScroll: true });
  remember();
}

function close(card) {
  goTo(following(card.id) ?? preceding(card.id));
  dismiss(card.id);
  card.remove();
}

function reject(some) {
  setAside(some);
  const rejection = { some, timer: setTimeout(() => decide(release(rejection), "reject"), UNDO_MS) };
  held.push(rejection);
  tell(rejection, "wait", ["Rejecting ", ...count(some), " for good."], button("Undo", () => undo(rejection)));
}

function release(rejection) {
  clearTimeout(rejection.timer);
  held.splice(held.indexOf(rejection), 1);
  dismiss(rejection);
  return rejection.some;
}

function undo(rejection) {
  if (!rejection) return tell("keys", "wait", ["There is no rejection left to undo."]);
  const some = release(rejection);
  some.forEach(putBack);
  tell("done", "good", [...count(some), ` ${some.length === 1 ? "is" : "are"} still waiting.`]);
  goTo(some[0]);
}

// Brings in the next candidates, and what colleagues have done.
async function catchUp() {
  const answer = await request(location.href);
  if (answer.status !== 200) return;
  const { place } = history.state;
  const fresh = parse(answer);
  for (const card of cards(".candidate.gone:not(:has(textarea), :focus-within)")) if (!isInSight(card)) card.remove();
  for (const card of cards()) {
    const drawn = fresh.getElementById(card.id);
    const isInUse = card === focused() || isInSight(card) || isEdited(card) || box(card).checked;
    if (!drawn && isInUse) markGone(card, "It is no longer waiting: it was decided or withdrawn in the meantime.");
    else if (!drawn) card.remove();
    else if (drawn.dataset.outdated !== card.dataset.outdated && !isEdited(card)) redraw(card, drawn);
  }
  for (const drawn of fresh.querySelectorAll(".candidate")) {
    if (document.getElementById(drawn.id)) continue;
    const next = cards(".candidate").find((card) => card.id > drawn.id);
    (next ?? document.querySelector("#queue-end")).before(drawn);
  }
  for (const id of ["waiting", "queue-end"]) document.getElementById(id).replaceWith(fresh.getElementById(id));
  document.querySelector("#bulk").hidden = !cards(".candidate").length;
  if (document.activeElement === document.body && place && !document.getElementById(place)) goOnFrom(place);
  remember();
}

function redraw(card, drawn) {
  const hadFocus = focused() === card;
  box(drawn).checked = box(card).checked;
  card.replaceWith(drawn);
  if (hadFocus) drawn.focus({ preventScroll: true });
}

function decideSelected(action) {
  const some = ticked();
  if (!some.length) return tell("keys", "wait", ["Nothing was done: select at least one candidate first."]);
  if (action === "confirm") return decide(some, action);
  question.querySelector("ul").replaceChildren(...some.map((card) => element("li", {}, ...nameOf(card))));
  const confirmation = question.querySelector(".danger");
  confirmation.textContent = `Reject ${some.length} for good`;
  confirmation.onclick = () => {
    question.close();
    const left = some.filter((card) => cards().includes(card));
    if (left.length) reject(left);
  };
  question.showModal();
}

// Events

document.querySelector("main").addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  const action = event.submitter?.value ?? "confirm";
  const card = event.target.closest(".candidate");
  if (!card) decideSelected(action);
  else if (!card.matches(OPEN)) return;
  else if (!isReadable(card) && !(event.submitter && isInSight(event.submitter))) refuseOutOfSight();
  else if (action === "confirm") decide([card], action);
  else reject([card]);
});

document.addEventListener("click", (event) => {
  const card = event.target.closest(OPEN);
  // The second click of a double click would land on the candidate that moved up.
  if (card && event.detail > 1 && event.target.closest("button")) return event.preventDefault();
  if (event.target.closest("[data-select-all]")) {
    const checked = ticked().length < cards().length;
    for (const each of cards()) box(each).checked = checked;
    remember();
  } else if (card && event.target.closest("summary")) {
    // At once: the toggle event comes late enough for the first letters typed to act as shortcuts.
    event.preventDefault();
    // An edit stays in sight, since Approve saves it.
    card.querySelector("details").open = isEdited(card) || !card.querySelector("details").open;
    card.querySelector("[open] textarea")?.focus();
  } else if (card && event.target.closest("[data-discard]")) {
    card.querySelector("textarea").value = card.querySelector("[name=initial-text]").value;
    card.querySelector("details").open = false;
    card.focus();
  }
});

function editorKey(event, card) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
  if (event.key === "Escape" && card.matches(OPEN)) {
    card.querySelector("details").open = isEdited(card);
    card.focus();
  }
}

function move(card, key) {
  if (!card || !isInSight(card)) return goTo(cards().find(isReadable) ?? cards().find(isInSight) ?? cards()[0]);
  goTo(key === "j" ? following(card.id) : preceding(card.id));
}

document.addEventListener("keydown", (event) => {
  const card = focused();
  if (card && event.target.matches("textarea")) return editorKey(event, card);
  if (!shortcuts.checked || question.open || event.ctrlKey || event.metaKey || event.altKey) return;
  // By Shift and not by case, so that Caps Lock turns no decision into one for all.
  const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  if (!/^[jkaerxuAR]$/.test(key)) return;
  event.preventDefault();
  if (key === "j" || key === "k") return move(card, key);
  if (event.repeat) return;
  if (key === "u") undo(held.at(-1));
  else if (event.shiftKey) decideSelected(key === "A" ? "confirm" : "reject");
  else if (card?.matches(OPEN) && !isReadable(card)) refuseOutOfSight();
  else if (card?.matches(OPEN)) card.querySelector(`[data-key="${key}"]`)?.click();
});

document.addEventListener("change", remember);
document.addEventListener("focusin", () => focused() && remember());
shortcuts.addEventListener("change", () => localStorage.setItem("review-shortcuts", shortcuts.checked));
addEventListener("beforeunload", (event) => {
  const isSending = cards(".deciding").length > held.flatMap(({ some }) => some).length;
  if (isSending || cards().some(isEdited)) event.preventDefault();
});

// Leaving ends the time to undo. The next page may be drawn before these arrive, so it is told their keys.
addEventListener("pagehide", () => {
  const leaving = [...held].flatMap(release);
  const keys = leaving.map((card) => [card.id, card.querySelector("[name=key]").value]);
  sessionStorage.setItem("review-rejected", JSON.stringify(Object.fromEntries(keys)));
  for (const card of leaving) {
    const fields = fieldsOf(card, "reject");
    // A request that outlives its page must be small.
    for (const name of ["text", "initial-text"]) fields.delete(name);
    request(card.querySelector("form").getAttribute("action"), { method: "POST", body: fields, keepalive: true });
  }
});

function resume() {
  const { place = "", ticks = [] } = history.state ?? {};
  const rejected = JSON.parse(sessionStorage.getItem("review-rejected") ?? "{}");
  sessionStorage.removeItem("review-rejected");
  const late = cards().filter((card) => card.id in rejected);
  for (const card of late) card.querySelector("[name=key]").value = rejected[card.id];
  if (late.length) decide(late, "reject");
  for (const card of cards()) box(card).checked = ticks.includes(card.id);
  shortcuts.checked = localStorage.getItem("review-shortcuts") !== "false";
  const current = cards().find((card) => card.id >= place) ?? cards().at(-1);
  history.scrollRestoration = "manual";
  if (place) goTo(current);
  else if (shortcuts.checked) current?.focus({ preventScroll: true });
  remember();
}
resume();
