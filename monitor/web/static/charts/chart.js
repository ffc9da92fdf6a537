// A uPlot chart in a card. It follows the card's width, and keeps the reader's zoom as new data comes.

import { Component, h } from "../dom.js";

const HEIGHT = 280;
const FONT = getComputedStyle(document.body).fontFamily;
const SNAP_PX = 6;
const STEP_PX = 10; // of an arrow key: under twice SNAP_PX, so that it passes over no peak
const CLICK_PX = 4; // a longer drag zooms
const SWIPE_PX = 20;
const DIGIT_PX = 7;

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

export function axis(options) {
  const lines = { stroke: colour("rule"), width: 1 };
  return {
    stroke: colour("quiet"),
    font: `11px ${FONT}`,
    grid: lines,
    ticks: { ...lines, size: 4 },
    ...options,
  };
}

// A tick's value, without the noise of binary fractions.
const tickText = (value) => String(Number(value.toPrecision(10)));

// A horizontal axis whose ticks all carry their unit.
export function linearAxis(suffix) {
  const space = 40 + 10 * suffix.length;
  return axis({ size: 26, space, values: (_, ticks) => ticks.map((tick) => tickText(tick) + suffix) });
}

// An upright axis that is as wide as its labels. A logarithmic one has a tick for each decade.
export function valueAxis(log = false) {
  const size = (_, labels) => 16 + DIGIT_PX * Math.max(3, ...(labels ?? []).map((label) => label.length));
  const decades = (_, __, min, max) =>
    Array.from({ length: Math.round(Math.log10(max / min)) + 1 }, (_, index) => min * 10 ** index);
  const logarithmic = log && { splits: decades, filter: (_, ticks) => ticks };
  return axis({ size, values: (_, ticks) => ticks.map(tickText), ...logarithmic });
}

// Properties:
//   heading, controls, caption   what stands above it; its children stand below it
//   wide                         whether it takes a whole row
//   options(), layout, height    uPlot's, asked for again when `layout` changes
//   data(), inputs               its columns, asked for again when one of `inputs` is another object
//   extent, frame                the x range when zoomed out, by default the data's. A new `frame` zooms out
//   readout(index, plot)         the words for the point under the cursor
//   peaks(plot)                  the columns to whose peaks the cursor goes
//   onPick(index, plot), keys    what a click or Enter does, and a sentence that says so
//   rows                         how many steps the cursor can also take upwards
//   marks(plot, width, height)   draws under the trace, in CSS pixels
export class Chart extends Component {
  componentDidMount() {
    this.build();
    this.resizer = new ResizeObserver(() => this.plot.setSize(this.size()));
    this.resizer.observe(this.holder);
  }

  componentDidUpdate({ inputs, frame, layout }) {
    const now = this.props;
    if (frame !== now.frame) this.zoom = null;
    if (layout !== now.layout) this.build();
    else if (frame !== now.frame || inputs.some((input, index) => input !== now.inputs[index])) this.draw();
  }

  componentWillUnmount() {
    this.resizer.disconnect();
    this.plot.destroy();
  }

  size() {
    return { width: this.holder.clientWidth, height: this.props.height ?? HEIGHT };
  }

  build() {
    const options = this.props.options();
    this.plot?.destroy();
    this.plot = new uPlot(
      {
        ...this.size(),
        legend: { show: false },
        cursor: {
          y: "rows" in this.props,
          ...("rows" in this.props && { points: { show: false } }),
          drag: { setScale: false, dist: CLICK_PX },
          bind: { dblclick: () => () => this.zoomTo(null) },
          dataIdx: (plot, _, nearest) => this.snap(plot, nearest),
        },
        hooks: {
          drawAxes: [(plot) => this.drawMarks(plot)],
          setCursor: [({ cursor }) => this.setState({ index: cursor.idxs?.at(-1) })],
          setSelect: [({ select }) => this.zoomBetween(select.left, select.left + select.width)],
        },
        ...options,
      },
      options.series.map(() => []),
      this.holder,
    );
    this.followPointer(this.plot.over);
    this.draw();
  }

  draw() {
    const data = this.props.data();
    this.extent = this.props.extent ?? [data[0][0], data[0].at(-1)];
    this.plot.setData(data, false);
    this.zoomTo(this.zoom);
  }

  zoomTo(range) {
    const [from, to] = this.extent;
    const [min, max] = range ? [Math.max(range[0], from), Math.min(range[1], to)] : this.extent;
    this.zoom = min < max && (min > from || max < to) ? [min, max] : null;
    if (this.plot.data[0].length) this.plot.setScale("x", this.zoom ? { min, max } : { min: from, max: to });
    this.forceUpdate();
  }

