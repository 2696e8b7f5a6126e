/**
 * @typedef {object} AxisState Dates and durations are counted in days; a log scale is in logs.
 * @property {string} name
 * @property {"number" | "log" | "datetime" | "timedelta"} kind
 * @property {string | null} timezone
 * @property {number} low
 * @property {number} high
 */

const SECOND = 1 / 86_400;
const TIME_STEPS = [1, 3600 * SECOND, 600 * SECOND, 60 * SECOND, 10 * SECOND, SECOND];

/**
 * The nearest round number to a positive one, within a share of it.
 * @param {number} value
 * @param {number} share
 */
function roundBy(value, share) {
  const step = 10 ** Math.floor(Math.log10(value * Math.min(share, 0.5)));
  return Number((Math.round(value / step) * step).toPrecision(12));
}

/** Positions, round values and texts along one coordinate. */
export class Axis {
  #clock;

  /** @param {AxisState} state */
  constructor({ name, kind, timezone, low, high }) {
    this.name = name;
    this.kind = kind;
    this.low = low;
    this.high = high;
    this.span = high - low;
    const timeZone = timezone?.replace(/^UTC(?=[+-])/, "");
    this.#clock =
      timeZone && new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  }

  /** @param {number} value */
  share(value) {
    return (value - this.low) / this.span;
  }

  /** The largest round step that cuts the axis in at least so many parts. @param {number} parts */
  step(parts) {
    const most = Math.abs(this.span) / parts;
    if (this.kind === "log") return most;
    const unit = this.kind === "number" ? 1 : most < 1 ? SECOND : 1;
    const decimal = unit * 10 ** Math.floor(Math.log10(most / unit));
    return unit === 1 ? decimal : (TIME_STEPS.find((step) => step <= most) ?? decimal);
  }

  /** The nearest multiple of `step`, so that dragged values read well in exported code.
   * @param {number} value
   * @param {number} step
   */
  round(value, step) {
    if (this.kind === "log") return Math.log(roundBy(Math.exp(value), step));
    const offset = this.#offset(value);
    const rounded = Math.round((value + offset) / step) * step - offset;
    return this.kind === "number" ? Number(rounded.toPrecision(15)) : rounded;
  }

  /** Text that is precise to far below a pixel, and that the kernel can read back.
   * @param {number} value
   */
  format(value) {
    if (this.kind === "number") return String(this.round(value, this.step(20_000)));
    if (this.kind === "log") return String(roundBy(Math.exp(value), this.step(20_000)));
    const days = Math.abs(value);
    const [date, time] = new Date(
      Math.round((this.kind === "datetime" ? value + this.#offset(value) : days) / SECOND / 1e-3),
    )
      .toISOString()
      .split(/[TZ]/);
    const clock = Math.abs(this.span) > 1 / 24 ? time.slice(0, 8) : time;
    if (this.kind === "datetime") return `${date} ${clock}`.replace(/( 00:00)?:00$/, "");
    if (Math.abs(this.span) < 60 * SECOND) return `${Number((value / SECOND).toPrecision(6))} s`;
    return `${value < 0 ? "-" : ""}${Math.floor(days + 1e-9)} days ${clock}`.replace(
      " 00:00:00",
      "",
    );
  }

  /** Days from UTC to local time. @param {number} value */
  #offset(value) {
    const found = this.#clock && /GMT([+-])(\d+):(\d+)/.exec(this.#clock.format(value * 864e5));
    return found ? Number(`${found[1]}1`) * (Number(found[2]) / 24 + Number(found[3]) / 1440) : 0;
  }
}
