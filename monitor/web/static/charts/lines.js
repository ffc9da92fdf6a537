// The lines that are marked and named on a spectrum, the most important first.
// Each has `hz`, a `name` for the cursor and, if it is drawn, a `label`, a `tone` and, unless it was found, `dashes`.

// Each place has its own dashes, so that they differ without colour.
const PLACES = {
  outer: { name: "Outer", trade: "BPFO", dashes: [7, 3] },
  inner: { name: "Inner", trade: "BPFI", dashes: [2, 3] },
  ball: { name: "Ball", trade: "2 × BSF", dashes: [7, 3, 2, 3] },
  cage: { name: "Cage", trade: "FTF", dashes: [1, 5] },
};
// By kind of part: its label, the multiples that are drawn, and those that the cursor names.
const PARTS = {
  shaft: ["1×", 3, 10],
  "blade pass": ["Blade pass", 2, 4],
  "gear mesh": ["Mesh", 3, 4],
  belt: ["Belt", 2, 4],
  "twice mains": ["2× mains", 1, 3],
};
const SAME_LINE = 0.015; // a peak this near a line is named after it
const PLAIN_HEIGHT = 6; // times the envelope's floor, which noise does not reach

// Returns the lines of each spectrum.
export function spectraLines(picture, alarms, chosen, allHarmonics) {
  const bearings = bearingLines(picture, alarms, chosen, allHarmonics);
  const damage = bearings.filter((line) => line.tone === "critical" && line.harmonic === 1);
  const shafts = machineLines(picture, (kind) => Number(kind === "shaft"));
  const meshes = machineLines(picture, (kind, usual) =>
    ["gear mesh", "blade pass"].includes(kind) ? usual : 0,
  );
  const neighbours = neighbourLines(picture, [...bearings, ...shafts]);
  const strange = (hz) => strangeLine(hz, neighbours, picture.bin_hz);
  const onlyNamed = [...bearings, ...neighbours].map((line) => ({ ...line, label: null }));
  return {
    envelope: [...strange(picture.other_line_hz), ...bearings, ...neighbours, ...shafts],
    velocity: [...strange(picture.unexplained_hz), ...damage, ...machineLines(picture), ...onlyNamed],
    acceleration: [...strange(picture.unexplained_hz), ...meshes, ...onlyNamed],
  };
}

// Those that were found or have an alarm, and the `chosen` bearing's.
function bearingLines({ lines }, alarms, chosen, allHarmonics) {
  const several = new Set(lines.map((line) => line.bearing)).size > 1;
  const hasAlarm = (line) =>
    alarms.some(({ bearing, fault }) => bearing === line.bearing && fault?.startsWith(line.place));
  return lines
    .map((line) => ({ ...line, damaged: line.found || hasAlarm(line) }))
    .filter((line) => line.damaged || line.bearing === chosen)
    .sort((a, b) => Math.min(a.harmonic, 2) - Math.min(b.harmonic, 2) || b.damaged - a.damaged)
    .map(({ bearing, place, harmonic, frequency_hz, found, damaged }) => {
      const { name, trade, dashes } = PLACES[place];
      const whose = several && damaged ? `, ${bearing}` : "";
      const label = (found ? "▼" : "") + (harmonic === 1 ? name + whose : `${harmonic}×`);
      return {
        hz: frequency_hz,
        harmonic,
        name: `${harmonic === 1 ? "" : `${harmonic}× `}${name} (${trade})${whose}`,
        label: (damaged || harmonic === 1 || allHarmonics) && label,
        tone: damaged ? "critical" : "quiet",
        dashes: found ? null : dashes,
      };
    });
}

// Those of the drive train. `drawn` may limit the multiples that are drawn, by kind.
function machineLines({ machine_lines }, drawn = (_, usual) => usual) {
  const shafts = machine_lines.filter((line) => line.kind === "shaft");
  const isRepeated = (line) => shafts.slice(0, shafts.indexOf(line)).some((each) => isAt(each, line));
  const lines = machine_lines
    .filter((line) => line.kind !== "shaft" || !isRepeated(line))
    .flatMap((line) => {
      const { kind, component, frequency_hz } = line;
      const [short, usual, named] = PARTS[kind];
      const whose = shafts.every((each) => isAt(each, line)) ? "" : ` ${component.replace(/ shaft$/, "")}`;
      return Array.from({ length: named }, (_, index) => {
        const times = `${index + 1}×`;
        const [label, name] =
          kind === "shaft"
            ? [times + whose, `${times}${whose} shaft speed`]
            : [index ? `${times} ${short.toLowerCase()}` : short, `${times} ${kind} (${component})`];
        const hz = (index + 1) * frequency_hz;
        return { hz, index, name, label: index < drawn(kind, usual) && label, tone: "quiet", dashes: [1, 3] };
      });
    });
  return lines.sort((a, b) => a.index - b.index);
}

// The races at the machine's other sensors. One is drawn if it stands out, and no line of `own` lies there.
function neighbourLines({ neighbour_lines, envelope, bin_hz }, own) {
  return neighbour_lines.map(({ kind, component, frequency_hz: hz }) => {
    const around = envelope.slice(((1 - SAME_LINE) * hz) / bin_hz, ((1 + SAME_LINE) * hz) / bin_hz + 2);
    const heard = Math.max(...around) > PLAIN_HEIGHT && !nameOf(hz, own, bin_hz);
    const name = `${PLACES[kind].name}, ${component}`;
    return { hz, name, label: heard && `◆${name}`, tone: "warning" };
  });
}

// A strong line that the daemon could not explain, unless a neighbour's bearing does.
function strangeLine(hz, neighbours, binHz) {
  const heard = neighbours.filter((line) => line.label);
  return hz && !nameOf(hz, heard, binHz)
    ? [{ hz, name: "Unexplained", label: "◆Unexplained", tone: "warning" }]
    : [];
}

export function nameOf(hz, lines, binHz) {
  const off = (line) => Math.abs(line.hz - hz);
  return lines.filter((line) => off(line) <= SAME_LINE * hz + binHz / 2).sort((a, b) => off(a) - off(b))[0]
    ?.name;
}

function isAt(one, other) {
  return Math.abs(one.frequency_hz - other.frequency_hz) < 1e-6;
}
