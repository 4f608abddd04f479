// The timeline. Each event is a row, since a run's time passes in bursts, and only the rows in view are drawn.
// Users' text reaches the page through textContent and fillText alone.
"use strict";

const $ = (id) => document.getElementById(id);
const [header, ...events] = JSON.parse($("trace").textContent);
events.forEach((event, index) => { event.index = index; });

const TIME_WIDTH = 80, FULL_ROW = 22, LEAST_TEXT_ROW = 12, LATER_US = 100000, MOST_ZNODES = 2000;
const view = { shown: [], matches: [], selected: null, rowHeight: FULL_ROW, laneWidth: 0 };

function element(tag, text, className) {
  return Object.assign(document.createElement(tag), { textContent: text, className: className ?? "" });
}

const seconds = (us, digits) => (Math.floor(us / 10 ** (6 - digits)) / 10 ** digits).toFixed(digits);
const colour = (name) => getComputedStyle(document.body).getPropertyValue("--" + name);

// ---- What the trace says ----

// Processes first, then servers.
function findLanes() {
  const servers = new Set(events.filter((event) => event.kind === "server").map((event) => event.node));
  const names = new Set(events.filter((event) => event.kind !== "process" || !event.quiet || event.node !== "test")
    .flatMap((event) => [event.node, event.peer]));
  const processes = [...names].filter((name) => name && !servers.has(name));
  return new Map([...processes, ...servers].map((name, place) => [name, place]));
}

function findBands() {
  const bands = [], open = new Map();
  const begin = (kind, node, key, event) => {
    const band = { kind, node, label: event.subject ?? event.text, from: event.index, to: events.length };
    const id = JSON.stringify([kind, node, key]);
    bands.push(band);
    open.set(id, [...open.get(id) ?? [], band]);
  };
  const end = (kind, node, key, event) => {
    const band = open.get(JSON.stringify([kind, node, key]))?.shift();
    if (band) band.to = event.index;
  };
  for (const event of events) {
    if (event.kind === "session-opened") begin("session", event.node, event.subject, event);
    if (event.kind === "session-ended") end("session", event.peer, event.subject, event);
    if (event.kind === "hold") begin("hold", event.node, event.subject, event);
    if (event.kind === "release") end("hold", event.node, event.subject, event);
    if (event.kind === "condition") end("fault", event.node, "", event);
    if (event.kind === "condition" && event.text) begin("fault", event.node, "", event);
  }
  return bands;
}

function znodesAt(index) {
  const znodes = new Map();
  for (const event of events.slice(0, index + 1)) {
    if (event.kind === "created" || event.kind === "changed") znodes.set(event.subject, event);
    if (event.kind === "deleted") znodes.delete(event.subject);
  }
  const key = (path) => path.replaceAll("/", "\0"); // so that children follow their parent
  return [...znodes.values()].sort((a, b) => (key(a.subject) < key(b.subject) ? -1 : 1));
}

const lanes = findLanes(), bands = findBands();

// ---- Drawing ----

// The first row that shows this event, or a later one.
function rowOf(index) {
  let low = 0, high = view.shown.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (view.shown[middle].index < index) low = middle + 1; else high = middle;
  }
  return low;
}

const laneX = (name) => TIME_WIDTH + (lanes.get(name) + 0.5) * view.laneWidth;
const rowY = (row) => (row + 0.5) * view.rowHeight - $("scroller").scrollTop;

function blankCanvas(canvas, width, height) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: width + "px", height: height + "px" });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function drawHeads(width) {
  const pen = blankCanvas($("heads"), width, 26);
  Object.assign(pen, { font: "bold 12px system-ui, sans-serif", textAlign: "center", fillStyle: colour("ink") });
  const every = Math.ceil(28 / view.laneWidth);
  for (const [name, place] of lanes)
    if (place % every === 0) pen.fillText(name, laneX(name), 18, every * view.laneWidth - 4);
}

function drawBands(pen, height) {
  const shapes = { fault: [0.9, 0.2], session: [0.1, 1], hold: [0.24, 1] }; // share of the lane, opacity
  for (const [kind, [share, opacity]] of Object.entries(shapes)) {
    Object.assign(pen, { fillStyle: colour(kind), globalAlpha: opacity });
    for (const band of bands) {
      if (band.kind !== kind) continue;
      const early = kind === "fault" ? 1 : 0; // a condition is noted just after the fault that causes it
      const top = rowY(rowOf(band.from) - early), bottom = rowY(rowOf(band.to) - early) + (band.to === events.length ? view.rowHeight : 0);
      const width = Math.max(1, share * view.laneWidth);
      if (top < height && bottom > 0) pen.fillRect(laneX(band.node) - width / 2, top, width, Math.max(1, bottom - top));
    }
  }
  pen.globalAlpha = 1;
}

