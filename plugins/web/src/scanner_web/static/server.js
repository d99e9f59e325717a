// Asks the server, and throws an error that holds its explanation.

export async function ask(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("the server does not answer. Is scanner serve still running?");
  });
  const content = await response.json().catch(() => null);
  if (response.ok && content) return content;
  const message = content?.description ?? `the server failed with status ${response.status}`;
  throw Object.assign(new Error(message), { status: response.status });
}
