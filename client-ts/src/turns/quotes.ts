/** Finding, in the person's message, the sentences that a commit quoted. Case, spacing and punctuation may differ. */

import { isJson, type Json, listed } from "../json.js";

function letters(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** The places in a message that hold the person's words, which are alike in every format. */
function texts(message: Json): [place: Json, field: string][] {
  if (typeof message.content === "string") return [[message, "content"]];
  const parts = listed(message.content).filter(isJson);
  return parts.filter((part) => part.type === "text" || part.type === "input_text").map((part) => [part, "text"]);
}

export function wordsOf(message: Json): string {
  return texts(message)
    .map(([place, field]) => String(place[field]))
    .join("\n");
}

export function removeWords(message: Json, replacement: string): void {
  for (const [place, field] of texts(message)) place[field] = replacement;
}

export function isQuoted(message: Json, quote: string): boolean {
  return letters(wordsOf(message)).includes(letters(quote));
}

/** Puts `replacement` in the place of each sentence that one of the quotes touches. */
export function removeQuoted(message: Json, quotes: string[], replacement: string): void {
  const segmenter = new Intl.Segmenter("und", { granularity: "sentence" });
  let said = "";
  const places = texts(message).map(([place, field]) => {
    const sentences = Array.from(segmenter.segment(String(place[field])), ({ segment }) => {
      const start = said.length;
      said += letters(segment);
      return { segment, start, end: said.length };
    });
    return { place, field, sentences };
  });
  const quoted = new Uint8Array(said.length);
  for (const quote of quotes.map(letters).filter(Boolean)) {
    for (let at = said.indexOf(quote); at >= 0; at = said.indexOf(quote, at + quote.length)) {
      quoted.fill(1, at, at + quote.length);
    }
  }
  for (const { place, field, sentences } of places) {
    place[field] = sentences
      .map(({ segment, start, end }) =>
        quoted.subarray(start, end).includes(1) ? replacement + segment.slice(segment.trimEnd().length) : segment,
      )
      .join("");
  }
}
