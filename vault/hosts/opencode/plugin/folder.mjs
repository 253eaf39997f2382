// What both versions of OpenCode share: the sessions of one open folder, and the engine that all folders use.

import { existsSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

import { Memory, digestOf, toolRun } from './memory.mjs'

const { python, dir, ...pinned } = JSON.parse(readFileSync(new URL('memvault.json', import.meta.url)))
export const { guidance } = pinned
export const TOOLS = new Map(pinned.tools.map((tool) => [tool.name, tool]))
export const SETTINGS_FOLDER = fileURLToPath(new URL('..', import.meta.url))

// `opencode run` draws no toast, and each notice is given only once.
const IS_SCRIPTED = process.argv.includes('run')
const SHELLS = ['bash', 'shell']
// Those that OpenCode itself picks for small jobs, in its order.
const SMALL_FAMILIES = ['gemini-flash', 'gpt-nano', 'claude-haiku']
const FEEDBACK = /^The user rejected permission to use this specific tool call with the following feedback: (.+)/s

const folders = new Set()
let memory

/**
 * `host` is what differs between the versions:
 * - `parentOf(id)`: the session that started a subagent's;
 * - `messagesOf(id)`: a session's stored messages, as `{id, role, text, tools: [{name, state}], interrupted}`;
 * - `complete(request)`: one answer from the model;
 * - `say(notice)`: a line for the user alone.
 */
export class Folder {
  #directory
  #host
  #sessions = new Map()
  #latest // the situation of the latest turn

  constructor(directory, host) {
    this.#directory = directory
    this.#host = host
    folders.add(this)
    // Only the folder that a route came from is sure to have that provider's settings.
    const onAsk = async (request) => {
      const folder = [...folders].findLast((one) => one.#directory === request.route.directory)
      if (!folder) throw new Error("OpenCode has closed the session's folder")
      return folder.#host.complete(request)
    }
    const say = (notice) => [...folders].at(-1)?.#host.say(notice)
    this.memory = memory ??= new Memory({ host: 'opencode', python, settings: { dir }, say, onAsk })
    this.memory.start()
  }

  /** What is known of a session. `heard` waits for capture and `unmatched` for recall; `blocks` go by message. */
  session(id) {
    if (!this.#sessions.has(id)) this.#sessions.set(id, { heard: new Map(), unmatched: [], blocks: new Map() })
    return this.#sessions.get(id)
  }

  knows(id) {
    return Boolean(this.#sessions.get(id)?.situation)
  }

  forget(id) {
    this.#sessions.delete(id)
  }

  /** A turn begins, or the user adds to it. `words` are `{said, context}`. */
  async hear(id, messageID, words) {
    const session = this.session(id)
    session.heard.set(messageID, words)
    session.unmatched.push(messageID)
    if (session.situation) return
    let top = id
    for (let above; (above = await this.#host.parentOf(top)); ) top = above
    session.situation = { session: top, subagent: top === id ? '' : id, workspace: this.#directory }
  }

  /** The session's model is `{providerID, id}`, on the server at `url`. `account` is what tells who pays. */
  follow(id, { providerID: provider, id: model }, url, account) {
    const route = { provider, model, url, digest: digestOf(account), directory: this.#directory, session: id }
    this.session(id).situation.route = route
  }

  /**
   * Asks for the blocks of the next request, which holds the messages with these `ids`, and files them under the
   * last. They go into each request and not into OpenCode's store, so a shared or exported session has none.
   */
  async step(id, ids, { lastReply, work, answers, files }) {
    const session = this.session(id)
    const arrived = session.unmatched.filter((one) => ids.includes(one))
    session.unmatched = session.unmatched.filter((one) => !arrived.includes(one))
    const all = (side) => arrived.flatMap((one) => session.heard.get(one)?.[side] ?? [])
    const { subagent } = session.situation // whose task is not the user's words
    const words = { said: subagent ? [] : all('said'), context: all('context') }
    if (arrived.length) {
      session.words = { ...words, before: lastReply }
      session.situation.turn = arrived.at(-1)
    }
    const visible = [...ids.flatMap((one) => session.blocks.get(one) ?? []), ...answers]
    const step = { ...session.situation, ...words, before: session.words?.before, work, visible, loaded_files: files }
    const compacted = Boolean(session.isCompacted)
    session.isCompacted = false
    const blocks = (await this.memory.guarded(() => this.memory.step({ ...step, compacted, shows_notices: !IS_SCRIPTED }))) ?? []
    if (blocks.length) session.blocks.set(ids.at(-1), [...(session.blocks.get(ids.at(-1)) ?? []), ...blocks])
    return session.blocks
  }

  /** Throws a rule of the user's that a command would break. That is how a plugin stops a tool. */
  async hold(id, tool, given) {
    if (!SHELLS.includes(tool) || !this.knows(id)) return
    const rule = await this.memory.before(this.session(id).situation, given?.command)
    if (rule) throw new Error(rule)
  }

  /** The answer of one of our tools. */
  async call(id, name, given) {
    const { situation, words } = this.session(id)
    return (await this.memory.tool({ session: id, workspace: this.#directory, ...situation, ...words }, name, given)).text
  }

  /** Queues what has been said and done since the last time. */
  async capture(id) {
    const session = this.#sessions.get(id)
    if (!session?.situation) return
    const [ended, waiting] = [new Map(), new Map()]
    for (const [one, words] of session.heard) (session.unmatched.includes(one) ? waiting : ended).set(one, words)
    session.heard = waiting
    if (!ended.size || session.situation.subagent) return
    const situation = (this.#latest = { ...session.situation })
    const stored = await this.#host.messagesOf(id)
    const interrupted = Boolean(stored.at(-1)?.interrupted)
    await this.memory.capture({ ...situation, interrupted }, () => conversation(ended, stored))
  }

  /** OpenCode is closing this folder, and its model goes with it. */
  async finish() {
    await Promise.all([...this.#sessions.keys()].map((id) => this.capture(id)))
    if (this.#latest) await this.memory.learn(this.#latest)
  }

  async close() {
    folders.delete(this)
    if (folders.size) return
    memory = undefined
    await this.memory.close()
  }
}

/** A finished run of a tool that is not ours, as a list of at most one of the engine's messages. */
export function runOf({ name, state }) {
  if (TOOLS.has(name) || !['completed', 'error'].includes(state.status)) return []
  // To OpenCode a command that fails is no error. One that was ended has null for its exit code.
  const failed = state.status === 'error' || ![undefined, 0].includes(state.metadata?.exit)
  return [toolRun(name, state.input, state.error ?? state.output ?? '', failed)]
}

/** The files in a folder that fit a pattern. */
export function matching(pattern, cwd) {
  const options = { cwd, absolute: true, dot: true, followSymlinks: true }
  return existsSync(cwd) ? [...new Bun.Glob(pattern).scanSync(options)] : []
}

/** The id of a provider's small model. Its `models` are `{id, family}`, the newest first. */
export function smallAmong(models) {
  return SMALL_FAMILIES.flatMap((name) => models.filter(({ family }) => family === name))[0]?.id
}

/** The engine's messages, from the first that was `heard`. One that a compaction has taken since comes first. */
function conversation(heard, stored) {
  const as = (role) => (content) => ({ role, content })
  const wordsOf = (id) => [...(heard.get(id)?.said ?? []).map(as('user')), ...(heard.get(id)?.context ?? []).map(as('context'))]
  const gone = [...heard.keys()].filter((id) => !stored.some((message) => message.id === id))
  const later = gone.length ? stored : stored.slice(stored.findIndex(({ id }) => heard.has(id)))
  const messagesIn = ({ id, role, text, tools }) =>
    role === 'user' ? wordsOf(id) : [as('assistant')(text), ...tools.flatMap((tool) => typedInto(tool) ?? runOf(tool))]
  return [...gone.flatMap(wordsOf), ...later.flatMap(messagesIn)]
}

/** What the user answered to the agent's questions, or gave as their reason for refusing a tool. */
function typedInto({ name, state }) {
  const [, feedback] = FEEDBACK.exec(state.error ?? '') ?? []
  if (feedback) return [{ role: 'user', content: feedback }]
  if (name !== 'question') return
  return state.metadata?.answers?.flatMap((picked, at) => [
    { role: 'assistant', content: state.input.questions[at]?.question ?? '' },
    { role: 'user', content: picked.join(', ') },
  ])
}
