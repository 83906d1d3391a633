const inline = document.getElementById("episode-data");
const scene = inline ? JSON.parse(inline.textContent) : await (await fetch("./episode-data")).json();
for (const seat of scene.seats) {
  const line = document.createElement("li");
  line.textContent = `${seat.policy} scored ${seat.score.toFixed(2)}`;
  document.getElementById("scores").append(line);
}
