// What a plugin asks of the engine, in any host written in JavaScript. OpenCode's plugin has this file too.

import { createHash } from 'node:crypto'
import { dirname } from 'node:path'

import { Engine, Stopped, TimedOut, within } from './engine.mjs'

const GUARD_SECONDS = 3
const RECALL_SECONDS = 1 // besides the re-rank
const HUNG_SECONDS = 3
const CAPTURE_SECONDS = 15
const PANEL_SECONDS = 30
const TOOL_SECONDS = 120
const LEARN_SECONDS = 45
const CLOSING_SECONDS = 2
const TOOL_OUTPUT_CHARS = 20_000

/** In each method `situation` is who is asking and where, as `_Call` in vault/hosts/engine.py lists it. */
export class Memory {
  #engine
  #tell
  #told = new Set()
  #captures = Promise.resolve()

  /** `options` are those of `Engine`. Its `say` hears each notice once. */
  constructor(options) {
    this.#tell = options.say
    this.#engine = new Engine({ ...options, say: (notice) => this.#say(notice) })
  }

  /** Gives what `work` gives, or nothing if it fails. Memory never fails a turn. */
  async guarded(work) {
    try {
      return await work()
    } catch (error) {
      // The engine itself says why it stopped.
      if (error instanceof TimedOut) this.#say('The engine is slow, so a step went on without it.')
      else if (!(error instanceof Stopped)) this.#say(String(error?.message ?? error))
    }
  }

  /** Starts the engine, and waits for it as long as `cold_start_timeout` allows. */
  start() {
    return this.guarded(() => this.#engine.ready())
  }

  /** The blocks to put before the model at this step. */
  async step(situation) {
    const { startedAt } = await this.#engine.ready()
    const { cold_start_timeout: cold, rerank_timeout: rerank } = this.#engine.settings
    const isFirst = !situation.visible?.length && !situation.work?.length
    const isCold = isFirst || Date.now() - startedAt < cold * 1000
    const patience = (situation.said?.length ? rerank : 0) + (isCold ? cold : RECALL_SECONDS)
    const { blocks, notices } = await this.#engine.quickly('step', { ...situation, patience }, patience + HUNG_SECONDS)
    for (const notice of notices) if (!this.#told.has(notice)) this.#tell(notice)
    return blocks
  }

  /** Why a shell command is held, to give the model in place of its result. Any failure lets it through. */
  before(situation, command) {
    if (typeof command !== 'string' || !this.#engine.settings.guards) return
    return this.guarded(() => this.#engine.quickly('before', { ...situation, command }, GUARD_SECONDS))
  }

  /** A tool's `text` and `entries`. Its failure is thrown, as hosts expect. */
  async tool(situation, name, given) {
    const params = { ...situation, name, arguments: given }
    const { failed, ...result } = await this.#engine.patiently('tool', params, TOOL_SECONDS)
    if (failed) throw new Error(result.text)
    return result
  }

  /** The skills and their version, unless that is the `known` one. */
  skills(workspace, known) {
    const patience = this.#engine.settings.cold_start_timeout + HUNG_SECONDS
    return this.#engine.quickly('skills', { workspace, known }, patience)
  }

  /** The port and token of the engine's panel, which this starts. */
  panel(situation) {
    return this.#engine.quickly('panel', situation, PANEL_SECONDS, PANEL_SECONDS)
  }

  /** Queues the messages that `read` gives, after those of earlier turns. */
  capture(situation, read) {
    const send = async () => {
      const params = { ...situation, messages: await read() }
      await this.#engine.quickly('capture', params, CAPTURE_SECONDS, CAPTURE_SECONDS)
    }
    return (this.#captures = this.#captures.then(() => this.guarded(send)))
  }

  /** Learns from all that was captured, now. */
  async learn(situation) {
    if (situation.subagent || !this.#engine.settings.capture) return
    await within(CAPTURE_SECONDS, this.#captures)
    await this.#engine.ready()
    await this.#engine.patiently('learn', situation, LEARN_SECONDS)
  }

  async close() {
    await this.guarded(() => within(CLOSING_SECONDS, this.#captures))
    await this.#engine.close()
  }

  #say(notice) {
    if (!this.#told.has(notice)) this.#tell(notice.replace(/\p{Cc}/gu, ' '))
    this.#told.add(notice)
  }
}

/** One thing that the agent has done, as the engine's message. */
export function toolRun(name, given, output, failed) {
  const half = TOOL_OUTPUT_CHARS / 2 // an error is as often at the end as at the start
  const content = output.length > TOOL_OUTPUT_CHARS ? `${output.slice(0, half)}\n…\n${output.slice(-half)}` : output
  return { role: 'tool', name, arguments: given, content, failed }
}

/** Aborts a borrowed call a moment after the engine has given up, so that it counts a time-out and not a failure. */
export function deadline(request) {
  return AbortSignal.timeout(Math.min(Math.ceil(request.timeout * 1000) + 500, 2 ** 31 - 1))
}

/** Tells one account's keys from another's. The engine is given no key. */
export function digestOf(keys) {
  return createHash('sha256').update(JSON.stringify(keys)).digest('hex').slice(0, 16)
}

/** A folder and those above it, as far as `top`. */
export function foldersUp(folder, top) {
  return folder === top || dirname(folder) === folder ? [folder] : [folder, ...foldersUp(dirname(folder), top)]
}
