// A generated image: a data address when it is new, or the id of a saved one.

import { request } from "../api.js";
import { el, fill, note } from "../dom.js";

const fetched = new Map();

// Fetched here because an <img> can't send the API key.
async function addressOf(source) {
  if (source.startsWith("data:")) return source;
  if (!fetched.has(source)) {
    const response = await request("GET", `app/images/${source}`);
    fetched.set(source, URL.createObjectURL(await response.blob()));
  }
  return fetched.get(source);
}

export function picture(source, prompt) {
  const image = el("img", { alt: `Generated image: ${prompt.slice(0, 200)}` });
  const link = el("a", {
    "data-icon": "download",
    "aria-label": "Download the image",
    download: "greenroute-image",
  });
  const figure = el("figure.picture", image, link);
  addressOf(source).then(
    (address) => (image.src = link.href = address),
    (error) => fill(figure, note("warn", `The image can’t be loaded. ${error.message}`)),
  );
  return figure;
}
