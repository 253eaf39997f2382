// The Python engine as a child process: started on demand, restarted when it dies or hangs.
// vault/hosts/runtime/channel.py describes the lines that pass between the two. OpenCode's plugin has this file too.

import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'

const PROTOCOL = 3
const START_SECONDS = 120
const STOP_SECONDS = 2.5
const LONGEST_PAUSE_SECONDS = 300
const HEALTHY_SECONDS = 60
const SECRET = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|^PYTHON(PATH|HOME)$/i

export class TimedOut extends Error {}
export class Stopped extends Error {}

/** Settles as `promise` does, unless that takes longer than `seconds`. */
export function within(seconds, promise) {
  let timer
  const late = new Promise((_, reject) => {
    const milliseconds = Math.min(Math.max(seconds, 0) * 1000, 2 ** 31 - 1)
    timer = setTimeout(() => reject(new TimedOut('the engine did not answer in time')), milliseconds)
  })
  return Promise.race([promise, late]).finally(() => clearTimeout(timer))
}

/** One run of the process. */
class Run {
  startedAt = Date.now()
  cause // why it ended, once it has
  #child
  #calls = new Map()
  #nextId = 1
  #lastWords = ''

  constructor(python, onMessage) {
    // The engine borrows the model through us, so it has no use for the host's keys.
    const kept = Object.entries(process.env).filter(([name]) => /^MEMVAULT_/.test(name) || !SECRET.test(name))
    const child = (this.#child = spawn(python, ['-P', '-m', 'vault.hosts.engine'], {
      env: Object.fromEntries(kept),
      windowsHide: true,
    }))
    this.ended = new Promise((resolve) => {
      child.on('error', (error) => resolve(`${python} can't be run (${error.code})`))
      child.on('close', (code, signal) => resolve(signal ?? (this.#lastWords || `exit code ${code}`)))
    }).then((cause) => this.kill(cause))
    child.stdin?.on('error', () => {}) // `close` follows, with the cause
    if (!child.stdout) return
    createInterface({ input: child.stderr }).on('line', (line) => (this.#lastWords = line.slice(0, 300)))
    createInterface({ input: child.stdout }).on('line', (line) => this.#receive(line, onMessage))
  }

  call(method, params) {
    if (this.cause) return Promise.reject(new Stopped(this.cause))
    const id = this.#nextId++
    return new Promise((resolve, reject) => {
      this.send({ id, method, params })
      this.#calls.set(id, { resolve, reject })
    })
  }

  send(message) {
    if (!this.cause) this.#child.stdin?.write(`${JSON.stringify(message)}\n`)
  }

  async stop() {
    this.#child.stdin?.end()
    await within(STOP_SECONDS, this.ended).catch(() => this.kill('the host is closing'))
  }

  kill(cause) {
    this.cause ??= cause
    if (this.#child.pid) this.#child.kill('SIGKILL')
    // A wrapper script's own child would hold the pipes open, and with them the host.
    for (const stream of this.#child.stdio ?? []) stream?.destroy()
    for (const { reject } of this.#calls.values()) reject(new Stopped(this.cause))
    this.#calls.clear()
  }

  #receive(line, onMessage) {
    let message
    try {
      message = JSON.parse(line) ?? {}
    } catch {
      return // a wrapper script's greeting, printed before the engine took its output over
    }
    const call = this.#calls.get(message.id)
    this.#calls.delete(message.id)
    if (!call) onMessage(message, this)
    else if ('error' in message) call.reject(new Error(message.error))
    else call.resolve(message.result)
  }
}

export class Engine {
  // The engine's own, once it has started.
  settings = { capture: true, guards: true, cold_start_timeout: 5, rerank_timeout: 2 }
  #options
  #run
  #failures = 0
  #closed = false

  /** `options` are `host`, `python`, `settings`, and the callbacks `onStart`, `onAsk` and `say`. */
  constructor(options) {
    this.#options = options
  }

  /** The process, if it is running or starts soon enough. Several steps never wait for one slow start. */
  async ready(seconds) {
    const run = this.#current()
    const left = seconds ?? this.settings.cold_start_timeout - (Date.now() - run.startedAt) / 1000
    if (run.cause) throw new Stopped(run.cause)
    if (!run.isReady) await within(left, run.starting)
    return run
  }

  /** Calls a method that the engine answers at once, so silence means that it hangs. */
  async quickly(method, params, seconds, startSeconds) {
    for (let attempt = 1; ; attempt++) {
      const run = await this.ready(startSeconds)
      try {
        return await within(seconds, run.call(method, params))
      } catch (error) {
        if (error instanceof TimedOut) run.kill('it stopped answering')
        if (error instanceof TimedOut) throw new Stopped(run.cause)
        if (!(error instanceof Stopped) || attempt > 1) throw error
      }
    }
  }

  /** Calls a method that may be waiting for a model or a lock. */
  async patiently(method, params, seconds) {
    return within(seconds, this.ready(seconds).then((run) => run.call(method, params)))
  }

  async close() {
    this.#closed = true
    await this.#run?.stop()
  }

  #current() {
    const last = this.#run
    if (last && !last.cause) return last
    if (this.#closed) throw new Stopped('the host is closing')
    // The first restarts are immediate; an engine that keeps failing is tried less and less often.
    const pause = this.#failures < 3 ? 0 : Math.min(2 ** this.#failures, LONGEST_PAUSE_SECONDS)
    const age = last ? (Date.now() - last.startedAt) / 1000 : Infinity
    if (age < pause) return last
    this.#failures = !last || (last.isReady && age > HEALTHY_SECONDS) ? 0 : this.#failures + 1
    return (this.#run = this.#start())
  }

  #start() {
    const { host, python, settings, onStart, say } = this.#options
    const run = new Run(python, (message, from) => this.#hear(message, from))
    run.starting = within(START_SECONDS, run.call('start', { protocol: PROTOCOL, host, settings }))
      .then((description) => {
        this.settings = description.settings
        onStart?.(description)
        run.isReady = true
      })
      .catch((error) => {
        run.kill(error.message)
        throw new Stopped(run.cause)
      })
    run.starting.catch(() => {}) // nobody may be waiting
    run.ended.then(() => {
      if (this.#closed) return
      if (run.isReady) say(`The engine stopped (${run.cause}) and is restarted.`)
      else say(`The engine does not start, so there is no memory: ${run.cause}. See \`memvault doctor\`.`)
    })
    return run
  }

  async #hear(message, run) {
    if (message.notice) this.#options.say(message.notice)
    if (!message.ask) return
    const answer = await this.#options.onAsk(message.params).then(
      (result) => ({ result }),
      (error) => !(error instanceof Stopped) && { error: String(error?.message || error) },
    )
    // A call that the host's exit cut short is not the model's failure, and must not count against the turn.
    if (answer && !this.#closed) run.send({ answer: message.ask, ...answer })
  }
}
