// Conveniences only: every page works without a script.
import { dismiss, tell } from "./notices.js";
import { NotSent, parse, send, signInLink } from "./sending.js";

document.body.classList.add("scripted");

// On the document, since htmx brings this button in when an erasure finishes.
document.addEventListener("click", (event) => event.target.closest("[data-print]") && window.print());

// A page that the browser kept whole may show a secret, or what has been forgotten since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

function showOutcome() {
  const invalid = document.querySelector("main [aria-invalid=true]:is(input, select, textarea)");
  const outcome = invalid ?? document.querySelector("main :is([data-outcome], [role=alert])");
  if (!outcome) return false;
  if (!invalid) outcome.tabIndex = -1;
  outcome.focus({ preventScroll: true });
  outcome.scrollIntoView({ block: "center" });
  return true;
}
showOutcome();

// An answer that is no redirect takes the page's place and leaves no step in the history, so a reload sends nothing.
async function submit(form, submitter) {
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  form.ariaBusy = "true";
  try {
    const answer = await send(address, new URLSearchParams(new FormData(form, submitter)));
    dismiss("network");
    if (answer.location) return location.assign(answer.location);
    const main = parse(answer).querySelector("main");
    document.querySelector("main").replaceWith(main);
    htmx.process(main);
    if (!showOutcome()) {
      main.tabIndex = -1;
      main.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
  } catch (failure) {
    form.ariaBusy = null;
    if (!(failure instanceof NotSent)) throw failure;
    tell("network", "bad", failure.words);
  }
}

const DOUBLE_CLICK_MS = 3000;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.closest(".console main")) {
    event.preventDefault();
    if (!form.ariaBusy) submit(form, event.submitter);
  } else if (event.timeStamp - sentAt.get(form) < DOUBLE_CLICK_MS) {
    // The second answer would replace the first, and say that the link was spent.
    event.preventDefault();
  } else sentAt.set(form, event.timeStamp);
});

// Filters that apply as they change are written to the address, where Back and reload find them.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.xhr.status === 200 && detail.elt.matches(".filters")) history.replaceState(null, "", detail.xhr.responseURL);
});

const STALE = "so this page may be out of date.";
document.addEventListener("htmx:sendError", () => tell("network", "bad", [`Keepwell did not answer, ${STALE}`]));
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { status } = detail.xhr;
  if (status === 401) tell("network", "bad", [`Your session has ended, ${STALE} `, signInLink(), "."]);
  else if (status >= 400) tell("network", "bad", [`Keepwell could not answer, ${STALE}`]);
  else dismiss("network");
  if (status >= 400) detail.shouldSwap = false;
});
