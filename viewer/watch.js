// Plays the saved game in COMPRESSED_GAME. saved_game.py has its schema.
const LOOPS_PER_SECOND = 22.4, UNIT_FIELD_COUNT = 8, KEYFRAME_INTERVAL = 32;
const NEUTRAL_ALLIANCE = 3, VISIBILITY_MASK = 3, CREEP_BIT = 4;
const MAX_ZOOM = 12, MAX_LISTED_ACTIONS = 9, ALWAYS_LISTED_FEATURES = 9;
const ALLIANCE_COLORS = { 1: "#5fe08a", 2: "#e0d05f", 3: "#6fb7d8", 4: "#ff6b5e" };
const EFFECT_COLORS = { 0: "#ffe08a", 1: "#7ac8ff", 6: "#ffffff22", 11: "#ff9d3c" };
const FOG_BRIGHTNESS = [0.42, 0.62, 1]; // hidden, explored, visible

const getElement = (id) => document.getElementById(id);
const decodeBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

function formatGameTime(loop) {
  const seconds = Math.floor(loop / LOOPS_PER_SECOND);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function createRow(name, value, fraction = 0, className = "") {
  const cells = [name.replaceAll("_", " "), value].map((text) => createElement("span", "", text));
  const row = createElement("div", `row ${className}`, ...cells);
  row.style.setProperty("--fraction", `${100 * fraction}%`);
  return row;
}

function decodeUnits(values) {
  const units = [];
  for (let offset = 0; offset < values.length; offset += UNIT_FIELD_COUNT) {
    const [id, type, alliance, x, y, health, progress, display] = values.slice(offset, offset + UNIT_FIELD_COUNT);
    units.push({ id, type, alliance, x: x / 8, y: y / 8, health, progress, display });
  }
  return units;
}

function applyShadingDelta(shading, frame) {
  for (let run = 0, start = 0; run < frame.shading.length; start += frame.shading[run], run += 2) {
    const length = frame.shading[run], bits = frame.shading[run + 1];
    for (let cell = start; bits && cell < start + length; cell++) shading[cell] ^= bits;
  }
}

function getCellRange(coordinates) {
  return coordinates.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value + 1)], [1e9, 0]);
}

function getUnitColor(unit, name) {
  if (unit.alliance !== NEUTRAL_ALLIANCE || /Mineral/.test(name)) return ALLIANCE_COLORS[unit.alliance];
  return /Geyser/.test(name) ? "#5aa37a" : "#8a7f70";
}

// The terrain, with creep and fog. Frames hold only deltas, so keyframes are kept for seeking.
class TerrainLayer {
  constructor(game) {
    this.game = game;
    this.heights = decodeBase64(game.terrain.ground);
    const { width } = game.terrain;
    this.canvas = Object.assign(document.createElement("canvas"), { width, height: this.heights.length / width });
    const levels = [...new Set(this.heights)].filter(Boolean);
    [this.minHeight, this.maxHeight] = [Math.min(...levels), Math.max(...levels)];
    const shading = new Uint8Array(this.heights.length);
    this.keyframes = [];
    game.frames.forEach((frame, index) => {
      applyShadingDelta(shading, frame);
      if (index % KEYFRAME_INTERVAL === 0) this.keyframes.push(shading.slice());
    });
  }

  renderFrame(frameIndex, showFog) {
    const cacheKey = `${frameIndex} ${showFog}`;
    if (this.cacheKey === cacheKey) return this.canvas;
    const keyframeIndex = Math.floor(frameIndex / KEYFRAME_INTERVAL), shading = this.keyframes[keyframeIndex].slice();
    for (let index = keyframeIndex * KEYFRAME_INTERVAL + 1; index <= frameIndex; index++) {
      applyShadingDelta(shading, this.game.frames[index]);
    }
    const image = new ImageData(this.canvas.width, this.canvas.height);
    this.heights.forEach((height, cell) => {
      const level = 78 + 44 * (height - this.minHeight) / (this.maxHeight - this.minHeight || 1);
      const brightness = level * (showFog ? FOG_BRIGHTNESS[shading[cell] & VISIBILITY_MASK] : 1);
      const [red, green, blue] = shading[cell] & CREEP_BIT ? [1.0, 0.62, 1.25] : [0.95, 0.93, 0.86];
      image.data.set([brightness * red, brightness * green, brightness * blue, height ? 255 : 0], 4 * cell);
    });
    this.canvas.getContext("2d").putImageData(image, 0, 0);
    this.cacheKey = cacheKey;
    return this.canvas;
  }
}