  zoomBetween(onePx, otherPx) {
    if (onePx === otherPx) return;
    this.plot.setSelect({ width: 0, height: 0 }, false);
    this.zoomTo([onePx, otherPx].map((px) => this.plot.posToVal(px, "x")).sort((a, b) => a - b));
  }

  // Zoomed out, one pixel holds dozens of bins, and the nearest is hardly ever the peak that is pointed at.
  snap(plot, nearest) {
    const columns = this.props.peaks?.(plot) ?? [];
    const height = (index) => Math.max(...columns.map((values) => values[index] ?? 0));
    const last = plot.posToIdx(plot.cursor.left + SNAP_PX);
    let peak = nearest;
    for (let index = plot.posToIdx(plot.cursor.left - SNAP_PX); index <= last; index++)
      if (height(index) > height(peak)) peak = index;
    return peak;
  }

  pick() {
    const { plot } = this;
    if (plot.cursor.left >= 0 && plot.data[0].length)
      this.props.onPick?.(this.snap(plot, plot.posToIdx(plot.cursor.left)), plot);
  }

  drawMarks(plot) {
    if (!plot.data[0].length || !this.props.marks) return;
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.translate(bbox.left, bbox.top);
    ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
    Object.assign(ctx, { font: `600 11px ${FONT}`, textAlign: "left", textBaseline: "alphabetic" });
    this.props.marks(plot, bbox.width / uPlot.pxRatio, bbox.height / uPlot.pxRatio);
    ctx.restore();
  }

  // uPlot zooms by mouse alone. A sideways swipe does the same on a phone.
  followPointer(over) {
    let beganPx;
    over.addEventListener("pointerdown", (event) => (beganPx = event.offsetX));
    over.addEventListener("pointerup", ({ pointerType, offsetX, offsetY, button }) => {
      const [touched, movedPx] = [pointerType === "touch", Math.abs(offsetX - beganPx)];
      if (touched && movedPx >= SWIPE_PX) this.zoomBetween(beganPx, offsetX);
      else if (button === 0 && movedPx < (touched ? SWIPE_PX : CLICK_PX)) {
        this.plot.setCursor({ left: offsetX, top: offsetY });
        this.pick();
      }
    });
  }

  onKeyDown = (event) => {
    const { plot } = this;
    const { rows } = this.props;
    const width = plot.over.clientWidth;
    const at = Math.max(plot.cursor.left, 0);
    const row = plot.cursor.left < 0 ? rows - 1 : Math.round(plot.posToVal(plot.cursor.top, "y"));
    const move = (px, toRow = row) =>
      plot.setCursor({
        left: Math.min(Math.max(px, 0), width),
        top: rows ? plot.valToPos(Math.min(Math.max(toRow, 0), rows - 1), "y") : 0,
      });
    const scale = (factor) => this.zoomBetween(at - at * factor, at + (width - at) * factor);
    const stepPx = event.shiftKey ? width / 10 : STEP_PX;
    const action = {
      ArrowLeft: () => move(at - stepPx),
      ArrowRight: () => move(at + stepPx),
      ArrowUp: rows && (() => move(at, row + 1)),
      ArrowDown: rows && (() => move(at, row - 1)),
      Home: () => move(0),
      End: () => move(width),
      Enter: () => this.pick(),
      "+": () => scale(1 / 2),
      "-": () => scale(2),
      Escape: () => this.zoomTo(null),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  render({ heading, controls, caption, readout, keys = "", wide, children }, { index, focused }) {
    const count = this.plot?.data[0].length;
    const help = `Arrow keys move the cursor. Plus and minus zoom. ${keys}`;
    const empty = count === 0;
    return h(
      "section.card.plot",
      { class: wide && "wide" },
      h("div.heading", null, h("h2", null, heading), controls),
      h(
        "small.caption",
        { "aria-live": "polite" },
        index != null && index < count ? readout(index, this.plot) : focused ? help : caption,
      ),
      h("div.chart", {
        class: empty && "empty",
        role: "img",
        "aria-label": heading,
        "aria-description": help,
        tabindex: empty ? -1 : 0,
        ref: this.hold,
        onKeyDown: this.onKeyDown,
        onFocus: ({ target }) => this.setState({ focused: target.matches(":focus-visible") }),
        onBlur: () => this.setState({ focused: false }, () => this.plot.setCursor({ left: -10, top: -10 })),
      }),
      h(
        "div.corner",
        null,
        this.zoom && !empty && h("button", { onClick: () => this.zoomTo(null) }, "Zoom out"),
      ),
      children,
    );
  }

  hold = (element) => (this.holder = element ?? this.holder);
}
