// Sends a form without leaving the page, so that what was typed outlives a dead network or an ended session.
import { element } from "./notices.js";

const PATIENCE_MS = 60_000;
const { session, signIn } = document.querySelector("#tray")?.dataset ?? {};

export class NotSent extends Error {
  constructor(...words) {
    super();
    this.words = words;
  }
}

export function signInLink() {
  return element("a", { href: signIn, target: "_blank" }, "Sign in again in a new tab");
}

export async function request(address, options = {}) {
  try {
    const headers = { "X-Requested-With": "fetch" };
    const answer = await fetch(address, { headers, signal: AbortSignal.timeout(PATIENCE_MS), ...options });
    return { status: answer.status, location: answer.headers.get("Location"), text: await answer.text() };
  } catch {
    return { status: 0, text: "" };
  }
}

export function parse(answer) {
  return new DOMParser().parseFromString(answer.text, "text/html");
}

export async function send(address, body, options = {}) {
  const post = () => request(address, { method: "POST", body, ...options });
  let answer = await post();
  if (answer.status === 403) {
    // Signing in again changes the token that this page was drawn with.
    const fresh = await request(session);
    if (fresh.status === 200) body.set("csrfmiddlewaretoken", fresh.text);
    answer = fresh.status === 200 ? await post() : fresh;
  }
  const kept = "What you typed is still here.";
  if (answer.status === 401) {
    throw new NotSent(`Not saved: your session has ended. ${kept} `, signInLink(), ", then send it again.");
  }
  if (answer.status === 0 || answer.status >= 500) {
    throw new NotSent(`Keepwell did not answer, so take this as not saved. ${kept} Sending it again is safe.`);
  }
  if (answer.status >= 400 && !parse(answer).querySelector("body.console")) {
    throw new NotSent(`Not saved. ${parse(answer).querySelector("h1 + p")?.textContent ?? "Keepwell refused it."}`);
  }
  return answer;
}
