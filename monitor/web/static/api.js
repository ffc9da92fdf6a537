// The daemon's JSON API. Paths are relative, so the page also works under a reverse proxy's prefix.

import { searchOf } from "./address.js";

const TIMEOUT_MS = 10000;

// `status` is null if no answer came.
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function url(parts, query = {}) {
  return `api/v1/${parts.map(encodeURIComponent).join("/")}${searchOf(query)}`;
}

export function get(parts, query) {
  return send(url(parts, query), { signal: AbortSignal.timeout(TIMEOUT_MS) });
}

// For `catch`: what is not there is null.
export function absent(error) {
  if (error.status !== 404) throw error;
  return null;
}

// The same for a stored signal, which may also lack an axis or lie on a failed disk. The header tells of the disk.
export function unavailable(error) {
  return error.status === 400 ? null : absent(error);
}

// Returns a function that gives what `load` gives, and asks again only when `key` is not what it was the time before.
// `kept` is the object that it fills, and `earlier` is that of the time before.
export function keeping(kept, earlier = {}) {
  return async (name, key, load) => {
    const text = JSON.stringify(key);
    kept[name] = earlier[name]?.text === text ? earlier[name] : { text, value: await load() };
    return kept[name].value;
  };
}

// It has no time limit: giving up on the answer would not stop the change.
export async function post(parts, body) {
  const token = sessionStorage.getItem("token");
  if (/[^ -~]/.test(token ?? "")) throw new Failure(401, "that is not the daemon's token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  return send(url(parts), { method: "POST", headers, body: JSON.stringify(body) });
}

async function send(target, options) {
  const response = await fetch(target, options).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  if (answer?.error) throw new Failure(response.status, answer.error);
  throw new Failure(null, "the daemon does not answer");
}
