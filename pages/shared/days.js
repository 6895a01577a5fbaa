// Draws any day of a course that course.py made, without the server.
const decode = async (url) => url && createImageBitmap(await (await fetch(url)).blob());
const [LAST_DAY, LEAST_LEFT, LEAST_AHEAD] = [56, 0.1, 0.002]; // as in ripeness/ripening/turning.py

// Gives { width, height, on(day) }, whose picture is good until the next call.
async function openCourse(course) {
  const [frames, turning, [owner]] = await Promise.all(
    [course.frames, course.turning ?? [], [course.owner]].map((urls) => Promise.all(urls.map(decode))),
  );
  const { width, height } = frames[0];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  const draw = owner ? fronts(context, course, frames, turning, owner) : fade(context, course, frames);
  return { width, height, on: (day) => (draw(day), canvas) };
}

// For a method that moves the whole skin together, a blend of two near frames is the day between them.
function fade(context, { keyDays }, frames) {
  return (day) => {
    const place = day / keyDays[1];
    context.drawImage(frames[Math.floor(place)], 0, 0);
    context.globalAlpha = place % 1;
    context.drawImage(frames[Math.ceil(place)], 0, 0);
    context.globalAlpha = 1;
  };
}

// Each pixel moves from look to look on its own turning days.
function fronts(context, { fruits, scale: [firstDay, levelsADay] }, frames, turningMaps, ownerMap) {
  const image = context.createImageData(ownerMap.width, ownerMap.height);
  const shown = new Int32Array(image.data.buffer);
  const read = (bitmap) => {
    context.drawImage(bitmap, 0, 0);
    bitmap.close();
    return new Int32Array(context.getImageData(0, 0, image.width, image.height).data.buffer);
  };
  const [[photo, ...looks], turning, owner] = [frames.map(read), turningMaps.map(read), read(ownerMap)];
  // For each fruit, the start and the end of each row of its pixels.
  const runs = fruits.map(() => []);
  const numberAt = (at) => ((owner[at] >> 2) & 63) + 64 * ((owner[at] >> 10) & 63);
  for (let start = 0, end = 0; start < owner.length; start = end) {
    const number = numberAt(start);
    while (end < owner.length && numberAt(end) === number) end++;
    runs[number - 1]?.push(start, end);
  }
  const moves = new Int32Array(256); // by turning level, in 256ths
  return (day) => {
    shown.set(photo);
    fruits.forEach(({ own, rates }, fruit) => {
      const onward = day > own;
      for (const change of onward ? rates.keys() : [...rates.keys()].reverse()) {
        const least = onward && own < ((change + 1) * LAST_DAY) / rates.length ? LEAST_AHEAD : LEAST_LEFT;
        for (let level = 0; level < 256; level++) {
          const done = (at) => 1 / (1 + Math.exp(rates[change] * (firstDay + level / levelsADay - at)));
          const left = Math.max(onward ? 1 - done(own) : done(own), least);
          moves[level] = Math.round((256 * Math.abs(done(day) - done(own))) / left);
        }
        mix(shown, looks[onward ? change + 1 : change], turning[change], moves, runs[fruit]);
      }
    });
    context.putImageData(image, 0, 0);
  };
}

function mix(shown, look, turning, moves, runs) {
  for (let run = 0; run < runs.length; run += 2) {
    for (let at = runs[run], end = runs[run + 1]; at < end; at++) {
      const move = moves[turning[at] & 255];
      if (move === 0) continue;
      // Red and blue share one multiplication.
      const redBlue = Math.imul(shown[at] & 0xff00ff, 256 - move) + Math.imul(look[at] & 0xff00ff, move) + 0x800080;
      const green = (shown[at] & 0xff00) * (256 - move) + (look[at] & 0xff00) * move + 0x8000;
      shown[at] = ((redBlue >>> 8) & 0xff00ff) | ((green >>> 8) & 0xff00) | 0xff000000;
    }
  }
}
