import { randomID } from "./dom.js";

/** Sending the same draft again after a failure reuses its key, so that it cannot make its links twice. */
export function idempotencyKeys() {
  let attempt = { draft: "", key: "" };
  return {
    /** @param {Draft | Draft[]} draft */
    draft(draft) {
      if (attempt.draft !== JSON.stringify(draft)) attempt = { draft: JSON.stringify(draft), key: randomID() };
      return attempt.key;
    },
    forget: () => (attempt = { draft: "", key: "" }),
  };
}
