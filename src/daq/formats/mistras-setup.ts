/** The messages of a .DTA file that say how its channels were set up. */
export interface ChannelSetup {
  sampleRateHz?: number;
  recordSamples?: number;
  pretriggerSamples?: number;
  rangeVolts?: number;
  preampDb?: number;
  boardGainDb?: number;
  thresholdDb?: number;
  hdtUs?: number;
  pdtUs?: number;
}

export const WAVEFORM_MESSAGE = 173;
const WAVEFORM_SETUP = 42;
const ALL_CHANNELS = 0;
const FLOATING_THRESHOLD = 0x80;

export class Setup {
  /** How many parametric values close each hit message. */
  hitParametrics = 0;
  /** How many open each time-driven message. */
  timedParametrics = 0;
  readonly #channels = new Map<number, ChannelSetup>();

  /** A setup is replaced and never changed, so a waveform can keep the one that held at its time. */
  of(channel: number): ChannelSetup {
    return this.#channels.get(channel) ?? this.#channels.get(ALL_CHANNELS) ?? {};
  }

  /** A run of messages, each behind its length. */
  applyAll(messages: Buffer): void {
    for (let at = 0; at + 3 <= messages.length; at += 2 + messages.readUInt16LE(at)) {
      this.apply(messages[at + 2], messages.subarray(at + 3, at + 2 + messages.readUInt16LE(at)));
    }
  }

  apply(id: number, body: Buffer): void {
    if (body.length < 2) return;
    const [channel, byte, high = 0] = body;
    // After a count and that many ids of AE features comes the count of parametrics.
    if (id === 5) this.hitParametrics = body[1 + body[0]] ?? 0;
    else if (id === 6) this.timedParametrics = body[1 + body[0]] ?? 0;
    else if (id === 20) this.#change(channel, { preampDb: byte });
    else if (id === 22) this.#change(channel, { thresholdDb: byte & FLOATING_THRESHOLD ? undefined : byte });
    else if (id === 23) this.#change(channel, { boardGainDb: byte });
    else if (id === 24) this.#change(channel, { hdtUs: 2 * (byte + 256 * high) || undefined });
    else if (id === 26) this.#change(channel, { pdtUs: byte + 256 * high || undefined });
    else if (id === WAVEFORM_MESSAGE && body[0] === WAVEFORM_SETUP && body.length >= 8)
      this.#applyWaveformSetup(body);
  }

  #applyWaveformSetup(body: Buffer): void {
    const [count, size] = [Math.max(1, body[4]), Math.max(17, body.readUInt16LE(6))];
    for (let i = 0, at = 8; i < count && at + 15 <= body.length; i++, at += size) {
      this.#change(body[at], {
        recordSamples: 1024 * body.readUInt16LE(at + 1),
        sampleRateHz: 1000 * body.readUInt16LE(at + 5) || undefined,
        pretriggerSamples: Math.max(0, -body.readInt16LE(at + 11)),
        rangeVolts: body.readUInt16LE(at + 13) || undefined,
      });
    }
  }

  #change(channel: number, change: ChannelSetup): void {
    const others = channel === ALL_CHANNELS ? [...this.#channels.keys()] : [];
    for (const one of [channel, ...others]) this.#channels.set(one, { ...this.of(one), ...change });
  }
}
