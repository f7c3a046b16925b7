// Import plugins find modules with unrs-resolver or oxc-resolver, whose native reads cannot be seen.
// What they were asked can be asked again, though, and a changed answer shows a change on disk.
"use strict";

/** @typedef {{ clearCache(): void }} Resolver */

const REPEATABLE = ["sync", "resolveFileSync", "resolveDtsSync"];
const HARMLESS = ["constructor", "clearCache", "cloneWithOptions"];

/** @type {Map<Resolver, Map<string, () => boolean>>} For each question, whether its answer holds. */
const asked = new Map();

/**
 * Records the questions to the instances of an add-on's `ResolverFactory`.
 * @param {unknown} factory
 * @param {() => void} goBlind Hears of any other use of them.
 * @returns {boolean} Whether `factory` is such a class.
 */
function watch(factory, goBlind) {
  const methods = typeof factory === "function" ? factory.prototype : undefined;
  if (typeof methods?.clearCache !== "function") return false;
  const names = Object.getOwnPropertyNames(methods).filter((name) => !HARMLESS.includes(name));
  return names.every((name) => {
    const original = methods[name];
    /** @type {(this: Resolver, ...args: unknown[]) => unknown} */
    const watched = function (...args) {
      if (!REPEATABLE.includes(name)) goBlind();
      const ask = () => original.apply(this, args);
      const answer = ask();
      const [question, said] = [JSON.stringify([name, args]), JSON.stringify(answer)];
      const questions = asked.get(this) ?? new Map();
      if (!questions.has(question)) questions.set(question, () => JSON.stringify(ask()) === said);
      asked.set(this, questions);
      return answer;
    };
    return Reflect.set(methods, name, watched);
  });
}

function areUsed() {
  return asked.size > 0;
}

function questionCount() {
  return [...asked.values()].reduce((count, questions) => count + questions.size, 0);
}

function answersHold() {
  for (const resolver of asked.keys()) resolver.clearCache();
  const checks = [...asked.values()].flatMap((questions) => [...questions.values()]);
  return checks.every((holds) => holds());
}

module.exports = { answersHold, areUsed, questionCount, watch };
