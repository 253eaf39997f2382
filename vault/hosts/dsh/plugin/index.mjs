// memvault's DSH plugin. It only translates between DSH and the Python engine, and never fails a turn.

import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'

import { Memory } from './memory.mjs'
import { instructionFiles, isHuman, lastReply, ourMessage, ourTexts, spoken, textOf } from './messages.mjs'
import { complete, routeOf } from './model.mjs'
import { servePanel } from './panel.mjs'

export const name = 'memvault'
export const inject = ['tools', 'llm', 'systemPrompt']

const SECTION_ORDER = 3200
const SHELLS = /bash|shell|pwsh|terminal/i
const TOOL_OUTPUT = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }

export async function apply(ctx, config) {
  const plugin = new Plugin(ctx, config ?? {})
  const { memory } = plugin
  ctx.effect(() => () => memory.close())
  // Outermost, so that skills are current before DSH lists them, and compaction is over before we look.
  ctx.on('agent/pre-step', (step, next) => plugin.beforeStep(step, next), { prepend: true })
  ctx.on('tools/pre-execute', (call, next) => plugin.beforeTool(call, next))
  ctx.on('session/event', (session, event) => void memory.guarded(() => plugin.observe(session, event)))
  ctx.on('agent/turn-stopping', ({ agent }) => memory.guarded(() => plugin.beforeStopping(agent)))
  ctx.inject(['webServer'], (web) => servePanel(web, () => plugin.panel()))
  ctx.provide('memvault', plugin.service())
  await memory.start()
}

class Plugin {
  #ctx
  #awaitLearning
  #toolNames = new Set()
  #turns = new WeakMap() // for each session: its agent, and what has been said and done in its turn
  #roots = new Map() // for each subagent's id, that of the user's session which it works for
  #compacted = new WeakSet()
  #skills = { version: '', disposers: [] }

  constructor(ctx, { python, memDir, awaitLearning, ...settings }) {
    this.#ctx = ctx
    this.#awaitLearning = awaitLearning
    if (memDir) settings.dir = /^~/.test(memDir) ? memDir : resolve(ctx.get('dshHomePath')(), String(memDir))
    this.memory = new Memory({
      host: 'dsh',
      python: python ?? (process.platform === 'win32' ? 'python' : 'python3'),
      settings,
      say: (notice) => process.stderr.write(`memvault: ${notice}\n`),
      onStart: (description) => this.#register(description),
      onAsk: (request) => complete(ctx, request),
    })
  }

  async beforeStep({ agent }, next) {
    const isAnswering = await this.memory.guarded(() => this.#refreshSkills(agent))
    const decision = await next()
    if (decision.kind !== 'enter') return decision
    this.#turnOf(agent.session).agent = agent
    const blocks = isAnswering && (await this.memory.guarded(() => this.#briefing(agent, decision.messages)))
    return blocks?.length ? { ...decision, messages: [...blocks.map(ourMessage), ...decision.messages] } : decision
  }

  async beforeTool({ name: tool, arguments: given, agent }, next) {
    const hold = () => this.memory.before(this.#situation(agent), given?.command)
    const reason = SHELLS.test(tool) && (await this.memory.guarded(hold))
    return reason ? { kind: 'deny', reason } : next()
  }

  observe(session, event) {
    const turn = this.#turnOf(session)
    const { type, data } = event
    if (type === 'tool/call' && !this.#toolNames.has(data.name)) turn.calls.set(data.callId, data)
    const message = spoken(event, turn.calls)
    if (message?.content || message?.role === 'tool') turn.messages.push(message)
    if (message?.role === 'user') turn.said.push(message.content)
    if (message?.role === 'tool') turn.work.push(message)
    if (type === 'compaction/end') this.#compacted.add(session)
    if (type !== 'turn/end') return
    this.#capture(turn, !['completed', 'error'].includes(data.reason?.kind))
    this.#turns.delete(session)
  }

  /** A one-shot run takes its model away as it exits, so there the answer waits for learning. */
  async beforeStopping(agent) {
    if (!(this.#awaitLearning ?? this.#ctx.get('headlessStartup'))) return
    this.#capture(this.#turnOf(agent.session))
    await this.memory.learn(this.#situation(agent))
  }

  /** For other plugins: each tool without its prefix, and the blocks that a new session would get. */
  service() {
    const verbs = ['search', 'add', 'update', 'forget', 'get', 'list', 'stats', 'sessions', 'consolidate']
    const method = (verb) => (given, agent) => this.#tool(`memory_${verb}`, given, agent)
    const briefing = (message, agent) => this.memory.step({ ...this.#situation(agent), said: [message ?? ''] })
    return { ...Object.fromEntries(verbs.map((verb) => [verb, method(verb)])), briefing }
  }

  panel() {
    return this.memory.panel(this.#situation())
  }

  #register({ tools, guidance }) {
    if (this.#toolNames.size) return
    this.#ctx.systemPrompt.section({ name, order: SECTION_ORDER, text: guidance })
    for (const tool of tools) {
      const execute = async (given, { agent }) => (await this.#tool(tool.name, given, agent)).text
      this.#toolNames.add(tool.name)
      // Another memory plugin may have the name, which must not cost the other tools.
      this.memory.guarded(() => this.#ctx.tools.register({ ...tool, output: TOOL_OUTPUT, execute }))
    }
  }

  #tool(toolName, given, agent) {
    const { said, before } = agent ? this.#turnOf(agent.session) : {}
    return this.memory.tool({ ...this.#situation(agent), said, before }, toolName, given)
  }

  async #refreshSkills(agent) {
    const update = await this.memory.skills(this.#situation(agent).workspace, this.#skills.version)
    const registry = this.#ctx.get('skills')
    if (!update || !registry) return true
    for (const dispose of this.#skills.disposers) dispose()
    const { disposers } = (this.#skills = { version: update.version, disposers: [] })
    for (const skill of update.skills) {
      this.memory.guarded(() => disposers.push(registry.register({ ...skill, source: 'runtime' })))
    }
    return true
  }

  #briefing(agent, incoming) {
    const turn = this.#turnOf(agent.session)
    const messages = [...agent.session.deriveMessages(), ...incoming]
    const situation = this.#situation(agent)
    const said = incoming.filter(isHuman).map(textOf)
    if (said.length) turn.before = lastReply(messages)
    return this.memory.step({
      ...situation,
      said,
      before: turn.before,
      work: turn.work.splice(0),
      loaded_files: instructionFiles(messages, situation.workspace),
      visible: ourTexts(messages, this.#toolNames),
      compacted: this.#compacted.delete(agent.session),
    })
  }

  #capture({ agent, messages }, interrupted = false) {
    const taken = messages.splice(0)
    if (agent && taken.length) this.memory.capture({ ...this.#situation(agent), interrupted }, () => taken)
  }

  #situation(agent) {
    const route = routeOf(this.#ctx, agent)
    if (!agent) return { route }
    const { session } = agent
    const workspace = this.#ctx.get('workingDirectory')?.get(session) ?? session.header.cwd
    const { id, origin, parentSession } = session.header
    const turn = this.#turnOf(session).id
    if (origin !== 'subagent') return { session: id, turn, workspace, route }
    if (!this.#roots.has(id)) this.#roots.set(id, this.#roots.get(parentSession) ?? parentSession)
    return { session: this.#roots.get(id), subagent: id, workspace, route }
  }

  #turnOf(session) {
    if (!this.#turns.has(session)) {
      this.#turns.set(session, { id: randomUUID(), messages: [], said: [], work: [], calls: new Map() })
    }
    return this.#turns.get(session)
  }
}