// The map canvas. x and y are the map coordinates of its center.
class MapView {
  constructor(game) {
    Object.assign(this, { game, terrain: new TerrainLayer(game), canvas: getElement("map"), zoom: 1, units: [] });
    const { heights } = this.terrain, { width } = game.terrain;
    const pathableCells = [...heights.keys()].filter((cell) => heights[cell]);
    const [left, right] = getCellRange(pathableCells.map((cell) => cell % width));
    const [bottom, top] = getCellRange(pathableCells.map((cell) => Math.floor(cell / width)));
    Object.assign(this, { x: (left + right) / 2, y: (bottom + top) / 2, width: right - left + 4, height: top - bottom + 4 });
    this.canvas.onwheel = (event) => this.handleWheel(event);
    this.canvas.onpointermove = (event) => this.handlePointerMove(event);
  }

  getMapPosition(event) {
    return [
      this.x + (event.offsetX - this.canvas.clientWidth / 2) / this.scale,
      this.y - (event.offsetY - this.canvas.clientHeight / 2) / this.scale,
    ];
  }

  handleWheel(event) {
    event.preventDefault();
    const [x, y] = this.getMapPosition(event);
    const zoom = Math.min(Math.max(this.zoom * Math.exp(-event.deltaY / 400), 1), MAX_ZOOM), factor = zoom / this.zoom;
    Object.assign(this, { zoom, x: x + (this.x - x) / factor, y: y + (this.y - y) / factor });
  }

  handlePointerMove(event) {
    if (event.buttons) {
      this.x -= event.movementX / this.scale;
      this.y += event.movementY / this.scale;
    }
    const [x, y] = this.getMapPosition(event), { types } = this.game;
    const hovered = this.units.findLast((unit) => Math.hypot(unit.x - x, unit.y - y) < types[unit.type][1] + 0.3);
    getElement("hovered-unit").textContent = hovered ? `${types[hovered.type][0]} ${hovered.health}%` : "";
  }

  // fraction interpolates the units' positions toward the next frame.
  drawFrame(frameIndex, fraction) {
    const { canvas, game } = this, frame = game.frames[frameIndex], context = canvas.getContext("2d");
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    this.scale = this.zoom * Math.min(canvas.clientWidth / this.width, canvas.clientHeight / this.height);
    const scale = this.scale * devicePixelRatio;
    context.setTransform(scale, 0, 0, -scale, canvas.width / 2 - scale * this.x, canvas.height / 2 + scale * this.y);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.terrain.renderFrame(frameIndex, getElement("fog").checked), 0, 0);
    const nextUnits = new Map(decodeUnits(game.frames[frameIndex + 1]?.units ?? []).map((unit) => [unit.id, unit]));
    const playerUnits = decodeUnits(frame.units).map((unit) => {
      const next = nextUnits.get(unit.id) ?? unit;
      return { ...unit, x: unit.x + fraction * (next.x - unit.x), y: unit.y + fraction * (next.y - unit.y) };
    });
    const neutralFrame = game.frames.findLast(({ neutrals }, index) => index <= frameIndex && neutrals);
    this.units = [...decodeUnits(neutralFrame?.neutrals ?? []), ...playerUnits];
    this.units.sort((a, b) => game.types[b.type][2] - game.types[a.type][2]); // structures are drawn first
    this.units.forEach((unit) => this.drawUnit(context, unit));
    for (const [effectId, x, y, radius] of frame.spells) {
      Object.assign(context, { globalAlpha: 0.45, fillStyle: EFFECT_COLORS[effectId] ?? "#fff" });
      context.beginPath();
      context.arc(x, y, radius || 1, 0, 2 * Math.PI);
      context.fill();
    }
  }

  drawUnit(context, unit) {
    const [name, radius, isStructure] = this.game.types[unit.type];
    const halfWidth = isStructure ? 0.85 * radius : Math.max(radius, 0.3);
    const isTranslucent = unit.display > 1 || unit.progress < 100 || /Overlord|Larva|Egg/.test(name);
    const fillStyle = getUnitColor(unit, name);
    Object.assign(context, { globalAlpha: isTranslucent ? 0.45 : 1, fillStyle, lineWidth: 0.1, strokeStyle: "#000" });
    context.beginPath();
    if (isStructure) {
      const halfHeight = /Mineral/.test(name) ? 0.5 : halfWidth;
      context.roundRect(unit.x - halfWidth, unit.y - halfHeight, 2 * halfWidth, 2 * halfHeight, 0.3);
    } else {
      context.arc(unit.x, unit.y, halfWidth, 0, 2 * Math.PI);
    }
    context.fill();
    context.stroke();
    if (unit.health < 100 && unit.progress === 100) {
      Object.assign(context, { globalAlpha: 1, fillStyle: `hsl(${1.2 * unit.health}, 90%, 55%)` });
      context.fillRect(unit.x - halfWidth, unit.y + halfWidth + 0.1, 2 * halfWidth * unit.health / 100, 0.2);
    }
  }
}

