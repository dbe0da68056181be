// Keeps a draft on the page if it is too long for the server even to read and give back.

for (const form of document.forms) {
  const [limit, box] = [Number(form.dataset.limit), form.querySelector("textarea")];
  if (!limit || !box) continue;
  form.addEventListener("input", () => {
    const fields = [...new FormData(form)].map(([name, value]) => [name, String(value).replaceAll("\n", "\r\n")]);
    const fits = new URLSearchParams(fields).toString().length < limit;
    box.setCustomValidity(fits ? "" : "This is far too long to save. Shorten it, or sync it from a file.");
  });
}
