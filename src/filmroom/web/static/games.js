// The list of games: a short address, and on a phone the games before the filters.

const filters = document.getElementById("filters");
const narrow = matchMedia("(max-width: 900px)");
const fold = () => (filters.open = !narrow.matches || "needed" in filters.dataset);
narrow.addEventListener("change", fold);
fold();

filters.querySelector("form").addEventListener("formdata", ({ formData }) => {
  const usual = { sort: "played", order: "desc" };
  for (const [name, value] of [...formData]) {
    if (value === "" || value === usual[name]) formData.delete(name);
  }
});