function drawArrow(pen, fromX, toX, y) {
  const back = fromX < toX ? -6 : 6;
  pen.fillRect(Math.min(fromX, toX), y - 0.5, Math.abs(toX - fromX), 1);
  if (view.rowHeight < 6) return;
  pen.fill(new Path2D(`M${toX} ${y}l${back} -3.5v7z`));
}

function drawEvent(pen, event, y, colours, width) {
  const isFault = event.kind === "fault" || event.kind === "departure";
  pen.fillStyle = colours[isFault ? "fault" : event.kind] ?? colours.faint;
  const isHandshake = event.kind === "session-opened" || (event.kind === "connection" && event.subject);
  const isMessage = event.peer && (isHandshake || ["request", "ping", "watch"].includes(event.kind));
  if (event.kind === "failure") {
    pen.fillRect(TIME_WIDTH, y - 1.5, width - TIME_WIDTH, 3);
  } else if (isMessage) {
    const [from, to] = event.kind === "watch" ? [event.peer, event.node] : [event.node, event.peer];
    drawArrow(pen, laneX(from), laneX(to), y);
  } else if (lanes.has(event.node ?? event.peer)) {
    const size = Math.min(4.5, view.rowHeight / 3 + 1);
    pen.fill(new Path2D(`M${laneX(event.node ?? event.peer)} ${y - size}l${size} ${size}l${-size} ${size}l${-size} ${-size}z`));
  }
}

function makeRow(row) {
  const event = view.shown[row], earlier = view.shown[row - 1], height = Math.max(view.rowHeight, LEAST_TEXT_ROW);
  const line = element("div", "", "row"), text = element("span", "");
  if (/^[a-z-]+$/.test(event.kind)) line.classList.add(event.kind);
  line.classList.toggle("quiet", event.quiet === true);
  line.classList.toggle("selected", event === view.selected);
  line.classList.toggle("match", event.matches === true);
  line.classList.toggle("later", view.rowHeight >= LEAST_TEXT_ROW && event.time_us - earlier?.time_us >= LATER_US);
  Object.assign(line.style, { top: rowY(row) - height / 2 + "px", height: height + "px" });
  text.append(element("b", event.node ? event.node + " " : ""), event.text ?? "");
  line.append(element("time", seconds(event.time_us, 3)), text);
  line.addEventListener("click", (click) => { click.stopPropagation(); select(event); });
  return line;
}

// Zoomed out, a line of text stands for many rows, and shows the one that matters most.
function weightOf(event) {
  const weight = ["release", "session-ended", "hold", "departure", "fault", "failure"].indexOf(event.kind);
  return event === view.selected ? 9 : event.matches ? 8 : weight;
}

function draw() {
  const scroller = $("scroller"), height = scroller.clientHeight;
  view.laneWidth = Math.min(68, scroller.clientWidth * 0.45 / Math.max(1, lanes.size));
  const width = TIME_WIDTH + lanes.size * view.laneWidth;
  scroller.style.setProperty("--lanes-width", width - TIME_WIDTH + 8 + "px");
  drawHeads(width);
  const pen = blankCanvas($("lanes"), width, height);
  pen.fillStyle = colour("line");
  for (const name of lanes.keys()) pen.fillRect(Math.round(laneX(name)) - 0.5, 0, 1, height);
  drawBands(pen, height);

  const colours = { faint: colour("faint"), fault: colour("fault"), failure: colour("failure"), watch: colour("watch"), hold: colour("hold") };
  const end = Math.min(view.shown.length, Math.ceil((scroller.scrollTop + height) / view.rowHeight));
  const perLine = Math.ceil(LEAST_TEXT_ROW / view.rowHeight), first = Math.floor(scroller.scrollTop / view.rowHeight / perLine) * perLine;
  const rows = [];
  for (let start = first; start < end; start += perLine) {
    let best = start;
    for (let row = start; row < Math.min(end, start + perLine); row++) {
      const event = view.shown[row];
      if (weightOf(event) > weightOf(view.shown[best])) best = row;
      if (view.rowHeight >= 1 || weightOf(event) >= 3) drawEvent(pen, event, rowY(row), colours, width);
    }
    const line = makeRow(best);
    if (perLine > 1) line.style.top = rowY(start - 0.5) + "px";
    rows.push(line);
  }
  $("rows").replaceChildren(...rows);
}

