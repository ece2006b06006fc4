// The person's page works without this file. No text of theirs goes into the browser's storage.
"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Dates are in the browser's time zone, unless the app has set one.
const zone = `keepwell_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
if (!document.cookie.split("; ").includes(zone)) {
  document.cookie = `${zone}; Path=/me/; SameSite=Lax${location.protocol === "https:" ? "; Secure" : ""}`;
}

// A notice is told once, and not again after Back or a reload.
const address = new URL(location);
if (address.searchParams.has("notice")) {
  ["notice", "about"].forEach((name) => address.searchParams.delete(name));
  history.replaceState(history.state, "", address);
}

// A page that the browser has kept may show what has been forgotten since.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());

// Ticks in the lists. They are kept by id for as long as the tab, so they last from page to page and never move.

const listBoxes = () => all("[type=checkbox][form=several]");
const storedTicks = () => JSON.parse(sessionStorage.getItem("ticks")) ?? { ids: [] };

function ticks() {
  const { account, ids } = storedTicks();
  return new Set(account === byId("several").dataset.account ? ids : []);
}

function setTicks(ids) {
  sessionStorage.setItem("ticks", JSON.stringify({ account: byId("several").dataset.account, ids: [...ids] }));
  showTicks();
}

function showTicks() {
  const form = byId("several");
  if (!form) return;
  const ticked = ticks();
  const elsewhere = new Set(ticked);
  for (const box of listBoxes()) box.checked = elsewhere.delete(box.value);
  all("[type=hidden]", form).forEach((input) => input.remove());
  for (const value of elsewhere) form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "item", value }));
  for (const [id, count] of [["ticked", ticked.size], ["elsewhere", elsewhere.size]]) {
    byId(id).hidden = !count;
    byId(id).lastElementChild.textContent = count;
  }
  byId("untick").hidden = !ticked.size;
  byId("too-many").hidden = ticked.size <= form.dataset.most;
}

function dropTicks(gone) {
  const stored = storedTicks();
  sessionStorage.setItem("ticks", JSON.stringify({ ...stored, ids: stored.ids.filter((id) => !gone.includes(id)) }));
}

// Ticks on a page that asks what is to be forgotten. They belong to its entry in the history.

const choiceBoxes = () => all("[data-ticks] [type=checkbox]");
const nameOf = (box) => `${box.name}=${box.value}`;

function keepChoices() {
  history.replaceState({ choices: Object.fromEntries(choiceBoxes().map((box) => [nameOf(box), box.checked])) }, "");
}

function showChoices() {
  for (const box of choiceBoxes()) box.checked = history.state?.choices?.[nameOf(box)] ?? box.checked;
}

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-ticks]")) keepChoices();
  if (!listBoxes().includes(target)) return;
  const ticked = ticks();
  ticked[target.checked ? "add" : "delete"](target.value);
  setTicks(ticked);
});
document.addEventListener("click", ({ target }) => target.id === "untick" && setTicks([]));
showTicks();
showChoices();

// Forms are sent from here, so that a failure leaves the page, and what was typed in it, as they are.

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

function post(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const action = button?.getAttribute("formaction") ?? form.action;
  return fetch(action, { method: "POST", body, headers: { "X-Requested-With": "fetch" } });
}

function tell(form, trouble) {
  const notice = byId(trouble).content.firstElementChild.cloneNode(true);
  notice.id = "trouble";
  form.after(notice);
  notice.scrollIntoView({ block: "nearest" });
}

function troubleWith(response) {
  if (response.status === 403) return "signed-out";
  return response.status >= 500 || response.status === 429 ? "no-answer" : "refused";
}

async function send(form, button) {
  const response = await post(form, button);
  if (response.status === 204) {
    if (form.id === "forgetting") {
      const chosen = [...new FormData(form).getAll("item"), ...new URL(location).searchParams.getAll("item")];
      dropTicks(chosen.map((each) => each.split(":")[0]));
    }
    return location.assign(response.headers.get("Location"));
  }
  const page = [200, 409, 422].includes(response.status) && (await parse(response));
  if (!page || (!response.ok && !page.getElementById("notice"))) return tell(form, troubleWith(response));
  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  keepChoices();
  byId("notice")?.focus();
}

// The same page is drawn in the other language, and gets what was typed into this one.
async function changeLanguage(form, button) {
  form.elements.back.value = location.pathname + location.search;
  const response = await post(form, button);
  if (response.status === 204) return location.reload();
  if (!response.ok) return tell(form, troubleWith(response));
  const page = await parse(response);
  for (const field of all("#editor [name], #words", page)) {
    const old = field.id ? byId(field.id) : byId("editor")?.elements[field.name];
    if (old) Object.assign(field, { value: old.value, checked: old.checked });
  }
  Object.assign(document.documentElement, { lang: page.documentElement.lang, dir: page.documentElement.dir });
  document.title = page.title;
  document.body.replaceChildren(...page.body.children);
  showTicks();
  showChoices();
  document.querySelector("#language [aria-current]").focus({ preventScroll: true });
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form.id === "several") {
    if (button.name === "page" || ticks().size > form.dataset.most) event.preventDefault();
    if (button.name === "page") location.assign(`${button.formAction}?page=${button.value}`);
    return;
  }
  // Without a session there is nothing typed to lose. A download and signing out are the browser's to do.
  if (!document.querySelector("[name=mark]") || "native" in form.dataset) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  byId("trouble")?.remove();
  await (form.id === "language" ? changeLanguage : send)(form, button).catch(() => tell(form, "no-answer"));
  form.ariaBusy = null;
});
