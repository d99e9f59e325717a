// Requests to the server. A failure is thrown as an error that holds the server's explanation.

export async function request(url, options = {}) {
  const token = sessionStorage.getItem("token");
  const authorization = options.withToken && token && { Authorization: `Bearer ${encodeURIComponent(token)}` };
  const response = await fetch(url, { ...options, headers: { ...options.headers, ...authorization } }).catch(() => {
    throw new Error("the server does not answer. Is scanner serve still running?");
  });
  if (response.ok) return response;
  const content = await response.json().catch(() => null);
  const message = content?.description ?? `the server failed with status ${response.status}`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const ask = async (url, options) => (await request(url, options)).json();

// Returns a function like `ask`, of which only the latest call ever settles: an old reply is never shown.
export function latestOnly() {
  let latest;
  return (url, options) => {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    return new Promise((resolve, reject) => ask(url, { ...options, signal }).then(
      (content) => signal.aborted || resolve(content), (error) => signal.aborted || reject(error)));
  };
}
