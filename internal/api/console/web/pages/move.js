// Giving links to another account, which admins do.
import * as api from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, withoutScheme } from "../lib/format.js";
import { field, select } from "../lib/forms.js";
import { toast } from "../lib/toast.js";

/**
 * @template Result
 * @param {string} title
 * @param {string} from
 * @param {(account: string) => Promise<Result>} submit
 * @param {Child} [progress]
 */
export async function askWhereTo(title, from, submit, progress) {
  const others = (await api.listAccounts()).accounts.filter((account) => account.name !== from);
  /** @type {[string, string][]} */
  const choices = others.map(({ name, suspended }) => [name, suspended ? `${name} (suspended, so links stop working)` : name]);
  const to = Object.assign(select("account", [["", "Choose one"], ...choices]), { required: true });
  return ask({
    title,
    content: [h("p", "", "Short links, destinations and statistics stay as they are."), field("To the account", to), progress],
    verb: "Move",
    submit: () => submit(to.value),
    blame: () => to,
  });
}

/** @param {Link} link */
export async function moveLink(link) {
  const moved = await askWhereTo(`Move ${withoutScheme(link.short_url)}`, link.account, (account) => api.updateLink(link, { account }));
  if (moved) toast(`Moved to ${moved.account}`, "good", () => api.updateLink(link, { account: link.account }));
}

/** @param {string} from */
export async function moveLinks(from) {
  const moved = await askWhereTo(`Move every link of ${from}`, from, (account) => api.moveLinks(from, account));
  if (moved) toast(`Moved ${count(moved.changed, "link")}`);
}