function showSelection() {
  const event = view.selected;
  const holders = bands.filter((band) => band.kind === "hold" && band.from <= event.index && event.index < band.to);
  const faults = bands.filter((band) => band.kind === "fault" && band.from <= event.index && event.index < band.to);
  const list = (some) => some.map((band) => `${band.node}: ${band.label}`).join("; ");
  const facts = { what: event.text, time: seconds(event.time_us, 6) + " s", step: event.step, node: event.node,
                  with: event.peer, data: event.data, holders: list(holders), faults: list(faults) };
  $("event").replaceChildren(...Object.entries(facts).filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", name), element("dd", value)]));

  const znodes = znodesAt(event.index);
  const items = znodes.slice(0, MOST_ZNODES).map((znode) => {
    const names = znode.subject.split("/"), item = element("li", "/" + names.at(-1));
    item.style.paddingLeft = Math.min(names.length - 2, 12) * 12 + "px";
    item.title = znode.subject;
    item.append(element("small", (znode.peer ? ` (${znode.peer})` : "") + (znode.data ? ` = ${znode.data}` : "")));
    return item;
  });
  if (znodes.length > MOST_ZNODES) items.push(element("li", `and ${znodes.length - MOST_ZNODES} more`));
  $("tree").replaceChildren(...items.length ? items : [element("li", "none")]);
}

// ---- Steering ----

function select(event) {
  if (!event) return;
  view.selected = event;
  const scroller = $("scroller"), y = rowY(rowOf(event.index));
  if (y < view.rowHeight / 2 || y > scroller.clientHeight - view.rowHeight / 2) scroller.scrollTop += y - scroller.clientHeight / 2;
  const place = view.matches.indexOf(event) + 1;
  $("matches").value = $("search").value ? `${place || "-"} of ${view.matches.length}` : "";
  showSelection();
  draw();
}

// From the whole run on one screen to a full row for each event.
function zoom() {
  const scroller = $("scroller"), whole = Math.min(FULL_ROW / 2, (scroller.clientHeight - FULL_ROW) / Math.max(1, view.shown.length));
  view.rowHeight = whole * (FULL_ROW / whole) ** ($("zoom").value / 100);
  $("spacer").style.height = view.shown.length * view.rowHeight + FULL_ROW / 2 + "px";
  if (view.selected) scroller.scrollTop = rowOf(view.selected.index) * view.rowHeight - scroller.clientHeight / 2;
  draw();
}

function filter() {
  const words = $("search").value.toLowerCase(), node = $("node").value;
  const [pings, details, requests, onlyMatches] = ["pings", "details", "requests", "only-matches"].map((id) => $(id).checked);
  view.shown = events.filter((event) => {
    event.matches = words !== "" && `${event.node ?? ""} ${event.text ?? ""} ${event.data ?? ""}`.toLowerCase().includes(words);
    if (event.kind === "condition") return false;
    if (event.kind === "failure") return true;
    if ((node && event.node !== node && event.peer !== node) || (onlyMatches && words && !event.matches)) return false;
    if (event.matches) return true;
    return event.kind === "ping" ? pings : event.kind === "request" ? requests : details || !event.quiet;
  });
  view.matches = view.shown.filter((event) => event.matches);
  zoom();
  select(view.selected);
}

function selectMatch(forwards) {
  const from = view.selected?.index ?? -1;
  select(forwards ? view.matches.find((event) => event.index > from) ?? view.matches[0]
                  : view.matches.findLast((event) => event.index < from) ?? view.matches.at(-1));
}

document.title = $("title").textContent = `${header.scenario ?? "trace"}, ${header.seed ? `seed ${header.seed}` : "in real time"}`;
$("failure").textContent = header.failure ?? "";
for (const name of lanes.keys()) $("node").add(new Option(name, name));
for (const id of ["only-matches", "node", "requests", "details", "pings"]) $(id).addEventListener("change", filter);
$("search").addEventListener("input", filter);
$("zoom").addEventListener("input", zoom);
$("controls").addEventListener("submit", (submit) => submit.preventDefault());
$("search").addEventListener("keydown", (key) => { if (key.key === "Enter") selectMatch(!key.shiftKey); });
$("next").addEventListener("click", () => selectMatch(true));
$("previous").addEventListener("click", () => selectMatch(false));
$("to-end").addEventListener("click", () => select(view.shown.at(-1)));
$("scroller").addEventListener("scroll", draw);
$("scroller").addEventListener("keydown", (key) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[key.key];
  if (!move || !view.selected) return;
  key.preventDefault();
  select(view.shown[rowOf(view.selected.index) + move]);
});
addEventListener("resize", zoom);
filter();
select(view.shown.at(-1));
