/** One story, through every format and framework. What counts is the request that the model receives. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Chat, HOSTS, INSTRUCTIONS } from "./support/hosts.js";
import { change, commit, search } from "./support/model.js";
import { kw, save, texts } from "./support/service.js";

for (const [name, host] of Object.entries(HOSTS)) {
  test(`${name}: remember, use, correct and forget, and then the request holds none of it`, async (t) => {
    const chat = await Chat.start(t, host);
    const { account, model } = chat;
    await chat.say("Hello", { text: "Good morning." });
    await save(account, "Likes jazz");

    await chat.say(
      "Lovely weather. Remember that I live in Berlin.",
      {
        thinking: "Berlin is worth saving.",
        text: "Saving Berlin.",
        ...commit("save", { text: "Lives in Berlin", kind: "fact", quote: "remember that I live in Berlin" }),
      },
      { text: "Berlin is saved." },
    );
    assert.deepEqual(await texts(account), ["Likes jazz", "Lives in Berlin"]);

    await chat.say("Where is my home?", { thinking: "Berlin, I think.", ...search("home") }, { text: "By the Spree." });
    model.saw([INSTRUCTIONS, '] \\"Lives in Berlin', "Saving Berlin.", "that I live in Berlin"]);
    assert.ok(model.seen.indexOf(INSTRUCTIONS) < model.seen.indexOf("<memory>"));

    const correction = "No, I live in Lisbon.";
    await chat.say(
      correction,
      { thinking: "So not Berlin.", ...search("home") },
      change("replace", "Berlin", { text: "Lives in Lisbon", quote: correction }),
      { thinking: "Lisbon it is.", text: "Lisbon, not Berlin." },
    );
    model.saw(["Lives in Lisbon", "jazz", "updated"], ["Berlin", "Spree"]);

    await chat.say("Which river is near?", { text: "The Tagus." });
    await chat.say("Thanks.");
    model.saw(["Lisbon", "Tagus"], ["Berlin", "Spree"]);

    const wish = "Forget where I live.";
    const turn = await chat.say(
      wish,
      { thinking: "Lisbon has to go.", ...search("home") },
      change("forget", "Lisbon", { quote: wish }),
      { text: "I have forgotten Lisbon." },
    );
    model.saw(["forgotten", "jazz"], ["Lisbon", "Tagus", "Berlin", "Spree"]);
    assert.deepEqual([turn.receipts.map(({ outcome }) => outcome), turn.problem], [["forgotten"], undefined]);
    assert.equal((await kw.getRun({ id: turn.run?.id ?? "" })).status, "answered");

    await chat.say("Where is my home?");
    model.saw(["jazz", "Good morning."], ["Lovely weather.", "Lisbon", "Tagus", "Berlin", "Spree"]);
    assert.match(JSON.stringify(chat.history), /Lives in Berlin/);
  });

  test(`${name}: a forget from outside reaches the history, also in the middle of a turn`, async (t) => {
    const chat = await Chat.start(t, host);
    const { account, model } = chat;
    const [bees, hens] = [await save(account, "Keeps bees"), await save(account, "Keeps hens")];
    await save(account, "Likes jazz");
    await chat.say("Which hobbies?", { thinking: "Maybe bees.", ...search("bees") }, { text: "You make honey." });
    await chat.say("Thanks.");
    model.saw(["bees", "honey", "hens"]);

    await kw.forget({ account, memory: bees.memory });
    await chat.say("Any animals?", { thinking: "Surely hens.", ...search("hens") }, async () => {
      model.saw(["hens", "jazz"], ["bees", "honey"]);
      await kw.forget({ account, memory: hens.memory });
      return { thinking: "Those hens again.", text: "Eggs!", ...search("music") };
    });

    model.saw(["jazz"], ["bees", "honey", "hens", "Eggs"]);
  });
}
