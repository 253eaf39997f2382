// memvault's OpenCode plugin. It only translates between OpenCode and the Python engine, and never fails a turn.
// `memvault install opencode` puts memvault.json beside it, and memory.mjs and engine.mjs from DSH's plugin.

import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

import { within } from './engine.mjs'
import { Memory } from './memory.mjs'
import { instructionFiles, lastReply, ourAnswers, runsIn, textOf, withBlocks, wordsIn } from './messages.mjs'
import { borrowing, complete, stopBorrowing } from './model.mjs'

const CLOSING_SECONDS = 10
const SETTINGS_FOLDER = fileURLToPath(new URL('..', import.meta.url))
const { python, dir, guidance, tools } = JSON.parse(readFileSync(new URL('memvault.json', import.meta.url)))
const TOOLS = new Map(tools.map((tool) => [tool.name, tool]))

// OpenCode starts a plugin once for each folder that it has open. They share one engine.
const clients = new Map()
let shared

export async function Memvault(place) {
  const { client, directory } = place
  clients.set(directory, client)
  const memory = (shared ??= new Memory({ host: 'opencode', python, settings: { dir }, say, onAsk }))
  const plugin = new Plugin(place, memory)
  const guarded = (hook) => (input, output) => memory.guarded(() => plugin[hook](input, output))
  memory.start()
  return {
    tool: Object.fromEntries(tools.map((tool) => [tool.name, plugin.offer(tool)])),
    config: guarded('configure'),
    event: guarded('observe'),
    'tool.definition': guarded('defineTool'),
    'command.execute.before': guarded('beforeCommand'),
    'chat.message': guarded('hear'),
    'chat.params': guarded('setParameters'),
    'experimental.chat.system.transform': guarded('amendSystem'),
    'experimental.session.compacting': guarded('beforeCompaction'),
    'experimental.chat.messages.transform': guarded('beforeStep'),
    async dispose() {
      await memory.guarded(() => plugin.finish())
      // A borrowed call opens the folder again, and OpenCode exits without closing it a second time.
      await memory.guarded(() => within(CLOSING_SECONDS, stopBorrowing(directory)))
      if (clients.get(directory) === client) clients.delete(directory)
      if (clients.size) return
      shared = undefined
      await memory.close()
    },
  }
}

function onAsk(request) {
  return complete(clients.get(request.route.directory) ?? [...clients.values()][0], request)
}

/** Standard error would be drawn over OpenCode's screen. */
function say(message) {
  const [client] = clients.values()
  client?.app.log({ body: { service: 'memvault', level: 'warn', message: `memvault: ${message}` } }).catch(() => {})
  client?.tui.showToast({ body: { title: 'memvault', variant: 'warning', message } }).catch(() => {})
}

class Plugin {
  #place
  #memory
  #config = {}
  #sessions = new Map()
  #latest // the situation of the latest turn

  constructor(place, memory) {
    this.#place = place
    this.#memory = memory
  }

  configure(config) {
    this.#config = config
  }

