// Calls berth. The token lasts as long as the tab, and travels only in its header.

const ROOT = new URL("../", import.meta.url);
const TOKEN = "berth token";
const PATIENCE_MS = 90_000;
/** @type {Set<AbortController>} */
const questions = new Set();

/** Hangs up on the searches under way, which berth then cancels. */
export const cancelQuestions = () => questions.forEach((each) => each.abort("cancelled"));

/** @type {string[] | null} The caller's roles; null where berth asks for no token. */
let roles = null;

/** @type {(known: string[] | null) => void} */
export const keepRoles = (known) => { roles = known; };

/** Whether berth would let the caller do what needs that role.
 * @type {(role: "admin" | "scheduler") => boolean} */
export const may = (role) => roles === null || roles.includes("admin") || roles.includes(role);

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. @param {string} message @param {any} [problem] berth's own account. */
  constructor(status, message, problem) {
    super(message);
    this.status = status;
    this.problem = problem;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** @type {(token: string | null) => void} */
export const keepToken = (token) => (token === null ? sessionStorage.removeItem(TOKEN) : sessionStorage.setItem(TOKEN, token));

/** A template tag that keeps each value within its segment or parameter.
 * @type {(pieces: TemplateStringsArray, ...values: (string | number)[]) => string} */
export const path = (pieces, ...values) => String.raw(pieces, ...values.map(encodeURIComponent));

/** @type {(target: string, options: RequestInit, mayCancel?: boolean) => Promise<any>} */
async function call(target, options, mayCancel = false) {
  const token = sessionStorage.getItem(TOKEN);
  const giveUp = new AbortController();
  if (mayCancel) questions.add(giveUp);
  const timer = setTimeout(() => giveUp.abort(), PATIENCE_MS);
  const response = await fetch(new URL(target, ROOT), {
    ...options, signal: giveUp.signal, cache: "no-store", headers: token === null ? {} : { "X-Auth-Token": token },
  }).catch(() => {
    if (giveUp.signal.reason === "cancelled") throw new ApiError(0, "Cancelled.");
    throw new ApiError(0, "berth did not answer. Check that it is running and can be reached.");
  }).finally(() => {
    clearTimeout(timer);
    questions.delete(giveUp);
  });
  if (response.status === 204) return null;
  const body = await response.json().catch(() => null);
  if (response.ok && body !== null) return body;
  const problem = body?.errors?.[0];
  const fallback = `The answer, with status ${response.status}, was not berth's. Check any proxy in between.`;
  throw new ApiError(response.status, problem?.detail ?? fallback, problem);
}

/** @type {(target: string) => Promise<any>} */
export const get = (target) => call(target, {});

/** @type {(target: string, body?: object) => Promise<any>} */
export const post = (target, body = {}) => call(target, { method: "POST", body: JSON.stringify(body) });

/** @type {(target: string, body: object) => Promise<any>} */
export const put = (target, body) => call(target, { method: "PUT", body: JSON.stringify(body) });

/** A POST that changes nothing which matters, and so may be cancelled.
 * @type {(target: string, body: object) => Promise<any>} */
export const ask = (target, body) => call(target, { method: "POST", body: JSON.stringify(body) }, true);

/** @type {(target: string) => Promise<null>} */
export const remove = (target) => call(target, { method: "DELETE" });

/** Every entry of a list, through all its pages.
 * @type {(target: string, key: string) => Promise<any[]>} */
export async function getAll(target, key) {
  const pages = [await get(`${target}?limit=20000`)];
  for (let marker; (marker = pages[pages.length - 1].next) !== null;) {
    pages.push(await get(target + path`?limit=20000&marker=${marker}`));
  }
  return pages.flatMap((page) => page[key]);
}
