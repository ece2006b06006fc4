// Notices that stay in view wherever the page is scrolled to. Each topic shows only its latest.
const shown = new Map();

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label, onclick) {
  return element("button", { type: "button", className: "button small", onclick }, label);
}

export function tell(topic, tone, words, control = button("Close", () => dismiss(topic))) {
  dismiss(topic);
  const notice = element("div", { className: `notice ${tone}` }, element("div", {}, ...words), control);
  if (tone === "bad") notice.role = "alert";
  shown.set(topic, notice);
  document.querySelector("#tray").append(notice);
}

export function dismiss(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}