  offer({ name, description, parameters }) {
    const execute = async (given, { sessionID }) => {
      const { situation, said, context, before } = this.#session(sessionID)
      return (await this.#memory.tool({ ...situation, said, context, before }, name, given)).text
    }
    return { description, args: parameters.properties ?? {}, execute }
  }

  /** From `args` alone, OpenCode makes every argument a required one. */
  defineTool({ toolID }, definition) {
    if (TOOLS.has(toolID)) definition.jsonSchema = TOOLS.get(toolID).parameters
  }

  beforeCommand(command) {
    this.#session(command.sessionID).command = command
  }

  /** A turn begins, or the user adds to it. */
  async hear({ sessionID }, { message, parts }) {
    if (borrowing.has(sessionID)) return
    const { client, directory } = this.#place
    const session = this.#session(sessionID)
    const words = wordsIn(parts, session.command)
    Object.assign(session, words, { command: undefined })
    session.heard.set(message.id, words)
    session.unmatched.push(words)
    const { data } = await client.session.get({ path: { id: sessionID }, throwOnError: true })
    const route = { directory, session: sessionID, model: message.model, small: this.#config.small_model }
    session.situation = { session: sessionID, workspace: directory, subagent: data.parentID ? sessionID : '', route }
    session.files = instructionFiles(this.#place, SETTINGS_FOLDER, this.#config.instructions ?? [])
  }

  amendSystem({ sessionID }, { system }) {
    const request = borrowing.get(sessionID)
    // Our own calls do without OpenCode's 10 KB on how to write code, and without the project's instructions.
    if (request) system.forEach((text, at) => text.includes(request.system) && (system[at] = request.system))
    else if (this.#sessions.has(sessionID)) system.push(guidance)
  }

  setParameters({ sessionID, model }, parameters) {
    const request = borrowing.get(sessionID)
    if (!request) return
    parameters.maxOutputTokens &&= Math.min(parameters.maxOutputTokens, request.max_tokens)
    if (model.capabilities.temperature) parameters.temperature = 0
  }

  /** The next messages that we are shown are to be summarised, and a summary must not keep old memory alive. */
  beforeCompaction({ sessionID }) {
    this.#session(sessionID).isCompacting = true
  }

  /** Our blocks go into each request and not into OpenCode's store, so a shared or exported session has none. */
  async beforeStep(_, { messages }) {
    const last = messages.at(-1)
    const session = this.#sessions.get(last?.info.sessionID)
    if (!session?.situation) return
    if (session.isCompacting) return void (session.isCompacting = false)
    const blocksOf = ({ info }) => session.blocks.get(info.id) ?? []
    const heard = session.unmatched.splice(0)
    if (heard.length) session.before = lastReply(messages)
    const step = {
      ...session.situation,
      said: heard.flatMap(({ said }) => said),
      context: heard.flatMap(({ context }) => context),
      before: session.before,
      work: runsIn(last, TOOLS),
      loaded_files: session.files,
      visible: [...messages.flatMap(blocksOf), ...ourAnswers(messages, TOOLS)],
    }
    const blocks = await this.#memory.guarded(() => this.#memory.step(step))
    if (blocks?.length) session.blocks.set(last.info.id, [...blocksOf(last), ...blocks])
    const amended = messages.flatMap((one) => (blocksOf(one).length ? withBlocks(one, blocksOf(one)) : one))
    messages.splice(0, Infinity, ...amended)
  }

  observe({ event: { type, properties } }) {
    if (type === 'session.idle') this.#capture(this.#sessions.get(properties.sessionID))
    if (type === 'session.deleted') this.#sessions.delete(properties.info.id)
  }

  /** OpenCode is closing this folder, and its model goes with it. */
  async finish() {
    this.#sessions.forEach((session) => this.#capture(session))
    if (this.#latest) await this.#memory.learn(this.#latest)
  }

  #capture(session) {
    if (!session?.heard.size || !session.situation || session.situation.subagent) return
    const { situation, heard } = session
    session.heard = new Map()
    this.#latest = situation
    this.#memory.capture(situation, () => this.#turns(situation.session, heard))
  }

  /** The conversation from the first of the messages that were `heard`, as the engine's messages. */
  async #turns(id, heard) {
    const { data: messages } = await this.#place.client.session.messages({ path: { id }, throwOnError: true })
    const start = messages.findIndex(({ info }) => heard.has(info.id))
    const later = start < 0 ? [] : messages.slice(start).filter(({ info }) => info.summary !== true)
    const as = (role) => (content) => ({ role, content })
    return later.flatMap((message) => {
      if (message.info.role === 'assistant') return [as('assistant')(textOf(message)), ...runsIn(message, TOOLS)]
      const { said = [], context = [] } = heard.get(message.info.id) ?? {}
      return [...said.map(as('user')), ...context.map(as('context'))]
    })
  }

  #session(id) {
    // `heard` waits for capture and `unmatched` for recall. `blocks` go by the message that they came with.
    if (!this.#sessions.has(id)) this.#sessions.set(id, { heard: new Map(), unmatched: [], blocks: new Map() })
    return this.#sessions.get(id)
  }
}