// Returns a function for each plot, which draws it with the cursor at a frame index.
function createPlots({ frames }) {
  const series = Object.keys(frames[0].curves).map((name) => [name, frames.map((frame) => frame.curves[name])]);
  if (frames[0].mind?.win !== undefined) {
    series.unshift(["Win estimate %", frames.map((frame) => Math.round(100 * frame.mind?.win))]);
  }
  return series.map(([name, values]) => {
    const heading = createElement("h2", ""), canvas = createElement("canvas", "plot");
    const maxValue = Math.max(...values, name.endsWith("%") ? 100 : 1), lastIndex = values.length - 1;
    getElement("plots").append(heading, canvas);
    return (frameIndex) => {
      heading.textContent = `${name}: ${values[frameIndex]}`;
      [canvas.width, canvas.height] = [2 * canvas.clientWidth, 2 * canvas.clientHeight];
      const { width, height } = canvas, context = canvas.getContext("2d");
      values.forEach((value, index) => {
        context.lineTo(width * index / lastIndex, height - 3 - (height - 6) * Math.max(value, 0) / maxValue);
      });
      Object.assign(context, { strokeStyle: "#c39bff", lineWidth: 3, fillStyle: "#fff" });
      context.stroke();
      context.fillRect(width * frameIndex / lastIndex - 1, 0, 2, height);
    };
  });
}

function showDecision(game, decision) {
  const scores = decision.scores ?? [], isProbability = game.scores_are === "probability";
  const legalActions = decision.legal.toSorted((a, b) => scores[b] - scores[a] || 0);
  const [low, high] = isProbability ? [0, 1] : [scores[legalActions.at(-1)], scores[legalActions[0]] + 1e-6];
  const formatScore = (score) => {
    if (score === undefined) return "";
    return isProbability ? `${Math.round(100 * score)}%` : score.toFixed(3);
  };
  const actionRows = legalActions
    .filter((action, rank) => rank < MAX_LISTED_ACTIONS || action === decision.action)
    .map((action) => {
      const fraction = (scores[action] - low) / (high - low) || 0;
      return createRow(game.actions[action], formatScore(scores[action]), fraction, action === decision.action ? "selected" : "");
    });
  const featureRows = game.features.flatMap((name, index) => {
    const value = decision.features[index];
    return value || index < ALWAYS_LISTED_FEATURES ? [createRow(name, value)] : [];
  });
  getElement("action-heading").textContent = decision.scores ? `Action (${game.scores_are})` : "Action";
  getElement("actions").replaceChildren(...actionRows);
  getElement("actions").style.minHeight = `${22 * Math.min(game.actions.length, MAX_LISTED_ACTIONS + 1)}px`;
  getElement("features").replaceChildren(...featureRows);
}

async function startPlayback() {
  const stream = new Blob([decodeBase64(COMPRESSED_GAME)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const game = await new Response(stream).json(), { about: metadata, frames } = game;
  const mapView = new MapView(game), plots = createPlots(game), slider = getElement("time"), lastIndex = frames.length - 1;
  const loopsPerFrame = (frames[lastIndex].loop - frames[0].loop) / lastIndex || 1;
  const backend = metadata.simulated ? "simulated" : "StarCraft II";
  document.title = getElement("title").textContent = `${metadata.policy} against ${metadata.opponent} on ${game.map}`;
  getElement("metadata").textContent = [metadata.race, metadata.result, backend].filter(Boolean).join(" · ");
  slider.max = lastIndex;
  getElement("decision").hidden = !frames[0].mind;
  if ("Score" in frames[0].curves) getElement("speed").value = "1"; // a minigame
  let isPlaying = true, drawnIndex = -1, previousTime = performance.now();

  function togglePlayback() {
    isPlaying = !isPlaying;
    getElement("play").textContent = isPlaying ? "Pause" : "Play";
    if (isPlaying && Number(slider.value) >= lastIndex) slider.value = 0;
  }

  function drawAnimationFrame(time) {
    if (isPlaying) {
      const gameSeconds = Math.max(time - previousTime, 0) / 1000 * getElement("speed").value;
      slider.value = Number(slider.value) + gameSeconds * LOOPS_PER_SECOND / loopsPerFrame;
      if (Number(slider.value) >= lastIndex) togglePlayback();
    }
    const index = Math.floor(slider.value);
    mapView.drawFrame(index, slider.value - index);
    if (index !== drawnIndex) {
      plots.forEach((drawPlot) => drawPlot(index));
      if (frames[index].mind) showDecision(game, frames[index].mind);
      getElement("clock").textContent = `${formatGameTime(frames[index].loop)} / ${formatGameTime(frames[lastIndex].loop)}`;
    }
    [drawnIndex, previousTime] = [index, time];
    requestAnimationFrame(drawAnimationFrame);
  }

  getElement("play").onclick = togglePlayback;
  document.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) {
      event.preventDefault();
      slider.value = Math.floor(slider.value) + step;
    } else if (event.key === " ") {
      event.preventDefault();
      togglePlayback();
    }
  };
  drawAnimationFrame(previousTime);
}

startPlayback();
